"""Typed pages from templates, quick notes, and custom events."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.notes import splice, yaml_values
from lorewell.notes.names import slug
from lorewell.notes.note import Note
from lorewell.notes.secrets import refuse_secrets
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.wiki import page_write, shape
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.namesakes import namesakes
from lorewell.wiki.wiki import Wiki

# Each type's folder and sections.
TYPES = {
    "entity": ("entities", "Overview", "Facts", "Related"),
    "concept": ("concepts", "Definition", "How it works", "Related"),
    "synthesis": ("syntheses", "Question", "Findings", "Open points"),
    "analysis": ("analyses", "Question", "Answer", "Evidence"),
    "decision": ("decisions", "Context", "Decision", "Alternatives", "Consequences"),
    "requirement": ("requirements", "What is needed", "Done when", "Depends on"),
    "skill": ("skills", "When to use it", "Procedure", "Pitfalls"),
    "case": ("cases", "Task", "Approach", "Outcome"),
}
MODE_TYPES: dict[str, dict[str, tuple[str, ...]]] = {
    "personal": {"journal": ("journal", "Notes"), "goal": ("goals", "Goal", "Progress")},
    "company": {"change": ("changes", "What changed", "Impact")},
}
RELEVANCE = ("low", "medium", "high", "critical")
_CONTENT_UNUSED = "The page exists, so the content was not used; append or edit instead."


def ensure(wiki: Wiki, type: str, title: str, content: str | None, request: Request) -> Change:
    """Make the page of this type and title unless it exists. An existing one is never changed."""
    mode = str(wiki.manifest().get("mode"))
    types = TYPES | MODE_TYPES.get(mode, MODE_TYPES["personal"])
    own = wiki.folder.read_text(f"{wiki.layout.templates}{type}.md") if type == slug(type) else ""
    if (type not in types and not own) or not title.strip():
        raise InvalidInput(
            f"A page needs a title and a known type, and got {type!r} and {title!r}.",
            f"Use one of {', '.join(types)}, or add {wiki.layout.templates}TYPE.md.",
        )
    folder, *sections = types.get(type, (f"{type}s",))
    name = slug(title) if wiki.layout.is_flat else f"{folder}/{slug(title)}"
    template = Note(own or "".join(f"## {section}\n\n" for section in sections).rstrip() + "\n")
    # Placeholders are filled in values and body apart, so that a title can't break the YAML.
    meta = {"title": title, "type": type} | _filled(template.meta, title)
    meta = {"sources": []} | ({"confidence": "medium"} if mode == "company" else {}) | meta
    given = shape.incoming(content or "")
    page = yaml_values.block(meta | given.meta) + (given.body or _filled(template.body, title))
    with wiki.store.locked():
        others = wiki.index.use(lambda catalog: namesakes(catalog, title))
        # A page that says it is of another type is about something else.
        alike = (entry.path for entry in others if entry.type == type or entry.type not in types)
        if path := ids.find_file(wiki.folder, name) or next(alike, None):
            note_id, data = wiki.layout.id_of(path), wiki.folder.read(path) or b""
            page_write.check_version(note_id, data, request.expect)
            warnings = [_CONTENT_UNUSED] if content else []
            return Change(note_id, wiki.absolute(path), blob_hash(data), None, warnings=warnings)
        change = page_write.write(wiki, name, page, None, request)
        warnings = [f"The {entry.type} {entry.id} has this title too." for entry in others[:3]]
        return replace(change, warnings=change.warnings + warnings)


def retro(
    wiki: Wiki, title: str, content: str, name: str | None, category: str | None, request: Request
) -> Change:
    """Save an insight as a new page."""
    meta = {"title": title, "type": "insight", "category": category}
    return add_page(wiki, "insights/", name or title, meta, content, request)


def observe(
    wiki: Wiki, title: str, content: str, relevance: str, tags: Sequence[str], request: Request
) -> Change:
    """Save an observation as a new page, with the date in its name."""
    if relevance not in RELEVANCE:
        raise InvalidInput(
            f"There is no relevance {relevance!r}.", f"Use one of {', '.join(RELEVANCE)}."
        )
    meta = {"title": title, "type": "observation", "relevance": relevance, "tags": list(tags)}
    meta["observed_at"] = clock.timestamp()
    return add_page(wiki, "observations/", f"{clock.today()} {title}", meta, content, request)


def file_answer(wiki: Wiki, title: str, content: str, request: Request) -> Change:
    """Save an answer from a conversation as a new page."""
    meta = {"title": title, "category": "answer", "filed_from": "chat", "sources": ["chat"]}
    return add_page(wiki, "", title, meta, content, request)


def add_page(
    wiki: Wiki, folder: str, name: str, meta: Mapping[str, Any], content: str, request: Request
) -> Change:
    """Make a new page. A name that is taken gets a number, unless `expect` rules out its holder."""
    if not content.strip() or not meta["title"].strip():
        raise InvalidInput("The title or the text is empty.", "Give both.")
    page_write.check_text(name + content)
    given = shape.incoming(content)
    values: dict[str, Any] = (
        {"sources": []} | {key: value for key, value in meta.items() if value} | given.meta
    )
    with wiki.store.locked():
        if request.expect:
            wanted = slug(name) if wiki.layout.is_flat else folder + slug(name)
            path = ids.find_file(wiki.folder, wanted)
            page_write.check_version(
                wanted, wiki.folder.read(path) if path else None, request.expect
            )
        note_id = wiki.layout.id_of(ids.free_page_path(wiki.folder, name, folder))
        page = yaml_values.block(values) + given.body
        return page_write.write(wiki, note_id, page, None, replace(request, expect=page_write.NEW))


def event(wiki: Wiki, kind: str, details: Mapping[str, Any], request: Request) -> Change:
    """Append an event to the base's events file."""
    if not re.fullmatch(r"\w[\w .:-]{0,60}", kind):
        raise InvalidInput(f"{kind[:80]!r} can't be an event's kind.", "Use a word or two.")
    record = {**details, "timestamp": clock.timestamp(), "kind": kind}
    line = json.dumps(record, ensure_ascii=False, default=str)
    page_write.check_text(line)
    if not request.allow_secrets:
        refuse_secrets(line)
    path = wiki.layout.events
    with wiki.change() as transaction:
        page_write.check_version(path, transaction.read(path), request.expect)
        note = splice.append_lines(Note.from_bytes(transaction.read(path) or b""), line)
        data = note.form.encode_or_widen(note.text)
        transaction.write(path, data, is_append=True)
        said = ", ".join(f"{key}={value}" for key, value in details.items())[:200]
        op = transaction.commit(request.intent("event", f"{kind} {said}"))
    return Change(path, wiki.absolute(path), blob_hash(data), op)


def _filled(value: Any, title: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, title) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, title) for item in value]
    fields = {"title": title, "date": clock.today().isoformat()}
    pattern = r"\{\{ *(title|date) *\}\}"
    return (
        re.sub(pattern, lambda match: fields[match[1]], value) if isinstance(value, str) else value
    )

"""The shape that pages are given as they are written: dates, a header, valid frontmatter."""

import re

from lorewell import clock
from lorewell.errors import LimitExceeded
from lorewell.notes import frontmatter, splice
from lorewell.notes.encoding import Form, ends_line
from lorewell.notes.note import Note
from lorewell.store.layout import Kind, Layout
from lorewell.wiki.banners import without_banners

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def incoming(content: str) -> Note:
    """A caller's text, without what would hide its frontmatter."""
    content = without_banners(content.removeprefix("\ufeff"))
    trimmed = Note(content.lstrip("\r\n"))
    return trimmed if trimmed.block else Note(content)


def compose(
    layout: Layout, given: Note, old: Note | None, name: str, title: str | None, kind: Kind = "page"
) -> Note:
    """The page that a write stores. Content with no frontmatter keeps the page's own."""
    return layout.conform(_shaped(layout, given, old, name, title), kind)


def _shaped(layout: Layout, given: Note, old: Note | None, name: str, title: str | None) -> Note:
    form = old.form if old else Form()
    if old is not None:
        note = splice.rewrite(old, given.text)
    else:
        note = Note(form.adapt(given.text) if layout.shapes_pages else given.text)
    if old is not None and not _is_within_limits(old):
        old = None
    if note.block is None and old is not None and old.block:
        note = note.spliced(0, 0, _whole_lines(old.text[: old.body_start], form))
    elif note.block and note.problem and layout.shapes_pages:
        repaired = frontmatter.quote_broken_values(note.yaml_text, form.newline)
        note = note.spliced(note.block.start, note.block.end, repaired)
    if title:
        note = splice.set_meta(note, "title", title)
    if not layout.shapes_pages:
        return note if given.block else touch(layout, note)
    if not note.has("created") and (old is None or old.has("created")):
        created = old.get("created") if old else clock.today().isoformat()
        note = splice.set_meta(note, "created", created)
    note = touch(layout, note if note.block else note.spliced(0, 0, form.adapt("---\n---\n")))
    return _with_header(Note(_whole_lines(note.text, form), form), old, name)


def kept_fit(layout: Layout, path: str, before: Note, note: Note) -> Note:
    """A partly changed note, kept readable by the folder's own tool if it was before."""
    kind = layout.kind_of(path) or "page"
    return layout.conform(note, kind) if layout.conform(before, kind) == before else note


def touch(layout: Layout, note: Note) -> Note:
    """Bump `updated`. In an owner's folder, only a plain date that is already there."""
    if layout.shapes_pages:
        is_ours = note.block is not None and not isinstance(note.get("updated"), dict | list)
    else:
        is_ours = bool(_ISO_DATE.fullmatch(str(note.get("updated"))))
    return splice.set_meta(note, "updated", clock.today().isoformat()) if is_ours else note


def warnings_for(layout: Layout, note: Note) -> list[str]:
    """What is wrong with a page that is saved all the same."""
    warnings = [f"Saved, but {note.problem}."] if note.problem else []
    if layout.shapes_pages and note.get("sources") is None:
        warnings.append(
            "The page has no `sources:` in its frontmatter. "
            "List where its claims come from, or write `sources: []` for an opinion."
        )
    return warnings


def _with_header(note: Note, old: Note | None, name: str) -> Note:
    body = note.text[note.body_start :].lstrip("\r\n")
    header = _header(note, name)
    # A header that we made follows the title and topic. One that a person wrote stays.
    if old is not None and body.startswith(stale := _header(old, name)):
        start = len(note.text) - len(body)
        return note.spliced(start, start + len(stale), header)
    if body.startswith(("# ", "#\t")):
        return note
    newline = note.form.newline
    rest = newline + body if body else ""
    return note.spliced(note.body_start, len(note.text), newline + header + rest)


def _header(note: Note, name: str) -> str:
    topic = note.get_text("topic")
    description = f"Description: {topic}\n" if topic else ""
    return note.form.adapt(f"# {note.get_text('title') or name}\n{description}---\n")


def _whole_lines(text: str, form: Form) -> str:
    return text if ends_line(text) else text + form.newline


def _is_within_limits(note: Note) -> bool:
    try:
        return note.meta is not None
    except LimitExceeded:
        return False

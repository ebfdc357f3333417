"""From a caller's fields to a checked note, before anything is compared or stored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from lorewell import clock, limits
from lorewell.errors import InvalidInput, LimitExceeded
from lorewell.facts.ontology import parse_topic
from lorewell.notes import yaml_values
from lorewell.notes.claims import normalised
from lorewell.notes.encoding import unix_lines
from lorewell.notes.note import Note
from lorewell.notes.secrets import refuse_secrets
from lorewell.notes.statement import RELATIONS, Statement, read_statement
from lorewell.wiki.page_write import check_text

FIELDS = (
    *("text", "title", "topic", "kind", "type", "origin", "confidence", "domains", "entities"),
    *("sources", "refs", "valid_from", "valid_to", "verified_by", "supersedes"),
)
_LISTS = ("domains", "entities", "refs", "supersedes")
_BOOKKEEPING = ("created", "updated", "compared", "confirmed", "anchors", *RELATIONS)
_FIELD_CHARS = 2000
_MOST_ITEMS = 200


@dataclass(frozen=True)
class FactDraft:
    """A checked fact, with refs and `supersedes` as the caller wrote them, and a topic if given."""

    fact: Statement
    topic: str | None


def make_draft(fields: Mapping[str, Any], *, allow_secrets: bool) -> FactDraft:
    """Check a caller's fields, and read them as the fact's file would be read."""
    given = checked_fields(fields, allow_secrets=allow_secrets)
    if not normalised(given.get("text", "")):
        raise InvalidInput("The fact has no text.", "Give one claim, as a sentence.")
    note = Note(yaml_values.block(frontmatter_of(given)) + "claim\n")
    fact = read_statement(note)
    refuse_problems(fact.problems)
    text = given["text"]
    # A heading that opens the text is its title, as it will be once the file is read.
    as_read = read_statement(Note(f"---\n---\n{text}\n"))
    fact = replace(fact, text=as_read.text, title=fact.title or as_read.title)
    refuse_problems(as_read.problems)
    return FactDraft(fact, parse_topic(given["topic"]) if "topic" in given else None)


def checked_fields(fields: Mapping[str, Any], *, allow_secrets: bool) -> dict[str, Any]:
    """The fields that are set, in plain types. Raises for unknown, oversized or secret ones."""
    if not isinstance(fields, Mapping):
        raise InvalidInput(f"{str(fields)[:60]!r} is not a fact.", "Give a text, or its fields.")
    fields = _with_own_frontmatter(fields)
    if unknown := [name for name in fields if name not in (*FIELDS, "domain")]:
        raise InvalidInput(
            f"A fact has no field {str(unknown[0])[:60]!r}.", f"Its fields are {', '.join(FIELDS)}."
        )
    given = {
        "domains" if name == "domain" else name: value
        for name, value in fields.items()
        if value is not None
    }
    for name, value in given.items():
        if name in _LISTS:
            items = list(value) if isinstance(value, list | tuple | set) else [value]
            if len(items) > _MOST_ITEMS:
                raise LimitExceeded(f"{name} has over {_MOST_ITEMS} items.", "Keep the main ones.")
            given[name] = [text for item in items if (text := _text(name, item))]
        elif name == "verified_by" and value:
            stamp = value if isinstance(value, Mapping) else {"method": value}
            given[name] = {_text(name, k): _text(name, v) for k, v in stamp.items() if v}
            given[name].setdefault("verified_at", clock.timestamp())
        else:
            given[name] = _text(name, value)
        if not allow_secrets:
            refuse_secrets(_flat(given[name]), f"The fact's {name}")
    return given


def frontmatter_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that the frontmatter holds, under its keys."""
    return {
        "domain" if name == "domains" else name: value
        for name, value in given.items()
        if name not in ("text", "topic")
    }


def refuse_problems(problems: list[str]) -> None:
    """Raise `InvalidInput` if a fact has any problems."""
    if problems:
        raise InvalidInput(
            " ".join(problems),
            "Correct that and try again. Nothing was stored.",
            code="invalid_fact",
        )


def _with_own_frontmatter(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    """Add the frontmatter of a text that is a whole fact file. The caller's own fields win."""
    text = fields.get("text")
    if not isinstance(text, str):
        return fields
    note = Note(_text("text", text))
    if not note.meta:
        return fields
    if note.problem:
        refuse_problems([f"The text's frontmatter can't be read: {note.problem}"])
    own = {key.lower(): value for key, value in note.meta.items() if key not in _BOOKKEEPING}
    given = {name: value for name, value in fields.items() if value is not None}
    return own | given | {"text": note.body}


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str if name == "text" else str | int | float | date):
        raise InvalidInput(f"{name} can't be {str(value)[:60]}.", "Give it as plain text.")
    text = unix_lines(str(value)).removeprefix("\ufeff").strip()
    check_text(text)
    most = limits.FACT_CHARS if name == "text" else _FIELD_CHARS
    if len(text) > most:
        raise LimitExceeded(
            f"The fact's {name} has {len(text):,} characters; the limit is {most:,}.",
            "A fact is one claim. Split it, or write a page.",
        )
    return text


def _flat(value: Any) -> str:
    items = value.values() if isinstance(value, dict) else value
    return value if isinstance(value, str) else "\n".join(items)

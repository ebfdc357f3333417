"""A fact's file: one claim in the body, and what is known about it in the frontmatter."""

import re
from dataclasses import dataclass
from typing import Any

from lorewell.notes.dates import parse_date
from lorewell.notes.encoding import ends_line
from lorewell.notes.marks import STALE_LINE, Mark
from lorewell.notes.names import slug
from lorewell.notes.note import Note, shortened

KINDS = {
    "epistemic": (
        *("observation", "concept", "process", "principle", "pattern", "reference"),
        *("synthesis", "insight", "hypothesis", "methodology"),
    ),
    "pragmatic": ("policy", "heuristic"),
}
TYPES = (*KINDS["epistemic"], *KINDS["pragmatic"])
ORIGINS = {
    "authored": TYPES,
    "distilled": ("synthesis",),
    "discovered": ("synthesis", "hypothesis"),
}
METHODS = ("session", "tool_result", "command", "user", "unverified")
RELATIONS = ("disputed", "review", "distinct")
DEFAULT_CONFIDENCE = 0.7
_HEADING = re.compile(r"\s*#[ \t]+([^\r\n]*)(?:\r\n?|\n|\Z)")
_WIKILINK = re.compile(r"\[\[([^\]|#]+)[^\]]*\]\]")
_KNOMIT_PATH = re.compile(r"(?:knomit:/(?!/)|kb://[0-9a-f]{12}/)?kb/(.+)")


@dataclass(frozen=True)
class Statement:
    """What a fact's file says. An illegal value gives way to the default; `problems` says so."""

    text: str
    title: str
    kind: str
    type: str
    origin: str
    confidence: float
    domains: list[str]
    entities: list[str]
    sources: int
    refs: list[str]
    valid_from: str | None
    valid_to: str | None
    verified_by: dict[str, str] | None
    wordings: list[str]
    supersedes: list[str]
    disputed: list[str]  # the facts that contradict it
    review: list[str]  # those that may repeat or contradict it
    distinct: list[str]  # those that somebody has chosen to keep beside it
    problems: list[str]

    @property
    def is_verified(self) -> bool:
        """Whether it names a method by which it was checked."""
        return bool(self.verified_by and self.verified_by["method"] != "unverified")

    @property
    def is_dated(self) -> bool:
        return bool(self.valid_from or self.valid_to)

    def overlaps(self, other: "Statement", today: str) -> bool:
        """Whether there is a day on which both hold. A claim with no dates speaks of today."""
        (start, end), (other_start, other_end) = (
            (fact.valid_from or "", fact.valid_to or "9999") if fact.is_dated else (today, today)
            for fact in (self, other)
        )
        return max(start, other_start) <= min(end, other_end)


def read_statement(note: Note) -> Statement:
    """Read a fact's claim and frontmatter, however wrong their values are."""
    note = note.cleaned()
    problems: list[str] = []

    def choice(key: str, legal: tuple[str, ...], default: str) -> str:
        value = note.get_text(key).lower() or default
        if value not in legal:
            problems.append(f"There is no {key} {value[:60]!r}; use one of {', '.join(legal)}.")
        return value if value in legal else default

    declared = choice("kind", tuple(KINDS), "epistemic")
    type = choice("type", TYPES, KINDS[declared][0])
    kind = next(name for name, types in KINDS.items() if type in types)
    if note.get_text("kind").lower() in KINDS and declared != kind:
        legal = ", ".join(KINDS[declared])
        problems.append(f"The type {type} is {kind}; the {declared} types are {legal}.")
    origin = choice("origin", tuple(ORIGINS), "distilled" if type == "synthesis" else "authored")
    if type not in ORIGINS[origin]:
        problems.append(f"The origin {origin} suits only {' and '.join(ORIGINS[origin])} facts.")
        origin = "authored"
    first, last = (_day(note, key, problems) for key in ("valid_from", "valid_to"))
    if first and last and last < first:
        problems.append(f"valid_to, {last}, is before valid_from, {first}.")
    start, heading = _claim_start(note)
    text = STALE_LINE.sub("", note.text[start:]).strip() or heading or note.get_text("title")
    if not text:
        problems.append("The fact has no text.")
    return Statement(
        text=text,
        title=note.get_text("title")
        or (heading if heading not in (text, heading_for(text)) else ""),
        kind=kind,
        type=type,
        origin=origin,
        confidence=_confidence(note, problems),
        domains=note.get_list("domain", "domains"),
        entities=note.get_list("entities"),
        sources=_source_count(note, problems),
        refs=_items(note, "refs"),
        valid_from=first,
        valid_to=last,
        verified_by=_verification(note.get("verified_by"), problems),
        wordings=_items(note, "wordings"),
        supersedes=_items(note, "supersedes"),
        disputed=linked_ids(note, "disputed"),
        review=linked_ids(note, "review"),
        distinct=linked_ids(note, "distinct"),
        problems=problems,
    )


def with_claim(note: Note, text: str) -> Note:
    """Replace the claim, and keep the frontmatter and the heading."""
    start, heading = _claim_start(note)
    old = note.text[start:]
    if not old.strip() or heading == heading_for(old):
        start = note.body_start  # the heading was the claim
    else:
        start += len(old) - len(old.lstrip("\r\n"))
    lead = "" if ends_line(note.text[:start]) else "\n"
    return note.spliced(start, len(note.text), note.form.adapt(f"{lead}{text.strip()}\n"))


def heading_for(claim: str) -> str:
    """What stands in for a title, where a layout demands a heading."""
    return shortened(claim, 100)


def topic_key(topic: str) -> str:
    """A topic path in the one spelling that folders get."""
    return "/".join(slug(part) for part in topic.split("/") if part.strip())


def lineage(topic: str) -> list[str]:
    """The root, which is the empty string, and each topic down to this one."""
    parts = topic.split("/") if topic else []
    return ["/".join(parts[:depth]) for depth in range(len(parts) + 1)]


def ref_target(ref: str) -> str | None:
    """The id that a ref names, if its form says that it lies in this base."""
    if match := _WIKILINK.fullmatch(ref):
        return match[1].strip().removesuffix(".md")
    if match := _KNOMIT_PATH.fullmatch(ref):
        return f"facts/{match[1].removesuffix('.md')}"
    path = re.sub("^knomit:/(?!/)", "", ref)
    is_local = path != ref or path.startswith(("facts/", "sources/"))
    return path.partition("#")[0].removesuffix(".md") if is_local else None


def ref_key(ref: str) -> str:
    """What two spellings of one piece of evidence share."""
    return ref_target(ref) or re.sub(r"^https?://(www\.)?", "", ref).partition("#")[0].rstrip("/")


def as_links(ids: list[str]) -> list[str]:
    return [f"[[{note_id}]]" for note_id in ids]


def linked_ids(note: Note, key: str) -> list[str]:
    """The ids of the notes that a frontmatter key lists."""
    return [ref_target(item) or item for item in _items(note, key)]


def dispute_marks(note: Note) -> list[Mark]:
    """A mark for each fact that this one is disputed by."""
    return [Mark("disputed", other, 1, "") for other in linked_ids(note, "disputed")]


def _claim_start(note: Note) -> tuple[int, str]:
    """Where the claim starts, and the heading above it."""
    heading = _HEADING.match(note.text, note.body_start)
    return (heading.end(), heading[1].strip()) if heading else (note.body_start, "")


def _items(note: Note, key: str) -> list[str]:
    """A key's items, not split at commas. YAML reads an unquoted [[link]] as a nested list."""
    value = note.get(key)
    items = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, list):
            while isinstance(item, list) and item:
                item = item[0]
            item = f"[[{item}]]" if item else None
        if item is not None and not isinstance(item, dict | bool) and str(item).strip():
            items.append(str(item).strip())
    return list(dict.fromkeys(items))


def _confidence(note: Note, problems: list[str]) -> float:
    written = note.get_text("confidence")
    try:
        number = float(written.replace(",", ".").rstrip("% ") or DEFAULT_CONFIDENCE)
    except ValueError:
        number = -1
    if written.endswith("%"):
        number /= 100
    if not 0 <= number <= 1:
        problems.append(f"The confidence can't be {written[:60]!r}; use a number from 0 to 1.")
    return number if 0 <= number <= 1 else DEFAULT_CONFIDENCE


def _source_count(note: Note, problems: list[str]) -> int:
    written = note.get_text("sources", "source_count") or "1"
    if re.fullmatch(r"\d{1,9}(\.0+)?", written):
        return int(float(written))
    problems.append(f"sources can't be {written[:60]!r}; it is a count, and refs names them.")
    return 1


def _day(note: Note, key: str, problems: list[str]) -> str | None:
    written = note.get_text(key)
    day = parse_date(written)
    if written and day is None:
        problems.append(f"{key} can't be {written[:60]!r}; write a date such as 2026-05-11.")
    return day.isoformat() if day else None


def _verification(value: Any, problems: list[str]) -> dict[str, str] | None:
    if not value:
        return None
    given = value if isinstance(value, dict) else {"method": value}
    stamp = {str(key).lower(): str(item) for key, item in given.items() if item}
    stamp["method"] = stamp.get("method", "").lower()
    if stamp["method"] not in METHODS:
        method = stamp["method"][:60]
        problems.append(f"There is no verified_by method {method!r}; use {', '.join(METHODS)}.")
        return None
    return stamp

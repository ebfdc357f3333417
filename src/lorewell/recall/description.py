"""What is said about a note wherever an agent is given it: its date, its marks and its caption."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from lorewell import clock
from lorewell.anchors.verdicts import marks_of
from lorewell.facts.documents import date_of
from lorewell.index.catalog import Catalog
from lorewell.index.recall_labels import RULE, name_key
from lorewell.index.records import Content, Entry
from lorewell.notes.note import Note, shortened
from lorewell.notes.suffixes import name_in_id
from lorewell.recall.block import RULE_FLAG, UNVOUCHED_FLAG, Recalled
from lorewell.recall.recency import newer_rival
from lorewell.recall.rule_trust import vouched_rules
from lorewell.sources.quotations import Checker
from lorewell.wiki.wiki import Wiki

_CAPTION_CHARS = 60


@dataclass(frozen=True)
class Standing:
    """How a base stands with the user. One that came with a cloned project isn't approved."""

    label: str
    is_approved: bool


class Describer:
    """Gives some notes of one base their flags and dates."""

    def __init__(self, wiki: Wiki, catalog: Catalog, standing: Standing, entries: Iterable[Entry]):
        self._wiki = wiki
        self._catalog = catalog
        self._standing = standing
        self._checker = Checker(wiki.folder)
        self._code = cache(wiki.code_checker)
        self._rules = catalog.rows_labelled("mark", [RULE])
        rules = {entry for entry in entries if entry.row in self._rules and standing.is_approved}
        self._vouched = vouched_rules(wiki, catalog, rules)

    def hit(self, entry: Entry, content: Content) -> Recalled:
        """A note as it is recalled, with no score or snippet yet."""
        flags = self._wiki.index.retractions(self._catalog).marks(entry.path)
        flags += self._checker.flags(content.marks, content.citations)
        flags += self._code_marks(entry, content)
        if lapse := lapse_of(self._catalog, entry):
            flags.append(lapse)
        elif entry.row in self._rules:
            flags.insert(0, RULE_FLAG if entry.row in self._vouched else UNVOUCHED_FLAG)
        if newer := newer_rival(self._wiki.layout, self._catalog, entry):
            flags.append(f"older, and may be replaced by {newer.id}")
        if entry.type == "hypothesis":
            flags.append("hypothesis")
        return Recalled(
            base=self._wiki.name,
            label=self._standing.label,
            id=entry.id,
            path=self._wiki.absolute(entry.path),
            title=entry.title,
            type=entry.type or entry.kind,
            score=0,
            snippet="",
            flags=tuple(flags),
            date=date_of(self._wiki.layout, self._catalog, entry),
        )

    def _code_marks(self, entry: Entry, content: Content) -> list[str]:
        """What became of the code that a fact cites."""
        has_refs = entry.kind == "fact" and self._catalog.labels_of(entry.row, "ref")
        checker = self._code() if has_refs else None
        return marks_of(checker.check(entry.path, Note(content.text))) if checker else []


def lapse_of(catalog: Catalog, entry: Entry) -> str:
    """Why a fact doesn't hold today, if it doesn't."""
    today = clock.today().isoformat()
    for last in catalog.labels_of(entry.row, "valid_to"):
        if last < today:
            return f"held until {last}"
    for first in catalog.labels_of(entry.row, "valid_from"):
        if first > today:
            return f"holds from {first}"
    return ""


def caption_of(hit: Recalled, heading: str, text: str) -> str:
    """The title and the heading, less what the id or the text says already."""
    said, parts = f"{hit.id} {text}".lower(), []
    for part in dict.fromkeys([hit.title, heading]):
        is_the_id = name_key(part) == name_key(name_in_id(hit.id))
        if part and not is_the_id and part.rstrip("…").lower() not in said:
            parts.append(shortened(part, _CAPTION_CHARS))
    return " > ".join(parts)


def key_of(hit: Recalled, piece: str, *, is_fact: bool) -> str:
    """Stands for a claim or a sentence in a conversation's record. A new mark makes it new."""
    doubts = [flag for flag in hit.flags if flag not in (RULE_FLAG, UNVOUCHED_FLAG)]
    parts = ["" if is_fact else hit.title, *doubts, *piece.split()]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:12]

"""The claims of a base's notes, each with what a model needs to know to rule on it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache

from lorewell.jobs.desk import Desk
from lorewell.jobs.evidence import evidence_of
from lorewell.jobs.model_text import MARKER, line
from lorewell.jobs.note_dates import dated, is_before
from lorewell.jobs.question_size import cut
from lorewell.notes.boilerplate import boilerplate_spans
from lorewell.notes.claims import normalised
from lorewell.notes.marks import Citation, cited_name, find_citations, find_marks
from lorewell.notes.names import slug
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out
from lorewell.notes.provenance import RETRACTED, is_retracted, source_author
from lorewell.notes.sentences import Sentence, find_claims
from lorewell.sources.quotations import Checker, has_quotation
from lorewell.store.layout import alias_of

_TITLE_BYTES = 120
_NOTES_KEPT, _LONGEST_KEPT = 256, 100_000


def fingerprint(*texts: str) -> str:
    """A short name for some texts, from which they can't be read."""
    return hashlib.sha256("\n".join(texts).encode(errors="replace")).hexdigest()[:10]


class Speaker:
    """A note, as the maker of claims. Each thing about it is worked out when first needed."""

    def __init__(self, reader: "ClaimReader", path: str):
        self.path = path
        self.id = reader.desk.id_of(path)
        self.kind = reader.desk.layout.kind_of(path)
        self.note: Note = reader.desk.note(path)
        self._reader = reader

    @cached_property
    def claims(self) -> list["Claim"]:
        """Its claims, each wording once."""
        return list(self.by_key.values())

    @cached_property
    def by_key(self) -> dict[str, "Claim"]:
        claims: dict[str, Claim] = {}
        for place, sentence in enumerate(_sentences_of(self.note)):
            claim = Claim(self, sentence, place)
            claims.setdefault(claim.key, claim)
        return claims

    @cached_property
    def key(self) -> str:
        """How the keys of its claims begin."""
        return f"claim {fingerprint(self.path)}"

    @cached_property
    def title(self) -> str:
        return "" if self.kind == "fact" else self._reader.desk.title(self.path)

    @cached_property
    def day(self) -> str:
        return dated(self.note)

    @cached_property
    def is_dated(self) -> bool:
        """Whether `day` is that of what it says, rather than that of its last edit."""
        return self.is_session or self.note.has("date")

    @cached_property
    def is_session(self) -> bool:
        """Whether it records one conversation, and so speaks only of its own day."""
        return self.note.get_text("category") == "session"

    @cached_property
    def supersedes(self) -> set[str | None]:
        return set(map(self._reader.desk.resolve, self.note.get_list("supersedes")))

    @cached_property
    def citations(self) -> list[Citation]:
        return find_citations(self.note)

    @cached_property
    def flags(self) -> tuple[str, ...]:
        """Its warnings. A source has those that citing it would bring."""
        if self.kind == "source" and is_retracted(self.note):
            return (RETRACTED,)
        if self.kind == "source":
            return self._reader.checker.flags([], [Citation("", alias_of(self.path), "", 0)])
        return self._reader.checker.flags(find_marks(self.note), self.citations)

    @cached_property
    def label(self) -> str:
        """Its title, author, date and warnings."""
        parts = []
        if self.title and slug(self.title) != slug(self.id.rpartition("/")[2]):
            parts.append(f'"{cut(line(self.title), _TITLE_BYTES)}"')
        if self.kind == "fact":
            parts.append(f"a fact, {evidence_of(self._reader.desk, self.path).describe()}")
        elif self.kind == "source":
            if author := source_author(self.note):
                parts.append(f"by {cut(line(author), _TITLE_BYTES)}")
            parts.append(self.day or "undated")
        elif self.day:
            parts.append(self.day if self.is_dated else f"edited {self.day}")
        if self.is_session:
            parts.append("a conversation")
        return ", ".join([*parts, *self.flags])

    def passage(self, words: str) -> "Claim | None":
        """Any words of the note outside its boilerplate, such as a block quote's, as a claim."""
        text = blank_out(self.note.text, boilerplate_spans(self.note))[self.note.body_start :]
        if not has_quotation(MARKER.sub("", text).replace("\0", " "), words):
            return None
        return Claim(self, Sentence(words, words, line=0, heading=None), len(self.claims))

    def sources(self, citations: list[Citation]) -> list["Speaker"]:
        """The sources of these footnotes, or with none, those that the whole note rests on."""
        names = [citation.alias for citation in citations]
        if not names and self.kind != "source":
            names = [*map(cited_name, self.note.get_list("sources"))]
            names += [citation.alias for citation in self.citations]
        return list(filter(None, map(self._reader.source, dict.fromkeys(names))))


@dataclass(eq=False)
class Claim:
    speaker: Speaker
    sentence: Sentence
    place: int  # among its note's claims

    @property
    def is_row(self) -> bool:
        return self.text.startswith("|")

    @cached_property
    def text(self) -> str:
        """Its words on one line, without footnote markers."""
        return line(MARKER.sub("", self.sentence.written))

    @cached_property
    def wording(self) -> str:
        """What copies of it in other notes have in common."""
        return normalised(self.sentence.plain)

    @cached_property
    def section(self) -> tuple[str, int]:
        heading = self.sentence.heading
        return self.speaker.path, heading.start if heading else 0

    @cached_property
    def key(self) -> str:
        """What stays the same while the claim does, whatever is edited around it."""
        return f"{self.speaker.key} {fingerprint(self.heading, self.text)}"

    @cached_property
    def heading(self) -> str:
        heading = self.sentence.heading
        return heading.text if heading and heading.text != self.speaker.title else ""

    @cached_property
    def citations(self) -> list[Citation]:
        """Its own footnotes that cite a source."""
        return [c for c in self.speaker.citations if f"[^{c.label}]" in self.sentence.written]

    @cached_property
    def sources(self) -> list[Speaker]:
        return self.speaker.sources(self.citations)

    def as_staged(self, desk: Desk) -> "Claim | None":
        """This claim after the changes staged since it was read, if its note still makes it."""
        staged = ClaimReader(desk).speaker(self.speaker.path)
        if self.key in self.speaker.by_key:
            return staged.by_key.get(self.key)
        return staged.passage(self.text)

    def may_be_outdated_by(self, source: Speaker) -> bool:
        """Whether a source may be news to this claim. An unknown date rules nothing out."""
        if self.speaker.kind != "page" or source in self.sources or source.flags:
            return False
        if not self.sources:
            return not (self.speaker.is_dated and is_before(source.day, self.speaker.day))
        return not any(is_before(source.day, own.day) and not own.flags for own in self.sources)


class ClaimReader:
    """Reads each note of a desk once, so make a new one after a change."""

    def __init__(self, desk: Desk):
        self.desk = desk
        self.checker = Checker(desk.wiki.folder)
        self._speakers: dict[str, Speaker] = {}
        self._sources: dict[str, str | None] = {}

    def speaker(self, path: str) -> Speaker:
        if path not in self._speakers:
            self._speakers[path] = Speaker(self, path)
        return self._speakers[path]

    def source(self, alias: str) -> Speaker | None:
        """The source of this name, if there is one."""
        if alias not in self._sources:
            self._sources[alias] = self.desk.resolve(f"sources/{alias}")
        path = self._sources[alias]
        return self.speaker(path) if path else None


def _sentences_of(note: Note) -> list[Sentence]:
    """A note's claims. A run reads one note for many questions, so those of most are kept."""
    return _kept_sentences(note.text) if len(note.text) <= _LONGEST_KEPT else find_claims(note)


@lru_cache(_NOTES_KEPT)
def _kept_sentences(text: str) -> list[Sentence]:
    return find_claims(Note(text))

"""Finding conflicts that `learn` never saw: in facts written in an editor, and in pages.

It changes nothing in the base. Its findings are cached beside the index by each file's version.
"""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lorewell.comparison.claim import is_past, parse
from lorewell.comparison.contrast import Contrast
from lorewell.comparison.languages import ENGLISH, language_of
from lorewell.comparison.words import AUXILIARIES
from lorewell.facts.matcher import Matcher, overlap
from lorewell.facts.pairs import Disagreement, Kind, Side, disagreement
from lorewell.facts.staged_facts import Staging
from lorewell.index.fact_labels import topic_of
from lorewell.index.query import parse_query
from lorewell.index.records import Entry
from lorewell.notes.claims import normalised
from lorewell.notes.note import Note
from lorewell.notes.sentences import Sentence, find_sentences
from lorewell.store import files

_PAGES_TRIED = 4
_LEAST_OVERLAP = 0.35
_MOST_JUDGED = 2
_SAVE_SECONDS = 5
_MOST_VERSIONS = 3
_CODE = re.compile("`[^`]+`")
_WORD = re.compile(r"\w+")
_REFERS_BACK = re.compile(r"[*_]*(?:The |`)")
# Our text, the other's path and text, their relation, and the reason.
_Found = tuple[str, str, str, str, str]


class Survey:
    def __init__(self, staging: Staging, matcher: Matcher, seconds: float | None):
        self.pending = 0
        self._staging = staging
        self._matcher = matcher
        self._wiki = staging.wiki
        self._catalog = staging.catalog
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._file = staging.wiki.index.place.with_suffix(".compared")
        self._known: dict[str, Any] = files.read_json(self._file, {})
        self._versions = staging.catalog.versions()

    def facts(self) -> Iterator[Disagreement]:
        """The disagreements of facts that have not been compared since they were last rewritten."""
        staging, entries = self._staging, self._staging.labelled("mark", "uncompared")
        found = self._run("Comparing facts", entries, self._compare_fact, compute=True)
        for path, (_, other, text, relation, reason) in found:
            fact = staging.fact(path)
            is_current = staging.exists(other) and staging.fact(other).text == text
            if is_current and staging.id_of(other) not in fact.distinct:
                sides = [Side(staging.id_of(path), fact.text), Side(staging.id_of(other), text)]
                kind: Kind = "fact" if relation == "contradicts" else "review"
                reason = "they say the same" if relation == "same" else reason
                yield disagreement(self._wiki, kind, sorted(sides, key=lambda s: s.id), reason)

    def sentences(self, *, scan: bool) -> Iterator[Disagreement]:
        """The disagreements between sentences. Without `scan`, only those found before."""
        catalog = self._catalog
        flagged = (path for path, (*_, found) in self._known.items() if found)
        entries = catalog.entries() if scan else map(catalog.entry_at, flagged)
        pages = [entry for entry in entries if entry and entry.kind == "page"]
        found = self._run("Scanning pages", pages, self._compare_page, compute=scan)
        for path, (ours, other, theirs, _, reason) in found:
            sides = list(filter(None, (self._side(path, ours), self._side(other, theirs))))
            if len(sides) == 2:
                sides.sort(key=lambda side: (side.id, side.line))
                yield disagreement(self._wiki, "sentences", sides, reason)

    def _run(
        self,
        task: str,
        entries: list[Entry],
        compare: Callable[[Entry], Iterator[_Found]],
        *,
        compute: bool,
    ) -> list[tuple[str, _Found]]:
        def mark(entry: Entry) -> list[str | None]:
            return [self._versions.get(entry.path), self._matcher.key]

        due = [e for e in entries if compute and self._known.get(e.path, [])[:2] != mark(e)]
        saved = time.monotonic()
        for done, entry in enumerate(due):
            if done and self._deadline and time.monotonic() > self._deadline:
                self.pending += len(due) - done
                break
            found = list(compare(entry))  # this may fetch the judge, which changes the key
            self._known[entry.path] = [*mark(entry), found]
            self._wiki.store.progress(task, done + 1, len(due))
            if time.monotonic() - saved > _SAVE_SECONDS:
                self._save()
                saved = time.monotonic()
        if due:
            self._save()
        kept = ((e, self._known[e.path]) for e in entries if e.path in self._known)
        return [
            (entry.path, found)
            for entry, (version, _, every) in kept
            if entry.kind == "page" or version == self._versions.get(entry.path)
            for found in every
        ]

    def _save(self) -> None:
        present = {path: known for path, known in self._known.items() if path in self._versions}
        with suppress(OSError), files.locked(self._file.with_suffix(".comparing")):
            files.write_json(self._file, present, durable=False)

    def _compare_fact(self, entry: Entry) -> Iterator[_Found]:
        staging, topic = self._staging, topic_of(self._wiki.layout, entry.path)
        fact = staging.fact(entry.path)
        for match in self._matcher.matches(staging, fact, topic, own=entry.path):
            yield fact.text, match.path, staging.fact(match.path).text, match.relation, match.reason

    def _compare_page(self, entry: Entry) -> Iterator[_Found]:
        catalog, keywords = self._catalog, self._wiki.index.keywords(self._catalog)
        for sentence in _claims(catalog.text(entry.row)):
            weights = parse_query(keywords, sentence.plain.replace('"', " ")).weights
            rows = [s.row for s in keywords.search(weights, _PAGES_TRIED)] if weights else []
            claim = normalised(sentence.plain)
            alike = sorted(
                (-share, other.path, theirs.line, theirs.written, theirs)
                for other in catalog.entries_by_row({*rows, entry.row}).values()
                if other.kind != "source"
                for theirs in _claims(catalog.text(other.row))
                if (share := overlap(sentence.plain, theirs.plain)) >= _LEAST_OVERLAP
                if normalised(theirs.plain) != claim
                if other.row != entry.row or _share_a_subject(sentence, theirs)
            )
            if _is_a_form(sentence.plain, [theirs.plain for *_, theirs in alike]):
                continue
            for _, path, *_, theirs in alike[:_MOST_JUDGED]:
                contrast = Contrast(sentence.plain, theirs.plain)
                if _are_siblings(contrast, (entry.path, sentence), (path, theirs)):
                    continue
                verdict = self._matcher.verdict(*sorted((sentence.plain, theirs.plain)))
                is_doubtful = verdict.relation == "unsure" and contrast.swaps_one_name
                if verdict.relation == "contradicts" or is_doubtful:
                    yield sentence.written, path, theirs.written, verdict.relation, verdict.reason

    def _side(self, path: str, written: str) -> Side | None:
        entry = self._catalog.entry_at(path)
        every = _sentences(self._catalog.text(entry.row)) if entry else []
        line = next((sentence.line for sentence in every if sentence.written == written), None)
        return Side(entry.id, written, line) if entry and line else None


@lru_cache(maxsize=512)
def _sentences(text: str) -> list[Sentence]:
    return find_sentences(Note(text))


@lru_cache(maxsize=512)
def _claims(text: str) -> list[Sentence]:
    return [sentence for sentence in _sentences(text) if not _is_a_label(sentence.plain)]


def _is_a_label(text: str) -> bool:
    """Whether a text has no verb, like an entry of a menu. Only English ones can be told."""
    if text.endswith((".", "!")):
        return False
    claim = parse(text, language_of(text))
    inner = (term for term in claim.terms[1:-1] if term.kind == "word")
    has_verb = claim.words & AUXILIARIES or any(t.word[-1] == "s" or is_past(t) for t in inner)
    return claim.language == ENGLISH and not (has_verb or claim.negations)


def _share_a_subject(first: Sentence, second: Sentence) -> bool:
    """Whether two sentences of a page are about one thing. "The timeout" differs by heading."""
    refer_back = all(_REFERS_BACK.match(each.written) for each in (first, second))
    return first.heading == second.heading or not refer_back


def _are_siblings(contrast: Contrast, *sides: tuple[str, Sentence]) -> bool:
    """Whether each speaks of its own page's subject, or one denies it of other code."""
    ours, theirs = (set(_CODE.findall(sentence.written)) for _, sentence in sides)
    if contrast.negated and ours - theirs and theirs - ours:
        return True
    titles = (f"{path} {each.heading.text if each.heading else ''}".lower() for path, each in sides)
    named = zip(contrast.differences, titles, strict=True)
    return all(
        any(word in _WORD.findall(title) for word in own.lower().split()) for own, title in named
    )


def _is_a_form(text: str, others: list[str]) -> bool:
    """Whether pages fill the sentence in each with a value of its own, as in a diary."""

    def is_version(other: str) -> bool:
        contrast = Contrast(text, other)
        return contrast.swaps_one_name or (
            bool(contrast.disagreements) and not any(contrast.differences)
        )

    distinct = list(dict.fromkeys(others))[: 2 * _MOST_VERSIONS]
    return len(distinct) >= _MOST_VERSIONS and sum(map(is_version, distinct)) >= _MOST_VERSIONS

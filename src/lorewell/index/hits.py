"""From a ranked candidate to a hit: its best passage, a snippet, and why it scored as it did."""

import re
from typing import Any

from lorewell.index.catalog import Catalog
from lorewell.index.folding import fold_text
from lorewell.index.overlap import end_of_line
from lorewell.index.ranking import Candidate
from lorewell.index.records import PASSAGE_BYTES, Content
from lorewell.index.results import Hit
from lorewell.notes.page_marks import page_at
from lorewell.sources.quotations import Checker

_SNIPPET_CHARS = 300
_NOT_PROSE = re.compile(r"(?:[ \t]*(?:#{1,6} .*|Description: .*|-{3,})?\n)*")


def make_hit(
    catalog: Catalog, base: str, root: str, candidate: Candidate, checker: Checker, *, explain: bool
) -> Hit:
    """The hit for a candidate, with a snippet of its best passage."""
    entry, content = candidate.entry, catalog.content(candidate.entry.row)
    text = content.text
    start, end = best_span(candidate, content)
    heading = next((h.text for h in reversed(content.headings) if h.start <= start), "")
    # A heading alone would make a poor snippet, so the text under it follows.
    end = max(end, _skip_headings(text, start) + 1)
    line_end = end_of_line(text, end - 1)
    shown = text[start : line_end if line_end - start <= _SNIPPET_CHARS else end]
    snippet = " ".join(shown[: 2 * _SNIPPET_CHARS].split())
    before = "…" if start > 0 and text[start - 1] != "\n" else ""
    after = "…" if start + len(shown) < line_end else ""
    return Hit(
        base=base,
        id=entry.id,
        path=f"{root}{entry.path}",
        title=entry.title,
        score=round(candidate.score, 4),
        snippet=before + snippet + after,
        topic=entry.topic,
        line=text.count("\n", 0, start) + 1,
        heading=heading,
        type=entry.type or entry.kind,
        flags=checker.flags(content.marks, content.citations),
        signals=_signals(candidate) if explain else None,
        page=page_at(text, _skip_headings(text, start)),
    )


def best_span(candidate: Candidate, content: Content) -> tuple[int, int]:
    """The offsets from the line that matches best to the end of its passage."""
    text = content.text
    place = candidate.overlap.place() if candidate.overlap else None
    if candidate.line:
        start = _line_start(text, 0, candidate.line - 1)
        line_end = end_of_line(text, start)
        if place and start < place[0] < line_end:  # far into a long line
            return place[0], place[1]
        return start, min(line_end, start + _SNIPPET_CHARS)
    like = candidate.likeness
    if like and (not place or like.passage > candidate.words):
        passages = content.passages(PASSAGE_BYTES)[like.number : like.number + 1]
        if passages and not (place and passages[0].start <= place[0] < passages[0].end):
            start = min(_skip_headings(text, passages[0].start), passages[0].end - 1)
            return start, min(passages[0].end, start + _SNIPPET_CHARS)
    if place and place[1] <= len(text):
        return _line_start(text, place[0], place[2]), place[1]
    start = _skip_headings(text, content.body_start)
    if candidate.overlap and not candidate.overlap.title:  # it matched in the frontmatter
        for line in re.finditer(".+", text[: content.body_start]):
            if any(word in fold_text(line[0]) for word in candidate.overlap.matched):
                return line.start(), min(line.end(), line.start() + _SNIPPET_CHARS)
    return start, min(len(text), start + _SNIPPET_CHARS)


def _skip_headings(text: str, start: int) -> int:
    match = _NOT_PROSE.match(text, start)
    return match.end() if match and match.end() < len(text) else start


def _line_start(text: str, start: int, lines_on: int) -> int:
    for _ in range(lines_on):
        start = text.find("\n", start) + 1
    return start


def _signals(candidate: Candidate) -> dict[str, Any]:
    signals: dict[str, Any] = {"words": candidate.words}
    if close := candidate.overlap:
        signals |= {"bm25_page": candidate.page, "bm25_passage": close.passage}
        signals |= {"title": close.title, "word_pairs": close.pairs, "matched": list(close.matched)}
    if candidate.meaning is not None:
        signals["meaning"] = candidate.meaning
        if like := candidate.likeness:
            signals |= {"nearest_passage": like.passage, "whole_page": like.page}
        else:
            signals["meaning_is_estimated"] = True
    signals |= candidate.extra
    return {k: round(v, 4) if isinstance(v, float) else v for k, v in signals.items()}

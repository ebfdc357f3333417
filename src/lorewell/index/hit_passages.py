"""Several passages of each hit."""

from lorewell.index.catalog import Catalog
from lorewell.index.hits import best_span
from lorewell.index.query import KeywordQuery
from lorewell.index.ranking import Candidate
from lorewell.index.results import HitPassage
from lorewell.index.segment_scores import ScoredNote, score_segments
from lorewell.index.selection import stretches_of, ways_to_show

_PARAGRAPH_BYTES = 1200
_TABLE_BYTES = 2500


def passages_of(
    catalog: Catalog, query: KeywordQuery, candidates: list[Candidate], most: int
) -> list[tuple[HitPassage, ...]]:
    """For each candidate, its best passages. Its snippet's comes first, unless it is a margin."""
    notes = score_segments(catalog, query, candidates)
    by_row = {note.candidate.entry.row: tuple(_passages(note, most)) for note in notes}
    return [by_row.get(candidate.entry.row, ()) for candidate in candidates]


def _passages(note: ScoredNote, most: int) -> list[HitPassage]:
    segments, text = note.segments, note.segments.content.text
    best = segments.number_at(best_span(note.candidate, segments.content)[0])
    others = [n for n in note.best_first() if n in note.matching or note.candidate.likeness]
    numbers = [n for n in (best, *others) if not segments.is_margin(n)] or [best]
    passages: list[HitPassage] = []
    shown: set[int] = set()
    for number in numbers:
        if number in shown:
            continue
        segment = segments[number]
        way = ways_to_show(segments, number, _PARAGRAPH_BYTES, _TABLE_BYTES)[0]
        way = [each for each in way if each not in shown or each in segment.header]
        shown.update(way)
        whole = "\n\n".join(stretch.text for stretch in stretches_of(segments, way))
        is_whole = len(way) == way[-1] - way[0] + 1
        line = text.count("\n", 0, segments[way[0] if is_whole else number].start) + 1
        passages.append(HitPassage(whole, line, segments.heading_path(number), segment.page))
        if len(passages) == most:
            break
    return passages

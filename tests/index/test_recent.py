"""The latest changes are scored in Python, and must come out as they would from tantivy."""

import pytest

from lorewell.index.analysis import Analyzer
from lorewell.index.documents import analyse
from lorewell.index.note_reader import read_record
from lorewell.index.pieces import pieces_of
from lorewell.index.recent import RecentNotes
from lorewell.index.records import Entry
from lorewell.index.shard import LANGUAGES, TERMS, Shard
from lorewell.store.layout import plain_layout

TEXTS = [
    "The pump runs, and the pump hums.",
    "A valve and a pumpkin.",
    "Die Pumpe ist in der Halle.",
    "水泵每天运行。pump",
    "ปั๊มทำงานทุกวัน",
]
WORDS = {(TERMS, "pump"): 2.0, (TERMS, "valv"): 1.0, (TERMS, "absent"): 9.0}
PIECES = {piece: 0.3 for run in ("pump", "水泵", "ทำงาน") for piece in pieces_of(run)}


def document(text):
    record = read_record(plain_layout("kb"), "n.md", text.encode())
    columns = {name: record.columns.get(name) for name in Entry._fields}
    return analyse(Analyzer(), Entry(**columns), record.content)


@pytest.fixture
def both():
    recent, shard = RecentNotes(), Shard()
    recent.add(9, document("A pump that is gone, with its gauge."))
    recent.remove([9, 10])
    for each in (recent, shard):
        with each.batch() as batch:
            for row, text in enumerate(TEXTS, 1):
                batch.add(row, document(text))
    return recent, shard


@pytest.mark.parametrize(
    ("limit", "among", "required", "hits"),
    [(9, None, [], 5), (2, None, [], 2), (9, {2, 4, 7}, [], 2), (9, None, [WORDS, PIECES], 3)],
)
def test_the_scores_are_tantivys(both, limit, among, required, hits):
    ours, theirs = (each.search(WORDS | PIECES, limit, among, required) for each in both)
    assert len(ours) == hits
    assert [(hit.row, hit.stored()) for hit in ours] == [(hit.row, hit.stored()) for hit in theirs]
    assert [hit.score for hit in ours] == pytest.approx([hit.score for hit in theirs], rel=0.02)


def test_the_counts_are_tantivys(both):
    keys = [*WORDS, *PIECES, (LANGUAGES, "german"), (TERMS, "gaug")]
    ours, theirs = ([each.count(*key) for key in keys] for each in both)
    assert ours == theirs
    assert ours[0] == 2
    for prefix in ("pu", "ga"):
        assert sorted(both[0].terms_starting(prefix)) == both[1].terms_starting(prefix)

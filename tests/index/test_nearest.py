"""One contract for the search by meaning, wherever the vectors are held."""

import numpy as np
import pytest
from machines import pages
from support import put

from lorewell.base.opened import wiki_of
from lorewell.index import matrix
from lorewell.index.vector_records import quantise, vectors_of

LONG = "\n".join(f"# Part\n{text}" for text in pages(20, seed=9).values())


class Nearest:
    """A base's matrix, spoken to in ids and texts."""

    def __init__(self, base, is_shared):
        self.base, self.wiki, self.is_shared = base, wiki_of(base), is_shared

    def __call__(self, text, limit=1, among=None):
        space, rows = self.look()
        allowed = among and {rows[page] for page in among}
        found = space.matrix.nearest(space.embed_query(text), limit, allowed)
        assert not self.wiki.meaning.sharing.notices()
        return [{row: page for page, row in rows.items()}[row] for row in found]

    def look(self):
        catalog = self.wiki.index.use(lambda catalog: catalog)
        space, _ = self.wiki.meaning.space(catalog, asked_for=True)
        return space, {entry.id: entry.row for entry in catalog.entries()}


@pytest.fixture(params=["memory", "disk", pytest.param("postgres", marks=pytest.mark.slow)])
def nearest(request, vault, service, small_is_large, monkeypatch):
    if request.param == "memory":
        monkeypatch.setattr(matrix, "LARGE_PASSAGES", 10_000)
    if request.param == "postgres":
        monkeypatch.setenv("LOREWELL_VECTORS_URL", request.getfixturevalue("postgres").url)
    for page, text in (pages(120) | {"long": LONG, "empty": ""}).items():
        put(vault, page, text)
    assert vault.embed() == 140
    return Nearest(vault, request.param == "postgres")


def test_it_finds_and_scores_as_an_exact_search_does(nearest):
    texts = pages(120)
    for page in ("f0/p0", "f1/p7", "f1/p119"):
        assert nearest(texts[page]) == [page]
    space, rows = nearest.look()
    table = space.matrix._table
    assert table is None if nearest.is_shared else table.holds_records != space.matrix.is_large

    query = space.embed_query(LONG.split("\n")[2 * 17 + 1])
    assert space.matrix.nearest(query, 1, None) == [rows["long"]]
    likeness = space.matrix.likeness(query, [rows["empty"], rows["long"], rows["f0/p0"], 9999])
    assert (list(likeness), likeness[rows["long"]].number) == ([rows["long"], rows["f0/p0"]], 17)
    passages = space.shelf.load(space.model).embed(space.matrix.store.texts(rows["long"]))
    exact, floor = vectors_of(quantise(space.model, passages)), space.model.unrelated
    assert likeness[rows["long"]].passages == pytest.approx(
        (exact @ query - floor) / (1 - floor), abs=1e-5
    )
    mean = exact.sum(axis=0) / np.linalg.norm(exact.sum(axis=0))
    assert space.matrix.vector_of(rows["long"]) == pytest.approx(mean, abs=1e-5)
    assert space.matrix.vector_of(rows["empty"]) is None


def test_a_filter_of_any_width_is_kept_to(nearest):
    texts = pages(120)
    for among in (list(texts)[1::2], list(texts)[1::10], ["f1/p1", "f1/p3", "empty"]):
        assert nearest(texts["f1/p1"], among=among) == ["f1/p1"]
        found = nearest(texts["f0/p0"], 2, among)
        assert len(found) == 2 and set(found) <= set(among)


def test_it_follows_edits_and_deletions(nearest):
    texts, new = pages(120), pages(2, seed=5, prefix="new")
    nearest(texts["f0/p0"])
    put(nearest.base, "f0/p0", new["f0/new0"])
    put(nearest.base, "fresh", new["f1/new1"])
    for page in ("f1/p1", "long"):
        nearest.base.delete(page)
    assert nearest(new["f0/new0"]) + nearest(new["f1/new1"]) == ["f0/p0", "fresh"]
    assert nearest(texts["f0/p0"]) != ["f0/p0"]
    assert len(nearest(texts["f1/p1"], 5)) == 5
    space, rows = nearest.look()
    assert (space.matrix.notes, space.matrix.passages) == (len(rows), 120)


def test_a_write_looks_only_at_the_notes_that_changed(vault, service):
    for page, text in pages(300).items():
        put(vault, page, text)
    vault.embed()
    put(vault, "new", "walrus")
    wiki, steps = wiki_of(vault), []
    wiki.index.use(lambda catalog: None)
    store = wiki.meaning._open[1].matrix.store
    store.file.db.set_progress_handler(lambda: steps.append(1), 100)
    assert len(store.pending()) == 1
    store.fill()
    assert store.pending() == []
    assert len(steps) < 20  # a pass over the notes takes more than that, in hundreds

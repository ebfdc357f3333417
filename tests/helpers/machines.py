"""Several machines, each a home of its own, that share an embeddings endpoint and a database."""

from contextlib import ExitStack

import numpy as np
import pytest
from support import put

import lorewell
from lorewell.index import matrix


class Machines:
    def __init__(self, folder, monkeypatch, service, database):
        self.folder, self.service, self.database = folder, service, database
        self.stack, self._monkeypatch = ExitStack(), monkeypatch
        self.embedder = f"{service.url}#toy"
        monkeypatch.setenv("LOREWELL_EMBEDDER", self.embedder)
        monkeypatch.setenv("LOREWELL_VECTORS_URL", database.url)

    def base(self, machine, pages, name="base", **options):
        """A folder with these pages. Commands now run on that machine."""
        self._monkeypatch.setenv("LOREWELL_HOME", str(self.folder / machine))
        root = self.folder / f"{machine}-{name}"
        root.mkdir(exist_ok=True)
        workspace = self.stack.enter_context(lorewell.Workspace(**options))
        workspace.models.pull(self.embedder)
        base = workspace.open(root)
        for page, text in pages.items():
            put(base, page, text)
        return base

    def embedded(self):
        """The pages' texts that the endpoint was given since the last call. They start with w."""
        texts = [text for text in self.service.texts if text.startswith("w")]
        self.service.texts.clear()
        return texts

    def stored(self):
        """How many vectors the database has."""
        return self.database.execute("SELECT count(*) FROM lorewell_vectors")[0][0]

    def graphs(self):
        """The number of rows in each graph, sorted."""
        names = self.database.execute("SELECT name FROM lorewell_graphs")
        return sorted(self.database.execute(f"SELECT count(*) FROM {n}")[0][0] for (n,) in names)


def pages(count, seed=0, prefix="p"):
    """Pages of one passage each, in the folders f0 and f1."""
    rng = np.random.default_rng(seed)
    texts = (" ".join(f"w{n}" for n in rng.integers(0, 900, 25)) for _ in range(count))
    return {f"f{number % 2}/{prefix}{number}": text for number, text in enumerate(texts)}


@pytest.fixture
def machines(tmp_path, monkeypatch, service, postgres):
    made = Machines(tmp_path, monkeypatch, service, postgres)
    with made.stack:
        yield made


@pytest.fixture
def small_is_large(monkeypatch):
    """A base of a hundred passages is searched as one of a million is."""
    monkeypatch.setattr(matrix, "LARGE_PASSAGES", 50)
    monkeypatch.setattr(matrix, "_EXACT_PASSAGES", 10)
    monkeypatch.setattr(matrix, "_SHORTLIST", 30)
    monkeypatch.setattr(matrix, "_SHORTLIST_A_NOTE", 2)

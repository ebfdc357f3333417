"""One tantivy index of notes, on disk or in memory."""

import math
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Occur, Query

from lorewell.index.documents import Document, Stored
from lorewell.index.pieces import SIZES, SYLLABLE_PAIRS
from lorewell.store.folder import stamp_of

TERMS, LANGUAGES = "terms", "languages"
_MARKER_ROW = 0
_BULK_HEAP, _LEAST_HEAP = 80_000_000, 15_000_000
_REMEMBERED_COUNTS = 50_000
_LARGE_BYTES, _SEARCHES_WHILE_OPEN = 100_000_000, 50

Weights = dict[tuple[str, str], float]
"""A query: for each field and term, the weight that takes the place of BM25's rarity."""


class DamagedIndex(Exception):
    """The index can't be used as it is, and has to be rebuilt."""


class Scored(NamedTuple):
    row: int
    score: float
    stored: Callable[[], Stored]  # loads what was kept for judging the note closely


class Batch:
    """Changes that are committed together."""

    def __init__(self, writer: tantivy.IndexWriter, schema: tantivy.Schema):
        self._writer = writer
        self._schema = schema

    def remove(self, rows: list[int]) -> None:
        self._writer.delete_documents_by_query(Query.term_set_query(self._schema, "row", rows))

    def add(self, row: int, note: Document) -> None:
        """Add a note. An earlier version of it has to be removed first."""
        document = tantivy.Document(every="x")
        document.add_integer("row", row)
        document.add_text(TERMS, note.terms)
        document.add_text(LANGUAGES, " ".join(note.stored.languages))
        for field, text in note.pieces.items():
            document.add_text(field, text)
        for part in note.stored.pack():
            document.add_bytes("stored", part)
        self._writer.add_document(document)

    def mark(self, text: str) -> None:
        """Replace the marker, which says how far the shard has come."""
        self.remove([_MARKER_ROW])
        marker = tantivy.Document(every="x", marker=text)
        marker.add_integer("row", _MARKER_ROW)
        self._writer.add_document(marker)


class Shard:
    """Opens the index in a folder, or makes it; with no folder, one in memory."""

    def __init__(self, folder: Path | None = None, *, create: bool = True):
        self._schema = _schema()
        self._folder = folder
        self._searches = 0
        path = str(folder) if folder else None
        with _tantivy_errors():
            self._index = (
                tantivy.Index(self._schema, path) if create else tantivy.Index.open(str(path))
            )
            self._index.config_reader(reload_policy="manual")
            for field, sizes in SIZES.items():
                cutter = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.ngram(*sizes)).build()
                self._index.register_tokenizer(field, cutter)
            self._look()

    @contextmanager
    def batch(self, *, is_bulk: bool = False) -> Iterator[Batch]:
        """Give a batch, and commit it at the end."""
        with _tantivy_errors():
            heap = _BULK_HEAP if is_bulk else _LEAST_HEAP
            writer = self._index.writer(heap_size=heap, num_threads=1)
            try:
                yield Batch(writer, self._schema)
                writer.commit()
            finally:
                writer.wait_merging_threads()
            self._index.reload()
            self._look()

    @property
    def has_grown_in_memory(self) -> bool:
        """Whether it is worth opening afresh.

        At each search the system maps a megabyte or two more of a large shard, which counts as the
        process's memory for as long as the files stay open.
        """
        return self._bytes > _LARGE_BYTES and self._searches > _SEARCHES_WHILE_OPEN

    def is_intact(self) -> bool:
        """Whether its files are unchanged. They are mapped, so reading one cut short is fatal."""
        try:
            return all(stamp_of(os.stat(file)) == stamp for file, stamp in self._stamps.items())
        except OSError:
            return False

    def marker(self) -> str:
        """The text that `Batch.mark` last stored."""
        with _tantivy_errors():
            hits = self._searcher.search(Query.term_query(self._schema, "row", _MARKER_ROW), 1).hits
            return str(self._searcher.doc(hits[0][1]).get_first("marker")) if hits else ""

    def count(self, field: str, term: str) -> int:
        """How many notes have a term. Replaced ones count until their segment is merged."""
        count = self._counts.get((field, term))
        if count is None:
            if len(self._counts) > _REMEMBERED_COUNTS:
                self._counts.clear()
            with _tantivy_errors():
                count = self._counts[field, term] = self._searcher.doc_freq(field, term)
        return count

    def terms_starting(self, prefix: str) -> list[str]:
        with _tantivy_errors():
            return [term for term, _ in self._searcher.terms_with_prefix(TERMS, prefix)]

    def search(
        self,
        weights: Weights,
        limit: int,
        among: Collection[int] | None,
        required: Collection[Weights],
    ) -> list[Scored]:
        """Like `KeywordIndex.search`, in this shard alone."""
        self._searches += 1
        query = self._any_of(weights)
        conditions = [self._any_of(group) for group in required]
        if among is not None:
            conditions.append(Query.term_set_query(self._schema, "row", list(among)))
        if conditions:
            unscored = [Query.const_score_query(condition, 0) for condition in conditions]
            query = Query.boolean_query([(Occur.Must, part) for part in (query, *unscored)])
        searcher = self._searcher
        with _tantivy_errors():
            hits = searcher.search(query, limit, count=False).hits
            rows = searcher.fast_field_values("row", [address for _, address in hits])
        return [
            Scored(int(row or 0), hit[0], partial(_stored, searcher, hit[1]))
            for row, hit in zip(rows, hits, strict=True)
        ]

    def _any_of(self, weights: Weights) -> Query:
        clauses = []
        for key, weight in weights.items():
            if count := self.count(*key):
                # tantivy multiplies by the term's rarity in this shard, which the boost cancels.
                boost = weight / rarity(count, self.documents)
                term = Query.term_query(self._schema, *key, "freq")
                clauses.append((Occur.Should, Query.boost_query(term, boost)))
        return Query.boolean_query(clauses)

    def _look(self) -> None:
        self._searcher = self._index.searcher()
        segments = _segment_files(self._folder) if self._folder else {}
        self._stamps = {file: stamp_of(status) for file, status in segments.items()}
        self._bytes = sum(status.st_size for status in segments.values())
        self._counts: dict[tuple[str, str], int] = {}
        self.documents = self._searcher.doc_freq("every", "x")


def rarity(count: int, size: int) -> float:
    """BM25's inverse document frequency, as tantivy computes it."""
    return math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))


def _stored(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> Stored:
    with _tantivy_errors():
        return Stored.unpack(searcher.doc(address).get_all("stored"))


def _segment_files(folder: Path) -> dict[str, os.stat_result]:
    found = {}
    for name in os.listdir(folder):
        if not name.startswith(".") and name != "meta.json":
            with suppress(FileNotFoundError):  # merged away meanwhile
                found[str(folder / name)] = os.stat(folder / name)
    return found


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("row", indexed=True, fast=True)
    builder.add_text_field("marker", stored=True, tokenizer_name="raw", index_option="basic")
    # Every document has this, which counts them as BM25 does: with the replaced ones.
    builder.add_text_field("every", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("stored", stored=True)
    for field in SIZES:
        builder.add_text_field(field, tokenizer_name=field, index_option="freq")
    for field in (TERMS, LANGUAGES, SYLLABLE_PAIRS):
        builder.add_text_field(field, tokenizer_name="whitespace", index_option="freq")
    return builder.build()


@contextmanager
def _tantivy_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A Rust panic arrives as a BaseException whose class can't be imported.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise DamagedIndex(str(error)) from error
        raise

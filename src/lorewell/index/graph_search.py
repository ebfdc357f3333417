"""Picking a large base's shortlist in the shared database.

The database answers with text hashes, and only those of this base's own passages count.
"""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lorewell.index import graphs
from lorewell.index.postgres_link import Link, Unavailable
from lorewell.index.sharing_ledger import Ledger
from lorewell.index.vector_file import VectorFile
from lorewell.index.vector_records import ROW_SHIFT, Numbers, signs_of

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

_MOST_BESIDE_GRAPH = 4000
_LONGEST_SHORTLIST = 3000  # a longer walk of the graph is slower than a scan here
_WIDER = 4
_ENOUGH = 2 / 3  # of the shortlist's size
_PATIENT_SECONDS = 30


class GraphSearch:
    def __init__(self, file: VectorFile, link: Link):
        self._ledger, self._link = Ledger(file), link
        self.failure: Unavailable | None = None  # of the last search

    def is_ready(self) -> bool:
        """Whether a graph has nearly all of the base, as far as is known here."""
        return self._graph_and_rest() is not None

    def shortlist(
        self, query: "Vectors", size: int, allowed: NDArray[np.bool_] | None
    ) -> Numbers | None:
        """The ids of about `size` near passages of the allowed rows, or None if it can't tell.

        It can't if the database fails, or if a filter or another clone's passages leave too few.
        """
        self.failure = None
        share = 1.0 if allowed is None else float(allowed.mean())
        is_suited = size <= _LONGEST_SHORTLIST and share * _WIDER >= _ENOUGH
        if not is_suited or (ready := self._graph_and_rest()) is None:
            return None
        graph, rest = ready
        signs = signs_of(query[None, :], graph.centre_vector).tobytes()
        for limit in sorted({min(int(size / share), _WIDER * size), _WIDER * size}):
            search = partial(graphs.nearest, graph=graph, signs=signs, limit=limit)
            try:
                hashes = self._link.run(search, _PATIENT_SECONDS)
            except Unavailable as error:
                self.failure = error
                return None
            own = self._own(hashes, size, allowed)
            if len(own) >= _ENOUGH * size:
                return np.union1d(own, _allowed(rest, allowed))
            if len(own) * _WIDER < _ENOUGH * limit:  # the wider one would not do either
                break
        return None

    def _graph_and_rest(self) -> tuple[graphs.Graph, Numbers] | None:
        graph = self._ledger.graph
        if graph is None or not self._ledger.is_about(self._link.url.key):
            return None
        rest = self._ledger.beside_graph(_MOST_BESIDE_GRAPH)
        return None if rest is None else (graph, rest)

    def _own(self, hashes: bytes, size: int, allowed: NDArray[np.bool_] | None) -> Numbers:
        """The passages that have these hashes. A text that many notes repeat is cut short."""
        own = np.zeros(0, np.int64)
        for ids in self._ledger.ids_of(hashes):
            own = np.concatenate([own, _allowed(ids, allowed)])
            if len(own) >= size:
                break
        return own


def _allowed(ids: Numbers, allowed: NDArray[np.bool_] | None) -> Numbers:
    return ids if allowed is None else ids[allowed.take(ids >> ROW_SHIFT, mode="clip")]

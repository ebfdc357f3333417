"""The groups that facts fall into, and the tags that bridge them. The result is deterministic."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import networkx
import numpy as np

from lorewell.errors import InvalidInput
from lorewell.facts.matcher import overlap
from lorewell.facts.ontology import parse_topic
from lorewell.index.catalog import Catalog
from lorewell.index.fact_labels import topic_of
from lorewell.index.query import parse_query
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.statement import Statement, read_statement, ref_target, topic_key
from lorewell.wiki.wiki import Wiki

WAYS = ("meaning", "classification")
_NEIGHBOURS = 10
# The cosine, or failing vectors the overlap of letters, from which two facts are neighbours.
_LEAST_COSINE = 0.35
_LEAST_OVERLAP = 0.15
_LOOSELY = 0.5  # the share of that which still makes a bridge cohere
_MOST_MEMBERS = 5
_LARGEST_CLIQUE = 20
_BLOCK = 512


@dataclass(frozen=True)
class Cluster:
    """A group of facts, the most central first. `labels` has their commonest tags."""

    facts: list[str]
    labels: list[str]
    summary: str


@dataclass(frozen=True)
class Bridge:
    """Facts of different clusters that share a tag. The score adds cohesion, gap and rarity."""

    tag: str
    facts: list[str]
    clusters: list[int]
    score: float


@dataclass(frozen=True)
class Clusters:
    by: str
    clusters: list[Cluster]
    bridges: list[Bridge]
    unclustered: int


def find_clusters(wiki: Wiki, by: str, topic: str | None) -> Clusters:
    """Group a topic's facts by their meaning, or by their topics, domains and entities."""
    if by not in WAYS:
        raise InvalidInput(f"Facts can't be clustered by {by!r}.", f"Use {' or '.join(WAYS)}.")

    def find(catalog: Catalog) -> Clusters:
        facts = _FactSet(wiki, catalog, catalog.rows_labelled("under", [parse_topic(topic)]))
        graph = facts.by_meaning() if by == "meaning" else facts.by_classification()
        groups = facts.communities(graph)
        clusters = list(map(facts.describe, groups))
        return Clusters(by, clusters, facts.bridges(groups), len(facts.ids) - sum(map(len, groups)))

    return wiki.index.use(find)


class _FactSet:
    """The facts to cluster, numbered in order of id since Louvain depends on the nodes' order."""

    def __init__(self, wiki: Wiki, catalog: Catalog, rows: frozenset[int]):
        self._wiki, self._catalog = wiki, catalog
        entries = sorted(catalog.entries_by_row(rows).values(), key=lambda entry: entry.id)
        self.ids = [entry.id for entry in entries]
        self._numbers = {entry.row: number for number, entry in enumerate(entries)}
        self._facts = [read_statement(Note(catalog.text(entry.row))) for entry in entries]
        self._topics = [topic_of(wiki.layout, entry.path) for entry in entries]
        self._tags = list(map(_tags, self._facts))
        vectors = wiki.meaning.vectors_of(catalog, rows)
        self._vectors = dict(sorted((self._numbers[row], v) for row, v in vectors.items()))

    def by_meaning(self) -> "networkx.Graph[int]":
        """The graph that joins each fact to its nearest neighbours."""
        edges: dict[tuple[int, int], float] = {}
        for first, second in (*self._near_in_meaning(), *self._near_in_words()):
            if first != second and (likeness := self._likeness(first, second)) >= 1:
                edges[min(first, second), max(first, second)] = likeness
        return _graph(edges)

    def by_classification(self) -> "networkx.Graph[int]":
        """The graph that joins facts by their labels. A rare one binds more than a common one."""
        having = defaultdict(list)
        for number in range(len(self.ids)):
            for tag in self._labels(number):
                having[tag].append(number)
        edges: dict[tuple[int, int], float] = defaultdict(float)
        for hub, (_, members) in enumerate(sorted(having.items()), len(self.ids)):
            strength = 1 / math.log(1 + len(members))
            if len(members) > _LARGEST_CLIQUE:  # it becomes a node, to keep the edges few
                edges |= {(number, hub): strength for number in members}
            else:
                for pair in combinations(members, 2):
                    edges[pair] += strength / (len(members) - 1)
        return _graph(edges)

    def communities(self, graph: "networkx.Graph[int]") -> list[list[int]]:
        """The graph's groups of two or more facts: the largest first, each led by its centre."""
        found = networkx.community.louvain_communities(graph, seed=0) if graph else []
        strength = dict(graph.degree(weight="weight"))
        groups = [
            sorted((n for n in group if n < len(self.ids)), key=lambda n: (-strength[n], n))
            for group in found
        ]
        return sorted((g for g in groups if len(g) > 1), key=lambda g: (-len(g), min(g)))

    def describe(self, group: list[int]) -> Cluster:
        counts = Counter(tag for number in sorted(group) for tag in self._labels(number))
        labels = [tag for tag, count in counts.most_common(5) if count > 1]
        return Cluster([self.ids[number] for number in group], labels, self._facts[group[0]].text)

    def bridges(self, groups: list[list[int]]) -> list[Bridge]:
        """The tags that span groups, best first."""
        # What was itself discovered is left out, or discoveries would feed on each other.
        sharing: dict[str, dict[int, list[int]]] = defaultdict(dict)
        for position, group in enumerate(groups):
            for number in group:
                if self._facts[number].origin != "discovered":
                    for tag in self._tags[number]:
                        sharing[tag].setdefault(position, []).append(number)
        bridges = []
        for tag, sides in sharing.items():
            chosen = sorted(sides, key=lambda position: -len(sides[position]))[:_MOST_MEMBERS]
            members = [sides[position][0] for position in chosen]
            if pairs := list(combinations(members, 2)):
                cohesion = sum(self._likeness(*pair) >= _LOOSELY for pair in pairs) / len(pairs)
                gap = sum(not self._is_derived(*pair) for pair in pairs) / len(pairs)
                score = round(cohesion + gap + 1 / sum(map(len, sides.values())), 4)
                bridges.append(Bridge(tag, [self.ids[n] for n in members], chosen, score))
        return sorted(bridges, key=lambda bridge: (-bridge.score, bridge.tag))

    def _near_in_meaning(self) -> Iterable[tuple[int, int]]:
        numbers = list(self._vectors)
        matrix = np.array(list(self._vectors.values()))
        depth = min(_NEIGHBOURS, len(numbers) - 1)
        for start in range(0, len(numbers), _BLOCK):
            cosines = matrix[start : start + _BLOCK] @ matrix.T
            nearest = np.argpartition(-cosines.round(4), depth, axis=1)[:, : depth + 1]
            for offset, found in enumerate(nearest.tolist()):
                yield from ((numbers[start + offset], numbers[other]) for other in found)

    def _near_in_words(self) -> Iterable[tuple[int, int]]:
        lacking = [number for number in range(len(self.ids)) if number not in self._vectors]
        if len(self.ids) <= _BLOCK:
            yield from ((first, second) for first in lacking for second in self._most_alike(first))
            return
        keywords = self._wiki.index.keywords(self._catalog)
        among = None if len(self.ids) == self._catalog.size else list(self._numbers)
        for done, number in enumerate(lacking, 1):
            weights = parse_query(keywords, self._facts[number].text[:1000]).weights
            found = keywords.search(weights, 3 * _NEIGHBOURS, among=among) if weights else []
            rows = [self._numbers[scored.row] for scored in found]
            yield from ((number, other) for other in self._most_alike(number, rows))
            self._wiki.store.progress("Clustering", done, len(lacking))

    def _most_alike(self, number: int, among: list[int] | None = None) -> list[int]:
        others = range(len(self.ids)) if among is None else among
        return sorted(others, key=lambda n: (-self._likeness(number, n), n))[: _NEIGHBOURS + 1]

    def _likeness(self, first: int, second: int) -> float:
        """How alike two facts are, scaled so that neighbours have at least 1."""
        if first in self._vectors and second in self._vectors:
            return round(float(self._vectors[first] @ self._vectors[second]) / _LEAST_COSINE, 3)
        return overlap(self._facts[first].text, self._facts[second].text) / _LEAST_OVERLAP

    def _labels(self, number: int) -> list[str]:
        topic, tags = self._topics[number], self._tags[number]
        return [f"topic:{topic}", *tags] if topic else tags

    def _is_derived(self, first: int, second: int) -> bool:
        return any(
            self.ids[other] in map(ref_target, self._facts[one].refs)
            for one, other in ((first, second), (second, first))
        )


def _tags(fact: Statement) -> list[str]:
    domains = {f"domain:{key}" for key in map(topic_key, fact.domains) if key}
    return sorted(domains | {f"entity:{fold(entity)}" for entity in fact.entities})


def _graph(edges: dict[tuple[int, int], float]) -> "networkx.Graph[int]":
    graph: networkx.Graph[int] = networkx.Graph()
    graph.add_nodes_from(sorted({node for edge in edges for node in edge}))
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in sorted(edges.items()))
    return graph

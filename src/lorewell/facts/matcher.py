"""Finding the facts that a claim repeats, contradicts or bears out."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from lorewell import clock, limits
from lorewell.comparison.comparer import Comparer
from lorewell.comparison.verdicts import Relation, Verdict
from lorewell.facts import judges
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.index.fact_labels import topic_of
from lorewell.index.folding import fold_text
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import is_english
from lorewell.index.query import parse_query
from lorewell.index.shard import Scored, Weights
from lorewell.models.model import ModelError
from lorewell.notes.claims import claim_key, normalised
from lorewell.notes.statement import Statement, lineage
from lorewell.wiki.wiki import Wiki

_COMPARE_ALL_UP_TO = 16
_FOUND_BY_WORDS = 20
_FOUND_BY_MEANING = 4
_WIDE_SCOPE = 10  # it holds at least one note in this many
_SHORTLIST = 6
_MOST_JUDGED = 3
_WORTH_FETCHING = 0.2


@dataclass(frozen=True)
class Match:
    path: str
    relation: Relation | Literal["confirms"]
    reason: str


class Matcher:
    """Compares claims. It keeps its verdicts, so planning a change again costs no model call."""

    def __init__(self, wiki: Wiki):
        self.notices: list[str] = []
        self._wiki = wiki
        self._panels: dict[bool, judges.Panel] = {}  # by whether the claims are English
        self._verdicts: dict[tuple[str, str], Verdict] = {}
        self._borne_out: dict[tuple[str, str], bool] = {}
        self._scopes: dict[tuple[str, int, str], frozenset[int]] = {}
        self._put_off: set[str] = set()
        self._uses_models = True
        self._may_fetch = set[bool]() if wiki.is_past else {True, False}

    @property
    def key(self) -> str:
        """A cache key for verdicts. It changes with the rules, and with any language's models."""
        keys = (self._comparer_for(english=english).key for english in (True, False))
        return " ".join(dict.fromkeys(keys))

    def is_final(self, text: str) -> bool:
        """Whether comparing this claim again later would tell no more."""
        return text not in self._put_off

    def stop_models(self) -> None:
        """Compare without models from now on, as is needed under the write lock."""
        self._uses_models = False

    def matches(self, staging: Staging, fact: Statement, topic: str, own: str = "") -> list[Match]:
        """The facts that a claim bears on, nearest first, up to one that says the same.

        `own` is the claim's own file, if it has one.
        """
        self._put_off.discard(fact.text)
        today = clock.today().isoformat()

        def comparable(paths: list[str]) -> dict[str, Statement]:
            others = {p: staging.fact(p) for p in paths if p != own and staging.exists(p)}
            return {
                path: other
                for path, other in others.items()
                if in_scope(topic, topic_of(self._wiki.layout, path))
                if fact.overlaps(other, today)
                if staging.id_of(path) not in fact.distinct and other.text
            }

        for path, other in comparable(self._identical(staging, fact)).items():
            # An old wording may have outlived an edit of the claim.
            is_current = normalised(other.text) == normalised(fact.text)
            if is_current or self.verdict(fact.text, other.text).relation != "contradicts":
                match = self._match(path, fact, other, Verdict("same", "the wording is the same"))
                if match.relation != "unsure":
                    return [match]
        found = []
        candidates = comparable(self._candidates(staging, fact, topic, own))
        for path, other in self._nearest(fact, candidates):
            match = self._match(path, fact, other, self.verdict(fact.text, other.text))
            if match.relation != "unrelated":
                found.append(match)
            if match.relation in ("same", "confirms"):
                break
        return found

    def verdict(self, new: str, old: str) -> Verdict:
        """How a new claim relates to an old one."""
        if (new, old) not in self._verdicts:
            self._prepare(new, [old])
            try:
                self._verdicts[new, old] = self._comparer(new, old).compare(new, old)
            except ModelError as error:
                self._give_up(error)
                return self.verdict(new, old)
        return self._verdicts[new, old]

    def promise(self, new: str, old: str) -> float:
        """How much a pair is worth the judge's time, where 0 is not at all."""
        self._prepare(new, [old])
        try:
            return self._comparer(new, old).promise(new, old)
        except ModelError as error:
            self._give_up(error)
            return self.promise(new, old)

    def tells_of_a_change(self, text: str) -> bool:
        """Whether a claim reports that something has changed."""
        try:
            return self._comparer(text).tells_of_a_change(text)
        except ModelError as error:
            self._give_up(error)
            return False

    def _match(self, path: str, fact: Statement, other: Statement, verdict: Verdict) -> Match:
        is_test = other.type == "hypothesis" != fact.type and fact.kind == "epistemic"
        if is_test and (verdict.relation == "same" or self._bears_out(fact.text, other.text)):
            return Match(path, "confirms", "it bears out the hypothesis")
        if verdict.relation == "same" and fact.kind != other.kind:
            return Match(path, "unsure", "one says what is, and the other what to do")
        return Match(path, verdict.relation, verdict.reason)

    def _bears_out(self, observation: str, hypothesis: str) -> bool:
        pair = (observation, hypothesis)
        if pair not in self._borne_out:
            self._borne_out[pair] = self._comparer(*pair).bears_out(*pair)
        return self._borne_out[pair]

    def _identical(self, staging: Staging, fact: Statement) -> list[str]:
        stored = sorted(entry.path for entry in staging.labelled("claim", claim_key(fact.text)))
        wanted = _normalised(fact.text)
        staged = (path for path, text in staging.added.items() if _normalised(text) == wanted)
        return [*stored, *staged]

    def _candidates(self, staging: Staging, fact: Statement, topic: str, own: str) -> list[str]:
        catalog, wiki = staging.catalog, self._wiki
        scope = self._scope(catalog, topic)
        staged = [p for p in staging.added if in_scope(topic, topic_of(wiki.layout, p))]
        if len(scope) + len(staged) <= _COMPARE_ALL_UP_TO:
            return sorted(e.path for e in catalog.entries_by_row(scope).values()) + staged
        keywords = wiki.index.keywords(catalog)
        weights = parse_query(keywords, fact.text[: limits.QUERY_CHARS].replace('"', " ")).weights
        found = _best_among(keywords, weights, scope, catalog.size) if weights and scope else []
        entries = catalog.entries_by_row(scored.row for scored in found).values()
        texts = {e.path: e.summary for e in entries} | {p: staging.added[p] for p in staged}
        texts.pop(own, None)
        shares = {path: overlap(fact.text[:120], text[:120]) for path, text in texts.items()}
        paths = sorted(shares, key=lambda path: (-shares[path], path))[:_SHORTLIST]
        # Each costs a run of the embedder, so those far behind the best are left out.
        paths[_MOST_JUDGED:] = [p for p in paths[_MOST_JUDGED:] if 2 * shares[p] > shares[paths[0]]]
        if self._uses_models and scope:
            rows = nearest_in_meaning(staging, fact.text, _FOUND_BY_MEANING, scope)
            paths += [entry.path for entry in catalog.entries_by_row(rows).values()]
        return list(dict.fromkeys(paths))

    def _scope(self, catalog: Catalog, topic: str) -> frozenset[int]:
        """The rows of the facts at, under or above a topic."""
        key = (catalog.get("id"), catalog.generation, topic)
        if key not in self._scopes:
            above = catalog.rows_labelled("topic", lineage(topic)[:-1])
            self._scopes[key] = catalog.rows_labelled("under", [topic]) | above
        return self._scopes[key]

    def _nearest(
        self, fact: Statement, others: dict[str, Statement]
    ) -> Iterator[tuple[str, Statement]]:
        self._prepare(fact.text, [other.text for other in others.values()])
        try:
            near = [
                (-self._comparer(fact.text, other.text).closeness(fact.text, other.text), path)
                for path, other in others.items()
                if (fact.text, other.text) in self._verdicts
                or self._comparer(fact.text, other.text).promise(fact.text, other.text)
            ]
        except ModelError as error:
            self._give_up(error)
            yield from self._nearest(fact, others)
            return
        yield from ((path, others[path]) for _, path in sorted(near)[:_MOST_JUDGED])

    def _comparer(self, *texts: str) -> Comparer:
        return self._comparer_for(english=judges.are_english(*texts))

    def _comparer_for(self, *, english: bool) -> Comparer:
        if not self._uses_models:
            return judges.plain_comparer(self._wiki)
        return self._panel(english=english).comparer

    def _panel(self, *, english: bool) -> judges.Panel:
        if english not in self._panels:
            self._panels[english] = judges.Panel(self._wiki, english=english)
        return self._panels[english]

    def _prepare(self, text: str, others: list[str]) -> None:
        """Fetch a pair's models the first time that they have something to decide.

        Without them, the claim is put off and a notice says why.
        """
        for other in others:
            if not self._uses_models:
                self._put_off.add(text)
                return
            english = judges.are_english(text, other)
            panel = self._panel(english=english)
            if panel.is_complete(text):
                continue
            is_needed = _is_worth_fetching(text, other)
            if is_needed and english in self._may_fetch:
                self._may_fetch.remove(english)
                self.notices += panel.fetch()
            if panel.awaits_judge:
                self._put_off.add(text)
            # A stray foreign neighbour is no reason to warn the writer of an English claim.
            is_of_concern = is_needed or english == judges.are_english(text)
            if is_of_concern and (notice := panel.shortfall(text)):
                self._tell(notice)

    def _give_up(self, error: ModelError) -> None:
        self.stop_models()
        self._tell(f"{error.message} Only wording, numbers and negation were compared.")

    def _tell(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)


def nearest_in_meaning(staging: Staging, text: str, limit: int, scope: frozenset[int]) -> list[int]:
    """The rows in a scope whose vectors are nearest to a text's, if an embedder can read it."""
    meaning, catalog = staging.wiki.meaning, staging.catalog
    space = meaning.space(catalog, asked_for=False)[0] if meaning.is_wanted else None
    if space and (is_english(text) or not space.model.english_only):
        with suppress(ModelError):
            among = None if len(scope) == catalog.size else scope
            return list(space.matrix.nearest(space.embed_query(text), limit, among))
    return []


def _best_among(
    keywords: KeywordIndex, weights: Weights, scope: frozenset[int], total: int
) -> list[Scored]:
    """Search a scope by words. A filter costs time per row, so a wide one first goes without."""
    if len(scope) * _WIDE_SCOPE >= total:
        asked = 2 * _FOUND_BY_WORDS * total // len(scope)
        best = keywords.search(weights, asked)
        found = [scored for scored in best if scored.row in scope]
        if len(found) >= _FOUND_BY_WORDS or len(best) < asked:
            return found[:_FOUND_BY_WORDS]
    return keywords.search(weights, _FOUND_BY_WORDS, among=scope)


def _is_worth_fetching(text: str, other: str) -> bool:
    if judges.are_english(text) == judges.are_english(other):
        return overlap(text, other) >= _WORTH_FETCHING
    # Letters can't show that two languages say the same. The download is large, so one of the
    # claims must be foreign beyond doubt.
    return not (is_english(text) and is_english(other))


def in_scope(topic: str, other: str) -> bool:
    """Whether one topic is the other or lies above it."""
    is_nested = f"{topic}/".startswith(f"{other}/") or f"{other}/".startswith(f"{topic}/")
    return is_nested or not (topic and other)


def overlap(first: str, second: str) -> float:
    """The share of three-letter runs that two texts have in common, in any script."""
    ours, theirs = _runs(first), _runs(second)
    shared = len(ours & theirs)
    return shared / (len(ours) + len(theirs) - shared or 1)


@lru_cache(maxsize=20_000)
def _runs(text: str) -> frozenset[str]:
    text = f" {fold_text(text)} "
    return frozenset(text[at : at + 3] for at in range(len(text) - 2))


_normalised = lru_cache(maxsize=2 * limits.FACTS_AT_ONCE)(normalised)

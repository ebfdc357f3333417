"""The facts anywhere in a base that a new claim may replace or repeat.

Nothing is done to them. Its writer is told, and usually knows.
"""

from collections.abc import Collection

from lorewell import clock, limits
from lorewell.facts.matcher import Match, Matcher, nearest_in_meaning
from lorewell.facts.staged_facts import Staging
from lorewell.index.query import parse_query
from lorewell.notes.statement import Statement

_BY_WORDS, _BY_MEANING = 4, 3
_ALL_UP_TO = 6
_MOST_JUDGED, _MOST_JUDGED_FOR_NEWS = 2, 4


def find_rivals(
    staging: Staging, matcher: Matcher, fact: Statement, dealt_with: Collection[str] = ()
) -> list[Match]:
    """The facts that a claim may replace or repeat, likeliest first, but for those `dealt_with`."""
    today = clock.today().isoformat()
    paths = [p for p in _nearest(staging, fact.text) if p not in dealt_with and staging.exists(p)]
    others = {
        path: other.text
        for path, other in zip(paths, map(staging.fact, paths), strict=True)
        if other.text and fact.overlaps(other, today) and staging.id_of(path) not in fact.distinct
    }
    promise = {path: matcher.promise(fact.text, text) for path, text in others.items()}
    likeliest = sorted(filter(promise.get, promise), key=lambda path: (-promise[path], path))
    # News of a change is often in other words than the fact that it ends.
    is_news = len(likeliest) > _MOST_JUDGED and matcher.tells_of_a_change(fact.text)
    judged = likeliest[: _MOST_JUDGED_FOR_NEWS if is_news else _MOST_JUDGED]
    verdicts = {path: matcher.verdict(fact.text, others[path]) for path in judged}
    return [
        Match(path, "unsure", verdict.reason)
        for path, verdict in verdicts.items()
        if verdict.relation != "unrelated"
    ]


def _nearest(staging: Staging, text: str) -> list[str]:
    wiki, catalog = staging.wiki, staging.catalog
    facts = catalog.rows_labelled("type", ["fact"])
    rows = list(facts)
    if len(facts) > _ALL_UP_TO:
        among = None if len(facts) == catalog.size else facts
        keywords = wiki.index.keywords(catalog)
        weights = parse_query(keywords, text[: limits.QUERY_CHARS].replace('"', " ")).weights
        rows = [each.row for each in keywords.search(weights, _BY_WORDS, among=among)]
        rows += nearest_in_meaning(staging, text, _BY_MEANING, facts)
    entries = catalog.entries_by_row(rows).values()
    return sorted(entry.path for entry in entries if entry.kind == "fact")

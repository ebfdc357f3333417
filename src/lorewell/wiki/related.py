"""The pages most like one page, by its distinctive words, its meaning and its links."""

from collections import Counter

from lorewell.errors import LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.documents import analyse
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import function_words
from lorewell.index.query import query_of_terms
from lorewell.index.ranking import Ranker
from lorewell.index.records import Entry
from lorewell.index.results import Hit, Results
from lorewell.index.search import check_request
from lorewell.index.shard import TERMS, rarity
from lorewell.wiki.links import backlinks, linked_paths
from lorewell.wiki.wiki import Wiki

_DISTINCTIVE_TERMS = 20
_FREQUENT_TERMS = 300
_MOST_LINKED = 100
_LINK_BONUS = 0.1


def related(wiki: Wiki, note_id: str, limit: int, *, explain: bool) -> Results[Hit]:
    """Rank the notes by how like this one they are. Linked ones get a bonus."""
    check_request(note_id, limit)
    path = wiki.locate(note_id)

    def find(catalog: Catalog) -> Results[Hit]:
        entry = catalog.entry_at(path)
        if entry is None:
            why = catalog.skipped().get(path, "")
            raise LimitExceeded(f"{note_id} is not in the index. {why}", "See `status`.")
        keywords = wiki.index.keywords(catalog)
        query = query_of_terms(keywords, _distinctive_terms(keywords, catalog, entry))
        ranker = Ranker(catalog, keywords, query)
        ranker.add_by_words(limit + 1, None)
        found_by_words = set(ranker.candidates) - {entry.row}
        linked = _linked_rows(wiki, catalog, path)
        ranker.add_rows(linked)
        space, notices = wiki.meaning.space(catalog, asked_for=False)
        vector = space.matrix.vector_of(entry.row) if space else None
        if space and vector is not None:
            ranker.add_meaning(space, vector, 2 * limit + 1, None)
            notices += wiki.meaning.sharing.notices()
        ranker.candidates.pop(entry.row, None)
        ranked = ranker.by_words()
        if vector is not None:
            ranked = ranker.by_both(found_by_words, is_english=bool(entry.english), keep=linked)
        for candidate in ranked:
            is_linked = candidate.extra["linked"] = candidate.entry.row in linked
            alike = candidate.words if vector is None else candidate.score
            candidate.score = alike + _LINK_BONUS * ((1 if is_linked else 0) - alike)
        ranked.sort(key=lambda candidate: -candidate.score)
        hits = wiki.searcher.hits(catalog, ranked[:limit], explain=explain)
        return Results(hits, wiki.index.take_notices(catalog) + notices)

    return wiki.index.use(find, for_search=True)


def _distinctive_terms(keywords: KeywordIndex, catalog: Catalog, entry: Entry) -> list[str]:
    document = analyse(keywords.analyzer, entry, catalog.content(entry.row))
    counts = Counter(document.terms.split())
    for language in document.stored.languages:
        for word in function_words(language) | function_words(None):
            del counts[keywords.analyzer.stems.term(word, language)]
    worth = {}
    for term, count in counts.most_common(_FREQUENT_TERMS):
        notes_with_it = keywords.count(TERMS, term)
        if notes_with_it > 1:  # a term that only this page has leads nowhere
            worth[term] = count**0.5 * rarity(notes_with_it, keywords.size)
    return sorted(worth, key=lambda term: -worth[term])[:_DISTINCTIVE_TERMS]


def _linked_rows(wiki: Wiki, catalog: Catalog, path: str) -> set[int]:
    back = [wiki.layout.path_of(link.id) for link in backlinks(wiki, catalog, path)]
    paths = list(dict.fromkeys([*linked_paths(wiki, catalog, path), *back]))[:_MOST_LINKED]
    return {entry.row for entry in map(catalog.entry_at, paths) if entry}

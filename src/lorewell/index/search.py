"""Ranked search in one base."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from lorewell import limits
from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.index.filters import Filters
from lorewell.index.hits import make_hit
from lorewell.index.index import Index
from lorewell.index.languages import is_english
from lorewell.index.meaning import Meaning, Space
from lorewell.index.query import KeywordQuery, parse_query
from lorewell.index.ranking import Candidate, Ranker
from lorewell.index.results import Hit, Results
from lorewell.models.model import ModelError
from lorewell.notes.encoding import clean
from lorewell.sources.quotations import Checker

MODES = ("auto", "keyword", "semantic", "hybrid")
_EXTRA_NEAREST = 10


@dataclass(frozen=True)
class SearchRequest:
    query: str
    mode: str = "auto"
    limit: int = 10
    filters: Filters = Filters()  # noqa: RUF009 (it is frozen)
    explain: bool = False
    passages: int = 0  # how many to give of each hit


@dataclass(frozen=True)
class Ranking:
    query: KeywordQuery
    candidates: list[Candidate]
    notes: list[str]


@dataclass(frozen=True)
class Searcher:
    """Searches one base."""

    base: str
    root: str  # the folder of its hits' paths, with the last separator
    index: Index
    meaning: Meaning
    code_flags: Callable[[str, str], tuple[str, ...]]  # for cited code, by a fact's path and text

    def search(self, request: SearchRequest) -> Results[Hit]:
        """The best notes for a request, each with a snippet."""

        def run(catalog: Catalog) -> Results[Hit]:
            ranking = self.rank(catalog, request)
            hits = self.hits(catalog, ranking.candidates, explain=request.explain)
            if request.passages:
                from lorewell.index.hit_passages import passages_of

                found = passages_of(catalog, ranking.query, ranking.candidates, request.passages)
                hits = [replace(hit, passages=each) for hit, each in zip(hits, found, strict=True)]
            return Results(hits, self.index.take_notices(catalog) + ranking.notes)

        check_request(request.query, request.limit)
        if not 0 <= request.passages <= limits.PASSAGES_OF_A_HIT:
            raise InvalidInput(
                f"A hit can't have {request.passages} passages.",
                f"Use 0 to {limits.PASSAGES_OF_A_HIT}.",
            )
        return self.index.use(run, for_search=True)

    def hits(self, catalog: Catalog, candidates: list[Candidate], *, explain: bool) -> list[Hit]:
        """Candidates as hits, with flags for their quotations and for any code that they cite."""
        checker, retractions = Checker(self.index.store.folder), self.index.retractions(catalog)
        hits = []
        for candidate in candidates:
            entry = candidate.entry
            hit = make_hit(catalog, self.base, self.root, candidate, checker, explain=explain)
            if flags := retractions.flags(entry.path):
                routes = tuple(retractions.of(entry.path))
                hit = replace(hit, flags=flags + hit.flags, retractions=routes)
            if entry.kind == "fact" and catalog.labels_of(entry.row, "ref"):
                flags = self.code_flags(entry.path, catalog.text(entry.row))
                hit = replace(hit, flags=hit.flags + flags)
            hits.append(hit)
        return hits

    def rank(self, catalog: Catalog, request: SearchRequest) -> Ranking:
        """Gather candidates by words, phrases and meaning, and rank them as the mode asks."""
        check_mode(request.mode)
        text, limit = clean(request.query).strip(), request.limit
        keywords = self.index.keywords(catalog)
        query = parse_query(keywords, text)
        among = request.filters.rows(catalog)
        ranker = Ranker(catalog, keywords, query)
        if not query.words:
            ranker.add_by_string(text.strip('"“”') or text, limit, among)
            return Ranking(query, ranker.by_words(), [])
        space, notices = self.space_for(catalog, request.mode, text)
        if query.phrases:
            ranker.add_by_phrases(limit, among)
            if not ranker.candidates:
                notices.append("No page has the quoted words together, so they count one by one.")
        has_phrases = bool(ranker.candidates)
        if not has_phrases:
            ranker.add_by_words(limit, among)
        found_by_words = set(ranker.candidates)
        ranked = ranker.by_words()
        if space:
            # What merely resembles a quotation or an identifier is not what was asked for.
            has_words = request.mode == "semantic" or any(w.text.isalpha() for w in query.words)
            nearest = limit + _EXTRA_NEAREST if has_words and not has_phrases else 0
            try:
                ranker.add_meaning(space, space.embed_query(text), nearest, among)
            except ModelError as error:
                notices = self.meaning.rest_after(space.model.name, error)
            else:
                if request.mode == "semantic":
                    ranked = ranker.by_meaning(found_by_words)
                else:
                    ranked = ranker.by_both(found_by_words, is_english=is_english(text))
            notices += self.meaning.sharing.notices()
        return Ranking(query, ranked[:limit], _corrections(query, ranked[:limit]) + notices)

    def space_for(self, catalog: Catalog, mode: str, text: str) -> tuple[Space | None, list[str]]:
        """The vectors that apply to this text in this mode, and notices of what is missing."""
        if mode == "keyword":
            return None, []
        space, notices = self.meaning.space(catalog, asked_for=mode != "auto")
        if space and space.model.english_only and not (is_english(text) and space.matrix.passages):
            notice = f"Keywords only: {space.model.name} knows only English; see `status`."
            return None, [] if mode == "auto" else [notice]
        return space, notices


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise InvalidInput(f"There is no search mode {mode!r}.", f"Use one of {', '.join(MODES)}.")


def check_request(query: str, limit: int) -> None:
    """Refuse a query that is empty or too long, or a limit that is out of range."""
    limits.check_query(query)
    if not query.strip():
        raise InvalidInput("The query is empty.", "Give some words to search for.")
    if not 1 <= limit <= limits.HITS:
        raise InvalidInput(f"The limit can't be {limit}.", f"Use 1 to {limits.HITS:,}.")


def _corrections(query: KeywordQuery, shown: list[Candidate]) -> list[str]:
    used = {needle.strip() for c in shown if c.overlap for needle in c.overlap.needles}
    return [
        f"No page has {word.text!r}, so {' and '.join(map(repr, spellings))} stood in for it."
        for word in query.words
        if (spellings := sorted({s for term, s in word.stand_ins.items() if s and term in used}))
    ]

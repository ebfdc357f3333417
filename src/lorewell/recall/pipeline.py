"""Recall: the few passages that bear on a cue, from several bases, as a block for an agent."""

from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.index.filters import Filters
from lorewell.recall import readings
from lorewell.recall.block import Item, Recalled, fitted, render
from lorewell.recall.choice import choose
from lorewell.recall.cue import Cue
from lorewell.recall.description import Standing, caption_of, key_of
from lorewell.recall.excerpts import SHORTEST_EXCERPT, cut, excerpt, pieces_of
from lorewell.recall.matches import Match, Matcher
from lorewell.recall.offers import Offer, offers_of
from lorewell.recall.word_overlap import WordCounts, Wording
from lorewell.token_counts import BYTES_PER_TOKEN, estimate_tokens
from lorewell.wiki.wiki import Wiki

SMALLEST_BUDGET = 100
_MOST_UNASKED = 8
_PREVIEW_CHARS = 600
_EXCERPTS_CHARS = 640  # shared among the passages of one block
_LONGEST_EXCERPT = 400
_NEAR_MISSES = 5
# In log odds. Somebody who asks would rather see a doubtful note than nothing.
_LEAST_WHEN_ASKED = -0.5
_APPLIED_AT_ONCE = ("skill", "case")


@dataclass(frozen=True)
class Recall:
    """The block for an agent, and its notes. `text` is empty when nothing is relevant."""

    text: str
    tokens: int
    hits: list[Recalled]
    links_first: bool


@dataclass(frozen=True)
class Reach:
    """A base to recall from. `reading` frames each call on it."""

    reading: Callable[[], AbstractContextManager[Wiki]]
    standing: Standing


@dataclass(frozen=True)
class Request:
    """What to recall. `seen` has the keys of what is in view. A hook's request is not asked."""

    cue: Cue
    limit: int
    budget: int
    links_threshold: int
    skill_inline_max: int
    mode: str = "auto"
    filters: Filters = field(default_factory=Filters)
    without: Collection[str] = ()
    seen: Collection[str] = ()
    is_asked: bool = True


@dataclass(frozen=True)
class Outcome:
    """A recall, its keys, and the nearest misses, each with the reason against it as `why`."""

    recall: Recall
    keys: list[str]
    missed: list[Recalled]


def recall(bases: Sequence[Reach], request: Request) -> Outcome:
    """Gather each base's offers, choose among them, and fit the chosen into the budget."""
    if request.budget < SMALLEST_BUDGET:
        raise InvalidInput(
            f"A budget of {request.budget} tokens can't hold a result.",
            f"Allow at least {SMALLEST_BUDGET}.",
        )
    cue = request.cue
    counts = [_word_counts(base, cue) for base in bases] if len(bases) > 1 else []
    alone: list[Offer] = []
    following: list[Offer] = []
    pages = 0
    for position, base in enumerate(bases):
        elsewhere = sum(counts[:position] + counts[position + 1 :], WordCounts())
        size, by_itself, as_follow_up = _ask(base, request, elsewhere)
        pages, alone, following = pages + size, alone + by_itself, following + as_follow_up
    weighed = []
    if cue.kind == "file":
        # What had no room at the first touch stays out too, or every touch would bring more.
        alone = [offer for offer in alone if _key_on_files(offer, cue) not in request.seen]
        weighed = [_key_on_files(offer, cue) for offer in alone]
    least = _LEAST_WHEN_ASKED if request.is_asked else 0
    most = request.limit if request.is_asked else _MOST_UNASKED
    choice = choose(alone, request.limit, most, least)
    given, passed_over = choice.given, choice.passed_over
    if cue.points_back or not given:
        choice = choose(following, request.limit, most, least)
        given, passed_over = choice.given + given, choice.passed_over + passed_over
    links_first = pages > request.links_threshold
    items, repeated = _items(given, request, links_first)
    shown = fitted(items, request.budget * BYTES_PER_TOKEN)
    refused = [(item.hit, "the budget had no room for it") for item in items[len(shown) :]]
    refused += repeated + [(offer.hit, why_not) for offer, why_not in passed_over]
    text = render(shown)
    return Outcome(
        Recall(text, estimate_tokens(text), [item.hit for item in shown], links_first),
        [key for item in shown for key in item.keys] + weighed,
        _near_misses(refused, shown),
    )


def _key_on_files(offer: Offer, cue: Cue) -> str:
    about = offer.passage if offer.is_fact else offer.body
    return key_of(offer.hit, " ".join([*cue.files, about]), is_fact=offer.is_fact)


def _word_counts(base: Reach, cue: Cue) -> WordCounts:
    """Count a cue's words in a base. Rarity over all the bases puts scores on one scale."""
    if cue.kind == "file":
        return WordCounts()
    with base.reading() as wiki:

        def count(catalog: Catalog) -> WordCounts:
            return Wording(wiki.index.keywords(catalog), f"{cue.gist}\n{cue.background}").counts

        return wiki.index.use(count, for_search=True)


def _ask(
    base: Reach, request: Request, elsewhere: WordCounts
) -> tuple[int, list[Offer], list[Offer]]:
    """The base's size, and what it offers for the cue by itself and as a follow-up."""
    with base.reading() as wiki:

        def gather(catalog: Catalog) -> tuple[int, list[Offer], list[Offer]]:
            among = request.filters.rows(catalog)
            matcher = Matcher(wiki.searcher, catalog, request.mode, among, elsewhere, request.limit)
            alone, following = (
                offers_of(wiki, catalog, base.standing, matches, request.limit)
                for matches in _read(matcher, request.cue, is_asked=request.is_asked)
            )
            return catalog.size, alone, following

        return wiki.index.use(gather, for_search=True)


def _read(matcher: Matcher, cue: Cue, *, is_asked: bool) -> tuple[list[Match], list[Match]]:
    if cue.kind == "file":
        return readings.read_files(matcher, cue), []
    if cue.kind == "error":
        return readings.read_error(matcher, cue), []
    alone = (readings.read_query if is_asked else readings.read_prompt)(matcher, cue)
    if not cue.subject:  # but it may still be a page's name, as "Go" is
        alone = [match for match in alone if match.claim]
    if cue.background and not cue.is_small_talk and (cue.points_back or cue.is_terse):
        return alone, readings.read_follow_up(matcher, cue)
    return [match for match in alone if match.claim or not cue.is_small_talk], []


def _items(
    given: list[Offer], request: Request, links_first: bool
) -> tuple[list[Item], list[tuple[Recalled, str]]]:
    """The items to show, and those that the reader has already."""
    chars = min(max(_EXCERPTS_CHARS // (len(given) or 1), SHORTEST_EXCERPT), _LONGEST_EXCERPT)
    items: list[Item] = []
    repeated = []
    for offer in given:
        item, focus = _item(offer, request, chars, links_first)
        # Asked outright, two bases that say the same are both named.
        twins = [i for i in items if not request.is_asked or i.hit.path == item.hit.path]
        if any(focus in twin.keys for twin in twins):
            continue
        if focus in request.seen or offer.hit.path in request.without:
            repeated.append((item.hit, "it is in view already"))
        else:
            items.append(item)
    return items, repeated


def _item(offer: Offer, request: Request, chars: int, links_first: bool) -> tuple[Item, str]:
    """An offer as an item, and the key of its part that matters most."""
    hit = offer.hit
    if offer.is_fact:
        snippet = offer.passage if offer.is_rule else cut(offer.passage, _PREVIEW_CHARS)
        focus, pieces = offer.passage, [offer.passage]
    else:
        snippet, pieces, focus = excerpt(offer.pieces, chars)
    text = ""
    is_applied = hit.type.lower() in _APPLIED_AT_ONCE or hit.id.startswith(("skills/", "cases/"))
    if is_applied and request.skill_inline_max:
        text = cut(offer.body.strip(), request.skill_inline_max)
    elif not links_first and request.is_asked:
        text = snippet if offer.is_fact else excerpt(offer.pieces, _PREVIEW_CHARS).text
    if is_applied and text:
        pieces = [*pieces, *pieces_of(text)]
    keys = tuple(key_of(hit, piece, is_fact=offer.is_fact) for piece in pieces)
    caption = caption_of(hit, "" if is_applied else offer.heading, text or snippet)
    item = Item(replace(hit, snippet=snippet, text=text), caption, keys)
    return item, key_of(hit, focus, is_fact=offer.is_fact)


def _near_misses(refused: list[tuple[Recalled, str]], shown: list[Item]) -> list[Recalled]:
    missed: dict[str, Recalled] = {}
    for hit, why_not in sorted(refused, key=lambda pair: -pair[0].score):
        if hit.why and all(item.hit.path != hit.path for item in shown):
            missed.setdefault(hit.path, replace(hit, why=f"{why_not} ({hit.why})", text=""))
    return list(missed.values())[:_NEAR_MISSES]

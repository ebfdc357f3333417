"""What one base offers for a cue, in a form that outlasts the call on its index."""

from dataclasses import dataclass, replace

from lorewell.index.catalog import Catalog
from lorewell.notes.standing_rules import states_a_rule
from lorewell.recall.block import Recalled
from lorewell.recall.description import Describer, Standing
from lorewell.recall.excerpts import RECORDS, Piece, passages_of, pieces_of
from lorewell.recall.matches import Match
from lorewell.recall.recency import newer_rival
from lorewell.recall.relevance import score_of
from lorewell.wiki.wiki import Wiki

PASSAGES_OF_A_NOTE = 2
_SPARE = 6
_LEAST_CLAIMED_ODDS = 1.0
_HOPELESS_ODDS = -3.5
_WORDS_NAMED = 6


@dataclass(frozen=True)
class Offer:
    """A passage. A claim gets it given whatever its odds, and an objection keeps it out."""

    hit: Recalled
    odds: float
    is_claimed: bool
    objection: str
    words: frozenset[str]  # those of the cue that it has
    heading: str
    passage: str
    pieces: list[Piece]
    body: str
    is_fact: bool
    is_rule: bool
    is_long: bool
    is_conversation: bool
    cites: tuple[str, ...]  # the aliases of the sources that it rests on
    newer: "Offer | None" = None  # a later fact that may replace it


def offers_of(
    wiki: Wiki, catalog: Catalog, standing: Standing, matches: list[Match], limit: int
) -> list[Offer]:
    """Offer the claimed matches, and enough others to choose from and to explain the choice."""
    kept = [match for match in matches if match.claim]
    most = len(kept) + limit + _SPARE
    for match in matches:
        same_note = sum(other.entry.row == match.entry.row for other in kept)
        has_room = len(kept) < most or (match.evidence.sets_a_rule and len(kept) < most + _SPARE)
        if not match.claim and has_room and same_note < PASSAGES_OF_A_NOTE:
            kept.append(match)
    newer = [_newer_rival(wiki, catalog, match) for match in kept]
    describer = Describer(wiki, catalog, standing, (m.entry for m in [*kept, *newer] if m))
    offers = []
    for match, later in zip(kept, newer, strict=True):
        rival = _offer(catalog, describer, later) if later else None
        offers.append(replace(_offer(catalog, describer, match), newer=rival))
    return offers


def _newer_rival(wiki: Wiki, catalog: Catalog, match: Match) -> Match | None:
    entry = newer_rival(wiki.layout, catalog, match.entry)
    if entry is None:
        return None
    content, claim = catalog.content(entry.row), f"it may replace {match.entry.id}"
    passages = passages_of(entry, content)
    if not passages:
        return None
    return replace(match, entry=entry, content=content, passage=passages[0], claim=claim)


def _offer(catalog: Catalog, describer: Describer, match: Match) -> Offer:
    entry, content, passage = match.entry, match.content, match.passage
    is_fact = entry.kind == "fact"
    odds = max(match.odds, _LEAST_CLAIMED_ODDS) if match.claim else match.odds
    hit = replace(describer.hit(entry, content), score=score_of(odds), why=_why(match))
    # A passage that can't be chosen is only there to be named as a near miss.
    texts = [] if is_fact or odds < _HOPELESS_ODDS else pieces_of(passage.text)
    is_turn = passage.is_users or passage.is_assistants
    return Offer(
        hit=hit,
        odds=match.odds,
        is_claimed=bool(match.claim),
        objection=match.objection or ("it is not relevant enough" if odds < _HOPELESS_ODDS else ""),
        words=frozenset(match.shared.words),
        heading="" if is_turn else passage.heading,
        passage=passage.text,
        pieces=[_piece(match, text) for text in texts],
        body=content.text[content.body_start :],
        is_fact=is_fact,
        is_rule=match.evidence.sets_a_rule,
        is_long=match.evidence.passages > 1,
        is_conversation=entry.kind == "source" and entry.type in RECORDS,
        cites=tuple(catalog.labels_of(entry.row, "cites")),
    )


def _piece(match: Match, text: str) -> Piece:
    """Weigh a piece's words. A user's sentence that sets a rule gains as much as a rare word."""
    words = match.wording.shared_with(text).words
    is_the_rule = match.evidence.states_a_rule and states_a_rule(text)
    return Piece(text, words | {"": 1.0} if is_the_rule else words)


def _why(match: Match) -> str:
    reasons = [match.claim]
    if words := sorted(match.shared.words, key=lambda word: -match.shared.words[word]):
        reasons.append(f"it has the words {', '.join(words[:_WORDS_NAMED])}")
    if close := match.evidence.closeness:
        reasons.append(f"its meaning is {close.passage:.2f} alike")
    if match.evidence.is_on_a_file_in_play:
        reasons.append("it is on a file in play")
    return "; ".join(filter(None, reasons))

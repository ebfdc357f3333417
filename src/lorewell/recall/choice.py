"""Which of the matches of all bases are given, and why each of the others is not."""

from dataclasses import dataclass

from lorewell.recall.offers import PASSAGES_OF_A_NOTE, Offer
from lorewell.recall.recency import is_later, state_other_values

# In log odds. A short note is judged whole, so its neighbours have to be nearly as good. Which
# passage of which long note has the answer is far less certain.
_BEHIND_A_SHORT_NOTE = 0.7
_BEHIND_A_LONG_NOTE = 2.8
# A missed rule costs more than a missed fact, so rules have places of their own and a lower bar.
_RULES = 2
_RULE_LEEWAY = 0.5
_RULE_LEEWAY_ON_ITS_SUBJECT = 1.2


@dataclass(frozen=True)
class Choice:
    given: list[Offer]
    passed_over: list[tuple[Offer, str]]


def choose(offers: list[Offer], limit: int, most: int, least_odds: float) -> Choice:
    """Pick the offers to give: the claimed ones in their order, and then the rest, best first.

    `limit` is for those that are neither claimed nor rules, and `most` for all.
    """
    claimed = [offer for offer in offers if offer.is_claimed]
    others = sorted((o for o in offers if not o.is_claimed), key=lambda offer: -offer.odds)
    contenders = [offer for offer in offers if not offer.objection]
    notes = [o for o in contenders if not o.is_conversation and (o.is_claimed or o.odds >= 0)]
    uncovered = (offer for offer in contenders if not _is_covered(offer, notes))
    best = max(uncovered, key=lambda offer: offer.odds, default=None)
    given = claimed[:most]
    passed_over = [(offer, "there were too many") for offer in claimed[most:]]
    for offer in others:
        if _is_covered(offer, notes):
            why_not = "a note covers this conversation"
        else:
            why_not = offer.objection or _why_behind(offer, best or offer, given, least_odds)
        if not why_not and len(given) >= limit:
            why_not = "there were too many"
        if why_not and len(given) < most and _has_a_rules_place(offer, given, notes, least_odds):
            why_not = ""
        if why_not:
            passed_over.append((offer, why_not))
        else:
            given.append(offer)
    return Choice(_newer_first(given), passed_over)


def _newer_first(given: list[Offer]) -> list[Offer]:
    """Put before each offer the fact that may replace it, and any newer note on its matter."""
    ordered: list[Offer] = []
    for offer in given:
        if offer.newer:
            ordered.append(offer.newer)
        outdated = (at for at, earlier in enumerate(ordered) if _may_update(offer, earlier))
        ordered.insert(next(outdated, len(ordered)), offer)
    return ordered


def _may_update(offer: Offer, other: Offer) -> bool:
    if offer.newer:  # it is known to be the older one
        return False
    is_on_its_matter = 3 * len(offer.words & other.words) >= max(2 * len(other.words), 1)
    ours, theirs = (_what_it_says(each) for each in (offer, other))
    return is_on_its_matter and state_other_values(ours, theirs) and is_later(offer.hit, other.hit)


def _what_it_says(offer: Offer) -> str:
    """The sentences that have the cue's words."""
    return " ".join(piece.text for piece in offer.pieces if piece.words) or offer.passage


def _why_behind(offer: Offer, best: Offer, given: list[Offer], least_odds: float) -> str:
    same_note = [other for other in given if other.hit.path == offer.hit.path]
    said = {word for other in same_note for word in other.words}
    if same_note and (len(same_note) >= PASSAGES_OF_A_NOTE or len(offer.words - said) < 2):
        return "a better passage of this note was chosen"
    is_uncertain = offer.is_long and best.is_long and not best.is_claimed and not same_note
    if (best.odds if is_uncertain else offer.odds) < least_odds:
        return "it is not relevant enough"
    # One that answers another part of the prompt is no rival of the best.
    is_apart = len(offer.words) > 1 and offer.words.isdisjoint(best.words) and offer.odds > 1
    behind = _BEHIND_A_LONG_NOTE if is_uncertain else _BEHIND_A_SHORT_NOTE
    return "it is far behind the best" if offer.odds < best.odds - behind and not is_apart else ""


def _has_a_rules_place(
    offer: Offer, given: list[Offer], notes: list[Offer], least_odds: float
) -> bool:
    if not offer.is_rule or offer.objection or _is_covered(offer, notes):
        return False
    if sum(other.is_rule for other in given) >= _RULES:
        return False
    # What was said in passing counts only once the prompt is known to be on that talk's subject.
    in_passing = _RULE_LEEWAY_ON_ITS_SUBJECT if any(other.is_long for other in given) else 0
    return offer.odds >= least_odds - (in_passing if offer.is_long else _RULE_LEEWAY)


def _is_covered(offer: Offer, notes: list[Offer]) -> bool:
    """Whether a relevant note was made from this conversation, or has half its matching words."""
    alias = offer.hit.id.rpartition("sources/")[2].partition("/")[0].lower()
    return offer.is_conversation and any(
        alias in note.cites or 2 * len(offer.words & note.words) >= len(offer.words)
        for note in notes
    )

"""A user's text as a query. Only double quotes mean anything; all else is words."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from lorewell.index.analysis import LONGEST_TERM, Token
from lorewell.index.folding import HANGUL, IDEOGRAPHS, UNSPACED_LETTERS, fold_text, spell_out
from lorewell.index.keywords import KeywordIndex
from lorewell.index.languages import ENGLISH, function_words, is_latin, votes
from lorewell.index.pieces import IDEOGRAPHIC, SPACED, SYLLABLE_PAIRS, UNSPACED, pieces_of
from lorewell.index.shard import TERMS, Weights, rarity
from lorewell.index.spelling import stand_ins
from lorewell.index.word_forms import other_forms

# Spaced pieces count each word once, which makes them the weaker evidence.
_PIECE_WEIGHTS = {SPACED: 0.15, UNSPACED: 0.25, IDEOGRAPHIC: 0.15}
_SYLLABLE_PAIR_WEIGHT = 0.4
STAND_IN_WEIGHT = 0.5
_QUOTED = re.compile(r'"([^"]+)"|[“„]([^“”"]+)[”“]')
_SHORT_KANA = re.compile("[\u3041-\u3096]{1,2}")
ACRONYM = re.compile(r"\b[A-Z]{2,}\b")
_UNSPACED = f"[{UNSPACED_LETTERS}{IDEOGRAPHS}{HANGUL}]"
# A pasted page or prompt is searched for by its rarest words.
_MOST_WORDS = 32
_MOST_PIECES = 48
_MOST_CORRECTED = 4
_MOST_FORMS = 16
# A piece that this many notes have says little, and costs the most to look up.
_COMMON_PIECE_SHARE = 0.05
_COMMON_PIECE_COUNT = 500


@dataclass
class Word:
    """A word of the query. Its weight is its rarity over all languages, so none is favoured."""

    text: str
    terms: dict[str, str]  # by language
    counts: dict[str, int]  # by term
    weight: float
    is_identifier: bool = False
    stand_ins: dict[str, str] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """About how many notes have it, in any language."""
        return sum(self.counts.values())


@dataclass(frozen=True)
class KeywordQuery:
    words: list[Word]
    pairs: list[tuple[dict[str, str], float]]  # neighbouring words' terms by language, and weight
    weights: Weights
    phrases: list[re.Pattern[str]] = field(default_factory=list)
    required: list[Weights] = field(default_factory=list)

    @property
    def whole_words(self) -> Weights:
        """The weights without those of pieces."""
        return {key: weight for key, weight in self.weights.items() if key[0] == TERMS}


def parse_query(keywords: KeywordIndex, text: str) -> KeywordQuery:
    """Turn a user's text into weighted words, pieces, pairs and quoted phrases."""
    tokens = list(keywords.analyzer.tokens(text))
    sequence = [word[:LONGEST_TERM] for token in tokens for word in token.words]
    ignored = _function_words(keywords, text) | _inflections(tokens)
    if ignored.issuperset(sequence):
        ignored = frozenset()
    every = {spelling: _word(keywords, spelling) for spelling in set(sequence) - ignored}
    words = [every[spelling] for spelling in dict.fromkeys(sequence) if spelling in every]
    identifiers = dict.fromkeys(t.text[:LONGEST_TERM] for t in tokens if t.is_identifier)
    words += [_word(keywords, spelling, is_identifier=True) for spelling in identifiers]
    if len(words) > _MOST_WORDS:
        words = sorted(words, key=lambda word: (not word.count, -word.weight))[:_MOST_WORDS]
    _add_other_spellings(keywords, text, words)
    weights = _term_weights(words) | _piece_weights(keywords, words, tokens, ignored)
    weights |= _syllable_weights(keywords, sequence)
    quoted = [first or second for first, second in _QUOTED.findall(text)]
    phrases = [list(keywords.analyzer.tokens(phrase)) for phrase in quoted]
    required = [
        {(TERMS, term): 1.0 for term in _word(keywords, word).counts}
        for phrase in phrases
        for token in phrase
        if token.is_spaced and token.text < "\uac00"
        for word in token.words
    ]
    pairs = _pairs(keywords, sequence, {word.text: word for word in words})
    return KeywordQuery(words, pairs, weights, [_pattern(p) for p in phrases if p], required)


def query_of_terms(keywords: KeywordIndex, terms: list[str]) -> KeywordQuery:
    """A query made of terms that are already analysed."""
    words = []
    for term in terms:
        count = keywords.count(TERMS, term)
        by_language = dict.fromkeys(keywords.languages, term)
        words.append(Word(term, by_language, {term: count}, rarity(count, keywords.size)))
    return KeywordQuery(words, [], _term_weights(words))


def _function_words(keywords: KeywordIndex, text: str) -> frozenset[str]:
    counts = votes(re.findall(r"\w+", text))
    language = max(keywords.languages, key=counts.__getitem__, default=ENGLISH)
    # One word is no evidence against English: "war" and "die" are German function words.
    if ENGLISH in keywords.languages and counts[language] < 2:
        language = ENGLISH
    acronyms = {word.lower() for word in ACRONYM.findall(text)} if not text.isupper() else set()
    return (function_words(language) | function_words(None)) - acronyms


def _inflections(tokens: list[Token]) -> set[str]:
    """The words of a kana or two in Japanese sentences, which are only endings."""
    sentences = (token.words for token in tokens if len(token.words) > 2)
    return {word for words in sentences for word in words if _SHORT_KANA.fullmatch(word)}


def _terms_by_language(keywords: KeywordIndex, text: str) -> dict[str, str]:
    term_of = keywords.analyzer.stems.term
    if is_latin(text):
        return {language: term_of(text, language) for language in keywords.languages}
    return dict.fromkeys(keywords.languages, term_of(text, ENGLISH))


def _word(keywords: KeywordIndex, text: str, *, is_identifier: bool = False) -> Word:
    terms = _terms_by_language(keywords, text)
    counts = {term: keywords.count(TERMS, term) for term in set(terms.values())}
    return Word(text, terms, counts, rarity(sum(counts.values()), keywords.size), is_identifier)


def _add_other_spellings(keywords: KeywordIndex, text: str, words: list[Word]) -> None:
    spelled = {fold_text(word): fold_text(spell_out(word)) for word in re.findall(r"\w+", text)}
    corrected = 0
    for word in words:
        if spelled.get(word.text, word.text) != word.text:
            other = _word(keywords, spelled[word.text])
            word.stand_ins = {t: "" for t, n in other.counts.items() if n and t not in word.counts}
        word.stand_ins |= dict.fromkeys(_forms_in_use(keywords, word), "")
        terms = (term for term, count in word.counts.items() if count)
        is_known = word.stand_ins or any(keywords.has(TERMS, term) for term in terms)
        if not is_known and corrected < _MOST_CORRECTED:
            corrected += 1
            word.stand_ins = stand_ins(keywords, word.text)
        if word.stand_ins and not word.count:
            count = sum(keywords.count(TERMS, term) for term in word.stand_ins)
            word.weight = rarity(count, keywords.size)


def _forms_in_use(keywords: KeywordIndex, word: Word) -> list[str]:
    """The word's other forms that notes have, the commonest first."""
    forms = {form for term in word.counts for form in other_forms(term)}
    counted = sorted((-count, form) for form in forms if (count := keywords.count(TERMS, form)))
    return [form for _, form in counted[:_MOST_FORMS]]


def _term_weights(words: list[Word]) -> Weights:
    weights = {(TERMS, term): STAND_IN_WEIGHT * w.weight for w in words for term in w.stand_ins}
    return weights | {
        (TERMS, term): w.weight for w in words for term, count in w.counts.items() if count
    }


def _piece_weights(
    keywords: KeywordIndex, words: list[Word], tokens: list[Token], ignored: frozenset[str]
) -> Weights:
    # A note's pieces are cut from its terms, so a word's are cut from its commonest term.
    stems = {
        w.text: max(w.counts, key=w.counts.__getitem__).partition(":")[0]
        for w in words
        if w.count and not w.is_identifier
    }
    runs = [stems.get(t.text, t.text) for t in tokens if t.is_spaced and t.text not in ignored]
    for token in (token for token in tokens if not token.is_spaced):
        # The stretches between function words, in which pieces may bridge the cuts between words.
        runs += "".join(" " if word in ignored else word for word in token.words).split()
    pieces = {piece for run in runs for piece in pieces_of(run)}
    counted = sorted((count, piece) for piece in pieces if (count := keywords.count(*piece)))
    most = max(_COMMON_PIECE_COUNT, _COMMON_PIECE_SHARE * keywords.size)
    # The rarest one always stays, since a part of a word has nothing else to be found by.
    kept = counted[:1] + [item for item in counted[1:_MOST_PIECES] if item[0] <= most]
    return {piece: _PIECE_WEIGHTS[piece[0]] * rarity(count, keywords.size) for count, piece in kept}


def _syllable_weights(keywords: KeywordIndex, sequence: list[str]) -> Weights:
    """Weigh neighbouring words as one, in case they are the syllables of a word."""
    pairs = {f"{first}_{second}" for first, second in pairwise(sequence[: 2 * _MOST_WORDS])}
    return {
        (SYLLABLE_PAIRS, pair): _SYLLABLE_PAIR_WEIGHT * rarity(count, keywords.size)
        for pair in pairs
        if (count := keywords.count(SYLLABLE_PAIRS, pair))
    }


def _pairs(
    keywords: KeywordIndex, sequence: list[str], words: dict[str, Word]
) -> list[tuple[dict[str, str], float]]:
    def known(text: str) -> Word:
        return words.get(text) or _word(keywords, text)

    pairs = []
    neighbours = [pair for pair in dict.fromkeys(pairwise(sequence)) if words.keys() & pair]
    # In the unspaced scripts a function word is a particle, and says nothing beside its word.
    neighbours = [pair for pair in neighbours if words.keys() >= {*pair} or is_latin(max(pair))]
    for first, second in (map(known, pair) for pair in neighbours[:_MOST_WORDS]):
        if first.count and second.count:
            joined = {name: f" {term} {second.terms[name]} " for name, term in first.terms.items()}
            pairs.append((joined, min(first.weight, second.weight)))
    return pairs


def _pattern(phrase: list[Token]) -> re.Pattern[str]:
    """A pattern for the phrase in folded text, across punctuation, lines and links' targets."""
    words = [word for t in phrase for word in (t.words if t.is_spaced else [t.text])]
    edge = f"(?:(?![^\\W_])|(?={_UNSPACED}))" if phrase[-1].is_spaced else ""
    start = f"(?:(?<![^\\W_])|(?<={_UNSPACED}))" if phrase[0].is_spaced else ""
    is_spaced = all(token.is_spaced and token.text < "\uac00" for token in phrase)
    gap = rf"(?:\]\([^()\s]*\))?[\W_]{{{int(is_spaced)},40}}"
    return re.compile(start + gap.join(map(re.escape, words)) + edge)

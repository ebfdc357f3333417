"""A claim cut into terms: words, names, negations and values. There is no grammar model."""

import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from lorewell.comparison import guard_words as known
from lorewell.comparison.claim_values import CALENDAR, NUMERAL, Term, read_values
from lorewell.index.folding import HANGUL, IDEOGRAPHS, UNSPACED_LETTERS, fold_text
from lorewell.index.irregular import BASE_FORM
from lorewell.index.languages import ENGLISH, Stems, function_words, is_english, votes
from lorewell.notes.encoding import clean

OTHER = "other"  # a language whose function words are not known
_OTHER_SCRIPTS = f"{UNSPACED_LETTERS}{IDEOGRAPHS}{HANGUL}"
_LETTER = f"(?:[^\\W_{_OTHER_SCRIPTS}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0970-\u0dff])"
_LISTED = sorted(
    (
        word
        for word in (*known.LABELS, *known.UNITS, *known.SCOPES[0])
        # A short Thai word is as often a part of another.
        if re.match(f"[{IDEOGRAPHS}]{{2}}|[{UNSPACED_LETTERS}]{{6}}", word)
    ),
    key=lambda word: (-len(word), word),
)
_CUTS = re.compile(f"(?P<negation>{known.INNER_NEGATION})|(?P<listed>{'|'.join(_LISTED)})")
_TOKEN = re.compile(
    f"(?P<calendar>{CALENDAR})"
    r"|(?P<negation>(?i:\b(?:cannot|[a-z]{2,6}n['’]t|no[ -]one|no longer)\b))"
    f"|(?P<numeral>{NUMERAL})"
    f"|(?P<spaced>(?:(?<!\\S)(?:--?|[~.]?/|\\.))?{_LETTER}+"
    f"(?:(?:[._/@:\\\\=]{{1,3}}|-(?=\\d)|(?<=[Nn]on)-){_LETTER}+)*(?:\\+\\+|#)?)"
    f"|(?P<unspaced>[{_OTHER_SCRIPTS}]+)|(?P<sign>[<>=!]=|[^\\s'’‘\"“”`*_\\-‐–—])"
)
# Han is read a character at a time: a word breaker cuts "can" and "cannot" differently.
_PIECES = re.compile(f"[{UNSPACED_LETTERS}]+|[\u30a1-\u30fc]+|[{HANGUL}]+|.")
_BREAKS = frozenset(".,;:!()[]{}、。，；：！（）،।")
_IDENTIFIER = re.compile(r"[\d._/@:\\=+#]|^-|.[A-Z]")
_COMMON_ENDINGS = ("ing", "tion", "sion", "ment", "ness", "ity", "ly")
_CONTRACTED = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_PAST = frozenset({"was", "were", "had", "did", "wasn't", "weren't", "hadn't", "didn't"})
_IRREGULAR_PAST = BASE_FORM.keys() - {"goes"}
_stems = Stems()
_stemming = threading.Lock()


@lru_cache(maxsize=20_000)
def stem(word: str, language: str = ENGLISH) -> str:
    if "\uac00" <= word < "\ud7b0":
        return word[:2]  # what follows is mostly endings
    with _stemming:
        return _stems.term(
            known.ALIASES.get(word, word), ENGLISH if language == OTHER else language
        )


VERB_STEMS = frozenset(map(stem, known.VERBS))


@lru_cache(maxsize=4096)
def language_of(text: str) -> str:
    """Stricter than the index's guess, which needs more words than a claim has."""
    words = [w for at, w in enumerate(re.findall(r"[^\W\d_]+", text)) if not at or w.islower()]
    counts = votes(words)
    english = counts.pop(ENGLISH, 0)
    english += any(word.isascii() and stem(word.lower()) in VERB_STEMS for word in words)
    marks = sum(word.islower() and not word.isascii() for word in words)
    marks += any(word in known.FOREIGN_NEGATIONS and len(word) > 3 for word in words)
    best = max(sorted(counts), key=counts.__getitem__, default=OTHER)
    return ENGLISH if is_english(clean(text)) and english >= counts[best] + (marks > 0) else best


class Claim:
    def __init__(self, text: str, language: str):
        self.text = clean(text)
        self.language = language
        self.is_english = language == ENGLISH
        tokens = read_values(self.text, list(_tokens(self.text)), is_english=self.is_english)
        self.terms = [self._classified(tokens, at) for at in range(len(tokens))]
        self.content = [term for term in self.terms if term.kind in ("word", "name")]
        self.values = [term for term in self.terms if term.is_value]
        self.negations = [term for term in self.terms if term.kind == "negation"]
        self.keys = frozenset(term.key for term in self.content)
        self.words = frozenset(term.word for term in self.terms)

    @cached_property
    def verb(self) -> Term | None:
        """The main verb, as far as word lists and endings can tell."""
        for at, term in enumerate(self.terms):
            if not self.is_english:
                if term.word in known.FOREIGN_VERBS:
                    return term
            elif self._is_verb(at):
                return term
        return None

    @cached_property
    def subject(self) -> frozenset[Term]:
        terms = [*self.content, *self.values]
        if self.verb:
            return frozenset(term for term in terms if term.start < self.verb.start)
        first = self.content[:1]
        return frozenset(first + [term for term in self.values if self.before(term) in first])

    @cached_property
    def denied(self) -> frozenset[str]:
        """What stands between a negation and the end of its clause."""
        keys, is_denied = set(), False
        for term in self.terms:
            is_denied = term.kind == "negation" or (is_denied and term.kind != "break")
            if is_denied and (term.kind in ("word", "name") or term.is_value):
                keys.add(term.key)
        return frozenset(keys)

    @property
    def is_past(self) -> bool:
        word = self.verb.word if self.verb else ""
        return not _PAST.isdisjoint(self.words) or word.endswith("ed") or word in _IRREGULAR_PAST

    def before(self, term: Term) -> Term | None:
        return self.terms[at - 1] if (at := self._places[term.start]) else None

    def after(self, term: Term) -> Term | None:
        at = self._places[term.start] + 1
        return self.terms[at] if at < len(self.terms) else None

    def rewritten(self, changes: dict[Term, str]) -> str:
        text = self.text
        for term in sorted(changes, key=lambda term: -term.start):
            text = text[: term.start] + changes[term] + text[term.end :]
        return " ".join(text.split())

    def affirmed(self) -> str:
        """The English claim without its negations."""
        return self.rewritten({term: _affirmative(term.word) for term in self.negations})

    @cached_property
    def _places(self) -> dict[int, int]:
        return {term.start: at for at, term in enumerate(self.terms)}

    def _is_verb(self, at: int) -> bool:
        term = self.terms[at]
        previous = self.terms[at - 1] if at else None
        following = self.terms[at + 1] if at + 1 < len(self.terms) else None
        if term.kind == "negation":
            return _affirmative(term.word) in known.AUXILIARIES
        if term.word in known.AUXILIARIES and not term.is_value:
            return previous is None or previous.word != "there"
        if term.kind != "word" or following is None or following.word in known.AUXILIARIES:
            return False
        opens_object = following.word in known.DETERMINERS or following.kind == "name"
        if previous is None:  # an order, such as "Use the cache"
            return term.word in known.VERBS and (opens_object or term.word == "use")
        if previous.word in known.DETERMINERS or previous.kind == "link":
            return False
        if term.key in VERB_STEMS and not term.word.endswith("ing"):
            return following.key not in VERB_STEMS or not following.word.endswith("s")
        is_inflected = term.word.endswith(("s", "ed")) and not term.word.endswith(("ss", "us"))
        return is_inflected and (previous.kind != "word" or following.kind != "word")

    def _classified(self, tokens: list[Term], at: int) -> Term:
        term = tokens[at]
        word = term.word
        if term.kind != "word":
            return term
        following = tokens[at + 1] if at + 1 < len(tokens) else None
        if self._is_negation(word, following):
            return replace(term, kind="negation")
        is_first = not at or tokens[at - 1].text in (".", "!", "?", ":")
        if self._is_name(term, following, is_first=is_first):
            key = stem(word, self.language) if word.isalpha() or word in known.ALIASES else word
            return replace(term, kind="name", key=key)
        if not self.is_english:
            is_filler = word in _foreign_fillers(self.language) or "\u3041" <= word < "\u30a0"
            kind = "filler" if is_filler else "word"
            return replace(term, kind=kind, key=stem(word, self.language))
        if word in known.CLAUSE_WORDS:
            return replace(term, kind="break")
        # "On" is a state in "logging is on".
        if word in known.LINKS and following and following.kind != "break":
            return replace(term, kind="link")
        if word in known.FILLERS or word in known.AUXILIARIES:
            return replace(term, kind="filler")
        return replace(term, key=stem(word))

    def _is_negation(self, word: str, following: Term | None) -> bool:
        if self.is_english:
            return word in known.NEGATIONS and not (following and following.word == "only")
        others = known.NOT_NEGATIONS.get(self.language, ())
        return word in known.FOREIGN_NEGATIONS and word not in others

    def _is_name(self, term: Term, following: Term | None, *, is_first: bool) -> bool:
        text, word = term.text, term.word
        if _IDENTIFIER.search(text):
            return True
        if not text[0].isupper() or word in known.PRONOUNS:
            return False
        if not is_first:
            return self.language != "german" or len(text) == 1  # it capitalises every noun
        if following is None or word.endswith(_COMMON_ENDINGS):
            return False
        # Any word opens a sentence with a capital. A name is one that a singular verb follows.
        is_singular = following.word.endswith("s") and not following.word.endswith(("ss", "us"))
        if len(text) == 1:
            return word not in "aoi" or (is_singular and self.is_english)
        is_known = word in function_words(ENGLISH) or word in known.VERBS
        is_verb = following.word in known.AUXILIARIES or stem(following.word) in VERB_STEMS
        is_verb &= following.word not in ("are", "were", "have", "do")
        return self.is_english and is_verb and not is_known and (is_singular or word[-1] != "s")


@lru_cache(maxsize=2048)
def parse(text: str, language: str) -> Claim:
    return Claim(text, language)


@lru_cache(maxsize=32)
def _foreign_fillers(language: str) -> frozenset[str]:
    own = function_words(language) if language != OTHER else frozenset()
    return own | function_words(None) | known.FOREIGN_FILLERS


def _affirmative(negation: str) -> str:
    if negation in known.NEGATIONS:
        return known.NEGATIONS[negation]
    if negation.startswith(("no ", "no-")):
        return "somebody" if negation.endswith("one") else ""
    verb = negation.removesuffix("n't").removesuffix("not")
    return _CONTRACTED.get(verb, verb)


def _tokens(text: str) -> Iterator[Term]:
    for match in _TOKEN.finditer(text):
        if match.lastgroup == "unspaced":
            yield from _unspaced(match[0], match.start())
        elif match.lastgroup == "sign" and match[0] in _BREAKS:
            yield Term.of("break", match[0], match.start())
        elif match.lastgroup in ("calendar", "numeral", "negation"):
            yield Term.of(match.lastgroup, match[0], match.start())
        elif fold_text(match[0]):
            yield Term.of("word", match[0], match.start())


def _unspaced(run: str, start: int) -> Iterator[Term]:
    done = 0
    for cut in _CUTS.finditer(run):
        yield from _pieces(run[done : cut.start()], start + done)
        kind = "negation" if cut.lastgroup == "negation" else "word"
        yield Term.of(kind, cut[0], start + cut.start())
        done = cut.end()
    yield from _pieces(run[done:], start + done)


def _pieces(run: str, start: int) -> Iterator[Term]:
    from icu4py.breakers import WordBreaker
    from icu4py.locale import Locale

    for piece in _PIECES.finditer(run):
        at = start + piece.start()
        for word in WordBreaker(piece[0], Locale("")) if piece[0] < "\u3000" else [piece[0]]:
            yield Term.of("word", word, at)
            at += len(word)

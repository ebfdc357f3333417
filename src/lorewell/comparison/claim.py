"""A claim as words, names, negations and values. There is no grammar model."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import takewhile

from lorewell.comparison import words
from lorewell.comparison.languages import ENGLISH, function_words, stem
from lorewell.comparison.terms import Term, cut
from lorewell.comparison.values import ValueReader
from lorewell.comparison.vocabulary import vocabulary_of
from lorewell.index.irregular import BASE_FORM
from lorewell.notes.encoding import clean

_IDENTIFIER = re.compile(r"[\d._/@:\\=+#]|^-|.[A-Z]")
# An opening word is a name if a singular verb follows, unless its ending shows a common noun.
_ONE_DOES = re.compile(r"\w*+(?<!ing|ion|ent|ity|one|ody)(?<!s) \w*(?<![su])s$")
_ENGLISH_FILLERS = words.AUXILIARIES | words.QUALIFIERS
_LONGEST_SUBJECT = 5


class Claim:
    def __init__(self, text: str, language: str):
        self.text = clean(text)
        self.language = language
        terms = self._marked(list(cut(self.text)))
        terms = ValueReader(self.text, terms, vocabulary_of(language)).read()
        self.terms = [self._classified(terms, at) for at in range(len(terms))]
        self.content = [term for term in self.terms if term.is_content]
        self.values = [term for term in self.terms if term.is_value]
        self.negations = [term for term in self.terms if term.kind == "negation"]
        self.keys = frozenset(term.key for term in self.content)
        self.words = frozenset(term.word for term in self.terms)
        self._places = {term.start: at for at, term in enumerate(self.terms)}

    @cached_property
    def subject(self) -> list[Term]:
        """The words, names and values before a verb such as "is"; or else the opening ones."""
        if self.terms and self.terms[0].word in words.PRONOUNS:
            return self.terms[:1]
        found: list[Term] = []
        for term in self.terms:
            if found and (term.word in words.FIRST_VERBS or term.word.endswith("n't")):
                return found
            if found and (_ends_a_clause(term) or len(found) > _LONGEST_SUBJECT):
                break
            if term.has_meaning:
                found.append(term)
        # "Server 1" and "Ann Lee" go on after their first word.
        rest = (at for at in range(1, len(found)) if not self._goes_on(found[at - 1], found[at]))
        return found[: next(rest, len(found))]

    @property
    def verb(self) -> Term | None:
        """Whatever follows the subject."""
        return self.after(self.subject[-1]) if self.subject else None

    @property
    def is_timeless(self) -> bool:
        """Whether it is English, has no verb in the past but as in "is built", and no "now"."""
        ahead = takewhile(lambda term: term.word not in ("is", "are"), self.terms)
        is_dated = any(map(is_past, ahead)) or self.words & words.DATING
        return self.language == ENGLISH and not is_dated

    @cached_property
    def denied(self) -> frozenset[str]:
        """What stands between a negation and the end of its clause."""
        keys, is_denied = set(), False
        for term in self.terms:
            is_denied = term.kind == "negation" or (is_denied and not _ends_a_clause(term))
            if is_denied and term.has_meaning:
                keys.add(term.key)
        return frozenset(keys)

    @cached_property
    def heads(self) -> frozenset[str]:
        """The keys, where a name of several words counts once."""
        return frozenset(term.key for term in self.content if not self._is_within_name(term))

    def before(self, term: Term) -> Term | None:
        return self.terms[at - 1] if (at := self._places[term.start]) else None

    def after(self, term: Term) -> Term | None:
        at = self._places[term.start] + 1
        return self.terms[at] if at < len(self.terms) else None

    def lead(self, value: Term) -> set[str]:
        """The function words that say how a value is meant: "up to", "from", "at least"."""
        ahead = reversed(self.terms[: self._places[value.start]])
        fillers = takewhile(lambda t: t.kind == "filler" and t.word not in words.FIRST_VERBS, ahead)
        # Japanese particles, which have no case, belong to the word before them.
        found = {term.word for term in fillers if term.word.islower()}
        return found - words.ARTICLES - words.INTERCHANGEABLE - {"about"}

    def rewritten(self, changes: dict[Term, str]) -> str:
        """The text on one line, with other words in place of some terms."""
        text = self.text
        for term in sorted(changes, key=lambda term: -term.start):
            text = text[: term.start] + changes[term] + text[term.end :]
        return " ".join(text.split())

    def _is_within_name(self, term: Term) -> bool:
        previous = self.before(term)
        if previous is None or not previous.is_content:
            return False
        has_capitals = term.kind == "name" and previous.text[0].isupper()
        return has_capitals or self.text[previous.end : term.start] == "-"

    def _goes_on(self, previous: Term, term: Term) -> bool:
        is_label = term.is_value and not term.dimension and self.after(term) is not None
        is_joined = self.text[previous.end : term.start] in ("-", "") and term.kind != "amount"
        if is_joined and term.kind == "name" and term == self.content[-1]:
            return False  # with no spaces, a name that ends the claim is its object
        return self.before(term) == previous and (term.kind == "name" or is_label or is_joined)

    def _marked(self, terms: list[Term]) -> list[Term]:
        negations = words.NEGATIONS.get(self.language, words.OTHER_NEGATIONS)
        following = [term.word for term in terms[1:]] + [""]
        return [
            replace(term, kind="negation") if term.word in negations and word != "only" else term
            for term, word in zip(terms, following, strict=False)
        ]

    def _classified(self, terms: list[Term], at: int) -> Term:
        term = terms[at]
        if term.kind != "word":
            return term
        following = terms[at + 1].word if at + 1 < len(terms) else ""
        key = stem(term.word, self.language) if term.word.isalpha() else term.word
        is_first = not at or terms[at - 1].text in (".", "!", "?", ":")
        is_filler = term.word in function_words(self.language) or "\u3041" <= term.word < "\u30a0"
        is_filler |= self.language == ENGLISH and term.word in _ENGLISH_FILLERS
        is_filler |= self.text[term.end :].startswith(("'", "’")) and len(term.word) == 1
        # Any word opens a sentence with a capital, and German gives one to every noun.
        is_name = term.text[0].isupper() and term.text != "I" and self.language != "de"
        if is_first:
            has_verb = bool(_ONE_DOES.match(f"{term.word} {following}"))
            is_name = is_name and self.language == ENGLISH and has_verb and not is_filler
        if is_name or _IDENTIFIER.search(term.text):
            return replace(term, kind="name", key=key)
        is_hyphened = "-" in (self.text[term.start - 1 : term.start], self.text[term.end :][:1])
        # "On" is a state in "logging is on".
        is_state = term.word in ("on", "off") and not following.isalnum()
        if is_filler and not (is_state or is_hyphened):
            return replace(term, kind="filler")
        return replace(term, key=key)


def _ends_a_clause(term: Term) -> bool:
    return term.kind == "break" or term.word in words.CLAUSE_WORDS


def is_past(term: Term) -> bool:
    """Whether a word looks like an English verb in the past."""
    return term.word.endswith("ed") or (term.word in BASE_FORM and term.word != "goes")


parse = lru_cache(maxsize=2048)(Claim)

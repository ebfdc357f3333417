"""The terms in a note: those that it uses, those that it sets apart, and those that it defines."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from icu4py.breakers import WordBreaker
from icu4py.locale import Locale

from lorewell.index.folding import fold_text
from lorewell.index.languages import Stems, function_words
from lorewell.notes.comments import find_comments
from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out

Key = tuple[str, ...]
"""A term's stems, which are the same however it is inflected or capitalised."""

MOST_WORDS = 4
_ROOT_LOCALE = Locale("")
_LONGEST_TERM = 60
_HIRAGANA = re.compile("[\u3041-\u3096]")  # Japanese writes its particles and endings in it
# Links have a page or are reported as broken, and the rest is not the page's own prose.
_NOT_PROSE = re.compile(
    r"^[ \t]*(?:#{1,6} |\[[^\]\n]+\]:|Description: |> ⚠).*|\[\[[^\]\n]*\]\]|\[[!^][^\]\n]*\]"
    r"|\[[^\[\]\n]*\]\([^()\n]*\)|<[^<>\n]*>|\b\w+://\S+|\^[\w-]+$",
    re.MULTILINE,
)
_CLAUSE_END = re.compile(
    r"""[\n\0,;!?()\[\]{}|*"“”„«»—–、。，：；！？（）「」『』،؛]|[.:](?!\w)|\s-\s"""
)
_SET_APART = re.compile(
    r"""(?:\*\*?|\b__?|[“„«「"])(\w[^*_“”«»「」"\n\0]{1,59})(?:\*|_|[”“»」"])"""
)
# What follows a term that is being defined. "X is" alone says too little: "X is late".
_IS_A = (
    r" (?:(?:is|are|was|were) (?:an?|the|one of|when|how|what)|means|refers? to|stands for"
    r"|(?:ist|sind) (?:eine?|der|die|das)|bezeichnet|(?:est|sont) (?:une?|les?|la|l|des)|désigne"
    r"|(?:es|son|é|são|è|sono) (?:un[ao]?|uma?|el|las?|los|il|os?|as?)|is (?:een|de|het)"
    r"|är (?:en|ett)|to jest|adalah|là một|— это|هو|هي|הוא|היא)\b| ?(?:とは|是一|是指|คือ|란 )"
)
_TERM = r"(\w[^\n\0.,;:!?()|*。，、]{0,59}?)"
_DEFINITION = re.compile(
    rf"(?:^[ \t>*_-]*|[.!?] +[*_]*|[。！？]){_TERM}[*_]*(?: \([^()\n]*\))?(?:{_IS_A})"
    rf"|\b(?:called|known as|termed) [*_\"“]*{_TERM}[*_\"”]*[.,;:)]",
    re.MULTILINE,
)
_GLOSSARY_ENTRY = re.compile(
    rf"^[ \t>]*(?:[-*+] )?\*\*{_TERM}(?::\*\*|\*\* ?[:：—–]) *\w", re.MULTILINE
)


class Use(NamedTuple):
    """One occurrence of a term. If it `opens` its clause, its first capital means nothing."""

    key: Key
    written: str
    clause: str
    opens: bool
    is_capitalised: bool
    neighbours: tuple[str, str]  # the words before and after it, unless they are function words


class TermReader:
    """Reads terms in notes whose Latin-script words are in one language."""

    def __init__(self, language: str):
        self._language = language
        self._stems = Stems()
        self._idle = function_words(language) | function_words(None)
        self._stem = cache(self._stem_of)

    def key(self, text: str) -> Key:
        """The stems of a text's words, without its function words."""
        return tuple(stem for _, _, stem in self._words(text) if stem)

    def uses(self, note: Note) -> Iterator[Use]:
        """Every run of a few words in a note's prose that could be a term."""
        for clause in _CLAUSE_END.split(_prose(note)):
            words = self._words(clause)
            telling = ["", *(stem or _number(clause[a:b]) for a, b, stem in words), ""]
            for first, (start, _, opening) in enumerate(words):
                key: Key = ()
                run = words[first : first + MOST_WORDS] if opening else []
                for after, (last, end, stem) in enumerate(run, first + 2):
                    if stem:
                        key = (*key, stem)
                        has_capitals = clause[start].isupper() and clause[last].isupper()
                        around = telling[first], telling[after]
                        yield Use(key, clause[start:end], clause, first == 0, has_capitals, around)
                    elif not clause[end - 1].isascii():
                        break  # "Code of Conduct" is one term, but a particle ends a phrase

    def headings(self, note: Note) -> set[Key]:
        """The terms that head a note's sections."""
        return {self.key(heading.text) for heading in note.outline.headings}

    def set_apart(self, note: Note) -> set[Key]:
        """The terms that a note emphasises or puts in quotes."""
        return {self.key(match[1]) for match in _SET_APART.finditer(_prose(note))}

    def defined(self, note: Note) -> set[Key]:
        """The terms that a sentence of the note defines."""
        return {self.key(match[1] or match[2]) for match in _DEFINITION.finditer(_prose(note))}

    def glossed(self, note: Note) -> set[Key]:
        """The terms that open a line in bold, as the entries of a glossary do."""
        return {self.key(match[1]) for match in _GLOSSARY_ENTRY.finditer(_prose(note))}

    def _words(self, text: str) -> list[tuple[int, int, str]]:
        """Each word's span and stem. A function word or a number has the stem ""."""
        words, start = [], 0
        for word in WordBreaker(text, _ROOT_LOCALE):
            if word[0].isalnum() and len(word) <= _LONGEST_TERM:
                words.append((start, start + len(word), self._stem(word)))
            start += len(word)
        return words

    def _stem_of(self, word: str) -> str:
        folded = re.sub(r"\A\w'|'\w{1,2}\Z", "", fold_text(word))  # l'argile, kiln's
        if folded in self._idle or _HIRAGANA.search(word) or not any(map(str.isalpha, folded)):
            return ""
        return self._stems.term(folded, self._language)


def _number(word: str) -> str:
    return "0" if word[0].isdigit() else ""


def _prose(note: Note) -> str:
    comments = [comment[:2] for comment in find_comments(note.shown, note.body_start)]
    return _NOT_PROSE.sub("\0", blank_out(prose_of(note), comments)[note.body_start :])

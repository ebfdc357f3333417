"""Cutting text into sentences, with ICU's breaker.

ICU expects plain prose, so it is shown a copy of the same length in which markdown, code and
abbreviations are masked. `merge` and `passages` have rules of their own, since their cuts must not
vary with ICU's version.
"""

import re
from collections.abc import Iterator

from lorewell.notes.encoding import readable

_MARKUP_AFTER_A_STOP = re.compile(r"(?<=[.!?])(?<!\.\.)(?:\[\^\w+\]|[*_])++(?!\S)")
_NO_END = re.compile(
    r"""(?<![.!?])[.!?]++(?![)\]"'“”’»]*+(?!\S))"""  # inside a name, a URL or an operator
    r"|\b(?<!['’])(?:[A-Za-z]|Dr|Mrs?|Ms|St|vs|etc)\."  # an initial or an abbreviation
    r"|^[ \t>]*+\d++\."  # the number of a list's item
    r"|[。！？](?=\])"  # inside a link's label
    r"|(?<=[。！？])[\[(（「『《“]",  # ICU would give the bracket to the sentence before it
    re.MULTILINE,
)
_WRAPPED_LINE_END = re.compile(r"\n(?![ \t]*+(?:[\n#|]|(?:[-*+•]|\d++[.)]) ))")


def sentence_spans(text: str, *, wrapped: bool = False) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence, with the white space after it. They cover the text.

    Every line ends a sentence, unless the text is `wrapped`: then paragraphs and list items do.
    """
    from icu4py.breakers import SentenceBreaker

    shown = _WRAPPED_LINE_END.sub(" ", text) if wrapped else text
    shown = _MARKUP_AFTER_A_STOP.sub(lambda markup: " " * len(markup[0]), readable(shown))
    shown = _NO_END.sub(lambda mark: "x" * len(mark[0]), shown)
    start = 0
    # After a full stop ICU wants a capital, which "npm is pinned" lacks. After "!" it doesn't.
    for sentence in SentenceBreaker(shown.replace(". ", "! "), ""):
        yield start, start + len(sentence)  # its own offsets count UTF-16 units
        start += len(sentence)


def split_sentences(text: str, *, wrapped: bool = False) -> list[str]:
    """The sentences of `sentence_spans` that aren't blank, each on one line."""
    spans = sentence_spans(text, wrapped=wrapped)
    return [" ".join(words) for start, end in spans if (words := text[start:end].split())]

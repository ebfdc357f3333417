"""Turning runs of formatted text into inline markdown."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple
from urllib.parse import quote

from lorewell import limits
from lorewell.sources.formats.office.escaping import escaped
from lorewell.sources.formats.raised_text import lowered, raised

_SOFT = "\u00ad"  # a hyphen that shows only at the end of a line
_WEB_ADDRESS = re.compile(r"(?i)(?:https?|ftp|mailto):")
# Where a bracket of the author's would make a link of a note's mark.
_AROUND_A_NOTE_MARK = re.compile(r"((?=\[\[\^)|\[\^\w+\](?=\())")
_ENDS_A_WORD = re.compile(r"\s|[.,;:!?)](?!\w)|$")


class Span(NamedTuple):
    text: str
    shift: int = 0  # positive for a superscript, negative for a subscript
    emphasis: str = ""  # markdown's marks for it
    is_struck: bool = False
    address: str = ""
    is_markdown: bool = False


def emphasis_marks(is_bold: bool, is_italic: bool) -> str:
    return ("**" if is_bold else "") + ("*" if is_italic else "")


def inline(spans: Iterable[Span]) -> str:
    """Markdown that shows the spans, and in which nothing that the author typed is markup."""
    shown = [span._replace(text=text) for span in spans if (text := span.text.replace(_SOFT, ""))]
    if any("*" in span.text for span in shown):  # which might pair with a mark of emphasis
        shown = [span._replace(emphasis="") for span in shown]
    pieces: list[str] = []
    size = 0
    for address, group in groupby(shown, lambda span: span.address):
        linked = list(group)
        text = _struck(linked)
        is_spelt_out = "".join(span.text for span in linked).strip() == address
        if _WEB_ADDRESS.match(address) and not is_spelt_out:
            target = re.sub(r"[\s()<>\\|]", lambda match: quote(match[0]), address)
            text = _wrapped("[", text.replace("\n", " "), f"]({target})")
            if pieces and pieces[-1].endswith("!"):  # which would make it an image
                pieces[-1] = pieces[-1][:-1] + "\\!"
        pieces.append(text)
        size += len(text)  # an address is stored once, but may be written any number of times
        limits.check_page_size(size, "A paragraph")
    return _AROUND_A_NOTE_MARK.sub(r"\1\\", "".join(pieces)).strip()


def _struck(spans: list[Span]) -> str:
    pieces = []
    for is_struck, group in groupby(spans, lambda span: span.is_struck):
        text = _emphasised(group)
        pieces.append(_wrapped("~~", text, "~~") if is_struck else text)
    return "".join(pieces)


def _emphasised(spans: Iterable[Span]) -> str:
    """Emphasis is kept only around whole words: marks inside one would hide it from search."""
    groups = [(marks, list(group)) for marks, group in groupby(spans, lambda span: span.emphasis)]
    texts = ["", *("".join(span.text for span in group) for _, group in groups), ""]
    marked: list[Span] = []
    for at, (marks, group) in enumerate(groups):
        before, text, after = texts[at : at + 3]
        starts_a_word = text[0].isspace() or not before[-1:].strip()
        ends_a_word = text[-1].isspace() or _ENDS_A_WORD.match(after)
        if marks and starts_a_word and ends_a_word:
            marked.append(Span(_wrapped(marks, _plain(group), marks), is_markdown=True))
        else:
            marked += group
    return _plain(marked)


def _plain(spans: list[Span]) -> str:
    pieces = []
    for is_markdown, group in groupby(spans, lambda span: span.is_markdown):
        text = "".join(
            _shifted("".join(span.text for span in level), shift)
            for shift, level in groupby(group, lambda span: (span.shift > 0) - (span.shift < 0))
        )
        pieces.append(text if is_markdown else escaped(text))
    return "".join(pieces)


def _shifted(text: str, shift: int) -> str:
    core = text.strip()
    if not shift or not core:
        return text
    return text.replace(core, raised(core) if shift > 0 else lowered(core), 1)


def _wrapped(opening: str, text: str, closing: str) -> str:
    """Put marks around a text, inside any white space at its ends."""
    core = text.strip()
    return text.replace(core, opening + core + closing, 1) if core else text

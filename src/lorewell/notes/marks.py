"""What a page says about its own standing: citations, stale markers and open disagreements."""

import re
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from lorewell.notes.links import prose_of
from lorewell.notes.note import Note

STUB_LINE = "_Replace this stub with a summary of the source._"
_FOOTNOTE = re.compile(r"^ {0,3}\[\^([^\]\s]+)\]:(.*(?:\n(?: {2,}|\t)\S.*)*)", re.MULTILINE)
_CITED = re.compile(
    r"\[\[(?:[^\[\]|#]{0,700}/)?sources/([^\[\]|#]{1,700}?)(?:\.md)?\\?(?:[|#][^\[\]]*)?\]\]"
)
# As OKF writes it.
_CITED_BY_PATH = re.compile(r"\[[^\[\]]*\]\(/(?:[^()\s]*/)?sources/([^/()#\s]+)\.md[^()]*\)")
_QUOTES = (
    (re.compile('["“„«「]'), re.compile('(?s)(.+)["”“»」]')),
    (re.compile(r"(?<!\w)['‘]"), re.compile(r"(?s)(.+)['’](?!\w)")),
)
_QUOTES_A_LINK = re.compile(r'\s*\[\[[^\]]+\]\]\s*["“]')
STALE_LINE = re.compile(
    r"^> (?:⚠\ufe0f? )?STALE: (?:source|fact) `?([^`\n]+?)`? was .*", re.MULTILINE
)
_PATTERNS = {
    "stale": STALE_LINE,
    "merge_marker": re.compile(r"^(<{7}|>{7}) .*", re.MULTILINE),
    "contradiction": re.compile(
        r"^(?:> *|(?=⚠))(?:⚠\ufe0f? \*\*|\[!)([Cc]ontradiction).*", re.MULTILINE
    ),
}
_SIGNS = ("STALE", "<<<<<<<", ">>>>>>>", "ontradiction", "[^")
_STUB_SIGN = "_Replace this stub with a"


class Citation(NamedTuple):
    """`[^1]: [[sources/alias]] "quoted words"`. The quotation may be left out."""

    label: str
    alias: str
    quote: str
    line: int


class Mark(NamedTuple):
    kind: str
    subject: str
    line: int
    text: str


def find_citations(note: Note) -> list[Citation]:
    """The footnotes that link to a source, each with the words that it quotes."""
    citations = []
    for footnote in _footnotes(note):
        text = note.shown[footnote.start(2) : footnote.end(2)]
        links = list(_CITED.finditer(text)) or list(_CITED_BY_PATH.finditer(text))
        # Each link has the quotation that follows it; a lone one may have it in front instead.
        for cited, following in zip_longest(links, links[1:]):
            quoted = _quoted(text, cited.end(), following.start() if following else len(text))
            if quoted is None and len(links) == 1:
                quoted = _quoted(text, 0, cited.start())
            quote = " ".join(quoted[1].split()) if quoted else ""
            line = note.line_at(footnote.start())
            alias = cited[1].strip() if cited.re is _CITED else unquote(cited[1])
            citations.append(Citation(footnote[1], alias, quote, line))
    return citations


def _footnotes(note: Note) -> list[re.Match[str]]:
    return list(_FOOTNOTE.finditer(prose_of(note), note.body_start)) if "[^" in note.text else []


def _quoted(text: str, start: int, end: int) -> re.Match[str] | None:
    """Match from the first opening quote to the last closing one. One regex would be quadratic."""
    found = (
        rest.match(text, mark.end(), end)
        for opening, rest in _QUOTES
        if (mark := opening.search(text, start, end))
    )
    return min(filter(None, found), key=lambda match: match.start(), default=None)


def unchecked_footnotes(note: Note) -> list[str]:
    """The labels of footnotes that quote a page, which nothing checks, instead of a source."""
    return [
        f[1] for f in _footnotes(note) if _QUOTES_A_LINK.match(f[2]) and not _CITED.search(f[2])
    ]


def find_marks(note: Note) -> list[Mark]:
    """The stale, merge, contradiction and stub marks of a cleaned note."""
    is_stub = _STUB_SIGN in note.text or _is_untouched_outline(note)
    stubs = [Mark("stub", "", 0, "")] if is_stub else []
    if not any(sign in note.text for sign in _SIGNS):
        return stubs
    prose = prose_of(note)
    marks = [
        Mark(kind, match[1], note.line_at(match.start()), match[0].lstrip("> ")[:200])
        for kind, pattern in _PATTERNS.items()
        for match in pattern.finditer(note.text)
        if prose[match.start()] != "\0"
    ]
    return marks + stubs


def _is_untouched_outline(note: Note) -> bool:
    """Whether the status says that nobody has filled in this page of thClaws's or pi's."""
    status = note.get_text("status")
    return status == "derived" or (status == "skeleton" and "[LLM:" in note.text)


def stale_marker(name: str, event: str, day: str) -> str:
    """The line that marks a page as stale. `name` is a source's alias or a fact's id."""
    what = "fact" if "/" in name else "source"
    return (
        f"> ⚠ STALE: {what} `{name}` was {event} on {day}. Check this page, then remove this line."
    )


def cited_name(reference: str) -> str:
    """An entry of `sources:` as the alias or origin that it names."""
    name = reference.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
    return name if "://" in name else name.rpartition("sources/")[2].removesuffix(".md")

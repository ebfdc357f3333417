"""Checking a model's words, so that they can't change the structure of the page that gets them."""

import re
from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from lorewell.jobs.desk import Rejected
from lorewell.notes.encoding import unix_lines
from lorewell.notes.links import prose_of
from lorewell.notes.marks import find_marks
from lorewell.notes.note import Note
from lorewell.notes.seams import open_ending

MARKER = re.compile(r" ?(?<!\\)\[\^[^\]\s]+\]")
_LINK = re.compile(
    r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]|\[([^\[\]]*)\]\((?:[^()\s]|\([^()\s]*\))*\)"
)
_LIVE = re.compile(r"(?<!\\)(?:\[\^|<!--)|(?<=%)%")
_RULE = re.compile(r"^---+\s*$", re.MULTILINE)
_TABLE_ROW = re.compile(r"^[ >]*\|.*", re.MULTILINE)
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def line(text: str) -> str:
    """A text as one line, with single spaces."""
    return " ".join(text.split())


def quoted(text: str) -> str:
    """Another note's words, without the links and footnotes that mean something only there."""
    text = re.sub(rf"(?:{MARKER.pattern})+\Z", "", line(text))
    return _LIVE.sub(r"\\\g<0>", _LINK.sub(lambda link: link[1] or link[2] or "", text))


def figures(text: str) -> set[str]:
    """The numbers in a text, in ASCII digits and without marks between their thousands."""
    plain = re.sub(r"\d", lambda digit: str(int(digit[0])), MARKER.sub("", text))
    return set(_NUMBER.findall(re.sub(r"(?<=\d),(?=\d{3}(?!\d))", "", plain)))


def check_figures(text: str, known: str) -> None:
    """Raise `Rejected` if a text has a number that the `known` text doesn't."""
    spelled = {part for figure in figures(known) for part in (figure, *re.split("[.,:]", figure))}
    if invented := sorted(figures(text) - spelled):
        raise Rejected(
            f"{text[:200]!r} has the figure {invented[0]}, which the material doesn't. "
            "Write figures as it does."
        )


def check_same_structure(before: Note, after: Note) -> None:
    """Raise `Rejected` if an edit changed more than words, such as a heading or a table."""
    old, new = _structure(before.cleaned()), _structure(after.cleaned())
    for part in old:
        if old[part] != new[part]:
            raise Rejected(f"That would change the page's {part}. Change only its words.")


def _structure(note: Note) -> dict[str, object]:
    prose = prose_of(note)[note.body_start :]
    rows = _TABLE_ROW.findall(prose)
    return {
        "frontmatter": note.yaml_text,
        "headings": [heading.level for heading in note.outline.headings],
        "code blocks": len(re.findall(r"^[ \t>]*(?:```|~~~)", note.body, re.MULTILINE)),
        "comments": (note.body.count("<!--"), prose.count("%%")),
        "tables": {len(re.findall(r"(?<!\\)\|", row)) for row in rows},
        "markers": [mark.text for mark in find_marks(note)],
    }


def _checked(text: str, *, top_heading: int | None = None) -> str:
    """Refuse structure in a model's text, but for headings from `top_heading` down."""
    text = unix_lines(text)
    note = Note(f"\n{text}")
    prose, levels = prose_of(note), [heading.level for heading in note.outline.headings]
    wrongs = {
        "a heading": min(levels, default=7) < (top_heading or 7),
        "a `---` line": _RULE.match(text) or (not top_heading and _RULE.search(prose)),
        "a footnote": MARKER.search(prose),
        "a stale, stub, contradiction or merge marker": find_marks(note),
        "an unclosed code block or comment": open_ending(note)
        or "<!--" in prose
        or prose.count("%%") % 2,
    }
    if wrong := next((name for name, found in wrongs.items() if found), None):
        raise ValueError(f"it holds {wrong}, which is not yours to write")  # for pydantic
    return text


Line = Annotated[str, AfterValidator(line), AfterValidator(_checked)]
Paragraphs = Annotated[str, AfterValidator(_checked)]
Body = Annotated[str, AfterValidator(partial(_checked, top_heading=2))]

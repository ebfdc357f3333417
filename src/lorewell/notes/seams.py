"""Putting lines among a note's blocks, so that neither changes how the other reads.

The parser decides: each way of parting the new lines from the old is tried, the least first.
"""

import re

from lorewell.errors import InvalidInput
from lorewell.notes.blocks import Block, Blocks, first_disturbed
from lorewell.notes.encoding import LINE_END, clean, ends_line, unix_lines
from lorewell.notes.marks import STALE_LINE
from lorewell.notes.note import Note
from lorewell.notes.outline import OPENS_COMMENT_OR_MATHS, blank_out, fenced_off, parse_outline

# Only a comment can end a list or a footnote in front of indented text.
_GAPS = ("", "\n", "\n<!-- -->\n\n")
_PARAGRAPH = "<p>end</p>\n"
_FENCE = re.compile(r" *(`{3,}|~{3,})")
_RAW_HTML = re.compile(r" *<(?:(pre|script|style|textarea)|(!--|\?|!\[CDATA\[|!))", re.IGNORECASE)
_HTML_ENDINGS = {"!--": "-->", "?": "?>", "![CDATA[": "]]>", "!": ">"}
_MAY_STAY_OPEN = re.compile(r"```|~~~|<[!?]|<(?i:pre|script|style|textarea)|%%|\$\$")
# A block id names the block that it ends, and the others end a comment, maths or an admonition.
_ENDS_ITS_BLOCK = re.compile(r"(?:(?<!\S)\^[A-Za-z0-9-]+|(?<![^\r\n])(?:%%|\$\$|:::))\Z")
_CALLOUT = re.compile(r"> *(?:\[!|⚠)")
_ENDS_FRONTMATTER = re.compile(r"^(?=(?:---|\.\.\.)[ \t]*$)", re.MULTILINE)


def open_ending(note: Note) -> str:
    """What would close the code, comment, raw HTML or maths that a note leaves open, if any."""
    if not _MAY_STAY_OPEN.search(note.text, note.body_start):
        return ""
    html = _html_with_paragraph(note.body)
    if not html.endswith(_PARAGRAPH):
        probe = Note(f"{note.shown}\n\nend")
        last = Blocks(probe).all[-1]
        if last.kind == "CodeBlock" and (fence := _FENCE.match(probe.text, last.start)):
            return fence[1]
        if last.kind == "HtmlBlock" and (tag := _RAW_HTML.match(probe.text, last.start)):
            return f"</{tag[1]}>" if tag[1] else _HTML_ENDINGS[tag[2].upper()]
    if html.rfind("<!--") > html.rfind("-->"):
        return "<!-- -->"  # it opened inside other HTML, so only HTML can close it
    if "%%" not in note.text and "$$" not in note.text:
        return ""
    literal = parse_outline(note.shown, note.body_start).literal
    prose = blank_out(note.shown, [*literal, *fenced_off(note.shown, note.body_start, literal)])
    marks = (match[1] for match in OPENS_COMMENT_OR_MATHS.finditer(prose, note.body_start))
    return next((mark for mark in marks if prose.count(mark, note.body_start) % 2), "")


def _html_with_paragraph(body: str) -> str:
    """Markdown as HTML, with a paragraph after it. Far quicker than reading its blocks."""
    import pyromark

    return pyromark.html(f"{body}\n\nend")


def closed(note: Note) -> Note:
    """Close whatever a note leaves open, so that text can follow it."""
    for _ in ("code or HTML", "a comment around that", "maths around that"):
        if not (ending := open_ending(note)):
            break
        lead = "" if ends_line(note.text) else "\n"
        note = Note(note.text + note.form.adapt(f"{lead}{ending}\n"), note.form)
    return note


def closed_text(text: str) -> str:
    """Some lines, with whatever they leave open closed."""
    return closed(Note(f"\n{text}")).text[1:]


def closes(note: Note, text: str) -> bool:
    """Whether a text is the rest of a block that the note leaves open, with its ending."""
    ending = open_ending(note)
    if not ending or ending not in text or open_ending(Note(f"{note.shown}\n{text}")):
        return False
    # A whole code block would end the open one too, but with its own closing fence.
    return ending[0] not in "`~" or bool(open_ending(Note(f"\n{text}")))


def place(note: Note, start: int, end: int, lines: str) -> Note:
    """Put whole lines in place of others. Raises InvalidInput if a neighbour can't be spared."""
    lines = unix_lines(lines)
    if (
        not note.block
        and note.text[:start].strip()
        and note.spliced(start, end, f"\n{lines}").block
    ):
        # The page opens with `---`, and a second would make frontmatter of all in between.
        lines = _ENDS_FRONTMATTER.sub(" ", lines)
    if placed := fitted(note, start, end, lines, _GAPS):
        return placed
    raise InvalidInput(
        "The new text would change how the text around it reads. Nothing was changed.",
        "Close any code block, comment or maths in it, or write the whole page.",
        code="damages_neighbour",
    )


def fitted(note: Note, start: int, end: int, lines: str, gaps: tuple[str, ...]) -> Note | None:
    """The note with the lines in place, and the least gaps that spare their neighbours, if any."""
    skipped = _settled_until(note, start)
    # Only the rest is parsed, so that adding to a long log stays quick.
    rest = Note(f"\n{note.text[skipped:]}", note.form) if skipped else note
    moved = skipped - 1 if skipped else 0
    seam = _Seam(rest, start - moved, end - moved, lines)
    for lead in gaps[1:] if seam.needs_blank_line() else gaps:
        for trail in gaps if end < len(note.text) else gaps[:1]:
            if (text := seam.text_if_harmless(lead, trail)) is not None:
                return note.spliced(start, end, text)
    return None


def _settled_until(note: Note, offset: int) -> int:
    """The start of a block before an offset, from which the text reads the same on its own."""
    text, blank = note.text, note.form.newline * 2
    marks = (text.find(mark, note.body_start, offset) for mark in ("%%", "$$"))
    at = min((found for found in marks if found >= 0), default=offset)
    while (at := text.rfind(blank, note.body_start, at)) >= 0:
        start = at + len(blank)
        if start < offset and not text[start].isspace():
            html = _html_with_paragraph(clean(text[note.body_start : start]))
            return start if html.endswith(_PARAGRAPH) else 0
    return 0


class _Seam:
    def __init__(self, note: Note, start: int, end: int, lines: str):
        self._note, self._start, self._end, self._lines = note, start, end, lines
        self._before = Blocks(note)
        self._first = next(iter(Blocks(Note(f"\n{lines}")).all), None)
        self._above = above = self._before.before(start)
        between = note.text[above.end : start] if above else "\n\n"
        opens_blank = not lines.partition("\n")[0].strip()
        self._is_adjacent = len(re.findall(LINE_END, between)) < 2 and not opens_blank
        self._continues = bool(above and self._goes_on_with(above))

    def needs_blank_line(self) -> bool:
        """Whether the lines would pass here without one, but not in other tools."""
        if not self._is_adjacent or not self._above or not self._first or self._continues:
            return False
        are_quotations = self._above.outermost == self._first.outermost == "BlockQuote"
        return are_quotations or self._first.kind == "TableHead"

    def text_if_harmless(self, lead: str, trail: str) -> str | None:
        """The lines with these gaps around them, unless that changes how any block reads."""
        note, start, end = self._note, self._start, self._end
        if not ends_line(note.text[:start]):
            lead = f"\n{lead}"
        # A line feed after a lone carriage return would make one line end of the two.
        if note.text.endswith("\r", 0, start) and note.form.adapt(lead + self._lines)[:1] == "\n":
            lead = f"\n{lead}"
        text = note.form.adapt(lead + self._lines + trail)
        changed = note.spliced(start, end, text)
        if changed.block and not note.block:
            return None if note.text[:start].strip() else text
        after = Blocks(changed)
        if not self._continues and not self._reads_as_alone(after, start, lead):
            return None
        growing = self._above if self._continues else None
        return None if first_disturbed(self._before, after, [(start, end, text)], growing) else text

    def _goes_on_with(self, above: Block) -> bool:
        """Whether the lines are written as more of the block above, as a log's next line is."""
        line, text, first = self._lines.partition("\n")[0], self._before.text_of(above), self._first
        is_indented = self._lines.lstrip("\n").startswith((" ", "\t"))
        if above.kind == "CodeBlock" and is_indented:
            return True
        if not self._is_adjacent or first is None:
            return False
        if above.is_row and above.depth == 0:
            is_row = line.lstrip().startswith("|") if text.lstrip().startswith("|") else "|" in line
            return is_row and first.kind == "Paragraph"
        if above.kind == "Paragraph" and _ENDS_ITS_BLOCK.search(text):
            return False
        if above.outermost == "BlockQuote":
            return line.startswith(">") and not _CALLOUT.match(line) and not STALE_LINE.match(text)
        if above.depth:
            return line.startswith(("  ", "\t"))
        return above.kind == first.kind == "Paragraph" and first.depth == 0

    def _reads_as_alone(self, after: Blocks, start: int, lead: str) -> bool:
        first = self._first
        if first is None:
            return True
        written = self._lines[: first.start - 1]
        at = start + len(self._note.form.adapt(lead + written))
        found = after.before(at + 1)
        if found is None or found.start != at:
            return False
        # Indented lines belong to any list item that is above them.
        is_nested = found.depth > first.depth and self._lines[len(written)] in " \t"
        return is_nested or found.role[:3] == first.role[:3]

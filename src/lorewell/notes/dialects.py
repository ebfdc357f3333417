"""Where Obsidian, Logseq and MDX read a text differently from CommonMark."""

import re
from bisect import bisect_left
from dataclasses import replace

from lorewell.notes.outline import Outline, blank_out, parse_outline

Span = tuple[int, int]

_TO_NEXT_DOLLARS = r"(?:\\.|[^$\\]|\$(?!\$))"
_ENDS_PARAGRAPH = r"\n[ \t>]*+(?:\r?\n|[-*+|#] |\d+[.)] )"
_MATHS = re.compile(
    # A dollar sign that is escaped, or part of a link, opens nothing.
    r"\\.|\[\[[^\[\]\n]*+\]\]|\]\([^()\s]*+\)|://\S*+|\${3,}"
    rf"|(?P<block>\$\$(?=[ \t]*+\r?\n|\\){_TO_NEXT_DOLLARS}++\$\$(?=[ \t]*+(?![^\r\n])))"
    rf"|(?P<display>\$\$(?:(?!{_ENDS_PARAGRAPH}){_TO_NEXT_DOLLARS})++\$\$(?!\$))|\$\$"
    # Pandoc's rule keeps prices out: no space inside either sign, and no digit after the last.
    r"|(?P<inline>\$(?<!\d\$)(?!\s)(?:\\.|[^$\\\r\n\0])++(?<!\s)\$(?!\d|[^\[\]$\n]*+\]\]))",
    re.DOTALL,
)
_OPENS_LINE = re.compile(r"[ \t>]*(?:[-*+] |\d+[.)] )?")
_MODULE_CODE = re.compile(
    r"""^(?:import (?:["']|\{|\* as |[\w$]+(?:, *[{*]| from ["']))"""
    r"|export (?:(?:const|let|var) (?:[\w$]+ *=|[{\[])|(?:async )?function[ *]+[\w$]+ *\("
    r"|default (?:function\b|[\w$]+;?\r?$|[({])|\{|\* from ))"
    # It goes on to a blank line, and beyond one for as long as a body is open.
    r".*+(?:\n[ \t]*+\S.*+|(?:\n[ \t\r]*+(?=\n))++\n[ \t})\]].*+)*+",
    re.MULTILINE,
)
_ORG_CODE = re.compile(r"(?is)#\+BEGIN_(SRC|EXAMPLE|EXPORT)\b(?:(?!#\+(?:BEGIN|END)_).)*+#\+END_\1")
_MDX_COMMENT = re.compile(r"\{/\*(?:(?!\{/\*|\*/).)*+\*/\}", re.DOTALL)
_COMPONENT = re.compile(r"<[A-Z]")
_JSX_VALUE = re.compile(r"=(?<=\w=)\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_TAG_ABOVE_FENCE = re.compile(r"(?m)^([ \t]*+<[A-Z].*)>(?=\r?\n[ \t]*+(?:```|~~~))")
_INDENT_BELOW_TAG = re.compile(r"(?m)^[ \t]*+<[A-Z].*(?<!/)>\s*\n(?: {4}|\t)[ \t]*+")
_INDENT = re.compile(r"(?m)^[ \t]+")
_TABBED_ITEM = re.compile(r"\t++-(?:[ \r\n]|\Z)")
_TABS = re.compile(r"(?m)^\t+")


def read_outline(text: str, body_start: int) -> Outline:
    """The outline, in which maths and MDX's JavaScript are literal, and tabbed lists are not."""
    has_jsx = bool(_COMPONENT.search(text, body_start))
    if has_jsx:
        # MDX has no HTML blocks. A blank line in place of the `>` ends one, and keeps the offsets.
        text = _TAG_ABOVE_FENCE.sub("\\1\n", text)
    outline = parse_outline(text, body_start)
    literal = outline.literal
    if "\t-" in text:
        literal = [inner for span in literal for inner in _code_within(text, span)]
    if has_jsx:
        literal = _without_indented_children(text, literal)
    patterns = [_JSX_VALUE] if has_jsx else []
    if "#+" in text:
        patterns.append(_ORG_CODE)  # Logseq writes it in markdown too
    if "{/*" in text:
        patterns.append(_MDX_COMMENT)
    if "port " in text and _has_module_line(text):
        patterns.append(_MODULE_CODE)
    for pattern in patterns:
        found = pattern.finditer(blank_out(text, literal), body_start)
        literal = [*literal, *(match.span() for match in found)]
    if text.count("$", body_start) > 1:
        literal = [*literal, *_maths(blank_out(text, literal), body_start)]
    return replace(outline, literal=sorted(literal))


def without_module_code(text: str) -> str:
    """The text without MDX's comments and its `import` and `export` statements."""
    if _has_module_line(text):
        text = _MODULE_CODE.sub("", text)
    return _MDX_COMMENT.sub("", text)


def tabbed_lists(text: str, body_start: int) -> list[Span]:
    """The lists that CommonMark takes for code, such as Logseq's under a heading."""
    if "\t-" not in text:
        return []
    spans = parse_outline(text, body_start).literal
    return [found for span in spans if (found := _tabbed_list(text, span))]


def _has_module_line(text: str) -> bool:
    return text.startswith(("import ", "export ")) or "\nimport " in text or "\nexport " in text


def _tabbed_list(text: str, code: Span) -> Span | None:
    """The whole lines of a code block, if it opens with a list item that tabs indent."""
    start, end = code
    while start and text[start - 1] == "\t":
        start -= 1
    opens_line = not start or text[start - 1] in "\r\n"
    return (start, end) if opens_line and _TABBED_ITEM.match(text, start) else None


def _code_within(text: str, code: Span) -> list[Span]:
    found = _tabbed_list(text, code)
    if not found:
        return [code]
    start, end = found
    # Quotation marks nest as the tabs do, and keep the offsets.
    quoted = _TABS.sub(lambda tabs: ">" * len(tabs[0]), text[start:end])
    return [(start + first, start + last) for first, last in parse_outline(quoted, 0).literal]


def _without_indented_children(text: str, literal: list[Span]) -> list[Span]:
    """What is indented below a component's opening tag is its content: MDX has no such code."""
    children = [match.end() for match in _INDENT_BELOW_TAG.finditer(text)]
    spans = []
    for start, end in literal:
        at = bisect_left(children, start)
        if at < len(children) and children[at] < end and not text[start : children[at]].strip():
            # Line ends in place of the indentation keep the offsets.
            flush = _INDENT.sub(lambda indent: "\n" * len(indent[0]), text[start:end])
            spans += [(start + a, start + b) for a, b in parse_outline(flush, 0).literal]
        else:
            spans.append((start, end))
    return spans


def _maths(prose: str, position: int) -> list[Span]:
    spans = []
    while match := _MATHS.search(prose, position):
        position = match.end()
        if match["block"] and re.search(_ENDS_PARAGRAPH, match[0]):
            # Only signs that open a line reach over paragraphs. Others may rate a restaurant.
            before = prose[max(0, match.start() - 40) : match.start()].rpartition("\n")[2]
            if not _OPENS_LINE.fullmatch(before):
                position = match.start() + 2
                continue
        if match.lastgroup:
            spans.append(match.span())
    return spans

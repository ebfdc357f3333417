"""Word's fields: an instruction, which is not shown, and then the result, which is."""

import re
from dataclasses import dataclass, field

from lorewell.sources.formats.office.package import Element, attribute, child, children, integer
from lorewell.sources.formats.office.symbols import in_font
from lorewell.sources.formats.office.word_styles import switch

_HYPERLINK = re.compile(r'\s*HYPERLINK\s+"?([^"\s\\][^"\s]{0,2000})(?:"?\s+\\l\s+"([^"]{1,200})")?')
_SYMBOL = re.compile(r'\s*SYMBOL\s+([0-9]{1,3})\s+\\f\s+"([^"]*)"')
_BUTTON = re.compile(r"\s*(?:MACRO|GOTO)BUTTON\s+\S+\s+(.*)")


@dataclass
class _Field:
    start: Element
    address: str  # its own once that is known, or that of the field around it
    instruction: list[str] = field(default_factory=list)
    has_result: bool = False


class Fields:
    """The fields that are open at a point in the text. They nest, and span paragraphs."""

    def __init__(self) -> None:
        self._open: list[_Field] = []
        self._instructions = 0

    @property
    def is_in_instruction(self) -> bool:
        return self._instructions > 0

    @property
    def address(self) -> str:
        return self._open[-1].address if self._open else ""

    def instruct(self, text: str) -> None:
        if self._open:
            self._open[-1].instruction.append(text)

    def mark(self, element: Element) -> str:
        """Follow a field's start, middle or end, and give what it shows without storing it."""
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            self._open.append(_Field(element, self.address))
            self._instructions += 1
        elif self._open:
            current = self._open.pop() if kind == "end" else self._open[-1]
            if not current.has_result:
                current.has_result = True
                self._instructions -= 1
                instruction = "".join(current.instruction)
                current.address = linked_address(instruction) or current.address
                return _form_value(current.start) or (_drawn(instruction) if kind == "end" else "")
        return ""

    def end_paragraph(self) -> None:
        """Give up an instruction that is still open, or a damaged one would hide all the rest."""
        if self._instructions:
            self._open.clear()
            self._instructions = 0


def linked_address(instruction: str) -> str:
    match = _HYPERLINK.match(instruction)
    return "#".join(filter(None, match.groups())) if match else ""


def _form_value(start: Element) -> str:
    box, choices = child(start, "ffData", "checkBox"), child(start, "ffData", "ddList")
    if box is not None:
        checked = child(box, "checked")
        return "☒" if switch(child(box, "default") if checked is None else checked) else "☐"
    entries = dict(enumerate(map(attribute, children(choices, "listEntry"))))
    chosen = attribute(child(choices, "result")) or attribute(child(choices, "default"))
    return entries.get(integer(chosen), "")


def _drawn(instruction: str) -> str:
    if symbol := _SYMBOL.match(instruction):
        return in_font(chr(int(symbol[1])), symbol[2])
    button = _BUTTON.match(instruction)
    return button[1] if button else ""

"""The strings of an Obsidian canvas that name files, and edits that change no other byte."""

import json
import re
from dataclasses import dataclass
from itertools import accumulate

from lorewell.notes import jsonc
from lorewell.notes.links import Edit

# The key that may name a file, for each type of node in JSON Canvas 1.0.
_KEYS = {"file": "file", "group": "background", "text": "text"}
# How JSON spells one character. A surrogate pair is one.
_CHARACTER = re.compile(
    r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL | re.ASCII
)


@dataclass(frozen=True)
class Card:
    """A node's markdown, or the path of its file from the top of the vault."""

    is_markdown: bool
    value: str
    start: int  # in the canvas, after the opening quote
    written: str

    def in_canvas(self, edits: list[Edit]) -> list[Edit]:
        """Turn edits of the value into edits of the canvas, escaped as the value is."""
        if not edits:
            return []
        offsets = [*accumulate(map(len, _CHARACTER.findall(self.written)), initial=self.start)]
        is_ascii = self.written.isascii() and not self.value.isascii()
        slash = "\\/" if "\\/" in self.written.replace("\\\\", "") else "/"

        def escaped(text: str) -> str:
            return json.dumps(text, ensure_ascii=is_ascii)[1:-1].replace("/", slash)

        return [(offsets[start], offsets[end], escaped(text)) for start, end, text in edits]


def find_cards(text: str) -> list[Card]:
    """The cards that may name files, in order. Raises ValueError if the text is no canvas."""
    nodes = jsonc.load(text).get("nodes", [])
    if not isinstance(nodes, list):
        raise ValueError("its nodes are not a list")
    cards = []
    for node, spans in zip(nodes, jsonc.spans_in_list(text, "nodes"), strict=True):
        key = _KEYS.get(str(node.get("type"))) if isinstance(node, dict) else None
        if key and isinstance(node.get(key), str):
            start, end = spans[key]
            cards.append(Card(key == "text", node[key], start + 1, text[start + 1 : end - 1]))
    return cards

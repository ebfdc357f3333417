"""JSON, laid out so that it can be read and searched."""

import json
import re

from lorewell.sources.material import LARGEST_LAYOUT

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[^\s"{}\[\],:]+|\S')


def laid_out(text: str) -> str:
    """Indent JSON. Only white space is added, so numbers and repeated keys stay as written."""
    json.loads(text)
    lines, line, depth, size = [], "", 0, len(text.encode())
    for token in (match[0] for match in _JSON_TOKEN.finditer(text)):
        if token in ("{", "[", ",", "}", "]"):
            size += 2 * depth + 1
        elif token == ":":
            token, size = ": ", size + 1
        if size > LARGEST_LAYOUT:
            return text
        if "\\u" in token:
            token = json.dumps(json.loads(token), ensure_ascii=False)
        if token in ("}", "]"):
            lines.append("  " * depth + line)
            line, depth = "", depth - 1
        line += token
        if token in ("{", "[", ","):
            lines.append("  " * depth + line)
            line, depth = "", (depth if token == "," else depth + 1)
    return "\n".join(each for each in [*lines, line] if each.strip())

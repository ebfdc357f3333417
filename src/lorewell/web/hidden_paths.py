"""Keeping the server's paths out of its replies. The text of notes is never changed."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any

from lorewell.serialize import fields_of

# Lorewell words these fields itself, and may name a file anywhere in them.
_OUR_WORDS = frozenset(
    {"message", "hint", "error", "errors", "note", "notes", "warning", "warnings", "detail"}
    | {"problem", "problems", "skipped", "failure", "path", "paths", "remote", "url", "next"}
    | {"notices"}
)
# A caller may save these back.
_THEIR_WORDS = frozenset(
    {"text", "content", "body", "html", "diff", "snippet", "title", "summary", "quote"}
    | {"frontmatter", "meta", "original", "current"}
)
_REST = r"""[^\s"'`,;()]*(?<![.:])"""


def may_show_paths(json_text: str) -> bool:
    """Whether a reply may hold a path. This spares most the walk through their fields."""
    return bool(_path_start().search(json_text))


class PathHider:
    """Replaces the folders in `names` by those names, and any other path by its last part."""

    def __init__(self, names: Mapping[str, str]):
        self._names = names
        known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        self._known = re.compile(rf"(?<![\w.])(?:{known})(?![\w-]|\.\w)")
        self._other = re.compile(rf"(?<![\w.>~]){_path_start().pattern}{_REST}")

    def hide(self, value: Any, key: str = "") -> Any:
        """A copy of a reply without paths. `key` is the field that holds the value."""
        if key in _THEIR_WORDS:
            return value
        if isinstance(value, str):
            is_ours = key in _OUR_WORDS or self._known.match(value)
            return self._in_text(value) if is_ours else value
        if isinstance(value, list | tuple):
            return [self.hide(item, key) for item in value]
        fields = fields_of(value) if is_dataclass(value) else value
        if isinstance(fields, dict):
            inherited = key if key == "skipped" else ""  # its keys are files
            return {self.hide(k): self.hide(item, inherited or k) for k, item in fields.items()}
        return value

    def _in_text(self, text: str) -> str:
        text = self._known.sub(lambda match: self._names[match[0]], text)
        return self._other.sub(lambda match: f"<server>/{os.path.basename(match[0])}", text)


@cache
def _path_start() -> re.Pattern[str]:
    if sys.platform == "win32":
        return re.compile(r"(?:\b[A-Za-z]:(?:\\|/(?!/))|\\\\(?=\w))")
    return re.compile(rf"/(?:{'|'.join(map(re.escape, os.listdir('/')))})/")

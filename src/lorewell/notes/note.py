"""A note: its text exactly as saved, and what can be read from it."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import accumulate
from typing import Any

from lorewell.notes import frontmatter
from lorewell.notes.dates import parse_date
from lorewell.notes.dialects import read_outline, without_module_code
from lorewell.notes.encoding import Form, clean, decode, readable, split_lines
from lorewell.notes.outline import Outline
from lorewell.notes.page_properties import items_of, read_properties

_NOT_PROSE = re.compile(r"#{1,6}(\s|$)|Description:|[-=*_|:\s]+$|```|~~~|<|!\[|%%|:::|\S+::(\s|$)")
_COMPONENT = re.compile(r"(?m)^[ \t]*+<[A-Z](?:=>|[^<>])*+>")
_HEADING_ID = re.compile(r" \{(?:#[^\s{}]+|/\* #[^\s{}]+ \*/)\}$")
_SUMMARY_CHARS = 120


@dataclass(frozen=True)
class Note:
    text: str
    form: Form = Form()  # noqa: RUF009 (it is frozen)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Note":
        """Read a file in whatever encoding it was saved."""
        return cls(*decode(data))

    def cleaned(self) -> "Note":
        """The same note as a clean UTF-8 file with LF line ends."""
        return Note(clean(self.text))

    def spliced(self, start: int, end: int, text: str) -> "Note":
        """A copy with `text` in place of the characters from `start` to `end`."""
        return Note(self.text[:start] + text + self.text[end:], self.form)

    @cached_property
    def shown(self) -> str:
        """The text with stray bytes made readable, at the same offsets."""
        return readable(self.text)

    @cached_property
    def block(self) -> frontmatter.Block | None:
        """Where the frontmatter is, if there is any."""
        return frontmatter.find_block(self.text)

    @property
    def yaml_text(self) -> str:
        return self.text[self.block.start : self.block.end] if self.block else ""

    @property
    def body_start(self) -> int:
        return self.block.body_start if self.block else 0

    @property
    def body(self) -> str:
        """The clean text after the frontmatter."""
        return clean(self.text[self.body_start :])

    @cached_property
    def _parsed(self) -> tuple[dict[str, Any], str | None]:
        if self.block:
            return frontmatter.parse(self.yaml_text)
        unclosed = frontmatter.is_unclosed(self.text)
        return {}, "the frontmatter has no closing `---`" if unclosed else None

    @property
    def meta(self) -> dict[str, Any]:
        """The frontmatter's values. Raises LimitExceeded for a block over the limits."""
        return self._parsed[0]

    @property
    def problem(self) -> str | None:
        """What is wrong with the frontmatter, if anything."""
        return self._parsed[1]

    @cached_property
    def outline(self) -> Outline:
        return read_outline(self.shown, self.document_start)

    @cached_property
    def document_start(self) -> int:
        """Where the body starts, past any frontmatter that a source's document had of its own."""
        start = self.body_start
        if self.text.startswith("---", start) and "text_sha256:" in self.yaml_text:
            own = frontmatter.find_block(self.text[start:])
            return start + own.body_start if own else start
        return start

    @cached_property
    def _properties(self) -> tuple[dict[str, str], int]:
        return read_properties(self.shown, self.body_start)

    def listed_property(self, key: str) -> list[str]:
        """The names in one of Logseq's page properties, such as `tags:: a, [[two words]]`."""
        return items_of(self._properties[0].get(key, ""))

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(map(len, split_lines(self.text)))][:-1]

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds an offset."""
        return max(1, bisect_right(self.line_starts, offset))

    @cached_property
    def _by_lower_key(self) -> dict[str, Any]:
        return {key.lower(): value for key, value in self.meta.items()}

    def has(self, key: str) -> bool:
        """Whether the frontmatter has this lower-case key, in any case."""
        return key in self._by_lower_key

    def get(self, key: str) -> Any:
        """A frontmatter value, in whatever case its key is written."""
        return self._by_lower_key.get(key)

    def get_text(self, *keys: str) -> str:
        """The first of these keys that has a value, as one line."""
        for key in keys:
            if items := _strings(self.get(key)):
                return " ".join(", ".join(items).split())
        return ""

    def get_list(self, *keys: str) -> list[str]:
        """The items under these keys, whether written as a list or with commas."""
        items = []
        for value in map(self.get, keys):
            if isinstance(value, str):
                value = [part.strip(" \"'\\") for part in re.split("[,;]", value.strip("[]"))]
            items += _strings(value)
        return list(dict.fromkeys(items))

    def get_date(self, key: str) -> date | None:
        """The latest date under a key, which may hold a list of `{by, at}` records."""
        value = self.get(key)
        items = value if isinstance(value, list) else [value]
        dates = [parse_date(item.get("at") if isinstance(item, dict) else item) for item in items]
        return max(filter(None, dates), default=None)

    def values_text(self, without: tuple[str, ...]) -> str:
        """The frontmatter's values as one line, but for those of some keys."""
        kept = [value for key, value in self._by_lower_key.items() if key not in without]
        return " ".join(" ".join(_strings(kept, nested=True)).split())

    @property
    def tags(self) -> list[str]:
        """The frontmatter's tags, without `#`, whether listed or parted by commas or spaces."""
        tags = self.get_list("tags", "tag")
        value = self.get("tags") or self.get("tag")
        if isinstance(value, str) and len(tags) == 1 and not value.startswith("["):
            tags = tags[0].split()
        return [tag.lstrip("#") for tag in tags if tag.strip("#")]

    @cached_property
    def aliases(self) -> list[str]:
        """The page's other names, from its frontmatter and from `alias::`."""
        listed = [*self.get_list("aliases", "alias"), *self.listed_property("alias")]
        return list(dict.fromkeys(listed))

    @property
    def declared_title(self) -> str:
        """The frontmatter's `title`, or else that of `title::`."""
        return self.get_text("title") or self._properties[0].get("title", "")

    @property
    def topic(self) -> str:
        """The frontmatter's `topic`, or else its `description` or that of `description::`."""
        return self.get_text("topic", "description") or self._properties[0].get("description", "")

    def title(self, fallback: str) -> str:
        """The declared title, or else the top-level heading that opens the body."""
        return self._title or fallback

    @cached_property
    def _title(self) -> str:
        if declared := self.declared_title:
            return declared
        first = next(iter(self.outline.headings), None)
        if not first or first.level != 1:
            return ""
        if without_module_code(self.text[self._properties[1] : first.start]).strip():
            return ""
        return _HEADING_ID.sub("", first.text)

    @property
    def summary(self) -> str:
        """One line for an index."""
        text = self.get_text("summary") or self.topic
        if not text:
            start = self._properties[1]
            opening = without_module_code(clean(self.text[start : start + 4000]))
            if "<" in opening:
                opening = _COMPONENT.sub("<", opening)
            lines = opening.split("\n")
            prose = (line for line in map(str.strip, lines) if line and not _NOT_PROSE.match(line))
            text = " ".join(next(prose, "").split())
        return shortened(text)


def shortened(text: str, chars: int = _SUMMARY_CHARS) -> str:
    """The text on one line, cut to about this length."""
    text = " ".join(text.split())
    return text if len(text) <= chars else text[:chars].rstrip() + "…"


def _strings(value: Any, *, nested: bool = False) -> list[str]:
    if nested and isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item, nested=nested)]
    if value is None or isinstance(value, dict):
        return []
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    return [text] if text else []

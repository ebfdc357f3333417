"""Material on its way to becoming a source."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from lorewell import limits
from lorewell.errors import LorewellError
from lorewell.sources.byline import Byline

# Text that fits in a page is kept as it is, if laying it out would leave no room for frontmatter.
LARGEST_LAYOUT = limits.PAGE_BYTES - 64 * 1024


class NoText(LorewellError):
    """No text can be had from the material."""

    code = "no_text"


@dataclass(frozen=True)
class Raw:
    """Bytes as they came, before any text is taken from them."""

    origin: str
    name: str
    data: bytes
    media_type: str = ""
    charset: str | None = None


@dataclass(frozen=True)
class Extracted:
    """What a reader got from a document."""

    text: str
    title: str = ""
    whole: str = ""  # all the words in the file, in any order, to tell how much `text` leaves out
    notices: tuple[str, ...] = ()  # what it knows that it couldn't read, as whole sentences
    byline: Byline = field(default_factory=Byline)  # its title comes before `title`


@dataclass(frozen=True)
class Material:
    origin: str
    name: str  # the original's file name, from which the alias is made
    title: str
    text: str
    extractor: str
    original: bytes | None
    inside: str | None = None  # the original's path, if it already lies in the base
    meta: dict[str, Any] = field(default_factory=dict)
    notices: tuple[str, ...] = ()  # of what the text lacks
    renews: str | None = None  # the path of the source whose own original it was read from
    date: str = ""  # the document's own day, month or year
    author: str = ""

    @property
    def sha256(self) -> str:
        """The hash of the original, or of the text if there is none."""
        data = self.text.encode() if self.original is None else self.original
        return hashlib.sha256(data).hexdigest()


def text_hash(body: str) -> str:
    """Hash a source's clean body, so that a checkout with other line ends is no edit."""
    return hashlib.sha256(body.strip("\n").encode()).hexdigest()


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))

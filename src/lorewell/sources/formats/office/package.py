"""The zip archive of XML parts that an Office file is, read within the limits.

Elements and attributes are found by their local names, which Strict and Transitional files share.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.sources.material import Raw

Element: TypeAlias = Any  # lxml has no types

_CHUNK_BYTES = 64 * 1024
_LONGEST_NAME = 1000
_PARSING = {"resolve_entities": False, "remove_comments": True, "remove_pis": True}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Unreadable(Exception):
    """The file is not what its name says, or lacks a part."""


# zipfile raises ValueError for a bad offset or name, and RuntimeError for encryption.
DAMAGE = (
    Unreadable, zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, etree.LxmlError,
)  # fmt: skip


class Relation(NamedTuple):
    kind: str
    target: str  # a part's name, or an address if it is external
    is_external: bool


class Package:
    """An open file. It counts what is unpacked and written, since a part may be used many times."""

    def __init__(self, raw: Raw):
        if raw.data.startswith(_COMPOUND_FILE):
            raise Unreadable("it has a password, or is in the format of Office 97-2003")
        self._origin = raw.origin
        self._zip = zipfile.ZipFile(io.BytesIO(raw.data))
        self._parts = {_key(part.filename): part for part in self._zip.infolist()}
        self._relations: dict[str, dict[str, Relation]] = {}
        self._related: dict[tuple[str, str], list[str]] = {}
        self._unpacked = self._nodes = self._written = 0
        self._remarks: Counter[str] = Counter()

    def main_part(self) -> str:
        for part in self.related("", "officeDocument"):
            return part
        raise Unreadable("it holds no document, presentation or workbook")

    def tree(self, part: str) -> Element:
        """A part's root. Of content that is stored in alternative forms, one is left."""
        parser = etree.XMLParser(**_PARSING)
        for chunk in self._chunks(part):
            self._nodes += _nodes_in(chunk)
            self._check_nodes(self._nodes)
            parser.feed(chunk)
        root = parser.close()
        for alternatives in list(root.iter("{*}AlternateContent")):
            forms = list(alternatives)
            chosen = next(filter(_has_text, forms), forms[-1] if forms else None)
            for form in forms:
                if form is not chosen:
                    form.clear()
        return root

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """The elements with these names, of a part that may be too large to hold."""
        parser = etree.XMLPullParser(tag=[f"{{*}}{name}" for name in names], **_PARSING)
        held = 0
        for chunk in self._chunks(part):
            held += _nodes_in(chunk)
            self._check_nodes(self._nodes + held)
            parser.feed(chunk)
            elements = [element for _, element in parser.read_events()]
            self._nodes += len(elements)  # each may leave a value behind
            yield from elements
            if elements:
                held = 0
                for element in (elements[-1], *elements[-1].iterancestors()):
                    while element.getprevious() is not None:
                        del element.getparent()[0]
        parser.close()

    def relations(self, part: str) -> dict[str, Relation]:
        """What a part refers to, by id."""
        if part not in self._relations:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            listed = self.tree(listing) if _key(listing) in self._parts else ()
            self._relations[part] = {each.get("Id"): _relation(each, folder) for each in listed}
        return self._relations[part]

    def related(self, part: str, kind: str) -> list[str]:
        """The parts of a kind that a part refers to."""
        if (part, kind) not in self._related:
            found = (each.target for each in self.relations(part).values() if each.kind == kind)
            self._related[part, kind] = [target for target in found if _key(target) in self._parts]
        return self._related[part, kind]

    def related_tree(self, part: str, kind: str) -> Element:
        """The root of the first such part, or None."""
        return next(map(self.tree, self.related(part, kind)), None)

    def target(self, part: str, element: Element, name: str = "id") -> str | None:
        """The part that an element refers to. One that is missing is remarked on."""
        relation = self.relations(part).get(attribute(element, name))
        if relation and _key(relation.target) in self._parts:
            return relation.target
        self.remark("Parts that are missing from the file were left out")
        return None

    def address(self, part: str, element: Element) -> str:
        """The address outside the file that an element links to, or ""."""
        relation = self.relations(part).get(attribute(element, "id"))
        return self.counted(relation.target) if relation and relation.is_external else ""

    def counted(self, text: str) -> str:
        """Count a text towards the size of the page, and give it back."""
        self._written += len(text)
        limits.check_page_size(self._written, f"The text of {self._origin}")
        return text

    def remark(self, what: str) -> None:
        self._remarks[what] += 1

    def notices(self) -> tuple[str, ...]:
        """Each remark, with how often it was made."""
        return tuple(f"{what} ({count:,})." for what, count in self._remarks.items())

    def _chunks(self, part: str) -> Iterator[bytes]:
        entry = self._parts.get(_key(part))
        if entry is None:
            raise Unreadable(f"it lacks {part}")
        # Office uses no other method, and zipfile unpacks the others without bounds.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("it is compressed in a way that Office doesn't use")
        self._unpacked += entry.file_size  # zipfile gives no more than this, even if there is more
        if self._unpacked > limits.OFFICE_XML_BYTES:
            raise self._too_large(f"unpacks to over {limits.OFFICE_XML_BYTES >> 20} MB of XML")
        with self._zip.open(entry) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def _check_nodes(self, count: int) -> None:
        if count > limits.OFFICE_XML_NODES:
            raise self._too_large(f"has over {limits.OFFICE_XML_NODES:,} XML tags and attributes")

    def _too_large(self, why: str) -> LimitExceeded:
        return LimitExceeded(
            f"{self._origin} {why}. Nothing was stored.",
            "Save the part that you need, and ingest that.",
            code="page_too_large",
        )


def name_of(element: Element) -> str:
    # An unresolved entity has a function for its tag.
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element, name: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iterchildren(f"{{*}}{name}")


def descendants(element: Element, *names: str) -> Iterator[Element]:
    return iter(()) if element is None else element.iter([f"{{*}}{name}" for name in names])


def child(element: Element, *path: str) -> Element:
    """The first element at a path, or None. Here and below, the element may be None too."""
    for name in path:
        if element is None:
            return None
        element = next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def attribute(element: Element, name: str = "val") -> str:
    """An attribute, or "". One in a namespace goes first: a slide has both `r:id` and `id`."""
    if element is None:
        return ""
    suffix = "}" + name
    key = next((key for key in element.attrib if key.endswith(suffix)), name)
    return str(element.get(key, ""))


def integer(text: str | None, default: int = 0) -> int:
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,10}", text) else default


def text_in(element: Element) -> str:
    return "" if element is None else element.text or ""


def all_words(root: Element) -> str:
    """All the text in a part of a document or slide, whatever holds it."""
    found = descendants(root, "p", "br", "tab", "ptab", "t")
    return "".join(text_in(each) if name_of(each) == "t" else " " for each in found)


def _has_text(form: Element) -> bool:
    return next(descendants(form, "t", "chart", "relIds"), None) is not None


def _relation(element: Element, folder: str) -> Relation:
    target, is_external = element.get("Target", ""), element.get("TargetMode") == "External"
    if not is_external:
        name = target[:_LONGEST_NAME].replace("\\", "/")
        target = posixpath.normpath(posixpath.join("/", folder, name))
    return Relation(element.get("Type", "").rpartition("/")[2], target, is_external)


def _key(part: str) -> str:
    return unquote(part).replace("\\", "/").lstrip("/").lower()


def _nodes_in(chunk: bytes) -> int:
    return chunk.count(b"<") + chunk.count(b"=") + chunk.count(b"&")

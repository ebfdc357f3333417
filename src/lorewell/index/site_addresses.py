"""The addresses that a site generator such as Docusaurus gives to a folder's files."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple

from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown, without_suffix

_CONTENT_ROOT = re.compile(
    r"(?:^|/)(?:(docs|blog|static)|src/pages|versioned_docs/[^/]+"
    r"|i18n/[^/]+/docusaurus-plugin-content-(?:docs/[^/]+|(blog)|pages))/"
)
# A date or a version, such as `2031-03` or `1.2`, is no number for sorting by.
_SORTING_NUMBER = re.compile(r"(?<![^/])\d++(?![-_.]\d) *+[-_.]++ *+(?=[^/])")
_POST_DATE = re.compile(r"(?<![^/])(\d{4})-(\d\d)-(\d\d)-")
_FOLDER_PAGES = ("index", "readme")


class Place(NamedTuple):
    """A file as the folder that its part of the site is made from, and its path below that."""

    root: str
    section: str  # what addresses in that part usually start with
    below: str


@lru_cache(maxsize=4096)
def place_of(path: str) -> Place:
    """Where a file is in a site. A base with no such folder may itself be the `docs`."""
    match = _CONTENT_ROOT.search(path)
    if not match:
        return Place("", "docs", path)
    return Place(path[: match.end()], match[1] or match[2] or "docs", path[match.end() :])


def declared_address(note: Note) -> str:
    """A page's `slug` or `id`, as `/from/the/root` or `./from/its/folder`. Most have none."""
    declared = note.get_text("slug", "id")
    return declared if not declared or declared.startswith("/") else f"./{declared}"


def may_be_renamed(path: str) -> bool:
    """Whether a page's address may end otherwise than its path. This is quick, and most don't."""
    name = without_suffix(path.rpartition("/")[2]).lower()
    return is_markdown(path) and (name[:1].isdigit() or name in _FOLDER_PAGES)


def address_of(path: str, declared: str = "") -> str:
    """A file's address below its content root, without a slash at either end."""
    _, section, below = place_of(path)
    stem = without_suffix(below)
    if stem == below:
        return below
    if section == "blog":
        stem = _POST_DATE.sub(r"\1/\2/\3/", stem)
    folder, name = posixpath.split(_SORTING_NUMBER.sub("", stem))
    if declared:
        start = "" if section == "blog" else folder
        return posixpath.normpath(posixpath.join("/", start, declared)).strip("/")
    if name.lower() in (*_FOLDER_PAGES, posixpath.basename(folder).lower()):
        return folder
    return posixpath.join(folder, name)


def leads_to(source: str, target: str, path: str, declared: str = "") -> bool:
    """Whether a link in `source` is an address of the file at `path`."""
    here, there = place_of(source), place_of(path)
    if target.startswith("@site/"):
        return f"/{path}".endswith(target[5:]) or target == f"@site/docs/{path}"
    address = there.below if is_markdown(target) else address_of(path, declared)
    if target.startswith("/"):
        wanted = target.strip("/")
        return wanted in (address, f"{there.section}/{address}".rstrip("/"))
    if here.root != there.root or is_markdown(target):
        return False
    folder = _SORTING_NUMBER.sub("", posixpath.dirname(here.below))
    return posixpath.normpath(posixpath.join(folder, target)) == (address or ".")


def nearest(source: str, paths: set[str]) -> tuple[str, ...]:
    """Of the files at one address, those of the source's version and language, else the main."""
    own = place_of(source).root

    def distance(path: str) -> tuple[bool, int]:
        root = place_of(path).root
        return root != own, root.count("/")

    least = min(map(distance, paths), default=None)
    return tuple(sorted(path for path in paths if distance(path) == least))


def spelled_like(like: str, path: str) -> str:
    """A file's absolute address, with the section and the last slash if `like` has them."""
    section = f"/{place_of(path).section}/"
    start = section if f"{like}/".startswith(section) else "/"
    return (start + address_of(path)).rstrip("/") + ("/" if like.endswith("/") else "")

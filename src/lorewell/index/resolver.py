"""Where a link leads. No target means broken, several mean ambiguous, and nothing is guessed."""

import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from lorewell.index import site_addresses
from lorewell.notes.links import Style
from lorewell.notes.names import fold, nfc
from lorewell.notes.suffixes import without_suffix
from lorewell.store.layout import Layout

Route = Literal["relative", "pages", "base", "name", "alias", "site"]
"""A target is a path from the linking page, the pages folder or the base, or else a name, or the
address of a page in a site. A title counts as an alias."""

LAST_RESORT = "/"
"""Starts the keys of titles and declared addresses, which never outrank a path."""

Lookup = Callable[[str], list[tuple[str, str]]]
"""From a link key to each file's path, with the alias that has the key or an empty string."""


class Resolution(NamedTuple):
    paths: tuple[str, ...] = ()
    route: Route = "name"


class _Named(NamedTuple):
    written: str
    wanted: str  # folded
    has_steps: bool  # whether it has to be normalised, as with `..`
    files: dict[str, list[str]]  # by folded path
    by_ending: tuple[str, ...]
    by_alias: tuple[str, ...]


@lru_cache(maxsize=4096)
def link_key(target: str) -> str:
    """What a link and its file have in common: the last name, folded, without `.md`."""
    return fold(without_suffix(target.rstrip("/").rpartition("/")[2]))


def file_keys(layout: Layout, path: str) -> set[str]:
    """The keys of the links that may mean a file because of its path."""
    names = [path, *layout.page_names(path)]
    if site_addresses.may_be_renamed(path):
        names.append(site_addresses.address_of(path) or site_addresses.place_of(path).section)
    return set(map(link_key, names))


class Resolver:
    """Resolves links. It remembers what it looks up, so make a new one after a change."""

    def __init__(self, layout: Layout, lookup: Lookup):
        self._layout = layout
        self._lookup = cache(lookup)
        self._named = cache(self._describe)

    def changed(self, moves: dict[str, str], present: dict[str, bool] | None = None) -> "Resolver":
        """A resolver for after some moves, and after files have been made or removed."""
        moves = dict(moves)
        exists = dict.fromkeys(moves, False) | dict.fromkeys(moves.values(), True) | (present or {})
        by_key: dict[str, list[str]] = {}
        for path in exists:
            for key in file_keys(self._layout, path):
                by_key.setdefault(key, []).append(path)

        def lookup(key: str) -> list[tuple[str, str]]:
            known = [(moves.get(p, p) if alias else p, alias) for p, alias in self._lookup(key)]
            known += [(path, "") for path in by_key.get(key, ())]
            return [item for item in dict.fromkeys(known) if exists.get(item[0], True)]

        return Resolver(self._layout, lookup)

    def resolve(self, source: str, style: Style, target: str) -> Resolution:
        """The files that a link in `source` means: by path, address, name, alias or title."""
        if not target:
            return Resolution((source,), "relative")
        folder = source[: source.rfind("/") + 1]
        named = self._named(target)
        for route in _routes(style, target):
            origin = self._origin(route, folder)
            if named.has_steps:
                place = posixpath.normpath(origin + named.written.lstrip("/"))
                found = named.files.get(fold(place))
            else:
                found = named.files.get(_fold_folder(origin) + named.wanted)
            if found:
                return Resolution(_nearest(self._preferred(found, named.written), folder), route)
        if style == "markdown" and (addressed := self._at_address(source, target)):
            return Resolution(addressed, "site")
        if named.by_ending:
            return Resolution(_nearest(named.by_ending, folder), "name")
        if style == "wiki" and not named.by_alias:
            return Resolution(self.only_titled(target), "alias")
        return Resolution(named.by_alias, "alias")

    def only_titled(self, target: str) -> tuple[str, ...]:
        """The pages that have this title, unless a file or an alias has it as its name."""
        named = self._named(target)
        if named.by_ending or named.by_alias or named.wanted in named.files:
            return ()
        titled = self._lookup(LAST_RESORT + link_key(target))
        return tuple(sorted({path for path, title in titled if fold(title) == fold(target)}))

    def _at_address(self, source: str, target: str) -> tuple[str, ...]:
        key = link_key(target)
        known = [(path, "") for path, alias in self._lookup(key) if not alias]
        known += [each for each in self._lookup(LAST_RESORT + key) if each[1][0] in "./"]
        paths = {path for path, at in known if site_addresses.leads_to(source, target, path, at)}
        return site_addresses.nearest(source, paths)

    def _describe(self, target: str) -> _Named:
        """Work out, once for each target, all that doesn't depend on where the link is."""
        written = without_suffix(target)
        wanted, extension = fold(written), target[len(written) :].lower()
        files: dict[str, list[str]] = {}
        aliased, ending = set(), []
        for path, alias in self._lookup(link_key(target)):
            if alias:
                if fold(without_suffix(alias)) == wanted:
                    aliased.add(path)
            elif path.lower().endswith(extension):
                name = fold(without_suffix(path))
                files.setdefault(name, []).append(path)
                if name.endswith("/" + wanted) or wanted in map(
                    fold, self._layout.page_names(path)
                ):
                    ending.append(path)
        is_normal = posixpath.normpath(written) == written
        has_steps = written.startswith("/") or ".." in written or not is_normal
        by_ending = self._preferred(ending, written)
        return _Named(written, wanted, has_steps, files, by_ending, tuple(sorted(aliased)))

    def spellings(self, source: str, path: str, like: str, route: Route) -> Iterator[str]:
        """Ways to write a link from `source` to `path`, those most like the target `like` first."""
        has_extension = without_suffix(like) != like
        if route == "site":
            if like.startswith("/") and not has_extension:
                yield site_addresses.spelled_like(like, path)
            # Every generator follows a relative path to a file, whatever address it gives that.
            yield from self.spellings(source, path, "./.md", "relative")
            return
        if route in ("name", "alias") and not has_extension:
            yield from self._layout.page_names(path)[:1]
        # The second has its extension in any case, which tells `a.mdx` from `a.md`.
        for written in dict.fromkeys((path if has_extension else without_suffix(path), path)):
            yield from self._paths_like(source, written, like, route)

    def _paths_like(self, source: str, written: str, like: str, route: Route) -> Iterator[str]:
        if "/" not in like and route == "name":
            yield posixpath.basename(written)
        for way in dict.fromkeys((route, "pages", "base", "relative")):
            origin = self._origin(way, source[: source.rfind("/") + 1])
            if way == "relative":
                relative = posixpath.relpath(f"/{written}", f"/{origin}")
                if not like.startswith("./") or relative.startswith("../"):
                    yield relative
                yield f"./{relative}"
            elif written.startswith(origin):
                yield ("/" if like.startswith("/") else "") + written[len(origin) :]

    def _origin(self, route: Route, folder: str) -> str:
        if route == "relative":
            return folder
        return "" if route == "base" else self._layout.pages

    def _preferred(self, paths: list[str], written: str) -> tuple[str, ...]:
        """The likeliest of the paths: pages before facts and sources, then the exact case."""
        if len(paths) > 1:
            paths = [path for path in paths if self._layout.kind_of(path) == "page"] or paths
            exact = nfc(written).lstrip("./")
            paths = [p for p in paths if nfc(without_suffix(p)).endswith(exact)] or paths
        return tuple(sorted(paths))


def _nearest(paths: tuple[str, ...], folder: str) -> tuple[str, ...]:
    """Those of the sorted paths that are under the folder, or else all."""
    return paths[bisect_left(paths, folder) : bisect_left(paths, folder + "\U0010ffff")] or paths


_fold_folder = lru_cache(maxsize=4096)(fold)


def _routes(style: Style, target: str) -> tuple[Route, ...]:
    if target.startswith(("./", "../")):
        return ("relative",)
    if target.startswith("/"):
        return ("pages", "base")
    return ("pages", "relative", "base") if style == "wiki" else ("relative", "base", "pages")

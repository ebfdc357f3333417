"""Keeping the relative paths that the resolver doesn't follow: to folders, code and imports."""

import posixpath
import re
from dataclasses import dataclass

from lorewell.notes.links import Edit
from lorewell.notes.note import Note
from lorewell.notes.outline import blank_out, parse_outline

# As MDX's `import a from "./a"`, `import "./a.css"` and `src={require("./a.png")}` name a file.
_MODULE = re.compile(r"""(?:\bfrom |\bimport[ (]|\brequire\()(["'])(\.\.?/[^"'\\\r\n]*+)\1""")
MODULE_SIGNS = ("'./", "'../", '"./', '"../')
"""One of these is in every page that imports a file by a relative path."""


@dataclass(frozen=True)
class RelativePaths:
    """`places` has the new path of each file and folder that moves, and of what stays in one."""

    places: dict[str, str]

    def of_link(self, source: str, target: str) -> str | None:
        """A new target for a markdown link that leads to none of the base's files, if needed."""
        if target.startswith("/"):
            return None
        # Any other may be the name of a page that is still to be written.
        is_path = target.startswith(("./", "../")) or target.endswith("/")
        if is_path or self._joined(source, target) in self.places:
            return self._followed(source, target)
        return None

    def import_edits(self, note: Note, source: str) -> list[Edit]:
        """The edits that keep a page's imports. One in a code sample or in prose is none."""
        if not any(sign in note.text for sign in MODULE_SIGNS):
            return []
        prose = blank_out(note.shown, note.outline.literal)
        samples = parse_outline(note.shown, note.body_start).literal
        return [
            (*match.span(2), path.replace(match[1], f"\\{match[1]}"))
            for match in _MODULE.finditer(blank_out(note.shown, samples), note.body_start)
            if prose[match.start()] == "\0" and (path := self._followed(source, match[2]))
        ]

    def _followed(self, source: str, written: str) -> str | None:
        """The path as it must read after the moves, or None if it may stay."""
        place, wanted = self._place_of(source), self._place_of(self._joined(source, written))
        if self._joined(place, written) == wanted:
            return None
        # Both are set deep enough that a path which leaves the base keeps all of its steps.
        top = "/top" * (wanted.count("..") + 1)
        path = posixpath.relpath(f"{top}/{wanted}", posixpath.dirname(f"{top}/{place}"))
        if written.startswith(".") and not f"{path}/".startswith(("./", "../")):
            path = f"./{path}"
        return f"{path}/" if written.endswith("/") else path

    def _place_of(self, path: str) -> str:
        above = path
        while above and above not in self.places:
            above = above.rpartition("/")[0]
        return self.places[above] + path[len(above) :] if above else path

    @staticmethod
    def _joined(source: str, written: str) -> str:
        return posixpath.normpath(posixpath.join(posixpath.dirname(source), written))

"""Making the anchors of a base's facts, and checking them against the project as it is now."""

import os
import re
from pathlib import Path
from textwrap import dedent

from lorewell.anchors.cache import Cache
from lorewell.anchors.moved_code import Follower, Place
from lorewell.anchors.outline import Outline, file_hash, outline_of
from lorewell.anchors.project import Project
from lorewell.anchors.ref_dates import cited_at, written_between
from lorewell.anchors.refs import Anchor, CodeRef, Unit, parse_ref, stored_anchors
from lorewell.anchors.verdicts import BEST_FIRST, CodeCheck
from lorewell.notes.note import Note
from lorewell.notes.secrets import redact
from lorewell.notes.statement import read_statement
from lorewell.store.homes import PROJECT_BASES
from lorewell.store.store import Store

_SHORT_CHARS = 200
_LIKE_A_FILE = re.compile(r"\w/\w|\.\w+$|[a-z]file$")


class CodeChecker:
    """Makes and checks anchors, for one call on one base. It writes only to the cache."""

    def __init__(self, store: Store, root: Path):
        self._store = store
        self._project = Project(root)
        self._cache = Cache(store.homes.cache / "anchors")

    def check(self, path: str, note: Note) -> list[CodeCheck]:
        """A verdict on each ref of the fact at `path` that cites this project's code."""
        checks = (self.check_ref(path, note, ref) for ref in read_statement(note).refs)
        return [check for check in checks if check]

    def check_ref(self, path: str, note: Note, ref: str) -> CodeCheck | None:
        """The best verdict on a ref's anchors. Peers may each have made one."""
        checks = filter(None, map(self._verdict, self.anchors_of(path, note, ref)))
        return min(checks, key=lambda check: BEST_FIRST.index(check.status), default=None)

    def anchors_of(self, path: str, note: Note, ref: str) -> list[Anchor]:
        """A ref's stored anchors, or else the one that the project's history gives it."""
        cited = self._cited(ref)
        if cited is None:
            return []
        stored = [anchor for anchor in stored_anchors(note) if anchor.ref == ref]
        recovered = None if stored else self._from_history(path, note, ref, cited)
        return [recovered] if recovered else stored

    def has_file(self, ref: str) -> bool:
        """Whether a ref names a readable file of the project."""
        cited = self._cited(ref)
        return cited is not None and self._project.read(cited.path) is not None

    def anchor(self, ref: str) -> Anchor | None:
        """Fingerprint what a ref cites now. None if that is no code of the project."""
        cited = self._cited(ref)
        data = self._project.read(cited.path) if cited else None
        if cited is None or data is None:
            return None
        outline = outline_of(cited.path, data, self._cache)
        return self._anchor(ref, outline, outline.cited_by(cited), data, self._head())

    def follow(self, anchor: Anchor) -> list[Anchor]:
        """New anchors on what is left of the cited code, with refs that say where it is now."""
        cited = self._cited(anchor.ref)
        if cited is None:
            return []
        by_file: dict[str, list[Place]] = {}
        for place in filter(None, self._places(anchor, cited)):
            by_file.setdefault(place.path, []).append(place)
        anchors = []
        for path, places in by_file.items():
            outline, data = places[0].outline, self._project.read(path) or b""
            units = list(dict.fromkeys(place.unit for place in places if place.unit))
            now = _ref_to(cited, path, outline, units)
            ref = anchor.ref if now == cited else str(now)
            anchors.append(
                self._anchor(ref, outline, units or outline.cited_by(now), data, self._head())
            )
        return [each for each in anchors if each]

    def can_check(self, anchor: Anchor) -> bool:
        """Whether an anchor was made in a checkout of this project, and its file may be read."""
        project, cited = self._project, self._cited(anchor.ref)
        if cited is None or project.is_unreadable(cited.path):
            return False
        is_projects_own = any(self._store.root.parent == f / PROJECT_BASES for f in project.folders)
        if is_projects_own or anchor.project in (*project.folder_keys, project.key):
            return True
        commits = project.commits
        return commits is not None and commits.read(anchor.commit, cited.path) is not None

    def _cited(self, ref: str) -> CodeRef | None:
        """Parse a ref. An absolute path counts if it lies in the project."""
        return parse_ref(ref.removeprefix("file://").removeprefix(f"{self._project.root}{os.sep}"))

    def _head(self) -> str:
        return self._project.commits.head if self._project.commits else ""

    def _anchor(
        self, ref: str, outline: Outline, units: list[Unit], data: bytes, commit: str
    ) -> Anchor | None:
        parts = tuple(dict.fromkeys(map(outline.part_for, units)))
        return Anchor(ref, parts, file_hash(data), self._project.key, commit) if parts else None

    def _from_history(self, path: str, note: Note, ref: str, cited: CodeRef) -> Anchor | None:
        if not (_LIKE_A_FILE.search(cited.path) or self.has_file(ref)) or not self._head():
            return None
        # Finding the op takes a walk through the base's history, which the dates often spare.
        if period := written_between(note):
            first, last = (self._anchor_at(moment, ref, cited) for moment in period)
            if first and last and first.parts == last.parts:
                return first
        key = f"cited {self._store.root} {path} {ref} {note.text}"
        moment = self._cache.get(key, lambda: cited_at(self._store, path, note, ref))
        return self._anchor_at(moment, ref, cited)

    def _anchor_at(self, moment: int, ref: str, cited: CodeRef) -> Anchor | None:
        """The anchor that a ref would have got at a time, going by the project's commits."""
        commits = self._project.commits
        if commits is None:
            return None
        key = f"commits {self._project.root} {commits.head} {moment}"
        for commit in self._cache.get(key, lambda: commits.around(moment)):
            if (data := commits.read(commit, cited.path)) is not None:
                outline = outline_of(cited.path, data, self._cache)
                if anchor := self._anchor(ref, outline, outline.cited_by(cited), data, commit):
                    return anchor
        return None

    def _places(self, anchor: Anchor, cited: CodeRef) -> list[Place | None]:
        follower = Follower(self._project, self._cache, cited.path, anchor.commit)
        return [follower.find(part) for part in anchor.parts]

    def _verdict(self, anchor: Anchor) -> CodeCheck | None:
        cited = self._cited(anchor.ref)
        if cited is None:
            return None
        data = self._project.read(cited.path)
        if data is not None and file_hash(data) == anchor.file:
            return CodeCheck(anchor.ref, "current")
        if not self.can_check(anchor):
            return None
        places = self._places(anchor, cited)
        if not any(places):
            return CodeCheck(anchor.ref, "gone")
        moved = None
        for part, place in zip(anchor.parts, places, strict=True):
            if place is None:
                return CodeCheck(anchor.ref, "changed")
            name = place.unit.name if place.unit and place.unit.is_definition else ""
            has_moved = place.path != cited.path or name not in ("", part.name)
            at = str(CodeRef(place.path, name)) if has_moved else None
            if place.unit is None or place.unit.fingerprint != part.fingerprint:
                return CodeCheck(anchor.ref, "changed", at, self._short_text(place))
            moved = moved or at
        return CodeCheck(anchor.ref, "moved" if moved else "current", moved)

    def _short_text(self, place: Place) -> str | None:
        text = dedent(place.outline.text_of(place.unit)).strip() if place.unit else ""
        if not text or len(" ".join(text.split())) > _SHORT_CHARS:
            return None
        return None if self._project.is_private(place.path) else redact(text)


def _ref_to(old: CodeRef, path: str, outline: Outline, units: list[Unit]) -> CodeRef:
    """The ref as it was written, if that still leads to the units; or else one that does."""
    same = CodeRef(path, old.name, old.lines)
    cited = outline.cited_by(same)
    if cited and all(unit in cited for unit in units):
        return same
    if not units or not units[0].name:
        return CodeRef(path)
    if len({unit.name for unit in units}) == 1 and units[0].is_definition:
        return CodeRef(path, units[0].name)
    return CodeRef(path, lines=(min(u.first for u in units), max(u.last for u in units)))

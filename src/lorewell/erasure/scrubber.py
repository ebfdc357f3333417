"""What each version of a file, and each commit message, becomes once a target is erased."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from pathlib import PurePosixPath

from lorewell.erasure.graph import Graph, Version
from lorewell.erasure.phrases import Phrases, cut_short
from lorewell.erasure.target import Target
from lorewell.errors import LorewellError
from lorewell.notes import splice
from lorewell.notes.encoding import decode, split_lines
from lorewell.notes.note import Note
from lorewell.sources.material import text_hash
from lorewell.store.history import Commit
from lorewell.store.layout import POLICY, SIGNERS, Layout

_AN_ERASED_NOTE = "an erased note"
_TELLING_CHARS = 24
_TRAILER = re.compile(r"Lorewell-(\w+): ")


class Scrubber:
    """Works out what each version becomes, and widens the target by names that hold part of it.

    `edits` has the new content of each version that changes or is renamed, or None if it goes.
    """

    def __init__(self, graph: Graph, layout: Layout, target: Target):
        self.graph, self.layout, self.target = graph, layout, target
        self.phrases = Phrases(target.markers)
        self.originals: set[str] = set()  # with those that are too large for history
        holding = self._holding()
        if self._widen(holding):
            self.phrases = Phrases(target.markers)
            holding = self._holding()
        self.edits = {each: self.scrubbed(each.path, self._read(each)) for each in holding}
        notes = {version for version in target.removed if layout.kind_of(version.path)}
        self.removed_paths = {version.path for version in notes}
        for version in graph.lineage(notes) - target.removed:
            self.edits[version] = self._only_new_lines(version, notes)
            self.removed_paths.add(version.path)
        self.edits |= dict.fromkeys(target.removed & graph.versions.keys())
        for version in list(self.edits):
            if layout.kind_of(version.path) == "source":
                self._remove_original(version)
        self._forget_removed_originals()

    def path(self, path: str) -> str:
        """What a path becomes."""
        return self.phrases.scrub(path)

    def holds(self, path: str, data: bytes) -> bool:
        """Whether a file's content has any of the target's texts."""
        if self._is_text(path, data):
            return self.phrases.are_in(decode(data)[0])
        return self.phrases.are_in_bytes(data)

    def scrubbed(self, path: str, data: bytes) -> bytes | None:
        """What a file's content becomes, or None if it can't be edited safely, like a PDF."""
        if not self.holds(path, data):
            return data
        if not self._is_text(path, data):
            return None
        note = Note.from_bytes(data)
        scrubbed = Note(self.phrases.scrub(note.text), note.form)
        if self.layout.kind_of(path) == "source":
            with suppress(LorewellError):  # its frontmatter is over a limit, or can't be edited
                scrubbed = _without_original(note, scrubbed)
        return note.form.encode(scrubbed.text)

    def message(self, commit: Commit, message: str) -> str:
        """What a commit's message becomes. Its operation and its trailers' keys always stay."""
        subject, *lines = message.split("\n")
        prefix = f"{commit.intent.operation}: "
        prefix = prefix if subject.startswith(prefix) else ""
        subject = subject.removeprefix(prefix)
        changes = [c for c in self.graph.changes[commit.op] if self.layout.kind_of(c.path)]
        gone = [
            change.path
            for change in changes
            if Version(change.path, change.new or change.old or "") in self.target.removed
        ]
        if gone and len(gone) == len(changes):
            subject = _AN_ERASED_NOTE
            kept = ("Lorewell-Operation", "Lorewell-Run", "Lorewell-Undoes")
            lines = [line for line in lines if not line or line.startswith(kept)]
        for path in gone:
            for name in (self.layout.id_of(path), PurePosixPath(path).stem):
                subject = re.sub(rf"(?<!\S){re.escape(name)}(?!\S)", _AN_ERASED_NOTE, subject)
        lines = [self._line(line) for line in lines if not self._is_move_of_removed(line)]
        return "\n".join([prefix + self.phrases.scrub(subject), *lines])

    def _line(self, line: str) -> str:
        trailer = _TRAILER.match(line)
        if trailer and trailer[1] == "Operation":
            return line
        start = trailer.end() if trailer else 0
        return line[:start] + self.phrases.scrub(line[start:])

    def _is_move_of_removed(self, line: str) -> bool:
        paths = re.findall(r'"([^"]+)"', line) if _TRAILER.match(line) else []
        return bool(paths) and self.removed_paths.issuperset(paths)

    def _holding(self) -> list[Version]:
        if not self.target.markers:
            return []
        return [
            version
            for version in self.graph.versions
            if version.path not in (SIGNERS, POLICY)  # changing them would break their seal
            if self.phrases.are_in(version.path) or self.holds(version.path, self._read(version))
        ]

    def _widen(self, holding: list[Version]) -> bool:
        known = list(self.target.markers)
        by_new_path = defaultdict(set)
        for version in holding:
            by_new_path[self.path(version.path)].add(version.path)
            if self.layout.kind_of(version.path):
                name, text = PurePosixPath(version.path).stem, decode(self._read(version))[0]
                for part in [part for each in known for part in cut_short(each, name, text)]:
                    self.target.add_text(part)
        # Two files that spell the text differently must not end up with one name.
        colliding = (sorted(paths) for paths in by_new_path.values() if len(paths) > 1)
        for path in chain.from_iterable(colliding):
            for spelling in self.phrases.found_in(path):
                self.target.add_text(spelling)
        return len(self.target.markers) > len(known)

    def _remove_original(self, source: Version) -> None:
        """Remove a changed source's original, where no search could be sure to find the text."""
        with suppress(LorewellError):
            name = Note.from_bytes(self._read(source)).get_text("original")
            if name and self.edits[source] != self._read(source):
                path = self.layout.originals_folder(source.path) + name
                self.originals.add(path)
                if blob := self.graph.repository.blob_at(self.graph.versions[source], path):
                    self.edits[Version(path, blob)] = None

    def _forget_removed_originals(self) -> None:
        """Unlink sources from originals that alone had the text, as in a PDF's properties."""
        gone = {version for version, data in self.edits.items() if data is None}
        folders = {f"{PurePosixPath(version.path).parent}/" for version in gone}
        for source, op in self.graph.versions.items():
            if source in self.edits or self.layout.kind_of(source.path) != "source":
                continue
            if (folder := self.layout.originals_folder(source.path)) in folders:
                with suppress(LorewellError):
                    note = Note.from_bytes(self._read(source))
                    path = folder + note.get_text("original")
                    if Version(path, self.graph.repository.blob_at(op, path) or "") in gone:
                        self.edits[source] = note.form.encode(_without_original(note, note).text)

    def _only_new_lines(self, version: Version, removed: set[Version]) -> bytes | None:
        """What a peer added to a note before it knew of the erasure. An edited line isn't new."""
        erased = self.graph.lineage([version]) & removed
        texts = (decode(self._read(each))[0] for each in erased & self.graph.versions.keys())
        known = {line.strip() for text in texts for line in split_lines(text)}
        note = Note.from_bytes(self._read(version))
        lines = split_lines(note.text[note.body_start :])
        replaced = known - {line.strip() for line in split_lines(note.text)}
        kept = _not_made_from(replaced, [line for line in lines if line.strip() not in known])
        text = self.phrases.scrub("".join(kept))
        return note.form.encode(text) if text.strip() else None

    def _is_text(self, path: str, data: bytes) -> bool:
        if self.layout.kind_of(path):
            return True
        is_original = path.startswith(self.layout.sources)
        return not is_original and b"\0" not in data and not data.startswith(b"%PDF")

    def _read(self, version: Version) -> bytes:
        return self.graph.repository.read_blob(version.blob)


def _not_made_from(replaced: set[str], lines: list[str]) -> Iterator[str]:
    """Leaves out what edits or rewraps a replaced line. Of a line that grew, the new part stays."""
    telling = [old for old in replaced if len(old) >= _TELLING_CHARS]
    for line in lines:
        for old in sorted(telling, key=len, reverse=True):
            line = line.replace(old, "").lstrip(" ") if old in line else line
        new = line.strip()
        starts = range(max(len(new) - _TELLING_CHARS, 0) + 1)
        pieces = [new[start : start + _TELLING_CHARS] for start in starts]
        is_rewrapped = any(piece in old for old in replaced for piece in pieces)
        if new and not is_rewrapped and not get_close_matches(new, replaced, 1):
            yield line


def _without_original(source: Note, scrubbed: Note) -> Note:
    """Drop a source's original and old hashes, against which a guess could be checked."""
    if source.get_text("text_sha256") == text_hash(source.body):
        scrubbed = splice.set_meta(scrubbed, "text_sha256", text_hash(scrubbed.body))
    if source.get_text("origin").startswith("text:"):
        scrubbed = splice.remove_meta(scrubbed, "origin")
    return splice.remove_meta(splice.remove_meta(scrubbed, "sha256"), "original")

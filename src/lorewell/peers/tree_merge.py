"""Merging a peer's tree with main's. It always succeeds, and gives the same whoever does it.

That sameness is what lets `sync` and `promote` merge the same two commits at the same time.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count

from lorewell import limits
from lorewell.errors import LimitExceeded, LorewellError
from lorewell.facts.clashes import Clash, deletion_clash
from lorewell.index.resolver import Resolver, file_keys
from lorewell.notes.merge import merge
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.suffixes import is_markdown
from lorewell.peers import note_merge
from lorewell.peers.peer import Peer
from lorewell.peers.returned_lines import returned_twice, without_repeats
from lorewell.peers.sides import Moves, Side, read_side, revived_twice
from lorewell.store.files import blob_hash
from lorewell.store.foreign import THCLAWS_CATALOG
from lorewell.store.layout import MANIFEST, alias_of
from lorewell.store.ops import Intent
from lorewell.wiki.canvases import is_own_canvas
from lorewell.wiki.relinker import Relinker, follows_moves, with_sources_renamed


@dataclass
class TreeMerge:
    """The outcome of a merge. `files` has the result for each path that either side changed."""

    files: dict[str, str | None] = field(default_factory=dict)
    clashes: list[Clash] = field(default_factory=list)
    main_moves: dict[str, str] = field(default_factory=dict)  # how main's files move
    peer_moves: dict[str, str] = field(default_factory=dict)
    revived: dict[str, str] = field(default_factory=dict)
    unsafe: list[str] = field(default_factory=list)

    def described(self, intent: Intent) -> Intent:
        """Add the merge's moves to the intent of a commit on top of main."""
        return replace(
            intent, moves=self.main_moves, incoming=self.peer_moves, revived=self.revived
        )


@dataclass
class _File:
    """One file's versions: each side's path and blob, where that side has it."""

    place: str
    base: str | None = None
    main: tuple[str, str] | None = None
    peer: tuple[str, str] | None = None
    was: str = ""  # its path in the ancestor


def merge_from(
    peer: Peer, base: str | None, main: str, branch: str, *, keep_all: bool = False
) -> TreeMerge:
    """Merge two commits from a given ancestor. With `keep_all`, main's deletions are ignored."""
    ours, theirs = (read_side(peer.tracer, base, op) for op in (main, branch))
    return _Merging(peer, base, ours, theirs, keep_all=keep_all).run()


class _Merging:
    def __init__(self, peer: Peer, base: str | None, main: Side, branch: Side, *, keep_all: bool):
        self._repository, self._history = peer.repository, peer.history
        self._base = base or ""
        self._base_moves: dict[str, str] = {}
        self._layout = peer.wiki.layout
        twice = revived_twice(peer.tracer, base, main, branch) if base else {}
        self._twice = {a: b for a, b in twice.items() if self._layout.kind_of(a) == "page"}
        self._main = replace(main, revived=frozenset(self._twice))
        self._peer = replace(branch, revived=frozenset(self._twice.values()))
        self._keep_all = keep_all
        self._read = cache(peer.repository.read_blob)
        self._resolver = cache(self._resolver_of)
        self._result = TreeMerge(unsafe=main.unsafe + branch.unsafe)

    def run(self) -> TreeMerge:
        result = self._result
        files = self._separated([*self._older_files(), *self._new_files()])
        result.main_moves = {f.main[0]: f.place for f in files if f.main and f.main[0] != f.place}
        result.peer_moves = {f.peer[0]: f.place for f in files if f.peer and f.peer[0] != f.place}
        self._base_moves = {f.was: f.place for f in files if f.base and f.was != f.place}
        result.files = dict.fromkeys([*self._main.files, *self._peer.files])
        with self._repository.in_bulk(len(result.main_moves) + len(result.peer_moves)):
            for file in files:
                result.files[file.place] = self._merged(file) or result.files.get(file.place)
        result.clashes += self._copies(files)
        for clash in result.clashes:
            result.files[clash.file(self._layout)] = self._repository.write_blob(clash.to_bytes())
        return result

    def _older_files(self) -> list[_File]:
        files = []
        for path, base in sorted((self._main.before | self._peer.before).items()):
            if base is None:
                continue
            main, peer = (
                side.place_of(path) if path in side.files else (path, base)
                for side in (self._main, self._peer)
            )
            if main[1] is None and (self._keep_all or path == MANIFEST):
                main = (path, base)
            if peer[1] is None and path == MANIFEST:
                peer = (path, base)
            ours, theirs = ((place, blob) if blob else None for place, blob in (main, peer))
            file = _File(main[0] if main[0] != path else peer[0], base, ours, theirs, path)
            is_rewritten = ours and theirs and base not in (main[1], peer[1])
            files += self._paired(file) if is_rewritten else [file]
        return files

    def _new_files(self) -> list[_File]:
        ours, theirs = dict(self._main.added), dict(self._peer.added)
        files: list[_File] = []
        for path, other in self._twice.items():
            if other in theirs:
                both = _File(path, None, (path, ours.pop(path)), (other, theirs.pop(other)))
                files += self._paired(both)
        # Sources come first, since their originals and stubs go where they go.
        paths = sorted({*ours, *theirs}, key=lambda p: (self._layout.kind_of(p) != "source", p))
        for path in paths:
            main, peer = ((path, side[path]) if path in side else None for side in (ours, theirs))
            file = _File(path, None, main, peer)
            files += self._paired(file) if file.main and file.peer else [file]
        return files

    def _paired(self, file: _File) -> list[_File]:
        """One file that both sides wrote, or two if they are different things under one name."""
        assert file.main and file.peer
        kind, is_new = self._layout.kind_of(file.place), file.base is None
        if file.main[1] == file.peer[1]:
            return [file]
        main, peer = self._read(file.main[1]), self._read(file.peer[1])
        try:
            if kind == "source":
                base = self._read(file.base) if file.base else None
                is_one = note_merge.is_one_source(base, main, peer)
            elif kind == "fact":
                is_one = not is_new or note_merge.is_same_claim(main, peer)
            elif is_own_canvas(self._layout, file.place):
                is_one = self._only_followed_moves(file)
            else:
                is_one = bool(kind) or self._is_text(file)
        except LimitExceeded:
            is_one = False
        if is_one and max(len(main), len(peer)) <= limits.PAGE_BYTES // 2:
            return [file]
        return [
            _File(file.place, None, file.main, None, file.was),
            _File(file.place, None, None, file.peer, file.was),
        ]

    def _only_followed_moves(self, file: _File) -> bool:
        """Whether one side only made the file's links follow that side's moves."""
        return file.base is not None and any(
            own and own[1] == self._relinked((file.was, file.base), self._base, side.moves)
            for own, side in ((file.main, self._main), (file.peer, self._peer))
        )

    def _is_text(self, file: _File) -> bool:
        """Whether a file merges by lines. A drawing or data might merge cleanly, yet not open."""
        layout = self._layout
        is_ours = file.place in (*layout.support_files, layout.events, layout.ontology)
        is_ours = is_ours or layout.is_ledger(file.place)
        is_prose = is_markdown(file.place) and not self._is_original(file)
        return is_ours or is_prose or file.place.startswith(layout.conflicts)

    def _copies(self, files: list[_File]) -> list[Clash]:
        """A clash for each file that has become two. Two new files need nobody's decision."""
        halves = [f for f in files if f.was and not f.base]
        copies = {f.was: f.place for f in halves if f.peer}
        return [
            Clash(file.place, "copy", file.place, copies[file.was])
            for file in halves
            if file.main and (self._layout.kind_of(file.place) or not self._is_original(file))
        ]

    def _is_original(self, file: _File) -> bool:
        return file.place.startswith(self._layout.sources)

    def _separated(self, files: list[_File]) -> list[_File]:
        """Give a free name to each file that would share one, on any system, with another."""
        present = [file for file in files if self._survives(file)]
        folders = {
            fold(file.place[:end])
            for file in present
            for end, character in enumerate(file.place)
            if character == "/"
        }
        holders: dict[str, _File] = {}
        renamed: dict[str, str] = {}
        for file in sorted(present, key=lambda f: (not f.main, self._is_dependent(f), f.place)):
            file.place = self._following(file, renamed)
            other = holders.get(fold(file.place))
            # One side may well have had both spellings all along.
            is_old_pair = other and other.place != file.place and other.peer and file.peer
            is_old_pair = is_old_pair or (other and other.place != file.place and file.main)
            if (other and not is_old_pair) or fold(file.place) in folders:
                wanted, file.place = file.place, self._free_name(file, holders)
                renamed[wanted] = file.place
            holders[fold(file.place)] = file
        return present + self._parted_stubs(present, renamed)

    def _is_dependent(self, file: _File) -> bool:
        return self._layout.kind_of(file.place) != "source"

    def _following(self, file: _File, renamed: dict[str, str]) -> str:
        """The place of a file, which for an original follows its renamed source."""
        if file.main:
            return file.place
        for old, new in renamed.items():
            folder = self._layout.packet_folder(old)
            if self._layout.kind_of(old) == "source" and file.place.startswith(folder):
                return self._layout.packet_folder(new) + file.place.removeprefix(folder)
        return file.place

    def _parted_stubs(self, files: list[_File], renamed: dict[str, str]) -> list[_File]:
        """Split the page that two sources under one alias share, and return the peer's halves."""
        stubs = {
            f"{self._layout.stubs}{alias_of(old)}.md": f"{self._layout.stubs}{alias_of(new)}.md"
            for old, new in renamed.items()
            if self._layout.kind_of(old) == "source"
        }
        parted = []
        for file in files:
            if file.place in stubs and file.base is None and file.main and file.peer:
                parted.append(_File(stubs[file.place], None, None, file.peer))
                file.peer = None
        return parted

    def _free_name(self, file: _File, holders: dict[str, _File]) -> str:
        blob = (file.peer or file.main or ("", ""))[1]
        if file.base and not (file.main and file.peer):
            # Peers that each bring back one deleted file must agree on its name, or it is two.
            blob = blob_hash(file.was.encode())
        folder, slash, name = file.place.rpartition("/")
        stem, dot, suffix = name.rpartition(".") if "." in name[1:] else (name, "", "")
        if self._layout.numbers_sources and self._layout.kind_of(file.place) == "source":
            # A packet is named by its folder.
            (folder, slash, stem), dot, suffix = folder.rpartition("/"), "/", name
        for size in count(6):
            place = f"{folder}{slash}{stem}-{blob[:size]}{'x' * (size - 40)}{dot}{suffix}"
            is_known = any(self._repository.blob_at(s.op, place) for s in (self._main, self._peer))
            if fold(place) not in holders and not is_known:
                break
        return place

    def _survives(self, file: _File) -> bool:
        """Whether the file is in the result. An edit outweighs a deletion."""
        left = file.main or file.peer
        if file.base is None or left is None or (file.main and file.peer):
            return left is not None
        if left[1] == file.base or file.place.startswith(self._layout.conflicts):
            return False
        moves = (self._main if file.main else self._peer).moves
        if left[1] == self._relinked((file.was, file.base), self._base, moves):
            return False  # its links followed a move, and that is all
        is_fact = self._layout.kind_of(file.place) == "fact"
        return not (is_fact and note_merge.is_bookkeeping(*map(self._read, (file.base, left[1]))))

    def _merged(self, file: _File) -> str | None:
        main = self._version(file.main, self._main, self._result.main_moves)
        peer = self._version(file.peer, self._peer, self._result.peer_moves)
        if not (main and peer):
            if file.base and (left := file.main or file.peer):
                self._result.revived[left[0]] = file.place
            if file.base and not self._was_subsumed(file):
                data = self._read(main or peer or "")
                is_text = self._layout.kind_of(file.place) or self._is_text(file)
                text = Note.from_bytes(data).body[:2000] if is_text else "(edited)"
                self._result.clashes.append(deletion_clash(file.place, text, by_main=not main))
            return main or peer
        base = file.base
        if base and base not in (main, peer):
            # Or a link that has followed a move would clash with an edit to its sentence.
            base = self._relinked((file.was, base), self._base, self._base_moves)
        if base in (main, peer):
            return peer if main == base else main
        old = self._read(base) if base else None
        data = self._merged_text(file.place, old, self._read(main), self._read(peer))
        if self._base and self._layout.kind_of(file.place) == "page":
            tips, sides = (self._peer.op, self._main.op), (self._read(main), self._read(peer))
            if surplus := returned_twice(self._repository, self._base, tips, sides, data):
                data, clashes = without_repeats(file.place, data, sides[0], surplus)
                self._result.clashes += clashes
        return self._repository.write_blob(data)

    def _was_subsumed(self, file: _File) -> bool:
        """Whether a fact went only by being merged, and so needs no clash: it is merged again."""
        if self._layout.kind_of(file.place) != "fact":
            return False
        side = self._peer if file.main else self._main
        last = next((commit for commit, _ in self._history.commits_of(file.was, side.op)), None)
        return last is not None and last.intent.operation == "subsume"

    def _merged_text(self, path: str, base: bytes | None, main: bytes, peer: bytes) -> bytes:
        layout, kind = self._layout, self._layout.kind_of(path)
        is_record = path.startswith(layout.conflicts) and path.endswith(".json")
        # Two equal appends to a page are two events. Anything else that is equal is one change.
        if kind == "source":
            return note_merge.merge_source(base, main, peer)
        if is_record or (main == peer and (kind != "page" or base is None)):
            return main
        if path in (MANIFEST, layout.ontology):
            merged = note_merge.merge_settings(path, base, main, peer)
            if merged is None and (base or path != MANIFEST):
                texts = (Note.from_bytes(data).cleaned().text for data in (main, peer))
                self._result.clashes.append(Clash(path, "file", *texts))
            return merged or main
        if path == THCLAWS_CATALOG and layout.is_ledger(path):
            return note_merge.merge_catalog(base, main, peer)
        is_note = kind or path == layout.schema or path.startswith(layout.templates)
        if base is None and not is_note:
            return merge(b"", main, peer).data  # a log, to which both sides added
        data, clashes = note_merge.merge_note(path, base, main, peer, is_fact=kind == "fact")
        self._result.clashes += clashes
        return data

    def _version(self, own: tuple[str, str] | None, side: Side, moves: Moves) -> str | None:
        """One side's blob, with its links following the moves that the side didn't know of."""
        return self._relinked(own, side.op, moves if own[0] in side.files else {}) if own else None

    def _relinked(self, version: tuple[str, str], op: str, moves: Moves) -> str:
        path, blob = version
        if not moves or not follows_moves(self._layout, path):
            return blob
        before, data = self._resolver(op), self._read(blob)
        aliases = {
            alias_of(old): alias_of(new)
            for old, new in moves.items()
            if self._layout.kind_of(old) == "source"
        }
        with suppress(LorewellError):  # lint reports a link that can't be made to follow
            data = Relinker(moves, before, before.changed(moves)).rewrite(data, path)
            if self._layout.kind_of(path):
                data = with_sources_renamed(data, aliases)
        return blob if data == self._read(blob) else self._repository.write_blob(data)

    def _resolver_of(self, op: str) -> Resolver:
        names = defaultdict(list)
        for change in self._repository.changes(None, op):
            for key in file_keys(self._layout, change.path):
                names[key].append((change.path, ""))
        return Resolver(self._layout, lambda key: names.get(key, []))

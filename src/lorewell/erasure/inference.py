"""Working out what another peer erased, from how its commits differ from our copies of them.

It finds the files that went whole, and the texts whose envelopes this clone can't open because it
has missed an earlier erasure too.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from os.path import commonprefix

from lorewell.erasure.graph import Version
from lorewell.erasure.phrases import MARKER, SHORTEST_BYTES, Phrases, plain_forms
from lorewell.erasure.target import Target
from lorewell.notes.encoding import clean, decode
from lorewell.store.ops import FileChange
from lorewell.store.repository import Repository

_MOST_GUESSES = 200
_ABOUT_THE_ORIGINAL = re.compile(
    r"^(?:(?:text_sha256|sha256|original): |origin: .?text:).*\n", re.MULTILINE
)


class Inference:
    def __init__(self, repository: Repository, target: Target):
        self._repository, self._target = repository, target
        self._phrases = Phrases(target.markers)
        self._known = set(target.markers)

    def learn_from(self, pairs: Iterable[tuple[str, str]]) -> None:
        """Add to the target what pairs of commits show: each as we have it, and as it is now."""
        repository, pairs = self._repository, list(pairs)
        edits: dict[FileChange, None] = {}
        gone_and_added: list[tuple[dict[str, str], list[FileChange]]] = []
        for old, new in pairs:
            changes = repository.changes(old, new)
            edits |= {change: None for change in changes if change.old and change.new}
            gone = {change.path: change.old for change in changes if change.old and not change.new}
            each = gone, [change for change in changes if change.old is None]
            if not gone_and_added or gone_and_added[-1] != each:
                gone_and_added.append(each)
        # Where two markers stand side by side, another file may show where the first text ends.
        for may_guess in (False, True):
            for change in edits:
                old, new = self._text(change.old or ""), self._text(change.new or "")
                self._learn(old, new, may_guess=may_guess)
        self._learn_renames(gone_and_added)
        for pair in pairs:
            self._learn(*(clean(decode(repository.commit(op).raw_message)[0]) for op in pair))

    def add_plain_forms(self, record: str) -> None:
        """Add the other spellings of each inferred text, but for those that main still has."""
        markers = self._target.markers
        forms = {
            form: marker
            for text, marker in markers.items()
            if text not in self._known
            for form in plain_forms(text)
            if self._phrases.scrub(form) != marker
        }
        if not forms:
            return
        left = Phrases(forms)
        for change in self._repository.changes(None, record):
            if left.are_in(text := self._text(change.new or "")):
                forms = {f: m for f, m in forms.items() if not Phrases({f: m}).are_in(text)}
        self._target.markers = forms | markers

    def _learn_renames(self, gone_and_added: list[tuple[dict[str, str], list[FileChange]]]) -> None:
        """Match each new name with one file that is gone. The others were erased whole."""
        old_paths: dict[str, str] = {}
        renamed: set[Version] = set()
        vanished: set[Version] = set()
        for gone, added in gone_and_added:
            vanished.update(Version(*each) for each in gone.items())
            for change in added:
                path = old_paths.get(change.path)
                path = path if path in gone else self._likeliest_origin(gone, change)
                if path:
                    old_paths[change.path], version = path, Version(path, gone[path])
                    if version not in renamed and self._is_renamed(version, change):
                        renamed.add(version)
        self._target.removed |= vanished - renamed

    def _likeliest_origin(self, gone: dict[str, str], added: FileChange) -> str | None:
        """The file that a new one was, by the fewest guesses: a bare marker could be any."""
        costs = {}
        for path in (path for path in gone if _could_become(path, added.path)):
            trial = Inference(self._repository, Target(dict(self._target.markers)))
            if trial._is_renamed(Version(path, gone[path]), added):
                guesses = trial._target.markers.keys() - self._target.markers.keys()
                costs[path] = len(guesses), sum(map(len, guesses))
        return min(costs, key=costs.__getitem__, default=None)

    def _is_renamed(self, version: Version, added: FileChange) -> bool:
        old, new = self._text(version.blob), self._text(added.new or "")
        if not _could_become(old, new):
            return False
        self._learn(old, new)
        self._learn(version.path, added.path)
        return self._phrases.scrub(version.path) == added.path

    def _learn(self, old: str, new: str, *, may_guess: bool = True) -> None:
        """Explain one marker after another, by the text that accounts for most of what follows."""

        def agreement(markers: dict[str, str]) -> int:
            return _parting(Phrases(markers).scrub(old), new)

        while (scrubbed := self._phrases.scrub(old)) != new:
            agreed = _parting(scrubbed, new)
            guesses = [
                self._target.markers | {self._unmarked(text): marker}
                for text, marker in _guesses(scrubbed, new, agreed)
            ]
            scores = [agreement(guess) for guess in guesses]
            most = max(scores, default=0)
            if most <= agreed or (scores.count(most) > 1 and not may_guess):
                return
            best = guesses[scores.index(most)]
            self._target.markers, self._phrases = best, Phrases(best)

    def _unmarked(self, text: str) -> str:
        """Put known texts back for their markers, which a later erasure may have taken in."""
        texts = {marker: known for known, marker in self._target.markers.items()}
        return MARKER.sub(lambda match: texts.get(match[0], match[0]), text)

    def _text(self, blob: str) -> str:
        text = clean(decode(self._repository.read_blob(blob))[0])
        return _ABOUT_THE_ORIGINAL.sub("", text)


def _parting(first: str, second: str) -> int:
    """Where two texts first differ. To share the first letters of a marker is chance."""
    same = len(commonprefix([first, second]))  # noqa: RUF071 (these are not paths)
    return next((m.start() for m in MARKER.finditer(second) if m.start() < same < m.end()), same)


def _guesses(old: str, new: str, parting: int) -> Iterator[tuple[str, str]]:
    """What the marker at which two texts part may stand for."""
    marker = next((m for m in MARKER.finditer(new) if m.start() <= parting < m.end()), None)
    if marker is None:
        return
    if following := MARKER.search(new, marker.end()):
        between = re.compile(f"(?={re.escape(new[marker.end() : following.start()])})")
        ends = [m.start() for m in islice(between.finditer(old, marker.start()), _MOST_GUESSES)]
    else:
        rest = new[marker.end() :]
        ends = [len(old) - len(rest)] if old.endswith(rest) else []
    texts = (old[marker.start() : end] for end in ends)
    yield from ((text, marker[0]) for text in texts if len(text.strip().encode()) >= SHORTEST_BYTES)


def _could_become(old: str, new: str) -> bool:
    """Whether `new` is `old` with markers in place of some of it."""
    first, *rest = MARKER.split(new)
    if not rest:
        return old == new
    position = len(first)
    for piece in rest[:-1]:
        if (found := old.find(piece, position + 1)) < 0:
            return False
        position = found + len(piece)
    return old.startswith(first) and old[position + 1 :].endswith(rest[-1])

"""Who wrote each line of a note, through moves and merges."""

from dataclasses import dataclass

from lorewell import clock
from lorewell.notes.diff3 import matching_positions
from lorewell.notes.encoding import clean, decode, split_lines
from lorewell.peers.signers import without_operation
from lorewell.store.history import Commit, History
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class BlamedLine:
    """A line and the op that wrote it. With no `op`, an editor has written it since the last."""

    line: int
    text: str
    op: str | None = None
    author: str | None = None
    time: str | None = None
    operation: str | None = None
    reason: str | None = None


# The lines still to be explained, by version: from a line's place there to its places today.
_Open = dict[int, list[int]]


def blame(wiki: Wiki, note_id: str, as_of: str | None) -> list[BlamedLine]:
    """Each line of a note, now or `as_of` some time, with the op that wrote it."""
    history = wiki.store.history
    start = history.as_of(as_of).op if as_of else history.head
    if as_of and start:
        path = wiki.read_path(note_id, start)
        lines = _lines(history.content(history.version(start, path)))
    else:
        path = wiki.locate(note_id)
        lines = _lines(wiki.folder.read(path))
        path = history.recorded_path(path)
    result = [BlamedLine(number, text) for number, text in enumerate(lines, 1)]
    if not start:
        return result
    waiting: dict[str, dict[str, _Open]] = {}
    _hand_on(history, waiting, {at: [at] for at in range(len(lines))}, lines, start, path)
    names = [path]
    for commit in history.every(start):
        if not waiting:
            break
        came_from = {new: old for old, new in commit.intent.moves.items()}
        names += [came_from[name] for name in names if came_from.get(name, name) not in names]
        for name, unexplained in waiting.pop(commit.op, {}).items():
            blob = history.version(commit.op, name)
            for parent in filter(None, (commit.parent, commit.merged)):
                tried = (came_from.get(name, name), name, *(names if commit.merged else ()))
                was = next((each for each in tried if history.version(parent, each)), None)
                if was and unexplained:
                    is_same = history.version(parent, was) == blob
                    then = None if is_same else _lines(history.content(blob))
                    unexplained = _hand_on(history, waiting, unexplained, then, parent, was)
            for at in (at for places in unexplained.values() for at in places):
                result[at] = _by(result[at], commit)
    return result


def _hand_on(
    history: History,
    waiting: dict[str, dict[str, _Open]],
    unexplained: _Open,
    lines: list[str] | None,
    op: str,
    path: str,
) -> _Open:
    """Pass to an earlier op the lines that it has too, and return the others. None means all."""
    earlier = {at: at for at in unexplained}
    if lines is not None:
        earlier = matching_positions(_lines(history.content(history.version(op, path))), lines)
    for at in unexplained.keys() & earlier.keys():
        places = waiting.setdefault(op, {}).setdefault(path, {}).setdefault(earlier[at], [])
        places += unexplained[at]
    return {at: places for at, places in unexplained.items() if at not in earlier}


def _lines(data: bytes | None) -> list[str]:
    return [line.removesuffix("\n") for line in split_lines(clean(decode(data or b"")[0]))]


def _by(line: BlamedLine, commit: Commit) -> BlamedLine:
    about = (without_operation(commit.author), clock.timestamp(commit.time))
    intent = commit.intent
    return BlamedLine(line.line, line.text, commit.op, *about, intent.operation, intent.reason)

"""A fact's evidence graph, as it was believed when each ref was written."""

from collections import deque
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from typing import Literal

from lorewell import clock
from lorewell.errors import LimitExceeded
from lorewell.facts.fact import Fact, describe, fact_not_found
from lorewell.notes.claims import normalised
from lorewell.notes.note import Note, shortened
from lorewell.notes.provenance import is_retracted
from lorewell.notes.statement import read_statement, ref_target
from lorewell.store import ids
from lorewell.store.history import Commit
from lorewell.wiki.page_read import retractions_for
from lorewell.wiki.wiki import Wiki

Standing = Literal["current", "changed", "moved", "gone", "retracted", "missing", "external"]
_DEEPEST = 10
_MOST_NODES = 500
_REVISIONS = 10


@dataclass(frozen=True)
class Evidence:
    """One ref. `text` is its target as of `op`, the op that wrote the ref, and `now` today's."""

    ref: str
    cited_by: str
    depth: int
    status: Standing
    id: str | None = None
    kind: str = "external"
    op: str | None = None
    text: str = ""
    now: str | None = None
    at: str | None = None  # where cited code has moved to


@dataclass(frozen=True)
class Revision:
    op: str
    time: str
    operation: str
    author: str
    reason: str | None
    text: str | None  # None once it is retracted
    confidence: float | None


@dataclass(frozen=True)
class Explanation:
    """A fact with its `evidence`, breadth first, and its `revisions`, the latest first."""

    fact: Fact
    retracted: bool
    as_of: str | None
    evidence: list[Evidence] = field(default_factory=list)
    revisions: list[Revision] = field(default_factory=list)
    truncated: bool = False


def explain(wiki: Wiki, fact_id: str, as_of: str | None) -> Explanation:
    """A fact, even a retracted one, with what it rests on and its latest revisions."""
    return _Explainer(wiki).explain(fact_id, as_of)


class _Explainer:
    """Reads facts and their refs through history. An op of None means the files as they are now."""

    def __init__(self, wiki: Wiki):
        self._wiki = wiki
        self._history = wiki.store.history
        self._checker = wiki.code_checker()
        self._changes = cache(self._changes_of)

    def explain(self, fact_id: str, as_of: str | None) -> Explanation:
        op = self._history.as_of(as_of).op if as_of else None
        path, believed = self._believed(fact_id, op)
        evidence: list[Evidence] = []
        waiting, seen = deque([(path, believed, 1)]), {path}
        while waiting and len(evidence) < _MOST_NODES:
            citing, then, depth = waiting.popleft()
            for ref in read_statement(self._note(then, citing) or Note("")).refs:
                node, target = self._follow(ref, citing, then, depth)
                if node.status == "external" and not as_of:
                    node = self._with_code(node, self._path_now(citing, then))
                evidence.append(node)
                if node.kind == "fact" and target not in seen and depth < _DEEPEST:
                    seen.add(target)
                    waiting.append((target, node.op, depth + 1))
        revisions = [self._revision(*each) for each in islice(self._changes(path, op), _REVISIONS)]
        is_gone = self._note(None, self._path_now(path, believed)) is None
        checker = None if believed else self._checker
        note = self._note(believed, path) or Note("")
        retractions = retractions_for(self._wiki, path, note.cleaned(), believed)
        fact = describe(self._wiki, path, note, None, checker, retractions)
        return Explanation(fact, is_gone, op, evidence, revisions, bool(waiting))

    def _believed(self, fact_id: str, op: str | None) -> tuple[str, str | None]:
        """The fact's path and the op to read it at: for a retracted one, the last that had it."""
        folder, layout = self._wiki.folder, self._wiki.layout
        for name in (fact_id, layout.ours + fact_id, layout.facts + fact_id):
            path = ids.find_file(folder, name) or ids.path_for(folder, name)
            if layout.kind_of(path) != "fact":
                continue
            for then in (self._history.path_at(op, path), path) if op else (path,):
                if self._note(op, then) is not None:
                    return then, op
            if changes := self._changes(path, op):
                commit, then = changes[0]
                return then, commit.parent
        raise fact_not_found(self._wiki, fact_id, when=" at that time" if op else "")

    def _follow(self, ref: str, citing: str, op: str | None, depth: int) -> tuple[Evidence, str]:
        layout = self._wiki.layout
        about = (ref, layout.id_of(citing), depth)
        if ref_target(ref) is None:
            return Evidence(*about, "external"), ""
        op, path = self._first_cited(citing, op, self._target(ref, op))
        then = self._note(op, path)
        if then is None and (changes := self._changes(path, op)):
            op = changes[0][0].parent  # it had gone before it was cited: take its last version
            then = self._note(op, path)
        if then is None:
            return Evidence(*about, "external" if "://" in ref else "missing"), ""
        kind, today = layout.kind_of(path) or "page", self._path_now(path, op)
        now = self._note(None, today)
        status: Standing = "retracted"
        if now is not None and not (kind == "source" and is_retracted(now)):
            status = "current" if _substance(kind, now) == _substance(kind, then) else "changed"
        text, latest = _gist(kind, then), _gist(kind, now) if now and status == "changed" else None
        return Evidence(*about, status, layout.id_of(today), kind, op, text, latest), path

    def _with_code(self, node: Evidence, citing: str) -> Evidence:
        """Add what became of the code, if the ref is to the project's code."""
        note = self._note(None, citing)
        check = self._checker.check_ref(citing, note, node.ref) if self._checker and note else None
        if check is None:
            return node
        return replace(node, status=check.status, kind="code", now=check.now, at=check.at)

    def _first_cited(self, citing: str, op: str | None, target: str) -> tuple[str | None, str]:
        """The op since which the fact has had this ref, and the target's path at that op."""
        first = (op, target)
        for commit, path in self._changes(citing, op):
            then = self._path_then(target, op, commit.op)
            refs = read_statement(self._note(commit.op, path) or Note("")).refs
            if then not in (self._target(ref, commit.op) for ref in refs):
                break
            first = (commit.op, then)
        return first

    def _target(self, ref: str, op: str | None) -> str:
        layout, name = self._wiki.layout, ref_target(ref) or ""
        paths = [layout.path_of(name), layout.path_of(layout.ours + name)]
        if name and not any(self._note(op, path) for path in paths):
            resolve = self._wiki.index.resolver
            paths += self._wiki.index.use(lambda c: resolve(c).resolve("", "wiki", name).paths)
        usual = paths[1] if name.startswith(("facts/", "sources/")) else paths[0]
        return next((path for path in paths if self._note(op, path)), usual)

    def _path_then(self, path: str, later: str | None, earlier: str) -> str:
        for commit in self._history.commits(later):
            if commit.op == earlier:
                break
            path = {new: old for old, new in commit.intent.moves.items()}.get(path, path)
        return path

    def _path_now(self, path: str, op: str | None) -> str:
        return self._history.path_now(path, op) if op else path

    def _changes_of(self, path: str, op: str | None) -> list[tuple[Commit, str]]:
        """The ops that changed a file, back to the one that made it. Older ones are another's."""
        changes = []
        for commit, then in self._history.commits_of(path, op):
            changes.append((commit, then))
            was_moved = then in commit.intent.moves.values() or commit.intent.undoes
            if not was_moved and not self._history.version(commit.parent, then):
                break
        return changes

    def _revision(self, commit: Commit, path: str) -> Revision:
        note, intent = self._note(commit.op, path), commit.intent
        fact = read_statement(note) if note else None
        text, confidence = (fact.text, fact.confidence) if fact else (None, None)
        time, author = clock.timestamp(commit.time), commit.author
        return Revision(commit.op, time, intent.operation, author, intent.reason, text, confidence)

    def _note(self, op: str | None, path: str) -> Note | None:
        folder, history = self._wiki.folder, self._history
        if "\0" in path or path.startswith("/") or folder.why_excluded(path):
            return None
        try:
            data = history.content(history.version(op, path)) if op else folder.read(path)
        except (OSError, LimitExceeded):
            return None
        return None if data is None else Note.from_bytes(data).cleaned()


def _substance(kind: str, note: Note) -> object:
    """The part of a note that a citation relies on, without its evidence or date of edit."""
    if kind != "fact":
        return note.body
    fact = read_statement(note)
    return normalised(fact.text), fact.type, fact.valid_from, fact.valid_to


def _gist(kind: str, note: Note) -> str:
    if kind == "fact":
        return read_statement(note).text
    return shortened(": ".join(filter(None, (note.title(""), note.summary))), 300)

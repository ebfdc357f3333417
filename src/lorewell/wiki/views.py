"""index.md and log.md: generated after writes, and never at the cost of a line a person added.

A view's marker holds the hash of the rest of it, so an edited view shows at a glance. Comparing it
with our copy of what was generated gives the person's lines, which go to a versioned file.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from urllib.parse import quote

from lorewell.errors import Refused
from lorewell.index.index import Index
from lorewell.index.records import Entry
from lorewell.notes.encoding import clean, decode, split_lines
from lorewell.notes.note import Note
from lorewell.store import files
from lorewell.store.folder import stamp_of
from lorewell.store.held import is_open_for_writing
from lorewell.store.history import Commit
from lorewell.store.layout import VIEW_MARKER, added_lines_file
from lorewell.store.ops import OUTSIDE_EDIT, Intent, one_line
from lorewell.store.store import Store
from lorewell.store.transaction import Transaction

_MARKER = re.compile(rf"{VIEW_MARKER.decode()} ?(\w*).*\n?")
_LINK = re.compile(r"\[\[(?:[^\]|]*\|)?([^\]]+)\]\]|\[([^\]]+)\]\([^)]*\)")
_LOG_LINE = re.compile(r"## \[\d{4}-\d\d-\d\d\] .* \(\w{12}\)$")
# An editor may save a buffer that it read several writes ago.
_COPIES_KEPT = 8
VERBS = {
    "sync": "synced", "promote": "promoted",
    "learn": "learned", "update": "updated", "retract": "retracted", "resolve": "resolved",
    "ingest": "ingested", "reingest": "re-ingested", "correct": "corrected",
    "reinstate": "reinstated",
    "write": "wrote", "append": "appended", "edit": "edited", "move": "renamed",
    "delete": "deleted", "undo": "undid", "baseline": "started", "outside-edit": "edited outside",
}  # fmt: skip


@dataclass(frozen=True)
class _Edits:
    generated: list[str]
    now: list[str]  # with its blank lines


class Views:
    def __init__(self, name: str, store: Store, index: Index):
        self._name = one_line(name)
        self._store = store
        self._index = index
        self._untouched: dict[str, int] = {}
        self._has_met_other_history = False
        self.notes_listed = 0

    def index_text(self) -> str:
        """The index as it would be generated now, or the owner's own index file."""
        view = self._store.layout.index_view
        if text := self._own_file(view):
            return text
        entries = self._index.use(lambda catalog: catalog.entries())
        self.notes_listed = len(entries)
        return _document(self._name, self._added_lines(view), "\n".join(_index_lines(entries)))

    def is_current(self, index: str) -> bool:
        """Whether this is the index as it would be generated now, with no lines of a person's."""
        marker = _MARKER.match(index)
        return (
            marker is not None
            and not self.owners_index()
            and marker[1] == _digest(self.index_text())
        )

    def owners_index(self) -> str:
        """What people wrote in the index, whether it is their own file or a view."""
        view = self._store.layout.index_view
        return self._own_file(view) or self._added_lines(view)

    def _own_file(self, view: str | None) -> str:
        if view is None or self._edits(view):
            return ""
        return "" if view in self._untouched else self._store.folder.read_text(view)

    def _added_lines(self, view: str | None) -> str:
        """The lines that people added to a view, including those not yet taken into history."""
        if view is None:
            return ""
        kept = Note(self._store.folder.read_text(added_lines_file(view)))
        return _with_edits(kept, self._edits(view)).text

    def keep_added_lines(self, transaction: Transaction) -> None:
        """Commit the lines that people have added to the views, as an op of its own."""
        edited = {view: edits for view in self._store.layout.views if (edits := self._edits(view))}
        for view, edits in edited.items():
            kept = transaction.read_note(added_lines_file(view))
            if (changed := _with_edits(kept, edits)) != kept:
                transaction.write(added_lines_file(view), kept.form.encode_or_widen(changed.text))
        transaction.commit(Intent(OUTSIDE_EDIT, "lines added to " + " and ".join(edited)))

    def refresh(self) -> None:
        """Generate the views again. A file of somebody's own under a view's name stays."""
        layout = self._store.layout
        if not layout.views:
            return
        with self._store.locked():
            if any(map(self._edits, layout.views)):
                with self._store.transaction() as transaction:
                    self.keep_added_lines(transaction)
            for view in layout.views:
                before = self._stamp(view)
                if before is None or view in self._untouched or self._edits(view):
                    text = self.index_text() if view == layout.index_view else self._log_text(view)
                    self._replace(view, text, before)
            if self._has_met_other_history:  # what git has taken out may be a secret
                self._drop_old_copies()
                self._has_met_other_history = False

    def remove(self) -> None:
        """Delete the views until the next refresh. One with a person's unrecorded lines stays."""
        for view in self._store.layout.views:
            if not self._edits(view) and self._untouched.pop(view, None) is not None:
                (self._store.root / view).unlink()
        (self._store.state / "log.json").unlink(missing_ok=True)
        self._drop_old_copies()

    def _drop_old_copies(self) -> None:
        """Delete the views' copies, except those that the present views are compared with."""
        store, views = self._store, self._store.layout.views
        markers = {view: _MARKER.search(store.folder.read_text(view)) for view in views}
        present = {f"{view}.{marker[1]}" for view, marker in markers.items() if marker}
        for copy in (store.state / "views").glob("*"):
            if copy.name not in present:
                copy.unlink()

    def _replace(self, view: str, text: str, stamp: int | None) -> None:
        digest = _digest(text)
        copies = self._store.state / "views"
        copy = copies / f"{view}.{digest}"
        if stamp is not None and copy.exists() and self._generated_as(view) == digest:
            return
        files.write_atomically(copy, text.encode(), durable=False)
        if self._stamp(view) != stamp or is_open_for_writing(self._store.root / view):
            return  # a person is editing it; the next round takes their lines in
        marker = f"{VIEW_MARKER.decode()} {digest} - lines that you add here are kept -->\n"
        files.write_atomically(self._store.root / view, (marker + text).encode(), durable=False)
        self._untouched[view] = self._stamp(view) or 0
        for old in sorted(copies.glob(f"{view}.*"), key=os.path.getmtime)[:-_COPIES_KEPT]:
            old.unlink()

    def _generated_as(self, view: str) -> str | None:
        with open(self._store.root / view, encoding="utf-8", errors="replace") as file:
            marker = _MARKER.match(file.readline())
        return marker[1] if marker and view in self._untouched else None

    def _edits(self, view: str) -> _Edits | None:
        """How a person changed a view, or None if it is untouched or isn't a view."""
        stamp = self._stamp(view)
        if stamp is not None and self._untouched.get(view) == stamp:
            return None
        self._untouched.pop(view, None)
        try:
            text = clean(decode(self._store.folder.read(view) or b"")[0])
        except Refused:
            return None
        marker = _MARKER.search(text)
        if marker is None:
            return None
        text = text[: marker.start()] + text[marker.end() :]
        if _digest(text) == marker[1]:
            self._untouched[view] = stamp or 0
            self.notes_listed = self.notes_listed or text.count("\n- ")
            return None
        try:
            then = _lines((self._store.state / "views" / f"{view}.{marker[1]}").read_text("utf-8"))
        except (OSError, ValueError):
            # With no copy, whatever we wouldn't generate today counts as the person's.
            entries = self._index.use(lambda catalog: catalog.entries())
            titles = (f"# {self._name}", f"# Log of {self._name}")
            ours = {*titles, *map(str.strip, _index_lines(entries))}
            then = [line for line in _lines(text) if line in ours or _LOG_LINE.match(line)]
        return _Edits(then, [line.rstrip() for line in text.split("\n")])

    def _stamp(self, view: str) -> int | None:
        try:
            return stamp_of(os.lstat(self._store.root / view))
        except FileNotFoundError:
            return None

    def _log_text(self, view: str) -> str:
        cache = self._store.state / "log.json"
        known = files.read_json(cache, {})
        new = list(takewhile(lambda c: c.op != known.get("op"), self._store.history.commits()))
        is_continued = not new or new[-1].parent == known.get("op")
        self._has_met_other_history |= not is_continued
        text = known.get("text", "") if is_continued else ""
        if new:
            text += "".join(map(_log_line, reversed(new)))
            files.write_json(cache, {"op": new[0].op, "text": text}, durable=False)
        return _document(f"Log of {self._name}", self._added_lines(view), text)


def group_of(entry: Entry) -> str:
    """The heading that an entry is listed under."""
    if entry.kind != "page":
        return f"{entry.kind.capitalize()}s"
    return entry.category or entry.id.rpartition("/")[0]


def _index_lines(entries: list[Entry]) -> Iterator[str]:
    entries = sorted(entries, key=lambda entry: (entry.kind != "page", group_of(entry)))
    for position, (group, members) in enumerate(groupby(entries, group_of)):
        if group:
            gap = "\n" if position else ""
            yield f"{gap}## {one_line(group)}\n"
        yield from map(index_line, members)


def index_line(entry: Entry) -> str:
    """A note's line in the index."""
    target = re.sub(r"[\s%#?()<>]", lambda match: quote(match[0]), entry.path)
    return bullet_for(entry.id.replace("\n", " "), target, entry.summary)


def bullet_for(label: str, target: str, summary: str) -> str:
    """A list item that links to a note. `target` must already be escaped."""
    escaped = re.sub(r"[\[\]\\<]", r"\\\g<0>", label)
    return f"- [{escaped}]({target})" + (f" — {plain_summary(summary)}" if summary else "")


def plain_summary(summary: str) -> str:
    """A summary with its links as plain words, which might lead nowhere from elsewhere."""
    return _LINK.sub(lambda match: match[1] or match[2], summary)


def _log_line(commit: Commit) -> str:
    verb = VERBS.get(commit.intent.operation, commit.intent.operation)
    return f"## [{commit.time:%Y-%m-%d}] {verb} | {commit.intent.subject} ({commit.op[:12]})\n"


def _document(title: str, *parts: str) -> str:
    return "\n\n".join([f"# {title}", *(part.strip("\n") for part in parts if part.strip())]) + "\n"


def _with_edits(kept: Note, edits: _Edits | None) -> Note:
    """The kept lines with a person's edits. Repeating it, as after a crash, is harmless."""
    if edits is None:
        return kept
    from lorewell.notes import splice

    removed = set(edits.generated) - set(edits.now)
    lines = [line for line in split_lines(kept.text) if clean(line).rstrip() not in removed]
    kept = Note("".join(lines), kept.form)
    known = Counter(edits.generated) | Counter(_lines(clean(kept.text)))
    added = []
    for previous, line in pairwise(["", *edits.now]):
        known[line] -= 1
        if line and known[line] < 0:
            added += [line] if previous else ["", line]
    text = "\n".join(added)
    return splice.append_lines(kept, text if kept.text else text.lstrip("\n")) if added else kept


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]

"""Where two peers changed one thing in different ways: a record in `conflicts/` for each place."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from lorewell.errors import Conflict, InvalidInput, LorewellError
from lorewell.facts.pairs import Disagreement, Side
from lorewell.facts.staged_facts import Staging
from lorewell.notes import frontmatter, splice
from lorewell.notes.note import Note
from lorewell.store import ids
from lorewell.store.layout import Layout
from lorewell.wiki.wiki import Wiki

_REASONS = {
    "text": "two peers have different versions of the same text",
    "key": "two peers gave one key different values, and the page has the first",
    "deletion": "one peer deleted what another edited, and it was kept",
    "file": "two peers rewrote the file, and it has the first version",
    "copy": "two peers changed a file that can't be merged, and both versions are kept",
}
_DELETED = "(deleted)"


@dataclass(frozen=True)
class Clash:
    """The record of one clash. With no time or name in it, every peer's merge writes the same."""

    path: str
    what: Literal["text", "key", "deletion", "file", "copy"]
    main: str
    peer: str  # of a copy, its path
    kept: str = ""  # the text that stands in the page, or the key

    def file(self, layout: Layout) -> str:
        """The path of the record in the base, which is named by its hash."""
        return f"{layout.conflicts}{hashlib.sha256(self.to_bytes()).hexdigest()[:8]}.json"

    def to_bytes(self) -> bytes:
        text = json.dumps(asdict(self), indent=1, ensure_ascii=False)
        return f"{text}\n".encode(errors="replace")


def deletion_clash(path: str, edited: str, *, by_main: bool) -> Clash:
    """The clash of a deletion with an edit. `by_main` says that main did the deleting."""
    sides = (_DELETED, edited) if by_main else (edited, _DELETED)
    return Clash(path, "deletion", *sides)


def open_clashes(wiki: Wiki) -> Iterator[Disagreement]:
    """The recorded clashes, as entries of the inbox."""
    for name in sorted(ids.names_in(wiki.folder, wiki.layout.conflicts)):
        if name.endswith(".json") and (clash := _read(wiki, name[:-5])):
            path = _path_now(wiki, clash)
            note_id = wiki.layout.id_of(path) if wiki.layout.kind_of(path) else path
            sides = [Side(note_id, clash.main), Side(note_id, clash.peer)]
            keep = "both" if wiki.layout.kind_of(path) == "source" else "1"
            call = f"lorewell resolve {wiki.meaning.reference} {name[:-5]} --keep {keep}"
            yield Disagreement(name[:-5], "sync", sides, _REASONS[clash.what], call)


def settle_clash(staging: Staging, name: str, text: str | None) -> None:
    """Delete a clash's record and put `text` in the file. None leaves it as the merge did."""
    wiki, transaction = staging.wiki, staging.transaction
    clash = _read(wiki, name)
    transaction.write(f"{wiki.layout.conflicts}{name}.json", None)
    if clash is None or text is None:
        return
    path = _path_now(wiki, clash)
    if clash.what == "copy":
        _drop_copy(staging, clash, text)
        return
    if clash.what == "deletion" and text in (clash.main, clash.peer):
        if text == _DELETED:
            transaction.write(path, None)
        return
    note = staging.note(path)
    if not staging.exists(path) or (clash.what == "text" and clash.kept not in note.cleaned().text):
        raise Conflict(
            f"{path} has changed there since the merge. Nothing was changed.",
            "Put it right by editing it, then close the conflict by keeping both.",
        )
    if clash.what == "text":
        if text and clash.kept.endswith("\n") and not text.endswith("\n"):
            text += "\n"
        note = splice.replace_text(note, clash.kept, text)
    elif clash.what == "key":
        note = _with_key(note, clash, text)
    else:
        start = note.body_start if clash.what == "deletion" else 0
        note = note.spliced(start, len(note.text), note.form.adapt(text.rstrip("\n") + "\n"))
    transaction.write(path, note.form.encode_or_widen(note.text))


def _drop_copy(staging: Staging, clash: Clash, chosen: str) -> None:
    """Keep the chosen version under the first name, and point the copy's links there."""
    transaction = staging.transaction
    data = transaction.read(chosen) if chosen in (clash.main, clash.peer) else None
    # A source is never rewritten, and pages may quote either.
    if data is None or staging.wiki.layout.kind_of(clash.path) == "source":
        raise InvalidInput(
            f"That can't settle {clash.main} and {clash.peer}.",
            "Delete the one that you don't want, then close the conflict by keeping both.",
        )
    transaction.write(clash.main, data)
    staging.redirect_links(clash.peer, clash.main)
    transaction.write(clash.peer, None)


def _with_key(note: Note, clash: Clash, text: str) -> Note:
    if not text:
        return splice.remove_meta(note, clash.kept.lower())
    entries = frontmatter.entries(text if text in (clash.main, clash.peer) else f"key: {text}")
    value = frontmatter.value_of(entries[0])
    changed = splice.set_meta(note, clash.kept, value)
    if changed.get(clash.kept.lower()) != value:
        raise InvalidInput(f"`{clash.kept}:` can't be set there.", "Edit the page, and keep both.")
    return changed


def _read(wiki: Wiki, name: str) -> Clash | None:
    """The clash in a record, or None if it is unsound. A peer wrote it, so it may be anything."""
    try:
        clash = Clash(**json.loads(wiki.folder.read_text(f"{wiki.layout.conflicts}{name}.json")))
        is_sound = all(isinstance(value, str) for value in vars(clash).values())
        paths = [clash.path, *([clash.main, clash.peer] if clash.what == "copy" else [])]
        for path in paths:
            ids.path_for(wiki.folder, path.lstrip("."))  # it refuses what leaves the base
    except (ValueError, TypeError, AttributeError, RecursionError, LorewellError):
        return None
    is_ours = is_sound and all(map(wiki.layout.is_versioned, paths))
    return clash if is_ours and clash.what in _REASONS else None


def _path_now(wiki: Wiki, clash: Clash) -> str:
    if (wiki.store.root / clash.path).is_file():
        return clash.path
    return wiki.store.history.path_now(clash.path, None)

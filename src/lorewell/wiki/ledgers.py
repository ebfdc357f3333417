"""Ledgers: the index, log, events or catalog in which another tool lists a folder's notes."""

import json
import posixpath
import re

from lorewell import clock
from lorewell.notes import splice
from lorewell.notes.encoding import split_lines
from lorewell.notes.links import find_links
from lorewell.notes.names import nfc
from lorewell.notes.note import Note
from lorewell.notes.suffixes import without_suffix
from lorewell.store.foreign import THCLAWS_CATALOG, Pi
from lorewell.store.layout import alias_of
from lorewell.store.ops import UNDO, Intent, one_line
from lorewell.store.transaction import Transaction
from lorewell.wiki.pi_files import as_json, pi_timestamp, write_manifest
from lorewell.wiki.views import VERBS, bullet_for

_PI_EVENTS = {"ingest": "capture", "reingest": "capture"}


def keep_ledgers(transaction: Transaction, intent: Intent) -> None:
    """Add to an op the changes that keep the folder's ledgers in step with its notes."""
    layout = transaction.folder.layout
    changed = {path: kind for path in transaction.changed if (kind := layout.kind_of(path))}
    if layout.name in ("native", "plain", "agent", "logseq") or not changed or transaction.merges:
        return
    came_from = {new: old for old, new in transaction.moves.items()}
    # Moves come first, so that a page's line is changed and not replaced.
    for path in sorted(changed, key=lambda path: path not in came_from):
        if changed[path] == "page":
            _list_page(transaction, path, came_from.get(path), may_add=intent.operation != UNDO)
        elif changed[path] == "source" and intent.operation != UNDO:
            if isinstance(layout, Pi):
                write_manifest(transaction, path)
            elif layout.is_ledger(THCLAWS_CATALOG):
                _list_source(transaction, path)
    if intent.operation == UNDO:  # it takes the op's own lines back
        return
    if layout.ledger_log and transaction.read(layout.ledger_log) is not None:
        verb = VERBS.get(intent.operation, intent.operation)
        line = f"## [{clock.today()}] {verb} | {one_line(intent.subject)}"
        _append(transaction, layout.ledger_log, line)
    if isinstance(layout, Pi):
        name = _PI_EVENTS.get(intent.operation, intent.operation)
        about = {"source_id" if name == "capture" else "path": intent.subject}
        event = about | {"timestamp": pi_timestamp(), "kind": name}
        _append(transaction, layout.events, json.dumps(event, ensure_ascii=False))


def _list_page(transaction: Transaction, path: str, old: str | None, *, may_add: bool) -> None:
    """Give a new page a line in its index, and take a removed one's out. No other changes."""
    data, index = transaction.read(path), _index_for(transaction, path)
    is_new = transaction.originals[path] is None
    if index is None or (data is not None and not is_new):
        return
    note = transaction.read_note(index)
    lines = split_lines(note.text)
    own = [n for n, line in enumerate(lines) if _lists(line, index, path)]
    former = [n for n, line in enumerate(lines) if old and _lists(line, index, old)]
    if data is None:
        note = Note("".join(line for n, line in enumerate(lines) if n not in own), note.form)
    elif former and not own:
        line = lines[former[0]]
        link = next(iter(find_links(Note(line))), None)
        target = _target(transaction, index, path)
        if link:
            target = alias_of(path) if link.style == "wiki" else target
            line = line[: link.start] + target + line[link.end :]
            line = line.replace(f"[{alias_of(old or '')}](", f"[{alias_of(path)}](", 1)
        lines[former[0]] = line if link else note.form.adapt(_line(transaction, index, path) + "\n")
        note = Note("".join(lines), note.form)
    elif may_add and not own:
        note = splice.append(note, _line(transaction, index, path))
    transaction.write(index, note.form.encode_or_widen(note.text))


def _index_for(transaction: Transaction, path: str) -> str | None:
    """The nearest index above a page."""
    folder = path
    while folder:
        folder = posixpath.dirname(folder)
        index = posixpath.join(folder, "index.md")
        if transaction.folder.layout.is_ledger(index) and transaction.read(index) is not None:
            return index
    return None


def _lists(line: str, index: str, path: str) -> bool:
    """Whether this is a bullet that starts with the page, and doesn't just mention it."""
    bullet = re.match(r"\s*[-*] +(?:\[|\S.*? → (\S.*?\.mdx?))", line)
    if bullet is None or not (bullet[1] or (links := find_links(Note(line)))):
        return False
    target = without_suffix(nfc(bullet[1] or links[0].target))
    wanted = without_suffix(nfc(path))
    if not bullet[1] and (links[0].style == "wiki" or target.startswith("/")):
        return f"/{wanted}".endswith(f"/{target.lstrip('/')}")
    return posixpath.normpath(posixpath.join(posixpath.dirname(index), target)) == wanted


def _target(transaction: Transaction, index: str, path: str) -> str:
    relative = posixpath.relpath(path, posixpath.dirname(index) or ".")
    # thClaws finds a page's line by its exact, unescaped path.
    return relative if transaction.folder.layout.is_flat else relative.replace(" ", "%20")


def _line(transaction: Transaction, index: str, path: str) -> str:
    note = transaction.read_note(path).cleaned()
    name = alias_of(path) if transaction.folder.layout.is_flat else note.title(alias_of(path))
    return bullet_for(name, _target(transaction, index, path), note.summary)


def _list_source(transaction: Transaction, path: str) -> None:
    data, name = transaction.read(path), posixpath.basename(path)
    try:
        catalog = json.loads(transaction.read(THCLAWS_CATALOG) or b"")
        catalog["entries"].pop(name, None)
    except (ValueError, LookupError, TypeError, AttributeError):
        return  # thClaws makes a missing or damaged one anew
    if data is not None:
        note = Note.from_bytes(data)
        origin = note.get_text("origin")
        is_url = origin.startswith(("http://", "https://"))
        entry = {"file": name, "title": note.title(""), "origin": "url" if is_url else "file"}
        about = {"origin_ref": origin, "ingested": clock.today().isoformat(), "bytes": len(data)}
        catalog["entries"][name] = entry | about | {"sha256": note.get_text("sha256")}
    transaction.write(THCLAWS_CATALOG, as_json(catalog))


def _append(transaction: Transaction, path: str, line: str) -> None:
    note = splice.append_lines(transaction.read_note(path), line)
    transaction.write(path, note.form.encode_or_widen(note.text), is_append=True)

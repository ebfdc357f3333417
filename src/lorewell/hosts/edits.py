"""Planning and making changes to hosts' files, with receipts that let a removal be exact."""

import difflib
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lorewell.errors import Conflict, InvalidInput, Refused
from lorewell.hosts.parts import FileDraft, Part
from lorewell.notes.encoding import Form, clean, decode, split_lines
from lorewell.store import files

Receipt = dict[str, Any]


@dataclass(frozen=True)
class FileEdit:
    """A file's bytes before and after; None for no file. `file` is resolved, so links stay."""

    file: Path
    before: bytes | None
    after: bytes | None
    kept: str | None = None
    receipt: Receipt = field(default_factory=dict)
    is_private: bool = False

    def diff(self) -> str:
        """The change as a unified diff."""
        old, new = (split_lines(clean(decode(d or b"")[0])) for d in (self.before, self.after))
        names = [os.devnull if d is None else str(self.file) for d in (self.before, self.after)]
        # No context: the lines around ours may hold other servers' keys.
        lines = difflib.unified_diff(old, new, names[0], names[1], n=0)
        return "".join(line.removesuffix("\n") + "\n" for line in lines)


def plan_adding(part: Part, receipt: Receipt) -> FileEdit:
    """The edit that puts a part in its file, with a new receipt in place of the last one."""
    file, before = read(part.path)
    with explained(part.path):
        draft, form = _draft(part, before, receipt)
        text = draft.text
        part.add(draft)
        after = before if draft.text == text else form.encode_or_widen(draft.text)
        # Even an empty receipt says that the settings which are there are the user's.
        original = _without(part, before, receipt or {"memo": {}})[0]
        bare = _without(part, after, {"memo": draft.memo, "existed": True})[0] or b""
    receipt = {"memo": draft.memo, "existed": original is not None}
    if original is not None and original != bare:
        # Keep what removal can't work out, such as a missing last newline. Only the difference
        # is kept, since a copy of the whole file would hold the user's keys.
        receipt["residue"] = [files.blob_hash(bare), *_difference(bare, original)]
    is_private = file.name == ".claude.json"  # Claude Code will keep the user's account in it
    return FileEdit(file, before, after, draft.kept, receipt, is_private)


def plan_removing(part: Part, receipt: Receipt) -> FileEdit:
    """The edit that takes a part out of its file."""
    file, before = read(part.path)
    with explained(part.path):
        after, kept = _without(part, before, receipt)
    if after is None and before is not None and not receipt and part.path.is_symlink():
        after = b"{}\n" if file.suffix == ".json" else b""  # or the link would dangle
    return FileEdit(file, before, after, kept)


def read(path: Path) -> tuple[Path, bytes | None]:
    """The file that a path leads to, and its bytes, or None if it is missing."""
    file = Path(os.path.realpath(path))
    if not os.path.lexists(file):
        return file, None
    if not file.is_file():
        raise Refused(f"{path} is not a file.", "Move it away and try again. Nothing was changed.")
    return file, file.read_bytes()


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Raise a failure to parse this file as InvalidInput."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InvalidInput(
            f"{path} can't be understood: {error}.",
            "Correct that file and try again. Nothing was changed.",
            code="bad_host_file",
        ) from error


def missing_folders(edits: Sequence[FileEdit]) -> list[Path]:
    """The folders that these edits would make."""
    wanted = {folder for edit in edits if edit.after is not None for folder in edit.file.parents}
    return [folder for folder in wanted if not folder.exists()]


def remove_empty(folders: Sequence[Path]) -> None:
    """Remove those of the folders that are empty, the deepest first."""
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def applied(edits: Sequence[FileEdit]) -> Iterator[None]:
    """Make all the edits, and take them back if one of them or the caller's block fails."""
    changes = [edit for edit in edits if edit.before != edit.after]
    for edit in changes:
        if edit.before is not None and not os.access(edit.file, os.W_OK):
            raise Refused(
                f"{edit.file} is read-only.",
                "Make it writable, or copy in what --dry-run shows. Nothing was changed.",
                code="permission_denied",
            )
    with ExitStack() as undo:
        undo.callback(remove_empty, missing_folders(changes))
        for edit in changes:
            _write(edit)
            undo.callback(_write, replace(edit, before=edit.after, after=edit.before))
        yield
        undo.pop_all()


def _write(edit: FileEdit) -> None:
    if read(edit.file)[1] != edit.before:  # a running host saves its files often
        raise Conflict(f"{edit.file} changed just now.", "Try again.")
    if edit.after is None:
        edit.file.unlink()
    else:
        # A file that exists gets its own mode back before it is put in place.
        mode = 0o600 if edit.is_private or edit.before is not None else 0o666
        files.write_atomically(edit.file, edit.after, mode=mode)


def _without(part: Part, data: bytes | None, receipt: Receipt) -> tuple[bytes | None, str | None]:
    """The file's bytes with the part taken out, and why any of it was kept."""
    draft, form = _draft(part, data, receipt)
    text = draft.text
    part.remove(draft)
    if draft.text == text:
        return data, draft.kept
    if draft.text.strip() in ("", "{}") and not receipt.get("existed"):
        return None, draft.kept
    bare = form.encode_or_widen(draft.text)
    version, start, end, original = receipt.get("residue", (None, 0, 0, ""))
    if files.blob_hash(bare) == version:
        bare = bare[:start] + bytes.fromhex(original) + bare[end:]
    return bare, draft.kept


def _draft(part: Part, data: bytes | None, receipt: Receipt) -> tuple[FileDraft, Form]:
    text, form = decode(data or b"")
    memo = deepcopy(receipt.get("memo", {}))
    return FileDraft(part.path, text, form.newline, memo, has_receipt=bool(receipt)), form


def _difference(old: bytes, new: bytes) -> tuple[int, int, str]:
    """The range of `old` to replace, and the bytes in hex, to get `new`."""
    start = _shared(old, new)
    tail = _shared(old[start:][::-1], new[start:][::-1])
    return start, len(old) - tail, new[start : len(new) - tail].hex()


def _shared(first: bytes, second: bytes) -> int:
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))

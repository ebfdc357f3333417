"""A base's folder as the `/memories` tree of Anthropic's memory tool. This needs no SDK."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import Conflict, InvalidInput, NotFound, Refused
from lorewell.notes.encoding import readable
from lorewell.notes.note import Note
from lorewell.notes.secrets import refuse_secrets
from lorewell.store import ids
from lorewell.store.runs import new_run
from lorewell.store.transaction import Transaction
from lorewell.wiki.change_types import Request
from lorewell.wiki.page_write import check_text

ROOT = "/memories"
# Only markdown is searched and versioned in every layout, so any other name is stored with this.
_RAW = ".raw.md"
_LISTED_DEPTH = 2
_LINES_AROUND = 2


class Memories:
    """The commands of the memory tool. Texts are stored as given, and all ops form `run`."""

    def __init__(self, base: Base, folder: str = "memories"):
        self.run = new_run("memory")
        self._wiki = wiki_of(base)
        bare = Note("Any text.\n")
        if self._wiki.layout.conform(bare, "page") != bare:
            raise Refused(
                "This folder's own tool needs frontmatter in every page, which memories lack.",
                "Keep them in a native base or a plain folder.",
            )
        with self._wiki.store.call():
            # A name that nobody uses shows whether pages can live in the folder.
            inside = ids.new_page_path(self._wiki.folder, f"{folder.strip('/')}/{self.run}")
        self._top = inside[: inside.rindex("/") + 1]

    def view(self, path: str, view_range: Sequence[int] | None = None) -> str:
        """A file with line numbers, or a folder two levels deep. A last line of -1 is the end."""
        with self._wiki.store.call():
            name = _name_of(path)
            if (files := self._files_under(name)) or not name:
                return self._listing(name, files)
            data = self._wiki.folder.read(self._file_of(name))
        lines = _existing(path, data).shown.split("\n")
        first, last = view_range if view_range and len(view_range) == 2 else (1, -1)
        return f"{path}, with line numbers:\n" + _numbered(lines, first, last)

    def create(self, path: str, text: str) -> str:
        """Make a file, unless it exists."""
        check_text(text)
        with self._changing("write", path) as transaction:
            _put(transaction, self._free_file(path), Note(""), text)
        return f"Created {path}."

    def str_replace(self, path: str, old: str, new: str) -> str:
        """Replace a text that occurs exactly once in a file."""
        check_text(new)
        with self._changing("edit", path) as transaction:
            file, note = self._load(transaction, path)
            if old not in note.text:
                old, new = note.form.adapt(old), note.form.adapt(new)
            if (count := note.text.count(old)) != 1:
                raise InvalidInput(
                    f"old_str occurs {count} times in {path}, so nothing was replaced.",
                    "View the file, and copy enough of it to match exactly once.",
                    code="ambiguous_text" if count else "text_not_found",
                )
            text = note.text.replace(old, new)
            _put(transaction, file, note, text)
        line = note.text.count("\n", 0, note.text.index(old)) + 1
        around = _numbered(readable(text).split("\n"), line - _LINES_AROUND, line + _LINES_AROUND)
        return f"Edited {path}. Around the change it now reads:\n{around}"

    def insert(self, path: str, after_line: int, text: str) -> str:
        """Insert lines after a line of a file; 0 is its start."""
        check_text(text)
        with self._changing("edit", path) as transaction:
            file, note = self._load(transaction, path)
            lines = note.text.removesuffix("\n").split("\n") if note.text else []
            if not 0 <= after_line <= len(lines):
                raise InvalidInput(
                    f"{path} has no line {after_line}.", f"Give one from 0 to {len(lines)}."
                )
            lines.insert(after_line, note.form.adapt(text.rstrip("\n") + "\n").removesuffix("\n"))
            _put(transaction, file, note, "\n".join(lines) + "\n")
        return f"Edited {path}."

    def delete(self, path: str) -> str:
        """Delete a file or a folder."""
        with self._changing("delete", path) as transaction:
            for file in self._files_at(transaction, path):
                transaction.write(file, None)
        return f"Deleted {path}."

    def rename(self, old: str, new: str) -> str:
        """Move a file or a folder to a free path."""
        with self._changing("move", f"{old} → {new}") as transaction:
            files, target = self._files_at(transaction, old), self._free_file(new)
            old_name, new_name = _name_of(old), _name_of(new)
            if new_name.startswith(f"{old_name}/"):
                raise InvalidInput(f"{old} can't be moved into itself.", "Choose another path.")
            inside = f"{self._top}{old_name}/"
            transaction.move(
                {
                    file: self._checked(f"{self._top}{new_name}/{file.removeprefix(inside)}")
                    if file.startswith(inside)
                    else target
                    for file in files
                }
            )
        return f"Renamed {old} to {new}."

    def clear(self) -> str:
        """Delete every memory."""
        with self._changing("delete", ROOT) as transaction:
            for file in self._files_under(""):
                transaction.write(file, None)
        return f"Deleted everything in {ROOT}."

    @contextmanager
    def _changing(self, operation: str, subject: str) -> Iterator[Transaction]:
        with self._wiki.store.call(), self._wiki.change() as transaction:
            yield transaction
            transaction.commit(Request(run=self.run).intent(operation, subject))

    def _file_of(self, name: str) -> str:
        is_markdown = name.endswith(".md") and not name.endswith(_RAW)
        return self._top + (name if is_markdown else name + _RAW)

    def _load(self, transaction: Transaction, path: str) -> tuple[str, Note]:
        name = _name_of(path)
        file = self._file_of(name)
        return file, _existing(path, transaction.read(file) if name else None)

    def _files_under(self, name: str) -> list[str]:
        top = f"{self._top}{name}/" if name else self._top
        self._wiki.folder.check_included(top.removesuffix("/"))
        return sorted(file for file in self._wiki.folder.scan(top).stamps if file.endswith(".md"))

    def _files_at(self, transaction: Transaction, path: str) -> list[str]:
        if not (name := _name_of(path)):
            raise Refused(f"{ROOT} itself stays.", "Name a file or a folder in it.")
        return self._files_under(name) or [self._load(transaction, path)[0]]

    def _free_file(self, path: str) -> str:
        """The file for a path that is not taken, and that has no file where a folder must be."""
        parts = (name := _name_of(path)).split("/")
        if not name or self._files_under(name):
            raise Conflict(f"{path} is a folder.", "Choose another path.", code="id_collision")
        for taken in ("/".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
            if self._wiki.folder.read(self._file_of(taken)) is not None:
                raise Conflict(
                    f"The file {ROOT}/{taken} exists.",
                    "Edit it, delete it first, or choose another path.",
                    code="id_collision",
                )
        return self._checked(self._file_of(name))

    def _checked(self, file: str) -> str:
        ids.new_page_path(self._wiki.folder, self._wiki.layout.id_of(file) + ".md")
        return file

    def _listing(self, name: str, files: list[str]) -> str:
        """List a folder with sizes. A subfolder's is that of all the files in it."""
        depth = len(name.split("/")) if name else 0
        sizes: dict[str, int] = {}
        for file in files:
            parts = file.removeprefix(self._top).removesuffix(_RAW).split("/")
            with suppress(FileNotFoundError):
                size = (self._wiki.folder.root / file).lstat().st_size
                for end in range(depth + 1, min(depth + _LISTED_DEPTH, len(parts)) + 1):
                    entry = "/".join([ROOT, *parts[:end]]) + ("/" if end < len(parts) else "")
                    sizes[entry] = sizes.get(entry, 0) + size
        where = f"{ROOT}/{name}".removesuffix("/")
        lines = [f"{size}B\t{entry}" for entry, size in sizes.items()]
        return "\n".join([f"{where}, two levels deep:", *lines]) if lines else f"{where} is empty."


def _name_of(path: str) -> str:
    """A path's part under the root, which is empty for the root itself."""
    check_text(path)
    parts = [part for part in path.removeprefix(ROOT).split("/") if part not in ("", ".")]
    if not f"{path}/".startswith(f"{ROOT}/") or ".." in parts or "\\" in path or ":" in path:
        raise Refused(
            f"{path[:200]!r} is not a path inside {ROOT}.",
            f"Use one such as {ROOT}/notes.md, with no `..`, backslash or colon.",
            code="outside_base",
        )
    return "/".join(parts)


def _existing(path: str, data: bytes | None) -> Note:
    if data is None:
        raise NotFound(
            f"There is no file {path}.", f"View {ROOT} to list them.", code="page_not_found"
        )
    return Note.from_bytes(data)


def _put(transaction: Transaction, file: str, old: Note, text: str) -> None:
    refuse_secrets(text, "The file", old.text)
    transaction.write(file, old.form.encode_or_widen(text))


def _numbered(lines: list[str], first: int, last: int) -> str:
    first = max(first, 1)
    shown = lines[first - 1 : None if last == -1 else last]
    return "\n".join(f"{number:6}\t{line}" for number, line in enumerate(shown, first))

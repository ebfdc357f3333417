"""One base on disk: its files, its history, and the lock that guards both."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lorewell.errors import LorewellError, NotFound, Refused, StorageError, storage_errors
from lorewell.progress import Progress, silent
from lorewell.store import files
from lorewell.store.actor import LOCAL_PERSON, Actor, current_actor
from lorewell.store.arbiter import Arbiter
from lorewell.store.changes import Changes
from lorewell.store.folder import Folder
from lorewell.store.held import HeldFiles
from lorewell.store.history import History
from lorewell.store.history_link import HistoryLink
from lorewell.store.homes import Homes
from lorewell.store.layout import FORMAT_VERSION, MANIFEST, Layout
from lorewell.store.layout_detection import newer_format_of
from lorewell.store.transaction import Transaction

if TYPE_CHECKING:
    from subprocess import CompletedProcess

    from lorewell.store.repository import Repository
    from lorewell.store.writer import Writer


class Store:
    """An open base's files and history. pygit2 and the key load only when history is used."""

    def __init__(
        self,
        root: Path,
        layout: Layout,
        homes: Homes,
        *,
        actor: Actor = LOCAL_PERSON,
        watch: bool = False,
        progress: Progress = silent,
        git_dir: Path | None = None,
    ):
        self.root = root
        self.layout = layout
        self.homes = homes
        self._opener = actor
        self.progress = progress
        self.stays_up = watch
        self.folder = Folder(root, layout)
        self.changes = Changes(self.folder, watch=watch)
        self._link = HistoryLink(homes, self.folder, git_dir)
        self._git_dir: Path | None = None  # the one that the three below belong to
        self._held: HeldFiles | None = None
        self._repository: Repository | None = None
        self._writer: Writer | None = None
        self.one_thread = threading.RLock()
        self._is_locked = False
        self.arbiter: Arbiter | None = None
        # A writer waits for its arbiter on this, which lets readers in but no other writer.
        self.pause = threading.Condition(self.one_thread)
        self._locker = 0

    @property
    def holds_lock(self) -> bool:
        """Whether this thread has the write lock."""
        return self._is_locked and self._locker == threading.get_ident()

    @contextmanager
    def call(self) -> Iterator[None]:
        """Frame one call from outside: one thread at a time, no half-done op, only our errors."""
        with self.one_thread, storage_errors():
            self.folder.check_present()
            self._settle()
            with self.history_errors():
                yield

    @contextmanager
    def history_errors(self) -> Iterator[None]:
        """Raise libgit2's errors as ours, without loading it for a call that had no need of it."""
        try:
            yield
        except Exception as error:
            if "pygit2" not in sys.modules:
                raise
            from lorewell.store.repository import git_errors

            with git_errors(self._git_dir, self.root):
                raise error

    @property
    def actor(self) -> Actor:
        """Who is making the current call."""
        return current_actor(self._opener)

    @property
    def git_dir(self) -> Path:
        """The base's own `.git`, or a bare repository in the data folder. It may not exist yet."""
        if self._is_locked and self._git_dir:
            return self._git_dir
        return self._use(self._link.git_dir())

    @property
    def state(self) -> Path:
        """The folder for Lorewell's own files inside the history."""
        return self.git_dir / "lorewell"

    @property
    def held(self) -> HeldFiles:
        """The replaced files that an editor may still be writing to."""
        return self._held_in(self.git_dir)

    @property
    def history(self) -> History:
        """The base's ops. Before its first write, those of the repository that it inherits."""
        if self.state.is_dir():
            return History(self._open_repository(), folder=self.folder)
        if self._has_inheritance():
            from lorewell.store.repository import Repository

            return History(Repository(self.root / ".git"), is_borrowed=True)
        return History(None)

    @contextmanager
    def locked(self) -> Iterator["Writer"]:
        """Take the write lock, and recover: a running server must not take a crash for an edit."""
        from lorewell.store.writer import Writer

        with self.one_thread, ExitStack() as stack:
            self.pause.wait_for(lambda: self.holds_lock or not self._is_locked)
            if self._is_locked and self._writer:
                yield self._writer
                return
            self.folder.check_present()
            git_dir = self._use(self._link.claim(self._create_repository))
            stack.enter_context(self._lock_file(git_dir / "lorewell" / "lock"))
            self._is_locked, self._locker = True, threading.get_ident()
            stack.callback(self.pause.notify_all)
            stack.callback(setattr, self, "_is_locked", False)
            if self._writer is None:
                parts = (self.folder, self.homes, self._open_repository(), self.held, self.changes)
                self._writer = Writer(*parts, self.progress, self._opener)
            self._writer.recover()
            yield self._writer

    def lock(self, name: str, *, poll_seconds: float) -> AbstractContextManager[None]:
        """Take a named lock in the history's folder."""
        return self._lock_file(self.state / name, poll_seconds)

    @contextmanager
    def _lock_file(self, file: Path, poll_seconds: float = files.POLL_SECONDS) -> Iterator[None]:
        """Lock a file without making its folder, which would bring a dropped base back."""
        with ExitStack() as stack:
            try:
                lock = files.locked(file, poll_seconds=poll_seconds, make_folder=False)
                stack.enter_context(lock)
            except FileNotFoundError:
                self.folder.check_present()
                raise
            yield

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        """Lock, record outside edits, and give a transaction: the only way to change a base."""
        # Read afresh, since a newer Lorewell may have migrated the base under a running server.
        if MANIFEST in self.layout.support_files and (newer := newer_format_of(self.root)):
            raise Refused(
                f"This base has format {newer}, and this Lorewell writes "
                f"only format {FORMAT_VERSION}.",
                "Upgrade Lorewell. Reading still works.",
                code="newer_format",
            )
        with self.arbiter.turn() if self.arbiter else nullcontext(), self.locked() as writer:
            writer.arbiter = self.arbiter
            yield writer.begin()

    def create_history(self, *, own: bool) -> None:
        """Start a new history, whatever the folder held before."""
        if own:
            self._create_repository(self.root / ".git")
        else:
            self._link.start_anew(self._create_repository)

    def sync_git_index(self) -> None:
        """Bring git's index up to date, in a base with a `.git` of its own."""
        from lorewell.store import git_tools

        if self.git_dir.parent == self.root:
            with self.locked():
                git_tools.sync_index(self._open_repository(), self.state)

    def reopen_history(self) -> None:
        """Stop seeing the objects that git has pruned."""
        self._open_repository().reopen()

    def pack(self) -> None:
        """Pack the history's loose objects and index its ops, if there are many new ones."""
        from lorewell.store import git_tools
        from lorewell.store.op_index import OpIndex

        if git_tools.pack_if_due(self.git_dir, self.root):
            OpIndex(self._open_repository()).catch_up()

    def run_git(self, arguments: list[str], *, capture: bool) -> "CompletedProcess[str]":
        """Run the `git` program on the base's history. Raises NotFound if it has none."""
        from lorewell.store import git_tools

        if not self.state.is_dir() and self._has_inheritance():
            raise NotFound(
                "Until Lorewell's first write, this clone's history is its own repository.",
                f"Run git itself in {self.root}.",
                code="no_history",
            )
        if not self.state.is_dir():
            raise NotFound(
                "This folder has no history yet.", "Its first write starts one.", code="no_history"
            )
        # Git must run on a damaged history too, since it is the tool to mend one.
        with suppress(PermissionError, StorageError), self.history_errors(), self.locked():
            git_tools.sync_index(self._open_repository(), self.state)
        return git_tools.run_git(self.git_dir, self.root, arguments, capture=capture)

    def close(self) -> None:
        with self.one_thread:
            self._settle()
            self.changes.close()
            self._let_go()

    def _create_repository(self, git_dir: Path) -> None:
        from lorewell.store.identity import Identity
        from lorewell.store.repository import Repository

        if not git_dir.exists():
            Repository.create(
                git_dir,
                Identity.load(self.homes),
                bare=git_dir.parent != self.root,
                after=self.root if self._has_inheritance() else None,
            )
        (git_dir / "lorewell").mkdir(exist_ok=True)

    def _use(self, git_dir: Path) -> Path:
        """Switch to this history, since another folder may take the base's place under a server."""
        if git_dir != self._git_dir:
            with self.one_thread:
                self._let_go()
                self._git_dir = git_dir
                self.changes.forget("history")
        return git_dir

    def _let_go(self) -> None:
        if self._held:
            self._held.close()
        if self._repository:
            self._repository.close()
        self._held = self._repository = self._writer = None

    def _held_in(self, git_dir: Path) -> HeldFiles:
        self._held = self._held or HeldFiles(git_dir / "lorewell")
        return self._held

    def _has_inheritance(self) -> bool:
        return self.layout.inherits_history and os.path.exists(self.root / ".git")

    def _settle(self) -> None:
        """Complete an earlier write, if one is unfinished. Readers without write access go on."""
        with suppress(OSError, LorewellError), self.history_errors():
            git_dir = self._git_dir if self._is_locked else self._link.likely_git_dir()
            if git_dir is None:
                return
            held = self._held_in(self._use(git_dir))
            is_due = os.path.exists(git_dir / "lorewell" / "journal.json") or held.have_news()
            if is_due and git_dir == self.git_dir:
                with self.locked():
                    pass

    def _open_repository(self) -> "Repository":
        from lorewell.store.repository import Repository

        git_dir = self.git_dir
        self._repository = self._repository or Repository(git_dir)
        return self._repository

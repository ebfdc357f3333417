"""The one write path: recover, record outside edits, commit, put the files in place."""

import errno
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from lorewell.errors import Conflict, LorewellError, StorageError, storage_error
from lorewell.notes.merge import merge
from lorewell.notes.suffixes import is_canvas, is_mdx
from lorewell.progress import Progress
from lorewell.store import files, runs
from lorewell.store.actor import Actor, current_actor
from lorewell.store.arbiter import Arbiter
from lorewell.store.changes import Changes
from lorewell.store.folder import Folder
from lorewell.store.git_tools import KNOWN_SIGNERS
from lorewell.store.held import HeldFiles, LateEdit
from lorewell.store.homes import Homes
from lorewell.store.identity import Identity
from lorewell.store.journal import FileStep, Journal, Plan, missing_folders
from lorewell.store.modes import Modes
from lorewell.store.ops import BASELINE, OUTSIDE_EDIT, FileChange, Intent, check_run_id
from lorewell.store.outside import OutsideEdits
from lorewell.store.pulls import adopt_pull
from lorewell.store.renames import find_renames
from lorewell.store.repository import Repository
from lorewell.store.rewritten import first_id
from lorewell.store.transaction import Transaction


@dataclass
class Writer:
    """Makes a base's ops. Every method needs the store's write lock."""

    _folder: Folder
    _homes: Homes
    _repository: Repository
    _held: HeldFiles
    _changes: Changes
    _progress: Progress
    _opener: Actor
    arbiter: Arbiter | None = None

    def __post_init__(self) -> None:
        root, state = self._folder.root, self._repository.git_dir / "lorewell"
        self._identity = Identity.load(self._homes)
        self._journal = Journal(root, state, self._repository, self._held)
        self._outside = OutsideEdits(self._folder, state, self._repository)
        self._modes = Modes(root, state)
        self._keeps_new_kinds = state / "keeps-mdx-and-canvases"

    def recover(self) -> None:
        """Finish or drop an interrupted op, and take in what reached replaced files."""
        self._journal.recover()
        self._carry_late_edits()

    def begin(self) -> Transaction:
        """Record the edits that were made outside, and start a transaction after them."""
        branch = self._repository.writable_branch()
        adopt_pull(self._repository, branch, self._identity, current_actor(self._opener).person)
        self._introduce_signer()
        with self._changes.survey("history") as survey:
            found = self._outside.find(survey, self._progress)
            if self._repository.head is None:
                self._record(found.blobs, Intent(BASELINE, "the files as Lorewell found them"))
            elif edits := self._after_new_kinds(found.blobs):
                self._record(edits)
            if not self._keeps_new_kinds.exists():
                self._keeps_new_kinds.touch()
            self._modes.record_present(found.stamps)
            self._outside.remember(found.stamps, self._repository.head)
        return Transaction(self._folder, self._commit_and_carry)

    def _after_new_kinds(self, blobs: dict[str, str | None]) -> dict[str, str | None]:
        """Give a baseline to the files that an earlier Lorewell didn't keep, and return the rest.

        As an outside edit they would look new, and undoing that would delete them all.
        """
        if self._keeps_new_kinds.exists():
            return blobs
        repository, layout = self._repository, self._folder.layout
        was = repository.blobs_at(repository.head, list(blobs))
        changes = [FileChange(path, was[path], blob) for path, blob in blobs.items()]
        renamed = set(find_renames(changes, repository.read_blob, layout).values())
        found = {
            path: blob
            for path, blob in blobs.items()
            if (is_mdx(path) or is_canvas(path)) and not was[path] and path not in renamed
        }
        if found:
            self._record(found, Intent(BASELINE, "MDX pages and canvases as Lorewell found them"))
        return {path: blob for path, blob in blobs.items() if path not in found}

    def _commit_and_carry(self, transaction: Transaction, intent: Intent) -> str | None:
        op = self._commit(transaction, intent)
        with suppress(OSError, LorewellError):  # the op stands; the next call tries again
            self._carry_late_edits()
        return op

    def _commit(self, transaction: Transaction, intent: Intent) -> str | None:
        check_run_id(intent.run)
        paths = transaction.changed
        if transaction.is_empty:
            return None
        new_folders = self._check_targets(transaction)
        repository = self._repository
        with repository.in_bulk(len(paths)):
            old = self._store_blobs(transaction.originals, paths)
            new = self._store_blobs(transaction.contents, paths)
        # An editor may have written since `begin`. Its bytes must not become part of this op.
        recorded = repository.blobs_at(repository.head, paths)
        if unrecorded := {path: blob for path, blob in old.items() if blob != recorded[path]}:
            self._record(unrecorded)
        if intent.run:
            runs.record_base(self._homes, intent.run, self._folder.root, repository.git_dir)
        branch, parent = repository.writable_branch(), repository.head
        intent = replace(intent, moves=dict(transaction.moves), folders=dict(transaction.folders))
        blobs = self._renamed_blobs(transaction.renamed) | transaction.unseen | new
        person = current_actor(self._opener).person
        op = repository.write_commit(
            parent, blobs, intent, self._identity, person, transaction.merges
        )
        if self.arbiter and intent.operation != OUTSIDE_EDIT:  # that is on the disk already
            self.arbiter.publish(op)
        undone = [first_id(repository, each) for each in intent.undoes]
        modes = self._modes.before(undone, [path for path in paths if new[path]])
        self._modes.record_removed(op, [path for path in paths if not new[path]])
        steps = [
            FileStep(path, old[path], new[path], path in transaction.appended, modes.get(path))
            for path in paths
        ]
        plan = Plan(op, branch, steps, new_folders, dict(intent.moves), dict(transaction.carried))
        plan = replace(plan, renamed=transaction.renamed, folders=dict(transaction.folders))
        self._run(plan, parent, transaction.contents)
        self._modes.record_present([path for path in paths if new[path] and not old[path]])
        return op

    def _renamed_blobs(self, renamed: dict[str, str]) -> dict[str, str | None]:
        """Move what history has of these files, such as a version from before one grew large."""
        was = self._repository.blobs_at(self._repository.head, list(renamed))
        known = [old for old in renamed if was[old]]
        return dict.fromkeys(known) | {renamed[old]: was[old] for old in known}

    def _record(self, blobs: Mapping[str, str | None], intent: Intent | None = None) -> None:
        """Commit files that are already on disk."""
        repository = self._repository
        branch, parent = repository.writable_branch(), repository.head
        if intent is None:
            was = repository.blobs_at(parent, list(blobs))
            changes = [FileChange(path, was[path], blob) for path, blob in blobs.items()]
            moves = find_renames(changes, repository.read_blob, self._folder.layout)
            intent = self._outside_intent(list(blobs), moves)
        person = current_actor(self._opener).person
        op = repository.write_commit(parent, blobs, intent, self._identity, person)
        self._modes.record_removed(op, [path for path, blob in blobs.items() if blob is None])
        self._run(Plan(op, branch, [], [], dict(intent.moves)), parent, {})

    def _run(self, plan: Plan, parent: str | None, contents: Mapping[str, bytes | None]) -> None:
        try:
            self._journal.run(plan, parent, contents)
        except OSError as error:
            if not self._repository.reaches(plan.branch, plan.op):
                raise
            raise StorageError(
                f"Op {plan.op[:12]} is recorded, but its files are not all in place. "
                + storage_error(error).message,
                "Fix the cause. The next call completes the op, so don't repeat it.",
                code="op_unfinished",
            ) from error
        self._outside.follow(parent, plan.op, [step.path for step in plan.steps])

    def _store_blobs(
        self, contents: Mapping[str, bytes | None], paths: list[str]
    ) -> dict[str, str | None]:
        write = self._repository.write_blob
        return {path: None if (data := contents[path]) is None else write(data) for path in paths}

    def _check_targets(self, transaction: Transaction) -> list[str]:
        """Refuse now what would fail after the commit. Returns the folders to make."""
        root = self._folder.root
        for path in transaction.changed:
            target = root / path
            if os.path.lexists(target) and not os.path.isfile(target):
                raise Conflict(f"{path} exists and is not a file.", "Choose another id.")
            if os.path.exists(target) and not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, "The file is read-only", str(target))
        for source in {(root / path).parent for path in transaction.renamed}:
            if not os.access(source, os.W_OK):
                raise PermissionError(errno.EACCES, "The folder is read-only", str(source))
        targets = [*transaction.changed, *transaction.renamed.values()]
        targets += (f"{folder}/x" for folder in transaction.folders.values())
        return missing_folders(root, targets)

    def _carry_late_edits(self) -> None:
        transaction = Transaction(self._folder, self._commit)
        for edit in self._held.late_edits():
            with suppress(LorewellError):  # it stays held until its page can take it
                self._carry(edit, transaction)
        if transaction.changed:
            transaction.commit(self._outside_intent(transaction.changed, {}))
        else:
            self._held.account_for(transaction.carried, {})

    def _carry(self, edit: LateEdit, transaction: Transaction) -> None:
        current = transaction.read(edit.path)
        base = self._repository.read_blob(edit.blob) if edit.blob else b""
        if current is None:
            transaction.write(edit.path, edit.data)  # an edit outweighs a deletion
        elif not self._folder.layout.is_view(edit.path, edit.data):
            merged = merge(base, current, edit.data)
            if merged.clashes:
                # A disputed key keeps one value, so the editor's whole version goes on record.
                self._record({edit.path: self._repository.write_blob(edit.data)})
            transaction.write(edit.path, merged.data, is_append=merged.data.startswith(current))
        transaction.carried[edit.name] = self._repository.write_blob(edit.data)

    def _outside_intent(self, paths: list[str], moves: dict[str, str]) -> Intent:
        id_of, left = self._folder.layout.id_of, moves.keys() - moves.values()
        counted = [path for path in paths if path not in left]
        subject = f"{len(counted)} files"
        if len(counted) == 1:
            subject = " → ".join(map(id_of, [*left, *counted]))
        return Intent(OUTSIDE_EDIT, subject, moves=moves)

    def _introduce_signer(self) -> None:
        """List our key where `git verify-commit` looks for it."""
        signers = self._repository.git_dir / "lorewell" / KNOWN_SIGNERS
        known = signers.read_text() if signers.exists() else ""
        if self._identity.public_key not in known:
            line = f'{self._identity.address} namespaces="git" {self._identity.public_key}\n'
            files.write_atomically(signers, (known + line).encode())
            self._repository.git.config["gpg.ssh.allowedSignersFile"] = str(signers)

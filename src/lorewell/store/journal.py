"""Making an op's files appear, all or none, whenever the process dies.

Before the commit, the journal names every step and each new file is staged beside its target.
The commit decides: without it recovery removes the staged files, and with it recovery finishes
the steps. A step is done exactly when its staged file is gone.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from lorewell.store import files
from lorewell.store.append_in_place import append_in_place
from lorewell.store.held import HeldFiles
from lorewell.store.renaming import Renaming
from lorewell.store.repository import Repository

JOURNAL = "journal.json"


@dataclass(frozen=True)
class FileStep:
    path: str
    old: str | None
    new: str | None
    is_append: bool = False
    mode: int | None = None  # for a file that comes back


@dataclass(frozen=True)
class Plan:
    op: str
    branch: str
    steps: list[FileStep]
    new_folders: list[str]
    moves: dict[str, str] = field(default_factory=dict)
    carried: dict[str, str] = field(default_factory=dict)  # held file to the blob now merged
    renamed: dict[str, str] = field(default_factory=dict)  # the moves that have no steps
    folders: dict[str, str] = field(default_factory=dict)

    def name(self, position: int) -> str:
        """What one step's staged and held files are called."""
        return f"{self.op[:16]}-{position}"


def missing_folders(root: Path, paths: Iterable[str]) -> list[str]:
    """The folders that have to be made for these files, each after its parent."""
    folders = {str(parent) for path in paths for parent in PurePosixPath(path).parents[:-1]}
    return sorted(folder for folder in folders if not os.path.isdir(root / folder))


class Journal:
    def __init__(self, root: Path, state: Path, repository: Repository, held: HeldFiles):
        self._root = root
        self._file = state / JOURNAL
        self._made_folders = state / "folders.json"
        self._repository = repository
        self._held = held

    def run(self, plan: Plan, parent: str | None, contents: Mapping[str, bytes | None]) -> None:
        """Commit the plan and put its files in place. Failing before the commit leaves no trace."""
        try:
            files.write_json(self._file, vars(plan) | {"steps": list(map(vars, plan.steps))})
            self._stage(plan, contents)
            self._repository.advance(plan.branch, parent, plan.op)
        except BaseException:
            self.recover()
            raise
        self._finish(plan, recovering=False)

    def recover(self) -> None:
        """Finish an interrupted op if it was committed, or else remove what it staged."""
        record = files.read_json(self._file, {})
        try:
            plan = Plan(**record | {"steps": [FileStep(**step) for step in record["steps"]]})
        except (KeyError, TypeError):
            # With no usable journal the files stay as they are, and history has any op's content.
            self._file.unlink(missing_ok=True)
            return
        self._repository.release_branch(plan.branch, plan.op)
        if self._repository.reaches(plan.branch, plan.op):
            self._finish(plan, recovering=True)
            return
        for position in range(len(plan.steps)):
            with suppress(FileNotFoundError, NotADirectoryError):
                self._staged(plan, position).unlink()
        self._renaming(plan).abandon()
        self._remove_empty(plan.new_folders)
        self._file.unlink()

    def _renaming(self, plan: Plan) -> Renaming:
        return Renaming(self._root, plan.op, plan.renamed, plan.folders)

    def _staged(self, plan: Plan, position: int) -> Path:
        target = self._root / plan.steps[position].path
        return target.with_name(f".lorewell-{plan.name(position)}.tmp")

    def _stage(self, plan: Plan, contents: Mapping[str, bytes | None]) -> None:
        for folder in plan.new_folders:
            (self._root / folder).mkdir(exist_ok=True)
        if plan.new_folders:
            made = {*files.read_json(self._made_folders, []), *plan.new_folders}
            files.write_json(self._made_folders, sorted(made), durable=False)
        came_from = {new: old for old, new in plan.moves.items()}
        holds = {}
        for position, step in enumerate(plan.steps):
            staged = self._staged(plan, position)
            files.write_new(staged, contents[step.path] or b"")
            if step.mode is not None:
                with suppress(OSError):  # some file systems have none
                    staged.chmod(step.mode)
            elif step.new:
                _copy_attributes(self._root / came_from.get(step.path, step.path), staged)
            holds[plan.name(position)] = (step.path, step.old)
        self._renaming(plan).stage(plan.new_folders)
        self._held.expect(holds)
        self._sync_folders(plan)

    def _finish(self, plan: Plan, *, recovering: bool) -> None:
        renaming = self._renaming(plan)
        renaming.park()
        for position, step in enumerate(plan.steps):
            staged = self._staged(plan, position)
            if staged.exists():
                self._apply(step, staged, plan.name(position), recovering=recovering)
        renaming.land()
        renaming.leave_folders()
        self._sync_folders(plan)
        self._held.account_for(plan.carried, plan.moves)
        gone = [*(step.path for step in plan.steps if not step.new), *plan.renamed, *plan.folders]
        if emptied := {parent for path in gone for parent in Path(path).parents}:
            made = files.read_json(self._made_folders, [])
            removed = self._remove_empty([folder for folder in made if Path(folder) in emptied])
            removed |= plan.folders.keys() - plan.folders.values()
            if removed:
                files.write_json(self._made_folders, sorted({*made} - removed), durable=False)
        self._file.unlink(missing_ok=True)

    def _apply(self, step: FileStep, staged: Path, name: str, *, recovering: bool) -> None:
        target = self._root / step.path
        if step.new is None:
            self._held.hold(name, target)
            target.unlink(missing_ok=True)
        elif not self._apply_in_place(step, staged, target, recovering=recovering):
            self._held.hold(name, target)
            files.replace(staged, target)
        staged.unlink(missing_ok=True)

    def _apply_in_place(
        self, step: FileStep, staged: Path, target: Path, *, recovering: bool
    ) -> bool:
        """Create or extend the file without displacing one, if that can be done."""
        if step.old is None:
            try:
                os.link(staged, target)  # unlike a rename, it fails if somebody got there first
            except OSError:
                return os.path.exists(target) and os.path.samefile(staged, target)
            return True
        if not step.is_append:
            return False
        old = self._repository.read_blob(step.old)
        return append_in_place(target, old, staged.read_bytes(), recovering=recovering)

    def _sync_folders(self, plan: Plan) -> None:
        paths = [step.path for step in plan.steps] + plan.new_folders
        paths += [*plan.renamed, *plan.renamed.values(), *plan.folders]
        for folder in {(self._root / path).parent for path in paths}:
            files.sync_folder(folder)

    def _remove_empty(self, folders: list[str]) -> set[str]:
        """Remove the empty ones of these folders, which ops made. The owner's always stay."""
        removed = set()
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self._root / folder).rmdir()
                removed.add(folder)
        return removed


def _copy_attributes(source: Path, staged: Path) -> None:
    with suppress(OSError):
        shutil.copystat(source, staged)
        os.utime(staged)
        if hasattr(os, "chown"):
            status = source.stat()
            os.chown(staged, status.st_uid, status.st_gid)

"""Checking the bases without opening them, which would build indexes and finish writes."""

import os
import shlex
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lorewell import limits
from lorewell.errors import LimitExceeded, LorewellError, storage_errors
from lorewell.hosts.findings import Diagnosis
from lorewell.plurals import plural
from lorewell.store.folder import Folder
from lorewell.store.history_location import find_history
from lorewell.store.layout import FORMAT_VERSION, MANIFEST
from lorewell.store.layout_detection import detect_layout
from lorewell.store.settings import Settings
from lorewell.workspace.locations import Location, known_bases
from lorewell.workspace.workspace import Workspace

_MOST_NAMED = 3


def check_bases(workspace: Workspace) -> Iterator[Diagnosis]:
    """Check each known base, the list of attached ones, and that git is installed."""
    settings = workspace.settings()
    bases = known_bases(settings)
    for base in bases:
        yield from _check_base(settings, base)
    for name in settings["active"]:
        if all(base.name != name for base in bases):
            word = shlex.quote(name)
            fix = f"Run `lorewell restore {word}` if it was dropped, or `lorewell off {word}`."
            yield Diagnosis("bases", name, "problem", "It is attached, but doesn't exist.", fix)
    if not settings["active"]:
        fix = "Run `lorewell use NAME`." if bases else "Run `lorewell setup HOST`."
        yield Diagnosis("bases", "attached", "warning", "No base is attached for agents.", fix)
    if not shutil.which("git"):
        message = "It is not on the PATH; `sync`, `clone`, `git` and packing need it."
        yield Diagnosis("bases", "git", "warning", message, "Install git.")


def _check_base(settings: Settings, base: Location) -> Iterator[Diagnosis]:
    finding, word = partial(Diagnosis, "bases", base.name), shlex.quote(base.name)
    if not os.path.isdir(base.root):
        fix = f"Bring it back, or forget it with `lorewell drop {word} --apply`."
        yield finding("problem", f"The folder {base.path} is gone.", fix)
        return
    layout = detect_layout(base.root, settings["plain.folder"])
    found = []
    if layout.problem:
        fix = (
            f"Restore it from history (`lorewell git {word} log -p -- {MANIFEST}`), or put "
            f'{{"schema_version": "{FORMAT_VERSION}"}} in {base.root / MANIFEST}.'
        )
        found.append(finding("problem", f"{layout.problem}.", fix))
    if layout.newer_format:
        message = f"Format {layout.newer_format} is newer than this Lorewell, so it is read-only."
        found.append(finding("problem", message, "Upgrade Lorewell."))
    folder = Folder(base.root, layout)
    note_count, skipped = _survey(folder)
    if reason := skipped.pop(".", None):
        found.append(finding("problem", reason, f"Check the permissions of {base.path}."))
    if skipped:
        named = " ".join(f"{path}: {why}" for path, why in sorted(skipped.items())[:_MOST_NAMED])
        fix = f"Correct or remove them; `lorewell status {word}` lists them all."
        found.append(finding("warning", f"Files skipped: {len(skipped):,}. {named}", fix))
    history = find_history(settings.homes, folder)
    if history and (failure := _history_failure(history.git_dir, base.root)):
        found.append(finding("problem", failure.message, failure.hint))
    state = "attached" if base.attached else "not attached"
    yield from found or [finding("ok", f"{base.scope}, {state}, {plural(note_count, 'note')}")]


def _survey(folder: Folder) -> tuple[int, dict[str, str]]:
    """The number of notes, and the files that the index would skip."""
    listing = folder.scan()
    notes = [path for path in listing.stamps if folder.layout.kind_of(path)]
    for path in notes:
        try:
            with open(folder.root / path, "rb") as file:
                limits.check_page_size(os.fstat(file.fileno()).st_size, "It")
        except LimitExceeded as error:
            listing.skipped[path] = error.message
        except OSError as error:
            listing.skipped[path] = f"It can't be read ({error.strerror})."
    return sum(path not in listing.skipped for path in notes), listing.skipped


def _history_failure(git_dir: Path, root: Path) -> LorewellError | None:
    """The error, if any, from reading the latest op and its tree. `fsck` reads all of history."""
    from lorewell.store.repository import Repository, git_errors

    try:
        with storage_errors(), git_errors(git_dir, root):
            repository = Repository(git_dir)
            try:
                if head := repository.head:
                    len(repository.git.tree_of(repository.commit(head)))
            finally:
                repository.git.free()
    except LorewellError as error:
        return error
    return None

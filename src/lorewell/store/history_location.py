"""Finding a folder's history: its own `.git`, or a repository in the data folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lorewell.store.folder import Folder
from lorewell.store.homes import Homes, folder_key
from lorewell.store.marks import Mark, mark_of
from lorewell.store.owners import Owner, Owners, is_another_folder


@dataclass(frozen=True)
class Found:
    git_dir: Path
    witness: str | None = None  # a recorded note that is still there
    is_recorded: bool = False  # as this folder's, at this path
    is_guess: bool = False  # only the notes speak for it, and its own folder may turn up


def own_history(root: Path) -> Path | None:
    """A base's `.git`, if Lorewell made it."""
    return root / ".git" if os.path.isdir(os.path.join(root, ".git", "lorewell")) else None


def marked_history(owners: Owners, root: Path) -> Path | None:
    """The history on record for this very folder, wherever it has been moved. It reads no note."""
    mark = mark_of(root)
    found = [
        (owner.path != str(root), history)
        for history, owner in owners.recorded().items()
        if mark and owner.mark == mark and history.is_dir() and not is_another_folder(owner, root)
    ]
    return min(found)[1] if found else None


def find_history(homes: Homes, folder: Folder) -> Found | None:
    """The history that belongs to a folder, or None if it has none. It changes nothing."""
    root, owners = folder.root, Owners(homes)
    if own := own_history(root):
        return Found(own, is_recorded=True)
    mark = mark_of(root)
    if mark is None or root.is_relative_to(homes.cache):  # where copies of the past are read
        return None
    marked, recorded = marked_history(owners, root), owners.recorded()
    if marked and (found := _if_still_its_own(marked, recorded[marked], mark, folder)):
        return found
    free = list(_free_histories(owners, recorded, root, mark))
    return _by_notes(free, recorded, mark, folder) if free else None


def _if_still_its_own(history: Path, owner: Owner, mark: Mark, folder: Folder) -> Found | None:
    from lorewell.store.likeness import Likeness

    likeness = Likeness(folder)
    witness = likeness.witness(history)
    if mark.born:
        is_own = witness or not likeness.is_refilled(history)
    else:
        # The inode alone proves little, since it may have been a deleted folder's.
        is_own = owner.path == str(folder.root) and (witness or not likeness.has_notes(history))
    return Found(history, witness, is_recorded=owner.is_in_place) if is_own else None


def _free_histories(
    owners: Owners, recorded: dict[Path, Owner], root: Path, mark: Mark
) -> Iterator[tuple[Path, bool]]:
    """The histories that no other folder has, each with whether it was last at this path."""
    for history in owners.histories():
        owner = recorded.get(history)
        if owner is None:
            was_here = history.name.startswith(folder_key(root))
            # Its folder may still be in use, unless this is the one: a copy would be younger.
            if was_here or _is_older(mark, history):
                yield history, was_here
        elif owner.path == str(root):
            yield history, True
        elif not owner.is_in_place:
            yield history, False


def _by_notes(
    free: list[tuple[Path, bool]], recorded: dict[Path, Owner], mark: Mark, folder: Folder
) -> Found | None:
    from lorewell.store.likeness import Likeness

    likeness, matches = Likeness(folder), []
    for history, was_here in free:
        owner = recorded.get(history)
        has_rival = owner is not None and _is_renamed(owner, folder.root)
        if owner is None and was_here and _is_older(mark, history):
            score = likeness.score_as_old_folder(history)
        elif was_here:
            score = likeness.score_as_restored(history, has_rival=has_rival)
        elif has_rival:
            continue
        else:
            score = likeness.score_as_moved(history, is_known_gone=owner is not None)
        if score:
            rank = (was_here, score, likeness.last_op_time(history))
            matches.append((rank, history, has_rival or not was_here))
    if not matches:
        return None
    _, history, is_guess = max(matches)
    return Found(history, likeness.witness(history), is_guess=is_guess)


def _is_older(mark: Mark, history: Path) -> bool:
    """Whether a folder was there before this history was begun."""
    begun = mark_of(history)
    return begun is not None and 0 < mark.born <= begun.born


def _is_renamed(owner: Owner, root: Path) -> bool:
    """Whether the history's folder lies beside its last path, under a new name."""
    with suppress(OSError), os.scandir(os.path.dirname(owner.path)) as entries:
        return any(
            owner.mark and entry.inode() == owner.mark.inode and mark_of(entry.path) == owner.mark
            for entry in entries
            if entry.path != str(root)
        )
    return False

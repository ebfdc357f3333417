"""Making git forget all that no ref reaches."""

import shutil
from pathlib import Path

from lorewell.erasure.local_rewrite import STASH_LOG
from lorewell.errors import StorageError
from lorewell.store.git_tools import run_git

_REMAINS = (
    "ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "REBASE_HEAD", "COMMIT_EDITMSG", "MERGE_MSG",
    "SQUASH_MSG", "TAG_EDITMSG", "objects/info/commit-graph",
)  # fmt: skip
_REMAINING_FOLDERS = ("rr-cache", "lost-found", "objects/info/commit-graphs")


def prune(git_dir: Path) -> None:
    """Drop unreachable objects and the reflogs. A push that arrives meanwhile is left whole."""
    for name in _REMAINS:
        (git_dir / name).unlink(missing_ok=True)
    for name in _REMAINING_FOLDERS:
        shutil.rmtree(git_dir / name, ignore_errors=True)
    for log in (git_dir / "logs").rglob("*"):
        if log.is_file() and log != git_dir / STASH_LOG:
            log.unlink()
    objects = git_dir / "objects"
    patterns = ("[0-9a-f][0-9a-f]/*", "tmp_*", "pack/tmp_*", "pack/.tmp-*", "pack/pack_git2_*")
    loose = [file for pattern in patterns for file in objects.glob(pattern) if file.is_file()]
    options = ["-c", "core.fsync=all", "repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"]
    done = run_git(git_dir, git_dir, options, capture=True)
    if done.returncode:
        raise StorageError(
            f"Git could not drop the old history ({done.stderr.strip()[:300]}).",
            "Fix the cause. The next `erase` or `sync` then finishes the erasure.",
            code="history_error",
        )
    for file in loose:
        file.unlink(missing_ok=True)

"""Storing very many blobs as one pack. A file for each would take ten times the time and room."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pygit2

from lorewell.errors import NotFound
from lorewell.store import files, git_tools
from lorewell.store.repository import Repository

_WORTH_A_PACK = 2000


@contextmanager
def storing_blobs(repository: Repository, about: int) -> Iterator[Callable[[bytes], str]]:
    """Give a function like `write_blob`. What it stores can be read only after the block."""
    importer = None
    if about >= _WORTH_A_PACK:
        with suppress(NotFound):
            importer = git_tools.start_git(repository.git_dir, ["fast-import", "--quiet"])
    if importer is None:
        with repository.in_bulk(about):
            yield repository.write_blob
        return

    def write(data: bytes) -> str:
        assert importer.stdin
        with suppress(OSError):  # git has failed, and says why below
            importer.stdin.write(b"blob\ndata %d\n%b\n" % (len(data), data))
        return files.blob_hash(data)

    try:
        yield write
    finally:
        _, complaint = importer.communicate()
    if importer.returncode:
        raise pygit2.GitError(
            f"git fast-import: {complaint.decode(errors='replace')[:200].strip()}"
        )

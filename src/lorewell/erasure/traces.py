"""The copies of a base's text that Lorewell keeps outside it: state, jobs, logs and caches."""

import base64
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from lorewell.erasure.phrases import Phrases
from lorewell.erasure.rewriter import with_new_ids
from lorewell.erasure.scrubber import Scrubber
from lorewell.errors import LorewellError
from lorewell.index.cache_erasure import forget_passages, forget_shared
from lorewell.jobs.runs import RunFolder, run_folders
from lorewell.notes.encoding import decode
from lorewell.notes.note import Note
from lorewell.peers.remote import KNOWN_TIPS
from lorewell.store import files, op_index
from lorewell.store.homes import KDREAM, folder_key
from lorewell.wiki.copies import discard_copies
from lorewell.wiki.wiki import Wiki

_TELLING_LINE_CHARS = 20
_LISTS_OF_PATHS = ("folders.json", "unmet.json")
_LOGS = ("auto-learn.log", "daemons/**/*.md", "daemons/**/*.json", "seen/*/*.json")
_FIELD_NAME = re.compile(r'"\w+":')


class Traces:
    """Finds a target outside the base. A note that goes whole is known by its id and longer lines.

    An id may be a common word, so it doesn't count in other bases' jobs or a daemon's state.
    """

    def __init__(self, wiki: Wiki, scrubber: Scrubber):
        self._wiki, self._homes = wiki, wiki.store.homes
        self._scrubber, self.phrases = scrubber, scrubber.phrases
        ids: set[str] = set()
        self._lines: set[str] = set()
        repository = scrubber.graph.repository
        for path, blob in scrubber.target.removed:
            if wiki.layout.kind_of(path) and repository.has(blob):
                ids.add(wiki.layout.id_of(path))
                body = Note.from_bytes(repository.read_blob(blob)).body
                lines = map(str.strip, body.split("\n"))
                self._lines.update(line for line in lines if len(line) >= _TELLING_LINE_CHARS)
        self._names = Phrases(dict.fromkeys(ids, "erased"))

    def are_in(self, text: str) -> bool:
        """Whether a text has a phrase of the target, or a line of a removed note."""
        return self.phrases.are_in(text) or self.has_a_line(text)

    def has_a_line(self, text: str) -> bool:
        """Whether a text has one of the longer lines of a removed note."""
        lines = text.replace("\\n", "\n").split("\n") if self._lines else ()
        return not self._lines.isdisjoint(map(str.strip, lines))

    def jobs(self) -> list[RunFolder]:
        """The runs of jobs that hold the target."""

        def holds(job: RunFolder) -> bool:
            bases = files.read_json(job.path / "run.json", {}).get("bases", {})
            is_ours = str(self._wiki.store.root) in bases
            return any(
                self.are_in(text) or (is_ours and self._names.are_in(_FIELD_NAME.sub("", text)))
                for text in _texts_of(job)
            )

        return list(filter(holds, run_folders(self._homes)))

    def logs(self) -> list[Path]:
        """The logs that hold the target."""
        return [file for file in self._logs() if self._scrub_log(file, _read(file)) != _read(file)]

    def remove_from_records(self, new_ids: Mapping[str, str]) -> None:
        """Delete those runs, scrub the logs, and put the ops' new ids in every record."""
        # Jobs remember ops by their ids, and would redo the work of one that seems gone.
        for job in self.jobs():
            job.cancel()
            with job.held():
                for file in sorted(job.path.glob("*.json"), reverse=True):  # run.json goes last
                    file.unlink()
            shutil.rmtree(job.path, ignore_errors=True)
        for file in self._logs():
            _change(file, partial(self._scrub_log, file))
        records = [job.path / "run.json" for job in run_folders(self._homes)]
        for file in [*self._logs(), *records, self._wiki.store.state / KNOWN_TIPS]:
            _change(file, lambda text: with_new_ids(text, new_ids))

    def queue_shared_vectors(self) -> None:
        """List what must go from the shared database, while history still has the old versions."""
        read = self._scrubber.graph.repository.read_blob
        edits, kind_of = self._scrubber.edits.items(), self._wiki.layout.kind_of
        changes = ((old.path, read(old.blob), new) for old, new in edits if kind_of(old.path))
        forget_shared(self._wiki.index, self._wiki.meaning.sharing.url(), changes)

    def remove_from_caches(self) -> None:
        """Scrub or discard all that can be made again. Needs the write lock."""
        for name in _LISTS_OF_PATHS:
            _change(self._wiki.store.state / name, self._scrub)
        shutil.rmtree(self._homes.cache / "sessions", ignore_errors=True)
        (self._homes.cache / "hook-error.txt").unlink(missing_ok=True)
        for name in ("stamps.db", op_index.FILE):
            (self._wiki.store.state / name).unlink(missing_ok=True)
        self._wiki.store.changes.forget("history")
        self._wiki.views.remove()
        discard_copies(self._wiki)
        forget_passages(self._wiki.index, self.are_in)

    def _scrub(self, log: str) -> str:
        return self._names.scrub(self.phrases.scrub(log))

    def _scrub_log(self, file: Path, log: str) -> str:
        own_marks = self._homes.data / "seen" / folder_key(self._wiki.store.root)
        may_name_notes = file.suffix != ".json" or file.parent == own_marks
        return self._scrub(log) if may_name_notes else self.phrases.scrub(log)

    def _logs(self) -> list[Path]:
        logs = [file for pattern in _LOGS for file in self._homes.data.glob(pattern)]
        if project := self._wiki.project:
            logs += (project / KDREAM).glob("logs/*.md")
        return [file for file in logs if file.is_file() and not file.is_symlink()]


def _change(file: Path, change: Callable[[str], str]) -> None:
    if (new := change(text := _read(file))) != text:
        files.write_atomically(file, new.encode(errors="surrogateescape"))


def _read(file: Path) -> str:
    with suppress(FileNotFoundError):
        return file.read_bytes().decode(errors="surrogateescape")
    return ""


def _texts_of(job: RunFolder) -> Iterator[str]:
    """A step keeps the files that it would change in base64."""
    for file in job.path.glob("*.json"):
        yield _read(file)
        for sides in files.read_json(file, {}).get("files", {}).values():
            with suppress(LorewellError, ValueError, TypeError):
                yield from (decode(base64.b64decode(side))[0] for side in sides if side)

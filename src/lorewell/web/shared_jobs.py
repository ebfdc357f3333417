"""Jobs on a shared server. A run stays on the server that began it, and only its ops are shared."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from lorewell.errors import LorewellError, NotFound
from lorewell.jobs.engine import Engine
from lorewell.jobs.job import job_named
from lorewell.jobs.runs import Run, RunFolder
from lorewell.peers.remote import RemoteError
from lorewell.peers.replica import OutcomeUnknown, Outrun, Replica
from lorewell.workspace.jobs import Jobs
from lorewell.workspace.named_bases import NamedBases

REROUTES = "lorewell-reroutes"
"""The header by which a balancer says that it takes a 421 to the next server."""


class JobElsewhere(NotFound):
    """This server doesn't have a job, and has done nothing."""

    code = "job_not_found"


def check_is_here(jobs: Jobs, run: str) -> None:
    """Raise `JobElsewhere` unless this server has a run."""
    try:
        jobs.paths_of(run)
    except NotFound as error:
        raise JobElsewhere(
            f"This server has no job {run[:80]!r}. A job stays on the server that began it.",
            "Ask that server. If it is gone, start the job again.",
        ) from error


class SharedJobs(Jobs):
    def __init__(self, workspace: NamedBases, replica: Replica):
        super().__init__(workspace)
        self._replica = replica

    def _engine(self, folder: RunFolder, run: Run) -> Engine:
        parts = self._wikis(run), self._override(run), self._workspace.progress
        return _SharedEngine(folder, run, job_named(run.job), *parts, self._replica)

    def _launch(self, folder: RunFolder, run: Run) -> None:
        """Use a thread: another process would make its ops with no arbiter."""

        def carry_on() -> None:
            with suppress(LorewellError):  # the run keeps its failure
                self.resume(run.id)

        threading.Thread(target=carry_on, daemon=True).start()


@dataclass
class _SharedEngine(Engine):
    """Repeats only the applying of a plan when it is outrun, and never the questions."""

    _replica: Replica
    _is_reviewed: bool = False

    def apply_plan(self, expect: str | None) -> None:
        self._is_reviewed = True  # so it is the review that must be repeated
        self._replica.repeated(partial(self._review_and_apply, expect))

    def apply(self) -> None:
        if self._is_reviewed:
            self._apply_once()
        else:
            self._replica.repeated(self._apply_once)

    def _review_and_apply(self, expect: str | None) -> None:
        with self._replica.turn():
            super().apply_plan(expect)

    def _apply_once(self) -> None:
        try:
            super().apply()
        except (Outrun, RemoteError) as error:
            # Left as begun, it could no longer be cancelled, and would go in with no review.
            if not isinstance(error, OutcomeUnknown):
                self.run.is_applying = False
                self._folder.save(self.run)
            raise

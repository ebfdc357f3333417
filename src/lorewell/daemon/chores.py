"""The daemon's heavy work. It runs in a process of its own, so that the idle daemon stays small."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lorewell import clock
from lorewell.base import Base
from lorewell.daemon import autolearn, memory, schedule
from lorewell.daemon.news import announce
from lorewell.daemon.places import Places, explain, hours_since
from lorewell.daemon.schedule import Scheduled
from lorewell.daemon.ticks import is_dream_due
from lorewell.errors import NotFound
from lorewell.index.embedder_choice import embedder_of
from lorewell.models.model import NO_MODEL
from lorewell.models.runtime import obstacle_to
from lorewell.plurals import plural
from lorewell.store import files
from lorewell.store.runs import new_run
from lorewell.tasks import tasks_on
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace

_EMBEDDING_SECONDS = 240
_RETRY_HOURS = 1


class Chores:
    """Does the chores. A failure stops no other, and stays on record until that one succeeds."""

    def __init__(self, workspace: Workspace, places: Places):
        self._workspace = workspace
        self._places = places

    def do(self, *, embed: bool) -> None:
        """Do all that is due, unless another process is at it."""
        workspace, places = self._workspace, self._places
        with files.try_locked(places.private / "chores.lock") as is_ours:
            if not is_ours:
                return
            with self._guarded("autoDream"):
                self._tend_memory()
            for place in (place for place in workspace.bases() if place.root.is_dir()):
                with self._guarded(f"sync of {place.name}"):
                    self._sync(workspace.open(place))
            for name in [entry.name for entry in schedule.due_entries(places)]:
                # It may have been removed or replaced while those before it ran.
                for entry in (e for e in schedule.due_entries(places) if e.name == name):
                    self.run(entry)
            with self._guarded("jobs"):
                self._resume_jobs()
            if workspace.settings()["provider"] != NO_MODEL:
                with self._guarded("auto-learn"):
                    autolearn.work(workspace, places)
            if embed:
                for place in workspace.in_reach():
                    self._embed(place)
            self._forget_detached()

    def run(self, entry: Scheduled) -> Scheduled:
        """Run an entry and record how it went. The caller holds the chores' lock."""
        with schedule.running(self._places, entry):
            try:
                entry.outcome, entry.failure = self._perform(entry)
            except Exception as error:  # noqa: BLE001
                entry.outcome, entry.failure = None, explain(error)
        self._places.log(f"{entry.name}: {entry.failure or entry.outcome}")
        if entry.failure:
            self._tell(f"{entry.name} failed: {entry.failure}")
        return entry

    def _perform(self, entry: Scheduled) -> tuple[str, str | None]:
        """Do what an entry says. Returns what happened, and any failure."""
        if entry.job not in schedule.CHORES:
            return self._start(entry, entry.job, entry.options)
        base = self._workspace.open(entry.base or "")
        if entry.job == "watch":
            return self._watch(entry, base)
        task = tasks_on("schedule")[entry.job]
        result = task.perform("schedule", base, entry.options, self._workspace.open)
        if entry.job == "lint":
            counts = Counter(finding.kind for finding in result["findings"])
            said = ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "no findings"
            if counts and said != entry.outcome:
                self._tell(f"Lint of {base.name}: {said}.")
            return said, None
        if entry.job == "promote":
            held = [f"{each.branch}: {each.held[0]}" for each in result if each.held]
            held += [f"{r.proposal.branch} awaits a pull request" for r in result if r.proposal]
            return "; ".join([f"{sum(each.applied for each in result)} promoted", *held]), None
        is_preview = task.previews_on("schedule") and not entry.options.get("apply")
        return "only previewed; schedule it with --apply" if is_preview else "done", None

    def _watch(self, entry: Scheduled, base: Base) -> tuple[str, str | None]:
        from lorewell.daemon.url_watch import refetch

        allowed = self._workspace.settings()["ingest.allow_private"]
        watched = refetch(base, new_run("watch"), allow_private=allowed)
        if watched.changed:
            self._tell(
                f"In {base.name}, {', '.join(watched.changed[:5])} changed; "
                f"{plural(len(watched.stale), 'page is', 'pages are')} stale."
            )
        digested, failure = self._start(entry, "digest", {"apply": True})
        failures = "; ".join(filter(None, [*watched.failed[:3], failure]))
        changed = plural(len(watched.changed), "source")
        return f"{changed} changed; digest {digested}", failures or None

    def _start(self, entry: Scheduled, job: str, options: dict[str, Any]) -> tuple[str, str | None]:
        jobs = self._workspace.jobs
        try:
            last = jobs.show(entry.run) if entry.run else None
        except NotFound:
            last = None
        if last and last.status in ("waiting", "running"):
            return f"{last.run} is still {last.status}, so no other was started", None
        is_left = last and not last.done
        status = jobs.resume(entry.run or "") if is_left else jobs.start(job, entry.base, **options)
        entry.run = status.run
        if status.answer or status.status == "planned":
            self._tell(f"{entry.name} has a result: `lorewell jobs show {status.run}`.")
        return f"{status.run} is {status.status}", status.error["message"] if status.error else None

    def _tend_memory(self) -> None:
        from lorewell.daemon.auto_dream import consolidate

        if is_dream_due(self._places):
            consolidate(self._workspace, self._places)
        else:
            memory.record_edits(self._workspace, self._places)

    def _sync(self, base: Base) -> None:
        if base.remote():
            synced = base.sync()
            if synced.op:
                for rejection in synced.rejected:
                    self._tell(f"In {base.name}, {rejection}")
            if synced.changed and synced.conflicts:
                conflicts = plural(len(synced.conflicts), "open conflict")
                self._tell(f"After a sync, {base.name} has {conflicts}.")

    def _resume_jobs(self) -> None:
        """Resume killed jobs, and our own that failed or that a provider can now answer."""
        places, jobs = self._places, self._workspace.jobs
        provider = self._workspace.settings()["provider"]
        ours = {
            *places.read("learning", {}).get("runs", {}),
            *(e.run for e in schedule.entries(places)),
        }
        may_retry = hours_since(places.read("retried", "")) >= _RETRY_HOURS
        for job in jobs.unfinished(places.project):
            is_ours = job.run in ours and provider != NO_MODEL
            is_retry = is_ours and job.status == "failed" and may_retry
            if is_retry:
                files.write_json(places.private / "retried.json", clock.timestamp())
            if is_retry or job.status == "interrupted" or (is_ours and job.status == "waiting"):
                jobs.resume(job.run, model=provider if is_ours and not job.model else None)

    def _embed(self, place: Location) -> None:
        name = f"embedding of {place.name}"
        failed = self._places.read("failures", {}).get(name)
        model = embedder_of(self._workspace.settings(), place.root)
        is_resting = failed and hours_since(failed["at"]) < _RETRY_HOURS
        if model == NO_MODEL or obstacle_to(model) or is_resting:
            return
        with self._guarded(name):
            self._workspace.open(place).embed(seconds=_EMBEDDING_SECONDS)

    def _forget_detached(self) -> None:
        """Drop the failures of bases that are gone, which no later success would clear."""
        names = {place.name for place in self._workspace.bases()}
        with self._places.editing("failures", {}) as failures:
            for chore in list(failures):
                if " of " in chore and chore.partition(" of ")[2] not in names:
                    del failures[chore]

    @contextmanager
    def _guarded(self, name: str) -> Iterator[None]:
        message = None
        try:
            yield
        except Exception as error:  # noqa: BLE001
            message = explain(error)
        with self._places.editing("failures", {}) as failures:
            is_news = message and name not in failures
            failures.pop(name, None)
            if message:
                failures[name] = {"message": message, "at": clock.timestamp()}
        if is_news:
            self._places.log(f"[WARN] The {name} failed: {message}")
            self._tell(f"The {name} failed: {message}")

    def _tell(self, line: str) -> None:
        announce(self._places, self._workspace.settings()["daemon.notify"], [line])

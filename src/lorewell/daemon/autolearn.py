"""Auto-learn: each finished conversation becomes a page and facts, in a base of its own."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lorewell import clock
from lorewell.base.opened import wiki_of
from lorewell.daemon.places import Places, hours_since
from lorewell.errors import (
    InvalidInput,
    LimitExceeded,
    LorewellError,
    NotFound,
    Refused,
    storage_errors,
)
from lorewell.models.model import NO_MODEL
from lorewell.store import files
from lorewell.store.homes import can_be_project
from lorewell.store.ops import one_line
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace

if TYPE_CHECKING:
    from lorewell.workspace.jobs import JobStatus

_COPY = ".transcript"
LEAST_MESSAGES = 5
LOG = "auto-learn.log"


def enqueue(workspace: Workspace, session: str, transcript: str, *, is_lent: bool = False) -> None:
    """Queue a conversation. A lent transcript is copied, and the copy goes once it is read."""
    places = Places.of(workspace)
    if not can_be_project(places.root) and not own_base(workspace):
        _log(workspace, f"skip ingest: session {session}: {places.root} is not a project")
        return
    name = hashlib.sha256((session if is_lent else transcript).encode(errors="replace")).hexdigest()
    file = places.learning / "queue" / f"{name[:16]}.json"
    if is_lent:
        files.write_atomically(file.with_suffix(_COPY), Path(transcript).read_bytes(), mode=0o600)
        transcript = str(file.with_suffix(_COPY))
    item = {"session": session, "file": transcript, "token": files.random_token()}
    files.write_json(file, item)


def queued(places: Places) -> list[Path]:
    """The queue's files, the oldest first."""
    found = []
    # A worktree has a queue of its own from any time when it was a project by itself.
    folders = {places.learning, places.private}
    for file in (file for folder in folders for file in folder.glob("queue/*.json")):
        with suppress(FileNotFoundError):  # another process has just taken it up
            found.append((file.stat().st_mtime_ns, file))
    return [file for _, file in sorted(found)]


def own_base(workspace: Workspace) -> Location | None:
    """Auto-learn's base, if auto-learn is on and the base exists."""
    settings = workspace.settings()
    named = (base for base in workspace.bases() if base.name == settings["autolearn.base"])
    return next(named, None) if settings["autolearn.enabled"] else None


def work(workspace: Workspace, places: Places, **how: Any) -> "list[JobStatus]":
    """Take up the queue, and reconcile when due. Returns the jobs that aren't done yet.

    Conversations are taken one at a time and oldest first, so each sees what the last taught.
    """
    if not workspace.settings()["autolearn.enabled"]:
        return []
    with places.locked("autolearn"):
        unfinished = _follow_up(workspace, places)
        for file in sorted(queued(places), key=_ended):
            if any(_is_being_answered(workspace, job) for job in unfinished):
                break
            item = files.read_json(file, {})
            _start(workspace, places, item, how)
            if files.read_json(file, {}) == item:  # or it was resumed, and has ended again
                file.unlink(missing_ok=True)
                file.with_suffix(_COPY).unlink(missing_ok=True)
            unfinished = _follow_up(workspace, places)
        state, base = places.read("learning", {}), own_base(workspace)
        hours = workspace.settings()["autolearn.reconcile_hours"]
        is_due = state.get("is_due") and hours_since(state.get("reconciled")) >= hours
        if base and is_due and not unfinished:
            run = workspace.jobs.start("reconcile", base, apply=True, **how).run
            with places.editing("learning", {}) as state:
                state |= {"is_due": False, "reconciled": clock.timestamp()}
                state.setdefault("runs", {})[run] = None
            unfinished = _follow_up(workspace, places)
        return unfinished


def is_own_run(places: Places, run: str) -> bool:
    """Whether auto-learn started this run, and has yet to see it end."""
    return run in places.read("learning", {}).get("runs", {})


def _ended(file: Path) -> str:
    """When a queued conversation ended. One whose transcript doesn't tell counts as just now."""
    from lorewell.sources.transcripts import last_steps

    steps = last_steps(Path(files.read_json(file, {}).get("file", "")))
    return max((step.at for step in steps), default="") or "now"


def _is_being_answered(workspace: Workspace, job: "JobStatus") -> bool:
    """Whether the queue waits for this job: it runs, or waits with no provider to take over."""
    is_for_agents = workspace.settings()["provider"] == NO_MODEL
    return job.status == "running" or (job.status == "waiting" and is_for_agents)


def _start(workspace: Workspace, places: Places, item: dict[str, str], how: dict[str, Any]) -> None:
    """Store a queued conversation as a source and start its summary, or log why not."""
    from lorewell.capture.source_store import Options, store_source
    from lorewell.sources import current_transcript, transcripts
    from lorewell.wiki.change_types import Request

    session = item.get("session", "?")
    try:
        with storage_errors():
            talk, file = current_transcript.load_conversation(item.get("file", ""), places.root)
    except LorewellError as error:
        _log(workspace, f"skip ingest: session {session}: {error.message}")
        return
    count = sum(step.role in ("user", "assistant") for step in talk.steps)
    if count < LEAST_MESSAGES:
        why = f"only had {count} messages (threshold {LEAST_MESSAGES})"
        _log(workspace, f"skip ingest: session {session} {why}")
        return
    name = workspace.settings()["autolearn.base"]
    base = own_base(workspace) or workspace.locate(workspace.new(name, project=True).path)
    wiki = wiki_of(workspace.open(base))
    try:
        with wiki.store.call():
            material = transcripts.as_material(talk, str(file))
            source = store_source(wiki, material, Options(Request(), force=True)).source
    except (InvalidInput, LimitExceeded, Refused) as error:
        if isinstance(error, Refused) and error.code != "secret":
            raise  # the base is at fault, so the conversation can wait
        _log(workspace, f"skip ingest: session {session}: {error.message}")
        return
    steps = transcripts.as_records(talk.steps)
    run = workspace.jobs.start("summarize", base, source=source, steps=steps, apply=True, **how)
    if run.status == "waiting":
        _log(workspace, f"ingest waiting: session={session} kms={name} run={run.run} (no provider)")
    elif run.error:
        _log(workspace, f"ingest failed: session={session} run={run.run}: {run.error['message']}")
    with places.editing("learning", {}) as state:
        state.setdefault("runs", {})[run.run] = session


def _follow_up(workspace: Workspace, places: Places) -> "list[JobStatus]":
    """Log the runs that have ended, whoever answered them, and return the others."""
    settings, unfinished = workspace.settings(), []
    kms = f"kms={settings['autolearn.base']}"
    with places.editing("learning", {}) as state:
        for run, session in list(state.get("runs", {}).items()):
            try:
                job = workspace.jobs.show(run)
            except NotFound:
                del state["runs"][run]
                continue
            if not job.done:
                unfinished.append(job)
                continue
            del state["runs"][run]
            if session is None:  # the run was a reconcile
                hours, how = settings["autolearn.reconcile_hours"], job.status.replace("done", "ok")
                _log(workspace, f"reconcile {how}: {kms} (next due in {hours}h)")
            elif job.ops:
                state["is_due"] = True
                _log(workspace, f"ingest ok: session={session} {kms} page={job.answer}")
            else:
                why = next(iter(job.skipped), "nothing new" if job.status == "done" else job.status)
                _log(workspace, f"skip ingest: session {session}: {why}")
    return unfinished


def _log(workspace: Workspace, line: str) -> None:
    workspace.homes.data.mkdir(parents=True, exist_ok=True)
    with open(workspace.homes.data / LOG, "a", encoding="utf-8") as log:
        log.write(f"{clock.timestamp()} {one_line(line)}\n")

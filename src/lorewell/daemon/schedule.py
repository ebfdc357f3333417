"""A project's cron entries. They are kept outside it, so a clone can't bring any."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from lorewell import clock
from lorewell.daemon.places import Places
from lorewell.errors import InvalidInput, NotFound
from lorewell.jobs.roster import JOBS
from lorewell.store import files
from lorewell.tasks import tasks_on

CHORES = ("watch", *tasks_on("schedule"))
PRESETS = {
    "nightly-close": ("wrap-up", "0 23 * * *"),
    "weekly-review": ("dream", "0 9 * * SUN"),
    "contradiction-sweep": ("reconcile", "0 12 * * *"),
    "vault-health": ("lint", "0 6 * * *"),
}
_INTERVALS = {
    "hourly": "0 * * * *",
    "daily": "0 8 * * *",
    "weekly": "0 9 * * 1",
    "monthly": "0 9 1 * *",
}
_TIMES = f"five cron fields, such as '0 9 * * MON', or one of {', '.join(_INTERVALS)}"
_INTERRUPTED = "It was interrupted."


@dataclass
class Scheduled:
    """An entry. `since` is when it was added or last ran, and `cron` is in local time."""

    name: str
    job: str
    base: str | None
    cron: str
    options: dict[str, Any] = field(default_factory=dict)
    since: str = field(default_factory=clock.timestamp)
    run: str | None = None
    outcome: str | None = None
    failure: str | None = None

    @property
    def due(self) -> datetime:
        """When it next runs. However many times were missed, it catches up only once."""
        return _next(self.cron, datetime.fromisoformat(self.since))


def entries(places: Places) -> list[Scheduled]:
    """The project's entries."""
    every = [Scheduled(**record) for record in places.read("schedule", {}).values()]
    for entry in (entry for entry in every if entry.failure == _INTERRUPTED):
        with files.try_locked(_lock_of(places, entry)) as is_free:
            if not is_free:
                entry.outcome, entry.failure = "running", None
    return every


def due_entries(places: Places) -> list[Scheduled]:
    """The entries whose time has come."""
    return [entry for entry in entries(places) if entry.due <= clock.now()]


def make_entry(
    what: str,
    base: tuple[str, str] | None,
    cron: str | None,
    name: str | None,
    options: dict[str, Any],
) -> Scheduled:
    """Make an entry. `what` is a job, a chore or a preset, and `base` a name and a path."""
    job, usual = PRESETS.get(what, (what, "daily" if what == "watch" else None))
    known = [*CHORES, *(name for name, entry in JOBS.items() if not entry.follows_ingest)]
    if job not in known:
        names = ", ".join([*PRESETS, *known])
        raise InvalidInput(f"{what[:60]!r} can't be scheduled.", f"Use one of {names}.")
    if base is None and (job in CHORES or not JOBS[job].report_base):
        raise InvalidInput(f"{what} needs a base.", "Name it.")
    when = (cron or usual or "").strip()
    when = _INTERVALS.get(when.lower().removeprefix("@"), when)
    if len(when.split()) != 5:  # with six, the first would be taken for seconds
        problem = f"{when[:80]!r} is not a time to run at." if when else f"{what} needs a time."
        raise InvalidInput(problem, f"Give {_TIMES}." if when else f"Give --cron with {_TIMES}.")
    _next(when, clock.now())
    if what in PRESETS:
        options = options | {"apply": True}
    usual_name, path = (f"{what}-{base[0]}", base[1]) if base else (what, None)
    return Scheduled(name or usual_name, job, path, when, _checked(job, options))


def save(places: Places, entry: Scheduled) -> None:
    """Add an entry, in place of any with its name."""
    with places.editing("schedule", {}) as schedule:
        schedule[entry.name] = asdict(entry)


@contextmanager
def running(places: Places, entry: Scheduled) -> Iterator[None]:
    """Record a run's start and its end. An entry that was changed meanwhile stays as it is."""

    def record() -> None:
        with places.editing("schedule", {}) as schedule:
            listed, ours = schedule.get(entry.name, {}), asdict(entry)
            if all(listed.get(key) == ours[key] for key in ("job", "base", "cron", "options")):
                schedule[entry.name] = ours

    with files.locked(_lock_of(places, entry)):
        entry.since, entry.failure = clock.timestamp(), _INTERRUPTED
        record()
        yield
        record()


def find(places: Places, name: str) -> Scheduled:
    """The entry of this name. Raises NotFound."""
    every = {entry.name: entry for entry in entries(places)}
    if name not in every:
        raise NotFound(
            f"No entry is named {name[:80]!r}.", f"There are: {', '.join(every) or 'none'}."
        )
    return every[name]


def remove(places: Places, name: str) -> Scheduled:
    """Remove an entry, and return it."""
    entry = find(places, name)
    with places.editing("schedule", {}) as schedule:
        schedule.pop(name, None)
    return entry


def _lock_of(places: Places, entry: Scheduled) -> Path:
    return places.private / f"entry-{files.blob_hash(ascii(entry.name).encode())[:12]}.lock"


def _checked(job: str, options: dict[str, Any]) -> dict[str, Any]:
    """Check an entry's options, so that a mistake shows now and not at night."""
    row = tasks_on("schedule").get(job) or JOBS.get(job)
    own = {option.name: option.type for option in row.options} if row else {}
    if job not in CHORES:
        own |= {"again": bool, "model": str}
        own |= dict.fromkeys(("max_calls", "max_tokens", "material_bytes"), int)
    known = {"apply": bool} | own
    options = {key: value for key, value in options.items() if value is not None}
    if unknown := options.keys() - known.keys():
        raise InvalidInput(
            f"{job} has no option {min(unknown)[:60]!r}.", f"It takes {', '.join(known)}."
        )
    if "text" in own and not options.get("text"):
        raise InvalidInput(f"{job} needs a text.", "Give it as -o text=WORDS.")
    for key, value in options.items():
        if known[key] is bool and not isinstance(value, bool):
            raise InvalidInput(f"{key} can't be {value!r}.", "Give true or false.")
        if known[key] is list and isinstance(value, str):
            options[key] = value.split(",")
        if known[key] is int:
            if not str(value).isdecimal() or not int(value):
                raise InvalidInput(f"{key} can't be {value!r}.", "Give a whole number from 1.")
            options[key] = int(value)
    return options


def _next(cron: str, after: datetime) -> datetime:
    from cronsim import CronSim, CronSimError

    try:
        # Without a zone, each time gets the offset that holds on its own day.
        return next(CronSim(cron, after.astimezone().replace(tzinfo=None))).astimezone()
    except (CronSimError, StopIteration, ValueError) as error:
        raise InvalidInput(
            f"{cron[:80]!r} is not a time to run at ({error or 'it never comes'}).",
            f"Give {_TIMES}.",
        ) from error

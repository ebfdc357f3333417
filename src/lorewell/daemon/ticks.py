"""One tick: a look at git, the TODO comments and the follow-ups."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from lorewell import clock
from lorewell.daemon import memory, todos, worktree
from lorewell.daemon.news import announce
from lorewell.daemon.places import Places, hours_since
from lorewell.daemon.todos import Todo
from lorewell.notes.encoding import readable
from lorewell.plurals import plural
from lorewell.store import files

_STALE_SECONDS = 3600
_DREAM_TICKS, _DREAM_HOURS = 20, 24
_NAMED = 5
_LOGGED = 200


@dataclass(frozen=True)
class Tick:
    tick: int
    uncommitted: int
    todos: list[Todo]
    follow_ups: list[str]
    new: list[Todo]
    resolved: list[Todo]
    news: list[str]


def tick(places: Places, notifier: str) -> Tick:
    """Find what changed since the last tick, then log it, announce it and save the state."""
    with places.locked("tick"):
        known = places.read("scan", {})
        is_first, last_head, before = not known, known.get("head"), dict(known)
        now = worktree.look(places.root)
        new, resolved = todos.rescan(places.root, now, known)
        log = [f"[NEW TODO] {todo.describe()}" for todo in new[:_LOGGED]]
        log += [f"[RESOLVED] {todo.describe()}" for todo in resolved[:_LOGGED]]
        if is_first:
            news = [f"The project has {plural(len(new), 'TODO comment')}."] if new else []
        else:
            news = _named("New", new) + _named("Resolved", resolved)
        if now.head != last_head:
            log += [f"Commit {line}" for line in worktree.commits(places.root, last_head)]
        dirty = now.dirty if now.has_git else []
        if stale := _newly_stale(places, dirty, known):
            more = f" and {len(stale) - _NAMED:,} more" if len(stale) > _NAMED else ""
            news.append(f"Stale uncommitted changes: {readable(', '.join(stale[:_NAMED]))}{more}")
            log.append(f"[WARN] {news[-1]}")
        follow_ups = [item.text for item in memory.open_follow_ups(memory.read_memory(places))]
        told = known.get("follow_ups", ())
        news += [f"Follow-up: {text}" for text in follow_ups if text not in told]
        known["follow_ups"] = follow_ups
        every = todos.all_of(known)
        with places.editing("state", {}) as state:
            count = state.get("tick")
            state["tick"] = count + 1 if isinstance(count, int) else 1
            state["lastTick"] = clock.timestamp()
            state |= {"todos": list(map(vars, every)), "uncommitted": len(dirty)}
            state.setdefault("lastDream", None)
            state.setdefault("firstTick", state["lastTick"])
            # The log comes first: after a crash, news is better told twice than never.
            places.log(*log or [f"Tick {state['tick']}: nothing new."])
        announce(places, notifier, news)
        if known != before or new or resolved or dirty:
            files.write_json(places.private / "scan.json", known, durable=False)
        return Tick(state["tick"], len(dirty), every, follow_ups, new, resolved, news)


def is_dream_due(places: Places) -> bool:
    """Whether autoDream should run: at every twentieth tick, or after a day without it."""
    state = places.read("state", {})
    count, last = state.get("tick"), state.get("lastDream") or state.get("firstTick")
    if isinstance(count, int) and count // _DREAM_TICKS > state.get("dreamTick", 0) // _DREAM_TICKS:
        return True
    return bool(last and hours_since(last) > _DREAM_HOURS)


def _named(what: str, found: list[Todo]) -> list[str]:
    lines = [f"{what}: {todo.describe()}" for todo in found[:_NAMED]]
    if len(found) > _NAMED:
        lines.append(f"{what}: {len(found) - _NAMED:,} more TODO comments.")
    return lines


def _newly_stale(places: Places, dirty: list[str], known: dict[str, Any]) -> list[str]:
    """All the stale files, if one of them wasn't stale before."""
    now, since = clock.now().timestamp(), {}
    for path in dirty:
        since[path] = known.get("since", {}).get(path, now)
        if since[path] == now:
            with suppress(OSError):
                since[path] = min(now, os.lstat(places.root / path).st_mtime)
    stale = [path for path in dirty if now - since[path] > _STALE_SECONDS]
    is_news = not set(stale) <= set(known.get("stale", ()))
    known |= {"since": since, "stale": stale}
    return stale if is_news else []

"""`work`: handing a TODO or a follow-up to a coding agent."""

import shlex
import subprocess
from dataclasses import dataclass

from lorewell.daemon import memory
from lorewell.daemon.places import Places
from lorewell.daemon.ticks import Tick, tick
from lorewell.daemon.todos import Todo, names_place, surplus
from lorewell.errors import InvalidInput, NotFound
from lorewell.notes.encoding import clean, decode
from lorewell.notes.names import fold
from lorewell.notes.secrets import redact
from lorewell.processes import split_command, without_window
from lorewell.workspace.workspace import Workspace

_LINES_AROUND = 15


@dataclass(frozen=True)
class Work:
    """How a handover went: brief (for the caller to do), done, unconfirmed or failed."""

    item: str
    status: str
    detail: str
    brief: str = ""


def work(workspace: Workspace, places: Places, name: str, *, confirmed: bool) -> Work:
    """Give an item's brief to `daemon.work_command`, or to the caller if there is none."""
    settings = workspace.settings()
    before = tick(places, settings["daemon.notify"])
    item = _choose(before, name)
    label = _label(item)
    if confirmed and isinstance(item, Todo):
        return Work(label, "unconfirmed", "A TODO stays open until its comment is removed.")
    if confirmed:
        return _finish(workspace, places, item, "The caller confirmed it.")
    brief, command = _brief(workspace, places, item), settings["daemon.work_command"]
    if command == "none":
        if isinstance(item, Todo):
            return Work(label, "brief", "Remove the comment once it is done.", brief)
        how = f"Once it is done: lorewell daemon work --done {shlex.quote(item)}"
        return Work(label, "brief", how, brief)
    places.log(f"Working on {label}")
    try:
        # Its talk goes to stderr, since stdout may be for JSON.
        status = subprocess.run(
            split_command(command),
            input=brief.encode(),
            cwd=places.root,
            stdout=2,
            creationflags=without_window(),
        ).returncode
    except (OSError, ValueError) as error:
        raise InvalidInput(
            f"{command!r} can't be run ({error}).", "Correct the `daemon.work_command` setting."
        ) from error
    after = tick(places, settings["daemon.notify"])
    if status:
        places.log(f"The work failed, with status {status}: {label}")
        return Work(label, "failed", f"The command ended with status {status}, so it stays open.")
    if _is_gone(item, before, after):
        return _finish(workspace, places, item, "The command succeeded, and it is gone.")
    if isinstance(item, Todo):
        return Work(label, "unconfirmed", "The command succeeded, but the comment is still there.")
    return Work(label, "unconfirmed", "The command succeeded, but only you can tell; add --done.")


def _label(item: Todo | str) -> str:
    return item.describe() if isinstance(item, Todo) else item


def _is_gone(item: Todo | str, before: Tick, after: Tick) -> bool:
    """Whether the item was resolved between two ticks."""
    # `after.resolved` would miss what the daemon's own ticks saw in the meantime.
    resolved = surplus(before.todos, after.todos)
    if isinstance(item, Todo):
        return any((todo.file, todo.text) == (item.file, item.text) for todo in resolved)
    # A follow-up can be checked only through the TODOs that it names, or by having been ticked.
    named = [
        todo
        for todo in before.todos
        if names_place(item, todo.file, todo.line) or (" " in todo.text and todo.text in item)
    ]
    return item not in after.follow_ups or bool(named and not surplus(named, resolved))


def _finish(workspace: Workspace, places: Places, item: Todo | str, why: str) -> Work:
    if isinstance(item, str):
        memory.tick_off(workspace, places, item)
    places.log(f"Done: {_label(item)}")
    return Work(_label(item), "done", why)


def _choose(now: Tick, name: str) -> Todo | str:
    """Find a TODO or follow-up by its number in `todo`, its file and line, or some words."""
    every: list[Todo | str] = [*now.follow_ups, *now.todos]
    if name.isdecimal() and 0 < int(name[:9]) <= len(every):
        return every[int(name) - 1]
    labels = {item: fold(_label(item)) for item in every}
    found = [item for item, label in labels.items() if fold(name) in (label, label.split(" ")[0])]
    if not found and name.strip():
        found = [item for item, label in labels.items() if fold(name) in label]
    if len(found) != 1:
        raise NotFound(
            f"{name[:80]!r} matches {len(found)} open items.",
            "Give a number from `lorewell daemon todo`.",
            code="item_not_found",
        )
    return found[0]


def _brief(workspace: Workspace, places: Places, item: Todo | str) -> str:
    text = item.text if isinstance(item, Todo) else item
    parts = [f"Do this one task in {places.root}, and nothing else. Check your work.", text]
    if isinstance(item, Todo):
        lines = clean(decode((places.root / item.file).read_bytes())[0]).split("\n")
        first = max(0, item.line - 1 - _LINES_AROUND)
        around = enumerate(lines[first : item.line + _LINES_AROUND], first + 1)
        parts.append(f"It is at {item.file}:{item.line}. Remove the comment once it is resolved.")
        parts.append(redact("\n".join(f"{number:>5}  {line[:200]}" for number, line in around)))
    parts.append(workspace.recall(text, workspace.in_reach(), mode="keyword").text)
    return "\n\n".join(filter(None, parts)) + "\n"

"""The hooks, as entries in a settings file that may hold others."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lorewell.hosts.hook_tables import OUTDATED_MATCHERS, HookTable
from lorewell.hosts.launcher import Launcher
from lorewell.hosts.parts import FileDraft, member
from lorewell.notes import jsonc


@dataclass(frozen=True)
class Hooks:
    """A hook that is there already keeps its matcher and its limit."""

    path: Path
    launcher: Launcher
    table: HookTable
    what: str = "hooks"

    def add(self, draft: FileDraft) -> None:
        command, memo = self.launcher.shell("hook"), draft.memo
        document = jsonc.load(draft.text)
        events = member(document, "hooks", dict)
        memo.setdefault("had", [*events, "hooks"] if "hooks" in document else [])
        previous = memo.setdefault("previous", {})
        for event, (matcher, _) in self.table.events.items():
            found = list(hooks_in(document, event))
            for address, old in found:
                group = events[event][address[2]]
                is_outdated = group.get("matcher", "") == OUTDATED_MATCHERS.get(event)
                if is_outdated and _is_alone(document, address):
                    where = (*address[:3], "matcher")
                    draft.text = jsonc.put(draft.text, where, matcher, draft.newline)
                if old != command:
                    if old != memo.get("wrote"):
                        previous[event] = old
                    draft.text = jsonc.put(
                        draft.text, (*address, "command"), command, draft.newline
                    )
            if not found:
                address = ("hooks", event, len(events.get(event, [])))
                draft.text = jsonc.put(draft.text, address, self._fresh(event), draft.newline)
                previous.pop(event, None)
        memo["wrote"] = command

    def remove(self, draft: FileDraft) -> None:
        memo, text = draft.memo, draft.text
        document, had = jsonc.load(text), memo.get("had", [])
        for event in self.table.events:
            # From the end, so that the earlier addresses hold.
            for address, command in reversed(list(hooks_in(document, event))):
                if command != memo.get("wrote", self.launcher.shell("hook")):
                    draft.kept = "it has Lorewell hooks that you wrote or edited"
                elif old := memo.get("previous", {}).get(event):
                    text = jsonc.put(text, (*address, "command"), old, draft.newline)
                else:
                    text = jsonc.delete(
                        text, address[:3] if _is_alone(document, address) else address
                    )
                    if event not in had:
                        text = jsonc.delete(text, address[:2], if_empty=True)
        if text != draft.text and "hooks" not in had:
            text = jsonc.delete(text, ("hooks",), if_empty=True)
        draft.text = text

    def _fresh(self, event: str) -> dict[str, Any]:
        matcher, seconds = self.table.events[event]
        limit = seconds * self.table.ticks_a_second
        handler = {"type": "command", "command": self.launcher.shell("hook"), "timeout": limit}
        group: dict[str, Any] = {"matcher": matcher} if matcher else {}
        return group | (handler if self.table.is_flat else {"hooks": [handler]})


def hooks_in(document: dict[str, Any], event: str) -> Iterator[tuple[tuple[Any, ...], str]]:
    """The address and command of each of an event's hooks that runs `lorewell hook`."""
    for place, group in enumerate(member(member(document, "hooks", dict), event, list)):
        if not isinstance(group, dict):
            continue
        if Launcher.of_hook(group.get("command")):
            yield ("hooks", event, place), group["command"]
        handlers = group.get("hooks")
        for number, handler in enumerate(handlers if isinstance(handlers, list) else []):
            if isinstance(handler, dict) and Launcher.of_hook(handler.get("command")):
                yield ("hooks", event, place, "hooks", number), handler["command"]


def _is_alone(document: dict[str, Any], address: tuple[Any, ...]) -> bool:
    return len(document["hooks"][address[1]][address[2]].get("hooks", [])) <= 1

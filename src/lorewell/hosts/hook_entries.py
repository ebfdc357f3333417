"""The hooks, as entries in a settings file that may hold others."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lorewell.hosts.hook_tables import OUTDATED_MATCHERS, HookTable
from lorewell.hosts.launcher import Launcher
from lorewell.hosts.parts import FileDraft, Part, member


@dataclass(frozen=True)
class Hooks(Part):
    """The part that runs `lorewell hook`. An existing hook keeps its matcher and time limit."""

    launcher: Launcher
    table: HookTable
    what: str = field(default="hooks", init=False)

    def add(self, draft: FileDraft) -> None:
        command, memo = self.launcher.shell("hook"), draft.memo
        document = draft.load()
        events = member(document, "hooks", dict)
        memo.setdefault("had", [*events, "hooks"] if "hooks" in document else [])
        previous = memo.setdefault("previous", {})
        for event, (matcher, _) in self.table.events.items():
            found = list(hooks_in(document, event))
            for address, old in found:
                group = events[event][address[2]]
                is_outdated = group.get("matcher", "") == OUTDATED_MATCHERS.get(event)
                if is_outdated and _is_alone(document, address):
                    draft.put((*address[:3], "matcher"), matcher)
                if old != command:
                    if old != memo.get("wrote"):
                        previous[event] = old
                    draft.put((*address, "command"), command)
            if not found:
                draft.put(("hooks", event, len(events.get(event, []))), self._new_group(event))
                previous.pop(event, None)
        memo["wrote"] = command

    def remove(self, draft: FileDraft) -> None:
        memo, before = draft.memo, draft.text
        document, had = draft.load(), memo.get("had", [])
        for event in self.table.events:
            # From the end, so that the earlier addresses hold.
            for address, command in reversed(list(hooks_in(document, event))):
                if command != memo.get("wrote", self.launcher.shell("hook")):
                    draft.kept = "it has Lorewell hooks that you wrote or edited"
                elif old := memo.get("previous", {}).get(event):
                    draft.put((*address, "command"), old)
                else:
                    draft.delete(address[:3] if _is_alone(document, address) else address)
                    if event not in had:
                        draft.delete(("hooks", event), if_empty=True)
        if draft.text != before and "hooks" not in had:
            draft.delete(("hooks",), if_empty=True)

    def _new_group(self, event: str) -> dict[str, Any]:
        matcher, seconds = self.table.events[event]
        limit = seconds * self.table.units_a_second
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
    """Whether the hook is the only one in its group, whose address is `address[:3]`."""
    return len(document["hooks"][address[1]][address[2]].get("hooks", [])) <= 1

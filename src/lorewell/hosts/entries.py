"""The server and the hooks, as entries in settings files that hold much else."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lorewell.hosts.launcher import HOME_VARIABLE, Launcher
from lorewell.hosts.parts import Draft
from lorewell.notes import jsonc
from lorewell.store.files import blob_hash

NAME = "lorewell"
# Each event's matcher, and its limit in seconds. The first start may have an index to build.
EVENTS = {
    "SessionStart": ("startup|resume|clear|compact|fork", 30),
    "SubagentStart": (None, 30),
    "UserPromptSubmit": (None, 10),
    "PreToolUse": ("Read|Edit|Write|MultiEdit|NotebookEdit", 10),
    "PostToolUse": ("Bash", 10),
    "PostToolUseFailure": ("Bash", 10),
    "SessionEnd": (None, 5),
}
# What an earlier release wrote, and so is not the user's own choice.
OUTDATED_MATCHERS = {"PreToolUse": "Edit|Write|MultiEdit|NotebookEdit"}


@dataclass(frozen=True)
class Server:
    """An entry that is there already keeps its arguments and options; only its launcher changes."""

    path: Path
    launcher: Launcher
    table: str = "mcpServers"
    options: dict[str, Any] = field(default_factory=dict)
    what: str = "MCP server"

    def entry(self, text: str) -> dict[str, Any] | None:
        servers = _member(self._syntax.load(text), self.table, dict)
        return _member(servers, NAME, dict) if NAME in servers else None

    def add(self, draft: Draft) -> None:
        old, memo = self.entry(draft.text), draft.memo
        memo.setdefault("had_table", self.table in self._syntax.load(draft.text))
        if old is None:
            draft.text = self._put(draft, (), self._fresh)
            memo.update(wrote=_fingerprint(self._fresh), previous=None)
            return
        found = launcher_of(old)
        if found is None:
            draft.kept = f"its {NAME} entry starts the server in a way of your own"
            return
        is_ours = self._is_ours(old, memo)
        if "wrote" not in memo:
            memo["previous"] = None if is_ours else _launch_keys(old)
        rest = old.get("args", [])[len(found.words) - 1 :]
        # A home that the user wrote in stays. One that we wrote follows the environment.
        home = self.launcher.home or (None if is_ours and not memo["previous"] else found.home)
        self._relaunch(draft, self.launcher.words[0], [*self.launcher.words[1:], *rest], home)
        if is_ours or "wrote" not in memo:
            memo["wrote"] = _fingerprint(self.entry(draft.text))

    def remove(self, draft: Draft) -> None:
        entry, memo = self.entry(draft.text), draft.memo
        if entry is None:
            return
        if not self._is_ours(entry, memo):
            draft.kept = f"you wrote or edited its {NAME} entry"
        elif memo.get("previous"):
            self._relaunch(draft, *memo["previous"])
        else:
            draft.text = self._syntax.delete(draft.text, (self.table, NAME))
            if not memo.get("had_table") and self.table in self._syntax.load(draft.text):
                draft.text = self._syntax.delete(draft.text, (self.table,), if_empty=True)

    @property
    def _syntax(self) -> Any:
        if self.path.suffix != ".toml":
            return jsonc
        from lorewell.hosts import toml

        return toml

    @property
    def _fresh(self) -> dict[str, Any]:
        program, *flags = self.launcher.words
        environment = {"env": {HOME_VARIABLE: self.launcher.home}} if self.launcher.home else {}
        return {"command": program, "args": [*flags, "mcp"], **self.options, **environment}

    def _is_ours(self, entry: dict[str, Any], memo: dict[str, Any]) -> bool:
        return _fingerprint(entry) == str(memo.get("wrote", _fingerprint(self._fresh)))

    def _put(self, draft: Draft, keys: tuple[str, ...], value: Any) -> str:
        return str(self._syntax.put(draft.text, (self.table, NAME, *keys), value, draft.newline))

    def _relaunch(self, draft: Draft, command: str, args: list[str], home: str | None) -> None:
        entry = self.entry(draft.text) or {}
        old_command, old_args, old_home = _launch_keys(entry)
        if command != old_command:
            draft.text = self._put(draft, ("command",), command)
        if args != old_args:
            draft.text = self._put(draft, ("args",), args)
        if home and home != old_home:
            draft.text = self._put(draft, ("env", HOME_VARIABLE), home)
        elif old_home and not home:
            keys = ("env", HOME_VARIABLE) if len(entry["env"]) > 1 else ("env",)
            draft.text = self._syntax.delete(draft.text, (self.table, NAME, *keys))


@dataclass(frozen=True)
class Hooks:
    """A hook that is there already keeps its matcher and its limit."""

    path: Path
    launcher: Launcher
    what: str = "hooks"

    def add(self, draft: Draft) -> None:
        command, memo = self.launcher.shell("hook"), draft.memo
        document = jsonc.load(draft.text)
        events = _member(document, "hooks", dict)
        memo.setdefault("had", [*events, "hooks"] if "hooks" in document else [])
        previous = memo.setdefault("previous", {})
        for event, (matcher, seconds) in EVENTS.items():
            found = list(hooks_in(document, event))
            for address, old in found:
                group = events[event][address[2]]
                is_outdated = group.get("matcher", "") == OUTDATED_MATCHERS.get(event)
                if is_outdated and len(group["hooks"]) == 1:
                    where = (*address[:3], "matcher")
                    draft.text = jsonc.put(draft.text, where, matcher, draft.newline)
                if old != command:
                    if old != memo.get("wrote"):
                        previous[event] = old
                    draft.text = jsonc.put(
                        draft.text, (*address, "command"), command, draft.newline
                    )
            if not found:
                group = {"matcher": matcher} if matcher else {}
                group["hooks"] = [{"type": "command", "command": command, "timeout": seconds}]
                address = ("hooks", event, len(events.get(event, [])))
                draft.text = jsonc.put(draft.text, address, group, draft.newline)
                previous.pop(event, None)
        memo["wrote"] = command

    def remove(self, draft: Draft) -> None:
        memo, text = draft.memo, draft.text
        document, had = jsonc.load(text), memo.get("had", [])
        for event in EVENTS:
            # From the end, so that the earlier addresses hold.
            for address, command in reversed(list(hooks_in(document, event))):
                if command != memo.get("wrote", self.launcher.shell("hook")):
                    draft.kept = "it has Lorewell hooks that you wrote or edited"
                elif old := memo.get("previous", {}).get(event):
                    text = jsonc.put(text, (*address, "command"), old, draft.newline)
                else:
                    is_alone = len(document["hooks"][event][address[2]]["hooks"]) == 1
                    text = jsonc.delete(text, address[:3] if is_alone else address)
                    if event not in had:
                        text = jsonc.delete(text, address[:2], if_empty=True)
        if text != draft.text and "hooks" not in had:
            text = jsonc.delete(text, ("hooks",), if_empty=True)
        draft.text = text


def launcher_of(entry: dict[str, Any]) -> Launcher | None:
    command, args, home = _launch_keys(entry)
    words = [command, *args]
    return Launcher.of_words(words, home) if all(isinstance(w, str) for w in words) else None


def hooks_in(document: dict[str, Any], event: str) -> Iterator[tuple[tuple[Any, ...], str]]:
    """The address and command of each of an event's hooks that runs `lorewell hook`."""
    for place, group in enumerate(_member(_member(document, "hooks", dict), event, list)):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for number, handler in enumerate(handlers if isinstance(handlers, list) else []):
            if isinstance(handler, dict) and Launcher.of_hook(handler.get("command")):
                yield ("hooks", event, place, "hooks", number), handler["command"]


def _launch_keys(entry: dict[str, Any]) -> tuple[Any, list[Any], Any]:
    home = _member(entry, "env", dict).get(HOME_VARIABLE)
    return entry.get("command"), _member(entry, "args", list), home


def _member(document: dict[str, Any], key: str, kind: type) -> Any:
    value = document.get(key, kind())
    if not isinstance(value, kind):
        raise ValueError(f"{key!r} is not {'a list' if kind is list else 'a table of names'}")
    return value


def _fingerprint(entry: dict[str, Any] | None) -> str:
    """A hash, since an entry may hold keys. Hosts add empty values when they save a file."""
    filled = {key: value for key, value in (entry or {}).items() if value not in ({}, [])}
    return blob_hash(json.dumps(filled, sort_keys=True, default=str).encode())

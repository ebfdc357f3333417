"""The MCP server's entry in a host's settings file."""

import json
from dataclasses import dataclass, field
from typing import Any, ClassVar

from lorewell.hosts.launcher import HOME_VARIABLE, Launcher
from lorewell.hosts.parts import FileDraft, Part, member, syntax_of
from lorewell.store.files import blob_hash

NAME = "lorewell"


@dataclass(frozen=True)
class Server(Part):
    """The part that starts the server. In an entry of the user's, only the launcher changes."""

    launcher: Launcher
    table: str = "mcpServers"
    options: dict[str, Any] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    what: str = field(default="MCP server", init=False)
    environment: ClassVar[str] = "env"

    def entry(self, text: str) -> dict[str, Any] | None:
        """Lorewell's entry in a file's text, if it has one."""
        servers = member(syntax_of(self.path).load(text), self.table, dict)
        return member(servers, NAME, dict) if NAME in servers else None

    def add(self, draft: FileDraft) -> None:
        old, memo = self.entry(draft.text), draft.memo
        memo.setdefault("had_table", self.table in draft.load())
        if old is None:
            draft.put((self.table, NAME), self._new_entry)
            memo.update(wrote=_fingerprint(self._new_entry), previous=None)
            return
        found = self.launcher_of(old)
        if found is None:
            draft.kept = f"its {NAME} entry starts the server in a way of your own"
            return
        is_ours = self._is_ours(old, memo)
        if "wrote" not in memo:
            memo["previous"] = None if is_ours else self.launch_keys(old)
        rest = self.launch_keys(old)[1][len(found.words) - 1 :]
        home = self.launcher.home or found.home  # a home that the user wrote in stays
        if is_ours and not memo["previous"]:  # all ours, perhaps from an earlier release
            rest, home = ["mcp", *self.arguments], self.launcher.home
            self._update(draft, self.options)
        self._relaunch(draft, self.launcher.words[0], [*self.launcher.words[1:], *rest], home)
        if is_ours or "wrote" not in memo:
            memo["wrote"] = _fingerprint(self.entry(draft.text))

    def remove(self, draft: FileDraft) -> None:
        entry, memo = self.entry(draft.text), draft.memo
        if entry is None:
            return
        if not self._is_ours(entry, memo):
            draft.kept = f"you wrote or edited its {NAME} entry"
        elif memo.get("previous"):
            self._relaunch(draft, *memo["previous"])
        else:
            draft.delete((self.table, NAME))
            if not memo.get("had_table") and self.table in draft.load():
                draft.delete((self.table,), if_empty=True)

    def launcher_of(self, entry: dict[str, Any]) -> Launcher | None:
        """The launcher that an entry runs, or None if it starts the server in another way."""
        command, args, home = self.launch_keys(entry)
        words = [command, *args]
        return Launcher.of_words(words, home) if all(isinstance(w, str) for w in words) else None

    def launch_keys(self, entry: dict[str, Any]) -> tuple[Any, list[Any], Any]:
        """The entry's program, its arguments, and the home that it gives."""
        return entry.get("command"), member(entry, "args", list), self._home(entry)

    def _command_fields(self, command: str, args: list[str]) -> dict[str, Any]:
        return {"command": command, "args": args}

    def _home(self, entry: dict[str, Any]) -> Any:
        return member(entry, self.environment, dict).get(HOME_VARIABLE)

    @property
    def _new_entry(self) -> dict[str, Any]:
        (program, *flags), home = self.launcher.words, self.launcher.home
        environment = {self.environment: {HOME_VARIABLE: home}} if home else {}
        command = self._command_fields(program, [*flags, "mcp", *self.arguments])
        return command | self.options | environment

    def _is_ours(self, entry: dict[str, Any], memo: dict[str, Any]) -> bool:
        return _fingerprint(entry) == str(memo.get("wrote", _fingerprint(self._new_entry)))

    def _update(self, draft: FileDraft, values: dict[str, Any]) -> None:
        entry = self.entry(draft.text) or {}
        for key, value in values.items():
            if entry.get(key) != value:
                draft.put((self.table, NAME, key), value)

    def _relaunch(self, draft: FileDraft, command: str, args: list[str], home: str | None) -> None:
        entry = self.entry(draft.text) or {}
        self._update(draft, self._command_fields(command, args))
        variables = (self.table, NAME, self.environment)
        if home and home != self._home(entry):
            draft.put((*variables, HOME_VARIABLE), home)
        elif self._home(entry) and not home:
            has_others = len(entry[self.environment]) > 1
            draft.delete((*variables, HOME_VARIABLE) if has_others else variables)


class ListedServer(Server):
    """OpenCode's form, with the program and its arguments in one list."""

    environment = "environment"

    def launch_keys(self, entry: dict[str, Any]) -> tuple[Any, list[Any], Any]:
        command, *args = member(entry, "command", list) or [None]
        return command, args, self._home(entry)

    def _command_fields(self, command: str, args: list[str]) -> dict[str, Any]:
        return {"command": [command, *args]}


def _fingerprint(entry: dict[str, Any] | None) -> str:
    """Hash an entry, which may hold keys. Empty values don't count, since hosts add them."""
    filled = {key: value for key, value in (entry or {}).items() if value not in ({}, [])}
    filled.pop("tools", None)  # Codex keeps approvals there
    return blob_hash(json.dumps(filled, sort_keys=True, default=str).encode())

"""Setting one host up, in one scope, and taking that back."""

import json
import os
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from lorewell.errors import LorewellError, Refused, storage_errors
from lorewell.hosts import denials, edits
from lorewell.hosts.entries import Server
from lorewell.hosts.known import HOSTS, Host
from lorewell.hosts.launcher import HOME_VARIABLE, Launcher
from lorewell.hosts.layouts import Target
from lorewell.hosts.parts import Part, Together
from lorewell.hosts.values import ALLOWED, Approvals, Values
from lorewell.notes.encoding import decode
from lorewell.notes.names import fold, portability_problem
from lorewell.store import files, homes
from lorewell.workspace.workspace import Workspace


@dataclass(frozen=True)
class FileChange:
    """What happens to a file: created, updated, deleted, unchanged, or kept for `reason`."""

    path: str
    what: str
    action: str
    reason: str | None
    diff: str


@dataclass(frozen=True)
class Outcome:
    host: str
    scope: str
    applied: bool
    files: list[FileChange]
    base: str | None  # the base that was attached, if none was before
    notes: list[str]


@dataclass(frozen=True)
class HostInfo:
    name: str
    title: str
    installed: bool
    set_up: list[str]


class Setup:
    """One host in one scope. `approvals` and `portable` stay as last chosen, unless given."""

    def __init__(
        self,
        workspace: Workspace,
        host: Host,
        *,
        user: bool = False,
        approvals: Approvals | None = None,
        portable: bool | None = None,
    ):
        self.host = host
        self.project = None
        if host.has_projects and not user:
            self.project = homes.project_around(workspace.cwd)
            if self.project is None:
                raise Refused(
                    f"{workspace.cwd} can't be a project.",
                    f"Go to the project's folder, or run `lorewell setup {host.name} --user`.",
                )
        self.scope = "project" if self.project else "user"
        self.command = f"lorewell setup {host.name}"
        if user and host.has_projects:
            self.command += " --user"
        data, key = homes.Homes.find().data, homes.folder_key(self.project or host.folder())
        self._lock = data / "hosts.lock"
        self._receipts = data / "hosts" / f"{host.name}-{key}.json"
        given = {"approvals": approvals, "portable": portable}
        self._choices = self._read_receipts().get("choices", {})
        self._choices |= {name: choice for name, choice in given.items() if choice is not None}
        self.approvals: Approvals = self._choices.get("approvals", "usual")
        self.installation = Launcher.find()
        is_portable = self._choices.get("portable", self.project and self.installation.is_on_path())
        self.launcher = Launcher.portable() if is_portable else self.installation
        self.parts = host.layout(Target(host.folder(), self.project, self.launcher, self.approvals))
        paths = dict.fromkeys(part.path for part in self.parts)
        groups = [[part for part in self.parts if part.path == path] for path in paths]
        self._files = [Together(g[0].path, ", ".join(p.what for p in g), g) for g in groups]
        values = {part.what: part for part in self.parts if isinstance(part, Values)}
        self._approving = values.get("approvals")

    def add(self, *, dry_run: bool = False) -> Outcome:
        """Write the host's files and attach a first base, or do none of it."""
        # A user's set-up serves every folder, so this project's bases don't count for it.
        with storage_errors(), Workspace(self.project or Path.home(), watch=False) as workspace:
            planned = [edits.plan_adding(part, self.receipt(part)) for part in self._files]
            base = self._first_base(workspace)
            if not dry_run:
                # The receipt is written first: after a kill, a second try then knows what is ours.
                record = self._record(self._receipts_after(planned))
                with files.locked(self._lock), edits.applied([record, *planned]):
                    if base:
                        workspace.new(base, project=bool(self.project), bootstrap=True)
                        workspace.use(base, user=not self.project)
            return self._outcome(planned, not dry_run, base, self._notices())

    def remove(self, *, dry_run: bool = False) -> Outcome:
        """Take out what `add` put in the host's files. Bases and settings stay."""
        with storage_errors():
            planned = [edits.plan_removing(part, self.receipt(part)) for part in self._files]
            if not dry_run:
                folders = [Path(folder) for folder in self._read_receipts().get("folders", [])]
                with files.locked(self._lock), edits.applied([*planned, self._record(None)]):
                    edits.remove_empty(folders)
            return self._outcome(planned, not dry_run, None, [])

    def receipt(self, part: Part) -> edits.Receipt:
        """What the last `add` recorded about the part's file. It is empty if there was none."""
        return dict(self._read_receipts().get(str(part.path), {}))

    def allowed_tools(self) -> list[str]:
        """The tools that the host is told to run without asking."""
        if not (part := self._approving):
            return []
        file = next(file for file in self._files if file.path == part.path)
        with storage_errors():
            text = decode(edits.plan_adding(file, self.receipt(file)).after or b"")[0]
        return [value.tool for value in part.held_in(text)]

    def missing_grants(self) -> list[str]:
        """The steps that a person has yet to take in the host, such as trusting the folder."""
        return self.host.missing_grants(self.host.folder(), self.project)

    def is_present(self) -> bool:
        """Whether the host knows of Lorewell in this scope, through us or by hand."""
        server = self.parts[0]
        assert isinstance(server, Server)
        if self._receipts.exists():
            return True
        text = ""
        try:
            text = decode(edits.read(server.path)[1] or b"")[0]
            return server.entry(text) is not None
        except (OSError, LorewellError, ValueError, RecursionError):
            return bool(re.search(r'[".]lorewell["\]]', text))

    def _first_base(self, workspace: Workspace) -> str | None:
        """A free name for a base to make and attach, or None if one is attached already."""
        if workspace.attached():
            return None
        wanted = "personal"
        if self.project:
            name = (homes.shared_project(self.project) or self.project).name
            wanted = re.sub(r'[\s,<>:"|?*\\]+', "-", name)[:60].strip(".~-")
            wanted = "project" if not wanted or portability_problem(wanted) else wanted
        taken = {
            fold(base.name)
            for base in workspace.bases()
            if base.name != wanted or base.scope != self.scope or base.registered
        }
        names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
        return next(name for name in names if fold(name) not in taken)

    def _notices(self) -> list[str]:
        notices = self._notices_on_approvals()
        if self.launcher != self.installation:
            if self.installation.home:
                notices.append(f"Start {self.host.title} with {HOME_VARIABLE} set, as it is here.")
        elif self.project:
            notices.append(
                "These files name this installation's path, so don't commit them. "
                "With `lorewell` on PATH, or --portable, they work on any machine."
            )
        for part in self._files:
            override = part.path.with_name("AGENTS.override.md")
            if part.path.name == "AGENTS.md" and override.exists():
                notices.append(
                    f"Codex reads {override} instead of AGENTS.md; copy the block there."
                )
            target = Path(os.path.realpath(part.path))
            if self.project and not target.is_relative_to(self.project):
                notices.append(f"{part.path} leads out of the project, to {target}.")
        return notices

    def _notices_on_approvals(self) -> list[str]:
        if not (part := self._approving):
            return []
        notices, allowed = [], self.allowed_tools()
        if others := [tool for tool in ALLOWED[self.approvals] if tool not in allowed]:
            notices.append(f"Your own settings still decide on: {', '.join(others)}.")
        if self.host.name == "gemini" and self.project and allowed:
            user = self.host.folder() / "settings.json"
            if hidden := denials.hidden_from_gemini(user, part.path):
                notices.append(
                    f"Here, tools.allowed in {part.path} replaces your own list, so Gemini CLI "
                    f"will ask about {', '.join(hidden)}. Copy those there, or use --user."
                )
        return notices

    def _read_receipts(self) -> dict[str, Any]:
        return dict(files.read_json(self._receipts, {}))

    def _receipts_after(self, planned: list[edits.FileEdit]) -> dict[str, Any]:
        made = [*self._read_receipts().get("folders", []), *edits.missing_folders(planned)]
        by_file = {str(p.path): edit.receipt for p, edit in zip(self._files, planned, strict=True)}
        return by_file | {"folders": sorted(set(map(str, made))), "choices": self._choices}

    def _record(self, receipts: dict[str, Any] | None) -> edits.FileEdit:
        data = None if receipts is None else json.dumps(receipts).encode()
        return edits.FileEdit(*edits.read(self._receipts), data, is_private=True)

    def _outcome(
        self, planned: list[edits.FileEdit], applied: bool, base: str | None, notices: list[str]
    ) -> Outcome:
        changes = [
            FileChange(str(part.path), part.what, _action(edit), edit.kept, edit.diff())
            for part, edit in zip(self._files, planned, strict=True)
        ]
        return Outcome(self.host.name, self.scope, applied, changes, base, notices)


def present_setups(workspace: Workspace, host: Host) -> list[Setup]:
    """The host's set-ups that exist: this project's, the user's, or both."""
    scopes = (False, True) if host.has_projects and homes.project_around(workspace.cwd) else (True,)
    return [setup for user in scopes if (setup := Setup(workspace, host, user=user)).is_present()]


def list_hosts(workspace: Workspace) -> list[HostInfo]:
    """Every known host, with whether it seems installed and where it is set up."""
    return [
        HostInfo(
            host.name,
            host.title,
            host.seems_installed(),
            [setup.scope for setup in present_setups(workspace, host)],
        )
        for host in HOSTS
    ]


def _action(edit: edits.FileEdit) -> str:
    if edit.before == edit.after:
        return "kept" if edit.kept else "unchanged"
    return "created" if edit.before is None else "deleted" if edit.after is None else "updated"

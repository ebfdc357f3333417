"""Checking what the hosts' files say about Lorewell. Nothing in them is run."""

import os
import shutil
from collections.abc import Iterator
from typing import Literal

from lorewell.errors import LorewellError, storage_errors
from lorewell.hosts import edits
from lorewell.hosts.entries import NAME, Server
from lorewell.hosts.findings import Diagnosis
from lorewell.hosts.hook_entries import Hooks, hooks_in
from lorewell.hosts.known import HOSTS
from lorewell.hosts.launcher import HOME_VARIABLE, Launcher
from lorewell.hosts.parts import Part
from lorewell.hosts.setup import Setup, present_setups
from lorewell.notes import jsonc
from lorewell.notes.encoding import decode
from lorewell.workspace.workspace import Workspace

# A level, a message, and a fix other than running set-up again.
Fault = tuple[Literal["warning", "problem"], str, str | None]


def check_hosts(workspace: Workspace) -> Iterator[Diagnosis]:
    """Check each host that is set up, for this project or for the user."""
    setups = [setup for host in HOSTS for setup in present_setups(workspace, host)]
    if not setups:
        hint = "Run `lorewell setup` to list them."
        yield Diagnosis("hosts", "hosts", "warning", "No host is set up here.", hint)
    for setup in setups:
        subject = f"{setup.host.name} ({setup.scope})"
        faults = [fault for part in setup.parts for fault in _check_part(setup, part)]
        faults += [("warning", "It awaits your trust.", step) for step in setup.missing_grants()]
        for level, message, fix in dict.fromkeys(faults):
            yield Diagnosis("hosts", subject, level, message, fix or f"Run `{setup.command}`.")
        if not faults:
            yield Diagnosis("hosts", subject, "ok", ", ".join(part.what for part in setup.parts))


def _check_part(setup: Setup, part: Part) -> Iterator[Fault]:
    try:
        with storage_errors(), edits.explained(part.path):
            text = decode(edits.read(part.path)[1] or b"")[0]
            if isinstance(part, Server):
                yield from _check_server(part, text, setup.installation)
            elif isinstance(part, Hooks):
                yield from _check_hooks(part, text, setup)
            elif (edit := edits.plan_adding(part, {})).before != edit.after:
                yield "warning", f"{part.path} has no {part.what}, or is out of date.", None
    except LorewellError as error:
        yield "problem", error.message, f"Correct that file, then run `{setup.command}`."


def _check_server(server: Server, text: str, ours: Launcher) -> Iterator[Fault]:
    entry = server.entry(text)
    if entry is None:
        yield "problem", f"{server.path} has no {NAME} server.", None
        return
    command = server.launch_keys(entry)[0]
    if found := server.launcher_of(entry):
        yield from _check_launcher("server", found, ours)
    elif isinstance(command, str) and not _can_run(command):
        fix = f"Correct the {NAME} entry in {server.path}."
        yield "problem", f"The server's command {command} can't be run.", fix
    if entry.get("enabled") is False or entry.get("disabled") is True:
        yield "warning", "The server is turned off.", f"Turn it on in {server.path}."


def _check_hooks(hooks: Hooks, text: str, setup: Setup) -> Iterator[Fault]:
    document = jsonc.load(text)
    commands = {event: [c for _, c in hooks_in(document, event)] for event in hooks.table.events}
    if missing := [event for event, found in commands.items() if not found]:
        message = f"{hooks.path} has no Lorewell hook for {', '.join(missing)}."
        yield "problem" if setup.receipt(hooks) else "warning", message, None
    for command in (command for found in commands.values() for command in found):
        if launcher := Launcher.of_hook(command):
            yield from _check_launcher("hook", launcher, setup.installation)
    if document.get("disableAllHooks"):
        yield "warning", "All hooks are turned off.", f"Remove disableAllHooks from {hooks.path}."


def _check_launcher(role: str, found: Launcher, ours: Launcher) -> Iterator[Fault]:
    program = found.words[0]
    if not _can_run(program):
        yield "problem", f"The {role}'s command {program} can't be run.", None
    elif _folder_of(program) != _folder_of(ours.words[0]) and "$" not in program:
        yield "warning", f"The {role} is another installation: {program}.", None
    # A portable command has the home from the host's own environment.
    if found.home != ours.home and found != Launcher.portable():
        there, here = (home or "unset" for home in (found.home, ours.home))
        yield "warning", f"{HOME_VARIABLE} is {there} for the {role}, but {here} here.", None


def _can_run(program: str) -> bool:
    """Whether the program exists. One with a variable passes, since the host fills that in."""
    return "$" in program or shutil.which(os.path.expanduser(program)) is not None


def _folder_of(program: str) -> str:
    found = shutil.which(os.path.expanduser(program)) or program
    # A virtual environment's python is a link to one that many environments share.
    is_script = os.path.basename(found).startswith(NAME)
    return os.path.dirname(os.path.realpath(found) if is_script else found)

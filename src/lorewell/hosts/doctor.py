"""Checking an installation. It changes nothing, and uses the network only when asked to."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from typing import Any

from lorewell.errors import LorewellError, storage_errors
from lorewell.facts.judges import last_attempt
from lorewell.hosts.base_checks import check_bases
from lorewell.hosts.findings import Diagnosis
from lorewell.hosts.host_checks import check_hosts
from lorewell.hosts.vector_checks import check_vectors
from lorewell.index.embedder_choice import embedder_of
from lorewell.models.defaults import with_size
from lorewell.models.language import open_provider
from lorewell.models.model import MULTILINGUAL, MULTILINGUAL_JUDGE, NO_MODEL, Role
from lorewell.models.runtime import obstacle_to
from lorewell.models.shelf import Shelf
from lorewell.workspace.workspace import Workspace


def examine(workspace: Workspace, *, ask_provider: bool = False) -> list[Diagnosis]:
    """Run all the checks. With `ask_provider`, the provider and the vector database are asked."""
    findings = _guarded("settings", _check_settings(workspace))
    # All but the hosts depend on the settings, and would only repeat their fault.
    if all(finding.level != "problem" for finding in findings):
        findings += _guarded("bases", check_bases(workspace))
        findings += _guarded("models", _check_models(workspace))
        findings += _guarded("vectors", check_vectors(workspace.settings(), ask_provider))
        findings += _guarded("provider", _check_provider(workspace, ask_provider))
        findings += _guarded("daemon", _check_daemon(workspace))
    return findings + _guarded("hosts", check_hosts(workspace))


def _guarded(area: Any, check: Iterator[Diagnosis]) -> list[Diagnosis]:
    """Run a check, which is a generator. If it raises, the error is its last finding."""
    findings: list[Diagnosis] = []
    try:
        with storage_errors():
            findings.extend(check)
    except LorewellError as error:
        findings.append(Diagnosis(area, area, "problem", error.message, error.hint))
    return findings


def _check_settings(workspace: Workspace) -> Iterator[Diagnosis]:
    settings = workspace.settings()
    settings.all()  # a variable with a bad value fails only when it is read
    finding = partial(Diagnosis, "settings", "settings")
    # The last notice is about the untrusted settings, if any, and they get their own warning.
    notices = settings.notes[:-1] if settings.untrusted else settings.notes
    for notice in notices:
        yield finding("warning", notice, "Correct or remove that line.")
    if settings.untrusted:
        listed = ", ".join(f"{key} = {value!r}" for key, value in settings.untrusted)
        fix = "If you agree with them, run `lorewell config trust`."
        yield finding("warning", f"These project settings are ignored: {listed}.", fix)
    for folder in (settings.homes.config, settings.homes.data, settings.homes.cache):
        nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
        if not os.access(nearest, os.W_OK):
            fix = "Make it writable, or point $LOREWELL_HOME at a folder that is."
            yield finding("warning", f"{folder} can't be written.", fix)
    if not settings.notes:
        yield finding("ok", f"project {settings.project}" if settings.project else "no project")


def _check_models(workspace: Workspace) -> Iterator[Diagnosis]:
    settings = workspace.settings()
    shelf = Shelf(settings.homes)
    embedders = [embedder_of(settings, base.root) for base in workspace.bases()]
    chosen: list[tuple[Role, str]] = [("embedder", n) for n in embedders or [settings["embedder"]]]
    chosen.append(("judge", settings["judge"]))
    if settings.chosen("judge") is None and (
        MULTILINGUAL in embedders
        or shelf.find(MULTILINGUAL_JUDGE, "judge")
        or last_attempt(settings.homes, MULTILINGUAL_JUDGE)
    ):
        chosen.append(("judge", MULTILINGUAL_JUDGE))
    for role, name in dict.fromkeys(chosen):
        finding = partial(Diagnosis, "models", role)
        choose = "lorewell models " + ("judge MODEL" if role == "judge" else "use BASE MODEL")
        loss = "rules alone compare facts" if role == "judge" else "search is by keyword only"
        model = shelf.find(name, None)
        if model and (damage := shelf.damage_of(model)):
            yield finding("problem", damage, f"Run `lorewell models pull {shlex.quote(name)}`.")
        elif name == NO_MODEL or (model and model.role == role):
            yield finding("ok", name)
        elif model:
            yield finding("problem", f"{name} is no {role}.", f"Run `{choose}`.")
        elif obstacle := obstacle_to(name):
            yield finding("warning", f"{obstacle.message} So {loss}.", obstacle.hint)
        elif os.path.isabs(name) and not os.path.isdir(name):
            yield finding("problem", f"The folder {name} is gone.", f"Run `{choose}`.")
        else:
            pull = "judge" if name == settings["judge"] else f"pull {shlex.quote(name)}"
            message = f"{with_size(name)} is not installed yet; until it is, {loss}."
            why = last_attempt(settings.homes, name).get("why")
            fix = f"{why} Then run" if why else "Run"
            yield finding("warning", message, f"{fix} `lorewell models {pull}`.")


def _check_provider(workspace: Workspace, ask: bool) -> Iterator[Diagnosis]:
    name = workspace.settings()["provider"]
    if name == NO_MODEL:
        message = "none, so the calling agent answers jobs"
    elif ask:
        workspace.models.check_provider()
        message = f"{name} answers"
    else:
        open_provider(name)
        message = f"{name} has what it needs; --check asks it a question"
    yield Diagnosis("provider", "provider", "ok", message)


def _check_daemon(workspace: Workspace) -> Iterator[Diagnosis]:
    from lorewell.daemon.control import Daemon

    state = Daemon(workspace).status()
    finding = partial(Diagnosis, "daemon", "daemon")
    if state.died:
        fix = "See `lorewell daemon logs`, then run `lorewell daemon start`."
        yield finding("problem", "It ended without being stopped.", fix)
    else:
        yield finding("ok", state.status)
    for failure in state.failures:
        yield finding("warning", failure, "See `lorewell daemon logs`.")
    if state.waiting:
        fixes = [] if state.status == "running" else ["Run `lorewell daemon start`."]
        if workspace.settings()["provider"] == NO_MODEL:
            fixes.append("Let an agent answer, or run `lorewell models provider NAME`.")
        message = f"Work is waiting: {'; '.join(state.waiting)}"
        yield finding("warning" if fixes else "ok", message, " ".join(fixes) or None)

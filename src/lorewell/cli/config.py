"""Commands for settings and shell completion."""

import json

import click

from lorewell.cli.framework import Group, Output, command
from lorewell.store.setting_keys import DEFINITIONS
from lorewell.store.settings import Setting
from lorewell.workspace.workspace import Workspace

_key_argument = click.argument(
    "key", shell_complete=lambda ctx, param, start: [k for k in DEFINITIONS if k.startswith(start)]
)
_project_option = click.option("--project", is_flag=True, help="In the project's settings.")


@click.group("config", cls=Group, default="list")
def config() -> None:
    """Show and change settings."""


@config.command("list")
def list_settings(workspace: Workspace) -> Output:
    """Show every setting, and where it came from."""
    settings = workspace.settings()
    every = settings.all()
    data = {"settings": every, "untrusted": settings.untrusted, "notes": settings.notes}
    return Output(data, "\n".join(map(_describe, every)), settings.notes)


@config.command("get")
@_key_argument
def get(workspace: Workspace, key: str) -> Output:
    """Show one setting, and where it came from."""
    setting = workspace.settings().get(key)
    return Output(setting, _describe(setting))


@config.command("set", context_settings={"allow_extra_args": True})
@_key_argument
@click.argument("value")
@_project_option
def set_setting(workspace: Workspace, key: str, value: str, project: bool) -> Output:
    """Change a setting. Separate a list's items with commas."""
    if click.get_current_context().args:  # click would repeat them, and one may be a password
        raise click.UsageError("A setting takes one value. Put quotes around one that has spaces.")
    setting = workspace.configure(key, value, project=project)
    is_overridden = setting.source != ("project" if project else "user")
    notices = [f"Saved, but the {setting.source} overrides it."] if is_overridden else []
    return Output(setting, _describe(setting), notices)


@config.command("unset")
@_key_argument
@_project_option
def unset(workspace: Workspace, key: str, project: bool) -> Output:
    """Remove a setting."""
    setting = workspace.configure(key, None, project=project)
    return Output(setting, _describe(setting))


@config.command("trust")
def trust(workspace: Workspace) -> Output:
    """Allow this project's settings to reach outside it.

    Project settings arrive with a clone, so such values are ignored until you approve them here.
    A value that changes later needs approval again. Agents are also told to follow the rules in the
    project's bases from now on.
    """
    settings = workspace.settings()
    own = [base.name for base in workspace.bases() if base.scope == "project"]
    bases = [name for name in own if not settings.is_approved(name)]
    approved = workspace.trust_settings()
    lines = [f"Trusted {key} = {value!r}" for key, value in approved]
    lines += [f"Trusted the rules in the base {name}" for name in bases]
    text = "\n".join(lines) or "Nothing here needs approval."
    return Output({"trusted": approved, "bases": bases}, text)


@command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(workspace: Workspace, shell: str) -> Output:
    """Print a shell's completion script.

    For bash, add this to ~/.bashrc: eval "$(lorewell completion bash)"
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    root = click.get_current_context().find_root().command
    script = completer(root, {}, "lorewell", "_LOREWELL_COMPLETE").source()
    return Output({"shell": shell, "script": script}, script)


def _describe(setting: Setting) -> str:
    origin = f"{setting.source}: {setting.origin}" if setting.origin else setting.source
    return f"{setting.key} = {json.dumps(setting.value, ensure_ascii=False)}  ({origin})"

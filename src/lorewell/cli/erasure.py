"""The command that removes a text or a note for good."""

import click

from lorewell.cli.framework import Output, base_argument, command, id_argument, read_stdin
from lorewell.workspace.workspace import Workspace


@command("erase")
@base_argument()
@id_argument(required=False)
@click.option("--apply", is_flag=True, help="Erase and push, rather than show.")
def erase(workspace: Workspace, base: str, id: str | None, apply: bool) -> Output:
    """Remove a note, or a text, from a base and all of its history. It can't be undone.

    With no ID, the text comes from standard input, which keeps it out of the shell's history.
    """
    result = workspace.open(base).erase(id, text=None if id else read_stdin(), apply=apply)
    lines = [f"  {p.kind:<8} {p.where}: {p.detail}".removesuffix(": ") for p in result.places]
    if not lines:
        lines = ["Spelled like that, it is nowhere that Lorewell can erase."]
    elif apply:
        lines = ["Erased from:", *lines, "This can't be undone. The ops since then have new ids."]
        if result.pushed:
            lines.append("Pushed. Each peer follows at its next sync.")
    else:
        lines = ["It would be erased from:", *lines]
    if result.out_of_reach:
        lines += ["Out of reach:", *(f"  {line}" for line in result.out_of_reach)]
        lines.append("If it is a key or a password, change it anyway.")
    if result.places and not apply:
        lines.append("This was a dry run; add --apply to do it. It can't be undone.")
    return Output(result, "\n".join(lines), result.notes)

"""Commands for the server and its tokens."""

from typing import Any

import click

from lorewell.cli.framework import Group, Output, base_argument, command, show
from lorewell.serialize import fields_of
from lorewell.workspace.locations import with_distinct_names
from lorewell.workspace.workspace import Workspace

agents_dir_option = click.option(
    "--agents-dir", default="agents", metavar="FOLDER", help="Holds ID/kb/. Default: ./agents."
)
_shared_option = click.option(
    "--shared", metavar="BASE", help="For the servers that share this base, not this machine's."
)


@command("serve")
@base_argument("bases", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), default=8080, help="Default: 8080.")
@click.option("--host", default="127.0.0.1", help="Any but loopback demands tokens.")
@click.option("--require-token", is_flag=True, help="Demand them on loopback too, as for a proxy.")
@click.option("--shared", is_flag=True, help="Be one of several servers of one base's remote.")
@agents_dir_option
def serve(
    workspace: Workspace,
    bases: tuple[str, ...],
    port: int,
    host: str,
    require_token: bool,
    shared: bool,
    agents_dir: str,
) -> None:
    """Serve the web app, REST and MCP; by default, for all bases."""
    from lorewell.web import app
    from lorewell.web.guard import is_loopback
    from lorewell.web.site import Site

    def announce(url: str) -> None:
        text = f"Serving at {url}, with MCP at {url}/mcp and the API's docs at {url}/docs"
        show(Output({"url": url}, text), as_json=click.get_current_context().meta["json"])

    given = with_distinct_names(list(map(workspace.locate, bases)))
    site = Site(
        given, agents_dir, needs_token=require_token or not is_loopback(host), shared=shared
    )
    app.serve(site, host, port, announce)


@click.group("token", cls=Group, default="list")
def token() -> None:
    """Add, list and revoke the server's tokens."""


@token.command("add")
@click.argument("name")
@click.option("--write", is_flag=True, help="It may change things. An agent then works as a peer.")
@click.option(
    "--person", metavar="EMAIL", help="It is a person's, whose commits bear this address."
)
@click.option("--base", "bases", multiple=True, help="Only this base; repeatable.")
@click.option("--agent", "agents", multiple=True, help="Only this agent's files; repeatable.")
@_shared_option
def add(
    workspace: Workspace, name: str, bases: tuple[str, ...], shared: str | None, **options: Any
) -> Output:
    """Make a token, and print its secret once."""
    if shared and (bases or options["agents"]):
        raise click.UsageError("A shared token reaches its one base: leave out --base and --agent.")
    places = list(map(workspace.locate, bases))
    made, secret = _tokens(workspace, shared).add(name, bases=places, **options)
    return Output(
        fields_of(made) | {"token": secret}, secret, ["Keep it now; it can't be shown again."]
    )


@token.command("list")
@_shared_option
def list_tokens(workspace: Workspace, shared: str | None) -> Output:
    """List the tokens."""
    found = _tokens(workspace, shared).all()
    lines = [
        f"{t.name}  {'write' if t.write else 'read'}  {t.person or 'agent'}  "
        + (", ".join([*t.bases, *(f"agent:{agent}" for agent in t.agents)]) or "everything")
        for t in found
    ]
    return Output({"tokens": found}, "\n".join(lines) or "There are no tokens.")


@token.command("revoke")
@click.argument("name")
@_shared_option
def revoke(workspace: Workspace, name: str, shared: str | None) -> Output:
    """Revoke a token. An agent's branch stays."""
    return Output(_tokens(workspace, shared).revoke(name), f"Revoked {name}.")


def _tokens(workspace: Workspace, shared: str | None) -> Any:
    from lorewell.web.tokens import SharedTokens, Tokens

    if shared is None:
        return Tokens(workspace.homes)
    tokens = SharedTokens(workspace.open(shared))
    tokens.fetch()
    return tokens

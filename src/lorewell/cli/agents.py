"""Commands that serve agents."""

import os
from contextlib import nullcontext

import click

from lorewell.cli.framework import Output, base_argument, command
from lorewell.cli.server import agents_dir_option
from lorewell.errors import InvalidInput
from lorewell.workspace.agent_files import AgentFiles
from lorewell.workspace.locations import with_distinct_names
from lorewell.workspace.workspace import Workspace


@command("context")
@base_argument("bases", nargs=-1)
@click.option("--budget", type=int, metavar="TOKENS", help="Default: the context.budget setting.")
def context(workspace: Workspace, bases: tuple[str, ...], budget: int | None) -> Output:
    """Print the block for an agent's system prompt.

    It covers the attached bases, or those named, and folds their indexes to fit the budget.
    """
    block = workspace.context(bases or None, budget=budget)
    return Output(block, block.text, workspace.settings().notes)


@command("mcp")
@base_argument("bases", nargs=-1)
@click.option("--project", metavar="FOLDER", help="Serve as if started in this folder.")
@click.option("--read-only", is_flag=True, help="Offer only the tools that change nothing.")
@click.option(
    "--profile",
    type=click.Choice(["code", "chat", "generic"]),
    default="generic",
    help="What the agent is told to save.",
)
@click.option(
    "--tools",
    type=click.Choice(["kms", "wiki", "knomit"]),
    help="Offer the tools of thClaws, pi-llm-wiki or knomit instead.",
)
@click.option("--agent", metavar="ID", help="Serve only `read`, on this agent's own files.")
@agents_dir_option
def mcp(
    workspace: Workspace,
    bases: tuple[str, ...],
    project: str | None,
    read_only: bool,
    profile: str,
    tools: str | None,
    agent: str | None,
    agents_dir: str,
) -> None:
    """Serve MCP on stdin and stdout.

    The agent reaches the bases named here, or else those attached at the time of each call, and
    any that it creates.
    """
    from lorewell.mcp.greeter import Greeter, project_problem
    from lorewell.mcp.greetings import Greetings, about_bases

    if agent is not None and (bases or tools):
        raise click.UsageError("--agent serves that agent's files, and takes no BASE or --tools.")
    if project is not None:
        if problem := project_problem(project):
            hint = "Open a folder in the host, or give the folder's path after --project."
            raise InvalidInput(problem, hint)
        os.chdir(os.path.expanduser(project))
        workspace = Workspace(watch=False)
    places = [workspace.locate(base) for base in bases]
    files = None if agent is None else AgentFiles(agent, agents_dir)
    name, local = "standard", ""
    if files:
        name, local = "agent", files.instructions()
    elif tools:
        reached = with_distinct_names(places) or workspace.in_reach()
        name, local = tools, about_bases([place.name for place in reached])
    greeter = click.get_current_context().obj or Greeter(
        Greetings(name, profile, read_only=read_only, local=local)
    )

    # The greeter answers while these load.
    from lorewell.cli.warm import listening
    from lorewell.mcp.kits import agent_kit, standard_kit
    from lorewell.mcp.server import serve_stdio, share_one_heap
    from lorewell.mcp.session import Session

    share_one_heap()

    if files:
        kit = agent_kit(files)
    elif tools:
        from lorewell.mcp.dialects import dialect_kit

        kit = dialect_kit(tools, profile, local, read_only=read_only)
    else:
        kit = standard_kit(profile, read_only=read_only)
    session = Session(places, read_only=read_only)
    with session.workspace, nullcontext() if files else listening(session.workspace, places):
        serve_stdio(greeter, session, kit)

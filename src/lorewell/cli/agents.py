"""Commands that serve agents."""

import click

from lorewell.cli.framework import Output, base_argument, command
from lorewell.cli.serving import agents_dir_option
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
    from lorewell.mcp.kits import agent_kit, standard_kit
    from lorewell.mcp.server import serve_stdio

    if agent is not None and (bases or tools):
        raise click.UsageError("--agent serves that agent's files, and takes no BASE or --tools.")
    places = [workspace.locate(base) for base in bases]
    if agent is not None:
        kit = agent_kit(AgentFiles(agent, agents_dir))
    elif tools:
        from lorewell.mcp.dialects import dialect_kit

        names = [place.name for place in with_distinct_names(places) or workspace.in_reach()]
        kit = dialect_kit(tools, profile, names, read_only=read_only)
    else:
        kit = standard_kit(profile, read_only=read_only)
    # A server that was given its bases has nothing to do with the project around it.
    serve_stdio(places, kit, read_only=read_only, answers_hooks=not places and agent is None)

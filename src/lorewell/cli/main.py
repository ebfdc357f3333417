"""The `lorewell` command."""

import textwrap

import click

import lorewell
from lorewell.cli import (
    agents,
    bases,
    capture,
    chat,
    config,
    conflicts,
    daemon,
    erasure,
    exchange,
    facts,
    history,
    jobs,
    models,
    pages,
    peers,
    search,
    server,
    setup,
    upkeep,
)
from lorewell.cli.framework import Group
from lorewell.cli.program import CONTEXT_SETTINGS, run

SECTIONS: dict[str, list[click.Command]] = {
    "Every day": [
        *(search.search, pages.read, pages.write, pages.append, pages.edit, facts.learn),
        *(capture.ingest, history.history, history.undo),
    ],
    "Getting started": [bases.new, bases.use, setup.setup, server.serve, setup.doctor],
    "Pages": [pages.move, pages.delete, pages.links, search.related, search.recall],
    "Facts": [
        *(facts.facts, facts.update, facts.retract, facts.explain, conflicts.conflicts),
        *(conflicts.resolve, facts.ontology, facts.clusters),
    ],
    "Capture": [
        *(capture.sources, capture.reinstate, capture.ensure, capture.retro, capture.observe),
        *(capture.file_answer, capture.event, capture.trajectories),
    ],
    "Upkeep": [*upkeep.COMMANDS, capture.registry],
    "Jobs": [*jobs.COMMANDS, jobs.jobs],
    "History": [history.diff, erasure.erase, peers.blame, peers.audit, history.git],
    "Peers": [
        *(peers.sync, peers.clone, peers.peers, peers.promote, peers.reject, peers.whoami),
        *(peers.trust, peers.policy),
    ],
    "Bases": [
        *(bases.list_bases, bases.show, bases.status, bases.off, bases.register, bases.drop),
        *(bases.restore, exchange.import_folder, exchange.export, exchange.html),
    ],
    "Agents": [chat.chat, agents.context, agents.mcp, daemon.hook, daemon.daemon, daemon.schedule],
    "Settings": [config.config, models.models, server.token, config.completion],
}
_DESCRIBED = ("Every day", "Getting started")


class _Root(Group):
    """The top command. Its help only names the rarer ones, so the daily ones stay in view."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        described = list(SECTIONS) if ctx.meta.get("help_all") else _DESCRIBED
        for title in described:
            with formatter.section(title):
                rows = [(f"{c.name:<12}", c.get_short_help_str(70)) for c in SECTIONS[title]]
                formatter.write_dl(rows)
        if rest := [title for title in SECTIONS if title not in described]:
            with formatter.section("More (--help-all describes them)"):
                for title in rest:
                    names = ", ".join(str(command.name) for command in SECTIONS[title])
                    lines = textwrap.wrap(
                        names, max(formatter.width - 16, 30), break_on_hyphens=False
                    )
                    formatter.write(f"  {title:<14}" + f"\n{'':16}".join(lines) + "\n")


def _help_all(ctx: click.Context, param: click.Parameter, is_given: bool) -> None:
    if is_given and not ctx.resilient_parsing:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


@click.group(
    "lorewell",
    cls=_Root,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings=CONTEXT_SETTINGS,
)
@click.version_option(lorewell.__version__, message="%(prog)s %(version)s")
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.option(
    "--help-all",
    is_flag=True,
    expose_value=False,
    callback=_help_all,
    help="Describe every command.",
)
def cli(as_json: bool) -> None:
    """Knowledge that agents and people share, in markdown with signed history.

    Most commands start with a BASE: its name, or any folder of markdown.
    """


def main() -> None:
    """Run the command line, and exit."""
    run(cli)

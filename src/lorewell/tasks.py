"""The table of upkeep tasks, which need no language model. Every surface reads it.

The jobs, which need one, have their table in `jobs/roster.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from lorewell.base import Base
from lorewell.base.opened import wiki_of
from lorewell.errors import InvalidInput, Refused
from lorewell.options import Option

Surface = Literal["shell", "mcp", "rest", "schedule"]
SOURCE = Option("source", "The base to copy in.", is_argument=True, is_required=True)


@dataclass(frozen=True)
class UpkeepTask:
    """One row of the table.

    `call` gets the base and the options by name. It also gets `apply` if the task `previews`, and
    `run` and `reason` if it `makes_op`. The option `SOURCE` reaches it as an open base.
    """

    name: str
    summary: str
    call: Callable[..., Any]
    surfaces: tuple[Surface, ...] = ("shell", "mcp", "rest")
    options: tuple[Option, ...] = ()
    previews: bool = True  # without `apply`, it only shows what it would do
    applies_at_once: tuple[Surface, ...] = ()  # where a task that previews was released not to
    makes_op: bool = True
    is_for_people: bool = False
    # In the shell: the command's other names, those of --apply, and whether BASE may be left out.
    aliases: tuple[str, ...] = ()
    apply_aliases: tuple[str, ...] = ()
    defaults_to_attached: bool = False

    def previews_on(self, surface: Surface) -> bool:
        """Whether it waits for `apply` there."""
        return self.previews and surface not in self.applies_at_once

    def perform(
        self, surface: Surface, base: Base, given: Mapping[str, Any], opener: Callable[[str], Base]
    ) -> Any:
        """Run it with what a surface was `given`. `opener` opens a base for that caller."""
        if self.is_for_people and wiki_of(base).store.actor.is_agent:
            raise Refused("This is for people only.", "Ask the base's owner.")
        for stray in set(options_on(surface)) - {*self.options, SOURCE}:
            # To ignore it would turn work on one thing into work on the whole base.
            if given.get(stray.name) and not stray.default:
                raise InvalidInput(f"{self.name} takes no `{stray.name}`.", "Leave it out.")
        names = [option.name for option in self.options]
        if self.makes_op:
            names += ["run", "reason"]
        arguments = {name: given[name] for name in names if given.get(name) is not None}
        for option in self.options:
            if option.is_required and not arguments.get(option.name):
                raise InvalidInput(f"{self.name} needs `{option.name}`.", f"Give it. {option.help}")
        if SOURCE in self.options:
            arguments["source"] = opener(arguments["source"])
        if self.previews:
            arguments["apply"] = bool(given.get("apply")) or not self.previews_on(surface)
        return self.call(base, **arguments)


def _reindex(base: Base, embed: bool = False) -> dict[str, Any]:
    counts = {"pages": base.reindex(), "vectors": base.embed() if embed else None}
    notices = wiki_of(base).meaning.sharing.notices()
    return {**counts, "notes": notices} if notices else counts


def _subsume(base: Base, apply: bool, **op: Any) -> Any:
    return base.subsume(**op) if apply else base.conflicts(seconds=10)


_TABLE = (
    UpkeepTask(
        "lint",
        "Report what is wrong in a base. Findings give exit status 1.",
        lambda base, **options: {"findings": base.lint(**options)},
        surfaces=("shell", "schedule"),  # MCP and REST offer it among their reads
        options=(Option("as_of", "As it was then.", metavar="OP_OR_DATE"),),
        previews=False,
        makes_op=False,
        aliases=("check",),
    ),
    UpkeepTask(
        "wrap-up",
        "Lint, and make the repairs that have one right answer.",
        Base.wrap_up,
        aliases=("wrapup", "wrap"),
        apply_aliases=("--fix",),
    ),
    UpkeepTask(
        "verify",
        "Check pages' quotations, and stamp those that pass.",
        lambda base, ids=(), **op: base.verify(*ids, **op),
        surfaces=("shell", "mcp", "rest", "schedule"),
        options=(Option("ids", "Only these pages.", list, (), is_argument=True),),
        previews=False,
    ),
    UpkeepTask(
        "autolink",
        "Link the first mention of each page in the others.",
        Base.autolink,
        options=(Option("min_len", "The shortest name to link.", int, 4),),
        aliases=("link", "cross-link"),
        defaults_to_attached=True,
    ),
    UpkeepTask(
        "merge",
        "Copy a source base into this one, and leave the source as it is.",
        Base.merge,
        options=(SOURCE,),
        aliases=("combine",),
    ),
    UpkeepTask(
        "migrate",
        "Bring an older base up to the current format.",
        Base.migrate,
        aliases=("upgrade",),
    ),
    UpkeepTask(
        "reindex",
        "Rebuild a base's index, or add search by meaning. The index repairs itself, so a "
        "rebuild is rarely needed.",
        _reindex,
        surfaces=("shell", "rest"),
        options=(
            Option("embed", "Also make every missing vector; it can be resumed.", bool, False),
        ),
        previews=False,
        makes_op=False,
        is_for_people=True,
    ),
    # For the rest, the shell has commands that do more: import, conflicts, sync and promote.
    UpkeepTask(
        "import",
        "Copy `source`, a folder of any layout, into a native base.",
        Base.import_from,
        surfaces=("rest",),
        options=(SOURCE,),
    ),
    UpkeepTask(
        "subsume",
        "Compare the facts that were written in an editor.",
        _subsume,
        surfaces=("mcp", "rest", "schedule"),
        applies_at_once=("rest", "schedule"),
    ),
    UpkeepTask(
        "sync",
        "Exchange work with the remote.",
        Base.sync,
        surfaces=("mcp", "schedule"),  # REST has a route for it
        previews=False,
        makes_op=False,  # undoing the caller's run must not undo other peers' work
    ),
    UpkeepTask(
        "promote",
        "Promote every branch that the policy allows.",
        Base.promote_all,
        surfaces=("schedule",),
        applies_at_once=("schedule",),
        is_for_people=True,
    ),
)


def tasks_on(surface: Surface) -> dict[str, UpkeepTask]:
    """The tasks that a surface offers, by name."""
    return {task.name: task for task in _TABLE if surface in task.surfaces}


def options_on(surface: Surface) -> list[Option]:
    """The options of all its tasks, for a surface that has one form for them all."""
    return list({o.name: o for task in tasks_on(surface).values() for o in task.options}.values())

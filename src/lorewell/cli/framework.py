"""What all commands share: `--json`, aliases, errors and standard input."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

import click

from lorewell import limits
from lorewell.cli.bars import ProgressBars
from lorewell.errors import LorewellError, storage_errors
from lorewell.notes.encoding import decode, readable
from lorewell.options import Option
from lorewell.serialize import to_json
from lorewell.workspace.workspace import Workspace

Decorator = Callable[[Any], Any]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Output:
    """A command's result: `data` for --json, or else `text` on stdout and `notices` on stderr."""

    data: Any
    text: str
    notices: Iterable[str] = ()
    status: int = 0


class Command(click.Command):
    """A command with `--json`. Its callback takes a `Workspace` first, and returns an `Output`."""

    def __init__(self, *arguments: Any, aliases: tuple[str, ...] = (), **options: Any):
        super().__init__(*arguments, **options)
        self.aliases = aliases
        if aliases:
            self.epilog = f"Also: {', '.join(aliases)}."
        help = "Print one JSON object."
        self.params.append(click.Option(["--json", "as_json"], is_flag=True, help=help))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.MissingParameter as error:
            # Click blames the last argument, but it is the base that people leave out.
            if self.params[0].name == "base" and isinstance(error.param, click.Argument):
                hint = "The base comes first; `lorewell list` names them."
                raise click.MissingParameter(hint, ctx, error.param) from None
            raise

    def invoke(self, ctx: click.Context) -> None:
        as_json = ctx.params.pop("as_json") or ctx.find_root().params.get("as_json")
        ctx.meta["json"] = bool(as_json)
        bars = ProgressBars()
        try:
            with storage_errors(), Workspace(watch=False, progress=bars.update) as workspace:
                output = ctx.invoke(
                    cast(Callable[..., Output | None], self.callback), workspace, **ctx.params
                )
        except LorewellError as error:
            output = Output({"error": error.to_json()}, "", error_lines(error.to_json()), status=1)
        finally:
            bars.close()
        if output is not None:
            show(output, as_json=bool(as_json))
            ctx.exit(output.status)


class Group(click.Group):
    """A group that knows aliases, and runs its `default` when given no command."""

    command_class = Command

    def __init__(
        self,
        *arguments: Any,
        default: str | None = None,
        aliases: tuple[str, ...] = (),
        **options: Any,
    ):
        super().__init__(*arguments, **options)
        self.aliases = aliases
        self._default = default

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_bare = all(arg == "--json" for arg in args) and not ctx.resilient_parsing
        return super().parse_args(
            ctx, [self._default, *args] if self._default and is_bare else args
        )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        by_alias = (c for c in self.commands.values() if cmd_name in getattr(c, "aliases", ()))
        return self.commands.get(cmd_name) or next(by_alias, None)


def command(name: str, *aliases: str, **options: Any) -> Callable[[Callable[..., Any]], Command]:
    """Make a function a `Command`."""
    return click.command(name, cls=Command, aliases=aliases, **options)


def build_command(
    name: str,
    aliases: tuple[str, ...],
    help: str,
    callback: Callable[..., Output],
    parameters: Sequence[Decorator],
) -> Command:
    """Make a command for a row of a table, as the decorators in `parameters` would."""
    return command(name, *aliases, help=help)(stacked(parameters)(callback))


def stacked(decorators: Sequence[Decorator]) -> Decorator:
    """Combine decorators into one, in the order in which they would be written."""
    return lambda callback: reduce(lambda inner, wrap: wrap(inner), reversed(decorators), callback)


def parameter_for(option: Option) -> Decorator:
    """Offer an option of the library as a flag or an argument."""
    if option.is_argument and option.type is str and not option.metavar:
        return click.argument(option.name, required=option.is_required)
    if option.is_argument:
        label = option.metavar or option.name.upper()
        metavar = f"{label}..." if option.is_required else f"[{label}]..."
        how: dict[str, Any] = {"nargs": -1, "required": option.is_required, "metavar": metavar}
        if option.type is list:
            return id_argument(option.name, **how)
        return click.argument(
            option.name, callback=lambda c, p, words: " ".join(words) or None, **how
        )
    how = {"default": option.default, "metavar": option.metavar, "help": option.help}
    if option.type is bool:
        how["is_flag"] = True
    elif option.type is list:
        how |= {"multiple": True, "help": f"{option.help} Repeatable."}
    elif option.type is int or option.choices:
        kind = click.Choice(option.choices) if option.choices else click.IntRange(1)
        how |= {"type": kind, "show_default": True}
    return click.option(f"--{option.flag or option.name}".replace("_", "-"), option.name, **how)


def show(output: Output, *, as_json: bool) -> None:
    """Print a result. With nobody left to read it, the program ends quietly."""
    result, notices = streams_of(output, as_json=as_json)
    try:
        _write(sys.stdout, result)
    except BrokenPipeError:
        sys.exit(1)
    with suppress(OSError):  # a notice that is lost doesn't make the command a failure
        _write(sys.stderr, notices)


def streams_of(output: Output, *, as_json: bool) -> tuple[str, str]:
    """A result's text for stdout, and for stderr."""
    if as_json:
        return _as_lines([to_json(output.data)]), ""
    return _as_lines([output.text]), _as_lines(output.notices)


def printable(text: str, *, for_terminal: bool) -> str:
    """The text with no stray bytes, and with nothing by which a page could steer a terminal."""
    return _CONTROL.sub("\ufffd", readable(text)) if for_terminal else readable(text)


def error_lines(error: Mapping[str, Any]) -> list[str]:
    """How an error, in its JSON form, is put to a person."""
    return [f"error: {error['message']}", f"hint: {error['hint']}"]


def abridged(lines: list[str], most: int, how_to_see: str = "") -> list[str]:
    """The first lines of a list, and then one that counts the rest."""
    if len(lines) <= most:
        return lines
    return [*lines[:most], f"  and {len(lines) - most:,} more{how_to_see}"]


def _as_lines(texts: Iterable[str]) -> str:
    return "".join(text if text.endswith("\n") else text + "\n" for text in texts if text)


def _write(stream: Any, text: str) -> None:
    if not text:
        return
    text = printable(text, for_terminal=stream.isatty())
    if stream.isatty():
        stream.write(text)
    else:
        stream.buffer.write(text.encode())  # UTF-8 whatever the locale says
    stream.flush()


def read_stdin() -> str:
    """Read standard input as text, in any encoding, up to the size of a page."""
    if sys.stdin.isatty():
        click.echo("Type the text, then press Ctrl-D (Ctrl-Z and Enter on Windows).", err=True)
    data = sys.stdin.buffer.read(limits.PAGE_BYTES + 1)
    limits.check_page_size(len(data), "The input")
    return readable(decode(data)[0])


def _complete_base(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    try:
        names = [base.name for base in Workspace().bases() if base.name.startswith(incomplete)]
    except LorewellError:
        names = []
    return names or [CompletionItem(incomplete, type="dir")]


def _complete_id(ctx: click.Context, param: click.Parameter, incomplete: str) -> list[str]:
    try:
        with Workspace(watch=False) as workspace:
            pages = workspace.open(ctx.params["base"]).pages()
    except LorewellError:
        return []
    return [page.id for page in pages if page.id.startswith(incomplete)]


def base_argument(name: str = "base", **options: Any) -> Decorator:
    """An argument that completes to the names of bases."""
    return click.argument(name, shell_complete=_complete_base, **options)


def id_argument(name: str = "id", **options: Any) -> Decorator:
    """An argument that completes to the ids of the base's notes."""
    return click.argument(name, shell_complete=_complete_id, **options)


op_options = stacked(
    [
        click.option("--reason", "-m", help="Why; history keeps it."),
        click.option(
            "--run",
            envvar="LOREWELL_RUN",
            metavar="RUN",
            help="Group this op with others, to undo them together. Default: $LOREWELL_RUN.",
        ),
    ]
)
DRY_RUN = "This was a dry run; add --apply to do it."
as_of_option = click.option("--as-of", metavar="OP_OR_DATE", help="As it was then.")
secrets_option = click.option(
    "--allow-secrets", is_flag=True, help="Store it even if it seems to hold a key or a password."
)

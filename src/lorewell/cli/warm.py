"""What a process that stays up answers for others: hooks, and searches from the shell.

As a program, this is the warm process that a hook starts where no MCP server answers.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import click

from lorewell.base.opened import wiki_of
from lorewell.cli.framework import printable, streams_of
from lorewell.cli.search import ALL_BASES, search, search_in
from lorewell.errors import LorewellError
from lorewell.hooks import address
from lorewell.hooks.dialects import Event
from lorewell.hooks.events import Answer
from lorewell.hooks.listener import Listener
from lorewell.hooks.private_socket import PrivateSocket
from lorewell.workspace.locations import Location
from lorewell.workspace.workspace import Workspace


@contextmanager
def listening(workspace: Workspace, given: Sequence[Location]) -> Iterator[None]:
    """Answer beside an MCP server. One that was given its bases takes only searches of those."""
    on_search = partial(_answer_search, workspace, given)
    with ExitStack() as stack:
        if not given:
            stack.enter_context(Listener(workspace, on_search).beside_a_server())
        for name in {name for place in given for name in (place.name, place.root.name)}:
            stack.enter_context(PrivateSocket(workspace, name).answering(on_search))
        yield


def _answer_search(warm: Workspace, given: Sequence[Location], event: Event) -> Answer | None:
    """What the command would print. All but a plain search of a warm base is left to it."""
    try:
        options = search.make_context("search", event[address.SEARCH], help_option_names=[]).params
        base, as_json = options.pop("base"), options.pop("as_json")
        if base == ALL_BASES or options["pattern"] or options["as_of"]:  # they may take long
            return None
        place = Workspace(event["cwd"], watch=False).locate(base)
        if (place.name, place.path) not in [(p.name, p.path) for p in given or warm.in_reach()]:
            return None
        if options["mode"] != "keyword":
            wiki = wiki_of(warm.open(place))
            with wiki.store.call():
                wiki.index.use(wiki.meaning.embed_latest, for_search=True)
        output = search_in(warm, place, **options)
    except (click.ClickException, LorewellError):
        return None
    streams = zip(streams_of(output, as_json=as_json), event["terminals"], strict=True)
    texts = [printable(text, for_terminal=is_terminal) for text, is_terminal in streams]
    return Answer(json.dumps(texts).encode(), [])


if __name__ == "__main__":
    with Workspace(as_agent=True, background=True) as workspace:
        Listener(workspace, partial(_answer_search, workspace, ())).serve_alone()

"""Answering a hook in its own process, by keywords alone. No model is loaded here."""

import json
import os
import sys
import threading
from contextlib import suppress

from lorewell.hooks.address import folder_of
from lorewell.hooks.dialects import understand
from lorewell.hooks.events import Bases, forgiven, respond
from lorewell.hooks.listener import start_warm_process
from lorewell.store.homes import Homes
from lorewell.workspace.workspace import Workspace

_SECONDS = 5


def answer_here(data: bytes) -> None:
    """Print the answer to an event, and start a warm process for the hooks that follow."""
    with forgiven(Homes.find()):
        event = json.loads(data)
        with Workspace(folder_of(event), as_agent=True, watch=False) as workspace:
            timer = threading.Timer(_SECONDS, _give_up, (workspace,))
            timer.daemon = True
            timer.start()
            try:
                answer = respond(event, workspace, Bases(workspace.open, "keyword"))
            finally:
                timer.cancel()
            sys.stdout.buffer.write(answer.output)
            sys.stdout.flush()
            answer.on_delivery()
            if understand(event).name != "SessionEnd":
                start_warm_process(workspace)


def _give_up(workspace: Workspace) -> None:
    """Exit, and leave a first index to a warm process. It takes longer than a host should wait."""
    with suppress(Exception):
        start_warm_process(workspace, even_if_unwanted=True)
    os._exit(0)

"""Answering a hook in its own process, by keywords alone. No model is loaded here."""

import json
import os
import threading
from contextlib import suppress

from lorewell.hooks.client import folder_of, write_out
from lorewell.hooks.dialects import understand
from lorewell.hooks.events import Bases, forgiven, respond
from lorewell.hooks.listener import start_warm_process
from lorewell.store.homes import Homes
from lorewell.workspace.workspace import Workspace

_SECONDS = 5


def answer_here(data: bytes) -> None:
    """Also starts a warm process for the hooks that follow."""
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
            write_out(answer.output)
            answer.on_delivery()
            if understand(event).name != "SessionEnd":
                start_warm_process(workspace)


def _give_up(workspace: Workspace) -> None:
    """A first index takes longer than a host should wait, so another process finishes it."""
    with suppress(Exception):
        start_warm_process(workspace, even_if_unwanted=True)
    os._exit(0)

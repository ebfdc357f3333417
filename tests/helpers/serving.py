"""A real server, in its own process, on a free port of loopback."""

import json
import os
import subprocess
from contextlib import contextmanager

import httpx
from support import WARM, run_json

PAGES = "/api/bases/notes/pages"
OWNER = ("--write", "--person", "owner@example.com")


def client(url, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # It is plain HTTP, and loading certificates would take longer than most tests.
    return httpx.Client(base_url=url, headers=headers, timeout=60, verify=False)


@contextmanager
def served(*arguments, cwd=None):
    """Yields the server's URL."""
    command = [*WARM, "serve", *map(str, arguments), "--port", "0", "--json"]
    env = {"LOREWELL_EMBEDDER": "none"} | os.environ
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd, env=env) as server:
        try:
            said = ""
            while not said.rstrip().endswith("}"):
                line = server.stdout.readline()
                assert line, f"The server ended after saying {said!r}"
                said += line
            yield json.loads(said)["url"]
        finally:
            server.terminate()


def token(name, *options):
    return run_json("token", "add", name, *options)["token"]

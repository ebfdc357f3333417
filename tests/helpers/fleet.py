"""Servers that share a base: each has a home, a key and a clone, as on a machine of its own."""

import os
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
from balancer import free_port
from embedding_server import EmbeddingServer
from support import LOREWELL, git

import lorewell
from lorewell.store.homes import Homes
from lorewell.web.tokens import SharedTokens


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return result


def workspace_in(home):
    return lorewell.Workspace(_homes=Homes(home / "config", home / "data", home / "cache"))


class Server:
    def __init__(self, fleet, name):
        self.home, self.port = fleet.folder / name, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._fleet, self._process = fleet, None
        with workspace_in(self.home) as workspace:
            self.key = workspace.whoami().key
            self.clone = Path(workspace.clone(fleet.remote, fleet.name).path)
            for key, value in fleet.settings.items():
                workspace.configure(key, value)
            if fleet.settings["embedder"] != "none":
                workspace.open(fleet.name).embed()

    def start(self):
        """Start it, without waiting for it."""
        fleet = self._fleet
        command = [*fleet.command, "serve", fleet.name, "--shared", "--port", str(self.port)]
        env = os.environ | {"LOREWELL_HOME": str(self.home)}
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=self.home, env=env)

    def is_up(self):
        assert self._process.poll() is None, "The server has ended."
        try:
            return httpx.get(f"{self.url}/health", verify=False, timeout=60).is_success
        except httpx.TransportError:
            return False

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()


class Fleet(ExitStack):
    """A remote, its creator's base `own`, and an owner's token."""

    def __init__(self, folder, name="notes", command=LOREWELL):
        super().__init__()
        self.folder, self.name, self.command = folder, name, command
        self.settings = {"embedder": "none"}  # for the servers that are added
        self.remote = folder / "remote.git"
        git(folder, "init", "--bare", "--template=", self.remote)
        self.workspace = self.enter_context(workspace_in(folder / "creator"))
        self.own = self.workspace.open(self.workspace.new(name).path)
        self.own.sync(self.remote)
        self.publish()
        self.tokens = SharedTokens(self.own)
        self.secret = self.tokens.add("owner", write=True, person="owner@example.com")[1]

    def publish(self):
        """Put the creator's work on main, as a teammate would."""
        return self.own.promote(self.own.sync().branch, apply=True)

    def share_vectors(self, url):
        """Give the servers a database, and a stand-in for the embedder, which is returned."""
        service = self.enter_context(EmbeddingServer())
        self.callback(service.shutdown)
        self.settings = {"embedder": f"{service.url}#toy", "vectors.url": url}
        return service

    def add(self, name, *, trusted=True):
        server = Server(self, name)
        self.callback(server.stop)
        if trusted:
            self.own.trust(server.key, server=True)
        return server

    def start(self, *servers):
        for server in servers:
            server.start()
        for server in servers:
            wait_until(server.is_up)

    def client(self, url, secret=None):
        headers = {"Authorization": f"Bearer {secret or self.secret}"}
        web = httpx.Client(base_url=url, headers=headers, timeout=60, verify=False)
        return self.enter_context(web)

    def on_main(self, page):
        return git(self.remote, "show", f"main:pages/{page}.md")

    def checkout(self):
        """A fresh copy of the pages on main."""
        git(self.folder, "clone", "-b", "main", self.remote, "checkout")
        return self.folder / "checkout" / "pages"

    @contextmanager
    def remote_down(self):
        away = self.remote.rename(self.folder / "away.git")
        try:
            yield
        finally:
            away.rename(self.remote)


@contextmanager
def hook(git_dir, name, script):
    """Give a repository a hook for a while."""
    file = Path(git_dir, "hooks", name)
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"#!/bin/sh\n{script}\n")
    file.chmod(0o755)
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


@contextmanager
def held_push(clone, pool, request):
    """Send a request, and hold its first push back until the block ends. Yields its future."""
    held = clone / ".git" / "held"
    script = f'rm "$0"; touch "{held}"; while [ -e "{held}" ]; do sleep 0.02; done'
    with hook(clone / ".git", "pre-push", f'{script}; [ ! -e "{held}-for-good" ]'):
        future = pool.submit(request)
        try:
            wait_until(lambda: held.exists() or future.done())
            assert not future.done(), future.result().text
            yield future
        finally:
            held.unlink(missing_ok=True)

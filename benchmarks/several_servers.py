"""The load of serving.py on shared servers behind nginx: on one, on two, and with one killed.

python benchmarks/several_servers.py [CLIENTS [SECONDS]]

The servers share vectors through PostgreSQL, with a stand-in for the embedder. It needs the extra
`postgres`, and what scripts/install-servers installs.
"""

import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from server_load import WRITES, Sent, client, fill, lost_and_doubled, report, stored_in

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from balancer import balanced
from fleet import Fleet, Server
from postgres import Server as Postgres
from support import git

PAGES = 500
Wait = Callable[[list[Sent]], None]


def under_load(
    fleet: Fleet, servers: list[Server], clients: int, pages: int, wait: Wait, *, kills: bool
) -> tuple[list[Sent], list[str]]:
    """Load the servers for three waits. With `kills`, the last server is dead during the second.

    Returns the requests and the tokens on main, once every server is seen to have the same.
    """
    done: list[Sent] = []
    stop = threading.Event()
    fleet.start(*servers)
    url = fleet.enter_context(balanced(fleet.folder / "nginx", servers[0].port, servers[-1].port))

    def work(number: int) -> None:
        client(url, number, pages, lambda: not stop.is_set(), done, fleet.secret)

    with ThreadPoolExecutor(clients) as pool:
        working = pool.map(work, range(clients))
        try:
            wait(done)
            if kills:
                servers[-1].kill()
            wait(done)
            if kills:
                fleet.start(servers[-1])
            wait(done)
        finally:
            stop.set()
        list(working)
    stored = stored_in(fleet.checkout())
    for server in servers:
        fleet.client(server.url).get(f"/api/bases/{fleet.name}").raise_for_status()
        assert stored_in(server.clone / "pages") == stored, f"{server.home.name} has diverged"
        git(server.clone, "fsck", "--no-dangling")
    return done, stored


def prepare(fleet: Fleet, count: int, pages: int) -> list[Server]:
    fill(Path(fleet.own.path, "pages"), pages)
    fleet.publish()
    return [fleet.add(f"server-{number}") for number in range(count)]


def unexcused(done: list[Sent]) -> list[Sent]:
    """The failures, but for the POSTs and PUTs that a server had in hand when it was killed."""
    return [
        sent
        for sent in done
        if sent.status >= 400 and not (sent.status == 502 and sent.kind in (*WRITES, "mcp"))
    ]


def main(clients: int = 32, seconds: int = 60) -> int:
    has_failed = False
    for title, count, kills in (("One", 1, False), ("Two", 2, False), ("Two, one killed", 2, True)):
        with (
            Postgres() as postgres,
            tempfile.TemporaryDirectory() as folder,
            Fleet(Path(folder), "load") as fleet,
        ):
            fleet.share_vectors(postgres.url())
            servers = prepare(fleet, count, PAGES)
            done, stored = under_load(
                fleet, servers, clients, PAGES, lambda done: time.sleep(seconds / 3), kills=kills
            )
        print(f"\n{title}:")
        report(done, stored)
        errors = unexcused(done) if kills else [sent for sent in done if sent.status >= 400]
        has_failed |= bool(errors) or any(lost_and_doubled(done, stored))
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

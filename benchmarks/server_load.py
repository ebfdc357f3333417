"""The load that the benchmarks of servers make, and the count of what became of its writes."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from typing import NamedTuple

import httpx

SHARED = 8  # pages that all clients append to
WRITES = ("append", "write")


class Sent(NamedTuple):
    kind: str
    seconds: float
    status: int
    token: str  # what it wrote, if it is a write


def fill(folder: Path, pages: int) -> None:
    for number in range(pages):
        text = f"Some words about page {number}, and [[page-{number // 2}]].\n"
        (folder / f"page-{number}.md").write_text(text * 40)


def client(
    url: str,
    number: int,
    pages: int,
    goes_on: Callable[[], bool],
    done: list[Sent],
    secret: str | None = None,
) -> None:
    """Send requests of all kinds, one after another, and add each to `done`."""
    chance, count = random.Random(number), 0
    headers = {"Authorization": f"Bearer {secret}"} if secret else {}
    with httpx.Client(base_url=url, headers=headers, timeout=120, verify=False) as web:
        while goes_on():
            count += 1
            token, api = f"token-{number}-{count}.", "/api/bases/load"
            kind = chance.choice(["read", "view", "search", "search", "mcp", "append", "write"])
            page, start = f"page-{chance.randrange(pages)}", time.perf_counter()
            if kind == "append":
                shared = f"{api}/pages/page-{chance.randrange(SHARED)}"
                answer = web.post(shared, json={"content": token})
            elif kind == "write":
                answer = web.put(f"{api}/pages/new-{number}-{count}", json={"content": token})
            elif kind == "search":
                answer = web.get(f"{api}/search", params={"q": f"words {page}"})
            elif kind == "mcp":
                call = {"name": "read", "arguments": {"base": "load", "id": page}}
                body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
                accept = {"Accept": "application/json, text/event-stream"}
                answer = web.post("/mcp", json=body, headers=accept)
            else:
                answer = web.get(f"{api}/{'pages' if kind == 'read' else kind}/{page}")
            status = answer.status_code
            if kind == "mcp" and status == 200:
                status = 500 if answer.json().get("result", {}).get("isError", True) else 200
            done.append(Sent(kind, time.perf_counter() - start, status, token))


def stored_in(folder: Path) -> list[str]:
    """The tokens in a folder's pages, each as often as it is there."""
    words = (word for file in folder.glob("*.md") for word in file.read_text().split())
    return sorted(word for word in words if word.startswith("token-"))


def lost_and_doubled(done: list[Sent], stored: list[str]) -> tuple[int, int]:
    """How many acknowledged writes are missing, and how many writes are stored twice."""
    acknowledged = {sent.token for sent in done if sent.kind in WRITES and sent.status < 400}
    return len(acknowledged - {*stored}), len(stored) - len({*stored})


def report(done: list[Sent], stored: list[str]) -> None:
    times = defaultdict(list)
    for sent in done:
        times[sent.kind].append(1000 * sent.seconds)
    for kind, each in sorted(times.items()):
        print(f"{kind:8} median {median(each):5.0f} ms, p95 {quantiles(each, n=20)[-1]:5.0f} ms")
    failed = sorted(f"{sent.kind} {sent.status}" for sent in done if sent.status >= 400)
    kinds = "".join(f", {failed.count(each)} x {each}" for each in dict.fromkeys(failed))
    lost, doubled = lost_and_doubled(done, stored)
    print(f"{len(done)} requests, {len(failed)} errors{kinds}")
    writes = sum(sent.kind in WRITES for sent in done)
    print(f"{writes} writes, {lost} lost, {doubled} stored twice")

"""A million short pages through index, search, write and undo: the time and the memory of each.

python benchmarks/million.py DATA [--work FOLDER] [--pages N]

Each page is a paragraph of the Obsidian help vaults, with a link and a mark of its own. They take
4 GB of disk, and the first write as much again for a while. Memory is that of all the processes.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import corpus
from probes import serve, watching_memory

LOREWELL = Path(sys.executable).with_name("lorewell")


def write_short_pages(pages: list[tuple[str, str]], root: Path, count: int) -> None:
    paragraphs = [p for _, text in pages for p in text.split("\n\n") if 100 < len(p) < 400]
    paragraphs = [p for p in paragraphs if p[0].isalpha()]
    short = (f"{paragraphs[n % len(paragraphs)]} See [[page {n // 2}]]." for n in range(count))
    corpus.write_pages([("page", text) for text in short], root, count)


def report(step: str, seconds: float, megabytes: float) -> None:
    print(f"| {step} | {seconds:,.2f} s | {megabytes:,.0f} MB |", flush=True)


def shell(step: str, *arguments: object, stdin: str = "") -> dict:
    command = list(map(str, (LOREWELL, *arguments, "--json")))
    started = time.perf_counter()
    with watching_memory() as peak:
        done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True)
    report(step, time.perf_counter() - started, peak())
    return json.loads(done.stdout)


async def in_a_server(root: Path, queries: list[str]) -> None:
    base = {"base": root.name}
    async with serve([LOREWELL, "mcp", root], dict(os.environ)) as server:

        async def call(step: str, tool: str, **arguments: object) -> dict:
            started = time.perf_counter()
            reply = await server.call(tool, base | arguments)
            report(f"Server: {step}", time.perf_counter() - started, server.peak_megabytes())
            return json.loads(reply)

        await call("first search", "search", query=queries[0])
        seconds = await server.median_of([("search", base | {"query": q})] for q in queries)
        report("Server: later searches, median", seconds, server.peak_megabytes())
        await call("first write", "write", id="new/second", content="A quokka.")
        written = await call("next write", "write", id="new/third", content="A numbat.")
        assert (await call("finding it", "search", query="numbat"))["hits"][0]["id"] == "new/third"
        await call("undo", "undo", op=written["op"])
        assert "new/third" not in str(await call("search after it", "search", query="numbat"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--pages", type=int, default=1_000_000)
    options = parser.parse_args()
    pages = corpus.read_pages(options.data / "obsidian-help.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        os.environ |= {"LOREWELL_HOME": str(work / "home"), "LOREWELL_EMBEDDER": "none"}
        root, last = work / "short", options.pages - 1
        write_short_pages(pages, root, options.pages)
        print("| Step | Time | Memory |\n|---|---|---|")
        shell("Index", "reindex", root)
        found = shell("Search", "search", root, f"u{last:x}q")
        assert found["hits"][0]["id"].endswith(f"page {last}")
        shell("First write, which starts the history", "write", root, "new/first", stdin="Wombat.")
        written = shell("Write", "append", root, "part000/page 7", stdin="A bilby.")
        assert shell("Search after it", "search", root, "bilby")["hits"][0]["id"].endswith("page 7")
        shell("Undo", "undo", root, written["op"])
        assert "bilby" not in (root / "part000" / "page 7.md").read_text("utf-8")
        asyncio.run(in_a_server(root, corpus.queries(pages, 60, english=True)))


if __name__ == "__main__":
    main()

"""Speed and memory, beside qmd and basic-memory when `qmd` and `bm` are on PATH.

python benchmarks/speed.py DATA [--work DIR] [--earlier CHECKOUT]
    [--parts lorewell,qmd,turns,basic-memory,embedding,flat,scale]

DATA holds obsidian-help.tar.xz, or is itself a folder of markdown. Searches by meaning run the real
model on each query, over generated vectors: one for every passage of every page. The part
`embedding` makes real ones, in turns with the code in an `--earlier` checkout if one is given.
"""

import argparse
import asyncio
import compileall
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median

import corpus
import numpy as np
from probes import EDIT_EVERY, WARM_UP, Call, run, serve

import lorewell
from lorewell.index.catalog import Catalog
from lorewell.index.embedded_texts import passage_texts
from lorewell.index.languages import is_english
from lorewell.index.vector_records import quantise
from lorewell.index.vectors import VectorStore
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes, folder_key
from lorewell.store.setting_keys import DEFAULT_EMBEDDER

LOREWELL = Path(sys.executable).with_name("lorewell")
SEARCHES, SHELL_SEARCHES, WRITES, STARTS = 210, 11, 40, 3
EMBEDDED_PAGES = 200
EMBED = """
import sys, time, lorewell
base = lorewell.open(sys.argv[1])
base.reindex()
started = time.perf_counter()
print(base.embed() / (time.perf_counter() - started))
"""


class Bench:
    def __init__(self, data: Path, work: Path):
        archive = data / "obsidian-help.tar.xz"
        self.pages = corpus.read_pages(archive if archive.exists() else data)
        self.queries = corpus.queries(self.pages, SEARCHES, english=True)
        self.foreign_queries = corpus.queries(self.pages, SEARCHES, english=False)
        self.work = work
        # The pages are in many languages, and a server would fetch another model in mid-run.
        os.environ |= {"LOREWELL_HOME": str(work / "home"), "LOREWELL_EMBEDDER": DEFAULT_EMBEDDER}
        self.environment = dict(os.environ)

    def folder(self, name: str, count: int, *, flat: bool = False) -> Path:
        corpus.write_pages(self.pages, self.work / name, count, flat=flat)
        return self.work / name

    def editor(self, root: Path) -> Callable[[], None]:
        files = sorted(root.rglob("*.md"))

        def edit() -> None:
            with random.choice(files).open("a", encoding="utf-8") as file:
                file.write(f"An outside edit, {random.random()}.\n")

        return edit

    def report(self, product: str, measure: str, value: float, unit: str) -> None:
        shown = f"{value * 1000 if unit == 'ms' else value:,.{2 if unit == 's' else 1}f}"
        print(f"| {product} | {measure} | {shown} {unit} |", flush=True)

    async def lorewell(self, count: int, *, flat: bool = False) -> None:
        name = f"{'flat' if flat else 'pages'}{count}"
        root = self.folder(name, count, flat=flat)
        label = f"Lorewell, {count:,} flat" if flat else f"Lorewell, {count:,}"
        edit, environment = self.editor(root), self.environment
        self.report(label, "cold index", run([LOREWELL, "reindex", root], environment), "s")
        shell = [[LOREWELL, "search", root, q, "--mode", "keyword"] for q in self.queries]
        seconds = median(run(command, environment) for command in shell[:SHELL_SEARCHES])
        self.report(label, "shell search", seconds, "s")
        generate_vectors(root)

        def searches(mode: str, queries: list[str]) -> list[list[Call]]:
            return [[("search", {"base": name, "query": q, "mode": mode})] for q in queries]

        async with serve([LOREWELL, "mcp", root], environment) as server:
            for measure, rounds in {
                "warm keyword search": searches("keyword", self.queries),
                "warm keyword search, other languages": searches("keyword", self.foreign_queries),
            }.items():
                self.report(label, measure, await server.median_of(rounds, edit), "ms")
            seconds = await server.median_of(searches("hybrid", self.queries), edit)
            self.report(label, "warm hybrid search", seconds, "ms")
            probe = {"base": name, "query": self.queries[0], "mode": "hybrid", "explain": True}
            assert "nearest_passage" in await server.call("search", probe)
            self.report(label, "peak server memory", server.peak_megabytes(), "MB")
            self.report(label, "write, then find it", await server.median_of(writes(name)), "ms")
        await self.starts(label, [LOREWELL, "mcp", root], environment)

    async def native_writes(self) -> None:
        shutil.rmtree(self.work / "native", ignore_errors=True)
        root = Path(lorewell.Workspace().new(self.work / "native").path)
        corpus.write_pages(self.pages, root / "pages" / "all", 1000)
        async with serve([LOREWELL, "mcp", root], self.environment) as server:
            seconds = await server.median_of(writes("native"))
        self.report("Lorewell, 1,000 native", "write, then find it", seconds, "ms")

    async def qmd(self) -> None:
        root, label = self.folder("qmd-pages", 10_000), "qmd, 10,000"
        self.report(label, "cold index", self.qmd_index(), "s")
        environment = self.peer_environment("qmd-home")
        shell = (run(["qmd", "search", q], environment) for q in self.queries[:SHELL_SEARCHES])
        self.report(label, "shell search", median(shell), "s")
        async with serve(["qmd", "mcp"], environment) as server:
            for measure, queries in {
                "warm keyword search": self.queries,
                "warm keyword search, other languages": self.foreign_queries,
            }.items():
                rounds = [[qmd_search(query)] for query in queries]
                self.report(label, measure, await server.median_of(rounds, self.editor(root)), "ms")
            self.report(label, "peak server memory", server.peak_megabytes(), "MB")
        await self.starts(label, ["qmd", "mcp"], environment)

    def qmd_index(self) -> float:
        shutil.rmtree(self.work / "qmd-home", ignore_errors=True)
        command = ["qmd", "collection", "add", self.work / "qmd-pages", "--name", "v"]
        return run(command, self.peer_environment("qmd-home"))

    async def in_turns(self) -> None:
        """Each query goes to one product and then the other, so drift touches both alike.

        It uses the pages that the parts `lorewell` and `qmd` have written.
        """
        root, theirs = self.work / "pages10000", self.peer_environment("qmd-home")
        edit = self.editor(root)

        def compare(measure: str, pairs: list[tuple[float, float]]) -> None:
            for product, seconds in zip(("Lorewell", "qmd"), zip(*pairs, strict=True), strict=True):
                self.report(f"{product}, in turns", measure, median(seconds), "ms")

        rebuild = [LOREWELL, "reindex", root]
        keywords_only = self.environment | {"LOREWELL_EMBEDDER": "none"}
        compare("cold index", [(run(rebuild, keywords_only), self.qmd_index()) for _ in range(3)])
        generate_vectors(root)
        ours = [LOREWELL, "search", root, "--mode", "keyword"]

        def from_the_shell() -> list[tuple[float, float]]:
            return [
                (run([*ours, query], self.environment), run(["qmd", "search", query], theirs))
                for query in self.queries[: 3 * SHELL_SEARCHES]
            ]

        compare("shell search", from_the_shell())
        async with (
            serve([LOREWELL, "mcp", root], self.environment) as server,
            serve(["qmd", "mcp"], theirs) as peer,
        ):
            for measure, mode, queries in (
                ("warm keyword search", "keyword", self.queries),
                ("warm keyword search, other languages", "keyword", self.foreign_queries),
                ("warm hybrid search", "hybrid", self.queries),
            ):
                pairs = []
                for number, query in enumerate(queries):
                    if number % EDIT_EVERY == 0:
                        edit()
                    asked = {"base": root.name, "query": query, "mode": mode}
                    first = await server.timed([("search", asked)])
                    pairs.append((first, await peer.timed([qmd_search(query)])))
                compare(measure, pairs[WARM_UP:])
            compare("shell search, with a warm process", from_the_shell())

    def embedding(self, earlier: Path | None) -> None:
        """Embed English pages from an empty cache, three times."""
        english = [page for page in self.pages if is_english(page[1]) and len(page[1]) > 1000]
        root, home = self.work / "english", self.work / "embedding-home"
        corpus.write_pages(english, root, min(EMBEDDED_PAGES, len(english)))
        sources = {"Lorewell": Path(lorewell.__file__).parents[1]}
        if earlier:
            sources["Earlier Lorewell"] = earlier.resolve() / "src"
        rates: dict[str, list[float]] = {label: [] for label in sources}
        for label in [*sources] * 3:
            own = {"LOREWELL_HOME": str(home / label), "PYTHONPATH": str(sources[label])}
            environment = self.environment | own
            run([LOREWELL, "models", "pull", DEFAULT_EMBEDDER], environment)
            shutil.rmtree(home / label / "cache" / "vectors", ignore_errors=True)
            command = [sys.executable, "-c", EMBED, str(root)]
            rates[label].append(float(subprocess.check_output(command, env=environment)))
        for label, found in rates.items():
            self.report(label, "passages embedded", median(found), "a second")

    async def basic_memory(self) -> None:
        root, label = self.folder("bm-pages", 1000), "basic-memory, 1,000"
        is_indexed = (self.work / "bm-home").exists()
        environment = self.peer_environment("bm-home")
        if not is_indexed:
            run(["bm", "project", "add", "v", root, "--default"], environment)
            run(["bm", "reindex", "--search", "-p", "v"], environment)
        command = ["bm", "mcp", "--project", "v"]
        async with serve(command, environment) as server:
            rounds = [
                [("write_note", {"title": mark, "content": text, "directory": "new"})]
                for mark, text in new_notes()
            ]
            self.report(label, "write", await server.median_of(rounds), "ms")
        await self.starts(label, command, environment)

    async def starts(self, label: str, command: list[object], environment: dict[str, str]) -> None:
        seconds = []
        for _ in range(STARTS):
            async with serve(command, environment) as server:
                seconds.append(server.start_seconds)
        self.report(label, "start to tool list", median(seconds), "s")

    def peer_environment(self, home: str) -> dict[str, str]:
        (self.work / home).mkdir(exist_ok=True)
        quiet = {"BASIC_MEMORY_NO_PROMOS": "1", "BASIC_MEMORY_AUTO_UPDATE": "false"}
        return self.environment | quiet | {"HOME": str(self.work / home), "HF_HUB_OFFLINE": "1"}


def qmd_search(query: str) -> Call:
    return "query", {"searches": [{"type": "lex", "query": query}], "rerank": False}


def new_notes() -> list[tuple[str, str]]:
    marks = [f"note{random.getrandbits(40):x}" for _ in range(WARM_UP + WRITES)]
    return [(mark, f"A new note about {mark}.\n" + "More on the subject. " * 30) for mark in marks]


def writes(base: str) -> list[list[Call]]:
    return [
        [
            ("write", {"base": base, "id": f"new/{mark}", "content": text}),
            ("search", {"base": base, "query": mark, "mode": "keyword", "limit": 1}),
        ]
        for mark, text in new_notes()
    ]


def generate_vectors(root: Path) -> None:
    """Embedding 100,000 pages takes hours, and the values don't change a search's cost."""
    homes = Homes.find()
    model = Shelf(homes).pull(DEFAULT_EMBEDDER)
    place = homes.cache / "indexes" / folder_key(root)
    rng = np.random.default_rng(0)
    catalog = Catalog(place / "catalog.db")
    with closing(VectorStore(place, homes, model)) as store, closing(catalog.db):
        for row, generation in store.pending():
            count = len(passage_texts(catalog.content(row)))
            vectors = rng.standard_normal((count, model.dimensions), dtype=np.float32)
            store.put([(row, generation, quantise(model, vectors).tobytes())])


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--parts", default="lorewell,qmd,turns,basic-memory,embedding,flat,scale")
    options = parser.parse_args()
    parts = options.parts.split(",")
    compileall.compile_dir(Path(lorewell.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.data, (options.work or Path(scratch)).resolve())
        print("| Product, pages | Measure | Result |\n|---|---|---|")
        if "lorewell" in parts:
            await bench.lorewell(10_000)
            await bench.native_writes()
        if "qmd" in parts and shutil.which("qmd"):
            await bench.qmd()
        if "turns" in parts and shutil.which("qmd"):
            await bench.in_turns()
        if "basic-memory" in parts and shutil.which("bm"):
            await bench.basic_memory()
        if "embedding" in parts:
            bench.embedding(options.earlier)
        if "flat" in parts:
            await bench.lorewell(10_000, flat=True)
        if "scale" in parts:
            await bench.lorewell(100_000)


if __name__ == "__main__":
    asyncio.run(main())

"""Sharing vectors through PostgreSQL: a second machine's start, and the recall of the graph.

python benchmarks/shared_vectors.py DATA [--parts second,recall] [--work FOLDER]

DATA is as for quality.py, with locomo/turn. It starts its own PostgreSQL, as the tests do.

second  Times `reindex --embed` of SciFact on two machines that both have the model.
recall  Compares the ten nearest notes with those of an exact search, in a large base and in a
        smaller one beside it. derived_vectors.py says what the vectors are.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import mean, median

import numpy as np
from derived_vectors import derived, questions, real_vectors

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.index.matrix import Matrix
from lorewell.index.vector_records import quantise, vectors_of
from lorewell.index.vectors import VectorStore
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER

sys.path.append(str(Path(__file__).parents[1] / "tests" / "helpers"))
from postgres import Server

PASSAGES_OF_A_NOTE = 10
SMALLER = 0.15  # the second base, beside the first
FILTERS = (1, 2, 4, 10, 200)  # one note in so many is searched
LIMIT = 10


def second_machine(data: Path, work: Path, pages: int) -> None:
    with (data / "scifact" / "corpus.jsonl").open(encoding="utf-8") as lines:
        records = list(map(json.loads, lines))[:pages]
    seconds = []
    for machine in (work / "first", work / "second"):
        (machine / "base").mkdir(parents=True)
        for record in records:
            text = f"# {record['title']}\n\n{record['text']}\n"
            (machine / "base" / f"{record['_id']}.md").write_text(text, "utf-8")
        shutil.copytree(Homes.find().cache / "models", machine / "home" / "cache" / "models")
        command = [
            sys.executable,
            "-m",
            "lorewell",
            "reindex",
            machine / "base",
            "--embed",
            "--json",
        ]
        environment = os.environ | {"LOREWELL_HOME": str(machine / "home")}
        start = time.perf_counter()
        result = json.loads(subprocess.check_output(command, env=environment))
        seconds.append(time.perf_counter() - start)
        assert "notes" not in result, result
    print(f"{len(records):,} pages, {result['vectors']:,} vectors")
    print("| First machine | Second machine | Share |\n|---|---|---|")
    print(f"| {seconds[0]:.1f} s | {seconds[1]:.1f} s | {seconds[1] / seconds[0]:.3f} |\n")


def made_up_base(root: Path, model, records: np.ndarray) -> lorewell.Base:
    """A base whose passages stand in for texts with these vectors, once the database has them."""
    notes = records.reshape(-1, PASSAGES_OF_A_NOTE)
    for number in range(len(notes)):
        folder = root / str(number // 1000)
        folder.mkdir(parents=True, exist_ok=True)
        parts = (
            f"## Part {n}\n\nThis is {root.name} {number}.\n" for n in range(PASSAGES_OF_A_NOTE)
        )
        (folder / f"{number}.md").write_text("\n".join(parts))
    base = lorewell.Workspace(watch=False).open(root)
    index = wiki_of(base).index
    index.use(lambda catalog: None)
    print(f"Sending {len(records):,} vectors, and building their graph", file=sys.stderr)
    with closing(VectorStore(index.place, Homes.find(), model)) as store:
        pending = sorted(store.pending())
        assert [row for row, _ in pending] == list(range(1, len(notes) + 1))
        for first in range(0, len(pending), 500):
            store.put([(*key, notes[key[0] - 1].tobytes()) for key in pending[first : first + 500]])
    assert base.embed() == len(records)
    assert not (notices := wiki_of(base).meaning.sharing.notices()), notices
    return base


def exact_scores(records: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """For each query, the score of each note's nearest passage."""
    blocks = np.array_split(records.reshape(-1, PASSAGES_OF_A_NOTE), 50)
    scores = (queries @ vectors_of(block.ravel()).T for block in blocks)
    return np.hstack([s.reshape(len(queries), -1, PASSAGES_OF_A_NOTE).max(axis=2) for s in scores])


def measure(matrix: Matrix, queries: np.ndarray, scores: np.ndarray, one_in: int) -> list[str]:
    """Recall and median time with the database, how often it answered, and both without it."""
    rows = np.arange(1, scores.shape[1] + 1)[::one_in]
    among = None if one_in == 1 else frozenset(rows.tolist())
    wanted = [set(rows[np.argsort(-each[::one_in])[:LIMIT]].tolist()) for each in scores]
    graph, cells = matrix.graph, []
    for matrix.graph in (graph, None):
        recalls, seconds, answered = [], [], 0
        for query, best in zip(queries, wanted, strict=True):
            matrix._unneeded, start = 0, time.perf_counter()
            recalls.append(len(best.intersection(matrix.nearest(query, LIMIT, among))) / len(best))
            seconds.append(time.perf_counter() - start)
            answered += matrix._unneeded
        cells += [f"{mean(recalls):.3f}", f"{median(seconds) * 1000:.0f} ms"]
        if matrix.graph:
            cells.append(f"{answered / len(queries):.0%}")
    matrix.graph = graph
    return cells


def recall(options: argparse.Namespace, kept: Path, work: Path, model) -> None:
    embedder = Shelf(Homes.find()).load(model)
    real = real_vectors(options.data, kept, embedder)
    queries = vectors_of(quantise(model, questions(options.data, options.split, embedder)))
    blocks = derived(real, round(options.vectors * (1 + SMALLER)), seed=1)
    every = np.concatenate([quantise(model, block) for block in blocks])
    parts = zip(("large", "smaller"), np.split(every, [options.vectors]), strict=True)
    bases = [(made_up_base(work / name, model, records), records) for name, records in parts]
    print(f"{len(queries)} questions; vectors derived from {len(real):,} real ones")
    print("| Vectors | Notes searched | Recall@10 | Time | By the graph | Embedded | Time |")
    print("|---|---|---|---|---|---|---|")
    for base, records in bases:
        with base:
            wiki, scores = wiki_of(base), exact_scores(records, queries)
            space, _ = wiki.meaning.space(wiki.index.use(lambda catalog: catalog), asked_for=True)
            for one_in in FILTERS:
                cells = measure(space.matrix, queries, scores, one_in)
                print(f"| {len(records):,} | 1 in {one_in} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", default="second,recall")
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--vectors", type=int, default=1_000_000)
    parser.add_argument("--split", choices=["test", "tuning"], default="test")
    parser.add_argument("--work", type=Path, help="Keeps the real vectors between runs.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Server(shared_buffers="1GB") as server:
        work = Path(scratch).resolve()
        kept = options.work or work
        kept.mkdir(parents=True, exist_ok=True)
        os.environ["LOREWELL_HOME"] = str(work / "home")
        os.environ["LOREWELL_EMBEDDER"] = DEFAULT_EMBEDDER
        database = server.new_database()
        database.execute("CREATE EXTENSION vector")
        os.environ["LOREWELL_VECTORS_URL"] = database.url
        model = Shelf(Homes.find()).pull(DEFAULT_EMBEDDER)
        if "second" in options.parts:
            second_machine(options.data, work, options.pages)
        if "recall" in options.parts:
            recall(options, kept, work, model)


if __name__ == "__main__":
    main()

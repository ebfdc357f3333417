"""How well anchors tell changed code from the rest, between two releases of a real package.

python benchmarks/anchors.py OLD NEW [--facts 200] [--seed 0] [--show]

OLD and NEW are the unpacked releases. Each fact cites a random function, method, class or constant
of OLD, half by name and half by a line. NEW is then committed over it, and the facts are read.
The truth comes from Python's `ast`, or for JavaScript and TypeScript from TypeScript's parser,
which needs `node`, with `typescript` on NODE_PATH. A definition counts as the same if its syntax
tree is, but for comments and docstrings, even under another name or in another file.
"""

import argparse
import ast
import copy
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lorewell

SCRIPTS = (".js", ".mjs", ".ts")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Definition(NamedTuple):
    """`lines` are those on which it, and no definition inside it, starts a statement."""

    path: str
    name: str
    tree: str  # without its own name
    lines: list[int]


def python_definitions(root: Path) -> Iterator[Definition]:
    for file in sorted(root.rglob("*.py")):
        module = ast.parse(file.read_bytes())
        for node in ast.walk(module):
            if isinstance(body := getattr(node, "body", None), list):
                node.body = [each for each in body if not is_docstring(each)]
        yield from defined_in(module, file.relative_to(root).as_posix(), "")


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(getattr(node.value, "value", None), str)


def defined_in(parent: ast.AST, path: str, prefix: str) -> Iterator[Definition]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, SCOPES):
            nameless = copy.copy(node)
            nameless.name = ""
            is_class = isinstance(node, ast.ClassDef)
            own = [] if is_class else [s.lineno for s in node.body if not isinstance(s, SCOPES)]
            yield Definition(path, prefix + node.name, ast.dump(nameless), [node.lineno, *own])
            if is_class:
                yield from defined_in(node, path, f"{prefix}{node.name}.")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if len(targets) == 1 and isinstance(targets[0], ast.Name):
                tree = ast.dump(node).replace(f"id={targets[0].id!r}", "", 1)
                yield Definition(path, prefix + targets[0].id, tree, [node.lineno])
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from defined_in(node, path, prefix)


def script_definitions(root: Path) -> Iterator[Definition]:
    files = [f for f in sorted(root.rglob("*")) if f.suffix in SCRIPTS and f.is_file()]
    paths = [f.relative_to(root).as_posix() for f in files if not f.name.endswith(".d.ts")]
    if paths:
        command = ["node", Path(__file__).resolve().with_name("anchors_truth.js"), *paths]
        found = subprocess.run(command, cwd=root, check=True, stdout=subprocess.PIPE).stdout
        yield from (Definition(*row) for row in json.loads(found))


def definitions(root: Path) -> list[Definition]:
    return [*python_definitions(root), *script_definitions(root)]


def truth_of(cited: Definition, old: list[Definition], new: list[Definition]) -> str:
    if namesakes := [each for each in new if each[:2] == cited[:2]]:
        return "same" if any(each.tree == cited.tree for each in namesakes) else "changed"
    known = {each[:2] for each in old}
    arrivals = [each for each in new if each[:2] not in known and each.tree == cited.tree]
    own = cited.name.rpartition(".")[2]
    keeps_name = any(each.name.rpartition(".")[2] == own for each in arrivals)
    is_distinctive = len(arrivals) == 1 and sum(each.tree == cited.tree for each in old) == 1
    return "moved" if keeps_name or is_distinctive else "removed"


def commit_release(release: Path, project: Path) -> None:
    for entry in project.iterdir():
        if entry.name != ".git":
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    shutil.copytree(release, project, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.pyc"))
    git = ["git", "-C", project, "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for arguments in (["init", "-q"], ["add", "-Af"], ["commit", "-qm", release.name]):
        subprocess.run([*git, *arguments], check=True)


def measure(options: argparse.Namespace, scratch: Path) -> None:
    old, new = definitions(options.old), definitions(options.new)
    counts = Counter(each[:2] for each in old)
    chance = random.Random(options.seed)
    single = [each for each in old if counts[each[:2]] == 1]
    sample = chance.sample(single, min(options.facts, len(single)))
    refs = [
        f"{each.path}:{chance.choice(each.lines)}" if number % 2 else f"{each.path}::{each.name}"
        for number, each in enumerate(sample)
    ]
    project = scratch / "project"
    project.mkdir()
    commit_release(options.old, project)
    with lorewell.Workspace(project, watch=False) as workspace:
        base = workspace.open(workspace.new("code").name)
        facts = [{"text": f"Fact {n}.", "topic": f"t{n}", "refs": [r]} for n, r in enumerate(refs)]
        ids = [learned.id for learned in base.learn(facts)]
        commit_release(options.new, project)
        for label in ("first", "again"):
            flags, seconds = [], []
            for fact_id in ids:
                started = time.perf_counter()
                flags.append(base.read(fact_id).flags)
                seconds.append(time.perf_counter() - started)
            median, worst = statistics.median(seconds) * 1000, max(seconds) * 1000
            print(f"read, {label}: median {median:.1f} ms, slowest {worst:.0f} ms")
    totals, flagged = Counter(), Counter()
    for cited, ref, marks in zip(sample, refs, flags, strict=True):
        truth = truth_of(cited, old, new)
        totals[truth] += 1
        flagged[truth] += bool(marks)
        if options.show and bool(marks) != (truth in ("changed", "removed")):
            print(f"wrong: {ref} ({cited.name}) is {truth}, and is flagged {marks}")
    for truth in ("changed", "removed", "same", "moved"):
        print(f"{truth}: {flagged[truth]} of {totals[truth]} flagged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("new", type=Path)
    parser.add_argument("--facts", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", action="store_true", help="List the wrong verdicts.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"LOREWELL_HOME": f"{scratch}/home", "LOREWELL_JUDGE": "none"}
        measure(options, Path(scratch))


if __name__ == "__main__":
    main()

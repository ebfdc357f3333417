"""The time from starting `lorewell mcp` to its list of tools, beside the released commit's.

python benchmarks/starting.py [--turns N] [--released COMMIT]

The two take turns, so that a drift in the machine's speed hits them alike. A first start has a new
home, and no bytecode for Lorewell or its dependencies, as after installing with uv.
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from statistics import median

from hosting import HELLO, PROGRAM, ask
from recall import released_program

import lorewell

CASES = {
    "Start": [],
    "With --project": ["--project", "."],
    "With a base named": ["notes"],
    "With --tools wiki": ["--tools", "wiki"],
    "First start": [],
}


def seconds(command: list[str], folder: Path, env: dict[str, str]) -> tuple[float, float]:
    """Until the tools are listed, and until the first call is answered."""
    start, pipes = time.perf_counter(), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=folder, env=env, **pipes) as server:
        ask(server, "initialize", HELLO)
        server.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        assert ask(server, "tools/list")["result"]["tools"]
        listed = time.perf_counter() - start
        ask(server, "tools/call", {"name": "none"})
        return listed, time.perf_counter() - start


def as_newly_installed(work: Path) -> dict[str, str]:
    """Variables that leave only the standard library with bytecode, and Lorewell with no files."""
    library, prefix = Path(sysconfig.get_path("stdlib")), work / "bytecode"
    if not prefix.exists():
        for file in library.rglob(f"*.{sys.implementation.cache_tag}.pyc"):
            if not {"site-packages", "test"} & {*file.relative_to(library).parts}:
                place = prefix / file.parent.parent.relative_to(file.anchor)
                place.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, place)
    bytecode = {"PYTHONPYCACHEPREFIX": str(prefix), "PYTHONDONTWRITEBYTECODE": "1"}
    return bytecode | {"LOREWELL_HOME": tempfile.mkdtemp(dir=work)}


def measure(options: argparse.Namespace, work: Path) -> None:
    (project := work / "project").mkdir()
    released = released_program(options.released, work / "released")
    compileall.compile_dir(Path(lorewell.__file__).parent, quiet=1)
    ours = os.environ | {"LOREWELL_HOME": str(work / "home"), "LOREWELL_EMBEDDER": "none"}
    theirs = ours | {"PYTHONPATH": str(released.parent)}
    for command in ("new", "use"):
        subprocess.check_output([released, command, "notes"], cwd=project, env=theirs)
    for name, arguments in CASES.items():
        old_arguments = [] if "--project" in arguments else arguments  # it had no such option
        sides = [([*PROGRAM, "mcp", *arguments], ours), ([released, "mcp", *old_arguments], theirs)]
        times: list[list[tuple[float, float]]] = [[], []]
        for _ in range(options.turns):
            for side, (command, env) in zip(times, sides, strict=True):
                fresh = as_newly_installed(work) if name == "First start" else {}
                side.append(seconds(command, project, env | fresh))
        (listed, called), (old, _) = (map(median, zip(*side, strict=True)) for side in times)
        print(
            f"{name:18} tools {listed:.2f} s, released {old:.2f} s, ratio {listed / old:.2f}; "
            f"first call {called:.2f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=9)
    parser.add_argument("--released", default="2071802")
    with tempfile.TemporaryDirectory() as work:
        measure(parser.parse_args(), Path(work).resolve())


if __name__ == "__main__":
    main()

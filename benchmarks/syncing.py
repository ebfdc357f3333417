"""The time that a sync of ten changes takes, at 1,000 pages and at 10,000.

python benchmarks/syncing.py

Each sync takes in five changed pages from main and pushes five of its own, to a remote on disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import lorewell
from lorewell.base.opened import wiki_of

ROUNDS = 7


def measure(work: Path, pages: int) -> tuple[float, float]:
    """The median seconds of a sync in a running process, and from the shell."""
    remote = work / "remote.git"
    subprocess.run(["git", "init", "-q", "--bare", str(remote)], check=True)
    names = [f"folder-{number % 50}/page-{number}" for number in range(pages)]
    with lorewell.new(work / "first") as first:
        for name in names:
            file = Path(first.path, "pages", f"{name}.md")
            file.parent.mkdir(exist_ok=True)
            file.write_text(f"# {name}\n\n" + f"Some words about {name}.\n" * 40)
        branch = first.sync(str(remote)).branch or ""
        first.promote(branch, apply=True)
        warm, shell = [], []
        with lorewell.clone(remote, work / "second") as second:
            for turn in range(2 * ROUNDS):
                for number in range(5):
                    first.append(names[20 * turn + number], "From the first.")
                    second.append(names[20 * turn + 10 + number], "From the second.")
                first.sync()
                first.promote(branch, apply=True)
                for base in (first, second):
                    wiki_of(base).finish_upkeep()
                start = time.perf_counter()
                if turn < ROUNDS:
                    second.sync()
                    warm.append(time.perf_counter() - start)
                else:
                    command = [sys.executable, "-m", "lorewell", "sync", second.path]
                    subprocess.run(command, check=True, capture_output=True)
                    shell.append(time.perf_counter() - start)
    return median(warm), median(shell)


def main() -> None:
    print("| Pages | In a running process | From the shell |\n|---|---|---|")
    for pages in (1000, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["LOREWELL_HOME"] = str(Path(scratch, "home"))
            warm, shell = measure(Path(scratch), pages)
        print(f"| {pages:,} | {warm:.2f} s | {shell:.2f} s |")


if __name__ == "__main__":
    main()

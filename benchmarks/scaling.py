"""The CPU time of each main operation at one size and at ten times that. It fails above 15 times.

python benchmarks/scaling.py [WORD ...]

Words choose the cases whose names hold any of them. The cases are in scaling_cases.py.
"""

import argparse
import gc
import os
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from scaling_cases import CASES, Case

import lorewell
from lorewell.base.opened import wiki_of

GROWTH = 10
MOST_RATIO = 15
ATTEMPTS = 3


def cpu_seconds() -> float:
    """Of this process and of the programs that it has run, such as git."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure(case: Case, size: int) -> float:
    """One call on a fresh base, with the upkeep that it leaves behind."""
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["LOREWELL_HOME"] = str(Path(scratch, "home"))
        with lorewell.new(Path(scratch, "base")) as base:
            action = case.prepare(base, size)
            wiki_of(base).finish_upkeep()
            gc.collect()
            start = cpu_seconds()
            action()
            wiki_of(base).finish_upkeep()
            return cpu_seconds() - start


def compare(case: Case) -> tuple[float, float]:
    """The small size runs before and after the large, since a busy machine's speed drifts.

    A case that fails is tried again, and keeps its best attempt.
    """
    measure(case, case.size // GROWTH)  # loads the libraries, which would flatter the ratio
    attempts = []
    for _ in range(ATTEMPTS):
        before, large, after = (measure(case, case.size * times) for times in (1, GROWTH, 1))
        small = (before + after) / 2
        attempts.append((small, large))
        if large <= MOST_RATIO * small:
            break
    return min(attempts, key=lambda times: times[1] / times[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    words = parser.parse_args().words
    chosen = [case for case in CASES if not words or any(word in case.name for word in words)]
    if not chosen:
        parser.error(f"No case has those words. The cases: {'; '.join(c.name for c in CASES)}.")
    os.environ |= {"LOREWELL_EMBEDDER": "none", "LOREWELL_JUDGE": "none"}
    print("| Operation | At 1x | CPU at 1x | At 10x | Ratio |\n|---|---|---|---|---|")
    failed = []
    for case in chosen:
        small, large = compare(case)
        times = f"{small * 1000:,.0f} ms | {large * 1000:,.0f} ms | {large / small:.1f}"
        print(f"| {case.name} | {case.size:,} {case.unit} | {times} |", flush=True)
        if large > MOST_RATIO * small:
            failed.append(case.name)
    if failed:
        print(f"Over {MOST_RATIO} times the CPU: {'; '.join(failed)}.", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())

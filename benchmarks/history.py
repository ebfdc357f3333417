"""The size of a history after 10,000 ops, with no packing but what Lorewell does by itself.

python benchmarks/history.py DATA [--work FOLDER]

A third of the ops write a page from the Obsidian help vaults into one folder, and the rest append,
edit and move. The base is opened anew every 50 ops, as short-lived callers would.
"""

import random
import time
from pathlib import Path

import corpus
from quality import scratch_home

import lorewell

OPS = 10_000


def disk_megabytes(folder: Path) -> float:
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def main() -> None:
    ids: list[str] = []
    chance = random.Random(0)
    with scratch_home(__doc__) as (options, _):
        texts = corpus.read_pages(options.data / "obsidian-help.tar.xz")
        root = Path(lorewell.Workspace().new("history").path)
        print("| Ops | Pages | Their size | History | Objects |\n|---|---|---|---|---|")
        for first in range(0, OPS, 50):
            with lorewell.open(root) as base:
                for number in range(first, first + 50):
                    place = chance.randrange(len(ids) or 1)
                    if number % 3 == 0:
                        text = f"{texts[len(ids) % len(texts)][1]}\nState: none.\n"
                        ids.append(base.write(f"page-{number}", text, allow_secrets=True).id)
                    elif number % 30 == 1:
                        ids[place] = base.move(ids[place], f"moved-{number}").id
                    elif number % 3 == 1:
                        base.edit(ids[place], old="State: ", new=f"State: {number}, ", all=True)
                    else:
                        base.append(ids[place], f"A further line, number {number}.")
            if (first + 50) % (OPS // 5) == 0:
                counts = base.git("count-objects", "-v").stdout.split()
                sizes = [disk_megabytes(root / part) for part in ("pages", ".git")]
                objects = f"{counts[1]} loose, {counts[5]} in {counts[7]} packs"
                cells = [f"{first + 50:,}", f"{len(ids):,}", *(f"{mb:.1f} MB" for mb in sizes)]
                print("|", " | ".join([*cells, objects]), "|", flush=True)
        started = time.perf_counter()
        with lorewell.open(root) as base:
            base.history(ids[0])
        print(f"The history of the oldest page takes {time.perf_counter() - started:.2f} s.")


if __name__ == "__main__":
    main()

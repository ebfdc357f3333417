"""How often the comparer merges or flags pairs of sentences whose relation is known.

python benchmarks/pairs.py DATA [--split test|tuning] [--work FOLDER]

DATA holds sick, jsick, wikifactcheck, paws and semantoneg, each with a pairs.jsonl whose records
have `a`, `b`, `label` and `split`. Tuning takes all but the test split. --work keeps the models.
"""

import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from quality import scratch_home

import lorewell
from lorewell.comparison.comparer import Comparer
from lorewell.models.defaults import default_model
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes

SETS = ("sick", "wikifactcheck", "semantoneg", "paws", "jsick")
UPDATES = Path(__file__).parent / "data" / "updates"
PAIRS = 500
COLUMNS = ("same", "contradicts", "unsure", "told")


def samples(folder: Path, split: str) -> dict[str, list[tuple[str, str]]]:
    """A seeded sample of the pairs of each label."""
    pairs = defaultdict(list)
    with (folder / "pairs.jsonl").open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            if (record["split"] == "test") == (split == "test"):
                pairs[record["label"]].append((record["a"], record["b"]))
    return {
        label: random.Random(0).sample(every, min(PAIRS, len(every)))
        for label, every in sorted(pairs.items())
    }


def updates(work: Path, split: str) -> None:
    """Learn standing facts one by one, and then their updates, as a writer would."""
    ids, told, right = {}, [], []
    with tempfile.TemporaryDirectory(dir=work) as folder, lorewell.new(Path(folder, "b")) as base:
        base.embed()
        for fact in map(json.loads, (UPDATES / f"{split}.jsonl").read_bytes().splitlines()):
            learned = base.learn(fact["text"], fact["topic"])
            ids[fact["key"]] = learned.id
            rivals = [rival.id for rival in learned.conflicts + learned.review]
            if "replaces" in fact:
                right.append(ids[fact["replaces"]] in rivals)
            else:
                told.append(bool(rivals) or learned.outcome == "merged")
    print(f"Updates told of the right fact: {sum(right)} of {len(right)}")
    print(f"Standing facts told of any: {sum(told)} of {len(told)}\n")


def default_comparer(shelf: Shelf, *, english: bool) -> Comparer:
    embedder, judge = (
        shelf.pull(default_model(role, english=english), role) for role in ("embedder", "judge")
    )
    return Comparer(shelf, embedder, judge)


def main() -> None:
    with scratch_home(__doc__) as (options, work):
        shelf = Shelf(Homes.find())
        comparers = {name: default_comparer(shelf, english=name != "jsick") for name in SETS}
        updates(work, options.split)
        print("| Set | Label | Pairs | Merged | Flagged | Unsure | Told |")
        print("|---|---|---|---|---|---|---|")
        for name in SETS:
            for label, pairs in samples(options.data / name, options.split).items():
                counts = Counter(comparers[name].compare(a, b).relation for a, b in pairs)
                counts["told"] = counts["contradicts"] + counts["unsure"]
                shares = [f"{counts[column] / len(pairs):.1%}" for column in COLUMNS]
                print("|", " | ".join([name, label, str(len(pairs)), *shares]), "|")


if __name__ == "__main__":
    main()

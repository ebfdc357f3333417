"""The time of a warm `learn` among 10,000 facts in one topic, beside that of one judge call.

python benchmarks/learning.py DATA [--work FOLDER]

The facts are sentences of the English pages in DATA's obsidian-help.tar.xz and of SciFact.
"""

import json
import random
import tarfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from quality import scratch_home

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.facts.judges import Panel, comparer_for
from lorewell.notes.note import Note
from lorewell.notes.sentences import find_sentences

FACTS = 10_000
TRIALS = 60


def sentences(data: Path) -> list[str]:
    with tarfile.open(data / "obsidian-help.tar.xz") as archive:
        english = (m for m in archive if "en" in m.name.split("/")[:2])
        files = (archive.extractfile(m) for m in english if m.name.endswith(".md"))
        texts = [file.read().decode() for file in files if file]
    with open(data / "scifact" / "corpus.jsonl", encoding="utf-8") as lines:
        texts += [json.loads(line)["text"] for line in lines]
    found = {s.plain for text in texts for s in find_sentences(Note(text).cleaned())}
    return random.Random(0).sample(sorted(s for s in found if 30 < len(s) < 120), FACTS + TRIALS)


def milliseconds(task: Callable[[str], object], texts: list[str]) -> float:
    times = []
    for text in texts:
        start = time.perf_counter()
        task(text)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def main() -> None:
    with scratch_home(__doc__) as (options, work), lorewell.new(work / "facts") as base:
        texts = sentences(options.data)
        for number, text in enumerate(texts[:FACTS]):
            Path(base.path, "facts", f"fact-{number}.md").write_text(text, encoding="utf-8")
        Panel(wiki_of(base), english=True).fetch()
        comparer = comparer_for(wiki_of(base))
        reworded = [f"In fact, {text[0].lower()}{text[1:]}" for text in texts[: 2 * TRIALS + 5]]
        milliseconds(base.learn, reworded[-5:])
        known = dict(zip(reworded, texts, strict=False))
        for text in reworded[TRIALS:]:  # so that only the judge is timed
            comparer.closeness(text, known[text])
        call = milliseconds(lambda text: comparer.compare(text, known[text]), reworded[TRIALS:-5])
        print(f"One judge call, both directions: {call:.0f} ms\n")
        print("| New fact | Median | In judge calls | Judge calls made |\n|---|---|---|---|")
        for name, batch in (("Reworded", reworded[:TRIALS]), ("Another sentence", texts[FACTS:])):
            before = comparer.judge_calls
            took = milliseconds(base.learn, batch)
            made = f"{comparer.judge_calls - before} for {len(batch)} facts"
            print(f"| {name} | {took:.0f} ms | {took / call:.1f} | {made} |")


if __name__ == "__main__":
    main()

"""What `reconcile` finds, and what it costs.

python benchmarks/reconciling.py planted DATA [--split test] [--language de] [--wikifactcheck]
python benchmarks/reconciling.py cost DATA

DATA is a folder with `obsidian-help/LANGUAGE/` (github.com/obsidianmd/obsidian-help at fa179e91),
`xquad/LANGUAGE/corpus.jsonl` and `wikifactcheck/pairs.jsonl`. To measure another version of
Lorewell, put its `src` on PYTHONPATH. Models are used if LOREWELL_HOME has them. The answerer finds
nothing, and tokens are Lorewell's own estimate, with the schemas.
"""

import argparse
import json
import os
import random
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import lorewell
from lorewell.token_counts import estimate_tokens

PLANTS = Path(__file__).parent / "data" / "contradictions"
PAGES = 200
NO_CAP = {"max_calls": 10_000, "max_tokens": 100_000_000}
# Three of the help's folders, as related pages and as the sources of a digested wiki.
RELATED = ("Obsidian Sync/", "Obsidian Publish/", "Teams/")


class Plant(NamedTuple):
    kind: str
    original: str
    rival: str


def real_pages(data: Path, language: str) -> dict[str, str]:
    """Obsidian's help, and as many of XQuAD's Wikipedia articles as make 200 pages."""
    root = data / "obsidian-help" / language
    files = sorted(root.rglob("*.md"))
    pages = {file.relative_to(root).as_posix(): file.read_text("utf-8") for file in files}
    paragraphs = [row["text"] for row in rows(data / "xquad" / language / "corpus.jsonl")]
    for number in range(max(27, PAGES - len(pages))):
        pages[f"Articles/{number + 1}.md"] = "\n\n".join(paragraphs[5 * number :][:5]) + "\n"
    return pages


def rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text("utf-8").split("\n") if line]


def plant(pages: dict[str, str], text: str, far_from: str, chance: random.Random) -> str:
    """Add a text to a page in another folder, and return that page."""
    folder = far_from.partition("/")[0]
    host = chance.choice([name for name in pages if name.partition("/")[0] != folder])
    pages[host] += f"\n\n{text}\n"
    return host


def neighbours(text: str, start: int, end: int) -> list[str]:
    """The two sentences before a span of a page, and the two after it."""
    sentence = re.compile(r"[A-Z][^.\n|]{30,}\.")
    return sentence.findall(text, 0, start)[-2:] + sentence.findall(text, end)[:2]


def planted_pages(options: argparse.Namespace) -> tuple[dict[str, str], list[Plant]]:
    pages, chance, plants = real_pages(options.data, options.language), random.Random(0), []
    if options.wikifactcheck:
        split = "test" if options.split == "test" else "train"
        pairs = rows(options.data / "wikifactcheck" / "pairs.jsonl")
        for pair in chance.sample([pair for pair in pairs if pair["split"] == split], 100):
            plant(pages, pair["b"], plant(pages, pair["a"], "", chance), chance)
            plants.append(Plant("refutation", pair["a"], pair["b"]))
        return pages, plants
    for row in rows(PLANTS / f"{options.split}.jsonl"):
        if row["language"] == options.language:
            plants.append(Plant(row["kind"], pages[row["page"]][slice(*row["span"])], row["text"]))
            company = neighbours(pages[row["page"]], *row["span"]) if options.in_company else []
            plant(pages, " ".join([*company, row["text"]]), row["page"], chance)
    return pages, plants


@contextmanager
def workspace_with(pages: dict[str, str]) -> Iterator[tuple[lorewell.Workspace, str]]:
    """A workspace and the path of a base that has these pages."""
    with tempfile.TemporaryDirectory() as scratch, lorewell.Workspace() as workspace:
        base = workspace.new(f"trial-{Path(scratch).name.replace('_', '-')}")
        for name, text in pages.items():
            file = Path(base.path, "pages", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, "utf-8")
        yield workspace, str(base.path)


def reconcile(workspace: lorewell.Workspace, base: str, label: str) -> list[str]:
    """Run the job to its end, print its cost, and return its questions."""
    job, prompts, schemas = workspace.jobs.start("reconcile", base, apply=True, **NO_CAP), [], 0
    while job.question:
        prompts.append(" ".join(job.question.prompt.split()))
        schemas += estimate_tokens(json.dumps(job.question.schema))
        job = workspace.jobs.answer(job.run, {"findings": []})
    tokens = job.usage.input_tokens + job.usage.output_tokens + schemas
    print(f"{label}: {job.usage.calls} trips, {tokens:,} tokens", *job.notes)
    return prompts


def planted(options: argparse.Namespace) -> None:
    pages, plants = planted_pages(options)
    with workspace_with(pages) as (workspace, base):
        prompts = reconcile(workspace, base, f"{len(pages)} pages")
    reached: Counter[str] = Counter()
    for kind, *sides in plants:
        wanted = [" ".join(side.split()) for side in sides]
        reached[kind] += any(all(side in prompt for side in wanted) for prompt in prompts)
    kinds = Counter(each.kind for each in plants)
    print(f"{reached.total()} of {len(plants)} have both sides in one question:")
    print(", ".join(f"{kind} {reached[kind]} of {count}" for kind, count in kinds.items()))


def digested(text: str) -> dict[str, Any]:
    """What a model might make of a part of a source: its sentences, filed under five subjects."""
    lines = (line for line in text.split("\n") if line[:1].isalpha())
    sentences = (each for line in lines for each in re.split(r"(?<=\.) ", line))
    said = [each for each in sentences if re.fullmatch(r"[\w ,'-]{40,}\.", each)]
    claims = [{"text": sentence, "quote": sentence} for sentence in dict.fromkeys(said)]
    words = Counter(re.findall(r"\b[a-z]{6,}\b", " ".join(said)))
    subjects = [
        {
            "title": word.capitalize(),
            "type": "concept",
            "description": f"What the help says about {word}.",
            "claims": [claim for claim in claims if word in claim["text"]][:4],
        }
        for word, _ in words.most_common(3)
    ]
    return {"summary": " ".join(said[:2]) or "A list.", "points": claims[2:7], "subjects": subjects}


def count_pages(workspace: lorewell.Workspace, base: str) -> int:
    """The pages, without the facts that a digest makes beside them."""
    return sum(not page.id.startswith("facts/") for page in workspace.open(base).pages())


def cost(options: argparse.Namespace) -> None:
    every = real_pages(options.data, options.language)
    related = dict([page for page in every.items() if page[0].startswith(RELATED)][:30])
    with workspace_with({}) as (workspace, base):
        for name, text in sorted(related.items(), key=lambda page: -len(page[1])):
            if count_pages(workspace, base) >= 30:
                break
            workspace.open(base).ingest(text=text, title=Path(name).stem)
            job = workspace.jobs.start("digest", base, apply=True)
            while job.question:
                part = "\n".join(line for line in text.split("\n") if line in job.question.prompt)
                job = workspace.jobs.answer(job.run, digested(part))
        reconcile(workspace, base, f"{count_pages(workspace, base)} digested pages")
    with workspace_with(related) as (workspace, base):
        reconcile(workspace, base, f"{len(related)} pages of help")
        page = workspace.open(base).pages()[0].id
        workspace.open(base).append(page, "A remote vault holds at most 3 GB.")
        reconcile(workspace, base, "After one more sentence")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["planted", "cost"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["tuning", "test"], default="tuning")
    parser.add_argument("--language", default="en")
    parser.add_argument("--wikifactcheck", action="store_true", help="Plant its pairs instead.")
    parser.add_argument("--in-company", action="store_true", help="Plant its neighbours too.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.setdefault("LOREWELL_HOME", home)
        {"planted": planted, "cost": cost}[options.measure](options)


if __name__ == "__main__":
    main()

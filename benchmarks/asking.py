"""How much of the evidence for a question is in `ask`'s first question to the model.

python benchmarks/asking.py DATA [--split test|tuning] [--work FOLDER]

DATA holds locomo/turn and xquad/<language>, as for quality.py. Each of LoCoMo's conversations is
ingested as one source, with a heading for each session. XQuAD's paragraphs are ingested as four
long texts with no headings. Evidence counts only if all of it is shown, word for word.
"""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from quality import TUNING_CONVERSATIONS, scratch_home

import lorewell

XQUAD_DOCUMENTS = 4
XQUAD_STEP = 4  # every fourth question


@dataclass(frozen=True)
class Case:
    group: str
    question: str
    evidence: list[str]


@dataclass(frozen=True)
class Collection:
    name: str
    documents: dict[str, str]  # by file name
    cases: list[Case]


def records(file: Path) -> list[dict[str, Any]]:
    with file.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def evidence_in(folder: Path) -> dict[str, list[str]]:
    """For each question's id, the texts that answer it."""
    texts = {record["_id"]: record["text"] for record in records(folder / "corpus.jsonl")}
    evidence = defaultdict(list)
    for line in (folder / "qrels.tsv").read_text("utf-8").splitlines()[1:]:
        question, text, _ = line.split("\t")
        evidence[question].append(texts[text])
    return evidence


def locomo(folder: Path, split: str) -> Collection:
    blocks: dict[str, list[str]] = defaultdict(list)
    sessions = set()
    for turn in records(folder / "corpus.jsonl"):
        name, session = turn["metadata"]["conversation"], turn["metadata"]["session"]
        if (name, session) not in sessions:
            sessions.add((name, session))
            blocks[name].append(f"## {turn['title']}")
        blocks[name].append(turn["text"])
    evidence, cases = evidence_in(folder), []
    for query in records(folder / "queries.jsonl"):
        is_tuning = query["_id"].startswith(TUNING_CONVERSATIONS)
        if query["_id"] in evidence and (is_tuning or split == "test"):
            group = "tuning" if is_tuning else "held out"
            cases.append(Case(group, query["text"], evidence[query["_id"]]))
    documents = {f"{name}.md": "\n\n".join(each) for name, each in blocks.items()}
    return Collection("locomo", documents, cases)


def xquad(folder: Path) -> Collection:
    texts = [record["text"] for record in records(folder / "corpus.jsonl")]
    each = len(texts) // XQUAD_DOCUMENTS
    documents = {
        f"part-{start // each}.txt": "\n\n".join(texts[start : start + each])
        for start in range(0, len(texts), each)
    }
    evidence = evidence_in(folder)
    queries = records(folder / "queries.jsonl")[::XQUAD_STEP]
    cases = [Case("held out", query["text"], evidence[query["_id"]]) for query in queries]
    return Collection(f"xquad-{folder.name}", documents, cases)


def collections(data: Path, split: str) -> Iterator[Collection]:
    yield locomo(data / "locomo" / "turn", split)
    if split == "test":
        yield from (xquad(file.parent) for file in sorted(data.glob("xquad/*/corpus.jsonl")))


def ingested(workspace: lorewell.Workspace, work: Path, collection: Collection, name: str) -> None:
    """Make a base of the documents, unless an earlier run has."""
    folder = work / name
    if not folder.exists():
        folder.mkdir(parents=True)
        base = workspace.open(workspace.new(name).path)
        for file, text in collection.documents.items():
            (folder / file).write_text(text, "utf-8")
            base.ingest(str(folder / file))


def shown(workspace: lorewell.Workspace, base: str, case: Case) -> list[bool]:
    """For each piece of a case's evidence, whether the first question has it."""
    status = workspace.jobs.start("ask", base, text=case.question, model="none")
    # Starting a job lists the earlier runs, and there would be thousands.
    shutil.rmtree(Path(os.environ["LOREWELL_HOME"], "data", "jobs"))
    prompt = letters(status.question.prompt if status.question else "")
    return [letters(text) in prompt for text in case.evidence]


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def main() -> None:
    with scratch_home(__doc__) as (options, work), lorewell.Workspace() as workspace:
        print("| Set | Search | Part | Questions | Of all evidence | Mean of questions |")
        print("|---|---|---|---|---|---|")
        for collection in collections(options.data, options.split):
            for search in ("keywords", "hybrid") if collection.name == "locomo" else ("keywords",):
                name = f"{collection.name}-{search}"
                ingested(workspace, work, collection, name)
                if search == "hybrid":
                    workspace.open(name).embed()
                groups = defaultdict(list)
                for case in collection.cases:
                    groups[case.group].append(shown(workspace, name, case))
                if len(groups) > 1:
                    groups["all"] = [found for group in groups.values() for found in group]
                for part, found in groups.items():
                    overall = mean(each for question in found for each in question)
                    row = [collection.name, search, part, len(found)]
                    row += [f"{overall:.1%}", f"{mean(map(mean, found)):.1%}"]
                    print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()

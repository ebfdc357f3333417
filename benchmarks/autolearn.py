"""What auto-learn costs for eight short conversations, with a scripted model.

python benchmarks/autolearn.py [--no-facts]

The model answers as an agent does over MCP, and gives facts where the schema has a place for them.
Tokens are Lorewell's own estimate. Set LOREWELL_JUDGE=none to measure without the judge.
"""

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import lorewell
from lorewell.daemon import autolearn
from lorewell.daemon.places import Places
from lorewell.jobs.runs import Question
from lorewell.mcp.job_tools import MATERIAL_BYTES
from lorewell.token_counts import estimate_tokens

# A title, a task, and two things that the user says. The last three change earlier ones.
TALKS = [
    ("Billing", "add VAT to invoices", "Invoices go out on Mondays.", "We bill in euros."),
    ("Deploys", "fix the deploy script", "We deploy with fabric.", "Never deploy on a Friday."),
    ("Login", "find why login is slow", "The pool holds 20 connections.", "Tokens last 2 hours."),
    ("Checkout", "tidy the checkout form", "Checkout has a coupon field.", "Ines owns checkout."),
    ("Tests", "speed up the test suite", "Tests run on Postgres 16.", "Always run ruff first."),
    ("Reminders", "send payment reminders", "Invoices go out on Fridays.", "Terms are 30 days."),
    ("Cluster", "move to the new cluster", "We deploy with helm.", "Staging has 3 nodes."),
    ("Load", "prepare for the sale", "The pool holds 50 connections.", "The sale is in May."),
]


def transcript(folder: Path, day: int, task: str, first: str, second: str) -> Path:
    turns = [
        f"Please {task} in the shop. {first}",
        f"I read the code involved, and have a plan to {task}. Is there anything else to know?",
        f"Yes. {second}",
        "Understood. I made the change, and the tests for that part of the shop pass.",
        "Good, commit it.",
        "It is committed.",
    ]
    records = [
        {
            "type": "assistant" if number % 2 else "user",
            "sessionId": f"talk-{day}",
            "timestamp": f"2025-03-{day:02}T09:0{number}:00Z",
            "message": {"role": "assistant" if number % 2 else "user", "content": text},
        }
        for number, text in enumerate(turns)
    ]
    file = folder / f"talk-{day}.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return file


def answer(question: Question, *, with_facts: bool) -> dict[str, Any]:
    keys = question.schema["properties"]
    if "body" not in keys:
        return {"findings": []}
    title, task, *claims = next(t for t in TALKS if f"a plan to {t[1]}" in question.prompt)
    body = f"The goal was to {task}. {' '.join(claims)} The {title.lower()} work is committed."
    page: dict[str, Any] = {"title": title, "topic": f"How we came to {task}.", "body": body}
    if with_facts and "facts" in keys:
        page["facts"] = [{"text": claim, "quote": claim} for claim in claims]
        for fact in page["facts"]:
            opening = " ".join(fact["text"].split()[:3])
            if known := re.search(rf"^(\d+)\. {opening}", question.prompt, re.MULTILINE):
                fact["replaces"] = int(known[1])
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-facts", action="store_true", help="Answer with a page alone.")
    with_facts = not parser.parse_args().no_facts
    calls: Counter[str] = Counter()
    tokens = schemas = 0
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch).resolve() / "shop"
        project.mkdir()
        os.environ["LOREWELL_HOME"] = str(project.parent / "home")
        os.chdir(project)
        with lorewell.Workspace() as workspace:
            workspace.new("shop", project=True)
            workspace.configure("autolearn.enabled", True)
            for day, (_, *said) in enumerate(TALKS, 1):
                autolearn.enqueue(workspace, f"talk-{day}", str(transcript(project, day, *said)))
            places = Places.of(workspace)
            while jobs := autolearn.work(workspace, places, material_bytes=MATERIAL_BYTES):
                job = jobs[0]
                while job.question:
                    schemas += estimate_tokens(json.dumps(job.question.schema))
                    job = workspace.jobs.answer(
                        job.run, answer(job.question, with_facts=with_facts)
                    )
                calls[job.job] += job.usage.calls
                tokens += job.usage.input_tokens + job.usage.output_tokens
            facts = len(workspace.open("self_learn").facts().facts)
        os.chdir(Path.home())
    print(f"{calls.total()} calls {dict(calls)}, and {facts} facts")
    print(f"{tokens:,} tokens of prompts and answers, and {schemas:,} of schemas")


if __name__ == "__main__":
    main()

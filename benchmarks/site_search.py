"""How well the exported site's search answers questions, asked in its own dialog in Chromium.

    python benchmarks/site_search.py SET... [--every 4]

A set is a folder with `corpus.jsonl`, `queries.jsonl` and `qrels.tsv`, as BEIR lays them out.
"""

import argparse
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

import lorewell
from lorewell.web.export import export_html

# The dialog waits for a pause in the typing, which a script needn't sit out.
NO_WAITING = "window.setTimeout = (task) => queueMicrotask(task)"
ASK = """async (questions) => {
  const [input, answers] = [document.querySelector(".palette input"), []];
  for (const question of questions) {
    const answered = new Promise((done) =>
      new MutationObserver((_, observer) => done(observer.disconnect()))
        .observe(document.querySelector(".palette .status"), { childList: true }));
    input.value = question;
    input.dispatchEvent(new Event("input"));
    await answered;
    answers.push([...document.querySelectorAll(".hit small")].map((id) => id.textContent));
  }
  return answers;
}"""


def records(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def measure(tab: Page, folder: Path, scratch: Path, every: int) -> str:
    vault = scratch / "vault"
    vault.mkdir()
    for record in records(folder / "corpus.jsonl"):
        heading = f"# {record['title']}\n\n" if record["title"] else ""
        (vault / f"{record['_id']}.md").write_text(heading + record["text"], encoding="utf-8")
    relevant = defaultdict(set)
    for line in (folder / "qrels.tsv").read_text().splitlines()[1:]:
        relevant[line.split("\t")[0]].add(line.split("\t")[1])
    questions = [each for each in records(folder / "queries.jsonl") if each["_id"] in relevant]
    questions = questions[::every]
    with lorewell.open(vault) as base:
        tab.goto(Path(export_html(base, scratch / "site.html").path).as_uri())
    tab.keyboard.press("/")
    answers = tab.evaluate(ASK, [question["text"] for question in questions])
    shares = (
        sum(
            bool(relevant[q["_id"]] & set(ids[:k]))
            for q, ids in zip(questions, answers, strict=True)
        )
        / len(questions)
        for k in (1, 5)
    )
    return "{}: {} questions, first {:.1%}, among five {:.1%}".format(
        folder.name, len(questions), *shares
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=1, help="Ask only every nth question.")
    options = parser.parse_args()
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.add_init_script(NO_WAITING)
        for folder in options.sets:
            with TemporaryDirectory() as scratch:
                os.environ["LOREWELL_HOME"] = f"{scratch}/home"
                print(measure(tab, folder, Path(scratch), options.every), flush=True)


if __name__ == "__main__":
    main()

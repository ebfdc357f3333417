"""Whether the right note reaches an agent through the real hook, with the MCP server running.

python benchmarks/recall.py DATA [--parts brainbench,beam,package,speed] [--split test|tuning]
                                 [--package FOLDER] [--released COMMIT] [--work FOLDER] [--show]

DATA holds brainbench/cases.jsonl, beam/cases.jsonl.xz and obsidian-help.tar.xz. Keep --work between
runs to reuse the vectors. --show prints each miss.
"""

import argparse
import compileall
import io
import json
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean, median
from typing import Any

import corpus
from hosting import Conversation, ids_in, mcp_server

import lorewell
from lorewell.token_counts import estimate_tokens

REPOSITORY = Path(__file__).parent.parent
BEAM_TUNING_CHATS = ("1", "5", "9", "13", "17")
PAGES, TIMED_PROMPTS = 10_000, 40


def records(file: Path) -> list[dict[str, Any]]:
    with (lzma.open if file.suffix == ".xz" else open)(file, "rb") as lines:
        return list(map(json.loads, lines))


@contextmanager
def project_with_a_base(work: Path, name: str) -> Iterator[tuple[Path, lorewell.Base]]:
    project = work / "projects" / name
    shutil.rmtree(project, ignore_errors=True)
    (project / ".git").mkdir(parents=True)
    with lorewell.Workspace(project) as workspace:
        workspace.use(workspace.new("memory", project=True).name)
        yield project, workspace.open("memory")


def put_notes(base: lorewell.Base, notes: dict[str, str]) -> list[Path]:
    files = [Path(base.path, "pages", f"{name}.md") for name in notes]
    for file, text in zip(files, notes.values(), strict=True):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    base.embed()
    return files


def english_help(data: Path) -> dict[str, str]:
    with tarfile.open(data / "obsidian-help.tar.xz") as archive:
        pages = (m for m in archive if "/en/" in m.name and m.name.endswith(".md"))
        return {
            f"help/{m.name.partition('/en/')[2][:-3]}": archive.extractfile(m).read().decode()
            for m in pages
        }


def report(options: argparse.Namespace, cue: str, needs: list[str], added: str) -> None:
    if options.show:
        print(f"\n> {cue}\n  needs {needs}\n{added}", file=sys.stderr)


def brainbench(options: argparse.Namespace, work: Path) -> None:
    """It has no split of its own, so every other case is kept out of tuning."""
    cases = records(options.data / "brainbench" / "cases.jsonl")
    counts: Counter[str] = Counter()
    with project_with_a_base(work, "brainbench") as (project, base), mcp_server(project):
        put_notes(base, english_help(options.data))
        for case in cases[::2] if options.split == "tuning" else cases:
            files, talk = put_notes(base, case["notes"]), Conversation(project)
            talk.start()
            for turn in case["turns"]:
                if turn["role"] != "user":
                    talk.said(turn["role"], turn["text"])
                    continue
                added = talk.prompt(turn["text"])
                if (needs := turn.get("needs")) is None:
                    continue
                given = set(ids_in(added))
                junk = given - {*needs, *turn.get("fine", [])}
                counts.update(needed=len(needs), found=len(given.intersection(needs)))
                counts.update(given=len(given), junk=len(junk))
                counts.update(quiet=not needs, fired=bool(given and not needs))
                if junk or not given.issuperset(needs):
                    report(options, turn["text"], needs, added)
            for file in files:
                file.unlink()
    print(
        f"BrainBench: recall {counts['found'] / counts['needed']:.2f}, "
        f"precision {1 - counts['junk'] / counts['given']:.2f}, "
        f"false fire {counts['fired']} of {counts['quiet']}"
    )


def beam(options: argparse.Namespace, work: Path) -> None:
    results, updates = [], []
    for case in records(options.data / "beam" / "cases.jsonl.xz"):
        is_tuning = case["id"].rpartition("-")[2] in BEAM_TUNING_CHATS
        if options.split == "tuning" and not is_tuning:
            continue
        with project_with_a_base(work, case["id"]) as (project, base):
            put_notes(base, case["notes"])
            with mcp_server(project):
                Conversation(project).start()
                for turn in case["turns"]:
                    added = Conversation(project).prompt(turn["text"])
                    is_found = not set(turn["needs"]).isdisjoint(ids_in(added))
                    results.append((is_tuning, turn["ability"], is_found, estimate_tokens(added)))
                    if outdated := turn.get("outdated"):
                        values = (n for n in ids_in(added) if n in turn["needs"] + outdated)
                        updates.append(next(values, None) in turn["needs"])
                    if not is_found:
                        report(options, turn["text"], turn["needs"], added)
    groups = {"all": results, "not tuned on": [row for row in results if not row[0]]}
    groups |= {ability: [r for r in results if r[1] == ability] for _, ability, *_ in results}
    for name, rows in groups.items():
        if rows:
            found, tokens = mean(row[2] for row in rows), mean(row[3] for row in rows)
            print(f"BEAM, {name} ({len(rows)}): given {found:.2f}, in {tokens:.0f} tokens")
    print(f"BEAM, updated values: the newer first in {sum(updates)} of {len(updates)}")


def package(options: argparse.Namespace, work: Path) -> None:
    """Earlier turns go through the hooks too, and what they bring is in view but not scored."""
    counts: Counter[str] = Counter()
    events = records(options.package / f"{options.split}.jsonl")
    with project_with_a_base(work, options.package.name) as (project, base):
        facts = {fact.pop("key"): fact for fact in records(options.package / "facts.jsonl")}
        ids = {key: base.learn(**fact).id for key, fact in facts.items()}
        base.embed()
        with mcp_server(project):
            for event in events:
                talk = Conversation(project)
                earlier = talk.start() + "\n".join(replay(talk, turn) for turn in event["before"])
                added = replay(talk, event)
                needs, fine = ([ids[key] for key in event[name]] for name in ("needs", "fine"))
                given = ids_in(added)
                is_found = not set(needs).isdisjoint(ids_in(earlier) + given)
                junk = set(given) - {*needs, *fine}
                counts.update(given=len(given), junk=len(junk))
                counts.update(quiet=not needs, fired=bool(junk and not needs))
                if needs:
                    counts.update(["needed", event["kind"]])
                    counts.update({"found": is_found, f"found {event['kind']}": is_found})
                if junk or (needs and not is_found):
                    cue = event.get("prompt") or event.get("file") or event["error"]
                    report(options, f"{event['kind']}: {cue}", needs, added)
    kinds = dict.fromkeys(event["kind"] for event in events if event["needs"])
    by_kind = ", ".join(f"{kind} {counts[f'found {kind}']}/{counts[kind]}" for kind in kinds)
    print(
        f"{options.package.name}: in view {counts['found'] / counts['needed']:.0%} ({by_kind}); "
        f"junk {counts['junk'] / counts['given']:.0%} of {counts['given']}; "
        f"false fire {counts['fired']} of {counts['quiet']}"
    )


def replay(talk: Conversation, turn: dict[str, Any]) -> str:
    if "file" in turn:
        return talk.touch(turn["tool"], turn["file"])
    if "error" in turn:
        return talk.fail(turn["command"], turn["error"])
    if "prompt" in turn or turn["role"] == "user":
        return talk.prompt(turn.get("prompt") or turn["text"])
    talk.said("assistant", turn.get("text", ""))
    return ""


def speed(options: argparse.Namespace, work: Path) -> None:
    """The two releases take turns, so that a drift in the machine's speed hits them alike."""
    from speed import generate_vectors

    pages = corpus.read_pages(options.data / "obsidian-help.tar.xz")
    corpus.write_pages(pages, vault := work / "vault", PAGES)
    project = work / "projects" / "speed"
    (project / ".git").mkdir(parents=True, exist_ok=True)
    released = released_program(options.released, work / "released")
    its_own = {"LOREWELL_HOME": str(work / "released" / "home"), "PYTHONPATH": str(released.parent)}
    its_own = dict(os.environ) | its_own
    compileall.compile_dir(Path(lorewell.__file__).parent, quiet=1)
    for command in (["use", str(vault)], ["search", "vault", "index"]):
        subprocess.run([released, *command], cwd=project, env=its_own, capture_output=True)
    with lorewell.Workspace(project) as workspace:
        workspace.use(vault)
        workspace.open("vault").search("index")
    generate_vectors(vault)
    headings = corpus.queries(pages, TIMED_PROMPTS, english=True)
    events: dict[str, Callable[[Conversation, str], str]] = {
        "Prompt hook": lambda talk, heading: talk.prompt(f"what do my notes say on {heading}"),
        "Follow-up": lambda talk, _: talk.prompt("and how do I turn that off?"),
        "File hook with nothing to say": lambda talk, _: talk.touch("Edit", "src/pump.py"),
    }
    times: dict[tuple[str, int], list[float]] = {(n, side): [] for n in events for side in (0, 1)}
    with mcp_server(project):
        time.sleep(10)  # a host's user takes a moment to type
        for heading in headings:
            talks = (Conversation(project), Conversation(project, [str(released)], its_own))
            for (name, side), taken in times.items():
                start = time.perf_counter()
                events[name](talks[side], heading)
                taken.append(1000 * (time.perf_counter() - start))
    for name in events:
        now, then = median(times[name, 0]), median(times[name, 1])
        print(f"{name}: {now:.0f} ms; released: {then:.0f} ms; ratio {now / then:.2f}")


def released_program(commit: str, folder: Path) -> Path:
    """The script that installing that commit would make, beside its package."""
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=REPOSITORY)
    with tarfile.open(fileobj=io.BytesIO(archive)) as source:
        source.extractall(folder, filter="data")
    compileall.compile_dir(folder / "src", quiet=1)
    script = folder / "src" / "run"
    script.write_text(f"#!{sys.executable}\nfrom lorewell.cli.main import main\nmain()\n")
    script.chmod(0o755)
    return script


def main() -> None:
    parts = {part.__name__: part for part in (brainbench, beam, package, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--split", choices=["test", "tuning"], default="test")
    parser.add_argument("--package", type=Path, default=REPOSITORY / "benchmarks/data/click")
    parser.add_argument("--released", default="2071802")
    parser.add_argument("--work", type=Path)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        os.environ["LOREWELL_HOME"] = str(work / "home")
        os.environ["LOREWELL_JUDGE"] = "none"
        os.environ["LOREWELL_HOOKS_IDLE_SECONDS"] = "0"  # nothing but the server stays running
        for name in options.parts.split(","):
            parts[name](options, work)


if __name__ == "__main__":
    main()

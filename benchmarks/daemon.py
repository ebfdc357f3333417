"""An idle tick beside `git status`, the idle daemon's memory, and hooks beside a keyword search.

python benchmarks/daemon.py DATA [--work FOLDER]

The project has 20,000 committed files. The attached base is the English vault in DATA.
"""

import compileall
import json
import os
import re
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from quality import scratch_home

import lorewell
from lorewell.daemon.control import Daemon

FILES = 20_000
QUESTION = "how do I recover a deleted note"
sessions = count()


def milliseconds(*tasks: Callable[[], object]) -> list[float]:
    """The tasks take turns, so that a drift in the machine's speed hits them alike."""
    times: list[list[float]] = [[] for _ in tasks]
    for _ in range(16):
        for task, taken in zip(tasks, times, strict=True):
            start = time.perf_counter()
            task()
            taken.append(1000 * (time.perf_counter() - start))
    return [median(taken[1:]) for taken in times]


def run(*command: str, given: str = "") -> None:
    subprocess.run(command, input=given.encode(), check=True, capture_output=True)


def hook(event: str) -> None:
    given = {"hook_event_name": event, "session_id": next(sessions), "prompt": QUESTION}
    given["tool_input"] = {"file_path": "a.py"}
    run(sys.executable, "-m", "lorewell", "hook", given=json.dumps(given))


def main() -> None:
    with scratch_home(__doc__) as (options, work):
        compileall.compile_dir(Path(lorewell.__file__).parent, quiet=1)
        with tarfile.open(options.data / "obsidian-help.tar.xz") as archive:
            archive.extractall(work, [m for m in archive if "/en/" in m.name], filter="data")
        for number in range(FILES):
            file = work / "project" / f"part{number % 400}" / f"file{number}.py"
            file.parent.mkdir(parents=True, exist_ok=True)
            todo = f"# TODO: thing {number}\n" if number % 100 == 0 else ""
            file.write_text("x = 1\n" * 50 + todo)
        os.chdir(work / "project")
        time.sleep(1)  # git rereads a file that is as new as its index
        person = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "gc.auto=0")
        for arguments in (["init"], ["add", "."], [*person, "commit", "-m", "all"]):
            run("git", *arguments)
        os.environ["LOREWELL_EMBEDDER"] = "none"
        with lorewell.Workspace() as workspace:
            workspace.use(work / "obsidian-help" / "en")
            daemon = Daemon(workspace)
            status, tick = milliseconds(partial(run, "git", "status"), daemon.scan)
            print(
                f"Idle tick: {tick:.0f} ms; git status: {status:.0f} ms; ratio {tick / status:.2f}"
            )
            search = (
                sys.executable,
                "-m",
                "lorewell",
                "search",
                "en",
                QUESTION,
                "--mode",
                "keyword",
            )
            events = ("SessionStart", "UserPromptSubmit", "PreToolUse", "SessionEnd")
            shell, *hooks = milliseconds(partial(run, *search), *(partial(hook, e) for e in events))
            for event, took in zip(events, hooks, strict=True):
                print(f"{event}: {took:.0f} ms; search: {shell:.0f} ms; ratio {took / shell:.2f}")
            os.environ["LOREWELL_DAEMON_TICK_SECONDS"] = "2"
            try:
                pid = daemon.start().pid
                time.sleep(10)
                kilobytes = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
                print(f"Idle daemon: {int(kilobytes[0]) / 1024:.0f} MB")
            finally:
                daemon.stop()


if __name__ == "__main__":
    main()

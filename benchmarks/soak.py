"""The CLI, two MCP servers, the web server, the daemon and an editor on one base, killed at random.

python benchmarks/soak.py [--kills 200] [--seed 0]

Every write carries a unique token. At the end each acknowledged token must be in the pages once,
each acknowledged op in the history and each moved page at its new name; git and the signatures must
be sound, and the index must equal a rebuilt one. Meanwhile a person erases
some tokens, and none of those may be anywhere. The seed fixes what each actor does and who is
killed, but not how the processes interleave. POSIX only.
"""

import argparse
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import httpx

import lorewell

LOREWELL = [sys.executable, "-m", "lorewell"]
BASE = "soak"
SHARED = [f"shared-{number}" for number in range(4)]
# Over 200 notes, so that the keyword index keeps its latest changes in memory.
FILLER = 250
WORDS = ["pump", "valve", "soil", "frost", "水泵", "น้ำ"]
TOKEN = re.compile(r"tok[a-z]+\d+x")
LONGEST_PAUSE = 1.5
# It saves its own page by renaming, and keeps a shared one open across the others' changes.
EDITOR = """
import os, sys
for line in sys.stdin:
    how, path, text = line.rstrip("\\n").split("\\t")
    if how == "save":
        with open(path + "~", "w") as draft:
            draft.write(text + "\\n")
        os.replace(path + "~", path)
    else:
        if how == "reopen" or "held" not in globals():
            held = open(path, "a")
        print(text, file=held, flush=True)
    print("saved", flush=True)
"""


class Killed(Exception):
    """The process died before it answered."""


class Actor(threading.Thread):
    """Keeps one process at work, and starts it again whenever it is killed."""

    def __init__(self, name: str, soak: "Soak"):
        super().__init__(name=name)
        self.soak = soak
        self.random = random.Random(f"{soak.seed} {name}")
        self.process: subprocess.Popen[str] | None = None
        self.is_at_work = False  # a kill during start-up would test nothing
        self.pages: list[str] = []
        self._numbers = count()

    def run(self) -> None:
        while not self.soak.is_over.is_set():
            try:
                self.launch()
                while not self.soak.is_over.is_set():
                    self.step()
                    self.is_at_work = True
                    time.sleep(self.random.uniform(0, 0.1))
            except (Killed, BrokenPipeError, httpx.TransportError):
                if self.process and self.process.wait(60) != -signal.SIGKILL:
                    self.soak.problems.append(f"{self.name} ended by itself")
            except Exception as error:  # noqa: BLE001
                self.soak.problems.append(f"{self.name}: {error!r}")
            self.is_at_work = False
            self.kill()

    def spawn(self, *command: str) -> "subprocess.Popen[str]":
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.soak.errors}
        self.process = subprocess.Popen(
            command, cwd=self.soak.project, text=True, start_new_session=True, **pipes
        )
        return self.process

    def kill(self) -> bool:
        """Kills its children too, such as the daemon's chores and their git."""
        process = self.process
        if process is None or process.poll() is not None:
            return False
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        return process.wait() == -signal.SIGKILL

    def launch(self) -> None:
        pass

    def call(self, operation: str, **arguments: str) -> dict[str, Any]:
        raise NotImplementedError

    def step(self) -> None:
        token, text = self.new_text()
        weights = {"append": 4, "write": 2, "edit": 2, "move": 1, "search": 2}
        (operation,) = self.random.choices(list(weights), list(weights.values()))
        if operation == "search":
            self.checked("search", query=self.random.choice(WORDS))
        elif operation == "move" and self.pages:
            old = self.pages.pop()  # first, since a kill leaves its name unknown
            self.checked("move", old=old, new=f"moved/{old}")
            self.soak.moved.add(old)
        elif operation == "edit":
            self.checked("edit", id=self.random.choice(SHARED), old="HERE", new=f"{text}\n\nHERE")
            self.soak.acknowledged.add(token)
        elif operation == "append":
            self.checked("append", id=self.random.choice(SHARED), content=text)
            self.soak.acknowledged.add(token)
        else:
            page = f"{self.name}/{token[3:]}"
            self.checked("write", id=page, content=text)
            self.soak.acknowledged.add(token)
            self.pages.append(page)

    def new_text(self) -> tuple[str, str]:
        """Its link makes a later move rewrite a page that the others are changing."""
        token = f"tok{self.name}{next(self._numbers)}x"
        link = self.pages[-1] if self.pages else SHARED[0]
        return token, f"{token} is about {self.random.choice(WORDS)}, see [[{link}]]."

    def checked(self, operation: str, **arguments: str) -> None:
        reply = self.call(operation, **arguments)
        if "error" in reply:
            raise RuntimeError(f"{operation} {arguments}: {reply['error']}")
        if operation != "search":
            self.soak.ops.add(reply["op"])
        self.soak.done[operation] += 1

    def ask(self, line: str) -> str:
        print(line, file=self.process.stdin, flush=True)
        return self.answer()

    def answer(self) -> str:
        answer = self.process.stdout.readline()
        if not answer.endswith("\n"):
            raise Killed
        return answer


class Shell(Actor):
    def call(self, operation: str, **arguments: str) -> dict[str, Any]:
        content = arguments.pop("content", "")
        flags = [f"--{k}={arguments.pop(k)}" for k in ("old", "new") if operation == "edit"]
        process = self.spawn(*LOREWELL, operation, BASE, *arguments.values(), *flags, "--json")
        said, _ = process.communicate(content)
        if process.returncode < 0:
            raise Killed
        return json.loads(said)


class Eraser(Shell):
    """Writes a token and erases it. After a kill it gives the same command again."""

    unerased: str | None = None

    def step(self) -> None:
        if self.unerased is None:
            self.unerased, text = self.new_text()
            self.checked("append", id=self.random.choice(SHARED), content=text)
        self.is_at_work = True
        self.erase()
        self.soak.is_over.wait(self.random.uniform(0, 4))

    def erase(self) -> None:
        reply = self.call("erase", flag="--apply", content=self.unerased or "")
        if "error" in reply:
            raise RuntimeError(f"erase: {reply['error']}")
        self.soak.erased.add(self.unerased)
        self.soak.done["erase"] += 1
        self.unerased = None

    def run(self) -> None:
        super().run()
        if self.unerased and not self.soak.problems:
            self.erase()


class McpServer(Actor):
    """Spoken to by hand, because the SDK's client hides the process."""

    def launch(self) -> None:
        self.spawn(*LOREWELL, "mcp", BASE)
        client = {"name": self.name, "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        print(json.dumps(ready), file=self.process.stdin, flush=True)

    def request(self, method: str, **params: Any) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": next(self._numbers), "method": method, "params": params}
        return json.loads(self.ask(json.dumps(message)))["result"]

    def call(self, operation: str, **arguments: str) -> dict[str, Any]:
        result = self.request("tools/call", name=operation, arguments={"base": BASE, **arguments})
        return json.loads(result["content"][0]["text"])


class WebServer(Actor):
    def launch(self) -> None:
        self.spawn(*LOREWELL, "serve", BASE, "--port", "0", "--json")
        url = json.loads(self.answer())["url"].rstrip("/")
        self.client = httpx.Client(base_url=f"{url}/api/bases/{BASE}", timeout=120, verify=False)

    def call(self, operation: str, **arguments: str) -> dict[str, Any]:
        if operation == "search":
            return self.client.get("/search", params={"q": arguments["query"]}).json()
        method = {"write": "PUT", "edit": "PATCH"}.get(operation, "POST")
        path = "/move" if operation == "move" else f"/pages/{arguments.pop('id')}"
        return self.client.request(method, path, json=arguments).json()


class Daemon(Actor):
    """After each tick it syncs the base, which records outside edits and pushes."""

    def launch(self) -> None:
        self.spawn(*LOREWELL, "daemon", "start", "--foreground")
        self.soak.is_over.wait(2)

    def step(self) -> None:
        if self.process.poll() is not None:
            raise Killed


class Editor(Actor):
    def launch(self) -> None:
        self.spawn(sys.executable, "-c", EDITOR)

    def step(self) -> None:
        token, text = self.new_text()
        how = self.random.choice(["save", "reopen", "append", "append", "append"])
        page = f"edited-{token[3:]}" if how == "save" else self.random.choice(SHARED)
        self.ask(f"{how}\t{self.soak.pages / page}.md\t{text}")
        self.soak.acknowledged.add(token)
        self.soak.done["outside edit"] += 1
        time.sleep(self.random.uniform(0, 0.4))


class Soak:
    def __init__(self, folder: Path, seed: int):
        self.seed, self.folder, self.project = seed, folder, folder / "project"
        self.acknowledged: set[str] = set()
        self.erased: set[str] = set()
        self.ops: set[str] = set()
        self.moved: set[str] = set()
        self.problems: list[str] = []
        self.done: Counter[str] = Counter()
        self.kills: Counter[str] = Counter()
        self.is_over = threading.Event()
        os.environ["LOREWELL_HOME"] = str(folder / "home")
        os.environ |= {"LOREWELL_EMBEDDER": "none", "LOREWELL_DAEMON_TICK_SECONDS": "3"}
        subprocess.run(["git", "init", "-q", self.project], check=True)
        for git in (["init", "-q", "--bare"], ["config", "core.logAllRefUpdates", "true"]):
            subprocess.run(["git", f"--git-dir={folder / 'remote.git'}", *git], check=True)
        with lorewell.new(BASE) as base:
            self.pages = Path(base.path, "pages")
            for number in range(FILLER):
                (self.pages / f"filler-{number}.md").write_text(f"On {WORDS[number % 6]}.\n")
            for page in SHARED:
                base.write(page, "Edits go in above this line.\n\nHERE\n\nAppends go below.\n")
            base.sync(str(folder / "remote.git"))

    def run(self, kills: int) -> None:
        actors = [Shell("shell", self), McpServer("first", self), McpServer("second", self)]
        actors += [WebServer("web", self), Daemon("daemon", self), Editor("editor", self)]
        actors.append(Eraser("eraser", self))
        chance = random.Random(self.seed)
        with (self.folder / "errors.txt").open("a") as self.errors:
            for actor in actors:
                actor.start()
            try:
                while self.kills.total() < kills and not self.problems:
                    for victim in chance.sample(actors, len(actors))[: kills - self.kills.total()]:
                        self._kill(victim, chance.uniform(0, LONGEST_PAUSE))
            finally:
                self.is_over.set()
                for actor in actors:
                    actor.join()

    def _kill(self, victim: Actor, pause: float) -> None:
        while not self.problems:
            time.sleep(pause)
            if victim.is_at_work and victim.kill():
                self.kills[victim.name] += 1
                return

    def _pushes(self) -> list[str]:
        logs = (self.folder / "remote.git/logs/refs/heads/agent").iterdir()
        return [line for log in logs for line in log.read_text().splitlines()]

    def _holders_of_erased(self, base: lorewell.Base) -> Iterator[str]:
        texts = {
            str(file): file.read_bytes().decode(errors="replace")
            for file in (self.folder / "home").rglob("*")
            if file.is_file()
        }
        texts["history"] = base.git("cat-file", "--batch-all-objects", "--batch").stdout
        log = ["git", f"--git-dir={self.folder / 'remote.git'}", "log", "--all", "-p", "-m"]
        texts["the remote"] = subprocess.check_output(log, text=True)
        return (name for name, text in texts.items() if self.erased & {*TOKEN.findall(text)})

    def check(self) -> Iterator[str]:
        yield from self.problems
        if "Traceback" in (errors := (self.folder / "errors.txt").read_text()):
            yield errors
        logs = "".join(log.read_text() for log in self.folder.rglob("logs/*.md"))
        yield from (f"daemon: {line}" for line in logs.splitlines() if "[WARN]" in line)
        self.done["daemon's push"] = len(self._pushes()) - 1
        with lorewell.open(BASE) as base:
            base.append(SHARED[0], "The end.")
            base.sync()
            stored = Counter(
                token
                for file in self.pages.rglob("*.md")
                for token in TOKEN.findall(file.read_text())
            )
            yield from (f"lost: {token}" for token in self.acknowledged - stored.keys())
            yield from (f"doubled: {token}" for token, times in stored.items() if times > 1)
            # The files alone would hide a dropped commit, which returns as an outside edit.
            # An op that an erasure has rewritten has its first id in a header.
            history = base.git("rev-list", "--header", "HEAD").stdout
            history = re.findall(r"(?:^|\0|\nlorewell-was )([0-9a-f]{40})", history)
            yield from (f"not in history: {op}" for op in self.ops.difference(history))
            yield from (f"erased, but in {where}" for where in self._holders_of_erased(base))
            for page in self.moved:
                if not (self.pages / f"moved/{page}.md").exists():
                    yield f"not moved: {page}"
            for check in (
                ["fsck", "--strict", "--no-dangling"],
                ["status", "--porcelain", "pages/*.md"],
            ):
                done = base.git(*check)
                if done.returncode or done.stdout:
                    yield f"git {check[0]}: {done.stdout}{done.stderr}"
            yield from (f"audit: {problem}" for problem in base.audit().problems)
            yield from (f"left behind: {file}" for file in self.pages.rglob(".*"))
            kept = observe(base)
        os.environ["LOREWELL_HOME"] = str(self.folder / "empty-home")
        with lorewell.open(self.pages.parent) as rebuilt:
            fresh = observe(rebuilt)
        yield from (
            f"the index differs in its {part}" for part in kept if kept[part] != fresh[part]
        )


def observe(base: lorewell.Base) -> dict[str, object]:
    pages = base.pages()
    folders = [None, *sorted({page.id.rpartition("/")[0] for page in pages} - {""})]
    return {
        "pages": pages,
        "links": [base.links(page.id) for page in pages],
        "matches": [
            {hit.id for hit in base.search(word, "keyword", 1000, folder=folder)}
            for word in WORDS
            for folder in folders
        ],
    }


def soak(folder: Path, kills: int, seed: int) -> tuple[Soak, list[str]]:
    trial = Soak(folder, seed)
    trial.run(kills)
    return trial, list(trial.check())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, help="an empty folder, to keep the base in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trial, problems = soak(
            (options.work or Path(scratch)).resolve(), options.kills, options.seed
        )
    print(f"Killed: {dict(trial.kills)}\nDone: {dict(trial.done)}")
    print(f"{len(trial.acknowledged):,} writes acknowledged, {len(problems)} problem(s)")
    print(*problems, sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())

"""Five peers and a bare remote, doing random things to one base. Nothing may be lost.

python benchmarks/simulation.py [--steps 1000] [--seed 0]

Every acknowledged change carries a unique token. At the end all trees must be equal, and each token
must be in a note, in the inbox, or have been removed by an op whose peer could see it. None may be
there twice, and an erased one may be in no clone and on no branch.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import lorewell
from lorewell import Base, LorewellError
from lorewell.errors import NotFound

PEERS = 5
NAMES = [f"{folder}page-{n}" for folder in ("", "team/") for n in range(8)]
HOST = "host@example.com"
TOKEN = re.compile(r"tok\d+x")
# The remote dies before it takes a push, or after it has but before it says so.
HOOK = '#!/bin/sh\ncat >/dev/null\nif rm "die-{0}" 2>/dev/null; then kill -9 $PPID; fi\n'


class Simulation:
    def __init__(self, folder: Path, seed: int):
        self.random = random.Random(seed)
        self.remote = folder / "remote.git"
        subprocess.run(["git", "init", "-q", "--bare", str(self.remote)], check=True)
        for hook in ("pre-receive", "post-receive"):
            (self.remote / "hooks" / hook).write_text(HOOK.format(hook))
            (self.remote / "hooks" / hook).chmod(0o755)
        self.peers: list[Base] = []
        for number in range(PEERS):
            os.environ["LOREWELL_HOME"] = str(folder / f"home-{number}")
            if number:
                self.peers[0].trust(lorewell.Workspace().whoami().key)
                self.peers.append(lorewell.clone(self.remote, "team"))
            else:
                self.peers.append(lorewell.new("team"))
                self.peers[0].sync(str(self.remote))
        self.acknowledged: set[str] = set()
        self.removed: set[str] = set()
        self.erased: set[str] = set()
        self.maybe_erased: set[str] = set()
        self.done: Counter[str] = Counter()

    def step(self, number: int) -> None:
        actions = {"write": 3, "append": 5, "edit": 2, "move": 2, "delete": 1, "learn": 3}
        actions |= {"sync": 4, "promote": 3, "interrupt": 1, "rename": 1, "squash": 1, "erase": 0.5}
        (action,) = self.random.choices(list(actions), list(actions.values()))
        base, token = self.random.choice(self.peers), f"tok{number}x"
        try:
            getattr(self, action)(base, token)
            self.done[action] += 1
        except LorewellError as error:
            if error.code not in ("page_not_found", "id_collision", "invalid_input"):
                raise

    def write(self, base: Base, token: str) -> None:
        name = self.random.choice(NAMES)
        seen = self.tokens_in(base, name)
        base.write(name, f"Written {token}, see [[{self.random.choice(NAMES)}]].\n")
        self.acknowledged.add(token)
        self.removed |= seen

    def append(self, base: Base, token: str) -> None:
        base.append(self.random.choice(NAMES), f"Added {token}.")
        self.acknowledged.add(token)

    def edit(self, base: Base, token: str) -> None:
        name = self.random.choice(NAMES)
        if seen := sorted(self.tokens_in(base, name)):
            old = self.random.choice(seen)
            base.edit(name, old=old, new=token, all=True)
            self.acknowledged.add(token)
            self.removed.add(old)

    def move(self, base: Base, token: str) -> None:
        """Onto a free name, or over a page that is deleted for it. Most names are in use."""
        old, new = self.random.sample(NAMES, 2)
        base.read(old)
        with suppress(NotFound):
            self.remove(base, new)
        base.move(old, new)

    def rename(self, base: Base, token: str) -> None:
        """In an editor, with or without an edit."""
        names = self.random.sample(NAMES, 2)
        base.read(names[0])
        with suppress(NotFound):
            self.remove(base, names[1])
        old, new = (Path(base.path, "pages", f"{name}.md") for name in names)
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
        if self.random.random() < 0.5:
            with new.open("a") as page:
                page.write(f"Typed {token}.\n")
            self.acknowledged.add(token)

    def erase(self, base: Base, token: str) -> None:
        if seen := sorted(set(TOKEN.findall("".join(files_of(base).values())))):
            erased = self.random.choice(seen)
            self.maybe_erased.add(erased)  # an interrupted one may have reached the remote
            base.erase(text=erased, apply=True)
            self.erased.add(erased)

    def squash(self, base: Base, token: str) -> None:
        """The git host takes a branch as one commit, if it merges cleanly, and may delete it."""
        branch = base.sync().branch or ""
        merged = self.at_host(
            "merge-tree", "--write-tree", "--allow-unrelated-histories", "main", branch
        )
        if merged and merged != self.at_host("rev-parse", "main^{tree}"):
            commit = self.at_host("commit-tree", "-p", "main", "-m", "Squashed", merged)
            self.at_host("update-ref", "refs/heads/main", commit)
            self.done["squashed"] += 1
            if self.random.random() < 0.5:
                self.at_host("update-ref", "-d", f"refs/heads/{branch}")

    def at_host(self, *arguments: str) -> str:
        """Nothing if git fails."""
        git = [
            "git",
            f"--git-dir={self.remote}",
            "-c",
            "user.name=Host",
            "-c",
            f"user.email={HOST}",
        ]
        done = subprocess.run([*git, *arguments], capture_output=True, text=True, errors="replace")
        return "" if done.returncode else done.stdout.strip()

    def delete(self, base: Base, token: str) -> None:
        self.remove(base, self.random.choice(NAMES))

    def remove(self, base: Base, name: str) -> None:
        seen = self.tokens_in(base, name)
        base.delete(name)
        self.removed |= seen

    def learn(self, base: Base, token: str) -> None:
        thing, size = self.random.choice(["queue", "cache", "pool"]), self.random.randrange(3)
        claim = f"The {thing} of {self.random.choice('ABCD')}corp holds {size + 5} items."
        base.learn(claim, self.random.choice(["", "ops"]), refs=f"https://example.com/{token}")
        self.acknowledged.add(token)

    def sync(self, base: Base, token: str) -> None:
        base.sync()

    def promote(self, base: Base, token: str) -> None:
        # Branch names hold random keys, so the seed chooses among the peers instead.
        branch = self.random.choice(self.peers).git("branch", "--show-current").stdout.strip()
        if branch in (each.branch for each in base.peers().peers):
            base.promote(branch, apply=True)

    def interrupt(self, base: Base, token: str) -> None:
        flag = self.remote / f"die-{self.random.choice(['pre', 'post'])}-receive"
        flag.touch()
        try:
            self.random.choice([self.sync, self.promote, self.erase])(base, token)
        except LorewellError as error:
            if not error.code.startswith("remote_") or error.code == "remote_rewritten":
                raise
        finally:
            flag.unlink(missing_ok=True)

    def tokens_in(self, base: Base, name: str) -> set[str]:
        file = Path(base.path, "pages", f"{name}.md")
        return set(TOKEN.findall(file.read_text())) if file.exists() else set()

    def settle(self) -> None:
        for _ in range(6):
            results = [self.peers[0].promote(b.sync().branch or "", apply=True) for b in self.peers]
            if not any(result.applied for result in results):
                return
        raise AssertionError("the peers never stop changing main")

    def check(self) -> dict[str, int]:
        trees = {base.git("rev-parse", "HEAD^{tree}").stdout for base in self.peers}
        assert len(trees) == 1, "the histories' trees differ"
        first, *others = map(files_of, self.peers)
        assert all(other == first for other in others), "the folders differ"
        notes = "\n".join(text for path, text in first.items() if path.endswith(".md"))
        present = Counter(TOKEN.findall(notes))
        absent = self.acknowledged - present.keys() - self.removed - self.maybe_erased
        inbox = absent & set(TOKEN.findall("\n".join(first.values())))
        lost = absent - inbox
        assert not lost, f"lost: {sorted(lost)}"
        doubled = sorted(token for token, count in present.items() if count > 1)
        assert not doubled, f"doubled: {doubled}"
        assert not self.erased.intersection(TOKEN.findall(self.at_host("log", "--all", "-p", "-m")))
        assert "<<<<<<<" not in notes
        for base in self.peers:
            assert all(problem.author == HOST for problem in base.audit().problems)
            objects = base.git("cat-file", "--batch-all-objects", "--batch").stdout
            assert not self.erased.intersection(TOKEN.findall(objects)), "an erased token is back"
            assert base.git("fsck").returncode == 0
        return {
            "acknowledged": len(self.acknowledged),
            "present": len(present),
            "removed": len(self.removed - present.keys() - self.erased),
            "only in the inbox": len(inbox),
            "erased": len(self.erased),
        }


def files_of(base: Base) -> dict[str, str]:
    folders = (Path(base.path, name) for name in ("pages", "facts", "conflicts"))
    found = (file for folder in folders for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(base.path).as_posix(): file.read_text() for file in found}


def simulate(folder: Path, steps: int, seed: int) -> dict[str, int]:
    os.environ["LOREWELL_JUDGE"] = "none"
    simulation = Simulation(folder, seed)
    try:
        for number in range(steps):
            simulation.step(number)
        simulation.settle()
        return simulation.check() | simulation.done
    finally:
        for base in simulation.peers:
            base.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(simulate(Path(scratch), options.steps, options.seed))

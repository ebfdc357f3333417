"""A bare remote and peers of it, each with a home and a key of its own."""

from pathlib import Path

import pytest
from support import git

import lorewell


class Team:
    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch, self.bases = folder, monkeypatch, []
        self.remote = str(folder / "remote.git")
        git(folder, "init", "--bare", "--template=", self.remote)
        with open(f"{self.remote}/config", "a") as config:
            config.write("[receive]\nautogc = false\n")

    def become(self, person):
        self._monkeypatch.setenv("LOREWELL_HOME", str(self.folder / person))
        return lorewell.Workspace().whoami().key

    def found(self, base=None):
        """The creator's base, connected, with all that it holds promoted."""
        if base is None:
            self.become("ann")
            base = lorewell.new("team")
        self.bases.append(base)
        base.sync(self.remote)
        self.publish(base)
        return base

    def join(self, person, *, trusted=True):
        key = self.become(person)
        if trusted:
            self.bases[0].trust(key)
        self.bases.append(lorewell.clone(self.remote, "team"))
        return self.bases[-1]

    def publish(self, base):
        return self.bases[0].promote(base.sync().branch, apply=True)

    def converge(self):
        for _ in range(2):
            for base in self.bases:
                self.publish(base)
        assert len({base.git("rev-parse", "HEAD^{tree}").stdout for base in self.bases}) == 1

    def main(self):
        return git(self.remote, "rev-parse", "main")

    def on_main(self):
        return git(self.remote, "ls-tree", "-r", "--name-only", "main").split("\n")

    def protect_main(self):
        """From now on, only `merge_request` changes main."""
        hook = Path(self.remote, "hooks", "pre-receive")
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(
            "#!/bin/sh\nif grep -q ' refs/heads/main$'; then\n"
            "  echo 'Changes must be made through a pull request.' >&2; exit 1\nfi\n"
        )
        hook.chmod(0o755)

    def merge_request(self, branch, method, *, delete=False, amend=None):
        """Merge a branch as a git host does. `amend` changes the files of a squash."""
        host = self.folder / "host"
        if not host.exists():
            git(self.folder, "clone", self.remote, "host")
        git(host, "fetch", "--prune")
        git(host, "checkout", "--detach", f"origin/{branch if method == 'rebase' else 'main'}")
        if method == "rebase":
            git(host, "rebase", "--force-rebase", "origin/main")
        elif method == "merge":
            git(host, "merge", "--no-ff", "-m", "Merge a pull request", f"origin/{branch}")
        else:
            git(host, "merge", "--squash", f"origin/{branch}")
            if amend:
                amend(host)
            git(host, "add", "-A")
            git(host, "commit", "-m", "A pull request")
        git(self.remote, "fetch", str(host), "HEAD:refs/heads/main")
        if delete:
            git(self.remote, "update-ref", "-d", f"refs/heads/{branch}")

    def checkout(self):
        """Somebody's own git clone, on main."""
        git(self.folder, "clone", "-b", "main", self.remote, "checkout")
        return self.folder / "checkout"


@pytest.fixture
def team(tmp_path, monkeypatch):
    made = Team(tmp_path, monkeypatch)
    yield made
    for base in made.bases:
        base.close()


@pytest.fixture
def pair(team):
    """Two peers that both have the page `p`."""
    ann = team.found()
    ann.write("p", "---\nowner: ann\ntags: [a]\nchecked: 2026-01-01\n---\nOne.\n\nTwo.\n\nThree.\n")
    team.publish(ann)
    return ann, team.join("bob")

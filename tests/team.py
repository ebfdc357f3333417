"""A bare remote and peers of it, each with a home and a key of its own."""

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

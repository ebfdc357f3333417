"""Unified diffs, checked by git."""

import random
import subprocess
from pathlib import Path

import pytest

from lorewell.notes.diffs import unified_hunks
from lorewell.wiki.timeline import patch_between


@pytest.mark.parametrize("seed", range(20))
def test_git_applies_the_patch(seed):
    chance = random.Random(seed)
    old = chance.choices(["a\n", "b\n", "\n", "- c\n", "@@ d\n"], k=chance.choice([0, 1, 9, 80]))
    new = list(old)
    for number in range(chance.randint(1, 6)):
        at = chance.randint(0, len(new))
        new[at : at + chance.randint(0, 2)] = [f"new {number}\n"] * chance.randint(not number, 2)
    before, after = (("".join(x) + chance.choice(["", "end"])).encode() for x in (old, new))
    Path("p").write_bytes(before)
    patch = patch_between(before, after, "a/p", "b/p")
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch.encode(), check=True)
    assert Path("p").read_bytes() == after


def test_changes_share_a_hunk_only_while_their_contexts_touch():
    old = [f"{number}\n" for number in range(20)]

    def headers(*changed):
        new = ["x\n" if at in changed else line for at, line in enumerate(old)]
        return [line for line in unified_hunks(old, new).splitlines() if line.startswith("@@")]

    assert headers(4, 11) == ["@@ -2,14 +2,14 @@"]
    assert headers(4, 12) == ["@@ -2,7 +2,7 @@", "@@ -10,7 +10,7 @@"]
    assert (unified_hunks([], ["x\n"]), unified_hunks(old, old)) == ("@@ -0,0 +1 @@\n+x\n", "")

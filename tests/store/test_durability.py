"""Nothing acknowledged is lost: not to other processes, an editor, a crash or a full disk."""

import errno
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import crashing
import pytest
from soak import soak
from support import (
    WARM_PYTHON,
    depth,
    file_of,
    git,
    ids,
    posix_only,
    put,
    refused,
    run_json,
    snapshot,
    text_of,
)

import lorewell
from lorewell.store import files, held

pytestmark = posix_only

APPENDER = """
import sys, lorewell
base = lorewell.open(sys.argv[1])
for number in range(int(sys.argv[4])):
    base.append("diary", f"agent {sys.argv[2]} line {number}")
    if sys.argv[3] == "True":
        base.edit("diary", old=f"<{sys.argv[2]}:{number}>", new=f"<{sys.argv[2]}:{number + 1}>")
"""


@pytest.mark.parametrize("keeps_handle", [False, True])
@pytest.mark.parametrize("also_replaced", [False, True])
def test_four_processes_and_an_editor_append_at_once(base, keeps_handle, also_replaced):
    file = Path(base.write("diary", "# Log\n<0:0> <1:0> <2:0> <3:0>").path)
    command = [*WARM_PYTHON, "-c", APPENDER, base.path]
    turns = depth(5, 10)
    agents = [subprocess.Popen([*command, *map(str, (n, also_replaced, turns))]) for n in range(4)]
    expected = [f"agent {agent} line {number}" for agent in range(4) for number in range(turns)]
    with open(file, "a", buffering=1) as handle:
        for number in count():
            is_last = number == 1000 or all(agent.poll() is not None for agent in agents)
            expected.append(f"editor line {number}")
            if keeps_handle:
                handle.write(expected[-1] + "\n")
            else:
                with open(file, "a") as brief:
                    brief.write(expected[-1] + "\n")
            if is_last:
                break
            time.sleep(0.01)
    assert [agent.wait() for agent in agents] == [0] * 4
    if also_replaced:
        base.read("diary")  # bytes that reached a replaced file are carried over by the next call
        expected.append(" ".join(f"<{agent}:{turns}>" for agent in range(4)))
    lines = [
        line for line in file.read_text().split("\n") if " line " in line or f"{turns}>" in line
    ]
    assert Counter(lines) == Counter(expected)
    assert base.git("fsck").returncode == 0


@pytest.mark.parametrize("has_flock", [True, False])
def test_a_lock_has_one_holder(tmp_path, monkeypatch, has_flock):
    def missing(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if not has_flock:
        monkeypatch.setattr("fcntl.flock", missing)
    lock = tmp_path / "new" / "lock"
    with files.locked(lock), files.try_locked(lock, seconds=0.01) as second:
        assert not second
    with files.try_locked(lock) as afterwards:
        assert afterwards


def test_threads_share_a_base(either):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: either.append("diary", f"line {n}"), range(24)))
    assert text_of(either, "diary").count("line ") == 24


@pytest.mark.parametrize("can_link", [True, False])
@pytest.mark.parametrize(
    ("change", "page", "expected"),
    [
        (lambda base: base.edit("p", old="one", new="1"), "p", "1\nlate\nlater\n"),
        (lambda base: base.move("p", "q"), "q", "one\nlate\nlater\n"),
        (lambda base: base.delete("p"), "p", "one\nlate\nlater\n"),
    ],
)
def test_bytes_that_reach_a_replaced_file_are_carried_over(
    vault, monkeypatch, can_link, change, page, expected
):
    def on_another_disk(*arguments):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if not can_link:
        monkeypatch.setattr(os, "link", on_another_disk)
    with open(put(vault, "p", "one\n"), "a", buffering=1) as editor:
        change(vault)
        editor.write("late\n")
        assert ids(vault.search("late")) == [page]
        editor.write("later\n")
    assert vault.read(page).body == expected
    assert vault.history()[0].operation == "outside-edit"


def test_replaced_files_are_let_go_in_the_end(base, monkeypatch):
    base.write("p", "one")
    base.write("p", "two")
    later = time.time() + held.HOLD_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    base.write("q", "text")
    assert not os.listdir(Path(base.path, ".git/lorewell/held"))


@pytest.mark.parametrize("change", crashing.CHANGES)
@pytest.mark.parametrize("layout", ["native", "plain"])
def test_a_crash_at_each_step_leaves_an_op_done_or_absent(tmp_path, layout, change):
    def prepare(name):
        folder = tmp_path / name
        folder.mkdir()
        base = lorewell.new(folder) if layout == "native" else lorewell.open(folder)
        put(base, "one", "---\nupdated: 2020-01-01\n---\n[[hub]]\n")
        put(base, "two", "[x](a/hub.md)\n")
        base.write("a/hub", "walrus")
        if change == "move-folder":
            file_of(base, "a/hub").with_name("hub.png").write_bytes(b"\x89PNG")
            base.write("three", "![](a/hub.png)")
        return base

    with prepare("reference") as reference:
        absent = snapshot(reference.path)
        crashing.CHANGES[change](reference)
        done = snapshot(reference.path)
    outcomes = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [*WARM_PYTHON, "-c", Path(crashing.__file__).read_text()], **pipes
    ) as crasher:
        for step in count(0, depth(3, 1)):
            # This base stays open, as a server's would, and must not take the crash for an edit.
            with prepare(f"step{step}") as base:
                print(step, change, base.path, file=crasher.stdin, flush=True)
                crashed = crasher.stdout.readline() == "True\n"
                assert len(base.search("walrus")) == 1
                state = snapshot(base.path)
                state = {path: data for path, data in state.items() if not path.startswith(".lore")}
                assert state in (absent, done), step
                base.write("afterwards", "text")
                made = [change.removesuffix("-folder")] if state == done else []
                assert [op.operation for op in base.history()][: len(made) + 2] == [
                    "write",
                    *made,
                    "write",
                ]
                assert base.git("fsck").returncode == 0
                assert not list(Path(base.path).glob(".lorewell*"))
                if layout == "native":
                    assert git(base.path, "status", "--porcelain") == ""
                outcomes.append(state == done)
            if not crashed:
                break
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {False, True}


def test_a_lock_left_on_the_branch_by_a_crash_is_cleared(base, monkeypatch):
    branch = git(base.path, "symbolic-ref", "HEAD")

    def die(*arguments):
        Path(base.path, ".git", f"{branch}.lock").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("lorewell.store.repository.Repository.advance", die)
        base.write("p", "text")
    assert not file_of(base, "p").exists()
    assert base.write("p", "text").created


@pytest.mark.parametrize("verb", ["write", "append"])
@pytest.mark.parametrize("content", [lambda: "x" * 300_000, lambda: os.urandom(300_000).hex()])
def test_a_file_that_cannot_be_written_whole_leaves_the_old_content(either, verb, content):
    import resource

    either.write("p", "old")
    before = snapshot(either.path)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))  # noqa: E731
    reply = run_json(verb, either.path, "p", stdin=content(), status=1, preexec_fn=limit)
    assert reply["error"]["code"] == "disk_full"
    assert snapshot(either.path) == before
    assert either.append("p", "fine").op
    assert [op.operation for op in either.history()][:2] == ["append", "write"]


def test_a_disk_that_fills_at_any_step_of_a_move(base, monkeypatch):
    put(base, "from", "[[a]]")
    base.write("a", "text")
    before, real_fsync = snapshot(base.path), os.fsync
    for step in range(4):  # the journal, then three staged files
        calls = count()

        def fsync(descriptor, step=step, calls=calls):
            if not os.path.isdir(descriptor) and next(calls) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")
            real_fsync(descriptor)

        with monkeypatch.context() as patch, refused("disk_full"):
            patch.setattr(os, "fsync", fsync)
            base.move("a", "sub/b")
        assert snapshot(base.path) == before


def test_a_hard_linked_snapshot_and_the_page_stay_apart(vault, tmp_path):
    os.link(put(vault, "p", "one\n"), tmp_path / "copy")
    vault.append("p", "two")
    with open(tmp_path / "copy", "a") as copy:
        copy.write("private\n")
    assert (vault.read("p").body, (tmp_path / "copy").read_text()) == (
        "one\ntwo\n",
        "one\nprivate\n",
    )


def test_a_damaged_journal_blocks_nothing(base):
    Path(base.path, ".git/lorewell/journal.json").write_text('{"x": 1}')
    assert base.write("p", "text").created
    assert len(base.history(limit=10**20)) == 2


def test_every_surface_at_once_survives_being_killed(tmp_path, monkeypatch):
    for name in ("LOREWELL_EMBEDDER", "LOREWELL_DAEMON_TICK_SECONDS"):
        monkeypatch.setenv(name, "")  # so that what the soak sets is taken back
    kills = depth(3, 6)
    trial, problems = soak(tmp_path / "soak", kills=kills, seed=1)
    assert problems == []
    assert len(trial.kills) == kills
    assert trial.acknowledged


PRUNER = """
import contextlib, os, sys
done = {"info", "pack"}
print(flush=True)
while True:
    for name in set(os.listdir(sys.argv[1])) - done:
        with contextlib.suppress(OSError):
            os.rmdir(os.path.join(sys.argv[1], name))
            done.add(name)
"""


def test_writes_go_on_while_git_removes_empty_object_folders(base):
    """As `git repack -d` and `git gc` do, but watching for the worst moment."""
    command = [sys.executable, "-c", PRUNER, Path(base.path, ".git/objects")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as pruner:
        try:
            pruner.stdout.readline()
            for number in range(25):
                base.write(f"p{number}", f"Page {number}.")
        finally:
            pruner.kill()
    assert (len(base.pages()), base.git("fsck").returncode) == (25, 0)

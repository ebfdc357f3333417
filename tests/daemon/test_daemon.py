"""Ticks, the project's memory, work, and the real process."""

import os
import plistlib
import signal
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from support import git, posix_only, refused, run, run_json

from lorewell import clock
from lorewell.daemon import loop, todos
from lorewell.daemon.relative_dates import with_absolute_dates


def texts(found):
    return [todo.text for todo in found]


def test_a_tick_tells_only_of_news(daemon, project):
    assert texts(daemon.scan().todos) == ["TODO: cache this"]
    assert daemon.scan().news == []
    Path("a.py").write_text("import os\n\n\nx = 1  # TODO: cache this\n")
    git(project, "mv", "a.py", "b c.py")
    moved = daemon.scan()
    assert (moved.news, moved.todos[0].file, moved.todos[0].line) == ([], "b c.py", 4)
    Path("b c.py").write_text("/* FIXME: leaks */\n")
    git(project, "commit", "-am", "second")
    changed = daemon.scan()
    assert (texts(changed.new), texts(changed.resolved)) == (["FIXME: leaks"], ["TODO: cache this"])
    assert "[NEW TODO] b c.py:1 — FIXME: leaks" in "\n".join(daemon.logs())
    assert any("second" in line for line in daemon.logs())


@pytest.mark.parametrize("has_git", [True, False])
def test_only_comments_in_text_files_that_git_keeps_count(daemon, project, has_git):
    if not has_git:
        os.rename(".git", project.parent / "away")
    Path(".gitignore").write_text("build/\n")
    Path("build").mkdir()
    Path("build/x.js").write_text("// TODO: generated\n")
    Path("blob.bin").write_bytes(b"\0# TODO: binary\n")
    Path("wide.ps1").write_bytes("# HACK: crème\r\n".encode("utf-16"))
    Path("c.py").write_text('DEBUG = "# TODO: a string"\nTODO_LIST = []\nprint("BUG: shown")\n')
    assert sorted(texts(daemon.scan().todos)) == ["HACK: crème", "TODO: cache this"]
    Path(".gitignore").write_text("*.ps1\nbuild/\n")
    assert texts(daemon.scan().todos) == ["TODO: cache this"]


def test_a_mark_may_follow_its_comment_sign_directly(project):
    marks = ["x(); //TODO a", "--FIXME b", '"""HACK c"""', "# TODO/FIXME: d"]
    others = ["see http://TODO now", "# in docs/TODO/ too", "# 555-XXX-XXXX"]
    Path("m.txt").write_text("\n".join(marks + others))
    found = texts(todos.todos_in(project, "m.txt"))
    assert found == ["TODO a", "FIXME b", "HACK c", "TODO/FIXME: d"]


def test_a_kdream_projects_memory_is_recalled(project, workspace):
    file = Path(".autoclaw/kdream/memory/MEMORY.md")
    file.parent.mkdir(parents=True)
    file.write_text("## Facts\n- Walruses dive for thirty minutes.\n")
    run_json("kdream", "todo")
    assert "thirty" in workspace.recall("walruses dive", workspace.in_reach()).text


def test_a_kdream_folder_that_comes_later_strands_no_follow_up(daemon):
    daemon.add("Renew the cert")
    Path(".autoclaw/kdream").mkdir(parents=True)
    assert run_json("kdream", "todo")["follow_ups"] == ["Renew the cert"]


def test_only_changed_files_are_read_again(daemon, monkeypatch):
    daemon.scan()
    read, original = [], todos.todos_in
    monkeypatch.setattr(todos, "todos_in", lambda r, path: read.append(path) or original(r, path))
    Path("new.py").write_text("# XXX why\n")
    daemon.scan()
    assert read == ["new.py"]


def test_uncommitted_changes_are_stale_after_an_hour(daemon, move_clock, workspace):
    note = Path.cwd().parent / "told.txt"
    script = "import sys; open(sys.argv[1], 'a').write(sys.stdin.read())"
    workspace.configure("daemon.notify", f'{sys.executable} -c "{script}" {note}')
    Path("a.py").write_text("changed = True\n")
    assert daemon.scan().news == []
    move_clock(minutes=61)
    assert daemon.scan().news == ["Stale uncommitted changes: a.py"]
    assert daemon.scan().news == []
    assert note.read_text() == "Stale uncommitted changes: a.py"


def test_autodream_runs_every_twenty_ticks_or_daily(daemon, move_clock):
    for _ in range(19):
        daemon.scan()
    daemon.chores(embed=False)
    assert daemon.status().last_dream is None
    daemon.tick()
    first = daemon.status().last_dream
    move_clock(hours=23)
    daemon.tick()
    assert daemon.status().last_dream == first is not None
    move_clock(hours=2)
    daemon.tick()
    assert daemon.status().last_dream != first


def test_autodream_consolidates_and_each_phase_can_be_undone(daemon, workspace):
    daemon.add("cache this in a.py:1")
    daemon.scan()
    file = Path(daemon.status().memory)
    verified = '<!-- "verified_by": {"method": "command"} -->'
    facts = ["Port is 80.", "port is 80", "Tokens last 15 minutes.", "Tokens last 30 minutes."]
    facts += [f"The pool has 5 slots. {verified}", "The pool has 9 slots.", "It broke yesterday."]
    text = file.read_text().replace("## Facts\n", "## Facts\n" + "".join(f"- {f}\n" for f in facts))
    text = text.replace("- [ ] cache", "- [x] Renew the cert\n- [ ] cache") + "\n## Mine\nProse.\n"
    before = text.replace("\n", "\r\n").encode()
    file.write_bytes(before)
    Path("a.py").write_text("# BUG: new one\n")
    daemon.scan()
    result = daemon.consolidate()
    after = file.read_bytes().decode()
    kept = ["Port is 80.", "30 minutes", "5 slots", "BUG: new one", "Done: Renew", "Done: cache"]
    kept += [f"It broke {clock.today() - timedelta(1)}.", "## Mine\r\nProse."]
    assert [part for part in kept if part not in after] == []
    assert [part for part in ("port is", "15 minutes", "9 slots", "[x]") if part in after] == []
    (archive,) = file.parent.glob("archive-*.md")
    assert all(part in archive.read_text() for part in ("15 minutes", "9 slots"))
    assert workspace.recall("how long do tokens last").hits[0].base == "project-memory"
    assert daemon.consolidate().ops == {}
    workspace.open("project-memory").undo(result.run)
    assert (file.read_bytes(), archive.exists()) == (before, False)


def test_a_large_memory_archives_its_oldest_observations(daemon):
    daemon.scan()
    file = Path(daemon.status().memory)
    lines = [f"- 2026-{1 + n // 28:02}-{1 + n % 28:02}: Seen thing {n}.\n" for n in range(300)]
    file.write_text(file.read_text() + "".join(reversed(lines)))
    assert daemon.consolidate().lines <= 200
    (archive,) = file.parent.glob("archive-*.md")
    assert (lines[0] in archive.read_text(), lines[-1] in file.read_text()) == (True, True)
    assert all(line in file.read_text() + archive.read_text() for line in lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Due tomorrow, begun 2 weeks ago", "Due 2026-05-14, begun 2026-04-29"),
        ("last Wednesday and next Monday", "2026-05-06 and 2026-05-18"),
        ("last week, last month", "the week of 2026-05-04, 2026-04"),
        ("last night, this morning, next year", "2026-05-12, 2026-05-13, 2027"),
        ("It broke 5 months ago, as a year ago", "It broke in 2025-12, as in 2025"),
        ("`today()` and clock.today() in today's docs/today", None),
    ],
)
def test_relative_dates(text, expected):
    from datetime import date

    assert with_absolute_dates(text, date(2026, 5, 13)) == (expected or text)


def test_work_ticks_an_item_off_only_when_it_is_done(daemon, workspace):
    daemon.add("Renew the cert")
    assert "x = 1  # TODO: cache this" in daemon.work("a.py:1").brief
    with refused("item_not_found"):
        daemon.work("nothing like it")
    for script, item, status in [
        ("exit(3)", "cache", "failed"),
        ("pass", "cache", "unconfirmed"),
        ("pass", "1", "unconfirmed"),
        ("open('a.py', 'w').write(input()[:2])", "cache", "done"),
    ]:
        workspace.configure("daemon.work_command", f'{sys.executable} -c "{script}"')
        assert daemon.work(item).status == status
    assert daemon.status().follow_ups == ["Renew the cert"]
    assert run_json("kdream", "work", "--done", "renew")["status"] == "done"
    assert "- [x] Renew the cert" in Path(daemon.status().memory).read_text()


def write_memory(daemon, text, newline="\n"):
    daemon.scan()
    file = Path(daemon.status().memory)
    file.write_bytes(text.replace("\n", newline).encode())
    return file


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_follow_ups_are_read_and_moved_as_people_type_them(daemon, newline):
    still_open = "1. [ ] Numbered\n- [x] Release\n  - [ ] Changelog\n* [] Tight\n- [x](x.md) Link\n"
    done = "Wrapped over\ntwo lines\n\n  With a paragraph.\n"
    text = f"## Follow-ups\n - [ ] One\n - [ ] Two\n- [x] {done}{still_open}\n## Observations\n"
    file = write_memory(daemon, text, newline)
    daemon.consolidate()
    subtask = "Release - [ ] Changelog"
    assert daemon.status().follow_ups == ["One", "Two", "Numbered", subtask, "Tight"]
    assert f"Two\n{still_open}" in file.read_text()
    assert f"Done: {done}" in file.read_text()
    daemon.work("changelog", done=True)
    assert "  - [x] Changelog" in file.read_text()


def test_only_a_stamps_method_makes_a_fact_verified(daemon):
    checked = '<!-- "verified_by": {"method": "command", "evidence": "it printed {}"} -->'
    guessed = '<!-- "verified_by": {"method": "unverified", "evidence": "a user said so"} -->'
    text = f"## Facts\n- The pool has 5 slots. {checked}\n- The pool has 9 slots. {guessed}\n"
    file = write_memory(daemon, text)
    daemon.consolidate()
    assert ("5 slots" in file.read_text(), "9 slots" in file.read_text()) == (True, False)


def test_a_resolved_todo_closes_only_the_follow_ups_that_name_it(daemon, workspace):
    others = ["Check data.py:1", "Check lib/a.py:1", "Check a.py:12"]
    for text in [*others, "Check a.py:1"]:
        daemon.add(text)
    workspace.configure("daemon.work_command", f"{sys.executable} -c \"open('a.py', 'w')\"")
    assert daemon.work("a.py:12").status == "unconfirmed"
    daemon.consolidate()
    assert daemon.status().follow_ups == others


def test_work_sees_a_todo_go_though_the_daemon_ticked_meanwhile(daemon, workspace):
    assert daemon.work("cache", done=True).status == "unconfirmed"
    script = "open('a.py', 'w').close(); from lorewell.cli.main import main; main()"
    workspace.configure("daemon.work_command", f'{sys.executable} -c "{script}" daemon todo')
    assert daemon.work("cache").status == "done"


def test_units_run_the_daemon_in_the_project(project, monkeypatch):
    monkeypatch.setenv("LOREWELL_HOME", "own")
    assert f"WorkingDirectory={project}" in run("daemon", "unit", "systemd").stdout
    plist = plistlib.loads(run("daemon", "unit", "launchd").stdout.encode())
    assert plist["ProgramArguments"][-1] == "--foreground"
    assert plist["EnvironmentVariables"]["LOREWELL_HOME"] == str(project / "own")


def test_the_daemon_outlasts_a_failed_turn(daemon, workspace, monkeypatch):
    settings, errors = workspace.settings, [RuntimeError("unforeseen"), PermissionError("denied")]

    def failing():
        if errors:
            raise errors.pop()
        (daemon.places.private / "stop").touch()
        return settings()

    monkeypatch.setattr(workspace, "settings", failing)
    monkeypatch.setattr(loop, "_NAP_SECONDS", 0)
    monkeypatch.setattr(loop.signal, "signal", lambda *_: None)
    monkeypatch.setattr(loop.Loop, "_start_chores", lambda _: None)
    daemon.serve()
    assert (daemon.status().tick, sum("A tick failed" in x for x in daemon.logs())) == (1, 2)


def wait_for(condition):
    while not condition():
        time.sleep(0.05)


@posix_only
def test_the_real_daemon_survives_kill_9(daemon, project, monkeypatch):
    monkeypatch.setenv("LOREWELL_DAEMON_TICK_SECONDS", "1")
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    index = Path(".git/index").read_bytes()
    try:
        started = run_json("daemon", "start")
        assert (started["status"], run_json("kdream", "start")["pid"]) == (
            "running",
            started["pid"],
        )
        run_json("daemon", "add", "Renew", "the", "cert")
        Path("new.py").write_text("# FIXME: later\n")
        wait_for(lambda: len(daemon.status().todos) == 2)
        os.kill(started["pid"], signal.SIGKILL)
        wait_for(lambda: daemon.status().died)
        dead = run_json("daemon", "ps")
        assert (dead["status"], "it died" in run("daemon").stdout) == ("stopped", True)
        again = run_json("daemon", "start")
        assert again["tick"] > dead["tick"]
        assert (again["todos"], again["follow_ups"]) == (dead["todos"], ["Renew the cert"])
        assert run_json("kdream", "dream")["lines"] > 5
    finally:
        stopped = run_json("daemon", "stop")
    assert (stopped["status"], stopped["died"]) == ("stopped", False)
    assert Path(".git/index").read_bytes() == index

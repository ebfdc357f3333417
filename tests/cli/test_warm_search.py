"""`lorewell search` asks a process that has the base open, and prints what it would have anyway."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hosting import mcp_server
from support import LOREWELL, posix_only, put

pytestmark = [pytest.mark.slow, posix_only]


def search(*arguments, cwd=None):
    """Whether a warm process answered, and the status, stdout and stderr."""
    command = [sys.executable, "-X", "importtime", *LOREWELL[1:], "search", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd)
    lines = done.stderr.splitlines()
    notices = [line for line in lines if not line.startswith("import time:")]
    return "lorewell.base" not in done.stderr.split(), (done.returncode, done.stdout, notices)


@pytest.fixture
def zoo(project, workspace, monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
    workspace.use(workspace.new("zoo", project=True).name)
    base = workspace.open("zoo")
    put(base, "walrus", "Walruses dive for thirty minutes. Моржи ныряют.")
    base.search("walrus")
    return base


@pytest.mark.parametrize("given", [(), ("zoo",)])
def test_the_output_is_the_same(zoo, project, given):
    asked = [
        ("zoo", "моржи"),
        ("--json", "-n", "1", "zoo", "--explain", "--", "-dive"),
        ("zoo", "walrsu", "--mode", "hybrid"),
    ]
    alone = [search(*arguments) for arguments in asked]
    assert [is_warm for is_warm, _ in alone] == [False] * 3
    assert all("thirty" in printed[1] for _, printed in alone)
    assert alone[2][1][2]
    with mcp_server(project, *given):
        assert [search(*arguments) for arguments in asked] == [(True, out) for _, out in alone]
        (Path(zoo.path) / "pages" / "seal.md").write_text("Seals bask.")
        is_warm, (_, found, _) = search(str(zoo.path), "bask", cwd=project / ".lorewell")
        assert is_warm
        assert "Seals bask." in found


def test_errors_help_and_other_bases_are_left_to_the_command(zoo, project, workspace, tmp_path):
    other = tmp_path / "elsewhere" / "zoo"
    other.mkdir(parents=True)
    (other / "otter.md").write_text("Otters dive too.")
    with mcp_server(project, "zoo"):
        for arguments, status, text in [
            ((str(other), "dive"), 0, "Otters"),
            (("zoo", "--help"), 0, "Usage: lorewell search"),
            (("zoo", "dive", "-n", "0"), 1, ""),
            (("zoo",), 2, ""),
        ]:
            is_warm, printed = search(*arguments)
            assert (is_warm, printed[0]) == (False, status)
            assert text in printed[1]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_reported(zoo, project):
    with mcp_server(project, "zoo"), open("/dev/full", "w") as full:
        assert search("zoo", "dive")[0]
        command = [*LOREWELL, "search", "zoo", "dive"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, encoding="utf-8")
    assert done.returncode == 1
    assert done.stderr == "error: The output can't be written (No space left on device).\n"


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_stuck_process_is_passed_over(zoo, project, fate):
    with mcp_server(project, "zoo") as server:
        server.send_signal(fate)
        is_warm, (status, found, _) = search("zoo", "dive")
        server.send_signal(signal.SIGCONT)
    assert (is_warm, status) == (False, 0)
    assert "thirty" in found

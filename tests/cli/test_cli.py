"""The wiring of the commands, through the real program."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import LOREWELL, posix_only, put, run, run_json

from lorewell.cli.main import cli

ROOT = Path(__file__).parents[2]


def test_the_fixed_interface():
    assert {"name", "path"} <= run_json("new", "notes").keys()
    written = run_json("write", "notes", "auth", stdin="---\ntitle: Auth\n---\nTokens expire.")
    assert Path(written["path"]).is_absolute()
    appended = run_json("append", "notes", "auth", stdin="น้ำ", env=os.environ | {"LC_ALL": "C"})
    page = run_json("read", "notes", "auth")
    assert (page["title"], page["version"]) == ("Auth", appended["version"])
    assert page["body"].endswith("น้ำ\n")
    assert (
        run_json("read", "notes", "auth", "--as-of", written["op"])["version"] == written["version"]
    )
    stale = run_json("write", "notes", "auth", "--expect", written["version"], stdin="x", status=1)
    assert stale["error"]["current_version"] == appended["version"]
    (hit,) = run_json("search", "notes", "tokens", "--mode", "keyword", "--limit", 3)["hits"]
    assert {"base", "id", "path", "title", "score", "snippet"} <= hit.keys()
    assert run_json("reindex", "notes")["pages"] == 1
    run_json("move", "notes", "auth", "login", "--run", "tidy")
    deleted = run_json("delete", "notes", "login", env=os.environ | {"LOREWELL_RUN": "tidy"})
    newest = run_json("history", "notes")["ops"][0]
    assert (newest["op"], newest["operation"], newest["run"]) == (deleted["op"], "delete", "tidy")
    undone = run_json("undo", "notes", "tidy")
    assert run("git", "notes", "log", "-1", "--format=%H").stdout.strip() == undone["op"]
    assert run_json("git", "notes", "fsck")["status"] == 0


def test_text_output(base, vault):
    put(vault, "todo", "intro\nTODO: walrus\n")
    for arguments, expected in [
        (("register", vault.path, "mine"), "Registered mine"),
        (("on", "notes"), "Attached notes"),
        (("list",), "* notes"),
        (("write", "notes", "p"), "Created p"),
        (("cat", "notes"), "[p](pages/p.md)"),
        (("edit", "notes", "p", "--old", "walrus", "--new", "walrus [[x]]"), "Edited p"),
        (("read", "notes", "p"), "no verification record]\n---\n"),
        (("links", "notes", "p"), "x (broken)"),
        (("diff", "notes"), "+walrus [[x]]"),
        (("history", "notes", "p"), "edit"),
        (("search", "*", "walrus"), "── mine ──"),
        (("search", "mine", "--pattern", "^TODO"), "todo:2:TODO: walrus\n"),
        (("status",), "1 page,"),
        (("context",), "## notes"),
        (("config", "set", "context.budget", "900"), "900  (user"),
        (("config", "list"), "(default)"),
        (("rm", "notes"), "dry run"),
        (("drop", "notes", "--force"), "lorewell restore notes"),
        (("restore", "notes"), "Restored"),
    ]:
        done = run(*arguments, stdin="walrus")
        assert (done.returncode, expected in done.stdout) == (0, True), (arguments, done)


def test_errors_and_exit_statuses():
    error = run_json("read", "nowhere", "p", status=1)["error"]
    assert (error["code"], "lorewell new" in error["hint"]) == ("base_not_found", True)
    assert run_json("read", "--bogus", status=2)["error"]["code"] == "usage"
    done = run("read", "nowhere", "p")
    assert (done.returncode, done.stdout, "hint:" in done.stderr) == (1, "", True)
    assert run("frobnicate").returncode == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_stdin_in_any_encoding(base, encoding):
    run_json("write", "notes", "p", stdin="---\r\ntitle: Crème\r\n---\r\nx".encode(encoding))
    assert base.read("p").title == "Crème"


def test_every_command_has_help_and_json():
    commands = [
        c for top in cli.commands.values() for c in getattr(top, "commands", {0: top}).values()
    ]
    for command in commands:
        assert command.help, command.name
        assert any("--json" in param.opts for param in command.params), command.name


def test_completion_offers_bases_and_pages(base):
    base.write("watering", "text")
    assert "_LOREWELL_COMPLETE" in run("completion", "zsh").stdout
    for words, expected in (("read no", "notes"), ("read notes wa", "watering"), ("sea", "search")):
        asking = {"COMP_WORDS": f"lorewell {words}", "COMP_CWORD": str(len(words.split()))}
        done = run(env=os.environ | asking | {"_LOREWELL_COMPLETE": "bash_complete"})
        assert done.stdout == f"plain,{expected}\n"


def test_a_search_loads_no_heavy_library(vault):
    put(vault, "p", "walrus")
    vault.search("walrus")
    command = [
        sys.executable,
        "-X",
        "importtime",
        *LOREWELL[1:],
        "search",
        vault.path,
        "walrus",
        "--mode=keyword",
    ]
    subprocess.run(command, capture_output=True)  # a file this new is read once more
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "tantivy" in loaded
    assert not loaded & {"pygit2", "cryptography", "mcp", "rich", "yaml", "numpy", "onnxruntime"}
    assert not loaded & {"subprocess", "lorewell.index.note_reader", "lorewell.notes.splice"}


@posix_only
def test_a_terminal_gets_no_escape_codes_from_pages(vault):
    import pty

    put(vault, "p", "walrus \x1b]0;owned\x07")
    reader, terminal = pty.openpty()
    command = [*LOREWELL, "search", vault.path, "walrus"]
    subprocess.run(command, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(reader, 100_000).decode()
    os.close(reader), os.close(terminal)
    assert "walrus \ufffd]0;owned" in shown


def test_the_cli_reference_is_up_to_date():
    script = [sys.executable, ROOT / "scripts" / "cli_reference.py"]
    generated = subprocess.run(script, capture_output=True, check=True).stdout.decode()
    assert generated == (ROOT / "docs" / "cli.md").read_text("utf-8"), (
        "Run: python scripts/cli_reference.py > docs/cli.md"
    )


def test_onnx_runtime_is_told_to_keep_no_telemetry(tmp_path):
    probe = "import lorewell, os; print(os.environ['ORT_DISABLE_TELEMETRY']); import onnxruntime"
    env = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY" and "XDG" not in k}
    said = subprocess.run([sys.executable, "-c", probe], env=env, capture_output=True, check=True)
    assert said.stdout.strip() == b"1"
    assert not list((tmp_path / "home").rglob(".onnxruntime"))


def test_a_missing_or_unreadable_file_is_not_blamed_on_the_output(base, tmp_path):
    (tmp_path / "gone").mkdir()
    run_json("register", tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert run_json("import", "notes", "gone", status=1)["error"]["code"] == "base_not_found"
    (tmp_path / "key.pub").touch(mode=0)
    assert run_json("trust", "notes", "add", tmp_path / "key.pub", status=1)["error"]["hint"]

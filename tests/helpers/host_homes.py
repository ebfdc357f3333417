"""Hosts' settings files in a scratch home, and running `setup` on them."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import snapshot

import lorewell
from lorewell.hosts.known import find_host
from lorewell.hosts.setup import Setup
from lorewell.notes import jsonc

MOVED = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "PI_CODING_AGENT_DIR")


@pytest.fixture(autouse=True)
def hosts_at_home(monkeypatch):
    for name in MOVED:
        monkeypatch.delenv(name, raising=False)
    # With Lorewell on PATH, as in an activated environment, set-up would write no path.
    folders = os.environ["PATH"].split(os.pathsep)
    others = [folder for folder in folders if not shutil.which("lorewell", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join(others))


def setup(host="claude-code", **options):
    return Setup(lorewell.Workspace(watch=False), find_host(host), **options)


def save(path, content):
    file = Path(path).expanduser()
    file.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content, indent=2) if isinstance(content, dict) else content
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def load(path):
    return jsonc.load(Path(path).expanduser().read_text("utf-8-sig"))


def host_files():
    return snapshot(Path.cwd(), without=(".lorewell", ".git")), snapshot(Path.home())


def stand_in(monkeypatch, folder, name, script="exit 0"):
    program = save(folder / name, f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return program

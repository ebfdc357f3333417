"""Helpers that act as a person, an editor or a script would."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from lorewell import LorewellError

LOREWELL = [sys.executable, "-m", "lorewell"]
HELPERS = Path(__file__).parent
WARM_START = HELPERS / "warm_start.py"
# For tests of what a command does. Those of how it starts or dies use LOREWELL.
WARM = [sys.executable, "-IS", str(WARM_START)] if sys.platform == "linux" else LOREWELL
WARM_PYTHON = [sys.executable] if WARM == LOREWELL else WARM
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


def depth(quick, thorough):
    """How far a seeded sweep goes. CI sets THOROUGH."""
    return thorough if os.environ.get("THOROUGH") else quick


def file_of(base, page_id):
    pages = "pages" if Path(base.path, "manifest.json").exists() else ""
    return Path(base.path, pages, f"{page_id}.md")


def put(base, page_id, content):
    """Save a page behind Lorewell's back."""
    file = file_of(base, page_id)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def text_of(base, page_id):
    return file_of(base, page_id).read_bytes().decode()


def snapshot(folder, *, without=(".git", "index.md", "log.md")):
    """Every file's bytes, and every folder."""
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*"))
    return {
        path.as_posix(): Path(folder, path).read_bytes() if Path(folder, path).is_file() else None
        for path in paths
        if path.parts[0] not in without
    }


def ids(hits):
    return [hit.id for hit in hits]


def run(*arguments, stdin="", **options):
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    program = LOREWELL if options.keys() - {"cwd", "preexec_fn"} else WARM
    done = subprocess.run(
        [*program, *map(str, arguments)], input=data, capture_output=True, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


def run_json(*arguments, status=0, **options):
    done = run(*arguments, "--json", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def git(folder, *arguments):
    person = ["-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
    command = ["git", "-C", str(folder), *person, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@contextmanager
def refused(code):
    with pytest.raises(LorewellError) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)
    assert caught.value.hint


def lay_out(folder, files):
    """Save files of any kind behind Lorewell's back."""
    for path, content in files.items():
        file = Path(folder, path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

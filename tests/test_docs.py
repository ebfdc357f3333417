"""The manual's examples run as written, and its links lead somewhere."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib
from contextlib import ExitStack
from pathlib import Path

import foreign
import pytest
from embedding_server import EmbeddingServer
from provider_server import Calls, in_turn, provider_server
from reportlab.pdfgen.canvas import Canvas
from serving import served
from support import WARM, WARM_PYTHON, posix_only

from lorewell.cli.main import cli
from lorewell.notes.links import find_links
from lorewell.notes.note import Note
from lorewell.store.setting_keys import DEFINITIONS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DATE = re.compile(r"\d{4}-\d\d-\d\d")
# These download a model, which test_models.py and scripts/demo do for real. Here they are parsed.
DOWNLOADS = re.compile(
    r"lorewell (models (pull|judge( *#|$)|use \w+ \S+/)|models .* \./|.* --embed)"
)
CLAUDE = """
cat >/dev/null
echo '{"type": "result", "is_error": false, "result": "", "structured_output": {"ready": true}}'
"""


class Reader:
    """Has a base named notes, the files that the examples name, and stand-ins for services."""

    def __init__(self, stack, monkeypatch, workspace):
        self.stack, self.workspace, self.variables = stack, workspace, ""
        self.outputs = {}
        home = Path.home()
        (home / "bin").mkdir()
        for name, script in {"claude": CLAUDE, "lorewell": f'exec {shlex.join(WARM)} "$@"'}.items():
            (home / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (home / "bin" / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
        monkeypatch.setenv("LOREWELL_EMBEDDER", "none")
        saving = {"command": "create", "path": "/memories/tea.md", "file_text": "Black tea."}
        model = stack.enter_context(provider_server(in_turn(Calls([("memory", saving)]), "Noted.")))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", model.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "none")
        for folder in (home / "vault", Path("papers")):
            shutil.copytree(ROOT / "examples/greenhouse", folder)
        foreign.make("pi", Path(".llm-wiki"))
        foreign.make("pi", home / "project/.llm-wiki")
        (home / "Downloads").mkdir()
        pdf = Canvas(str(home / "Downloads/oauth-spec.pdf"))
        for number in range(60):
            pdf.drawString(50, 800, f"Rule {number}: tokens expire after 15 minutes.")
            pdf.showPage()
        pdf.save()
        Path("guide.html").write_text("<h1>Guide</h1><p>Rinse the filter every month.</p>")
        Path("scan.png").write_bytes(b"\x89PNG\r\n\x1a\n")
        Path("transcription.txt").write_text("The words in the scan.")

    def start_base(self):
        self.notes = self.workspace.open(self.workspace.new("notes").path)
        shutil.copytree(
            ROOT / "examples/greenhouse", Path(self.notes.path, "pages"), dirs_exist_ok=True
        )
        self.notes.write("auth", "Refresh tokens rotate at every login.")
        Path("rfc.txt").write_text("Tokens expire after 15 minutes.")
        self.notes.ingest("rfc.txt")

    def waiting_peer(self):
        return next(peer for peer in self.notes.peers().peers if peer.ahead and not peer.is_me)

    def stand_ins(self):
        return {
            "CONFLICT": lambda: self.notes.conflicts().conflicts[0].id,
            "RUN": lambda: self.workspace.jobs.all()[0].run,
            "BRANCH": lambda: self.waiting_peer().branch,
            "TIP": lambda: self.waiting_peer().tip,
            "2026-05-11": lambda: self.notes.history()[0].time[:10],
            "/srv/": lambda: f"{Path.home()}/",
            "ssh-ed25519 AAAA...": lambda: self.workspace.whoami().key,
            "http://localhost:8080": lambda: self.stack.enter_context(served()),
            "http://localhost:11434/v1": lambda: self.stack.enter_context(EmbeddingServer()).url,
            "https://example.com/guide": lambda: (
                self.stack.enter_context(served()) + "/openapi.json"
            ),
        }

    def follow(self, language, example):
        if language == "python":
            return self.run([*WARM_PYTHON, "-c", example])
        for line in filter(None, example.splitlines()):
            for written, real in self.stand_ins().items():
                line = line.replace(written, real()) if written in line else line
            self.type(line)
        return None

    def type(self, line):
        words = shlex.split(line, comments=True)
        if "install" in words[:2]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            named = re.findall(r"\w+", "".join(re.findall(r"\[.*\]", line)))
            assert set(named) <= extras["optional-dependencies"].keys()
        elif script := next((word for word in words if word.startswith("scripts/")), None):
            assert (ROOT / script).is_file()
        elif DOWNLOADS.match(line):
            command, arguments = cli, words[1:]
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("lorewell", arguments)
        elif words[:2] == ["lorewell", "serve"]:
            self.stack.enter_context(served(*map(os.path.expanduser, words[2:])))
        elif re.match(r"(export )?\w+=", line):
            self.variables += line + "\n"
        else:
            script = f'curl() {{ command curl --fail "$@"; }}\n{self.variables}{line}'
            self.outputs[line] = self.run(["bash", "-eo", "pipefail", "-c", script])

    def run(self, command):
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout


def check_the_exchange(readme, outputs):
    """The README shows what the hook really gives the agent, but for the date."""
    (reply,) = (output for line, output in outputs.items() if line.endswith("lorewell hook"))
    given = json.loads(reply)["hookSpecificOutput"]["additionalContext"]
    assert f"```text\n{DATE.sub('DATE', given)}\n```" in DATE.sub("DATE", readme)


@posix_only
@pytest.mark.parametrize(
    "manual", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_the_examples_run(manual, monkeypatch, workspace):
    examples = EXAMPLE.findall(manual.read_text("utf-8"))
    for program, sign in {"curl": "curl ", "ssh-keygen": "verify-commit"}.items():
        if sign in str(examples) and not shutil.which(program):
            pytest.skip(f"needs {program} on PATH")
    if manual.stem == "README":  # `setup` names the first base after the project's folder
        Path("shop").mkdir()
        monkeypatch.chdir("shop")
    with ExitStack() as stack:
        reader = Reader(stack, monkeypatch, workspace)
        if manual.stem != "README":
            reader.start_base()
        for language, example in examples:
            reader.follow(language, example)
        if manual.stem == "README":
            check_the_exchange(manual.read_text("utf-8"), reader.outputs)
        for job in workspace.jobs.unfinished(Path.cwd()):
            workspace.jobs.cancel(job.run)


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(file):
        headings = Note.from_bytes(file.read_bytes()).outline.headings
        return {re.sub(r"[^\w -]", "", each.text.lower()).replace(" ", "-") for each in headings}

    broken = []
    for manual in PAGES:
        for link in find_links(Note.from_bytes(manual.read_bytes())):
            file = manual.parent / link.target if link.target else manual
            if not file.exists() or (link.anchor and link.anchor.lstrip("#") not in anchors(file)):
                broken.append(f"{manual.name}: {link.target} {link.anchor}")
    assert not broken
    assert all(f"(docs/{page.name})" in PAGES[0].read_text("utf-8") for page in PAGES[2:])


def test_every_setting_is_in_the_manual():
    text = (ROOT / "docs" / "bases.md").read_text("utf-8")
    assert [key for key in DEFINITIONS if f"`{key}`" not in text] == []


def test_the_files_that_the_architecture_names_exist():
    named = set(
        re.findall(r"`([a-z_/]+\.pyi?)`", (ROOT / "docs/architecture.md").read_text("utf-8"))
    )
    assert len(named) > 40
    assert [name for name in named if not (ROOT / "src/lorewell" / name).is_file()] == []

"""Installations without ONNX Runtime or PyStemmer, and what differs on Windows."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from embedding_server import EmbeddingServer
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from support import WARM_PYTHON, ids, refused

from lorewell.daemon.chores import Chores
from lorewell.processes import split_command

ROOT = Path(__file__).parent.parent


@pytest.fixture
def no_onnx(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delenv("LOREWELL_JUDGE")


def without(module, *arguments, python=WARM_PYTHON):
    code = f"import sys; sys.modules[{module!r}] = None; import lorewell.__main__ as m; m.main()"
    done = subprocess.run([*python, "-c", code, *arguments], capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def test_a_build_declares_onnx_runtime_except_on_musl():
    declared = ProjectMetadata(str(ROOT), PluginManager()).core.dependencies
    for_platform = runpy.run_path(str(ROOT / "hatch_build.py"))["for_platform"]
    assert for_platform(declared, ["manylinux_2_28_x86_64", "linux_x86_64"]) == declared
    (left_out,) = {*declared} - {*for_platform(declared, ["musllinux_1_2_x86_64", "linux_x86_64"])}
    assert left_out.startswith("onnxruntime")


def test_search_and_learning_go_on_without_onnx_runtime(no_onnx, base, workspace):
    base.write("frost", "Cover the beans.")
    hits = base.search("beans")
    assert ids(hits) == ["frost"] and "need ONNX Runtime" in hits.notes[-1]
    base.learn("The pump runs at dawn.", topic="garden")
    assert "need ONNX Runtime" in str(base.learn("The pump starts at sunrise.", topic="garden"))
    for attempt in (base.embed, lambda: workspace.models.pull("Xenova/all-MiniLM-L6-v2")):
        with refused("no_local_models"):
            attempt()


def test_the_daemon_does_not_try_to_embed_without_onnx_runtime(no_onnx, base, workspace, daemon):
    workspace.use("notes")
    Chores(workspace, daemon.places).do(embed=True)
    assert daemon.failures() == []


@pytest.mark.parametrize("command", ["doctor", "models list", "models judge"])
def test_commands_say_why_there_are_no_local_models(no_onnx, base, command):
    done = without("onnxruntime", *command.split())
    assert "need ONNX Runtime" in done.stdout + done.stderr
    assert "--endpoint" in done.stdout + done.stderr


def test_an_endpoint_embeds_without_onnx_runtime(base):
    base.write("frost", "Cover the beans.")
    with EmbeddingServer() as server:
        arguments = ("models", "use", "notes", "any", "--endpoint", server.url, "--json")
        done = without("onnxruntime", *arguments)
        server.shutdown()
    assert json.loads(done.stdout)["vectors"] == 1


def test_words_are_stemmed_without_pystemmer(base):
    base.write("frost", "Covering the seedlings.")
    base.write("garden", "Мы поливаем растения каждое утро.")
    for query, page in (("covered seedling", "frost"), ("растений", "garden")):
        done = without("Stemmer", "search", "notes", query, "--json", python=[sys.executable])
        assert [hit["id"] for hit in json.loads(done.stdout)["hits"]] == [page]
        assert ids(base.search(query)) == [page]


@pytest.mark.parametrize(
    ("platform", "command", "words"),
    [
        (
            "win32",
            r"C:\bin\tell.exe --to C:\logs\ #1",
            [r"C:\bin\tell.exe", "--to", "C:\\logs\\", "#1"],
        ),
        ("win32", r""""C:\My Tools\a.exe" '\\host\b c'""", [r"C:\My Tools\a.exe", r"\\host\b c"]),
        ("linux", r"tell my\ log '#1' #2", ["tell", "my log", "#1", "#2"]),
    ],
)
def test_commands_keep_their_backslashes_on_windows(monkeypatch, platform, command, words):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = split_command(command)
    assert found == words

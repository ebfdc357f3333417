"""Damaged and read-only files of every kind: reads go on, and errors name the next step."""

import json
import os
import shutil
import subprocess
import unicodedata
from pathlib import Path

import pytest
from model_cache import install_model
from support import LOREWELL, ids, put, refused, snapshot

import lorewell
from lorewell.hosts.doctor import examine
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER


def thclaws_with(settings):
    Path(".thclaws/kms/café/pages").mkdir(parents=True)
    Path(".thclaws/settings.json").write_bytes(settings)


@pytest.mark.parametrize(
    "settings",
    [
        '// mine\r\n{"kms": {"active": ["café",], /* on */},}'.encode(),
        '{"kms": {"active": "café"}}'.encode("utf-16"),
        unicodedata.normalize("NFD", '{"kms": {"active": ["café"]}}').encode(),
    ],
)
def test_thclaws_settings_as_people_save_them(workspace, settings):
    thclaws_with(settings)
    assert [base.name for base in workspace.attached()] == ["café"]
    assert not workspace.settings().notes


@pytest.mark.parametrize("settings", [b'{"kms": {"active": [', b'{"kms": ["a"]}', b"[]"])
def test_damaged_thclaws_settings_are_named(workspace, settings):
    thclaws_with(settings)
    (note,) = workspace.settings().notes
    assert "settings.json can't be read" in note
    workspace.use("café")
    assert [base.name for base in workspace.attached()] == ["café"]


def test_a_manifest_may_have_comments_and_trailing_commas(base):
    manifest = '// ours\n{"schema_version": "1.0", "frontmatter_required": {"global": ["tags",]},}'
    Path(base.path, "manifest.json").write_text(manifest)
    with lorewell.open("notes") as reopened:
        reopened.write("p", "text")
        assert {finding.kind for finding in reopened.lint()} == {"missing_field", "orphan"}


def test_a_running_process_stops_writing_once_the_format_is_newer(base):
    base.write("p", "text")
    Path(base.path, "manifest.json").write_text('{"schema_version": "2.0",}')
    with refused("newer_format"):
        base.append("p", "more")
    assert ids(base.search("text")) == ["p"]


def test_a_damaged_model_is_found_and_fetched_again(request, workspace, tmp_path):
    _, original = install_model(request.config, DEFAULT_EMBEDDER)
    name, shelf = str(shutil.move(original, tmp_path / "mine")), Shelf(Homes.find())
    workspace.configure("embedder", name)
    workspace.models.pull(name)
    (network,) = Homes.find().cache.glob("models/*/model.onnx")
    os.truncate(network, 1000)
    (problem,) = (finding for finding in examine(workspace) if finding.level == "problem")
    assert "models pull" in problem.fix
    workspace.models.pull(name)
    assert not shelf.damage_of(shelf.find(name))
    network.with_name("model.json").write_text('{"name": 1, "key": []}')
    assert shelf.find(name) is None


@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv, to bind root too")
def test_a_read_only_base_and_home_are_searched_but_not_written(base):
    put(base, "p", "walrus")
    home, before = os.environ["LOREWELL_HOME"], snapshot(base.path)
    bound = ["setpriv", "--bounding-set", "-dac_override"] * (os.getuid() == 0)

    def call(*arguments):
        command = [*bound, *LOREWELL, *arguments, "--json"]
        return json.loads(subprocess.run(command, input=b"text", capture_output=True).stdout)

    subprocess.run(["chmod", "-R", "a-w", home], check=True)
    try:
        assert [hit["id"] for hit in call("search", "notes", "walrus")["hits"]] == ["p"]
        assert call("write", "notes", "p")["error"]["code"] == "permission_denied"
        assert "LOREWELL_HOME" in str(call("doctor"))
    finally:
        subprocess.run(["chmod", "-R", "u+w", home], check=True)
    assert snapshot(base.path) == before

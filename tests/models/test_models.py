"""The real models. They are downloaded once, into .pytest_cache."""

import json
import os
import shutil
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest
from model_cache import install_model
from support import ids, put, refused, run, run_json

import lorewell
from lorewell.models.judge import LocalJudge
from lorewell.models.model import MULTILINGUAL
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER, DEFAULT_JUDGE

pytestmark = pytest.mark.slow
PAGES = {
    "garage": "# Garage\n\n## Tools\nSpanners hang on the wall.\n\n"
              "## Upkeep\nThe automobile needs new tyres before winter.\n",
    "kitchen": "Simmer the lentils with a bay leaf for twenty minutes.",
    "office": "Invoices are paid within thirty days.",
    "thai-rice": "ชาวนาปลูกข้าวในฤดูฝนและเก็บเกี่ยวในเดือนพฤศจิกายน",
    "thai-cat": "แมวของฉันชอบนอนบนโซฟาและกินปลาทุกเย็น",
}  # fmt: skip


@pytest.fixture
def install(request):
    return partial(install_model, request.config)


@pytest.fixture
def filled(vault):
    for name, text in PAGES.items():
        put(vault, name, text)
    return vault


def test_hybrid_search_finds_by_meaning_and_names_the_passage(filled, install, workspace):
    model, _ = install(DEFAULT_EMBEDDER)
    assert model.english_only
    filled.embed()
    assert not filled.search("car maintenance", "keyword")
    hit = filled.search("car maintenance", explain=True)[0]
    assert (hit.id, hit.heading, hit.line) == ("garage", "Upkeep", 7)
    assert hit.signals["nearest_passage"] > 0.3
    assert not filled.search("quantum chromodynamics")
    assert ids(workspace.recall("car tires in cold weather", [filled.path]).hits) == ["garage"]
    put(filled, "soup", "Boil red beans and herbs until they are soft.")
    assert ids(filled.related("kitchen"))[0] == "soup"
    assert "nearest_passage=" in run("search", filled.path, "car", "--explain").stdout


def test_an_english_model_has_no_say_on_other_languages(filled, install):
    install(DEFAULT_EMBEDDER)
    filled.embed()
    assert filled.search("แมวกินอะไร") == filled.search("แมวกินอะไร", "keyword")
    assert not [name for name in ids(filled.search("a pet", "semantic")) if "thai" in name]
    put(filled, "mixed", PAGES["thai-cat"] * 3 + " kangaroo cluster")
    assert "mixed" in ids(filled.search("kangaroo", "semantic"))
    assert ids(filled.search('"kangaroo cluster"', "semantic")) == ["mixed"]


def test_a_model_from_a_folder(filled, install, tmp_path):
    _, folder = install(DEFAULT_EMBEDDER)
    shutil.move(folder, tmp_path / "my-model")
    assert run_json("models", "use", filled.path, tmp_path / "my-model")["vectors"] > 0
    assert ids(filled.search("car maintenance"))[0] == "garage"
    error = run_json("models", "pull", filled.path, status=1)["error"]
    assert error["code"] == "model_unsupported"


def test_the_command_from_status_lets_english_find_thai(filled, install, workspace):
    workspace.configure("embedder", DEFAULT_EMBEDDER)
    for name in ("kitchen", "office"):
        filled.delete(name)
    advice = filled.status().notes[-1].partition("run: lorewell ")[2].split()
    assert advice == ["models", "use", filled.path, MULTILINGUAL]
    install(MULTILINGUAL)
    run_json(*advice)
    assert ids(filled.search("When do farmers harvest rice?"))[0] == "thai-rice"
    assert ids(filled.search("what does my cat need to eat"))[0] == "thai-cat"
    assert not filled.status().notes


def test_weights_without_the_convert_extra_name_it(tmp_path, workspace, monkeypatch):
    for name in ("model.safetensors", "tokenizer.json"):
        (tmp_path / name).touch()
    monkeypatch.setattr(
        "lorewell.models.onnx_conversion.find_spec", lambda name: find_spec("absent_" + name)
    )
    with pytest.raises(lorewell.ModelError, match=r"\[convert\]"):
        workspace.models.pull(str(tmp_path))


def test_offline_everything_works_on_keywords(filled):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(Path("empty").absolute())}
    error = run_json("reindex", filled.path, "--embed", status=1, env=offline)["error"]
    assert error["code"] == "model_unavailable"
    for mode in ("auto", "hybrid", "semantic"):
        found = run_json("search", filled.path, "lentils", "--mode", mode, env=offline)
        assert ([hit["id"] for hit in found["hits"]], len(found["notes"])) == (["kitchen"], 1)
    assert run_json("recall", "lentils", "--base", filled.path, env=offline)["hits"]
    assert "hits" in run_json("related", filled.path, "kitchen", env=offline)


def test_the_judge_is_listed_and_chosen(install, tmp_path, monkeypatch):
    monkeypatch.delenv("LOREWELL_JUDGE", raising=False)
    listed, multilingual = run_json("models")["judges"]
    assert (multilingual["multilingual"], multilingual["default"]) == (True, False)
    assert "not installed; about 570 MB to fetch" in run("models").stdout
    assert (listed["name"], listed["installed"], listed["default"]) == (DEFAULT_JUDGE, False, True)
    model, folder = install(DEFAULT_JUDGE)
    assert (model.role, model.english_only) == ("judge", True)
    assert run_json("models", "judge") == {"judge": DEFAULT_JUDGE}
    mine = str(shutil.move(folder, tmp_path / "my-judge"))
    assert run_json("models", "judge", mine) == {"judge": mine}
    assert f"* {mine}  (judge; English; " in run("models").stdout
    run_json("models", "judge", "none")
    assert not any(judge["default"] for judge in run_json("models")["judges"])


def test_a_judges_labels_are_read_by_name(install, tmp_path):
    model, folder = install(DEFAULT_JUDGE)
    shelf = Shelf(Homes.find())
    pair = ("A man is asleep", "A person is sleeping")
    usual = shelf.load_judge(model).weigh(*pair)
    assert usual.entails > 0.8 > usual.contradicts
    assert not usual.truncated
    assert shelf.load_judge(model).weigh("word " * 600, "word").truncated
    other = shutil.copytree(folder, tmp_path / "relabelled")
    labels = {"0": "ENTAILMENT", "1": "CONTRADICTION", "2": "NEUTRAL"}
    (other / "config.json").write_text(json.dumps({"id2label": labels}))
    relabelled = LocalJudge(other).weigh(*pair)
    assert (relabelled.entails, relabelled.contradicts) == (usual.contradicts, usual.entails)
    with refused("model_unsound"):
        shelf.pull(str(other), "judge")


def test_a_judge_is_no_embedder_nor_the_reverse(filled, install, workspace, monkeypatch):
    monkeypatch.delenv("LOREWELL_JUDGE", raising=False)
    install(DEFAULT_JUDGE)
    _, folder = install(DEFAULT_EMBEDDER)
    with refused("wrong_model_role"):
        workspace.models.use(filled.path, DEFAULT_JUDGE)
    for embedder in (DEFAULT_EMBEDDER, str(folder)):
        with refused("wrong_model_role"):
            workspace.models.use_judge(embedder)
    assert workspace.settings()["judge"] == DEFAULT_JUDGE
    workspace.configure("embedder", DEFAULT_JUDGE)
    with refused("wrong_model_role"):
        filled.embed()
    assert ids(filled.search("lentils")) == ["kitchen"]

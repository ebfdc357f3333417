"""With no model chosen, the language of the text picks one. The claims are model-labelled."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from model_cache import install_model
from support import ids, put, run_json

import lorewell
from lorewell.base.opened import wiki_of
from lorewell.facts.judges import Panel, comparer_for, last_attempt
from lorewell.hosts.doctor import examine
from lorewell.models.model import MULTILINGUAL, MULTILINGUAL_JUDGE
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER, DEFAULT_JUDGE

pytestmark = pytest.mark.slow
THAI = {
    "rice": "ชาวนาปลูกข้าวในฤดูฝนและเก็บเกี่ยวในเดือนพฤศจิกายน",
    "cat": "แมวของฉันชอบนอนบนโซฟาและกินปลาทุกเย็น",
}
GARAGE = "The automobile needs new tyres before winter."
DUTCH = ("Een man speelt op een gitaar.", "Er speelt een man op een gitaar.")
GERMAN = ("Der Dienst wird jede Nacht neu gestartet.", "Jede Nacht wird der Dienst neu gestartet.")
ENGLISH = ("A man is playing a guitar.", "A guitar is being played by a man.")


@pytest.fixture
def install(request):
    return partial(install_model, request.config)


@pytest.fixture
def unchosen(monkeypatch):
    monkeypatch.delenv("LOREWELL_JUDGE")


@pytest.fixture
def offline():
    """For a command that may try to download."""
    return lambda: os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(Path("empty").absolute())}


def write_thai(base):
    for name, text in THAI.items():
        put(base, name, text)


def test_a_base_that_is_mostly_not_english_gets_the_multilingual_embedder(vault, install):
    write_thai(vault)
    (note,) = run_json("search", vault.path, "แมว")["notes"][-1:]
    assert f"{MULTILINGUAL} (about 480 MB)" in note
    assert not list(Homes.find().cache.glob("models/*"))
    install(MULTILINGUAL)
    vault.embed()
    assert ids(vault.search("When do farmers harvest rice?"))[0] == "rice"
    assert (vault.status().embedder, vault.status().notes) == (MULTILINGUAL, [])


def test_a_base_of_short_facts_shows_its_language_once_there_are_several(base):
    base.learn("De cache is uitgeschakeld.")
    assert base.status().embedder == DEFAULT_EMBEDDER
    base.learn("De server gebruikt poort 8080.")
    base.learn("Het project gebruikt Python 3.11.")
    base.learn("Tokens verlopen na 15 minuten.")
    base.learn("De API ondersteunt XML.")
    assert base.status().embedder == MULTILINGUAL


def test_the_choice_does_not_flap(vault):
    def embedder_with(english_pages):
        for number in range(7):
            Path(vault.path, f"english-{number}.md").unlink(missing_ok=True)
        for number in range(english_pages):
            put(vault, f"english-{number}", GARAGE)
        return vault.status().embedder

    write_thai(vault)
    assert embedder_with(2) == DEFAULT_EMBEDDER
    assert [embedder_with(pages) for pages in (1, 2, 6)] == [MULTILINGUAL] * 3
    vault.reindex()
    assert vault.status().embedder == MULTILINGUAL
    assert [embedder_with(pages) for pages in (7, 6, 2)] == [DEFAULT_EMBEDDER] * 3


def test_english_vectors_serve_until_the_multilingual_model_is_there(vault, install):
    install(DEFAULT_EMBEDDER)
    put(vault, "garage", GARAGE)
    vault.embed()
    write_thai(vault)
    found = run_json("search", vault.path, "car maintenance")
    assert [hit["id"] for hit in found["hits"]] == ["garage"]
    assert MULTILINGUAL in found["notes"][-1]


@pytest.mark.parametrize("name", [DEFAULT_EMBEDDER, "none"])
@pytest.mark.parametrize("how", ["environment", "setting", "base"])
def test_a_chosen_embedder_is_kept(vault, workspace, monkeypatch, how, name):
    write_thai(vault)
    assert vault.status().embedder == MULTILINGUAL
    if how == "environment":
        monkeypatch.setenv("LOREWELL_EMBEDDER", name)
    else:
        workspace.configure("embedder" if how == "setting" else f"embedders.{vault.path}", name)
    assert vault.status().embedder == name


def test_each_pair_of_facts_gets_the_models_of_its_language(base, install, unchosen):
    for name in (DEFAULT_EMBEDDER, DEFAULT_JUDGE, MULTILINGUAL, MULTILINGUAL_JUDGE):
        install(name)
    english, other = comparer_for(wiki_of(base), *ENGLISH), comparer_for(wiki_of(base), *GERMAN)
    assert not english.can_judge(GERMAN[0]) and other.can_judge(GERMAN[0])
    assert comparer_for(wiki_of(base), ENGLISH[0], GERMAN[0]) is other
    for first, second in (ENGLISH, GERMAN):
        base.learn(first)
        again = base.learn(second)
        assert (again.outcome, again.notes) == ("merged", [])


def test_facts_wait_for_the_multilingual_judge(base, install, unchosen, offline):
    run_json("learn", "notes", DUTCH[0], env=offline())
    (note,) = run_json("learn", "notes", DUTCH[1], env=offline())["notes"]
    assert "can't be downloaded" in note and f"models pull {MULTILINGUAL_JUDGE}" in note
    assert not last_attempt(Homes.find(), DEFAULT_JUDGE)
    with lorewell.Workspace() as workspace:
        said = [finding.message for finding in examine(workspace) if finding.subject == "judge"]
    assert said[-1].startswith(f"{MULTILINGUAL_JUDGE} (about 570 MB) is not installed")
    before = base.conflicts().conflicts
    assert "they say the same" not in [conflict.reason for conflict in before]
    install(MULTILINGUAL)
    install(MULTILINGUAL_JUDGE)
    (conflict,) = base.conflicts().conflicts
    assert conflict.reason == "they say the same"
    assert {side.text for side in conflict.sides} == set(DUTCH)


@pytest.mark.parametrize("judge", [DEFAULT_JUDGE, "none"])
def test_a_chosen_judge_is_kept_and_nothing_is_fetched(base, monkeypatch, offline, judge):
    monkeypatch.setenv("LOREWELL_JUDGE", judge)
    assert not Panel(wiki_of(base), english=False).awaits_judge
    run_json("learn", "notes", DUTCH[0], env=offline())
    (note,) = run_json("learn", "notes", DUTCH[1], env=offline())["notes"]
    assert ("is off" if judge == "none" else "doesn't know the language") in note
    assert not any(last_attempt(Homes.find(), name) for name in (MULTILINGUAL, judge))


def test_a_server_says_what_it_is_fetching(base, unchosen):
    write_thai(base)
    base.learn(DUTCH[0])
    # While the shelf's locks are held, no download can begin.
    shelf = Shelf(Homes.find())
    lock = shelf._folder_of(MULTILINGUAL)
    script = f"""
import os, lorewell
served = lorewell.Workspace(background=True).open("notes")
print(served.search("cat").notes, served.learn({DUTCH[1]!r}).notes, flush=True)
os._exit(0)
"""
    with files.locked(lock.with_name(f".{lock.name}.lock")):
        said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert said.stdout.count(f"Fetching {MULTILINGUAL} (about 480 MB).") == 2, said
    assert f"Fetching {MULTILINGUAL_JUDGE} (about 570 MB)." in said.stdout

"""Making, keeping and searching vectors, with an endpoint that counts what it is asked."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import numpy as np
import pytest
from support import file_of, ids, put, refused, run_json

import lorewell
from lorewell.index import matrix


def test_keywords_answer_until_a_base_is_embedded(vault, service):
    put(vault, "p", "automobile")
    hits = vault.search("car")
    assert (hits, service.texts) == ([], [])
    assert "--embed" in hits.notes[-1]
    assert run_json("reindex", vault.path, "--embed") == {"pages": 1, "vectors": 1}
    assert ids(vault.search("car")) == ["p"]
    assert not vault.search("car", "keyword")


def test_nothing_is_embedded_twice(base, vault, service):
    text = "# One\nfirst part\n# Two\nsecond part\n"
    put(vault, "p", text)
    put(base, "copy", text)
    vault.embed()
    vault.move("p", "sub/q")
    vault.reindex()
    assert vault.status().embedded == 1
    base.embed()
    assert len(service.texts) == 2
    vault.edit("sub/q", old="second", new="last")
    vault.embed()
    assert service.texts[2:] == ["One\nTwo\nlast part"]


def test_edits_and_deletions_reach_the_vectors(vault, service):
    put(vault, "p", "automobile")
    put(vault, "q", "vehicle")
    vault.embed()
    first = vault.append("q", "more").op
    assert len(vault.search("car", "semantic")) == 2
    put(vault, "p", "turnip")
    vault.delete("q")
    put(vault, "r", "vehicle")
    assert ids(vault.search("car")) == ["r"]
    assert sorted(ids(vault.search("car", as_of=first))) == ["p", "q"]
    assert not vault.search("car", folder="elsewhere")


def test_embedding_resumes_and_a_half_embedded_base_ranks_fairly(vault, service):
    for number in range(40):
        put(vault, f"a{number:02}", f"walrus tusk filler{number} " + "padding " * number)
    put(vault, "z-best", "walrus tusk walrus tusk")
    service.good_answers = 1
    with refused("model_unavailable"):
        vault.embed()
    done = vault.status().embedded
    assert 0 < done < 41
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lorewell.index.meaning._TOP_UP_SECONDS", -1)
        service.good_answers = float("inf")
        hits = vault.search("walrus tusk", explain=True)
    assert (hits[0].id, hits[0].signals["meaning_is_estimated"]) == ("z-best", True)
    assert f"{done} of 41" in hits.notes[-1]
    assert vault.embed() == 41
    assert len(service.texts) == 41 + 1


@pytest.mark.parametrize(
    "answer",
    [
        (500, ""),
        (302, ""),
        (200, "<html>"),
        (200, '{"data": []}'),
        (200, '{"data": [{"embedding": [1]}]}'),
    ],
)
def test_a_failing_endpoint_leaves_keywords_and_one_note(vault, service, answer):
    put(vault, "p", "walrus")
    vault.embed()
    vault.search("walrus")
    service.answer = answer
    hits = vault.search("walrus", "hybrid")
    assert (ids(hits), len(hits.notes)) == (["p"], 1)


def test_embedding_waits_out_a_rate_limit_and_a_search_does_not(vault, service, monkeypatch):
    waits = []
    monkeypatch.setattr("lorewell.models.endpoint.sleep", waits.append)
    put(vault, "p", "walrus")
    service.limits = ["7", formatdate(time.time() + 60, usegmt=True), None]
    assert vault.embed() == 1
    assert waits == [7, pytest.approx(55, abs=5), 8]
    service.limits = ["1"]
    hits = vault.search("walrus", "hybrid")
    assert ids(hits) == ["p"] and "Three requests a minute" in hits.notes[-1]
    assert len(waits) == 3


@pytest.mark.parametrize(("limits", "waited"), [(["3600"], 0), (["0"] * 9, 5)])
def test_a_lasting_rate_limit_is_an_error(vault, service, monkeypatch, limits, waited):
    waits = []
    monkeypatch.setattr("lorewell.models.endpoint.sleep", waits.append)
    put(vault, "p", "walrus")
    service.limits = list(limits)
    with pytest.raises(lorewell.LorewellError, match=r"429.*Three requests a minute"):
        vault.embed()
    assert len(waits) == waited


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ((401, '{"error": {"message": "Bad key hush."}}'), "401 Unauthorized: Bad key [key]."),
        ((429, '{"error": {"message": "Pay up", "code": "insufficient_quota"}}'), "Pay up."),
        ((502, "upstream\nis down"), "upstream is down."),
        ((200, '{"error": "input is too long"}'), "input is too long."),
    ],
)
def test_an_endpoints_error_has_its_own_words(vault, service, monkeypatch, answer, shown):
    monkeypatch.setenv("LOREWELL_EMBEDDING_API_KEY", "hush")
    put(vault, "p", "walrus")
    service.answer = answer
    with pytest.raises(lorewell.LorewellError) as caught:
        vault.embed()
    assert caught.value.message.endswith(shown)


def test_an_endpoint_gets_only_its_own_key(vault, service, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-host")
    run_json("models", "use", vault.path, "other", "--endpoint", service.url)
    monkeypatch.setenv("LOREWELL_EMBEDDING_API_KEY", "secret")
    put(vault, "p", "text")
    vault.embed()
    assert service.keys == {None, "Bearer secret"}
    assert vault.status().embedder.endswith("#other")


def test_a_cloned_project_cannot_name_an_endpoint(workspace, vault):
    Path(".lorewell").mkdir()
    Path(".lorewell/settings.toml").write_text('embedder = "http://127.0.0.1:1/v1#theirs"\n')
    assert "theirs" not in workspace.open(vault.path).status().embedder


def test_each_base_has_its_own_model(workspace, base, vault, service):
    workspace.models.use("notes", "none")
    put(base, "p", "automobile")
    assert (base.status().embedder, vault.status().embedder) == ("none", f"{service.url}#toy")
    assert not base.search("car", "hybrid")
    with refused("refused"):
        base.embed()
    assert [model["installed"] for model in run_json("models")["models"]] == [True, False, False]


@pytest.mark.parametrize("pattern", ["vectors/*", "indexes/*/vectors-*"])
@pytest.mark.parametrize("sound", [0, 4096])
def test_damaged_vectors_are_made_again(vault, service, pattern, sound):
    put(vault, "p", "automobile")
    vault.embed()
    vault.close()
    for file in Path(os.environ["LOREWELL_HOME"], "cache").glob(pattern):
        file.write_bytes(file.read_bytes()[:sound] + b"junk" * 5000)
    put(vault, "q", "vehicle")
    assert sorted(ids(vault.search("car"))) == ["p", "q"]


def test_a_long_lived_process_fills_vectors_in_the_background(vault, service):
    with lorewell.Workspace(background=True) as workspace:
        base = workspace.open(vault.path)
        for page in ("p", "q"):
            put(vault, page, f"automobile {page}")
            while page not in ids(base.search("car")):
                time.sleep(0.02)


def test_the_shortlist_of_a_large_base_finds_the_nearest(vault, service, monkeypatch):
    rng = np.random.default_rng(0)
    for number in range(300):
        put(vault, f"f{number % 2}/p{number}", " ".join(f"w{n}" for n in rng.integers(0, 900, 25)))
    vault.embed()
    monkeypatch.setattr(matrix, "_EXACT_PASSAGES", 10)
    monkeypatch.setattr(matrix, "_SHORTLIST", 40)
    for page in ("f1/p7", "f0/p200"):
        query = file_of(vault, page).read_text()
        assert ids(vault.search(query, "semantic", 1)) == [page]
        assert ids(vault.search(query, "semantic", 1, folder=page[:2])) == [page]
    assert vault.search(query, "semantic", 1, folder="f1")[0].id.startswith("f1/")


def test_a_stalled_endpoint_is_given_up_on_and_left_alone(vault, service, monkeypatch):
    monkeypatch.setattr("lorewell.models.endpoint.HURRIED_SECONDS", 0.05)
    vault.embed()
    service.may_answer.clear()
    put(vault, "p", "walrus")
    for _ in range(3):
        assert ids(vault.search("walrus")) == ["p"]
    service.may_answer.set()
    assert "timed out" in vault.search("walrus").notes[-1]


def test_other_calls_go_on_while_a_base_is_embedded(vault, service):
    put(vault, "p", "walrus")
    service.may_answer.clear()
    service.is_asked.clear()
    with ThreadPoolExecutor(1) as pool:
        embedding = pool.submit(vault.embed)
        service.is_asked.wait()
        assert ids(vault.search("walrus", "keyword")) == ["p"]
        service.may_answer.set()
        assert embedding.result() == 1

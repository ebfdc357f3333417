"""Installing a model tries it first. The damaged networks are real ones, spoilt here."""

import json
import os
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from huggingface_hub import snapshot_download
from model_cache import install_model

import lorewell
from lorewell.models.defaults import DEFAULTS
from lorewell.models.local import LocalEmbedder
from lorewell.models.probes import try_embedder
from lorewell.models.shelf import Shelf
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_EMBEDDER, DEFAULT_JUDGE

pytestmark = pytest.mark.slow
onnx = pytest.importorskip("onnx")
WEIGHTS = "sentence-transformers/all-MiniLM-L6-v2"


def rewrite_weights(source, target, change):
    """Copy a network, changing each of its matrices."""
    network = onnx.load(source)
    for tensor in network.graph.initializer:
        if len(tensor.dims) == 2 and min(tensor.dims) > 1:
            values = change(onnx.numpy_helper.to_array(tensor))
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    onnx.save(network, target)


def noisy(values):
    noise = np.random.default_rng(0).integers(-2, 3, values.shape)
    return np.clip(values + noise, values.min(), values.max()).astype(values.dtype)


def shuffled(source, target):
    rewrite_weights(source, target, np.random.default_rng(0).permutation)


def blank(source, target):
    rewrite_weights(source, target, np.zeros_like)


def cut_short(source, target):
    target.write_bytes(source.read_bytes()[:1000])


@pytest.fixture
def copy_of(request, tmp_path):
    def copy(name):
        model, folder = install_model(request.config, name)
        return model, shutil.copytree(folder, tmp_path / "mine")

    return copy


@pytest.fixture
def shelf():
    return Shelf(Homes.find())


@pytest.mark.parametrize("damage", [shuffled, blank, cut_short])
def test_a_bad_quantised_file_gives_way_to_the_larger_one(copy_of, shelf, damage):
    sound, folder = copy_of(DEFAULT_EMBEDDER)
    damage(folder / "model.onnx", folder / "model_quantized.onnx")
    assert shelf.pull(str(folder)).key == sound.key


def test_a_sound_quantised_file_is_preferred(copy_of, shelf):
    sound, folder = copy_of(DEFAULT_EMBEDDER)
    os.rename(folder / "model.onnx", folder / "model_quantized.onnx")
    (folder / "model.onnx").write_bytes(b"never read")
    assert shelf.pull(str(folder)).key == sound.key


@pytest.mark.parametrize(
    ("name", "probes"), [(DEFAULT_EMBEDDER, "searches"), (DEFAULT_JUDGE, "inferences")]
)
def test_a_model_with_no_sound_variant_is_refused(copy_of, shelf, name, probes):
    _, folder = copy_of(name)
    shuffled(folder / "model.onnx", folder / "model_quantized.onnx")
    cut_short(folder / "model.onnx", folder / "model.onnx")
    with pytest.raises(lorewell.ModelError) as caught:
        shelf.pull(str(folder), None)
    assert caught.value.code == "model_unsound"
    causes = rf"model_quantized.onnx: it got only \d+ of \d+ plain {probes}.*onnx: it doesn't run"
    assert re.search(causes, caught.value.message)
    assert [model.name for model in shelf.all()] == [name]


def test_a_multilingual_model_must_search_across_languages(copy_of, shelf):
    _, folder = copy_of(DEFAULT_EMBEDDER)
    (folder / "config.json").write_text(json.dumps({"vocab_size": 250_000}))
    with pytest.raises(lorewell.ModelError, match="searches across languages"):
        shelf.pull(str(folder))


def test_a_conversion_must_stay_near_full_precision(copy_of):
    model, folder = copy_of(DEFAULT_EMBEDDER)
    original = try_embedder(LocalEmbedder(folder, "mean"), model, "english")
    network = folder / "model.onnx"
    rewrite_weights(network, network, noisy)
    coarse = LocalEmbedder(folder, "mean")
    assert try_embedder(coarse, model, "english").fault is None
    assert "full precision" in try_embedder(coarse, model, "english", original).fault


def test_weights_that_do_not_survive_rounding_are_kept_at_full_precision(request, tmp_path):
    safetensors = pytest.importorskip("safetensors.numpy")
    pytest.importorskip("torch")
    kept = request.config.cache.mkdir("lorewell-weights")
    files = ["model.safetensors", "config.json", "tokenizer.json"]
    try:
        snapshot_download(WEIGHTS, allow_patterns=files, local_dir=kept)
    except OSError as error:
        pytest.skip(str(error))
    folder = shutil.copytree(kept, tmp_path / "mine")
    weights = safetensors.load_file(folder / files[0])
    # One huge value, for a token that no text has, leaves the others no room in 8 bits.
    weights["embeddings.word_embeddings.weight"][5, 0] = 1000
    safetensors.save_file(weights, folder / files[0], {"format": "pt"})
    tasks = []
    shelf = Shelf(Homes.find(), lambda task, done, total: tasks.append(task))
    model = shelf.pull(str(folder))
    assert len({task for task in tasks if task.startswith("Trying")}) == 2
    assert shelf.size_of(model) > 80e6
    assert try_embedder(shelf.load(model), model, "english").fault is None


def test_a_download_is_announced_and_is_of_the_pinned_commit(monkeypatch):
    tasks = []
    shelf = Shelf(Homes.find(), lambda task, done, total: tasks.append(task))
    try:
        shelf.pull(DEFAULT_EMBEDDER)
    except lorewell.ModelError as error:
        pytest.skip(error.message)
    assert set(tasks) == {f"Fetching {DEFAULT_EMBEDDER} (about 24 MB)"}
    monkeypatch.setitem(
        DEFAULTS, DEFAULT_EMBEDDER, replace(DEFAULTS[DEFAULT_EMBEDDER], revision="0" * 40)
    )
    with pytest.raises(lorewell.ModelError, match="can't be downloaded"):
        shelf.pull(DEFAULT_EMBEDDER, again=True)

"""Preparing a model for use: fetching it, trying it, and noting how it behaves."""

import hashlib
import re
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lorewell.models.downloads import Origin
from lorewell.models.endpoint import EndpointEmbedder
from lorewell.models.judge import LocalJudge, label_positions
from lorewell.models.local import CONFIG, NETWORK, LocalEmbedder, Network
from lorewell.models.model import Embedder, Model, Pooling, Role, check_role, is_endpoint
from lorewell.models.probes import Languages, Trial, try_embedder, try_judge
from lorewell.models.variants import Variants
from lorewell.progress import Progress
from lorewell.store.files import write_json

_UNRELATED = [
    "Rinse the lentils and simmer them with a bay leaf.",
    "The compiler rejects a reference that outlives its owner.",
    "Interest rates rose for the third quarter in a row.",
    "Her second violin sonata was never performed.",
    "Glaciers carve valleys with steep sides.",
    "The goalkeeper was sent off before half time.",
]
_PLAIN_ENGLISH = "although several neighbours thought their children would probably understand"
_SMALL_VOCABULARY = 60_000
# DeBERTa 3 has 128,000 tokens for English alone; multilingual judges have 250,000.
_LARGEST_ENGLISH_JUDGE = 150_000
_MULTILINGUAL_VOCABULARY = 200_000
# An endpoint doesn't show its vocabulary, so only its name can tell.
_ENGLISH_NAMES = re.compile(r"all-minilm|all-mpnet|[-_]en\b|english", re.IGNORECASE)


def install(name: str, folder: Path, wanted: Role | None, progress: Progress) -> Model:
    """Fill an empty folder with all that the model needs."""
    if is_endpoint(name):
        check_role(name, "embedder", wanted)
        model = Model(name, english_only=bool(_ENGLISH_NAMES.search(name.partition("#")[2])))
        return _measured(model, EndpointEmbedder(name), name.encode())
    scratch = folder / "scratch"
    source = Origin(name, scratch / "download", progress)
    config = source.read(CONFIG, {})
    role: Role = "judge" if label_positions(config) else "embedder"
    check_role(name, role, wanted)  # before the weights are fetched
    source.check_supported()
    model = Model(name, role=role) if role == "judge" else _embedder(source)
    Variants(source, role, partial(_try, model, config), scratch, progress).install(folder)
    shutil.rmtree(scratch, ignore_errors=True)
    if role == "judge":
        identity = _digest(folder) + str(label_positions(config)).encode()
        english_only = _is_english_only(LocalJudge(folder).network, config, _LARGEST_ENGLISH_JUDGE)
        key = hashlib.sha256(identity).hexdigest()[:16]
        return replace(model, key=key, english_only=english_only)
    embedder = LocalEmbedder(folder, model.pooling)
    english_only = _is_english_only(embedder.network, config, _SMALL_VOCABULARY)
    return _measured(replace(model, english_only=english_only), embedder, _digest(folder))


def _embedder(source: Origin) -> Model:
    prompts = source.read("config_sentence_transformers.json", {}).get("prompts") or {}
    if re.search(r"\be5-(small|base|large)", source.name):
        given = {name: prefix for name, prefix in prompts.items() if prefix}
        prompts = {"query": "query: ", "document": "passage: "} | given
    return Model(
        source.name,
        pooling=_pooling(source.read("1_Pooling/config.json", {})),
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )


def _try(model: Model, config: dict[str, Any], folder: Path, original: Trial | None) -> Trial:
    """Put the probes to the network in a folder."""
    if model.role == "judge":
        write_json(folder / CONFIG, config)
        judge = LocalJudge(folder)
        return try_judge(judge, _languages(judge.network, config), original)
    embedder = LocalEmbedder(folder, model.pooling)
    return try_embedder(embedder, model, _languages(embedder.network, config), original)


def _digest(folder: Path) -> bytes:
    with open(folder / NETWORK, "rb") as network:
        return hashlib.file_digest(network, "sha256").digest()


def _is_english_only(network: Network, config: dict[str, Any], largest_vocabulary: int) -> bool:
    return _knows_english(network) and config.get("vocab_size", 0) < largest_vocabulary


def _languages(network: Network, config: dict[str, Any]) -> Languages:
    if config.get("vocab_size", 0) >= _MULTILINGUAL_VOCABULARY:
        return "many"
    return "english" if _knows_english(network) else "unknown"


def _knows_english(network: Network) -> bool:
    return network.count_tokens(_PLAIN_ENGLISH) <= len(_PLAIN_ENGLISH.split()) + 2


def _pooling(config: dict[str, object]) -> Pooling:
    if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
        return "first"
    is_last = config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken"
    return "last" if is_last else "mean"


def _measured(model: Model, embedder: Embedder, identity: bytes) -> Model:
    """Add a model's key, dimensions and `unrelated` floor. Some call everything 0.8 alike."""
    vectors = embedder.embed([model.passage_prefix + text for text in _UNRELATED])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    unrelated = float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
    dimensions = vectors.shape[1]
    key = hashlib.sha256(identity + f"{model.pooling} {dimensions}".encode()).hexdigest()[:16]
    return replace(model, key=key, dimensions=dimensions, unrelated=min(max(unrelated, 0), 0.95))

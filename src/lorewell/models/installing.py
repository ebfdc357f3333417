"""Preparing a model for use: fetching it, trying it, and noting how it behaves."""

import hashlib
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from lorewell.models.endpoint import EndpointEmbedder
from lorewell.models.fetching import Origin
from lorewell.models.judging import LocalJudge, label_positions
from lorewell.models.local import CONFIG, NETWORK, LocalEmbedder, Network
from lorewell.models.model import Embedder, Model, Pooling, Role, check_role, is_endpoint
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
# An endpoint doesn't show its vocabulary, so only its name can tell.
_ENGLISH_NAMES = re.compile(r"all-minilm|all-mpnet|[-_]en\b|english", re.IGNORECASE)


def install(name: str, folder: Path, wanted: Role | None = "embedder") -> Model:
    """Fill an empty folder with all that the model needs."""
    if is_endpoint(name):
        check_role(name, "embedder", wanted)
        model = Model(name, english_only=bool(_ENGLISH_NAMES.search(name.partition("#")[2])))
        return _measured(model, EndpointEmbedder(name), name.encode())
    source = Origin(name, folder / "download")
    role: Role = "judge" if label_positions(source.read(CONFIG, {})) else "embedder"
    check_role(name, role, wanted)  # before the weights are fetched
    source.install(folder, role)
    model = (_judge if role == "judge" else _embedder)(name, folder, source)
    shutil.rmtree(folder / "download", ignore_errors=True)
    return model


def _judge(name: str, folder: Path, source: Origin) -> Model:
    config = source.read(CONFIG, {})
    write_json(folder / CONFIG, config)
    judge = LocalJudge(folder)
    judge.weigh(*_UNRELATED[:2])  # one that doesn't run is refused now, not at the first fact
    key = hashlib.sha256(_digest(folder) + str(label_positions(config)).encode()).hexdigest()[:16]
    english_only = _is_english_only(judge.network, source, _LARGEST_ENGLISH_JUDGE)
    return Model(name, key, english_only=english_only, role="judge")


def _embedder(name: str, folder: Path, source: Origin) -> Model:
    prompts = source.read("config_sentence_transformers.json", {}).get("prompts") or {}
    if re.search(r"\be5-(small|base|large)", name):
        prompts = {"query": "query: ", "document": "passage: "} | {
            k: v for k, v in prompts.items() if v
        }
    pooling = _pooling(source.read("1_Pooling/config.json", {}))
    embedder = LocalEmbedder(folder, pooling)
    model = Model(
        name,
        english_only=_is_english_only(embedder.network, source, _SMALL_VOCABULARY),
        pooling=pooling,
        query_prefix=prompts.get("query") or "",
        passage_prefix=prompts.get("document") or prompts.get("passage") or "",
    )
    return _measured(model, embedder, _digest(folder))


def _digest(folder: Path) -> bytes:
    with open(folder / NETWORK, "rb") as network:
        return hashlib.file_digest(network, "sha256").digest()


def _is_english_only(network: Network, source: Origin, largest_vocabulary: int) -> bool:
    knows_english = network.count_tokens(_PLAIN_ENGLISH) <= len(_PLAIN_ENGLISH.split()) + 2
    return knows_english and source.read(CONFIG, {}).get("vocab_size", 0) < largest_vocabulary


def _pooling(config: dict[str, object]) -> Pooling:
    if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
        return "first"
    is_last = config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken"
    return "last" if is_last else "mean"


def _measured(model: Model, embedder: Embedder, identity: bytes) -> Model:
    """Some models call everything 0.8 alike, so similarities are taken relative to that floor."""
    vectors = embedder.embed([model.passage_prefix + text for text in _UNRELATED])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    unrelated = float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
    dimensions = vectors.shape[1]
    key = hashlib.sha256(identity + f"{model.pooling} {dimensions}".encode()).hexdigest()[:16]
    return replace(model, key=key, dimensions=dimensions, unrelated=min(max(unrelated, 0), 0.95))

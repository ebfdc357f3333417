"""Any number of vectors that are spread as real ones are, and real questions to ask of them.

Embedding a million passages takes hours. So the sentences of SciFact and XQuAD and the turns of
LoCoMo are embedded, and each further vector blends one of those with one of its nearest, plus
noise that has their covariance.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from quality import TUNING_CONVERSATIONS

from lorewell.models.model import Embedder, Vectors

_NEIGHBOURS = 50
_BLEND = 0.5
_NOISE = 0.6
_BLOCK = 2000
_QUESTIONS_OF_A_SET = 100


def real_vectors(data: Path, work: Path, embedder: Embedder) -> Vectors:
    """The vectors of the real texts, which are kept in `work`."""
    file = work / "real.npy"
    if not file.exists():
        prose = [*_texts(data / "scifact/corpus.jsonl"), *_texts(data / "xquad/en/corpus.jsonl")]
        texts = [part for text in prose for part in re.split(r"(?<=[.?!]) +(?=[A-Z])", text)]
        texts += _texts(data / "locomo/turn/corpus.jsonl")
        np.save(file, _unit(embedder.embed(list(dict.fromkeys(texts)))))
    return np.load(file)


def questions(data: Path, split: str, embedder: Embedder) -> Vectors:
    """The vectors of real questions. The splits `tuning` and `test` share none."""
    is_tuning = split == "tuning"
    talk = _records(data / "locomo/turn/queries.jsonl")
    sets = [
        _texts(data / f"scifact/queries{'-train' if is_tuning else ''}.jsonl"),
        [q["text"] for q in talk if q["_id"].startswith(TUNING_CONVERSATIONS) == is_tuning],
        _texts(data / "xquad/en/queries.jsonl")[slice(300) if is_tuning else slice(300, None)],
    ]
    chosen = [text for each in sets for text in random.Random(0).sample(each, _QUESTIONS_OF_A_SET)]
    return _unit(embedder.embed(chosen))


def derived(real: Vectors, count: int, seed: int) -> Iterator[Vectors]:
    """So many new vectors, in blocks."""
    rng = np.random.default_rng(seed)
    centred = real - real.mean(axis=0)
    spreads, axes = np.linalg.eigh(np.cov(centred.T))
    colour = (axes * np.sqrt(spreads.clip(0))).T.astype(np.float32)
    nearest = np.concatenate(
        [
            np.argpartition(-block @ real.T, _NEIGHBOURS)[:, :_NEIGHBOURS].copy()
            for block in np.array_split(real, len(real) // _BLOCK + 1)
        ]
    )
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        chosen = rng.integers(len(real), size=size)
        partners = nearest[chosen, rng.integers(_NEIGHBOURS, size=size)]
        noise = rng.standard_normal((size, real.shape[1]), dtype=np.float32) @ colour
        yield _unit(real[chosen] + _BLEND * centred[partners] + _NOISE * noise)


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _texts(file: Path) -> list[str]:
    return [record["text"] for record in _records(file)]


def _records(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))

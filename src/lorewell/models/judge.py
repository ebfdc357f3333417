"""A cross-encoder for natural language inference, on ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np

from lorewell.models.local import CONFIG, Network
from lorewell.models.model import Judgement
from lorewell.store.files import read_json

_MOST_TOKENS = 512


class LocalJudge:
    def __init__(self, folder: Path):
        config = read_json(folder / CONFIG, {})
        self._most_tokens = min(config.get("max_position_embeddings") or _MOST_TOKENS, _MOST_TOKENS)
        self.network = Network(folder, self._most_tokens)
        labels = label_positions(config)
        if labels is None:
            raise self.network.failure(ValueError(f"its {CONFIG} doesn't name the labels"))
        self._entails, self._contradicts = labels

    def weigh(self, premise: str, hypothesis: str) -> Judgement:
        logits, tokens = self.network.run(self.network.outputs[0], premise, hypothesis)
        odds = np.exp(logits - logits.max())
        shares = odds / odds.sum()
        return Judgement(
            entails=float(shares[self._entails]),
            contradicts=float(shares[self._contradicts]),
            truncated=tokens >= self._most_tokens,
        )


def label_positions(config: dict[str, Any]) -> tuple[int, int] | None:
    """Where entailment and contradiction are among the outputs. Models differ in their order."""
    labels = config.get("id2label")
    if not isinstance(labels, dict):
        return None
    found = {str(label).lower()[:6]: int(at) for at, label in labels.items() if at.isdecimal()}
    return (found["entail"], found["contra"]) if {"entail", "contra"} <= found.keys() else None

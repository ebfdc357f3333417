"""A few plain questions that a sound model gets right, and a damaged one doesn't.

Quantising can ruin a network that still loads and runs. The texts are model-labelled.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lorewell.models.model import Embedder, Judge, Model, Vectors

Languages = Literal["english", "many", "unknown"]

# A query, and the passage that it should find among the others.
_ENGLISH_SEARCHES = [
    ("How do I cook lentils?", "Rinse the lentils and simmer them with a bay leaf."),
    ("Why does my program not compile?", "The compiler rejects the source code with a type error."),
    ("Are bank loans more expensive now?", "The bank raised interest rates on loans again."),
    ("Classical music for the violin", "Her second violin sonata was never performed."),
    ("How does a glacier shape a valley?", "Glaciers carve valleys with steep sides."),
    ("A football goalkeeper's red card", "The goalkeeper was sent off before half time."),
]
# Much the same queries in other languages.
_FOREIGN_QUERIES = [
    "Wie koche ich Bohnen und Linsen?",
    "Meu programa não compila.",
    "银行贷款越来越贵了。",
    "Произведение классической музыки для скрипки",
    "氷河が山の谷を削る。",
    "Een rode kaart voor de keeper bij het voetbal",
]
# A premise, what it entails, and what it contradicts.
_ENGLISH_INFERENCES = [
    ("A man is sleeping on the sofa.", "A person is asleep.", "The man is running outside."),
    ("The shop opens at nine every day.", "The shop opens daily.", "The shop never opens."),
    ("The API supports XML and JSON.", "The API supports XML.", "The API does not support XML."),
    ("Anna bought a red car.", "Anna bought a car.", "Anna did not buy a car."),
    ("All of the tests passed.", "The tests passed.", "All of the tests failed."),
    ("Two dogs are playing in the snow.", "Animals are playing.", "No dog is playing."),
]
_FOREIGN_INFERENCES = [
    ("Anna hat ein rotes Auto gekauft.", "Anna hat ein Auto gekauft.", "Anna kaufte kein Auto."),
    ("Todos os testes passaram ontem.", "Os testes passaram.", "Todos os testes falharam."),
    ("Twee honden spelen in de sneeuw.", "Er spelen dieren.", "Er speelt geen hond."),
    ("男性がソファで寝ている。", "人が寝ている。", "男性は外を走っている。"),
    ("Иван купил новый дом.", "Иван купил дом.", "Иван не покупал дом."),
    ("The API supports XML and JSON.", "该接口支持XML。", "该接口不支持XML。"),
]
_SEARCH_MARGIN = 0.05  # of the room above the cosine of unrelated texts
_SURE = 0.5
_MISSES_ALLOWED = 1  # in each group, since a small model has its blind spots
_LEAST_COSINE = 0.97
_MOST_DRIFT = 0.05


@dataclass(frozen=True)
class Trial:
    """What a network answered, one row a probe, and what is wrong with that."""

    answers: Vectors
    fault: str | None


def try_embedder(
    embedder: Embedder, model: Model, languages: Languages, original: Trial | None = None
) -> Trial:
    """Check that queries find their passages, and that vectors are near the `original` ones."""
    queries, passages = zip(*_ENGLISH_SEARCHES, strict=True)
    texts = [model.passage_prefix + text for text in passages]
    texts += [model.query_prefix + text for text in queries]
    if languages != "english":
        texts += [model.query_prefix + text for text in _FOREIGN_QUERIES]
    vectors = embedder.embed(texts)
    if fault := _senseless(vectors):
        return Trial(vectors, fault)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    targets, *groups = np.split(vectors, len(texts) // len(passages))
    for where, group in zip(_groups_for(languages), groups, strict=False):
        if fault := _too_few(_margins(group @ targets.T) >= _SEARCH_MARGIN, f"searches {where}"):
            return Trial(vectors, fault)
    if original and (cosine := (vectors * original.answers).sum(axis=1).mean()) < _LEAST_COSINE:
        fault = f"its vectors have a cosine of only {cosine:.2f} with those at full precision"
    return Trial(vectors, fault)


def try_judge(judge: Judge, languages: Languages, original: Trial | None = None) -> Trial:
    """Check plain entailments and contradictions, and that odds are near the `original` ones."""
    inferences = _ENGLISH_INFERENCES + (_FOREIGN_INFERENCES if languages != "english" else [])
    judgements = [judge.weigh(premise, each) for premise, *others in inferences for each in others]
    odds = np.array([(each.entails, each.contradicts) for each in judgements], dtype=np.float32)
    if fault := _senseless(odds):
        return Trial(odds, fault)
    is_right = np.stack([odds[::2, 0], odds[1::2, 1]], axis=1).ravel() > _SURE
    groups = np.split(is_right, len(inferences) // len(_ENGLISH_INFERENCES))
    for where, group in zip(_groups_for(languages), groups, strict=False):
        if fault := _too_few(group, f"inferences {where}"):
            return Trial(odds, fault)
    if original and (drift := np.abs(odds - original.answers).max(axis=1).mean()) > _MOST_DRIFT:
        fault = f"its probabilities are {drift:.2f} away from those at full precision"
    return Trial(odds, fault)


def _groups_for(languages: Languages) -> list[str]:
    """The groups of probes that a model must pass: none, if its language is unknown."""
    english, foreign = "in English", "across languages"
    return {"english": [english], "many": [english, foreign], "unknown": []}[languages]


def _senseless(answers: Vectors) -> str | None:
    if not np.isfinite(answers).all():
        return "its output is not a number"
    return "it gives every text the same answer" if np.allclose(answers, answers[0]) else None


def _margins(cosines: Vectors) -> Vectors:
    """How far each query's own passage is ahead of the best other one."""
    is_own = np.eye(len(cosines), dtype=bool)
    lead = cosines[is_own] - np.where(is_own, -1, cosines).max(axis=1)
    return np.asarray(lead / max(1 - cosines[~is_own].mean(), 1e-3))


def _too_few(is_right: "np.ndarray[tuple[int, ...], np.dtype[np.bool]]", what: str) -> str | None:
    right, total = int(is_right.sum()), len(is_right)
    is_enough = right >= total - _MISSES_ALLOWED
    return None if is_enough else f"it got only {right} of {total} plain {what} right"

"""What is known about an installed model, without loading it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from lorewell.errors import LorewellError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"  # in quotes, so that importing it doesn't load numpy
NO_MODEL = "none"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
Pooling = Literal["mean", "first", "last"]
Role = Literal["embedder", "judge"]


class ModelError(LorewellError):
    """A model can't be fetched, converted or run."""

    code = "model_unavailable"


@dataclass(frozen=True)
class Model:
    name: str
    key: str = ""  # the same for two models only if they give the same results
    dimensions: int = 0
    english_only: bool = False
    unrelated: float = 0.0  # the cosine of texts that have nothing in common
    pooling: Pooling = "mean"
    query_prefix: str = ""
    passage_prefix: str = ""
    role: Role = "embedder"

    @property
    def is_endpoint(self) -> bool:
        return is_endpoint(self.name)


class Embedder(Protocol):
    def embed(self, texts: list[str]) -> Vectors:
        """Return one vector a text, not normalised. Threads may call this at once."""


@dataclass(frozen=True)
class Judgement:
    """The probabilities that a premise entails, and that it contradicts, a hypothesis."""

    entails: float
    contradicts: float
    truncated: bool = False  # the texts were too long to be read to their ends


class Judge(Protocol):
    def weigh(self, premise: str, hypothesis: str) -> Judgement:
        """Judge a pair in one forward pass. Threads may call this at once."""


def check_role(name: str, role: Role, wanted: Role | None) -> None:
    """Raise `ModelError` if a model is not of the wanted role."""
    if wanted == "embedder" and role == "judge":
        raise ModelError(
            f"{name} is a judge, and makes no embeddings.",
            f"Choose an embedding model; `lorewell models judge {name}` makes this one the judge.",
            code="wrong_model_role",
        )
    if wanted == "judge" and role == "embedder":
        raise ModelError(
            f"{name} can't be the judge: it has no labels for entailment and contradiction.",
            "Choose an NLI cross-encoder by hub name or folder; `lorewell models` lists one.",
            code="wrong_model_role",
        )


def is_endpoint(name: str) -> bool:
    """Whether a model's name is the address of a server."""
    return name.startswith(("http://", "https://"))

"""The forms of a stored vector: its record, its sign bits, and the ids that it is found by."""

import hashlib
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lorewell.models.model import Model, ModelError

if TYPE_CHECKING:
    from lorewell.models.model import Vectors

Records: TypeAlias = NDArray[Any]
Numbers: TypeAlias = NDArray[np.int64]
HASH_BYTES = 16
# A passage's id is its note's row, shifted by this, plus its number in the note.
ROW_SHIFT = 24


def record_type(model: Model) -> "np.dtype[Any]":
    """How one vector is stored: its int8 values and their scale."""
    return np.dtype([("values", np.int8, model.dimensions), ("scale", "<f4")])


def quantise(model: Model, vectors: "Vectors") -> Records:
    """Round vectors to int8, so that `values` times `scale` has length one."""
    if vectors.shape[1] != model.dimensions:
        raise ModelError(
            f"{model.name} now gives {vectors.shape[1]} dimensions instead of {model.dimensions}.",
            "Take it up afresh with `lorewell models pull`.",
        )
    values = np.rint(vectors * 127 / (np.abs(vectors).max(axis=1, keepdims=True) + 1e-12))
    records = np.empty(len(vectors), record_type(model))
    records["values"] = values
    records["scale"] = 1 / (np.linalg.norm(values, axis=1) + 1e-12)
    return records


def vectors_of(records: Records) -> "Vectors":
    """The vectors that records stand for, each of length one."""
    return np.asarray(records["values"] * records["scale"][:, None])


def sign_words(dimensions: int) -> int:
    """How many 64-bit words hold a vector's signs."""
    return -(-dimensions // 64)


def signs_of(vectors: "Vectors", centre: "Vectors") -> NDArray[np.uint64]:
    """A bit for each value. Signs tell vectors apart only once what all share is taken away."""
    bits = np.zeros((len(vectors), 64 * sign_words(len(centre))), np.bool_)
    bits[:, : len(centre)] = vectors > centre
    return np.packbits(bits, axis=1).view(np.uint64)


def text_hash(text: str) -> bytes:
    """What a text's vector is kept under, here and in the shared database."""
    return hashlib.sha256(text.encode()).digest()[:HASH_BYTES]


def runs(starts: Numbers, counts: Numbers) -> Numbers:
    """So many consecutive numbers from each start, in one array."""
    before = np.cumsum(counts) - counts
    return np.asarray(np.repeat(starts - before, counts) + np.arange(counts.sum()), np.int64)


def widen(array: NDArray[Any], size: int) -> None:
    """Make room for `size` items, in place so that no second copy is held. New ones are zero."""
    if size > len(array):
        array.resize(size * 9 // 8, refcheck=False)  # no view of these arrays outlives a call

"""Snowball's stemmers: compiled, or in pure Python where PyStemmer has no wheels."""

from importlib import import_module
from typing import Any

try:
    import Stemmer
except ImportError:
    Stemmer = None


def new_stemmer(language: str) -> Any:
    """An object with `stemWord`, for one thread at a time."""
    if Stemmer:
        return Stemmer.Stemmer(language, 0)
    return import_module("snowballstemmer").stemmer(language)


def stemmers_version() -> str:
    """The stemmers' version, which an index records, since stems may differ by it."""
    if Stemmer:
        return str(Stemmer.version())
    return f"python {import_module('importlib.metadata').version('snowballstemmer')}"

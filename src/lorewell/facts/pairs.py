"""A disagreement between two claims, and how it is named."""

import hashlib
import shlex
from dataclasses import dataclass
from typing import Literal

from lorewell.notes.claims import claim_key
from lorewell.wiki.wiki import Wiki

Kind = Literal["fact", "review", "sentences", "page", "sync"]


@dataclass(frozen=True)
class Side:
    id: str
    text: str
    line: int | None = None


@dataclass(frozen=True)
class Disagreement:
    """One entry of the inbox. `settle` is the command that resolves it."""

    id: str
    kind: Kind
    sides: list[Side]
    reason: str
    settle: str


def disagreement(
    wiki: Wiki, kind: Kind, sides: list[Side], reason: str, newer: Side | None = None
) -> Disagreement:
    """Make an entry. Its id ignores the sides' order, and changes when either is rewritten."""
    parts = sorted(f"{side.id}\0{claim_key(side.text)}" for side in sides)
    name = hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]
    keep = "1" if len(sides) == 2 else "both"
    if len({side.id for side in sides}) == 2:
        keep = shlex.quote((newer or sides[0]).id)
    call = f"lorewell resolve {wiki.meaning.reference} {name} --keep {keep}"
    return Disagreement(name, kind, sides, reason, call)

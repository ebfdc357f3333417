"""Single settings in a host's file, such as the tools that it may run without asking."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from lorewell.hosts.parts import FileDraft, syntax_of

Approvals = Literal["usual", "all", "none"]
Address = tuple[str, ...]

_READING = ("context", "search", "read", "inspect")
_OTHERS = ("write", "edit", "move", "delete", "undo", "create_base", "ingest", "job")
# `learn` and `append` only add, and can be undone.
ALLOWED: dict[Approvals, tuple[str, ...]] = {
    "usual": (*_READING, "learn", "append"),
    "all": (*_READING, "learn", "append", *_OTHERS),
    "none": (),
}


@dataclass(frozen=True)
class Value:
    """A key's value, or with `is_item` a member of the list at that key."""

    address: Address
    value: Any
    is_item: bool = False
    is_wanted: bool = True
    tool: str = ""  # the one that it allows, if it is an approval

    @property
    def name(self) -> str:
        return ".".join((*self.address, *[self.value] * self.is_item))


@dataclass(frozen=True)
class Values:
    """What the user has set stays. With no receipt, a value that is like ours counts as ours."""

    path: Path
    what: str
    values: list[Value]

    def add(self, draft: FileDraft) -> None:
        is_first, document = "added" not in draft.memo, self._load(draft)
        added = draft.memo.setdefault("added", [])
        had = draft.memo.setdefault("had", [])
        for each in self.values:
            if is_first:
                had += [list(a) for a in _above(each) if _at(document, a) is not None]
            if each.is_wanted and self._put(draft, each) and each.name not in added:
                added.append(each.name)
        self._take_out(draft, [v for v in self.values if not v.is_wanted and v.name in added])

    def remove(self, draft: FileDraft) -> None:
        guessed = [] if draft.has_receipt else [each.name for each in self.values]
        added = draft.memo.get("added", guessed)
        self._take_out(draft, [each for each in self.values if each.name in added])

    def held_in(self, text: str) -> list[Value]:
        """Those that are wanted, and that the user has not set otherwise."""
        document = syntax_of(self.path).load(text)
        return [each for each in self.values if each.is_wanted and _holds(document, each)]

    def _put(self, draft: FileDraft, each: Value) -> bool:
        document = self._load(draft)
        old = _at(document, each.address)
        tables = (_at(document, each.address[:end]) for end in range(1, len(each.address)))
        fits = all(isinstance(table, dict | None) for table in tables)
        if not fits or (each.is_item and not isinstance(old, list | None)):
            draft.kept = f"its {each.address[0]} setting leaves no place for {self.what}"
            return False
        if (each.value in (old or [])) if each.is_item else old is not None:
            return False
        address = (*each.address, len(old or [])) if each.is_item else each.address
        draft.text = syntax_of(self.path).put(draft.text, address, each.value, draft.newline)
        return True

    def _take_out(self, draft: FileDraft, values: list[Value]) -> None:
        syntax = syntax_of(self.path)
        for each in reversed(values):
            old = _at(self._load(draft), each.address)
            if each.is_item and isinstance(old, list) and each.value in old:
                draft.text = syntax.delete(draft.text, (*each.address, old.index(each.value)))
            elif old == each.value:
                draft.text = syntax.delete(draft.text, each.address)
            else:
                continue
            if each.name in draft.memo.get("added", []):
                draft.memo["added"].remove(each.name)
            for address in reversed(_above(each)):
                is_ours = list(address) not in draft.memo.get("had", [])
                if is_ours and _at(self._load(draft), address) in ({}, []):
                    draft.text = syntax.delete(draft.text, address, if_empty=True)

    def _load(self, draft: FileDraft) -> dict[str, Any]:
        return dict(syntax_of(self.path).load(draft.text))


def _holds(document: Any, each: Value) -> bool:
    found = _at(document, each.address)
    if each.is_item:
        return isinstance(found, list) and each.value in found
    if isinstance(found, dict) and isinstance(each.value, dict):
        return each.value.items() <= found.items()
    return bool(found == each.value)


def _above(each: Value) -> list[Address]:
    """The tables, and the list, that hold a value. The outermost comes first."""
    return [each.address[:end] for end in range(1, len(each.address) + each.is_item)]


def _at(document: Any, address: Address) -> Any:
    for key in address:
        document = document.get(key) if isinstance(document, dict) else None
    return document

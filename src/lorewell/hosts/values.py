"""Single settings in a host's file, such as the tools that it may run without asking."""

from dataclasses import dataclass
from typing import Any, Literal

from lorewell.hosts.parts import FileDraft, Part, syntax_of, value_at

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
        """What a receipt calls it."""
        return ".".join((*self.address, self.value) if self.is_item else self.address)


@dataclass(frozen=True)
class Values(Part):
    """A part of single settings. The user's stay; with no receipt, one like ours is ours."""

    values: list[Value]

    def add(self, draft: FileDraft) -> None:
        is_first, document = "added" not in draft.memo, draft.load()
        added = draft.memo.setdefault("added", [])
        had = draft.memo.setdefault("had", [])
        for each in self.values:
            if is_first:
                had += [list(a) for a in _above(each) if value_at(document, *a) is not None]
            if each.is_wanted and self._put(draft, each) and each.name not in added:
                added.append(each.name)
        self._take_out(draft, [v for v in self.values if not v.is_wanted and v.name in added])

    def remove(self, draft: FileDraft) -> None:
        guessed = [] if draft.has_receipt else [each.name for each in self.values]
        added = draft.memo.get("added", guessed)
        self._take_out(draft, [each for each in self.values if each.name in added])

    def held_in(self, text: str) -> list[Value]:
        """The wanted values that a file's text has. The user may have set some otherwise."""
        document = syntax_of(self.path).load(text)
        return [each for each in self.values if each.is_wanted and _holds(document, each)]

    def _put(self, draft: FileDraft, each: Value) -> bool:
        """Add a value, unless the user has set it or there is no place. Returns whether it did."""
        document = draft.load()
        old = value_at(document, *each.address)
        tables = (value_at(document, *each.address[:end]) for end in range(1, len(each.address)))
        fits = all(isinstance(table, dict | None) for table in tables)
        if not fits or (each.is_item and not isinstance(old, list | None)):
            draft.kept = f"its {each.address[0]} setting leaves no place for {self.what}"
            return False
        if (each.value in (old or [])) if each.is_item else old is not None:
            return False
        address = (*each.address, len(old or [])) if each.is_item else each.address
        draft.put(address, each.value)
        return True

    def _take_out(self, draft: FileDraft, values: list[Value]) -> None:
        for each in reversed(values):
            old = value_at(draft.load(), *each.address)
            if each.is_item and isinstance(old, list) and each.value in old:
                draft.delete((*each.address, old.index(each.value)))
            elif old == each.value:
                draft.delete(each.address)
            else:
                continue
            if each.name in draft.memo.get("added", []):
                draft.memo["added"].remove(each.name)
            for address in reversed(_above(each)):
                is_ours = list(address) not in draft.memo.get("had", [])
                if is_ours and value_at(draft.load(), *address) in ({}, []):
                    draft.delete(address, if_empty=True)


def _holds(document: Any, each: Value) -> bool:
    found = value_at(document, *each.address)
    if each.is_item:
        return isinstance(found, list) and each.value in found
    if isinstance(found, dict) and isinstance(each.value, dict):
        return each.value.items() <= found.items()
    return bool(found == each.value)


def _above(each: Value) -> list[Address]:
    """The tables, and the list, that hold a value. The outermost comes first."""
    tables = [each.address[:end] for end in range(1, len(each.address))]
    return [*tables, each.address] if each.is_item else tables

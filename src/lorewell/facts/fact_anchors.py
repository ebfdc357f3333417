"""Keeping a fact's anchors in step with its refs to code."""

from collections.abc import Collection

from lorewell.anchors.anchor_checks import CodeChecker
from lorewell.anchors.refs import KEY, Anchor, stored_anchors
from lorewell.facts.staged_facts import Staging


def anchor_refs(staging: Staging, path: str, refs: list[str]) -> None:
    """Record what these refs cite now, and forget the anchors of refs that the fact has lost."""
    anchors = stored_anchors(staging.note(path))
    if code := staging.code:
        for ref in refs:
            if fresh := code.anchor(ref):
                anchors = _with_anchor(code, anchors, fresh)
            elif code.has_file(ref):
                notice = f"{ref} names nothing in that file, so it won't be checked."
                staging.notices.append(notice)
    _store(staging, path, anchors)


def anchors_to_carry(staging: Staging, path: str) -> list[Anchor]:
    """A fact's anchors, with those that history gives its other refs."""
    note = staging.note(path)
    if staging.code is None:
        return stored_anchors(note)
    refs = staging.fact(path).refs
    return [anchor for ref in refs for anchor in staging.code.anchors_of(path, note, ref)]


def add_anchors(staging: Staging, path: str, anchors: list[Anchor]) -> None:
    """Take over another fact's anchors. Nobody has looked at the code, so any mark stays."""
    own = stored_anchors(staging.note(path))
    known = {anchor.ref for anchor in own}
    _store(staging, path, own + [anchor for anchor in anchors if anchor.ref not in known])


def reanchor(staging: Staging, path: str, before: list[Anchor], named: Collection[str]) -> None:
    """Accept the code as it is now. Refs follow what has moved, and those to what is gone go.

    `before` has the anchors that the fact had, and `named` the refs that the caller has just given.
    """
    code = staging.code
    if code is None:
        return
    refs: list[str] = []
    anchors = stored_anchors(staging.note(path))
    for ref in staging.fact(path).refs:
        old = [anchor for anchor in before if anchor.ref == ref]
        ours = next((anchor for anchor in old if code.can_check(anchor)), None)
        found = code.follow(ours) if ours else []
        if not found and (not old or ref in named) and (fresh := code.anchor(ref)):
            found = [fresh]
        if ours and not found:
            staging.notices.append(f"The code of {ref} is gone, so that ref was dropped.")
            continue
        if old and not found:
            notice = f"{ref} can't be checked from this project, and stays as it was."
            staging.notices.append(notice)
        refs += [anchor.ref for anchor in found] or [ref]
        for anchor in found:
            anchors = _with_anchor(code, anchors, anchor)
    if refs != staging.fact(path).refs:
        staging.set(path, refs=list(dict.fromkeys(refs)))
    _store(staging, path, anchors)


def _with_anchor(code: CodeChecker, anchors: list[Anchor], new: Anchor) -> list[Anchor]:
    """Put a new anchor in place of this project's for its ref, unless they record the same code."""
    replaced = [old for old in anchors if old.ref == new.ref and code.can_check(old)]
    if [old.parts for old in replaced] == [new.parts]:
        return anchors
    return [*(old for old in anchors if old not in replaced), new]


def _store(staging: Staging, path: str, anchors: list[Anchor]) -> None:
    refs = staging.fact(path).refs
    kept = [anchor for anchor in anchors if anchor.ref in refs]
    if kept != stored_anchors(staging.note(path)):
        staging.set(path, **{KEY: list(map(str, kept))})

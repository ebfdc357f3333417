"""Settling a disagreement: keep one side, keep both, merge them, or give new text."""

import re
from dataclasses import dataclass, field, replace

from lorewell import clock
from lorewell.errors import Conflict, InvalidInput, NotFound, Refused
from lorewell.facts.clashes import settle_clash
from lorewell.facts.drafts import checked_fields
from lorewell.facts.fact_anchors import add_anchors, anchors_to_carry
from lorewell.facts.fact_update import revise
from lorewell.facts.inbox import SETTLED, declared_conflicts, read_inbox
from lorewell.facts.matcher import Matcher
from lorewell.facts.optimistic_write import commit_plan
from lorewell.facts.pairs import Disagreement, Side
from lorewell.facts.retraction import withdraw
from lorewell.facts.staged_facts import Staging
from lorewell.facts.subsumption import fold_into
from lorewell.notes import splice
from lorewell.notes.encoding import LINE_END
from lorewell.notes.note import Note
from lorewell.notes.sentences import find_sentences
from lorewell.wiki import shape
from lorewell.wiki.change_types import Request
from lorewell.wiki.page_write import encode_exactly
from lorewell.wiki.wiki import Wiki

BOTH, MERGE = "both", "merge"
_EMPTIED_ITEM = re.compile(rf"(?:(?<=[\r\n])|\A)[ \t]*(?:[-*+]|\d+[.)])?[ \t]*\0(?:{LINE_END}|\Z)")


@dataclass(frozen=True)
class Resolved:
    conflict: str
    kept: list[str]
    retracted: list[str] = field(default_factory=list)
    stale: list[str] = field(default_factory=list)
    op: str | None = None
    text: str | None = None  # after a merge, the words that the one fact has


def resolve(
    wiki: Wiki, name: str, keep: str | None, text: str | None, request: Request
) -> Resolved:
    """Settle a conflict in one op, either by what to `keep` or by new `text`."""
    if (keep is None) == (text is None) or (text is not None and not text.strip()):
        raise InvalidInput(
            "A conflict is settled either by what to keep or by new text.",
            "Keep 1, 2, a side's id, both or merge; or give the text that is right.",
        )
    if text is not None:
        text = checked_fields({"text": text}, allow_secrets=request.allow_secrets)["text"]
    conflict = _find(wiki, name)
    choice = None if keep is None else _choice(conflict, str(keep))

    def plan(staging: Staging, matcher: Matcher) -> Resolved:
        if conflict.kind in ("fact", "review"):
            return settle_facts(staging, matcher, conflict, choice, text)
        if conflict.kind == "page":
            _settle_page(staging, conflict, choice, text)
        elif conflict.kind == "sync":
            settle_clash(staging, conflict.id, choice.text if isinstance(choice, Side) else text)
        elif choice == BOTH:
            _dismiss(staging, conflict)
        else:
            right = choice.text if isinstance(choice, Side) else text
            done: set[str] = set()
            for side in conflict.sides:
                if side != choice:
                    _replace_sentence(staging, side, None if side.id in done else right)
                    done.add(side.id)
        return Resolved(conflict.id, list(dict.fromkeys(side.id for side in conflict.sides)))

    subject = " and ".join(dict.fromkeys(side.id for side in conflict.sides))
    result, op, _ = commit_plan(wiki, plan, lambda _: request.intent("resolve", subject))
    return replace(result, op=op)


def _find(wiki: Wiki, name: str) -> Disagreement:
    """The open conflict with this id, or the only one that this note is in."""

    def named(conflicts: list[Disagreement]) -> list[Disagreement]:
        return [c for c in conflicts if name == c.id or name in (s.id for s in c.sides)]

    found = named(declared_conflicts(wiki)) or named(read_inbox(wiki).conflicts)
    if len(found) > 1:
        names = ", ".join(conflict.id for conflict in found[:10])
        raise InvalidInput(f"{name} is in several conflicts.", f"Name one of {names}.")
    if not found:
        raise NotFound(
            f"There is no open conflict {name[:80]!r}.",
            "It may have been settled, or one side rewritten. `conflicts` lists the open ones.",
            code="conflict_not_found",
        )
    return found[0]


def _choice(conflict: Disagreement, keep: str) -> Side | str:
    sides = conflict.sides if len(conflict.sides) == 2 else []
    options: dict[str, Side | str] = {str(n): side for n, side in enumerate(sides, 1)}
    if len({side.id for side in sides}) == 2:
        options |= {side.id: side for side in sides}
    options[BOTH] = BOTH
    if conflict.kind == "review":
        options[MERGE] = MERGE
    elif conflict.kind == "fact" and keep == MERGE:
        raise Refused(
            f"{' and '.join(side.id for side in sides)} contradict each other, and a merge would "
            "keep the words of only one. Nothing was changed.",
            "Keep 1 or 2, whichever is right, or both; or give text that replaces the two.",
            code="contradicting_facts",
        )
    if keep not in options:
        raise InvalidInput(
            f"{keep[:80]!r} is not a side of this conflict.",
            f"Keep one of {', '.join(options)}; or give new text.",
        )
    return options[keep]


def settle_facts(
    staging: Staging,
    matcher: Matcher,
    conflict: Disagreement,
    choice: Side | str | None,
    text: str | None,
) -> Resolved:
    """Stage the settling of two facts: keep both, merge them, or let one replace the other."""
    sides = sorted(conflict.sides, key=lambda side: side != choice)
    first, second = paths = [staging.wiki.layout.path_of(side.id) for side in sides]
    for path, side in zip(paths, sides, strict=True):
        if not staging.exists(path) or staging.fact(path).text != side.text:
            raise _changed(side)
    staging.unrelate(first, ("disputed", "review"), only=second)
    kept, gone = [side.id for side in sides]
    if choice == BOTH:
        staging.relate("distinct", first, second)
        return Resolved(conflict.id, [kept, gone])
    if choice == MERGE:
        fold_into(staging, second, first)
        return Resolved(conflict.id, [kept], [gone], text=staging.fact(first).text)
    ours, theirs = staging.fact(first), staging.fact(second)
    anchors = anchors_to_carry(staging, second)
    stale = withdraw(staging, second, f"retracted in favour of `{kept}`", sparing=first)
    staging.set(first, supersedes=[*ours.supersedes, gone])
    if text is not None:
        # The new text answers both, so it rests on the evidence of both.
        lists = {
            name: list(dict.fromkeys([*getattr(ours, name), *getattr(theirs, name)]))
            for name in ("refs", "domains", "entities")
        }
        staging.set(first, refs=lists.pop("refs"))
        add_anchors(staging, first, anchors)
        revise(staging, matcher, first, {"text": text, **lists})
    return Resolved(conflict.id, [kept], [gone], stale)


def _settle_page(
    staging: Staging, conflict: Disagreement, choice: Side | str | None, text: str | None
) -> None:
    (side,) = conflict.sides
    path = staging.wiki.layout.path_of(side.id)
    if not staging.exists(path):
        raise _changed(side)
    note = staging.note(path)
    if text:
        note = splice.append(note, f"\n## Resolution, {clock.today()}\n\n{text}")
    if side.line is None:
        note = splice.set_meta(note, "status", "resolved")
    else:  # a callout is somebody's own text, so it stays
        _dismiss(staging, conflict)
    if note != staging.note(path):
        data = encode_exactly(shape.touch(staging.wiki.layout, note), path)
        staging.transaction.write(path, data)


def _replace_sentence(staging: Staging, side: Side, text: str | None) -> None:
    """Put `text` in place of a side's sentence, or only remove that if the page has the text."""
    path = staging.wiki.layout.path_of(side.id)
    note = staging.note(path)
    sentences = find_sentences(note.cleaned())
    # The same words in a code sample, a quotation or a longer sentence are left alone.
    lines = {each.line for each in sentences if each.written == side.text}
    pattern = LINE_END.join(map(re.escape, side.text.split("\n")))
    spans = [m.span() for m in re.finditer(pattern, note.shown) if note.line_at(m.start()) in lines]
    if not spans:
        raise _changed(side)
    if text == side.text:
        return
    if text and all(each.written != text for each in sentences):
        note = splice.replace_spans(note, [(*span, note.form.adapt(text)) for span in spans])
    else:
        marked = splice.replace_spans(note, [(*span, "\0") for span in spans]).text
        note = Note(re.sub(r" \0|\0 ?", "", _EMPTIED_ITEM.sub("", marked)), note.form)
    staging.transaction.write(path, encode_exactly(shape.touch(staging.wiki.layout, note), path))


def _dismiss(staging: Staging, conflict: Disagreement) -> None:
    path = staging.wiki.layout.conflicts + SETTLED
    note = splice.append_lines(staging.note(path), conflict.id)
    staging.transaction.write(path, note.form.encode(note.text), is_append=True)


def _changed(side: Side) -> Conflict:
    return Conflict(
        f"{side.id} has changed since the conflict was listed. Nothing was changed.",
        "Look at `conflicts` again.",
    )

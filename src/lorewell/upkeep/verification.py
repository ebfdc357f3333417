"""Stamping `verified:` on the pages whose quotations all hold."""

from collections.abc import Sequence
from dataclasses import dataclass

from lorewell import clock
from lorewell.notes import splice
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.note import Note
from lorewell.sources.quotations import Checker
from lorewell.wiki.change_types import Request
from lorewell.wiki.page_write import check_editable, encode_exactly
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Verified:
    verified: list[str]
    failed: dict[str, list[str]]
    op: str | None


def verify(wiki: Wiki, note_ids: Sequence[str], request: Request) -> Verified:
    """Stamp the pages whose quotations hold. With no ids, it checks all that have a citation."""
    with wiki.change() as transaction:
        paths = [wiki.locate(note_id) for note_id in note_ids] or wiki.index.use(
            lambda catalog: sorted(e.path for e in catalog.entries_labelled("mark", ["citation"]))
        )
        marks = wiki.index.use(
            lambda catalog: {path: wiki.index.retractions(catalog).marks(path) for path in paths}
        )
        checker, passed, failed = Checker(wiki.folder), [], {}
        for path in paths:
            check_editable(wiki, path)
            note = transaction.read_note(path)
            stamped = splice.set_meta(note, "verified", clock.today().isoformat())
            reasons = _objections(note.cleaned(), checker)
            reasons += [f"It {mark}." for mark in marks[path]]
            if isinstance(note.get("verified"), list | dict) or not stamped.has("verified"):
                reasons.append("Its frontmatter can't take a plain `verified:` date.")
            if reasons:
                failed[wiki.layout.id_of(path)] = reasons
            else:
                transaction.write(path, encode_exactly(stamped, path))
                passed.append(wiki.layout.id_of(path))
        subject = passed[0] if len(passed) == 1 else f"{len(passed)} pages"
        return Verified(passed, failed, transaction.commit(request.intent("verify", subject)))


def _objections(note: Note, checker: Checker) -> list[str]:
    checks = list(map(checker.check, find_citations(note)))
    reasons = [check.describe() for check in checks if not check.supported]
    reasons += [
        f"Line {mark.line}: {mark.text}" for mark in find_marks(note) if mark.kind != "stub"
    ]
    if not any(check.quote for check in checks):
        reasons.append('It has no quotation to check, such as [^1]: [[sources/alias]] "words".')
    return reasons

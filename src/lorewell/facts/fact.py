"""A fact as callers see it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lorewell.anchors.anchor_checks import CodeChecker
from lorewell.anchors.verdicts import CodeCheck, flags_of
from lorewell.errors import InvalidInput, NotFound
from lorewell.index.fact_labels import topic_of
from lorewell.index.retractions import RESTS_ON_RETRACTED
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.note import Note
from lorewell.notes.provenance import Retraction
from lorewell.notes.statement import Statement, dispute_marks, read_statement
from lorewell.sources.quotations import Checker
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class Fact(Statement):
    id: str
    path: str
    topic: str
    flags: tuple[str, ...]  # such as stale, unsupported, disputed, retracted or gone
    score: float | None = None  # when a query had text
    code: list[CodeCheck] = field(default_factory=list)  # what became of the code that it cites
    retractions: tuple[Retraction, ...] = ()  # of the sources that it rests on
    date: str | None = None  # in a listing: the day of its last change
    version: str | None = None  # in a listing: for a change to expect


def describe(
    wiki: Wiki,
    path: str,
    note: Note,
    score: float | None = None,
    checker: CodeChecker | None = None,
    retractions: Sequence[Retraction] = (),
) -> Fact:
    """Read a fact's file into a `Fact`, with its flags. With `checker`, its code is checked too."""
    note = note.cleaned()
    code = checker.check(path, note) if checker else []
    flags = Checker(wiki.folder).flags(find_marks(note) + dispute_marks(note), find_citations(note))
    if retractions:
        flags = (RESTS_ON_RETRACTED, *flags)
    return Fact(
        **vars(read_statement(note)),
        id=wiki.layout.id_of(path),
        path=wiki.absolute(path),
        topic=topic_of(wiki.layout, path),
        flags=flags + flags_of(code),
        score=score,
        code=code,
        retractions=tuple(retractions),
    )


def locate_fact(wiki: Wiki, fact_id: str) -> str:
    """The path of the fact with this id, whose `facts/` may be left out."""
    path = wiki.find(fact_id)
    if path is None or wiki.layout.kind_of(path) != "fact":
        path = wiki.find(f"facts/{fact_id}") or path
    if path is None:
        raise fact_not_found(wiki, fact_id, " `explain` shows one that was retracted.")
    if (kind := wiki.layout.kind_of(path)) != "fact":
        hint = "`facts` lists the facts' ids. A source's starts with `sources/`."
        raise InvalidInput(f"{fact_id} is a {kind}, not a fact.", hint)
    return path


def fact_not_found(wiki: Wiki, fact_id: str, advice: str = "", when: str = "") -> NotFound:
    """The error for an unknown fact, which suggests those with a like id."""
    alike = [n for n in wiki.similar(fact_id) if wiki.layout.kind_of(wiki.find(n) or "") == "fact"]
    hint = f"Did you mean {' or '.join(map(repr, alike))}?" if alike else "`facts` lists their ids."
    message = f"There is no fact {fact_id[:200]!r}{when}."
    return NotFound(message, hint + advice, code="page_not_found")

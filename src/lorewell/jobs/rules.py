"""The rules that every answer's changes must meet, whatever the job and whatever it was told."""

import re

from lorewell import clock
from lorewell.errors import LorewellError
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.instructions import Override
from lorewell.jobs.model_text import MARKER
from lorewell.notes.links import find_links
from lorewell.notes.marks import find_citations, find_marks
from lorewell.notes.note import Note
from lorewell.notes.reliance import KEPT, TRAIL
from lorewell.notes.secrets import refuse_secrets
from lorewell.notes.tags import find_tags
from lorewell.sources.quotations import Checker
from lorewell.wiki.relinker import staged_resolver

_WIKILINK = re.compile(r"\[\[[^\]]*\]\]")
_CHECKABLE = re.compile(
    r"""(?i:https?://|\bwww\.|(?<=[("'])//)[^\s<>"'`)\]]*[\w/]|(?<!\d)\d{4}-\d\d-\d\d(?!\d)"""
)
_KEEP_TAGS = ("archive:keep", "archive/keep")
_SET_BY_CODE = (
    "sources",
    "refs",
    "trajectories",
    "trajectory_id",
    "entities",
    "created",
    "updated",
    "verified_by",
    "supersedes",
    "digested",
    "passed_over",
    TRAIL,
    KEPT,
)


def check_changes(
    desk: Desk, powers: frozenset[str], override: Override, shown: str | None
) -> None:
    """Raise `Rejected` if the staged changes exceed a job's powers, or hold secrets or inventions.

    `shown` is the question, which is all that the answer can know. With none, code wrote them.
    """
    changes = desk.changes()
    olds = {path: Note.from_bytes(old or b"").cleaned() for path, (old, _) in changes.items()}
    check_powers(desk, powers, override)
    for path, (_, new) in changes.items():
        if new is None and is_kept(olds[path]):
            raise Rejected(f"{desk.id_of(path)} is marked `archive: keep`, so it can't be deleted.")
    known = "\n".join(note.text for note in olds.values())
    for path in (path for path, (_, new) in changes.items() if new is not None):
        note = desk.note(path)
        try:
            refuse_secrets(note.text, "The answer", known)
        except LorewellError as error:
            raise Rejected(f"{error.message} Leave it out.") from error
        if shown is not None:
            said = f"{note.values_text(_SET_BY_CODE)}\n{note.body}"
            # A footnote's marker is no part of the address that it follows.
            check_grounded(MARKER.sub(" ", _WIKILINK.sub("", said)), f"{shown}\n{known}")
        marks = [m for n in olds.values() for m in find_marks(n) if m.kind == "merge_marker"]
        if not marks and any(mark.kind == "merge_marker" for mark in find_marks(note)):
            raise Rejected("The text holds a merge marker.")
    check_references(desk)


def check_powers(desk: Desk, powers: frozenset[str], override: Override) -> None:
    """Raise `Rejected` if the staged changes are not all a job's to make."""
    for path, (old, new) in desk.changes().items():
        action = "create" if old is None else "delete" if new is None else "edit"
        _check_power(desk, path, action, powers, override)


def check_references(desk: Desk) -> None:
    """Raise `Rejected` unless new links lead somewhere, and new quotations are in their source."""
    changes = desk.changes()
    olds = [Note.from_bytes(old or b"").cleaned() for old, _ in changes.values()]
    for path in (path for path, (_, new) in changes.items() if new is not None):
        _check_links(desk, path, desk.note(path), olds)
        _check_citations(desk, desk.note(path), olds)


def checkable(text: str) -> str:
    """The addresses and dates in a text, which are all that `check_grounded` needs of it."""
    return " ".join(_CHECKABLE.findall(text))


def check_grounded(text: str, known: str) -> None:
    """Raise `Rejected` for an address or a date that isn't `known`. Models often make those up."""
    today = clock.today().isoformat()
    for match in _CHECKABLE.finditer(text):
        if match[0] not in known and match[0] != today:
            raise Rejected(f"{match[0][:200]} is not in the material. Leave it out, or copy it.")


def is_kept(note: Note) -> bool:
    """Whether a note is marked `archive: keep`, by a key or a tag."""
    tagged = any(tag.replace(" ", "").lower() in _KEEP_TAGS for tag in find_tags(note))
    tags = note.get("tags")
    is_mapped = isinstance(tags, list) and {"archive": "keep"} in tags
    return tagged or is_mapped or note.get_text("archive").lower() == "keep"


def _check_power(
    desk: Desk, path: str, action: str, powers: frozenset[str], override: Override
) -> None:
    kind, note_id = desk.layout.kind_of(path), desk.id_of(path)
    power = f"{action} {kind}"
    is_narrowed = override.powers is not None and {action, power}.isdisjoint(override.powers)
    if power not in powers or is_narrowed:
        raise Rejected(f"This job may not {action} {note_id}.")
    if override.folders and not note_id.startswith(tuple(override.folders)):
        raise Rejected(
            f"This job may only write under {', '.join(override.folders)}, not {note_id}."
        )


def _check_links(desk: Desk, path: str, note: Note, olds: list[Note]) -> None:
    known = {link.target for old in olds for link in find_links(old)}
    resolver = staged_resolver(desk.catalog, desk.transaction)
    for link in find_links(note):
        if link.target in known:
            continue
        paths = resolver.resolve(path, link.style, link.target).paths
        # Editors don't follow a link by a title, so lint would report it.
        if len(paths) != 1 or paths == resolver.only_titled(link.target):
            raise Rejected(
                f"The link to {link.target[:100]!r} leads to no single page. "
                "Link only to ids from the material."
            )


def _check_citations(desk: Desk, note: Note, olds: list[Note]) -> None:
    known = {(citation.alias, citation.quote) for old in olds for citation in find_citations(old)}
    checker = Checker(desk.wiki.folder)
    for citation in find_citations(note):
        if (citation.alias, citation.quote) not in known:
            check = checker.check(citation)
            if not check.supported:
                raise Rejected(check.describe())
            if source := desk.retractions().source_called(citation.alias):
                raise Rejected(f"{desk.id_of(source)} is retracted, so it can't support a claim.")

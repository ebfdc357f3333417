"""Whether a base has a retracted source, told without the index, which a read doesn't open."""

from collections.abc import Iterable
from contextlib import suppress

from lorewell.errors import LorewellError
from lorewell.notes.marks import cited_name, find_citations
from lorewell.notes.note import Note
from lorewell.notes.provenance import Retraction, is_retracted, retraction_of
from lorewell.notes.reliance import listed_grounds, mentions_in
from lorewell.store import ids
from lorewell.store.changes import Survey
from lorewell.store.folder import Folder
from lorewell.store.store import Store

_HEAD_BYTES = 16 * 1024


class RetractedSources:
    """Looks at the head of each source, and after that only at those that change."""

    def __init__(self, store: Store):
        self._store = store
        self._stamps: dict[str, int] = {}
        self._retracted: set[str] = set()

    def exist(self) -> bool:
        store = self._store
        if store.changes.is_watching:
            with store.changes.survey("retractions") as survey:
                self._look_at(survey)
        else:
            self._look_at(Survey(store.folder.scan(store.layout.sources)))
        return bool(self._retracted)

    def existed_at(self, op: str) -> bool:
        """Whether there may have been one just after an op."""
        history, layout = self._store.history, self._store.layout
        return self.exist() or any(
            _says_retracted((history.content(change.old) or b"")[:_HEAD_BYTES])
            for change in history.changes_between(op, history.head)
            if change.old and layout.kind_of(change.path) == "source"
        )

    def _look_at(self, survey: Survey) -> None:
        store = self._store
        for path in survey.suspects(lambda: self._stamps):
            if path.startswith(store.layout.sources) and store.layout.kind_of(path) == "source":
                self._retracted.discard(path)
                with suppress(OSError), open(store.root / path, "rb") as file:
                    if _says_retracted(file.read(_HEAD_BYTES)):
                        self._retracted.add(path)
        if survey.listing:
            self._stamps = dict(survey.listing.stamps)
        else:  # so that the next listing looks at them again, whatever has become of them
            self._stamps.update(dict.fromkeys(survey.touched, 0))


def newly_cited(folder: Folder, note: Note, before: Note, *, is_fact: bool) -> list[Retraction]:
    """The retracted sources that a cleaned note cites, where it didn't so before."""
    cited = _cited(note, is_fact)
    if cited:
        with suppress(LorewellError):  # the old frontmatter may be over the limits
            cited -= _cited(before, is_fact)
    return retracted_among(folder, (alias for alias, _ in cited))


def retracted_among(folder: Folder, names: Iterable[str]) -> list[Retraction]:
    """The retracted sources among some ids or aliases."""
    found = []
    for alias in sorted({cited_name(name) for name in names if "://" not in name}):
        with suppress(LorewellError, OSError):
            path = ids.find_source(folder, alias)
            data = folder.read(path) if path else None
            if path and data and _says_retracted(data[:_HEAD_BYTES]):
                found.append(retraction_of(folder.layout.id_of(path), Note.from_bytes(data)))
    return list(filter(None, found))


def warnings_of(retractions: list[Retraction]) -> list[str]:
    return [f"It cites {each.clause}" for each in retractions]


def _cited(note: Note, is_fact: bool) -> set[tuple[str, str]]:
    """The aliases that a note cites, each with a quotation or none."""
    names = listed_grounds(note, is_fact=is_fact)
    if "sources/" in note.text:
        names += [m.target for m in mentions_in(note, is_fact=is_fact) if "sources/" in m.target]
    cited = {(cited_name(name), "") for name in names}
    return cited | {(each.alias, each.quote) for each in find_citations(note)}


def _says_retracted(head: bytes) -> bool:
    # The zeros are those of UTF-16.
    if b"retracted" not in head.replace(b"\0", b"").lower():
        return False
    try:
        return is_retracted(Note.from_bytes(head))
    except LorewellError:
        return False

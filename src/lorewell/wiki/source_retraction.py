"""Retracting a source, which is kept, and reinstating it."""

from collections.abc import Iterable, Mapping

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.index.retractions import Retractions
from lorewell.notes import splice
from lorewell.notes.encoding import clean
from lorewell.notes.note import Note, shortened
from lorewell.notes.provenance import RETRACTED, RETRACTION_REASON, is_retracted
from lorewell.notes.reliance import TRAIL, Way, fingerprint, trail_of
from lorewell.notes.secrets import redact
from lorewell.plurals import plural
from lorewell.store.files import blob_hash
from lorewell.store.layout import Layout, alias_of
from lorewell.store.transaction import Transaction
from lorewell.wiki import shape
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.page_write import check_text, check_version
from lorewell.wiki.source_edits import set_source_keys
from lorewell.wiki.wiki import Wiki

_REASON_CHARS = 1000


def source_meant(wiki: Wiki, note_id: str) -> str | None:
    """The source that an id names. In some layouts `sources/ALIAS` is also a page about it."""
    path = wiki.find(note_id)
    if note_id.startswith("sources/") or (path and wiki.layout.kind_of(path) == "source"):
        path = wiki.locate_source(note_id)
    return path if path and wiki.layout.kind_of(path) == "source" else None


def retract_source(wiki: Wiki, source_id: str, request: Request) -> Change:
    """Mark a source as retracted, in one op. Doing so again only changes the reason."""
    check_text(request.reason or "")
    with wiki.change() as transaction:
        path = _locate(wiki, transaction, source_id, request)

        def stage(catalog: Catalog) -> tuple[str, list[str]]:
            transaction.reset()
            retractions = Retractions(wiki.layout, catalog, also=[path])
            resting = [p for p in retractions.dependants() if path in retractions.sources_under(p)]
            for dependant in resting:
                ways = _ways(wiki.layout, transaction, retractions, dependant, path)
                add_to_trail(wiki.layout, transaction, dependant, ways)
            reason = shortened(redact(clean(request.reason or "")), _REASON_CHARS)
            is_new = not is_retracted(transaction.read_note(path))
            keys = {RETRACTED: clock.today().isoformat()} if is_new else {}
            keys[RETRACTION_REASON] = reason
            return set_source_keys(wiki, transaction, path, keys), resting

        path, resting = wiki.index.use(stage)
        op = transaction.commit(request.intent("retract", wiki.layout.id_of(path)))
        version = blob_hash(transaction.read(path) or b"")
    flagged = list(map(wiki.layout.id_of, resting))
    warning = (
        f"Flagged: {plural(len(flagged), 'note that rests', 'notes that rest')} on it. "
        "`lint` lists them, and the `reassess` job works through them."
    )
    warnings = [warning] if flagged else []
    source_id, file = wiki.layout.id_of(path), wiki.absolute(path)
    return Change(source_id, file, version, op, warnings=warnings, flagged=flagged)


def reinstate_source(wiki: Wiki, source_id: str, request: Request) -> Change:
    """Lift a source's retraction, in one op. Claims that were removed meanwhile stay removed."""
    with wiki.change() as transaction:
        path = _locate(wiki, transaction, source_id, request)
        set_source_keys(wiki, transaction, path, {RETRACTED: "", RETRACTION_REASON: ""})
        for entry in wiki.index.use(lambda catalog: catalog.entries_labelled("mark", [TRAIL])):
            trail = trail_of(transaction.read_note(entry.path))
            others = [way for way in trail if way.source != trail_name(path)]
            if others != trail:
                set_trail(wiki.layout, transaction, entry.path, others)
        op = transaction.commit(request.intent("reinstate", wiki.layout.id_of(path)))
        version = blob_hash(transaction.read(path) or b"")
    return Change(wiki.layout.id_of(path), wiki.absolute(path), version, op)


def trail_name(source: str) -> str:
    """How a note's frontmatter names a retracted source."""
    return f"sources/{alias_of(source)}"


def add_to_trail(layout: Layout, transaction: Transaction, path: str, ways: Iterable[Way]) -> None:
    """Add the ways that a note's trail lacks. One with no fingerprint replaces one with."""
    old = trail_of(transaction.read_note(path))
    trail = {way[:2]: way for way in old}
    for way in ways:
        if way[:2] not in trail or not way.fingerprint:
            trail[way[:2]] = way
    if list(trail.values()) != old:
        set_trail(layout, transaction, path, list(trail.values()))


def follow_moves(
    layout: Layout, catalog: Catalog, transaction: Transaction, moves: Mapping[str, str]
) -> None:
    """Give the trails the new ids of the notes between that are about to move."""
    moved = {layout.id_of(old): layout.id_of(new) for old, new in moves.items()}
    for entry in catalog.entries_labelled("mark", [TRAIL]):
        trail = trail_of(Note.from_bytes(transaction.read(entry.path) or b""))
        if any(way.through in moved for way in trail):
            ways = [way._replace(through=moved.get(way.through, way.through)) for way in trail]
            set_trail(layout, transaction, entry.path, ways)


def set_trail(layout: Layout, transaction: Transaction, path: str, trail: list[Way]) -> None:
    set_list(layout, transaction, path, TRAIL, [way.written() for way in trail])


def set_list(
    layout: Layout, transaction: Transaction, path: str, key: str, items: list[str]
) -> None:
    """Stage a list, or remove its key if it is empty. `updated` stays, since no claim changes."""
    before = transaction.read_note(path)
    note = splice.set_meta(before, key, items) if items else splice.remove_meta(before, key)
    if before.yaml_text.strip() and note.block and not note.yaml_text.strip():
        note = note.spliced(0, note.body_start, "")
    if note != before:
        note = shape.kept_fit(layout, path, before, note)
        transaction.write(path, note.form.encode_or_widen(note.text))


def _ways(
    layout: Layout, transaction: Transaction, retractions: Retractions, path: str, source: str
) -> list[Way]:
    """The notes through which this one rests on a source, as they read now."""
    return [
        Way(trail_name(source), layout.id_of(ground), fingerprint(transaction.read_note(ground)))
        for ground in retractions.grounds(path)
        if ground != source and source in retractions.sources_under(ground)
    ]


def _locate(wiki: Wiki, transaction: Transaction, source_id: str, request: Request) -> str:
    path = source_meant(wiki, source_id)
    if path is None:
        raise InvalidInput(
            f"{source_id[:200]} is not a source.",
            "`sources` lists their ids. `undo` brings a retracted fact back.",
        )
    check_version(source_id, transaction.read(path), request.expect)
    return path

"""Writing, appending to, editing and deleting pages."""

from dataclasses import replace

from lorewell import limits
from lorewell.errors import InvalidInput, LimitExceeded, Refused, StaleVersion
from lorewell.notes import seams, splice
from lorewell.notes.definitions import redefined
from lorewell.notes.encoding import clean, has_surrogates
from lorewell.notes.marks import find_citations, unchecked_footnotes
from lorewell.notes.note import Note
from lorewell.notes.secrets import refuse_secrets
from lorewell.notes.statement import read_statement
from lorewell.notes.suffixes import name_in_id
from lorewell.plurals import plural
from lorewell.sources.quotations import Check, Checker
from lorewell.store import ids
from lorewell.store.files import blob_hash
from lorewell.store.layout import alias_of
from lorewell.store.transaction import Transaction
from lorewell.wiki import links, shape
from lorewell.wiki.change_types import Change, Request
from lorewell.wiki.dependants import dependants, mark_stale, originals_of
from lorewell.wiki.namesakes import namesakes
from lorewell.wiki.retracted_sources import newly_cited, warnings_of
from lorewell.wiki.wiki import Wiki

NEW = "new"
"""The version to expect of a page that must not exist yet."""
_SHORTEST_VERSION = 7
_PAGE_KEYS = ("title", "topic", "sources", "category", "tags", "type", "aliases", "verified")
_MOST_ADOPTED_KEYS = 30


def write(
    wiki: Wiki, note_id: str | None, content: str, title: str | None, request: Request
) -> Change:
    """Create or replace a whole page. With no id, it is named after its title."""
    check_text(content + (title or ""))
    given = shape.incoming(content)
    declared = title or given.title("")
    if note_id is None and not declared:
        raise InvalidInput("The page has neither an id nor a title.", "Give it one of them.")
    with wiki.change() as transaction:
        if note_id is None:
            path = ids.free_page_path(wiki.folder, declared)
        else:
            path = ids.find_file(wiki.folder, note_id) or ""
            # Another spelling of the name replaces a page only for a caller who has read it.
            if path != ids.path_for(wiki.folder, note_id) and not (path and request.expect):
                path = ids.new_page_path(wiki.folder, note_id)
        old = _load(wiki, transaction, path, request)
        if old and old.text.strip() and not content.strip():
            raise InvalidInput(
                "The new content is empty, which would erase the page.",
                "Give the text, or delete the page.",
            )
        return _store_whole(wiki, transaction, path, given, old, title, request, "write")


def append(wiki: Wiki, note_id: str, content: str, request: Request) -> Change:
    """Add text at the end of a page, or create the page with it."""
    check_text(content)
    if not content:
        raise InvalidInput("There is nothing to append.", "Give the text to add.")
    given = shape.incoming(content)
    with wiki.change() as transaction:
        path = ids.find_file(wiki.folder, note_id) or ids.new_page_path(wiki.folder, note_id)
        note = _load(wiki, transaction, path, request)
        if note is None:
            given = splice.append_lines(Note(""), given.text)
            return _store_whole(wiki, transaction, path, given, None, None, request, "append")
        warnings: list[str] = []
        if _is_frontmatter(given):
            merged, given, warnings = _adopt_frontmatter(note, given)
            note = shape.kept_fit(wiki.layout, path, note, merged)
        if given.text:
            warnings += _warnings_for_append(note, given.text)
            note = splice.append(note, given.text)
        data = encode_exactly(shape.touch(wiki.layout, note), path)
        transaction.write(path, data, is_append=True)
        return _commit(wiki, transaction, path, request, "append", warnings)


def edit(
    wiki: Wiki,
    note_id: str,
    new: str,
    old: str | None,
    section: str | None,
    everywhere: bool,
    request: Request,
) -> Change:
    """Replace a string in a page, or what is under a heading."""
    check_text(new)
    if (old is None) == (section is None):
        raise InvalidInput(
            "An edit needs either the old text or a section, and not both.",
            "Give `old` to replace a string, or `section` to replace what is under a heading.",
        )
    with wiki.change() as transaction:
        path = wiki.locate(note_id)
        before = _load(wiki, transaction, path, request) or Note("")
        disturbed = None
        if old is not None:
            note, disturbed = splice.edit_text(before, old, new, everywhere=everywhere)
        else:
            note = splice.replace_section(before, section or "", new)
        broke = note.problem and not before.problem
        if note != before and note.get("updated") == before.get("updated"):
            note = shape.touch(wiki.layout, note)
        note = shape.kept_fit(wiki.layout, path, before, note)
        transaction.write(path, encode_exactly(note, path))
        warnings = [f"Saved, but {note.problem}."] if broke else []
        if disturbed and not broke:
            warnings.append(
                f"Saved, but the edit also changed how the text at line {disturbed} reads. "
                "If that wasn't meant, undo it."
            )
        return _commit(wiki, transaction, path, request, "edit", warnings)


def delete(wiki: Wiki, note_id: str, request: Request) -> Change:
    """Delete a note. A source takes its originals along, and leaves its pages stale."""
    with wiki.change() as transaction:
        path = wiki.locate(note_id)
        check_version(note_id, transaction.read(path), request.expect)
        if path.startswith(wiki.layout.sources):
            return _delete_source(wiki, transaction, path, request)
        linking = wiki.index.use(lambda catalog: links.backlinks(wiki, catalog, path))
        names = list(dict.fromkeys(link.id for link in linking))
        still = plural(len(names), "page still links", "pages still link")
        warning = f"{still} to it: {', '.join(names[:10])}."
        transaction.write(path, None)
        return _commit(wiki, transaction, path, request, "delete", [warning] if names else [])


def _delete_source(wiki: Wiki, transaction: Transaction, path: str, request: Request) -> Change:
    if wiki.layout.kind_of(path) != "source":
        check_editable(wiki, path)
    pages = wiki.index.use(lambda catalog: dependants(wiki, catalog, path))
    stale = mark_stale(transaction, pages, alias_of(path), "deleted")
    warnings = [f"Marked stale: {plural(len(stale), 'page')} that rested on it."] if stale else []
    for file in (path, *originals_of(wiki, path)):
        try:
            transaction.write(file, None)
        except LimitExceeded:
            warnings.append(f"{file} stays, since history can't hold it. Delete it by hand.")
    return replace(_commit(wiki, transaction, path, request, "delete", warnings), stale=stale)


def check_text(text: str) -> None:
    """Refuse text that is too large for a page, or looks binary."""
    limits.check_page_size(len(text), "The text")
    if has_surrogates(text) or "\0" in text:
        raise InvalidInput(
            "The text holds NUL bytes or broken Unicode, so it looks like binary data.",
            "Pages are text; send it as UTF-8.",
            code="not_text",
        )


def check_version(note_id: str, data: bytes | None, expect: str | None) -> None:
    """Raise StaleVersion unless the file is at the expected version, if one is given."""
    current = None if data is None else blob_hash(data)
    if expect is None or (expect == NEW and current is None):
        return
    if current and len(expect) >= _SHORTEST_VERSION and current.startswith(expect):
        return
    state = f"is at version {current}" if current else "doesn't exist"
    raise StaleVersion(
        f"The page {note_id!r} {state}, but {expect[:64]!r} was expected. Nothing was changed.",
        "Read it again, redo your change on that text, and expect the version you read.",
        current_version=current,
    )


def check_editable(wiki: Wiki, path: str) -> None:
    """Raise Refused for a source, or a file kept with one."""
    if path.startswith(wiki.layout.sources):
        raise Refused(
            f"{wiki.layout.id_of(path)} is a source, and sources are never edited or moved.",
            "Write a page about it instead.",
            code="immutable_source",
        )


def encode_exactly(note: Note, path: str) -> bytes:
    """A note's bytes in its own encoding. Raises Refused if that can't hold the text."""
    try:
        return note.form.encode(note.text)
    except UnicodeEncodeError as error:
        raise Refused(
            f"{path} is saved as {note.form.encoding}, which has no "
            f"{error.object[error.start]!r}. Nothing was changed.",
            "Save it as UTF-8 in an editor, or replace the whole page, which converts it.",
            code="encoding",
        ) from error


def _load(wiki: Wiki, transaction: Transaction, path: str, request: Request) -> Note | None:
    check_editable(wiki, path)
    data = transaction.read(path)
    check_version(wiki.layout.id_of(path), data, request.expect)
    return None if data is None else Note.from_bytes(data)


def _warnings_for_append(note: Note, text: str) -> list[str]:
    end = len(note.text)
    warnings = [
        f"The page defines [{label}] already. Give the new one another label."
        for label in redefined(note, end, end, text)[:1]
    ]
    if (ending := seams.open_ending(note)) and not seams.closes(note, text):
        warnings.append(f"The page ended inside a block, so {ending} was added to close it first.")
    return warnings


def _is_frontmatter(given: Note) -> bool:
    """Whether appended text opens with a page's metadata, and not just with a ruled-off remark."""
    is_plain = not given.problem and "\n#" not in f"\n{given.yaml_text}"
    return is_plain and len(given.meta) <= _MOST_ADOPTED_KEYS and any(map(given.has, _PAGE_KEYS))


def _adopt_frontmatter(note: Note, given: Note) -> tuple[Note, Note, list[str]]:
    """Merge appended frontmatter into the page's. Returns it, the rest, and warnings."""
    merged = note
    for key, value in given.meta.items():
        old = merged.get(key.lower())
        if old and (isinstance(old, list) or isinstance(value, list)):
            old, value = ([each] if not isinstance(each, list) else each for each in (old, value))
            value = old + [item for item in value if item not in old]
        if merged.get(key.lower()) != value:
            merged = splice.set_meta(merged, key, value)
        if merged.get(key.lower()) != value:
            return note, given, []
    warning = f"The text's frontmatter was put in the page's own: {', '.join(given.meta)}."
    return merged, Note(given.text[given.body_start :]), [warning]


def _store_whole(
    wiki: Wiki,
    transaction: Transaction,
    path: str,
    given: Note,
    old: Note | None,
    title: str | None,
    request: Request,
    operation: str,
) -> Change:
    name = name_in_id(wiki.layout.id_of(path))
    # A page's header would become part of a fact's claim.
    layout = wiki.layout
    if layout.kind_of(path) == "fact":
        layout = replace(layout, shapes_pages=False)
    note = shape.compose(layout, given, old, name, title, layout.kind_of(path) or "page")
    warnings = shape.warnings_for(layout, note)
    if old is None and (title or " " in name):  # a title, and not just a file's name
        warnings += _warnings_of_namesakes(wiki, title or name)
    if layout.is_flat and layout.kind_of(path) == "page" and "/" in layout.id_of(path):
        warnings.append("Saved, but this folder's own tool doesn't see pages in subfolders.")
    try:
        data = note.form.encode(note.text)
    except UnicodeEncodeError:
        data = note.form.encode_or_widen(note.text)
        warnings.append(f"The page is now UTF-8, because {note.form.encoding} can't hold the text.")
    transaction.write(path, data)
    return _commit(wiki, transaction, path, request, operation, warnings)


def _warnings_of_namesakes(wiki: Wiki, title: str) -> list[str]:
    """Offer the pages that already have a new page's title."""
    return [
        f"The page {entry.id} has this title too. If you meant it, undo this and use its id."
        for entry in wiki.index.use(lambda catalog: namesakes(catalog, title))[:3]
    ]


def _commit(
    wiki: Wiki,
    transaction: Transaction,
    path: str,
    request: Request,
    operation: str,
    warnings: list[str],
) -> Change:
    note_id, data = wiki.layout.id_of(path), transaction.read(path)
    created = transaction.originals[path] is None
    note = Note.from_bytes(data or b"").cleaned()
    before = Note.from_bytes(transaction.originals[path] or b"")
    if not request.allow_secrets:
        refuse_secrets(note.text, "The page", clean(before.shown))
    op = transaction.commit(request.intent(operation, note_id))
    checks = _check_citations(wiki, note, before)
    warnings = warnings + [f"Unsupported claim {c.describe()}" for c in checks if not c.supported]
    is_fact = wiki.layout.kind_of(path) == "fact"
    warnings += warnings_of(newly_cited(wiki.folder, note, before.cleaned(), is_fact=is_fact))
    if labels := unchecked_footnotes(note):
        warnings.append(f"[^{labels[0]}] isn't checked, since it doesn't cite [[sources/ALIAS]].")
    if data and is_fact:
        warnings += read_statement(note).problems
    version = None if data is None else blob_hash(data)
    return Change(note_id, wiki.absolute(path), version, op, created, warnings, citations=checks)


def _check_citations(wiki: Wiki, note: Note, before: Note) -> list[Check]:
    """Check a note's quotations. Only new ones get the slow search for a near passage."""
    if not (citations := find_citations(note)):
        return []
    old = {(each.alias, each.quote) for each in find_citations(before.cleaned())}
    check = Checker(wiki.folder).check
    return [check(each, with_nearest=(each.alias, each.quote) not in old) for each in citations]

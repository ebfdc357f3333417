"""From the text or the id that a person gives to all that has to go."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from lorewell.erasure.graph import Graph, Version
from lorewell.erasure.phrases import SHORTEST_BYTES, Phrases, is_named_after
from lorewell.erasure.target import Target
from lorewell.errors import InvalidInput
from lorewell.notes.encoding import clean, decode
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement
from lorewell.store import files, ids
from lorewell.store.layout import MANIFEST, Layout
from lorewell.store.repository import Repository
from lorewell.wiki.wiki import Wiki

_LONGEST_CHARS = 20_000


def target_of_text(text: str, layout: Layout) -> Target:
    """The target for a text. Refuses one that is too short, too long, or the base's own word."""
    text = clean(text).strip()
    if len(text.encode()) < SHORTEST_BYTES or len(text) > _LONGEST_CHARS:
        raise InvalidInput(
            f"The text to erase has {len(text):,} characters; it needs from {SHORTEST_BYTES} "
            f"to {_LONGEST_CHARS:,}.",
            "Give the key or the detail itself, or else the id of a whole note.",
        )
    target = Target()
    target.add_text(text)
    own_words = [layout.pages, layout.facts, layout.sources, layout.conflicts, target.name]
    own_words += [*layout.support_files, MANIFEST, "schema_version"]
    if any(map(Phrases(target.markers).are_in, own_words)):
        raise InvalidInput(
            "The base itself needs that word, in the names of its folders or settings.",
            "Give it with the words around it.",
        )
    return target


def target_of_note(wiki: Wiki, graph: Graph, note_id: str) -> Target:
    """Every version of a note, live or deleted, under every name that it has had."""
    layout, target = wiki.layout, Target()
    target.removed = _versions_of(wiki, graph, note_id)
    paths = {version.path for version in target.removed}
    packets = tuple(layout.packet_folder(p) for p in paths if layout.kind_of(p) == "source")
    for version in graph.versions:
        if version.path.startswith(packets):
            target.removed.add(version)
        elif version.path.startswith(layout.conflicts):
            clash = _text_of(graph, version)
            if any(f'"{path}"' in clash for path in paths):
                target.removed.add(version)
        elif layout.is_ledger(version.path):
            for line in _lines_naming(_text_of(graph, version), paths):
                target.add_text(line)
    for text in texts_of_facts(graph.repository, layout, target.removed & graph.versions.keys()):
        target.add_text(text)
    return target


def texts_of_facts(repository: Repository, layout: Layout, versions: set[Version]) -> Iterator[str]:
    """These facts' claims and names, which merges and links have copied into other facts."""
    for path, blob in sorted(versions):
        if layout.kind_of(path) == "fact" and repository.has(blob):
            note = Note(clean(decode(repository.read_blob(blob))[0]))
            claim, name = read_statement(note).text.strip(), PurePosixPath(path).stem
            if is_named_after(name, claim):
                yield name
            if " " in claim or len(claim.encode()) > 4 * SHORTEST_BYTES:
                yield claim[:_LONGEST_CHARS]


def _versions_of(wiki: Wiki, graph: Graph, note_id: str) -> set[Version]:
    live = wiki.find(note_id)
    in_ours = f"{wiki.layout.ours}{note_id.removesuffix('.md')}.md"
    names = [live] if live else [wiki.path_in_history(note_id), in_ours]
    found: set[Version] = set()
    now = graph.repository.changes(None, graph.repository.head)
    elsewhere = {Version(c.path, c.new or "") for c in now if c.path not in names}
    for version in graph.versions:
        if version.path in names and version not in found:
            # A page that had this name once, and lives on under another, is another page.
            lineage = graph.lineage([version])
            if lineage.isdisjoint(elsewhere):
                found |= lineage
    if live:
        found.add(Version(live, files.blob_hash(wiki.folder.read(live) or b"")))
    if not found:
        raise ids.page_not_found(note_id, wiki.similar(note_id))
    return found


def _text_of(graph: Graph, version: Version) -> str:
    return clean(decode(graph.repository.read_blob(version.blob))[0])


def _lines_naming(ledger: str, paths: set[str]) -> Iterator[str]:
    """The lines of another tool's index that link to these notes, and so give their summaries."""
    names = "|".join(re.escape(PurePosixPath(path).stem) for path in paths)
    link = re.compile(rf"[\[(/](?:{names})(?:\.mdx?\)|\]\]|\|)")
    return (line.strip() for line in ledger.split("\n") if link.search(line))

"""Finding what is wrong in a base. It changes nothing."""

import gc
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from lorewell.anchors.verdicts import DOUBTS, WHAT_TO_DO
from lorewell.facts.ontology import read_ontology
from lorewell.index.catalog import Catalog
from lorewell.index.records import Entry
from lorewell.index.resolver import link_key
from lorewell.index.retractions import RESTS_ON_RETRACTED
from lorewell.notes.links import PLACEHOLDER, find_links
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.statement import read_statement
from lorewell.sources.material import text_hash
from lorewell.sources.quotations import Checker
from lorewell.store.logseq import Logseq
from lorewell.upkeep.gaps import term_gaps
from lorewell.upkeep.graph import Edge, Graph, link_graph
from lorewell.upkeep.outdated_sources import reads_differently
from lorewell.upkeep.vault_templates import Templates
from lorewell.wiki.dependants import original_of
from lorewell.wiki.wiki import Wiki

TERM_GAP = "term_gap"
_TERMS_NAMED = 10
_GAP_PAGES = 2
_ATTACHMENT = re.compile(r"\.(?!mdx?$)[A-Za-z]\w{1,4}$")
_OUR_NOTE = re.compile("(?:^|/)(?:sources|facts)/")
# What each tool adds to a file's name. Nextcloud's is like Dropbox's.
_CONFLICT_MARK = re.compile(
    r"\.sync-conflict-\d{8}-\d{6}(?:-[A-Z0-9]{7})?"
    r"| \((?:[^/()]|\([^/()]*\))*?(?i:conflicted copy|case conflict|selective sync conflict)"
    r"(?:[^/()]|\(\d+\))*\)"
)


@dataclass
class Finding:
    kind: str
    page: str
    target: str = ""
    line: int | None = None
    detail: str = ""


def lint(wiki: Wiki) -> list[Finding]:
    """Every finding in a base, by kind, with the orphans last."""
    wiki.finish_upkeep()

    def gather(catalog: Catalog) -> list[Finding]:
        graph = link_graph(wiki, catalog)
        entries = graph.entries
        templates = Templates(wiki.folder, catalog)
        findings = [
            *_links(wiki, catalog, graph, templates),
            *_orphans(wiki, catalog, graph, templates),
            *_marks(wiki, catalog),
            *_retractions(wiki, catalog),
            *_facts(wiki, catalog),
            *_code(wiki, catalog),
            *_sources(wiki, catalog, entries),
            *_conflict_copies(wiki, catalog),
        ]
        for path, why in wiki.index.skipped(catalog).items():
            findings.append(Finding("skipped", path, detail=why))
        for entry in entries:
            if entry.problem and not templates.excuse(entry):
                findings.append(Finding("invalid_frontmatter", entry.id, "", 1, entry.problem))
        if problem := wiki.layout.problem:
            findings.append(Finding("invalid_manifest", "manifest.json", detail=problem))
        if wiki.layout.shapes_pages:
            pages = [entry for entry in entries if entry.kind == "page"]
            findings += _fields(wiki, catalog, [p for p in pages if p not in templates])
            if not wiki.is_past:
                findings += _index(wiki, catalog, pages)
        # Every new page is an orphan, and those would bury what is really wrong.
        return sorted(findings, key=lambda finding: (finding.kind == "orphan", finding.kind))

    # Looking for cycles among a hundred thousand new tuples would take a fifth of the time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return wiki.index.use(gather)
    finally:
        if was_collecting:
            gc.enable()


def term_findings(wiki: Wiki) -> list[Finding]:
    """The clearest of the terms that want a page. They are suggestions, and no faults."""
    findings = []
    for gap in wiki.index.use(lambda catalog: list(islice(term_gaps(catalog), _TERMS_NAMED))):
        names = [page.id for page in gap.pages]
        detail = f"{len(names)} pages use it, and none explains it: {', '.join(names[:5])}."
        findings.append(Finding(TERM_GAP, names[0], gap.term, detail=detail))
    return findings


def _links(wiki: Wiki, catalog: Catalog, graph: Graph, templates: Templates) -> Iterator[Finding]:
    entries, edges, anchors = graph
    rows = {entry.path: entry.row for entry in entries}
    wanted: dict[str, dict[str, None]] = defaultdict(dict)
    is_logseq = isinstance(wiki.layout, Logseq)
    template_rows = {entry.row for entry in entries if entry in templates}

    @cache
    def choices(paths: tuple[str, ...]) -> str:
        return f"It could mean {', '.join(map(wiki.layout.id_of, paths[:5]))}."

    for edge in edges:
        source, _, target, anchor, line, paths, is_by_title = edge
        if source.row in template_rows or (len(paths) < 2 and is_logseq and _names_a_page(edge)):
            continue
        if not paths and source.kind == "fact" and _is_in_frontmatter(catalog, edge):
            continue  # a ref to what is gone still resolves in history
        if not paths:
            wanted[target][source.id] = None
            if not _exists_unlisted(wiki, edge):
                yield Finding("broken_link", source.id, target, line)
        elif len(paths) > 1:
            yield Finding("ambiguous_link", source.id, target, line, choices(paths))
        elif is_by_title:
            detail = (
                f"It is only the title of {wiki.layout.id_of(paths[0])}. Link to that id, or an "
                "editor such as Obsidian will make a second page."
            )
            yield Finding("broken_link", source.id, target, line, detail)
        elif (
            anchor
            and paths[0] in rows
            and not anchors.has(catalog, rows[paths[0]], anchor)
            and not PLACEHOLDER.search(anchor)
        ):
            yield Finding("broken_heading", source.id, f"{target}#{anchor}", line)
    yield from _gaps(wanted)


def _names_a_page(edge: Edge) -> bool:
    """Whether Logseq takes a link for a page's name, which needs no file and may have a `#`."""
    is_ours = edge.source.kind != "page" or _OUR_NOTE.search(edge.target)
    return edge.style == "wiki" and not is_ours


def _orphans(wiki: Wiki, catalog: Catalog, graph: Graph, templates: Templates) -> Iterator[Finding]:
    linked: set[str] = set()
    for paths in {edge.paths for edge in graph.edges if edge.paths != (edge.source.path,)}:
        linked.update(paths)
    if isinstance(wiki.layout, Logseq):
        # A journal is reached by its date, and a tag is a link to the page of that name.
        linked.update(e.path for e in graph.entries if e.path.startswith(wiki.layout.journals))
        resolver = wiki.index.resolver(catalog)
        for tag in catalog.label_values("tag"):
            linked.update(resolver.resolve("", "wiki", tag).paths)
    for entry in graph.entries:
        if entry.kind == "page" and entry.path not in linked and entry not in templates:
            yield Finding("orphan", entry.id)


def _gaps(wanted: dict[str, dict[str, None]]) -> Iterator[Finding]:
    gaps: dict[str, tuple[str, dict[str, None]]] = {}
    for target, pages in wanted.items():
        if not _ATTACHMENT.search(target):
            gaps.setdefault(link_key(target), (target, {}))[1].update(pages)
    for target, pages in gaps.values():
        if len(pages) >= _GAP_PAGES:
            names = list(pages)
            detail = f"{len(names)} pages link to it: {', '.join(names[:5])}."
            yield Finding("gap", names[0], target, detail=detail)


def _is_in_frontmatter(catalog: Catalog, edge: Edge) -> bool:
    content = catalog.content(edge.source.row)
    return edge.line <= content.text.count("\n", 0, content.body_start)


def _exists_unlisted(wiki: Wiki, edge: Edge) -> bool:
    """Whether a markdown link leads to a folder, or to a file that the base leaves out."""
    if edge.style != "markdown" or "\0" in edge.target:
        return False
    folder = (wiki.store.root / edge.source.path).parent
    try:
        return (folder / edge.target.lstrip("/")).exists()
    except OSError:
        return False


def _marked(catalog: Catalog, *marks: str) -> list[Entry]:
    return sorted(catalog.entries_labelled("mark", list(marks)), key=lambda entry: entry.id)


def _marks(wiki: Wiki, catalog: Catalog) -> Iterator[Finding]:
    checker = Checker(wiki.folder)
    for entry in _marked(catalog, "stale", "merge_marker", "contradiction", "citation"):
        content = catalog.content(entry.row)
        for mark in content.marks:
            if mark.kind not in ("stub", "disputed"):
                folder = "" if "/" in mark.subject else "sources/"
                target = folder + mark.subject if mark.kind == "stale" else ""
                yield Finding(mark.kind, entry.id, target, mark.line, mark.text)
        for check in map(checker.check, content.citations):
            if not check.supported:
                detail = check.describe()
                yield Finding("unsupported_claim", entry.id, check.source, check.line, detail)
    for entry in catalog.entries_labelled("mark", ["open_conflict"]):
        yield Finding("open_conflict", entry.id, detail=entry.title)


def _retractions(wiki: Wiki, catalog: Catalog) -> Iterator[Finding]:
    retractions = wiki.index.retractions(catalog)
    for path in retractions.dependants():
        starts = (
            m.start
            for g, each in retractions.grounds(path).items()
            if retractions.flags(g)
            for m in each
        )
        start, entry = min(filter(None, starts), default=None), catalog.entry_at(path)
        line = catalog.text(entry.row).count("\n", 0, start) + 1 if entry and start else None
        for each in retractions.of(path):
            detail = f"It rests on {each.clause}"
            yield Finding(RESTS_ON_RETRACTED, wiki.layout.id_of(path), each.source, line, detail)


def _facts(wiki: Wiki, catalog: Catalog) -> Iterator[Finding]:
    ontology = read_ontology(wiki)
    if ontology.problem:
        yield Finding("invalid_ontology", wiki.layout.ontology, detail=ontology.problem)
    for entry in _marked(catalog, "invalid_fact"):
        for problem in read_statement(Note(catalog.text(entry.row))).problems:
            yield Finding("invalid_fact", entry.id, detail=problem)
    if ontology.strict:
        topics, detail = catalog.label_by_row("topic"), "The ontology is strict."
        strays = (row for row, topic in topics.items() if not ontology.allows(topic))
        for entry in catalog.entries_by_row(strays).values():
            yield Finding("unknown_topic", entry.id, topics[entry.row], detail=detail)


def _code(wiki: Wiki, catalog: Catalog) -> Iterator[Finding]:
    checker = wiki.code_checker()
    if checker is None:
        return
    citing = catalog.entries_by_row({row for row, _ in catalog.labelled_from("ref", "")})
    for entry in sorted(citing.values(), key=lambda entry: entry.id):
        for check in checker.check(entry.path, Note(catalog.text(entry.row))):
            if check.status in DOUBTS:
                detail = f"{check.describe()}; {WHAT_TO_DO}."
                yield Finding(f"code_{check.status}", entry.id, check.ref, detail=detail)


def _sources(wiki: Wiki, catalog: Catalog, entries: list[Entry]) -> Iterator[Finding]:
    for entry in (entry for entry in entries if entry.kind == "source"):
        note = Note(catalog.text(entry.row))
        if note.get_text("text_sha256") not in ("", text_hash(note.body)):
            detail = "Its text was edited after it was captured. Restore it, or ingest it again."
            yield Finding("source_changed", entry.id, entry.path, detail=detail)
        original = original_of(wiki.layout, entry.path, note)
        is_inside = original and original[0] != "/" and not wiki.folder.why_excluded(original)
        if not is_inside or wiki.is_past:
            continue
        if _file_hash(wiki, original) != note.get_text("sha256"):
            detail = "Its original is missing or has changed. Ingest it again with --force."
            yield Finding("source_changed", entry.id, original, detail=detail)
        elif reads_differently(wiki, catalog, note, original):
            renewal = f"lorewell ingest {wiki.meaning.reference} {entry.id} --force"
            detail = f"Its original is read differently today. To renew it, run `{renewal}`."
            yield Finding("source_outdated", entry.id, detail=detail)


def _conflict_copies(wiki: Wiki, catalog: Catalog) -> Iterator[Finding]:
    name_of = wiki.layout.name_of
    for path in catalog.paths_containing("conflict"):
        if (original := _CONFLICT_MARK.sub("", path)) != path:
            detail = "A sync tool kept this beside the other. Merge what it adds, then delete it."
            yield Finding("conflict_copy", name_of(path), name_of(original), detail=detail)


def _file_hash(wiki: Wiki, path: str) -> str | None:
    if not (wiki.store.root / path).is_file():
        return None
    try:
        with open(wiki.store.root / path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _required_fields(wiki: Wiki) -> dict[str, list[str]]:
    """The keys that pages need, under `global` or their category."""
    rules = wiki.manifest().get("frontmatter_required")
    if not isinstance(rules, dict):
        return {}
    return {
        fold(name): [keys] if isinstance(keys, str) else list(map(str, keys))
        for name, keys in rules.items()
        if isinstance(keys, str | list)
    }


def _fields(wiki: Wiki, catalog: Catalog, pages: list[Entry]) -> Iterator[Finding]:
    rules = _required_fields(wiki)
    bare = catalog.rows_labelled("mark", ["no_frontmatter"])
    having = {
        key: catalog.rows_labelled("key", [key.lower()]) for keys in rules.values() for key in keys
    }
    for page in pages:
        if page.row in bare:
            yield Finding("no_frontmatter", page.id)
        elif rules:
            applying = (fold(page.category), "global")
            needed = {key: rule for rule in applying for key in rules.get(rule, ())}
            for key, rule in needed.items():
                if page.row not in having[key]:
                    detail = f"It is required by {rule}."
                    yield Finding("missing_field", page.id, key, detail=detail)


def _index(wiki: Wiki, catalog: Catalog, pages: list[Entry]) -> Iterator[Finding]:
    view = wiki.layout.index_view or ""
    text = wiki.folder.read_text(view)
    if wiki.views.is_current(text):
        return
    resolver = wiki.index.resolver(catalog)
    note = Note(text)
    listed: set[str] = set()
    links = [(link.style, link.target, link.start) for link in find_links(note)]
    links += [
        ("markdown", arrow[1], arrow.start()) for arrow in re.finditer(r"→ (\S.*?\.md)", text)
    ]
    for style, target, at in links:
        paths = resolver.resolve(view, style, target).paths
        listed.update(paths)
        if not paths:
            yield Finding("dead_index_entry", view, target, note.line_at(at))
    yield from (Finding("missing_from_index", page.id) for page in pages if page.path not in listed)

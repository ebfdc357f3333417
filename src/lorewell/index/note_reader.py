"""Reading a note's file for the catalog."""

import re
from itertools import accumulate

from lorewell.index.fact_labels import fact_labels, topic_of, weight_of
from lorewell.index.languages import is_english
from lorewell.index.recall_labels import claim_labels, conversation_labels, page_labels
from lorewell.index.records import Content, Record
from lorewell.index.resolver import LAST_RESORT, file_keys, link_key
from lorewell.index.site_addresses import address_of, declared_address, place_of
from lorewell.notes.links import Style, find_links
from lorewell.notes.marks import cited_name, find_citations, find_marks
from lorewell.notes.names import fold
from lorewell.notes.note import Note, shortened
from lorewell.notes.passages import split_passages
from lorewell.notes.provenance import RETRACTED, is_retracted, source_date
from lorewell.notes.reliance import KEPT, TRAIL
from lorewell.notes.statement import dispute_marks, read_statement, ref_target
from lorewell.notes.suffixes import name_in_id, without_suffix
from lorewell.notes.tags import find_tags
from lorewell.store.layout import Layout, alias_of

# Two or three sentences. Matches that fall this close together are evidence of an answer.
_KEYWORD_PASSAGE_BYTES = 300
_FACT_TITLE_CHARS = 80
_RETRACTED_WEIGHT = 0.5
_LINK = re.compile(r"\[\[[^\[\]]*\]\]")
_NOT_CONTENT = (
    "title",
    "topic",
    "aliases",
    "created",
    "updated",
    "verified",
    "sha256",
    "text_sha256",
    "extractor",
    "compared",
    "anchors",
    "contested",
    "supersedes",
    "captured",
    TRAIL,
    KEPT,
)


def read_record(layout: Layout, path: str, data: bytes) -> Record:
    """Read a note's file for the catalog. Raises LimitExceeded if it is over the limits."""
    note = Note.from_bytes(data).cleaned()
    note_id = layout.id_of(path)
    dated = next(filter(None, map(note.get_date, ("updated", "date", "created"))), None)
    kind = layout.kind_of(path)
    name = alias_of(path) if path.endswith("/extracted.md") else name_in_id(note_id)
    title = note.title(name)
    columns: dict[str, object] = {
        "id": note_id,
        "kind": kind,
        "title": title,
        "topic": note.topic,
        "summary": note.summary,
        "category": note.get_text("category"),
        "problem": note.problem,
        "type": note.get_text("type"),
        "date": dated.isoformat() if dated else None,
        "english": is_english(note.text[note.body_start :]),
        "weight": 1.0,
    }
    # A `#` in a source's text is its author's, and no tag of the base's.
    tags = note.tags if kind == "source" else find_tags(note)
    nested = (accumulate(fold(tag).split("/"), "{}/{}".format) for tag in tags)
    labels = {("tag", tag) for tag_and_parents in nested for tag in tag_and_parents}
    labels |= {("category", fold(category)) for category in note.get_list("category")}
    labels |= {("category", fold(note.get_text("category")))} - {("category", "")}
    labels |= {("type", fold(name)) for name in (*note.get_list("type"), str(kind))}
    is_source = kind == "source"
    # What a source says is not the base's own claim.
    marks, citations = ([], []) if is_source else (find_marks(note), find_citations(note))
    if is_source:
        columns["date"] = source_date(note)  # "" keeps that of the file from standing in
    if is_source and is_retracted(note):
        columns["weight"] = _RETRACTED_WEIGHT
        labels.add(("mark", RETRACTED))
    if not is_source and note.has(TRAIL):
        labels.add(("mark", TRAIL))
    labels |= _standing(note, title, note_id, is_source=is_source)
    labels |= {("mark", mark.kind) for mark in marks}
    if citations:
        labels.add(("mark", "citation"))
    other_values = note.values_text(_NOT_CONTENT)
    if kind == "fact":
        # A fact's id repeats its words, which must not lead a search to those that cite it.
        other_values = _LINK.sub("", other_values)
        fact = read_statement(note)
        labels -= {("cites", str(fact.sources))}
        topic = topic_of(layout, path)
        labels |= fact_labels(note, fact, topic) | claim_labels(note, fact, topic)
        marks += dispute_marks(note)
        columns |= {"title": fact.title or shortened(fact.text, _FACT_TITLE_CHARS)}
        columns |= {"type": fact.type, "summary": shortened(fact.text), "weight": weight_of(fact)}
    elif not is_source:
        labels |= page_labels(note, title, note_id)
    labels |= conversation_labels(note)
    links: dict[tuple[str, Style, str, str], int] = {}
    # knomit writes a ref as a bare path.
    paths = [ref for ref in note.get_list("refs") if "kb/" in ref] if kind == "fact" else []
    for target in filter(None, (ref_target(ref) for ref in paths if not ref.startswith("[["))):
        if (name := layout.id_of(layout.path_of(target))) != note_id:
            links[link_key(name), "wiki", name, ""] = 1
    line, position = 1, 0
    for link in find_links(note):
        if link.is_echo:
            continue
        line += note.text.count("\n", position, link.start)
        position = link.start
        links.setdefault((link_key(link.target), link.style, link.target, link.anchor), line)
    described = (note.title(""), " ".join(note.aliases), other_values)
    structure = (note.text, note.body_start, note.outline.headings)
    starts = [passage.start for passage in split_passages(*structure, _KEYWORD_PASSAGE_BYTES)]
    content = Content(*structure, [*starts, len(note.text)], *described, marks, citations)
    return Record(columns, labels, _names(layout, path, note), links, content, note.outline.literal)


def _names(layout: Layout, path: str, note: Note) -> list[tuple[str, str]]:
    """All that links may call a note, besides its file's name."""
    kind, own_key = layout.kind_of(path), link_key(path)
    aliases = note.aliases + (layout.names_of_source(path) if kind == "source" else [])
    if layout.page_names(path) and note.declared_title:
        aliases.append(note.declared_title)  # to Logseq it is the page's name
    names = [(link_key(alias), alias) for alias in aliases]
    if kind != "page":
        return names
    names += [(key, "") for key in file_keys(layout, path) if key != own_key]
    # A title that repeats the file's name would keep a move from rewriting the links by that name.
    title = note.title("")
    if title and not f"/{fold(without_suffix(path))}".endswith(f"/{fold(title)}"):
        names.append((LAST_RESORT + link_key(title), title))
    if declared := declared_address(note):
        address = address_of(path, declared) or place_of(path).section
        names.append((LAST_RESORT + link_key(address), declared))
    return names


def _standing(note: Note, title: str, note_id: str, *, is_source: bool) -> set[tuple[str, str]]:
    """The labels that lint and ingest go by."""
    if is_source:
        return {(key, fold(note.get_text(key))) for key in ("origin", "sha256")}
    listed = note.get("sources")
    names = note.get_list("sources", "trajectories", "source_id")
    if isinstance(listed, list):
        records = (each for each in listed if isinstance(each, dict))
        names += [str(record.get("resource") or record.get("id")) for record in records]
    labels = {("cites", fold(cited_name(name))) for name in names}
    labels |= {("key", key.lower()) for key, value in note.meta.items() if value not in (None, "")}
    is_conflict = note.get_text("type") == "conflict" or any(
        name.startswith("Conflict") for name in (title, note_id.rpartition("/")[2])
    )
    if is_conflict and note.get_text("status").lower() == "open":
        labels.add(("mark", "open_conflict"))
    return labels | ({("mark", "no_frontmatter")} if not (note.block or note.problem) else set())

"""Spelling a note so that another tool can read it. Each function leaves a fit note alone."""

import re

from lorewell.notes import frontmatter, splice, yaml_values
from lorewell.notes.encoding import split_lines
from lorewell.notes.marks import cited_name
from lorewell.notes.note import Note
from lorewell.notes.statement import heading_for, read_statement, ref_target


def with_one_line_values(note: Note) -> Note:
    """Put each frontmatter value on one line. thClaws reads by line, and loses block lists."""
    if note.block is None:
        return note
    newline = note.form.newline
    entries = (
        frontmatter.with_value(entry, frontmatter.value_of(entry), newline)
        if entry.key and len(split_lines(entry.text)) > 1
        else entry
        for entry in frontmatter.entries(note.yaml_text)
    )
    return note.spliced(note.block.start, note.block.end, "".join(e.text for e in entries))


def with_strict_yaml(note: Note, default_type: str) -> Note:
    """Valid YAML with each key once, no aliases, and a `type`, as pi and OKF demand."""
    if note.block is None:
        head = yaml_values.block({"type": default_type})
        return note.spliced(0, 0, note.form.adapt(head))
    keys = [entry.key for entry in frontmatter.entries(note.yaml_text) if entry.key]
    has_alias = re.search(r"(?:[:-] |[\[,] ?)[&*]\w", note.yaml_text)
    is_typed = isinstance(note.meta.get("type"), str) and note.get_text("type")
    if note.problem or has_alias or len({*keys}) < len(keys) or (note.has("type") and not is_typed):
        values = {key: value for key, value in note.meta.items() if key.lower() != "type"}
        head = yaml_values.block({"type": note.get_text("type") or default_type} | values)
        return note.spliced(0, note.body_start, note.form.adapt(head))
    return note if is_typed else splice.set_meta(note, "type", default_type)


def with_okf_records(note: Note, folder: str = "sources/") -> Note:
    """Turn the names under `sources` and the date under `verified` into OKF's records."""
    sources = note.get("sources")
    if isinstance(sources, int):  # a fact's count of its evidence
        note = splice.remove_meta(splice.set_meta(note, "source_count", sources), "sources")
    elif sources:
        items = sources if isinstance(sources, list) else note.get_list("sources")
        records = [i if isinstance(i, dict) else _resource(str(i), folder) for i in items]
        records = [record for n, record in enumerate(records) if record not in records[:n]]
        note = note if records == sources else splice.set_meta(note, "sources", records)
    day = note.get_date("verified")
    if day and not isinstance(note.get("verified"), list | dict):
        note = splice.set_meta(note, "verified", [{"by": "unknown", "at": day.isoformat()}])
    return note


def as_knomit_fact(note: Note) -> Note:
    """Give a fact a heading and write its local refs as paths, both of which knomit needs."""
    fact = read_statement(note)
    refs = [
        f"{target}.md"
        if ref.startswith("[[") and (target := ref_target(ref) or "").startswith("kb/")
        else ref
        for ref in fact.refs
    ]
    if refs != fact.refs:
        note = splice.set_meta(note, "refs", refs)
    if not note.body.lstrip().startswith("# "):
        heading = note.form.adapt(f"# {fact.title or heading_for(fact.text)}\n\n")
        note = note.spliced(note.body_start, note.body_start, heading)
    return note


def _resource(name: str, folder: str) -> dict[str, str]:
    is_captured = "sources/" in name and "://" not in name
    return {"resource": f"/{folder}{cited_name(name)}.md" if is_captured else name}

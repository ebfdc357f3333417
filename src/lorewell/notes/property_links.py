"""Retargeting the links in frontmatter so that its YAML stays valid, whatever a name holds."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from lorewell.notes import splice, yaml_values
from lorewell.notes.links import Edit, Link, brackets_of, find_links, spell_target
from lorewell.notes.note import Note

_MEANS_NOTHING_TO_YAML = re.compile(r"[\w./][\w ./-]*")


class Retargeted(NamedTuple):
    """A link with its new target, and how that is written in the link's own style."""

    link: Link
    target: str
    text: str

    @property
    def edit(self) -> Edit:
        return self.link.start, self.link.end, self.text


class _Value(NamedTuple):
    start: int
    end: int
    text: str
    is_bare_link: bool = False  # `[[page]]` with no quotes, which to YAML is a list in a list


def edits_for(note: Note, changes: list[Retargeted]) -> list[Edit]:
    """The edits that make these changes, in order. A property gets other quotes if it must."""
    targets = (each.target for each in changes if each.link.start < note.body_start)
    if note.problem or all(map(_MEANS_NOTHING_TO_YAML.fullmatch, targets)):
        return [each.edit for each in changes]
    scalars, edits = iter(_scalars(note)), []
    scalar = next(scalars, None)
    by_value: defaultdict[_Value, list[Retargeted]] = defaultdict(list)
    for change in changes:
        while scalar and scalar.end <= change.link.start:
            scalar = next(scalars, None)
        if value := _value_around(note, change.link, scalar):
            by_value[value].append(change)
        else:
            edits.append(change.edit)
    for value, inside in by_value.items():
        edits += _edits_in(note, value, inside)
    return sorted(edits)


def _scalars(note: Note) -> list[_Value]:
    """The frontmatter's scalars, but for those in `|` and `>` blocks, which can hold anything."""
    import yaml

    start, end = (note.block.start, note.block.end) if note.block else (0, 0)
    try:
        return [
            _Value(start + event.start_mark.index, start + event.end_mark.index, event.value)
            for event in yaml.parse(note.shown[start:end], Loader=yaml.BaseLoader)
            if isinstance(event, yaml.ScalarEvent) and event.style not in ("|", ">")
            if event.start_mark and event.end_mark
        ]
    except yaml.YAMLError:
        return []


def _value_around(note: Note, link: Link, scalar: _Value | None) -> _Value | None:
    if scalar is None or scalar.start > link.start:
        return None
    brackets = brackets_of(note, link) if link.style == "wiki" else None
    if brackets and brackets[0] < scalar.start:
        return _Value(*brackets, note.text[brackets[0] : brackets[1]], is_bare_link=True)
    return scalar


def _edits_in(note: Note, value: _Value, changes: list[Retargeted]) -> list[Edit]:
    """The links' own edits if the value then reads as it should, or else the value in quotes."""
    edits = [change.edit for change in changes]
    written = Note(note.text[value.start : value.end])
    shifted = [(start - value.start, end - value.start, text) for start, end, text in edits]
    edited = splice.replace_spans(written, shifted).text
    if value.is_bare_link:
        wanted = edited
        is_sound = _loaded(f"[[{changes[0].target}]]") == [[changes[0].target]]
    else:
        wanted = _with_targets(value.text, {each.link.target: each.target for each in changes})
        is_sound = _loaded(f"key: {edited}") == {"key": wanted}
    if is_sound:
        return edits
    # Links are read as they are written, so a backslash must not come to stand in one.
    if re.search(r'["\\]', wanted) and wanted.isprintable():
        return [(value.start, value.end, "'" + wanted.replace("'", "''") + "'")]
    return [(value.start, value.end, json.dumps(wanted, ensure_ascii=False))]


def _with_targets(text: str, targets: dict[str, str]) -> str:
    value = Note(text)
    edits = [
        (link.start, link.end, spelled)
        for link in find_links(value)
        if link.target in targets and (spelled := spell_target(value, link, targets[link.target]))
    ]
    return splice.replace_spans(value, edits).text


def _loaded(text: str) -> object:
    try:
        return yaml_values.load(text)
    except yaml_values.BrokenYaml:
        return None

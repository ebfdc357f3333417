"""Finding a section by its heading."""

import re
from dataclasses import dataclass

from lorewell.errors import InvalidInput, NotFound
from lorewell.notes.names import fold
from lorewell.notes.note import Note
from lorewell.notes.outline import Heading


@dataclass(frozen=True)
class Section:
    """A heading and all that follows it, up to the next heading of its level or above."""

    heading: Heading
    parents: tuple[str, ...]
    end: int


def sections(note: Note) -> list[Section]:
    headings = note.outline.headings
    ends = [len(note.text)] * len(headings)
    parents: list[tuple[str, ...]] = []
    open_sections: list[int] = []
    for position, heading in enumerate(headings):
        while open_sections and headings[open_sections[-1]].level >= heading.level:
            ends[open_sections.pop()] = heading.start
        parents.append(tuple(headings[parent].text for parent in open_sections))
        open_sections.append(position)
    return list(map(Section, headings, parents, ends))


def find_section(note: Note, name: str) -> Section:
    """The section named by a heading, with or without `#`, or by a path such as `Setup > Linux`."""
    every = sections(note)
    marks = re.match(r"\s*(#+)\s", name)
    candidates = [s for s in every if not marks or s.heading.level == len(marks[1])]
    wanted = name[marks.end() :] if marks else name
    *parents, last = map(heading_key, wanted.split(" > "))
    found = (
        [s for s in candidates if s.heading.text == wanted]
        or [s for s in candidates if heading_key(s.heading.text) == heading_key(wanted)]
        or [
            s
            for s in candidates
            if heading_key(s.heading.text) == last
            and set(parents) <= set(map(heading_key, s.parents))
        ]
    )
    if len(found) == 1:
        return found[0]
    if found:
        places = "; ".join(
            f"{_path(s)!r} (line {note.line_at(s.heading.start)})" for s in found[:8]
        )
        raise InvalidInput(
            f"{len(found)} sections are headed {name!r}: {places}.",
            "Name one as 'Parent > Heading' or '## Heading', or go by its lines or its text.",
            code="ambiguous_section",
        )
    known = ", ".join(repr(s.heading.text[:80]) for s in every[:30])
    raise NotFound(
        f"The page has no section {name!r}.",
        f"Its headings are {known}." if known else "It has no headings; use the whole page.",
        code="section_not_found",
    )


def _path(section: Section) -> str:
    return " > ".join((*section.parents[-1:], section.heading.text))


def heading_key(heading: str) -> str:
    """A heading's words, without their case, spacing or emphasis."""
    return " ".join(fold(re.sub(r"[*_`]", "", heading)).split())

"""Narrowing a search before it is ranked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from lorewell.errors import InvalidInput
from lorewell.index.catalog import Catalog
from lorewell.notes.dates import parse_date
from lorewell.notes.encoding import readable
from lorewell.notes.names import fold
from lorewell.options import Option

# What the surfaces offer. Each is a field of `Filters`, and an argument of `search` and `grep`.
FILTERS = {
    option.name: option
    for option in (
        Option("tags", "Only notes with any of these tags.", list, (), flag="tag"),
        Option("category", "Only notes in this category."),
        Option("type", "Only these types, such as skill, or page, fact or source.", list, ()),
        Option("folder", "Only notes under this folder."),
        Option("since", "Only notes updated on or after this day.", metavar="DATE"),
        Option("until", "Only notes updated on or before this day.", metavar="DATE"),
    )
}


@dataclass(frozen=True, kw_only=True)
class Filters:
    """A note must pass every filter that is set. Of several tags or types, any one will do."""

    tags: Sequence[str] = ()
    category: str | None = None
    type: Sequence[str] | None = None
    folder: str | None = None
    since: str | date | None = None
    until: str | date | None = None
    among: frozenset[int] | None = None  # catalog rows

    def rows(self, catalog: Catalog) -> frozenset[int] | None:
        """The catalog rows that pass, or None when no filter is set."""
        labels = {
            "tag": [tag.lstrip("#") for tag in listed(self.tags)],
            "category": listed(self.category),
            "type": listed(self.type),
        }
        passing = [
            catalog.rows_labelled(field, [fold(readable(value)) for value in values])
            for field, values in labels.items()
            if values
        ]
        if folder := readable(self.folder or "").removeprefix("./").strip("/"):
            passing.append(catalog.rows_under(folder + "/"))
        if self.since or self.until:
            passing.append(
                catalog.rows_dated(day_of(self.since or date.min), day_of(self.until or date.max))
            )
        if self.among is not None:
            passing.append(self.among)
        return frozenset.intersection(*passing) if passing else None


def listed(values: Sequence[str] | None) -> list[str]:
    """One string or several as a list, without the empty ones."""
    return [value for value in ([values] if isinstance(values, str) else values or ()) if value]


def day_of(value: str | date) -> str:
    """A date in ISO form. Raises InvalidInput if it is none."""
    day = parse_date(value)
    if day is None:
        raise InvalidInput(f"{str(value)[:60]!r} is not a date.", "Write it as 2026-05-11.")
    return day.isoformat()

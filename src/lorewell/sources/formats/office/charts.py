"""A chart's titles, and its data as tables."""

from collections import defaultdict

from lorewell.sources.formats.office.blocks import Block, Paragraph
from lorewell.sources.formats.office.escaping import escaped
from lorewell.sources.formats.office.number_formats import shown_number
from lorewell.sources.formats.office.package import (
    Element,
    Package,
    attribute,
    child,
    children,
    descendants,
    integer,
    name_of,
    text_in,
)

_Points = dict[int, str]


def chart_data(package: Package, root: Element) -> list[Block]:
    """A table for each set of categories, with a column for each series that uses them."""
    is_1904 = attribute(child(root, "date1904")) in ("1", "true")
    tables: dict[tuple[tuple[int, str], ...], list[tuple[str, _Points]]] = defaultdict(list)
    for series in descendants(root, "ser"):
        found = {name_of(data): _points(package, data, is_1904) for data in series}
        name = " ".join(found.get("tx", {}).values()) or escaped(text_in(child(series, "tx", "v")))
        columns = tables[tuple((found.get("cat") or found.get("xVal", {})).items())]
        columns.append((name, found.get("val") or found.get("yVal", {})))
        if "bubbleSize" in found:
            columns.append((f"{name} (size)", found["bubbleSize"]))
    if not tables:
        package.remark("The data of some charts can't be read, and was left out")
    blocks: list[Block] = []
    for categories, columns in tables.items():
        everything = [("", dict(categories)), *columns]
        rows = [[name for name, _ in everything]]
        for index in sorted({index for _, points in everything for index in points}):
            package.counted(" | " * len(everything))
            rows.append([points.get(index, "") for _, points in everything])
        blocks.append(rows)
    return blocks


def chart_titles(titles: list[str]) -> Paragraph:
    """The chart's own title and those of its axes."""
    named = "; ".join(filter(None, titles))
    return Paragraph(f"Chart: {named}" if named else "Chart")


def _points(package: Package, data: Element, is_1904: bool) -> _Points:
    """The values by their index. Categories on several levels are joined, the outermost first."""
    levels: dict[int, list[str]] = defaultdict(list)
    for cache in descendants(data, "numCache", "numLit", "strCache", "strLit", "lvl"):
        code = text_in(child(cache, "formatCode"))
        for point in children(cache, "pt"):
            value = text_in(child(point, "v"))
            if name_of(cache).startswith("num"):
                value = shown_number(value, point.get("formatCode", code), is_1904)
            levels[integer(point.get("idx"))].append(package.counted(escaped(value)))
    return {index: " ".join(reversed(values)) for index, values in levels.items()}

"""The date and the author that an HTML page declares in its markup."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any

from lorewell.sources.byline import Byline, from_properties
from lorewell.sources.formats.html_tree import Element

# The surest first. When a page was modified or served says nothing of when it was written.
_DATES = (
    *("citation_publication_date", "citation_date", "citation_online_date"),
    *("prism.publicationdate", "dcterms.issued", "dc.date.issued", "json-ld date"),
    *("article:published_time", "datepublished", "dc.date", "dcterms.date", "pubdate", "date"),
)
_AUTHORS = (
    *("citation_author", "citation_authors", "dc.creator", "dcterms.creator", "json-ld author"),
    *("author", "article:author"),
)
_WORKS = ("Article", "Posting", "Report", "Book", "Thesis", "Dataset", "Recipe", "WebPage")


def html_byline(root: Element) -> Byline:
    """From a page's `meta` tags, its JSON-LD, and a `time` that is marked as its publication."""
    values: defaultdict[str, list[str]] = defaultdict(list)
    for tag in root.find("meta", "time", "script"):
        if tag.tag != "script":
            name = tag.get("name") or tag.get("property") or tag.get("itemprop")
            values[name.lower()].append(tag.get("content") or tag.get("datetime"))
        elif tag.get("type").lower() == "application/ld+json":
            with suppress(ValueError, RecursionError):
                for work in _works(json.loads(tag.text(), strict=False)):
                    values["json-ld date"] += _names(work.get("datePublished"))
                    values["json-ld author"] += _names(work.get("author"))
    # A page with several such dates lists other works, or has comments.
    dates = (values[key][0] for key in _DATES if len({day[:10] for day in values[key]}) == 1)
    authors = (from_properties(authors=values[key]).author for key in _AUTHORS)
    title = next(iter(values["citation_title"]), "")
    return from_properties(title, dates, [next(filter(None, authors), "")])


def _works(data: Any) -> Iterator[dict[str, Any]]:
    if isinstance(data, list):
        for item in data:
            yield from _works(item)
    elif isinstance(data, dict):
        if any(kind in str(data.get("@type")) for kind in _WORKS):
            yield data
        yield from _works(data.get("@graph"))


def _names(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [unescape(name) for name in names if isinstance(name, str)]

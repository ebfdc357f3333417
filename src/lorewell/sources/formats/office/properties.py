"""An Office file's title, date and author, from its core properties."""

from dataclasses import replace

from lorewell.sources.byline import Byline, from_properties
from lorewell.sources.formats.office.package import DAMAGE, Package, name_of


def office_byline(package: Package) -> Byline:
    """The date is that of the last save, if the file was also begun in that year.

    An older file may be a template that was filled in, or a report that was only saved again.
    """
    try:
        core = package.related_tree("", "core-properties")
    except DAMAGE:
        return Byline()
    values = {name_of(each): each.text or "" for each in ([] if core is None else core)}
    begun, saved = (
        from_properties(dates=[values.get(k, "")]).date for k in ("created", "modified")
    )
    found = from_properties(values.get("title", ""), authors=[values.get("creator", "")])
    if begun and saved and begun[:4] != saved[:4]:
        return found
    return replace(found, date=saved or begun)

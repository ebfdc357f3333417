"""The OpenAPI description as a page that needs no script and no network."""

from html import escape
from typing import Any

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Lorewell API</title><link rel="stylesheet" href="/static/docs.css">
<main><h1>Lorewell API</h1>
<p>{about} It is described in <a href="/openapi.json">openapi.json</a>.</p>
{body}</main></html>"""


def docs_page(spec: dict[str, Any]) -> str:
    """Render an OpenAPI description as HTML."""
    groups: dict[str, list[str]] = {}
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            groups.setdefault(operation["tags"][0], []).append(
                _entry(spec, method, path, operation)
            )
    body = "".join(f"<h2>{escape(tag)}</h2>{''.join(entries)}" for tag, entries in groups.items())
    return _PAGE.format(about=escape(spec["info"]["description"]), body=body)


def _entry(spec: dict[str, Any], method: str, path: str, operation: dict[str, Any]) -> str:
    rows = [
        (p["name"], p["in"], p.get("required"), p["schema"])
        for p in operation.get("parameters", [])
    ]
    for media, content in operation.get("requestBody", {}).get("content", {}).items():
        name = content["schema"].get("$ref", "").rpartition("/")[2]
        schema = spec["components"]["schemas"].get(name, content["schema"])
        place, needed = "JSON" if "json" in media else "form", schema.get("required", [])
        rows += [(key, place, key in needed, field) for key, field in schema["properties"].items()]
    cells = "".join(
        f"<tr><td><code>{escape(name)}</code>{' *' if needed else ''}<td>{place}"
        f"<td>{escape(_type(spec, field))}<td>{escape(field.get('description', ''))}"
        for name, place, needed, field in rows
    )
    return (
        f"<details><summary><b>{method.upper()}</b> <code>{escape(path)}</code> "
        f"<span>{escape(operation.get('description', ''))}</span></summary>"
        f"<table>{cells}</table></details>"
    )


def _type(spec: dict[str, Any], field: dict[str, Any]) -> str:
    field = spec["components"]["schemas"].get(field.get("$ref", "").rpartition("/")[2], field)
    if "enum" in field:
        return " | ".join(field["enum"])
    kinds = (option.get("type", "object") for option in field.get("anyOf", [field]))
    return " or ".join(kind for kind in kinds if kind != "null")

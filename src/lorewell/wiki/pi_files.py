"""The files that only pi-llm-wiki reads: its registry, its backlinks and its packets' JSON."""

import json
from contextlib import suppress
from typing import Any

from lorewell import clock
from lorewell.errors import LimitExceeded
from lorewell.index.catalog import Catalog
from lorewell.index.index import Index
from lorewell.notes.note import Note
from lorewell.store import files
from lorewell.store.foreign import PI_BACKLINKS, PI_INDEX, PI_REGISTRY
from lorewell.store.layout import alias_of
from lorewell.store.store import Store
from lorewell.store.transaction import Transaction


def pi_timestamp() -> str:
    """The time now, as pi writes it."""
    return clock.now().isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_json(value: Any) -> bytes:
    """The bytes of an indented JSON file."""
    return (json.dumps(value, indent=2, ensure_ascii=False, default=str) + "\n").encode()


def refresh_registry(store: Store, index: Index) -> None:
    """Rebuild the registry, index and backlinks, which history doesn't keep."""
    pages, backlinks = index.use(lambda catalog: _gather(index, catalog))
    known: Any = {}
    with suppress(ValueError, RecursionError):
        known = json.loads(store.folder.read_text(PI_REGISTRY))
    listed = known.get("pages") if isinstance(known, dict) else None
    listed = listed if isinstance(listed, dict) else {}
    pages |= {key: entry for key, entry in listed.items() if key.startswith("trajectories/")}
    contents = {PI_BACKLINKS: as_json(backlinks)}
    if pages != listed:
        registry = {"version": "1.0", "last_updated": pi_timestamp(), "pages": pages}
        lines = (f"- [[{key}]] — {entry.get('title', key)}\n" for key, entry in pages.items())
        contents[PI_REGISTRY] = as_json(registry)
        contents[PI_INDEX] = f"# Wiki Index\n\n{''.join(lines)}".encode()
    for path, data in contents.items():
        if store.folder.read(path) != data:
            files.write_atomically(store.root / path, data, durable=False)


def _gather(index: Index, catalog: Catalog) -> tuple[dict[str, Any], dict[str, list[str]]]:
    entries = sorted((e for e in catalog.entries() if e.kind == "page"), key=lambda e: e.id)
    ids, resolver = {entry.path: entry.id for entry in entries}, index.resolver(catalog)
    pages: dict[str, Any] = {}
    backlinks: dict[str, list[str]] = {entry.id: [] for entry in entries}
    for entry in entries:
        meta = {k: v for k, v in Note(catalog.text(entry.row)).meta.items() if k != "sources"}
        pages[entry.id] = {"type": entry.type, "title": entry.title} | meta
        links = catalog.links_from(entry.path)
        reached = {path for link in links for path in resolver.resolve(entry.path, *link).paths}
        for path in (reached & ids.keys()) - {entry.path}:
            backlinks[ids[path]].append(entry.id)
    return pages, backlinks


def write_manifest(transaction: Transaction, path: str) -> None:
    """Describe a source in its packet's manifest.json, unless it is being deleted."""
    if transaction.read(path) is None:
        return
    note = transaction.read_note(path)
    origin = note.get_text("origin")
    manifest: dict[str, Any] = {"id": alias_of(path), "captured": clock.today().isoformat()}
    manifest["packet_version"] = "1.0"
    manifest |= {"title": note.title(""), "format": note.get_text("type") or "markdown"}
    manifest |= {"extractor": note.get_text("extractor"), "extraction_status": "success"}
    manifest["url" if origin.startswith(("http://", "https://")) else "file_path"] = origin
    if manifest["format"] == "trajectory":
        manifest |= _write_packet(transaction, path, note, manifest)
    packet = transaction.folder.layout.packet_folder(path)
    transaction.write(f"{packet}manifest.json", as_json(manifest))


def _write_packet(
    transaction: Transaction, path: str, note: Note, manifest: dict[str, Any]
) -> dict[str, Any]:
    """Write a trajectory's packet.json, which pi distils. Returns what the manifest says of it."""
    layout = transaction.folder.layout
    original = transaction.contents.get(layout.originals_folder(path) + note.get_text("original"))
    try:
        steps = [_pi_step(step) for step in json.loads(original or b"")["steps"]]
    except (ValueError, LookupError, TypeError):
        return {}
    packet = {key: manifest[key] for key in ("id", "captured", "packet_version")}
    prompt = next((step["text"] for step in steps if step["role"] == "user"), "")
    packet |= {"prompt": prompt, "steps": steps}
    with suppress(LimitExceeded):  # the original has the steps too
        transaction.write(f"{layout.packet_folder(path)}packet.json", as_json(packet))
    calls = sum("tool_calls" in step for step in steps)
    return {"outcome": note.get_text("outcome"), "step_count": len(steps), "tool_call_count": calls}


def _pi_step(step: dict[str, Any]) -> dict[str, Any]:
    if step["role"] == "result":
        about = {"tool_call_id": step["call_id"], "tool_name": step["tool"]}
        return {"role": "tool", **about, "text": step["text"], "is_error": step["is_error"]}
    if step["role"] != "call":
        return {"role": step["role"], "text": step["text"]}
    call = {"id": step["call_id"], "name": step["tool"], "arguments": step["text"]}
    with suppress(ValueError, RecursionError):
        call["arguments"] = json.loads(step["text"])
    return {"role": "assistant", "tool_calls": [call]}

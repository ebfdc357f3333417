"""Telling a folder's layout from what it holds."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Any

from lorewell.notes import jsonc
from lorewell.notes.encoding import clean, decode
from lorewell.notes.suffixes import is_markdown
from lorewell.store import foreign
from lorewell.store.layout import (
    AGENTS_MARKER,
    FORMAT_VERSION,
    MANIFEST,
    VIEW_MARKER,
    Layout,
    agent_layout,
    native_layout,
    plain_layout,
)

_ONTOLOGIES = (".knomit/ontology.yaml", ".domains/ontology.yaml", "domains/ontology.yaml")
_SCHEMAS = ("SCHEMA.md", "AGENTS.md", "CLAUDE.md")
_NOT_NOTES = {"readme.md", "agents.md", "claude.md", "schema.md", "index.md", "log.md"}
_NOT_NOTES |= {"index.notes.md", "log.notes.md", "outputs", "output", "templates"}
_OLD_PI_CONFIG = ".wiki/config.json"
_THCLAWS_LINE = re.compile(r"(?m)^(?:- .*(?:\]\(|→ `?)pages/|## \[[\d-]{10}\] \S+ \| )")
_DECLARES_OKF = re.compile(r"(?i)\s*---\s*\n(?:(?!---).*\n)*?okf_version *:")
_HEAD_BYTES = 2000
_LOGSEQ_CONFIG = "logseq/config.edn"
_CONFIG_BYTES = 200_000
_MOST_FOLDERS = 2000


def detect_layout(root: Path, plain_subfolder: str) -> Layout:
    """The layout that a folder has. One that no tool's marks identify is plain."""
    data = _head(root / MANIFEST, -1)
    manifest, has_pages = parse_manifest(data), os.path.isdir(root / "pages")
    state = root / ".git" / "lorewell"
    has_version = "schema_version" in manifest
    if has_pages and "mode" not in manifest and _is_thclaws(root, has_manifest=has_version):
        problem = f"{MANIFEST} is damaged, and is ignored" if data and not manifest else None
        return foreign.thclaws_layout(problem, newer_format_in(data))
    if manifest.get("schema_version") is not None and (
        has_pages or "frontmatter_required" in manifest
    ):
        return native_layout(newer_format=newer_format_in(data))
    seeded = has_pages and all(os.path.isfile(root / name) for name in (MANIFEST, "SCHEMA.md"))
    # A clone of a plain folder has a history of its own too, and says that it is plain.
    if seeded or (os.path.isdir(state) and not os.path.exists(state / "plain")):
        return native_layout(
            f"{MANIFEST} is missing or damaged; format {FORMAT_VERSION} is assumed"
        )
    agents = root.parent.parent
    if root.name == "kb" and (agents.name == "agents" or os.path.exists(agents / AGENTS_MARKER)):
        return agent_layout(plain_subfolder)
    return _foreign(root, plain_subfolder.strip("/") + "/") or plain_layout(plain_subfolder)


def newer_format_in(manifest: bytes) -> str | None:
    """The manifest's format version, if it is beyond what this Lorewell writes."""
    version = str(parse_manifest(manifest).get("schema_version"))
    major = re.match(r"(?i) *v?(\d{1,9})", version)
    return version if major and int(major[1]) > 1 else None


def newer_format_of(root: Path) -> str | None:
    """Like `newer_format_in`, for the manifest in a folder."""
    return newer_format_in(_head(root / MANIFEST, -1))


def pi_config(root: Path) -> str | None:
    """The file that makes a folder a pi-llm-wiki vault, if it is one."""
    has_config = os.path.isfile(root / "config.json")
    if has_config and root.name == ".llm-wiki":
        return "config.json"
    if not os.path.isdir(root / "wiki"):
        return None
    if os.path.isfile(root / _OLD_PI_CONFIG):
        return _OLD_PI_CONFIG
    # A clone has neither the registry nor hidden folders.
    has_events = os.path.isfile(root / "meta/events.jsonl")
    if has_config and (has_events or os.path.isfile(root / foreign.PI_REGISTRY)):
        return "config.json"
    return _OLD_PI_CONFIG if has_events and os.path.isfile(root / "WIKI_SCHEMA.md") else None


def has_notes_besides(root: Path, known: tuple[str, ...]) -> bool:
    """Whether a layout with only these folders would hide somebody's notes. In doubt, it would."""
    for visited, (_, folders, names) in enumerate(os.walk(root)):
        if not visited:
            folders[:] = (n for n in folders if n not in known and n.lower() not in _NOT_NOTES)
            names = [name for name in names if name.lower() not in _NOT_NOTES]
        folders[:] = (name for name in folders if name[0] != ".")
        if visited > _MOST_FOLDERS or any(n[0] != "." and is_markdown(n) for n in names):
            return True
    return False


def _is_thclaws(root: Path, *, has_manifest: bool) -> bool:
    if root.parent.name == "kms" and any("thclaws" in p.name for p in root.parents[1:3]):
        return True
    # A copy has only its shape to go by: an index and a log that are in its style, and not ours.
    heads = [_head(root / name) for name in ("index.md", "log.md")]
    if not all(head and VIEW_MARKER not in head for head in heads):
        return False
    is_theirs = has_manifest or any(_THCLAWS_LINE.search(decode(head)[0]) for head in heads)
    return is_theirs and not has_notes_besides(root, ("pages", "sources", "facts"))


def _has_knomit_facts(root: Path) -> bool:
    """Whether most files in `kb/` are named by eight hex digits that aren't a date."""
    stems = [file.stem for file in islice((root / "kb").glob("*/**/*.md"), 20)]
    named = [stem for stem in stems if re.fullmatch(r"(?!\d{8})[0-9a-f]{8}", stem)]
    return len(named) * 2 > len(stems)


def _foreign(root: Path, ours: str) -> Layout | None:
    if config := pi_config(root):
        return foreign.pi_layout(ours, config)
    ontology = next((name for name in _ONTOLOGIES if os.path.isfile(root / name)), None)
    has_kb = os.path.isdir(root / "kb")
    if ontology in _ONTOLOGIES[:2] or (has_kb and (ontology or _has_knomit_facts(root))):
        return foreign.knomit_layout(ours, ontology or _ONTOLOGIES[0])
    if os.path.isfile(root / foreign.BUNDLE_RECEIPT):
        return foreign.okf_layout("")
    if _DECLARES_OKF.match(decode(_head(root / "index.md"))[0]):
        return foreign.okf_layout(ours)
    if os.path.isdir(root / "wiki") and os.path.isdir(root / "raw"):
        schema = next((name for name in _SCHEMAS if os.path.isfile(root / name)), None)
        is_alone = not has_notes_besides(root, ("wiki", "raw", ours.partition("/")[0]))
        has_log_above = os.path.isfile(root / "log.md") and not os.path.exists(root / "wiki/log.md")
        log = "log.md" if is_alone and has_log_above else "wiki/log.md"
        return foreign.home_made_layout(ours, schema, log, is_all_in_wiki=is_alone)
    if os.path.isfile(root / _LOGSEQ_CONFIG):
        from lorewell.store import logseq

        config = decode(_head(root / _LOGSEQ_CONFIG, _CONFIG_BYTES))[0]
        return logseq.logseq_layout(plain_layout(ours), clean(config))
    return None


def _head(file: Path, size: int = _HEAD_BYTES) -> bytes:
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as stream:
            return stream.read(size)
    except OSError:
        return b""


def parse_manifest(data: bytes) -> dict[str, Any]:
    """A manifest's values, or none if it is damaged. Comments and trailing commas are fine."""
    try:
        return jsonc.load(clean(decode(data)[0]))
    except ValueError:
        return {}

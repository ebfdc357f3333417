"""Bringing an older base up to the current format, one version at a time."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lorewell.errors import InvalidInput, Refused
from lorewell.store.layout import FORMAT_VERSION, MANIFEST
from lorewell.wiki.page_write import Request
from lorewell.wiki.wiki import Wiki

_LEGACY = "0.x"
Manifest = dict[str, Any]


@dataclass(frozen=True)
class Migrated:
    version: str  # before any step
    steps: list[str]
    applied: bool
    op: str | None = None


def _add_manifest(manifest: Manifest) -> Manifest:
    return manifest | {"frontmatter_required": manifest.get("frontmatter_required", {})}


# From each version: the next one, what the step does, and the step.
_STEPS: dict[str, tuple[str, str, Callable[[Manifest], Manifest]]] = {
    _LEGACY: ("1.0", f"write {MANIFEST}; no page is touched", _add_manifest),
}


def migrate(wiki: Wiki, request: Request, *, apply: bool) -> Migrated:
    manifest = wiki.manifest()
    if wiki.layout.newer_format:
        raise Refused(
            "This base is newer than this Lorewell.", "Upgrade Lorewell.", code="newer_format"
        )
    if not (wiki.store.root / "pages").is_dir() and not wiki.layout.shapes_pages:
        raise InvalidInput("This is a plain folder, which has no format.", "Use it as it is.")
    if "schema_version" not in manifest and wiki.folder.read(MANIFEST):
        raise Refused(
            f"{MANIFEST} is damaged, or is another program's.", "Repair it or move it away."
        )
    declared = str(manifest.get("schema_version", _LEGACY))
    first = version = _LEGACY if declared.startswith("0") else declared
    steps = []
    while version != FORMAT_VERSION and version in _STEPS:
        following, description, step = _STEPS[version]
        manifest = step(manifest) | {"schema_version": following}
        steps.append(f"{version} → {following}: {description}")
        version = following
    if not (apply and steps):
        return Migrated(first, steps, False)
    with wiki.change() as transaction:
        transaction.write(
            MANIFEST, (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()
        )
        op = transaction.commit(request.intent("migrate", f"{first} → {version}"))
    return Migrated(first, steps, True, op)

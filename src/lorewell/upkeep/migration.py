"""Bringing a base from before format 1.0 up to the current format."""

import json
from dataclasses import dataclass

from lorewell.errors import InvalidInput, Refused
from lorewell.store.layout import FORMAT_VERSION, MANIFEST
from lorewell.wiki.change_types import Request
from lorewell.wiki.wiki import Wiki

_LEGACY = "0.x"


@dataclass(frozen=True)
class Migrated:
    version: str  # before any step
    steps: list[str]
    applied: bool
    op: str | None = None


def migrate(wiki: Wiki, request: Request, *, apply: bool) -> Migrated:
    """Give an older base its manifest, or only say that it needs one."""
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
    if not declared.startswith("0"):
        return Migrated(declared, [], False)
    change = f"{_LEGACY} → {FORMAT_VERSION}"
    steps = [f"{change}: write {MANIFEST}; no page is touched"]
    if not apply:
        return Migrated(_LEGACY, steps, False)
    manifest.setdefault("frontmatter_required", {})
    text = json.dumps(manifest | {"schema_version": FORMAT_VERSION}, indent=2, ensure_ascii=False)
    with wiki.change() as transaction:
        transaction.write(MANIFEST, f"{text}\n".encode())
        op = transaction.commit(request.intent("migrate", change))
    return Migrated(_LEGACY, steps, True, op)

"""The files that a new base starts with."""

import json
import os
import shutil
from contextlib import closing
from pathlib import Path

from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.store.layout import FORMAT_VERSION, MANIFEST, native_layout
from lorewell.store.ops import Intent
from lorewell.store.store import Store
from lorewell.store.worktrees import enclosing_repository
from lorewell.wiki.wiki import Wiki

STARTER_SCHEMA = """# Conventions

Agents see this file before they write. Change it to suit this base.

- Keep one topic to a page. Search first, and extend a page rather than start its twin.
- Give each page `title:`, a one-line `topic:` and `sources:` (`[]` for an opinion).
- Link related pages with `[[page-id]]`.
- Back a claim with a footnote: `[^1]: [[sources/alias]] "exact words"`. Quotations are checked.
- Leave `verified:` to `verify`, or set it only after checking the page against its sources.
"""


def fill_in_topic(wiki: Wiki, topic: str, mode: str, run: str | None) -> None:
    """Put the topic in the manifest of a base that asked for one. Others stay as they are."""
    manifest = wiki.manifest()
    if topic and manifest.pop("bootstrap", None):
        text = json.dumps(manifest | {"topic": topic, "mode": mode}, indent=2, ensure_ascii=False)
        with wiki.store.call(), wiki.change() as transaction:
            transaction.write(MANIFEST, f"{text}\n".encode(errors="replace"))
            transaction.commit(Intent("bootstrap", topic[:200], run))


def seed_base(root: Path, homes: Homes, topic: str, mode: str, *, bootstrap: bool = False) -> None:
    """Make a native base in a folder that is empty or doesn't exist."""
    layout = native_layout()
    manifest = {
        "schema_version": FORMAT_VERSION,
        "frontmatter_required": {},
        "topic": topic,
        "mode": mode,
    } | ({"bootstrap": True} if bootstrap else {})
    starters = {
        "SCHEMA.md": STARTER_SCHEMA,
        ".gitignore": "".join(f"/{view}\n" for view in layout.views),
        MANIFEST: json.dumps(manifest, indent=2, ensure_ascii=False) + "\n",
    }
    store = Store(root, layout, homes)
    existed = root.exists()
    try:
        for folder in (layout.pages, layout.facts, layout.sources):
            (root / folder).mkdir(parents=True, exist_ok=True)
        for name, text in starters.items():
            files.write_atomically(root / name, text.encode(errors="replace"))
        store.create_history(own=enclosing_repository(root) is None)
    except OSError:
        if root.is_dir():  # half a base would be in the way of a second try
            for name in os.listdir(root):
                if name in starters:
                    (root / name).unlink()
                elif f"{name}/" in (layout.pages, layout.facts, layout.sources):
                    shutil.rmtree(root / name)
            if not existed:
                root.rmdir()
        raise
    with closing(Wiki(root.name, store)) as wiki, store.call(), wiki.change():
        pass  # the first transaction commits the baseline

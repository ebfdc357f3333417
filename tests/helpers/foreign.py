"""Small folders in other tools' formats, about a bakery."""

import json
from pathlib import Path

from support import git

PACKET = "raw/sources/SRC-2026-03-01-001"
FOLDERS = {
    "thclaws": {
        "manifest.json": '{"schema_version": "1.0", "frontmatter_required": {}}',
        "index.md": "# bakery\n\nOurs.\n"
        "- [oven](pages/oven.md) — Hot\n- rye → pages/rye.md — Dark\n"
        "- [gone](pages/gone.md) — Old\n- [sales](pages/sales.txt) — Numbers\n",
        "log.md": "# Log\n## [2026-03-01] wrote | oven\n",
        "pages/oven.md": '---\ntitle: [old] Oven\nsources: "[\\\\"leaflet\\\\"]"\n---\n'
        "The oven needs an hour. See [rye](pages/rye.md) and [[spelt]].\n",
        "pages/rye.md": "---\ntags: dark sour\n---\nRye bakes in the [[oven]].\n",
        "pages/sales.txt": "Baguettes 40\n",
        "sources/leaflet.txt": "Preheat for sixty minutes.\n",
        "sources/_catalog.json": '{"version": 1, "entries": {}}',
    },
    "pi": {
        "config.json": '{"name": "Bakery", "version": "1.0"}',
        "meta/registry.json": '{"version": "1.0", "pages": {"trajectories/TRJ-1": {"title": "T"}}}',
        "meta/events.jsonl": '{"timestamp":"2026-03-01T08:00:00.000Z","kind":"bootstrap"}\n',
        f"{PACKET}/extracted.md": "Preheat for sixty minutes.\n",
        f"{PACKET}/manifest.json": '{"id": "SRC-2026-03-01-001"}',
        f"{PACKET}/original/leaflet.md": "Preheat for sixty minutes.\n",
        "wiki/index.md": "# Bakery\n\n- [Oven](oven.md)\n",
        "wiki/log.md": "# Log\n",
        "wiki/oven.md": "---\ntype: entity\nsources:\n  - id: SRC-2026-03-01-001\n"
        "    resource: /sources/SRC-2026-03-01-001.md\n---\n"
        "The oven needs an hour. See [rye](/rye.md) and [[spelt]].\n",
        "wiki/rye.md": "---\ntype: concept\n---\nRye bakes in the [[oven]].\n"
        "See [[sources/SRC-2026-03-01-001]].\n",
        "wiki/sources/SRC-2026-03-01-001.md": "---\ntype: source\n---\nA leaflet.\n",
    },
    "knomit": {
        ".knomit/ontology.yaml": "id: b\nname: B\ntopics:\n  bread:\n    description: Loaves\n",
        "oven.md": "The oven needs an hour. See [[rye]] and [[spelt]].\n",
        "rye.md": "Rye bakes in the [[oven]].\n",
        "kb/bread/0a1b2c3d.md": "---\nconfidence: 0.9\n---\n"
        "# Rye is dense\n\nIt has little gluten.\n",
        "kb/bread/4e5f6a7b.md": "---\ntype: synthesis\n"
        "refs: ['kb://0123456789ab/kb/bread/0a1b2c3d.md',"
        " 'kb://ba9876543210/kb/x/y.md', 'src://shop/oven.py@abc']\n---\n"
        "# Rye needs time\n\nLots.\n",
    },
    "okf": {
        "index.md": '---\nokf_version: "0.2"\n---\n# Bakery\n\n- [Oven](oven.md)\n',
        "log.md": "# Log\n",
        "oven.md": "---\ntype: tool\n---\nThe oven needs an hour. See [rye](/rye.md), [[spelt]].\n",
        "rye.md": "---\ntype: bread\n---\nRye bakes in the [oven](oven.md).\n",
    },
    "wiki": {
        "CLAUDE.md": "Keep pages short.\n",
        "raw/papers/leaflet.txt": "Preheat for sixty minutes.\n",
        "wiki/index.md": "# Index\n\n- [[oven]] — Hot\n",
        "wiki/log.md": "# Log\n",
        "wiki/oven.md": "---\nsources: leaflet\n---\nThe oven needs an hour. [[rye]], [[spelt]].\n",
        "wiki/rye.md": "Rye bakes in the [[oven]].\n",
    },
}


def make(layout, root, encode=str.encode):
    for name, text in FOLDERS[layout].items():
        file = Path(root, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(encode(text))
    if layout == "knomit":
        git(root, "init")
        git(root, "add", ".")
        git(root, "commit", "-m", "learn: rye", "--author", "a <a+learn@agents.knomit.io>")
    return Path(root)


def json_of(base, path):
    return json.loads(Path(base.path, path).read_text())

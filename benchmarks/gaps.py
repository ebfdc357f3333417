"""How many missing pages lint names, when no link asks for them.

python benchmarks/gaps.py DATA [--work FOLDER]

In each language's vault of the Obsidian help, the ten pages that most others link to by their
name become sources, and those links become plain words.
"""

import re
import tarfile
from collections import Counter
from pathlib import Path

from quality import scratch_home

import lorewell

LANGUAGES = ("en", "ja", "de", "es", "fr", "ru", "zh", "ko", "th", "ar")
REMOVED = 10
_LINK = re.compile(r"(?<!!)\[\[([^\[\]|#]+)(?:#[^\[\]|]*)?(?:\\?\|([^\[\]]*))?\]\]")


def remove_pages(vault: Path, kept: Path) -> list[Path]:
    """Move the pages that are most linked by name out of the vault, and unlink their mentions."""
    files = {file.stem: file for file in sorted(vault.rglob("*.md"))}
    counts: Counter[str] = Counter()
    for file in files.values():
        links = _LINK.findall(file.read_text("utf-8"))
        counts.update(sorted({name for name, label in links if name in files and not label}))
    names = [name for name, _ in counts.most_common(REMOVED)]
    kept.mkdir()
    moved = [files[name].rename(kept / files[name].name) for name in names]
    for file in vault.rglob("*.md"):
        text = file.read_text("utf-8")
        plain = _LINK.sub(lambda link: (link[2] or link[1]) if link[1] in names else link[0], text)
        file.write_text(plain, "utf-8")
    return moved


def main() -> None:
    with scratch_home(__doc__) as (options, work):
        with tarfile.open(options.data / "obsidian-help.tar.xz") as archive:
            archive.extractall(work / "help", filter="data")
        for language in LANGUAGES:
            vault = next((work / "help").rglob(language))
            removed = remove_pages(vault, work / language)
            with lorewell.open(vault) as base:
                for file in removed:
                    base.ingest(str(file), allow_secrets=True)
                terms = [found.target for found in base.lint() if found.kind == "term_gap"]
            named = {file.stem.casefold() for file in removed} & set(map(str.casefold, terms))
            print(f"{language}: {len(named)} of {len(removed)}, among {len(terms)} terms")


if __name__ == "__main__":
    main()

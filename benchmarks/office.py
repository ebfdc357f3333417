"""How much of Word, Excel and PowerPoint files survives extraction, by LibreOffice's reading.

    python benchmarks/office.py FOLDER... --cache /tmp/references [--half held-out] [--losses]

LibreOffice (`soffice`) saves each file as flat OpenDocument, where every cell has the text that it
shows. The body is that text, without deletions, page furniture and comments. Files are split in two
halves by their hash, so that one can be kept out of sight while a reader is changed.

The files of docs/sources.md are those in the sources of Apache POI 4.0.1 and pandoc 2.17 (its
test/docx/*.docx), as Debian 12 has them; in the source distributions of python-docx 1.2.0,
python-pptx 1.0.2 and xlsx2csv 0.8.7; and in Debian's r-cran-officer, -openxlsx and -readxl.
"""

import argparse
import hashlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from lxml import etree
from survival import Survival

from lorewell.errors import LorewellError
from lorewell.sources.extraction import extract
from lorewell.sources.material import Raw

FLAT = {".docx": "fodt", ".xlsx": "fods", ".pptx": "fodp"}
BATCH, BATCH_SECONDS = 25, 120
# Not the body: what is deleted, remarks, generated numbers, and what stands in for a picture.
LEFT_OUT = {
    "tracked-changes", "annotation", "note-citation", "page-number", "page-count", "binary-data",
    "title", "desc", "object", "image", "forms", "content-validations",
}  # fmt: skip
APART = {"p", "h", "s", "tab", "line-break"}


def convert(files: dict[str, Path], suffix: str, cache: Path) -> None:
    """Put LibreOffice's reading of each file in the cache: an empty one, if it has none."""

    def missing(keys: list[str]) -> list[str]:
        return [key for key in keys if not (cache / f"{key}.{FLAT[suffix]}").exists()]

    while batch := missing(list(files))[:BATCH]:
        with tempfile.TemporaryDirectory() as folder:
            copies = [shutil.copy(files[key], f"{folder}/{key}{suffix}") for key in batch]
            profile = f"-env:UserInstallation={(cache / 'profile').resolve().as_uri()}"
            command = ["soffice", profile, "--convert-to", FLAT[suffix], "--outdir", str(cache)]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*command, *copies], start_new_session=True, **quiet) as office:
                try:
                    office.wait(BATCH_SECONDS)
                except subprocess.TimeoutExpired:
                    os.killpg(office.pid, signal.SIGKILL)
        for key in missing(batch)[:1]:  # the others may not have had their turn
            (cache / f"{key}.{FLAT[suffix]}").touch()


def body_of(reference: Path, with_formulas: bool = True) -> str:
    try:
        root = etree.parse(reference, etree.XMLParser(huge_tree=True)).getroot()
    except etree.XMLSyntaxError:
        return ""
    shifted = {
        attribute(properties.getparent(), "name")
        for properties in root.iter("{*}text-properties")
        if attribute(properties, "text-position")[:1] not in ("", "0")
    }

    deletions = {attribute(each.getparent(), "id") for each in root.iter("{*}deletion")}
    open_deletions = set()

    def pieces(element: etree._Element) -> Iterator[str]:
        name = etree.QName(element).localname
        is_another_file = attribute(element, "style-name") == "ta_extref"
        if name in LEFT_OUT or is_another_file:
            return
        if attribute(element, "formula") and not with_formulas:
            return
        if name in ("change-start", "change-end"):
            open_deletions.symmetric_difference_update(
                {attribute(element, "change-id")} & deletions
            )
        if name == "notes":  # the rest of a notes page is its header and footer
            for frame in element:
                if attribute(frame, "class") == "notes":
                    yield from pieces(frame)
            return
        gap = " " if name in APART or attribute(element, "style-name") in shifted else ""
        yield gap + (element.text or "")
        for child in element.iterchildren(etree.Element):
            yield from pieces(child)
            yield child.tail or ""
        yield gap

    kept = (piece for piece in pieces(root.find("{*}body")) if not open_deletions)
    return "".join(kept).replace("\u00ad", "")


def comparable(text: str) -> str:
    """A date that follows the reader's locale is 3/5/2020 to LibreOffice, and 2020-03-05 to us."""
    return re.sub(r"\b(\d{4})-0?(\d\d?)-0?(\d\d?)\b", r"\2/\3/\1", text)


def attribute(element: etree._Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")


def with_lorewell(file: Path) -> str:
    try:
        return extract(Raw(str(file), file.name, file.read_bytes())).text
    except LorewellError:
        return ""


def measure(read: Callable[[Path], str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--half", choices=("tuning", "held-out"))
    parser.add_argument("--kind", choices=FLAT, action="append")
    parser.add_argument(
        "--typed", action="store_true", help="leave out formulas, which LibreOffice may recalculate"
    )
    parser.add_argument("--losses", action="store_true", help="show what each file loses")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    kinds: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in sorted(file for folder in options.folders for file in folder.rglob("*.???x")):
        key = hashlib.sha256(file.read_bytes()).hexdigest()[:16]
        if options.half in (None, "held-out" if int(key, 16) % 2 else "tuning"):
            kinds[file.suffix][key] = file
    for suffix in options.kind or FLAT:
        convert(kinds[suffix], suffix, options.cache)
        total, whole, refused, seconds = Survival(), 0, [], 0.0
        for key, file in kinds[suffix].items():
            body = comparable(body_of(options.cache / f"{key}.{FLAT[suffix]}", not options.typed))
            if not body.strip():
                continue
            start = time.process_time()
            text = comparable(read(file))
            seconds += time.process_time() - start
            if not text:
                refused.append(file.name)
                continue
            one = Survival()
            one.add(body, text)
            total.add(body, text)
            if not (lost := one.lost_words + one.lost_numbers):
                whole += 1
            elif options.losses:
                print(f"  {key} {file.name}: {lost.total()} {lost.most_common(6)}")
        print(f"{suffix} {total}; {whole} files lose nothing; {seconds:.1f} s of CPU")
        print(f"  not counted, since they gave no text: {', '.join(refused) or 'none'}", flush=True)


if __name__ == "__main__":
    measure(with_lorewell)

"""How much of real HTML pages and PDFs survives extraction.

    python benchmarks/documents.py FOLDER [--held-out] [--only html|pdf] [--losses]

The files come from Debian's documentation packages, which are downloaded into FOLDER. It needs
apt-get, chromium and poppler's pdftotext. A page's body is Chromium's `innerText` of the element in
which its generator puts the content, and a PDF's is what pdftotext reads, less the margins.
"""

import argparse
import gzip
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import sync_playwright
from survival import Survival

from lorewell.sources.extraction import extract
from lorewell.sources.material import NoText, Raw

PAGES_OF_A_PACKAGE = 20
DOCBOOK = ("body", ".navheader, .navfooter")
SPHINX = ("[role=main]", ".headerlink, .viewcode-link, .linenos")
JAVADOC = ("main", "nav, .source-line-no")
TEXINFO = ("body", "div.header, .nav-panel, .copiable-anchor")
# For each package: the element with the content, and the navigation and controls inside it.
HTML = {
    "debian-faq": DOCBOOK,
    "postgresql-doc-15": DOCBOOK,
    "python3.11-doc": SPHINX,
    "libfftw3-doc": TEXINFO,
    "libcommons-lang3-java-doc": JAVADOC,
    "mkdocs-doc": SPHINX,
    "git-doc": ("body", "#footer"),
    "libeigen3-doc": (".contents", ".lineno"),
    "apache2-doc": ("#page-content", "nav"),
}
HELD_OUT_HTML = {
    "debian-reference-en": DOCBOOK,
    "developers-reference": SPHINX,
    "python-attr-doc": SPHINX,
    "octave-doc": TEXINFO,
    "libcommons-io-java-doc": JAVADOC,
    "python-markdown-doc": SPHINX,
    "nodejs-doc": ("#apicontent", "a.mark"),
    "sqlite3-doc": ("body", ".nosearch"),
    "gnuplot-doc": ("body", ".navigation"),
}
PDF = {
    "debian-faq": ["debian-faq.en.pdf.gz"],
    "debian-policy": ["policy.pdf.gz", "fhs-3.0.pdf.gz"],
    "bash-doc": ["bash.pdf"],
    "r-doc-pdf": ["R-intro.pdf"],
    "octave-doc": ["refcard-a4.pdf"],
}
HELD_OUT_PDF = {
    "maint-guide": ["maint-guide.en.pdf"],
    "developers-reference": ["developers-reference.pdf"],
    "gnuplot-doc": ["gnuplot.pdf"],
    "r-doc-pdf": ["R-lang.pdf"],
    "octave-doc": ["liboctave.pdf"],
}
# innerText runs 10<sup>6</sup> together, which is the very fault to look for.
BODY = """([content, chrome]) => {
    const body = document.querySelector(content);
    body?.querySelectorAll(chrome).forEach(each => each.remove());
    body?.querySelectorAll("sup, sub").forEach(each => { each.before(" "); each.after(" "); });
    return body?.innerText ?? "";
}"""


def unpacked(package: str, folder: Path) -> Path:
    target = folder / package
    if not target.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(
            ["dpkg-deb", "-x", next(folder.glob(f"{package}_*.deb")), target], check=True
        )
    return target


def pages(package: Path, selectors: tuple[str, str]) -> Iterator[tuple[str, Raw]]:
    """A random sample of a package's pages, each with its body."""
    files = sorted(p for p in package.rglob("*.html") if p.is_file() and not p.is_symlink())
    random.Random(0).shuffle(files)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(java_script_enabled=False, offline=True).new_page()
        for file in files[:PAGES_OF_A_PACKAGE]:
            if b'http-equiv="refresh"' in file.read_bytes().lower():
                continue
            tab.goto(file.resolve().as_uri())
            if body := tab.evaluate(BODY, list(selectors)):
                yield body, Raw(str(file), file.name, file.read_bytes())


def pdfs(package: Path, names: list[str]) -> Iterator[tuple[str, Raw]]:
    for name in names:
        file = next(path for path in package.rglob(name) if not path.is_symlink())
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        read = subprocess.run(["pdftotext", "-", "-"], input=data, capture_output=True, check=True)
        yield without_margins(read.stdout.decode()), Raw(name, name.removesuffix(".gz"), data)


def without_margins(text: str) -> str:
    """Leave out page numbers, and the lines that start or end three pages or more."""
    pages = [[line for line in page.split("\n") if line.strip()] for page in text.split("\f")]
    edges = Counter(line for page in pages for line in {*page[:3], *page[-3:]})
    body = []
    for number, page in enumerate(pages, 1):
        for at, line in enumerate(page):
            is_at_an_edge = at < 3 or at >= len(page) - 3
            if line != str(number) and not (is_at_an_edge and edges[line] >= 3):
                body.append(line)
    return "\n".join(body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--held-out", action="store_true", help="packages that shaped no rule")
    parser.add_argument("--only", choices=["html", "pdf"])
    parser.add_argument("--losses", action="store_true", help="list what is lost most often")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    kinds = {
        "html": (pages, HELD_OUT_HTML if options.held_out else HTML),
        "pdf": (pdfs, HELD_OUT_PDF if options.held_out else PDF),
    }
    for kind in [options.only] if options.only else kinds:
        documents, packages = kinds[kind]
        total, seconds = Survival(), 0.0
        for package, choice in packages.items():
            survival = Survival()
            for body, raw in documents(unpacked(package, options.folder), choice):
                started = time.process_time()
                try:
                    text = extract(raw).text
                except NoText:
                    text = ""
                seconds += time.process_time() - started
                text = re.sub(r"<!-- page \d+ -->", "", text)
                survival.add(body, text)
                total.add(body, text)
            print(f"  {package}: {survival}", flush=True)
            if options.losses:
                print("   ", survival.lost_words.most_common(12))
                print("   ", survival.lost_numbers.most_common(12))
        print(f"{kind}: {total}; {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()

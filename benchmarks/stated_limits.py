"""Each limit of docs/limits.md from both sides, under a memory cap. Linux only.

python benchmarks/stated_limits.py [WORDS_OF_A_ROW...] [--cap MB]

Just over a limit, the call must be refused with nothing changed. At the limit it must work, and so
must search, read, lint and undo afterwards. A cut-off refuses nothing: what is at it must be taken
in, and what is just over it left out. Each row is a process, and shows its peak memory.
"""

import argparse
import http.client
import http.server
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import lorewell
from lorewell import Base, LorewellError, limits
from lorewell.daemon.todos import todos_in
from lorewell.web.export import export_html

MB = 1024 * 1024
CPU_SECONDS = 240
RANDOM = random.Random(1)
WORDS = [
    "".join(RANDOM.choices("etaoinshrdlucmfwyp", k=RANDOM.randint(2, 9))) for _ in range(20_000)
]


def sentence(number: int) -> str:
    return " ".join(WORDS[int(len(WORDS) ** RANDOM.random()) - 1] for _ in range(12)) + ". "


def prose(number: int) -> str:
    heading = f"## Part {number}\n\n" if number % 10 == 0 else ""
    return f"{heading}{''.join(map(sentence, range(5)))}See [[other]].\n\n"


def filled(size: int, piece: Callable[[int], str]) -> str:
    """Exactly `size` bytes, with a word to search for at the very end."""
    pieces, left = [], size - len("\n\nwalrus\n")
    for text in map(piece, count()):
        if len(text.encode()) > left:
            break
        pieces.append(text)
        left -= len(text.encode())
    return "".join(pieces) + "x" * left + "\n\nwalrus\n"


def page(piece: Callable[[int], str], base: Base, over: int) -> object:
    header = os.path.getsize(Path(base.path, "pages/other.md")) - len("text\n")
    change = base.write("large", "text\n\n" + filled(limits.PAGE_BYTES - header - 6 + over, piece))
    assert os.path.getsize(change.path) == limits.PAGE_BYTES
    return change


def frontmatter(yaml_text: Callable[[int], str], base: Base, over: int) -> object:
    # On its own, a page in a base would get keys added.
    head = "title: t\ncreated: 2026-01-01\nupdated: 2026-01-01\n"
    return base.write("large", f"---\n{head}{yaml_text(over)}\n---\nwalrus\n")


def many_keys(over: int) -> str:
    room = limits.FRONTMATTER_CHARS - len("title: t\ncreated: 2026-01-01\nupdated: 2026-01-01\n\n")
    return "".join(f"k{n:05}: v\n" for n in range(26_000)).ljust(room + over, "#")


def ingest(name: str, content: str | bytes, base: Base) -> object:
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    del content
    return base.ingest(name)


def text_source(name: str, piece: Callable[[int], str], base: Base, over: int) -> object:
    # The source's own frontmatter counts, and takes under 1 KB.
    return ingest(name, filled(limits.PAGE_BYTES + (1 if over else -1024), piece), base)


def misquoted(base: Base, over: int) -> None:
    text_source("a.txt", prose, base, over)
    claims = (f'Claim.[^{n}]\n\n[^{n}]: [[sources/a]] "{sentence(n)}"\n\n' for n in range(3))
    written = base.write("claims", "".join(claims))
    assert not any(check.supported for check in written.citations)


def padded_html(size: int) -> str:
    article = f"<html><body><article><p>{sentence(0) * 9} walrus</p></article>"
    image = f'<img src="data:image/png;base64,{"A" * MB}">'
    return (article + image * (size // MB - 1)).ljust(size)


def fetched(base: Base, size: int, seconds: float) -> object:
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n")
                for _ in range(int(seconds)):
                    time.sleep(1)
                    self.wfile.write(b" ")
                self.wfile.write(padded_html(size).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        return base.ingest(f"http://127.0.0.1:{server.server_port}/page")


@contextmanager
def connected(base: Base) -> Iterator[http.client.HTTPConnection]:
    command = [sys.executable, "-m", "lorewell", "serve", base.path, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            said = server.stdout.readline()
            while not said.rstrip().endswith("}"):
                said += server.stdout.readline()
            yield http.client.HTTPConnection(urlsplit(json.loads(said)["url"]).netloc)
        finally:
            server.terminate()


def request(base: Base, method: str, path: str, media_type: str, body: str) -> None:
    with connected(base) as connection:
        with suppress(ConnectionError):  # a refusal comes before the body has been sent
            connection.request(
                method, f"/api/bases/base/{path}", body, {"Content-Type": media_type}
            )
        reply = json.load(connection.getresponse())
    if "error" in reply:
        raise LorewellError(**reply["error"])


def upload(base: Base, over: int) -> None:
    part = '--b\r\nContent-Disposition: form-data; name="file"; filename="a.html"\r\n\r\n'
    body = f"{part}{padded_html(limits.FETCH_BYTES + over)}\r\n--b--\r\n"
    request(base, "POST", "upload", "multipart/form-data; boundary=b", body)


def long_request(base: Base, over: int) -> None:
    body = json.dumps({"content": "walrus"}).ljust(30 * MB + over)
    request(base, "PUT", "pages/large", "application/json", body)


def wide_request(base: Base, over: int) -> None:
    """One emoji makes Python keep four bytes for each character."""
    body = json.dumps({"content": "walrus", "reason": "\U0001f600" + "a" * (30 * MB - 99)})
    request(base, "PUT", "pages/large", "application/json", body.ljust(30 * MB + over))


def crowded_request(base: Base, over: int) -> None:
    body = '{"content": "walrus"' + ', "reason": null' * (limits.REQUEST_VALUES - 1 + over) + "}"
    request(base, "PUT", "pages/large", "application/json", body)


def hits(base: Base, over: int) -> None:
    for number in range(0 if over else limits.HITS + 1):
        Path(base.path, f"pages/{number}.md").write_text(f"walrus {prose(number)}")
    if not over:
        base.append("0", "A write puts the new files in history, for undo to take out.")
    assert len(base.search("walrus", limit=limits.HITS + over)) == limits.HITS


def reading(read: Callable[[Base, int], object], base: Base, over: int) -> None:
    read(base, over)
    base.write("large", "walrus")


PAGES: dict[str, Callable[[int], str]] = {
    "prose": prose,
    "one line": sentence,
    "one word": lambda n: "x" * 1000,
    "Chinese": lambda n: "".join(chr(0x4E00 + RANDOM.randrange(3000)) for _ in range(30)) + "。\n",
    "links": lambda n: f"[[missing page {n}]] [a](other.md)\n",
    "headings": lambda n: f"## Part {n}\n",
    "list": lambda n: f"- *a* `{n % 10}`\n",
    "table": lambda n: f"| {n} | a | b | 1.5 |\n" + ("|-|-|-|-|\n" if n == 0 else ""),
    "citations": lambda n: f'Claim.[^{n}]\n\n[^{n}]: [[sources/none]] "{sentence(n)}"\n\n',
}
ROWS: dict[str, Callable[[Base, int], object]] = {
    **{f"Page, 10 MB: {name}": partial(page, piece) for name, piece in PAGES.items()},
    "Source, 10 MB of text": partial(text_source, "a.txt", prose),
    "Source, 10 MB of CSV": lambda base, over: ingest(
        "a.csv", filled((7 + 3 * over) * MB, lambda n: f"{n},{WORDS[n % 999]},12.50,EUR\n"), base
    ),
    "Source, 100 MB of CSV, refused": lambda base, over: ingest(
        "a.csv", "1,ab,12.50,EUR\n" * (6_900_000 * over) + "walrus,1", base
    ),
    "Source, 100 MB of JSON, refused": lambda base, over: ingest(
        "a.json", "[" + '{"a":1,"b":[]},' * (6_900_000 * over) + '"walrus"]', base
    ),
    "Source, 10 MB, misquoted": misquoted,
    "File, 100 MB": lambda base, over: ingest("a.html", padded_html(100 * MB + over), base),
    "URL, 100 MB": lambda base, over: fetched(base, 100 * MB + over, 0),
    "URL, 30 seconds": lambda base, over: fetched(base, 1000, 28 + 4 * over),
    "Upload, 100 MB": upload,
    "Request, 30 MB": long_request,
    "Request, 30 MB of one string": wide_request,
    "Request, 100,000 values": crowded_request,
    "Fact, 10,000 characters": lambda base, over: base.learn(
        filled(limits.FACT_CHARS + 1 + over, sentence)
    ),
    "Fact, 2,000 in a field": lambda base, over: base.learn("walrus", title="t" * (2000 + over)),
    "Fact, 200 items": lambda base, over: base.learn("walrus", entities=WORDS[: 200 + over]),
    "Facts, 1,000": lambda base, over: base.learn(
        ["walrus", *map(sentence, range(limits.FACTS_AT_ONCE - 1 + over))]
    ),
    "Frontmatter, 256 KB": partial(frontmatter, many_keys),
    "Frontmatter, 20 levels": partial(
        frontmatter, lambda over: f"a: {'[' * (19 + over)}{']' * (19 + over)}"
    ),
    "Frontmatter, 100 aliases": partial(
        frontmatter, lambda over: f"a: &a x\nb: [{'*a, ' * (100 + over)}]"
    ),
    "Frontmatter, 1 MB expanded": partial(
        frontmatter, lambda over: f"a: &a {'x' * (16_380 + 4 * over)}\nb: [{'*a, ' * 63}]"
    ),
    "Query, 4,096 characters": partial(
        reading, lambda base, over: base.search(filled(4096 + over, lambda n: f'"{WORDS[n]} a" '))
    ),
    "Pattern, 4,096 characters": partial(
        reading, lambda base, over: base.grep("|".join(WORDS)[: 4095 + over] + "x")
    ),
    "Pattern, 100,000 repeats": partial(
        reading, lambda base, over: base.grep(f"x{{{limits.PATTERN_REPEATS - 2 + over}}}")
    ),
    "Pattern, 5 seconds": partial(
        reading, lambda base, over: base.grep(r"^(a|aa)+$" if over else r"^a+$")
    ),
    "Results, 1,000": hits,
    "Id, 700 characters": lambda base, over: base.write(
        ("a" * 199 + "/") * 3 + "b" * (100 + over), "walrus"
    ),
    "Name, 240 bytes": lambda base, over: base.write("é" * 120 + "a" * over + "/b", "walrus"),
    "File name, 240 bytes": lambda base, over: base.write("a" * (240 + over), "walrus"),
}


def query_words(base: Base, over: int) -> bool:
    words = sorted({word for word in WORDS if len(word) == 9})[::50][: 32 + over]
    for word in words:
        Path(base.path, f"pages/{word}.md").write_text(word)
    found = {hit.id for hit in base.search(" ".join(words), limit=100)}
    assert len(found) == 32
    return found == {*words}


def phrase_pages(base: Base, over: int) -> bool:
    for number in range(1999 + over):
        Path(base.path, f"pages/{number}.md").write_text("tusk tusk walrus walrus")
    Path(base.path, "pages/last.md").write_text(f"{prose(1)} walrus tusk")
    return base.search('"walrus tusk"')[0].id == "last"


def exported(base: Base) -> str:
    return Path(export_html(base, "site.html").path).read_text()


def images(base: Base, sizes: list[int]) -> bool:
    for number, size in enumerate(sizes):
        Path(base.path, f"pages/{number}.png").write_bytes(RANDOM.randbytes(size))
    base.write("gallery", "".join(f"![[{number}.png]]\n" for number in range(len(sizes))))
    return exported(base).count("data:image/png") == len(sizes)


def nesting(base: Base, over: int) -> bool:
    base.write("deep", ">" * (500 + over) + " walrus")
    return exported(base).count("blockquote>") > 499


def source_file(base: Base, over: int) -> bool:
    Path("a.py").write_text("# TODO: cache this\n".ljust(2 * MB + over))
    return bool(todos_in(Path.cwd(), "a.py"))


# Each tells whether all was taken in.
CUT_OFFS: dict[str, Callable[[Base, int], bool]] = {
    "Query, 32 words": query_words,
    "Phrase, 2,000 pages": phrase_pages,
    "Export, an image of 2 MB": lambda base, over: images(base, [2 * MB + over]),
    "Export, 50 MB of images": lambda base, over: images(base, [2 * MB] * 25 + [1] * over),
    "Nesting, 500 elements": nesting,
    "TODOs, a file of 2 MB": source_file,
}


def try_cut_off(name: str) -> None:
    for over in (0, 1):
        with lorewell.new(f"./base{over}") as base:
            assert CUT_OFFS[name](base, over) != over, f"wrong with {over} over the limit"
    print("left out")


def state(base: Base) -> dict[Path, bytes]:
    files = (
        file for name in ("pages", "facts", "sources") for file in Path(base.path, name).rglob("*")
    )
    return {file: file.read_bytes() for file in files if file.is_file()}


def try_row(name: str) -> None:
    with lorewell.new("./base") as base:
        base.write("other", "text\n")
        base.write("runs", "a" * 80 + "!\n")
        before, ops = state(base), len(base.history())
        try:
            ROWS[name](base, 1)
            sys.exit("it was accepted over the limit")
        except LorewellError as error:
            assert (state(base), len(base.history())) == (before, ops), "the refusal changed things"
            code = error.code
        ROWS[name](base, 0)
        base.read(base.search("walrus")[0].id)
        base.lint()
        for made in base.history()[:-ops]:
            base.undo(made.op)
        # An original that history can't hold stays.
        left = {file: data for file, data in state(base).items() if len(data) <= limits.PAGE_BYTES}
        assert left == before, "undo left something"
    print(code)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*")
    parser.add_argument("--cap", type=int, default=2048, help="of each process's data, in MB")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.child:
        resource.setrlimit(resource.RLIMIT_DATA, (given.cap * MB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS,) * 2)
        return (try_row if given.child in ROWS else try_cut_off)(given.child)
    failed = False
    for name in (
        name for name in ROWS | CUT_OFFS if any(word in name for word in given.rows or [""])
    ):
        with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile("w+") as output:
            settings = {"HOME": f"{home}/home", "EMBEDDER": "none", "JUDGE": "none"}
            child = subprocess.Popen(
                [sys.executable, __file__, "--child", name, f"--cap={given.cap}"],
                env=os.environ | {f"LOREWELL_{key}": value for key, value in settings.items()},
                cwd=home,
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(child.pid, 0)
            output.seek(0)
            said = output.read().strip()
        failed |= bool(status)
        outcome = f"FAILED ({status}) {said[-900:]}" if status else f"works; just over: {said}"
        cost = f"{usage.ru_maxrss // 1024:>6,} MB {usage.ru_utime:>4.0f} s"
        print(f"{name:32} {cost}  {outcome}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()

"""The operations that scaling.py times. Each builds a base of some size and returns the call."""

import random
import re
import string
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lorewell
from lorewell import Base

Action = Callable[[], object]
Prepare = Callable[[Base, int], Action]

# What grows, and how much of it there is at 1x.
PAGE = (2000, "entries")
BASE = (300, "pages")
FACTS = (200, "facts")
HISTORY = (50, "ops")
SOURCE = (2000, "sentences")
CITATIONS = (100, "citations")


@dataclass(frozen=True)
class Case:
    name: str
    size: int
    unit: str
    prepare: Prepare


CASES: list[Case] = []


def case(name: str, growing: tuple[int, str]) -> Callable[[Prepare], Prepare]:
    def register(prepare: Prepare) -> Prepare:
        CASES.append(Case(name, *growing, prepare))
        return prepare

    return register


def sentences(count: int) -> list[str]:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(5000)]
    return [" ".join(chance.choices(words, k=10)).capitalize() + "." for _ in range(count)]


def diary(entries: int, watered: int = 0, fed: int = 0) -> str:
    """Most of its lines repeat. Every `watered`th and `fed`th day has that box ticked."""

    def box(day: int, every: int) -> str:
        return "x" if every and day % every == 0 else " "

    return "".join(
        f"## Day {day}\n\n- [{box(day, watered)}] water\n- [{box(day, fed)}] feed\n\n"
        for day in range(entries)
    )


def coin_tosses(entries: int, seed: int) -> str:
    """No line is unique, so a diff has nothing to hold on to."""
    return "".join(random.Random(seed).choices(["- heads\n", "- tails\n"], k=entries))


def with_diary(base: Base, entries: int) -> None:
    base.write("diary", diary(entries))
    base.search("water")


def put_pages(base: Base, pages: int, more: str = "") -> None:
    """All in one folder, each linking to `hub` and to another."""
    for number, sentence in enumerate(sentences(pages)):
        text = f"# Topic {number}\n\n{sentence} See [[hub]] and [[p{number * 7 % pages}]].\n{more}"
        Path(base.path, "pages", f"p{number}.md").write_text(text)


def record(base: Base) -> str:
    """Take what an editor did into history and the index, and return that op."""
    base.append("journal", "Recorded.")
    base.search("recorded")
    return base.history(limit=2)[1].op


def with_pages(base: Base, pages: int) -> None:
    base.write("hub", "The hub.")
    put_pages(base, pages)
    record(base)


def with_facts(base: Base, facts: int) -> None:
    Path(base.path, "facts").mkdir(exist_ok=True)
    for number, sentence in enumerate(sentences(facts)):
        Path(base.path, "facts", f"f{number}.md").write_text(sentence + "\n")
    record(base)


def with_ops(base: Base, ops: int) -> str:
    """One run, over ten pages. Returns the op before it."""
    first = base.write("first", "The oldest page.").op or ""
    for number, sentence in enumerate(sentences(ops)):
        base.append(f"p{number % 10}", sentence, run="long")
    return first


def with_book(base: Base, length: int, quoted: int, *, wrongly: bool = False) -> str:
    """Ingest a source, and return a page that quotes it."""
    book = sentences(length)
    base.ingest(text="\n".join(book), alias="book")
    quotes = [each.replace(" ", " not ", wrongly) for each in book[:: length // quoted]]
    return "".join(
        f'Claim.[^{number}]\n\n[^{number}]: [[sources/book]] "{quote}"\n\n'
        for number, quote in enumerate(quotes, 1)
    )


def new_remote() -> str:
    subprocess.run(["git", "init", "-q", "--bare", "remote.git"], check=True)
    return str(Path("remote.git").resolve())


def behind_a_peer(base: Base, change: Callable[[Base], object]) -> None:
    """Share the base, and have another peer put a change on main."""
    remote = new_remote()
    base.promote(base.sync(remote).branch or "", apply=True)
    with lorewell.clone(remote, "./peer") as peer:
        change(peer)
        peer.promote(peer.sync().branch or "", apply=True)


@case("write a long page", PAGE)
def write_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    text = diary(size, fed=3)
    return lambda: base.write("diary", text)


@case("append to a long page", PAGE)
def append_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    return lambda: base.append("diary", "One more line.")


@case("edit all through a long page", PAGE)
def edit_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    return lambda: base.edit("diary", old="water", new="rain", all=True)


@case("read a section of a long page", PAGE)
def read_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    return lambda: base.read("diary", section=f"Day {size - 1}")


@case("index and search a long page", PAGE)
def search_long(base: Base, size: int) -> Action:
    base.write("diary", diary(size))
    return lambda: base.search("water feed")


@case("diff of a long page", PAGE)
def diff_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    base.write("diary", diary(size, fed=3))
    return base.diff


@case("diff of a page with no unique line", PAGE)
def diff_repeats(base: Base, size: int) -> Action:
    for seed in (1, 2):
        base.write("tosses", coin_tosses(size, seed))
    return base.diff


@case("undo under later edits to a long page", PAGE)
def undo_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    op = base.write("diary", diary(size, fed=3)).op or ""
    base.write("diary", diary(size, watered=2, fed=3))
    return lambda: base.undo(op)


@case("undo under later edits to a long list of tags", (1000, "tags"))
def undo_tags(base: Base, size: int) -> Action:
    def tagged(*renamed: int) -> str | None:
        tags = ", ".join(f"{'u' if n % 3 in renamed else 't'}{n}" for n in range(size))
        return base.write("tagged", f"---\ntags: [{tags}]\n---\nText.").op

    _, op, _ = tagged(), tagged(1), tagged(1, 2)
    return lambda: base.undo(op or "")


@case("blame of a long page", PAGE)
def blame_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    base.write("diary", diary(size, fed=3))
    return lambda: base.blame("diary")


@case("sync with clashes all through a long page", PAGE)
def sync_long(base: Base, size: int) -> Action:
    with_diary(base, size)
    behind_a_peer(base, lambda peer: peer.edit("diary", old="water", new="rain", all=True))
    base.edit("diary", old="water", new="hose", all=True)
    return base.sync


@case("move a page that a long page links to", PAGE)
def move_long(base: Base, size: int) -> Action:
    base.write("feed", "Pellets.")
    base.write("diary", diary(size).replace("feed", "[[feed]]"))
    base.search("water")
    return lambda: base.move("feed", "pellets")


@case("lint a long page of broken links", PAGE)
def lint_long(base: Base, size: int) -> Action:
    base.write("diary", re.sub(r"## Day (\d+)", r"\g<0>\n\n[[day-\1]]", diary(size)))
    return base.lint


@case("export a long page", PAGE)
def export_long(base: Base, size: int) -> Action:
    base.write("feed", "Pellets.")
    base.write("diary", diary(size).replace("feed", "[[feed]]"))
    return lambda: base.export_okf("bundle")


@case("ingest a long source", SOURCE)
def ingest_long(base: Base, size: int) -> Action:
    text = "\n".join(sentences(size))
    return lambda: base.ingest(text=text, alias="book")


@case("write 30 misquotations of a long source", SOURCE)
def write_misquoted(base: Base, size: int) -> Action:
    text = with_book(base, size, 30, wrongly=True)
    return lambda: base.write("claims", text)


@case("append to a page with old misquotations", CITATIONS)
def append_misquoted(base: Base, size: int) -> Action:
    base.write("claims", with_book(base, 2000, size, wrongly=True))
    return lambda: base.append("claims", "Unrelated.")


@case("verify quotations", CITATIONS)
def verify(base: Base, size: int) -> Action:
    base.write("claims", with_book(base, 2000, size))
    return base.verify


@case("write, append and edit in a large base", BASE)
def write_among(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: (
        base.write("new", "One."),
        base.append("new", "Two."),
        base.edit("new", old="Two", new="Three"),
    )


@case("read, and list the links to a page", BASE)
def read_among(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: (base.read("hub"), base.links("hub"))


@case("reindex", BASE)
def reindex(base: Base, size: int) -> Action:
    with_pages(base, size)
    return base.reindex


@case("search and grep", BASE)
def search(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: (base.search("topic hub"), base.grep("Topic 1.*9"))


@case("search as of an earlier op", BASE)
def search_past(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: base.search("topic", as_of="HEAD~1")


@case("record an editor's change to every page", BASE)
def record_all(base: Base, size: int) -> Action:
    with_pages(base, size)
    put_pages(base, size, "Edited.\n")
    return lambda: record(base)


@case("record an editor's renaming and editing of every page", BASE)
def record_renames(base: Base, size: int) -> Action:
    with_pages(base, size)
    for file in list(Path(base.path, "pages").glob("p*.md")):
        file.with_name(f"r{file.name}").write_text(file.read_text() + "Edited.\n")
        file.unlink()
    return lambda: record(base)


@case("move a page that all link to", BASE)
def move_hub(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: base.move("hub", "centre")


@case("diff of that move", BASE)
def diff_move(base: Base, size: int) -> Action:
    move_hub(base, size)()
    return base.diff


@case("undo of that move", BASE)
def undo_move(base: Base, size: int) -> Action:
    move_hub(base, size)()
    return lambda: base.undo("HEAD")


@case("undo of a change to every page, after a move", BASE)
def undo_before_move(base: Base, size: int) -> Action:
    with_pages(base, size)
    put_pages(base, size, "Edited.\n")
    op = record(base)
    base.move("hub", "centre")
    return lambda: base.undo(op)


@case("undo of adding every page", BASE)
def undo_adding(base: Base, size: int) -> Action:
    put_pages(base, size)
    op = record(base)
    return lambda: base.undo(op)


@case("undo of deleting half the pages", BASE)
def undo_deleting(base: Base, size: int) -> Action:
    with_pages(base, size)
    for file in Path(base.path, "pages").glob("p*[02468].md"):
        file.unlink()
    op = record(base)
    return lambda: base.undo(op)


@case("delete a page that all link to", BASE)
def delete_hub(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: base.delete("hub")


@case("lint", BASE)
def lint(base: Base, size: int) -> Action:
    with_pages(base, size)
    return base.lint


@case("wrap-up with repairs", BASE)
def wrap_up(base: Base, size: int) -> Action:
    with_pages(base, size)
    return lambda: base.wrap_up(fix=True)


@case("autolink", BASE)
def autolink(base: Base, size: int) -> Action:
    base.write("pump", "# Water pump\n\nIt lifts.")
    put_pages(base, size, "It needs the water pump.\n")
    record(base)
    return lambda: base.autolink(apply=True)


@case("ingest a folder", (50, "files"))
def ingest_folder(base: Base, size: int) -> Action:
    Path("papers").mkdir()
    for number, sentence in enumerate(sentences(size)):
        Path("papers", f"paper{number}.txt").write_text(sentence)
    return lambda: base.ingest("papers")


@case("merge another base in", BASE)
def merge(base: Base, size: int) -> Action:
    with_pages(base, size)
    with lorewell.new("./other") as other:
        put_pages(other, size, "From the other.\n")

    def copy() -> None:
        with lorewell.open("./other") as source:
            base.merge(source, apply=True)

    return copy


@case("undo of that merge", BASE)
def undo_merge(base: Base, size: int) -> Action:
    merge(base, size)()
    return lambda: base.undo("HEAD")


@case("first sync and promote", BASE)
def share(base: Base, size: int) -> Action:
    with_pages(base, size)
    remote = new_remote()
    return lambda: base.promote(base.sync(remote).branch or "", apply=True)


@case("sync a peer's move into edits of every page", BASE)
def sync_move(base: Base, size: int) -> Action:
    with_pages(base, size)
    behind_a_peer(base, lambda peer: peer.move("hub", "centre"))
    put_pages(base, size, "Edited.\n")
    record(base)
    return base.sync


@case("learn", FACTS)
def learn(base: Base, size: int) -> Action:
    with_facts(base, size)
    return lambda: base.learn("The barrel holds 200 litres.")


@case("list facts and conflicts", FACTS)
def conflicts(base: Base, size: int) -> Action:
    with_facts(base, size)
    return lambda: (base.facts(), base.conflicts())


@case("history of the base and of its oldest page", HISTORY)
def history(base: Base, size: int) -> Action:
    with_ops(base, size)
    return lambda: (base.history(), base.history("first"))


@case("diff of a long run", HISTORY)
def diff_run(base: Base, size: int) -> Action:
    for number, sentence in enumerate(sentences(size)):
        base.write(f"f{number % 20}/p{number}", sentence, run="long")
    return lambda: base.diff("long")


@case("undo of a long run", HISTORY)
def undo_run(base: Base, size: int) -> Action:
    """Other work lies between its ops."""
    for number, sentence in enumerate(sentences(size)):
        base.write(f"f{number % 20}/p{number}", sentence, run=None if number % 2 else "long")
    return lambda: base.undo("long")


@case("undo of a long run of moves", HISTORY)
def undo_moves(base: Base, size: int) -> Action:
    for number in range(size):
        file = Path(base.path, "pages", f"f{number % 20}", f"p{number}.md")
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"Page {number}, after [[p{(number - 1) % size}]].\n")
    for number in range(size):
        base.move(f"f{number % 20}/p{number}", f"f{number % 20}/q{number}", run="long")
    return lambda: base.undo("long")


@case("undo of the oldest op", HISTORY)
def undo_oldest(base: Base, size: int) -> Action:
    op = with_ops(base, size)
    return lambda: base.undo(op)


@case("erase a text from a long history", HISTORY)
def erase(base: Base, size: int) -> Action:
    base.write("door", "The code is 4417-2290.")
    with_ops(base, size)
    return lambda: base.erase(text="4417-2290", apply=True)


@case("audit", HISTORY)
def audit(base: Base, size: int) -> Action:
    with_ops(base, size)
    return base.audit


@case("show and apply a plan", (20, "answers"))
def apply_plan(base: Base, size: int) -> Action:
    for number, sentence in enumerate(sentences(size)):
        base.ingest(text=sentence, alias=f"s{number}")
    with lorewell.Workspace() as workspace:
        job = workspace.jobs.start("digest", base.path, max_calls=size, max_tokens=10**9)
        while not job.done:
            job = workspace.jobs.answer(
                job.run, {"summary": "Words.", "points": [], "subjects": []}
            )

    def apply() -> None:
        with lorewell.Workspace() as workspace:
            workspace.jobs.apply(job.run, expect=workspace.jobs.show(job.run).version)

    return apply

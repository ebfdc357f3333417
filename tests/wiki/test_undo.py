import random
from contextlib import suppress
from pathlib import Path

import pytest
from support import file_of, put, refused, snapshot, text_of

import lorewell
from lorewell.notes.merge import merge
from lorewell.notes.note import Note


@pytest.mark.parametrize(
    "change",
    [
        lambda base: base.write("new/deep/page", "text"),
        lambda base: base.write("p", "replaced"),
        lambda base: base.append("p", "more"),
        lambda base: base.edit("p", old="one", new="1"),
        lambda base: base.move("p", "sub/q"),
        lambda base: base.delete("p"),
    ],
)
def test_every_op_is_undone_and_redone_exactly(either, change):
    put(either, "p", "---\r\nzip: 01234\r\n---\r\none\r\ntwo".encode("utf-16"))
    put(either, "from", "[[p]]")
    before = snapshot(either.path)
    op = change(either).op
    after = snapshot(either.path)
    undone = either.undo(op)
    assert snapshot(either.path) == before
    with refused("already_undone"):
        either.undo(op)
    either.undo(undone.op)
    assert snapshot(either.path) == after
    either.undo(op)
    assert snapshot(either.path) == before


@pytest.mark.parametrize("lines", [("a", "b", "c"), ("same", "same", "same")])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("position", [0, 1])
def test_undoing_an_earlier_append_keeps_the_later_ones(vault, lines, encoding, position):
    file = put(vault, "log", "café".encode(encoding))
    ops = [vault.append("log", line).op for line in lines]
    vault.undo(ops[position])
    kept = [line for number, line in enumerate(lines) if number != position]
    assert file.read_bytes() == "\n".join(["café", *kept, ""]).encode(encoding)


def test_undoing_an_edit_from_an_earlier_day(base, set_day):
    set_day("2030-01-01")
    base.write("p", "---\ntags: [a]\n---\n# P\nIt runs for 60 s. It is blue.\nsecond\n")
    set_day("2030-01-02")
    op = base.write("p", "---\ntags: [a, b]\n---\n# P\nIt runs for 90 s. It is blue.\nsecond\n").op
    set_day("2030-01-05")
    base.edit("p", old="[a, b]", new="[a, b, c]")
    base.edit("p", old="blue.\nsecond", new="red.\n2nd")
    base.undo(op)
    page = base.read("p")
    assert page.meta == {"tags": ["a", "c"], "created": "2030-01-01", "updated": "2030-01-05"}
    assert page.body == "# P\nIt runs for 60 s. It is red.\n2nd\n"


@pytest.mark.parametrize(
    "later",
    [
        lambda base: base.edit("p", old="30", new="45"),
        lambda base: put(base, "p", "rewritten by hand"),
        lambda base: base.delete("p"),
    ],
)
def test_an_undo_that_would_lose_work_says_why_and_changes_nothing(either, later):
    put(either, "p", "15 minutes\n")
    either.write("q", "text", run="job")
    either.edit("p", old="15", new="30", run="job")
    later(either)
    before = snapshot(either.path)
    with refused("undo_conflict") as caught:
        either.undo("job")
    assert "afterwards" in caught.value.message
    assert either.history()[0].op[:12] in caught.value.hint
    assert snapshot(either.path) == before


def test_undoing_a_creation_never_removes_later_work(either):
    op = either.write("p", "text").op
    either.append("p", "later")
    with refused("undo_conflict"):
        either.undo(op)


def test_undoing_a_move_keeps_later_edits_and_takes_later_links_along(vault):
    put(vault, "a", "text\n")
    put(vault, "from", "[[a]]\n")
    op = vault.move("a", "b").op
    vault.append("b", "later")
    vault.append("from", "again [[b]]")
    vault.write("newcomer", "[x](b.md)")
    vault.undo(op)
    assert snapshot(vault.path) == {
        "a.md": b"text\nlater\n",
        "from.md": b"[[a]]\nagain [[a]]\n",
        "newcomer.md": b"[x](a.md)",
    }


def test_an_edit_is_undone_where_the_page_has_since_moved(vault):
    put(vault, "a", "one\n")
    op = vault.append("a", "two").op
    vault.move("a", "b")
    vault.undo(op)
    assert snapshot(vault.path) == {"b.md": b"one\n"}


def test_a_run_of_moves_is_undone_with_the_links_written_between_and_after(vault):
    for name, text in {"a": "[[b]]\n", "b": "[[c]]\n", "c": "[[a]]\n", "gone": "[[a]]\n"}.items():
        put(vault, name, text)
    vault.move("a", "a2", run="tidy")
    vault.write("between", "[[a2]] [[b]]\n")
    vault.delete("gone", run="tidy")
    vault.move("b", "a", run="tidy")
    vault.move("c", "c2")
    vault.move("a2", "a3", run="tidy")
    vault.write("after", "[[a3]] [[a]] [[c2]]\n")
    vault.undo("tidy")
    assert snapshot(vault.path) == {
        "a.md": b"[[b]]\n",
        "b.md": b"[[c2]]\n",
        "c2.md": b"[[a]]\n",
        "gone.md": b"[[a]]\n",
        "between.md": b"[[a]] [[b]]\n",
        "after.md": b"[[a]] [[b]] [[c2]]\n",
    }


def test_a_move_that_was_undone_with_its_run_is_not_followed(vault):
    put(vault, "a", "[[a]]\n")
    put(vault, "d", "Text.\n")
    vault.move("d", "x/a", run="tidy")
    vault.write("d", "Another.\n", run="tidy")
    deletion = vault.delete("a").op
    vault.undo("tidy")
    vault.undo(deletion)
    assert text_of(vault, "a") == "[[a]]\n"


def test_the_baseline_and_unknown_ops_are_refused(vault):
    put(vault, "p", "text")
    with refused("op_not_found"):
        vault.undo("HEAD")
    vault.append("p", "more")
    with refused("baseline"):
        vault.undo(vault.history()[-1].op)


def test_a_run_is_undone_in_every_base_or_in_none(base, vault):
    put(vault, "old", "[[old]] 15\n")
    before = snapshot(base.path), snapshot(vault.path)
    run = lorewell.new_run()
    base.write("p", "text", run=run)
    base.undo(base.append("p", "regretted", run=run).op, run=run)
    base.move("p", "q", run=run)
    vault.move("old", "mid", run=run)
    vault.edit("mid", old="15", new="30", run=run)
    vault.move("mid", "new", run=run)
    blocker = vault.edit("new", old="30", new="45")
    with refused("undo_conflict"):
        base.undo(run)
    assert file_of(base, "q").exists()
    vault.undo(blocker.op)
    with refused("refused"):
        base.undo(run, within=[base.path])
    undone = base.undo(run)
    assert (snapshot(base.path), snapshot(vault.path)) == before
    assert list(undone.bases) == ["notes", "vault"]
    vault.undo(undone.run)
    assert text_of(vault, "new") == "[[new]] 30\n"
    assert file_of(base, "q").exists()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a\n", "a\nx\n", "a\nx\n", "a\nx\nx\n"),
        ("a\nb\n", "a\nx\nb\n", "a\nx\nb\n", "a\nx\nb\n"),
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\n", "a\r\nb\r\nc\r\n", "A\nb\n", "A\r\nb\r\nc\r\n"),
        ("a", "a\nb", "A", "A\nb"),
        (
            "---\na: 1\n---\n",
            "---\n# c\na: 1\nb: 2\n---\n",
            "---\na: 3\n---\n",
            "---\n# c\na: 3\nb: 2\n---\n",
        ),
        ("x\n", "x\ny\n", "---\na: 1\n---\nx\n", "---\na: 1\n---\nx\ny\n"),
    ],
)
def test_merge(base, ours, theirs, merged):
    result = merge(base.encode(), ours.encode(), theirs.encode())
    assert (result.data.decode(), result.clashes) == (merged, [])


def test_lists_of_any_values_merge_by_item():
    texts = ("[a, {k: [1], l: 2}, [b]]", "[{l: 2, k: [1]}, [b], c]", "[a, [b], c, {m: 3}]")
    merged = merge(*(f"---\nitems: {text}\n---\n".encode() for text in texts))
    assert Note.from_bytes(merged.data).get("items") == [["b"], "c", {"m": 3}]


def test_a_clash_keeps_both_sides_without_markers():
    result = merge(b"15\n", b"30\n", b"45\n")
    assert (result.data, len(result.clashes)) == (b"30\n45\n", 1)


RUNS = {
    "a name used again": [("move", "a", "old"), ("write", "a", "NEW")],
    "a draft promoted": [("delete", "a"), ("move", "b", "a")],
    "a chain": [("move", "b", "old"), ("move", "a", "b")],
    "a swap": [("move", "a", "t"), ("move", "b", "a"), ("move", "t", "b")],
    "made and moved": [("write", "n", "N"), ("move", "n", "m")],
    "moved and deleted": [("move", "a", "m"), ("delete", "m")],
}


@pytest.mark.parametrize("steps", RUNS.values(), ids=RUNS)
def test_a_run_that_reuses_names_is_undone_and_redone_exactly(vault, steps):
    for name, text in {"a": "A\n", "b": "B\n", "from": "[[a]] [[b]] [[old]]\n"}.items():
        put(vault, name, text)
    before = snapshot(vault.path)
    for verb, *arguments in steps:
        getattr(vault, verb)(*arguments, run="r")
    after = snapshot(vault.path)
    vault.undo("r")
    for expected in (before, after, before):
        assert snapshot(vault.path) == expected
        vault.undo("HEAD")


@pytest.mark.parametrize("seed", range(8))
def test_any_run_is_undone_and_redone_exactly(vault, seed):
    rng = random.Random(seed)
    names = ["a", "b", "c", "x/a", "x/d"]

    def text():
        return f"{rng.random()} [[{rng.choice(names)}]] [l]({rng.choice(names)}.md)\n"

    for name in names[:3]:
        put(vault, name, text())
    before = snapshot(vault.path)
    vault.append("a", "first", run="r")
    for _ in range(14):
        verb = rng.choice(["write", "append", "move", "move", "delete"])
        rest = {"move": [rng.choice(names)], "delete": []}.get(verb, [text()])
        with suppress(lorewell.LorewellError):
            getattr(vault, verb)(rng.choice(names), *rest, run="r")
    after = snapshot(vault.path)
    vault.undo("r")
    assert snapshot(vault.path) == before
    vault.undo("HEAD")
    assert snapshot(vault.path) == after


@pytest.mark.parametrize("verb", ["append", "move"])
def test_undo_leaves_alone_another_page_that_took_the_name(vault, verb):
    put(vault, "a", "first\n")
    change = vault.append("a", "todo") if verb == "append" else vault.move("a", "b")
    deletion = vault.delete(change.id)
    newcomer = vault.write(change.id, "unrelated\ntodo\n")
    with refused("undo_conflict"):
        vault.undo(change.op)
    for op in (newcomer.op, deletion.op, change.op):
        vault.undo(op)
    assert snapshot(vault.path) == {"a.md": b"first\n"}


def test_undo_never_restores_a_name_that_now_collides(vault):
    put(vault, "Foo", "old")
    op = vault.delete("Foo").op
    vault.write("foo", "new")
    with refused("undo_conflict"):
        vault.undo(op)


@pytest.mark.parametrize(
    "remove", [lambda b: b.delete("l"), lambda b: b.edit("l", old="[[a]]", new="")]
)
def test_restored_links_follow_later_moves(vault, remove):
    put(vault, "a", "A")
    put(vault, "l", "see [[a]]\n")
    op = remove(vault).op
    vault.move("a", "b")
    vault.undo(op)
    assert text_of(vault, "l") == "see [[b]]\n"


def test_a_move_is_undone_after_edits_beside_its_links(vault):
    put(vault, "a", "A")
    put(vault, "l", "See [[a]] and foo\n")
    put(vault, "m", "[x](a.md)\n")
    op = vault.move("a", "b").op
    vault.edit("l", old="foo", new="bar")
    vault.move("m", "sub/m")
    vault.undo(op)
    assert (text_of(vault, "l"), text_of(vault, "sub/m")) == (
        "See [[a]] and bar\n",
        "[x](../a.md)\n",
    )


def test_undo_keeps_the_layout_of_a_block_list(vault):
    put(vault, "p", "---\ntags:\n  - a  # why\n  - 01234\n---\n")
    op = vault.edit("p", old="01234\n", new="01234\n  - n\n").op
    vault.edit("p", old="- n\n", new="- n\n  - z # mine\n")
    vault.undo(op)
    assert text_of(vault, "p") == "---\ntags:\n  - a  # why\n  - 01234\n  - z # mine\n---\n"


def test_undo_on_a_page_of_repeated_lines(vault):
    put(vault, "p", "- ok\n- fail\n" * 5000)
    op = vault.edit("p", old="fail", new="bad", all=True).op
    vault.append("p", "- later")
    vault.undo(op)
    assert text_of(vault, "p") == "- ok\n- fail\n" * 5000 + "- later\n"


@pytest.mark.parametrize(("name", "left"), [("HEAD", "Two."), ("HEAD~1", "Three.")])
def test_head_is_the_op_that_history_shows_and_not_unrecorded_edits(either, name, left):
    for text in ("One.", "Two.", "Three."):
        either.append("a", text)
    mine = Path(either.read("a").path).with_name("mine.md")
    mine.write_text("An hour of writing.\n")
    either.undo(name)
    assert mine.read_text() == "An hour of writing.\n"
    assert either.read("a").body.split()[-2:] == ["One.", left]

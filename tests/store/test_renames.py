"""A rename in an editor is a move, and an undo brings a file back as it was."""

import os
import stat
from pathlib import Path

import pytest
from support import file_of, git, posix_only, put, text_of

TEXT = "The pump runs daily at dawn, and is rinsed on the first day of each month.\n"


def rename(base, old, new, edit=lambda text: text):
    text = text_of(base, old)
    file_of(base, new).parent.mkdir(parents=True, exist_ok=True)
    file_of(base, old).rename(file_of(base, new))
    put(base, new, edit(text))


def record(base):
    """The moves in the outside edit that the next write records."""
    base.append("other", "More.")
    diff = base.diff("HEAD~1")
    return {file.id: file.patch.split("\n")[0] for file in diff.files if file.status == "moved"}


@pytest.mark.parametrize("is_recorded", [False, True])
@pytest.mark.parametrize("word", ["dawn", "dusk"])
def test_history_the_past_and_undo_follow_it(either, word, is_recorded):
    first = either.write("p", TEXT).op
    wrong = either.append("p", "A wrong line.").op
    rename(either, "p", "parts/pump", lambda text: text.replace("dawn", word))
    if is_recorded:
        assert list(record(either)) == ["parts/pump"]
        assert either.history()[1].subject == "p → parts/pump"
    assert [op.op for op in either.history("parts/pump")][-2:] == [wrong, first]
    assert "wrong" not in either.read("parts/pump", as_of=first).body
    assert "+A wrong line." in either.diff(id="parts/pump", since=first).patch
    assert either.blame("parts/pump")[-1].op == wrong
    either.undo(wrong)
    assert word in text_of(either, "parts/pump") and "wrong" not in text_of(either, "parts/pump")
    assert not file_of(either, "p").exists()


def test_the_rename_can_be_undone(either):
    either.write("p", TEXT)
    before = text_of(either, "p")
    rename(either, "p", "pump", lambda text: text + "One more line.\n")
    record(either)
    either.undo("HEAD~1")
    assert text_of(either, "p") == before and not file_of(either, "pump").exists()


@pytest.mark.parametrize("link", ["[[p]]", "[[pump]]"])
def test_undo_copes_whether_or_not_the_editor_rewrote_links(vault, link):
    put(vault, "p", TEXT)
    put(vault, "guide", "Start here.\n")
    added = vault.append("guide", "See [[p]] for more.").op
    made = vault.write("list", "Only [[p]] so far.\n").op
    rename(vault, "p", "pump")
    for page in ("guide", "list"):
        put(vault, page, text_of(vault, page).replace("[[p]]", link))
    vault.undo(added)
    vault.undo(made)
    assert text_of(vault, "guide") == "Start here.\n" and not file_of(vault, "list").exists()


def test_an_unrelated_page_is_no_move_though_the_headers_are_alike(base):
    base.write("p", "It runs daily.")
    rename(base, "p", "q", lambda text: text.replace("It runs daily.", "Leek soup needs salt."))
    assert record(base) == {}
    assert len(base.history("q")) == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("ปั๊มน้ำทำงานทุกวันตอนเช้าและล้างทุกเดือน\n", "utf-8"), (TEXT, "utf-16"), (TEXT * 900, "utf-8")],
    ids=["Thai", "UTF-16", "long"],
)
def test_an_edit_is_seen_through_in_any_text(vault, text, encoding):
    put(vault, "p", text.encode(encoding))
    vault.write("other", "Text.")
    file_of(vault, "p").unlink()
    put(vault, "q", (text[:9] + "x" + text[9:]).encode(encoding))
    assert list(record(vault)) == ["q"]


def test_names_may_be_swapped_or_used_again(vault):
    texts = {"a": TEXT, "b": "Rainwater only.\n", "c": "It hums at night.\n"}
    made = {name: vault.write(name, text).op for name, text in texts.items()}
    for old, new in [("a", "t"), ("b", "a"), ("t", "b"), ("c", "d")]:
        rename(vault, old, new)
    put(vault, "c", "Leek soup.\n")
    assert record(vault) == {"a": "--- a/b.md", "b": "--- a/a.md", "d": "--- a/c.md"}
    assert "+Leek soup." in vault.diff("HEAD~1").patch
    assert [vault.history(name)[-1].op for name in "bad"] == list(made.values())
    assert made["c"] not in [op.op for op in vault.history("c")]
    vault.undo("HEAD~1")
    assert {name: text_of(vault, name) for name in texts} == texts


def test_a_copy_of_an_edited_page_is_no_move(vault):
    vault.write("a", TEXT)
    put(vault, "b", TEXT)
    put(vault, "a", TEXT + "And at dusk.\n")
    assert record(vault) == {}


@pytest.mark.parametrize("name", ["new/{}", "new/renamed-{}"])
@pytest.mark.parametrize("edit", ["", "Checked.\n"])
def test_a_large_folder(vault, name, edit):
    numbers = range(320)
    for number in numbers:
        put(vault, f"old/{number}", f"{TEXT}Part {number} has serial {number * 7919}.\n")
    vault.write("other", "Text.")
    for number in numbers:
        rename(vault, f"old/{number}", name.format(number), lambda text: text + edit)
    assert record(vault) == {name.format(n): f"--- a/old/{n}.md" for n in numbers}


@pytest.mark.parametrize("renamer", [0, 1])
def test_a_merge_follows_a_rename_with_an_edit(team, pair, renamer):
    pair[0].append("p", TEXT)
    team.converge()
    rename(pair[renamer], "p", "pump", lambda text: text.replace("One.", "First."))
    pair[1 - renamer].append("p", "Four.")
    team.converge()
    for peer in pair:
        assert "First." in text_of(peer, "pump") and text_of(peer, "pump").count("Four.") == 1
        assert not file_of(peer, "p").exists() and not peer.sync().conflicts


def test_a_rename_that_a_person_committed_with_git(base):
    first = base.write("p", TEXT).op
    wrong = base.append("p", "A wrong line.").op
    rename(base, "p", "pump", lambda text: text.replace("dawn", "dusk"))
    git(base.path, "add", "-A")
    git(base.path, "commit", "-m", "Rename")
    assert base.history("pump")[-1].op == first
    assert "dawn" in base.read("pump", as_of=first).body
    base.undo(wrong)
    assert "dusk" in text_of(base, "pump") and "wrong" not in text_of(base, "pump")


def mode_of(base, page):
    return stat.S_IMODE(os.stat(file_of(base, page)).st_mode)


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o755, 0o664])
@pytest.mark.parametrize("deleter", ["lorewell", "editor", "undo"])
def test_undo_restores_a_files_mode(either, mode, deleter):
    made = either.write("p", TEXT).op
    file_of(either, "p").chmod(mode)
    if deleter == "editor":
        either.write("other", "Text.")
        file_of(either, "p").unlink()
        either.append("other", "More.")
        deleted = either.history()[1].op
    else:
        deleted = either.delete("p").op if deleter == "lorewell" else either.undo(made).op
    either.write("p", "A namesake, with the usual mode.")
    either.delete("p")
    either.undo(deleted)
    assert mode_of(either, "p") == mode


@posix_only
def test_a_damaged_record_of_modes_stops_nothing(base):
    base.write("p", TEXT)
    Path(base.path, ".git/lorewell/modes.db").write_bytes(b"rubbish" * 99)
    file_of(base, "p").chmod(0o600)
    base.undo(base.delete("p").op)
    assert mode_of(base, "p") == 0o600

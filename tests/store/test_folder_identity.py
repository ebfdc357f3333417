"""A folder's history goes with the folder, and not with its path."""

import os
import shutil
from pathlib import Path

import pytest
from erased import holders
from support import git, refused

import lorewell
from lorewell.store import history_link, history_location, marks, owners
from lorewell.store.homes import Homes

NOTES = {"hr": "Salaries are secret.\n", "pump": "It runs daily.\n", "tank": "Rainwater only.\n"}


def fill(folder, notes):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in notes.items():
        Path(folder, f"{name}.md").write_text(text)


def used(folder, notes=NOTES):
    """A plain folder with one op of Lorewell's, which is returned."""
    fill(folder, notes)
    with lorewell.open(Path(folder)) as base:
        return base.append(next(iter(notes)), "Nobody may know this.", run="first").op


def ops(folder):
    with lorewell.open(Path(folder)) as base:
        return [op.op for op in base.history()]


def ops_after_a_write(folder):
    with lorewell.open(Path(folder)) as base:
        base.write("later", "Written afterwards.")
    return ops(folder)


def histories():
    return sorted((Homes.find().data / "histories").glob("*.git"))


def as_released():
    """The first release kept the same repositories, with no record of their folders."""
    (Homes.find().data / "histories" / "owners.json").unlink()


def move_across_disks(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.fixture(params=["birth times", "inodes only"])
def disk(request, monkeypatch):
    if request.param == "inodes only":

        def mark_of(folder):
            return (mark := marks.mark_of(folder)) and mark._replace(born=0)

        for module in (history_location, history_link, owners):
            monkeypatch.setattr(module, "mark_of", mark_of)


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("leave", [shutil.rmtree, lambda old: os.rename(old, "old")])
def test_a_new_folder_gets_neither_history_nor_remote(disk, team, leave, is_released):
    used("v")
    git(".", "init", "--bare", "private.git")
    with lorewell.open("./v") as base:
        base.sync("private.git")
    if is_released:
        as_released()
    leave("v")
    fill("v", {"soup": "Leek soup.\n"})
    with lorewell.open("./v") as base:
        assert (base.history(), base.remote()) == ([], None)
        base.sync(team.remote)
    pushed = git(team.remote, "log", "--all", "-p")
    assert "Leek" in pushed and "Salaries" not in pushed
    assert len(histories()) == 2


def test_a_reused_inode_is_not_the_old_folder(monkeypatch):
    def mark_of(folder):
        return (mark := marks.mark_of(folder)) and mark._replace(inode=7)

    for module in (history_location, history_link, owners):
        monkeypatch.setattr(module, "mark_of", mark_of)
    op = used("v")
    shutil.rmtree("v")
    fill("v", {name: f"Other words on {name}.\n" for name in NOTES})
    assert op not in ops_after_a_write("v")


@pytest.mark.parametrize("place", ["v", "elsewhere"])
@pytest.mark.parametrize("own", [{}, {"soup": "Leek soup.\n"}])
def test_a_shared_template_proves_nothing(place, own):
    template = {f"t{number}": f"Starter page {number}.\n" for number in range(9)}
    op = used("v", template)
    shutil.rmtree("v")
    fill(place, template | own)
    assert op not in ops_after_a_write(place)


@pytest.mark.parametrize("leave", [shutil.rmtree, lambda old: None])
def test_a_new_folder_with_some_of_the_notes_is_new(leave):
    op = used("v", dict(reversed(NOTES.items())))
    os.rename("v", "old")
    fill("v", {name: Path("old", f"{name}.md").read_text() for name in ("pump", "tank")})
    leave("old")
    assert op not in ops_after_a_write("v")


@pytest.mark.parametrize("move", [os.rename, move_across_disks])
def test_a_moved_folder_keeps_its_history_and_remote(disk, team, move):
    used("v")
    with lorewell.open("./v") as base:
        base.sync(team.remote)
    move("v", "w")
    fill("w", {"pump": "It runs daily.\nAnd at night.\n"})
    fill("v", {"soup": "Leek soup.\n"})
    ops_after_a_write("v")
    with lorewell.open("./w") as base:
        assert base.remote() == team.remote
        base.undo("first")
    assert Path("w/hr.md").read_text() == NOTES["hr"]


def test_a_moved_folder_is_known_whatever_was_rewritten():
    op = used("v")
    assert sorted(os.listdir("v")) == ["hr.md", "pump.md", "tank.md"]
    os.rename("v", "w")
    fill("w", dict.fromkeys(NOTES, "All new.\n"))
    assert op in ops_after_a_write("w")


@pytest.mark.parametrize("original", ["v", "renamed"])
def test_a_copy_starts_its_own_history(disk, original):
    op = used("v")
    shutil.copytree("v", "copy")
    os.rename("v", original)
    assert op not in ops_after_a_write("copy")
    assert op in ops_after_a_write(original)


def test_reading_a_backup_leaves_the_history_to_an_absent_folder():
    op = used("disk/v")
    shutil.copytree("disk/v", "backup")
    os.rename("disk", "unplugged")
    assert op in ops("backup")
    os.rename("unplugged", "disk")
    assert op in ops_after_a_write("disk/v")
    assert ops("backup") == []


@pytest.mark.parametrize("later_pages", [0, 8])
@pytest.mark.parametrize("leave", [shutil.rmtree, lambda old: os.rename(old, "broken")])
def test_a_restored_backup_keeps_the_history(leave, later_pages):
    op = used("v")
    shutil.copytree("v", "backup")
    with lorewell.open("./v") as base:
        for number in range(later_pages):
            base.write(f"p{number}", f"Page {number}.")
    leave("v")
    shutil.copytree("backup", "v")
    assert op in ops_after_a_write("v")


def test_so_does_one_from_before_the_first_op():
    fill("v", NOTES)
    shutil.copytree("v", "backup")
    with lorewell.open("./v") as base:
        op = base.append("hr", "More.").op
    shutil.rmtree("v")
    shutil.copytree("backup", "v")
    assert op in ops_after_a_write("v")


def test_an_emptied_folder_can_get_its_notes_back():
    used("v")
    for note in Path("v").iterdir():
        note.unlink()
    with lorewell.open("./v") as base:
        base.write("later", "Written afterwards.")
        base.undo("HEAD~1")
    assert Path("v/pump.md").read_text() == NOTES["pump"]


def test_a_refilled_folder_has_a_history_for_each_filling():
    def swap(out, back):
        for name in os.listdir("v"):
            if name != ".keep":
                os.renames(f"v/{name}", f"{out}/{name}")
        shutil.copytree(back, "v", dirs_exist_ok=True)

    op = used("v")
    Path("v/.keep").touch()
    fill("recipes", {"soup": "Leek soup.\n", "pie": "Apple pie.\n"})
    with lorewell.open("./v") as running:
        assert running.history()
        swap("private", "recipes")
        running.append("soup", "Salt.")
        running.write("bread", "Rye.")
        assert op not in ops("v")
        swap("cooked", "private")
        running.append("pump", "And at night.")
    assert op in ops("v")


def test_renaming_every_note_is_no_refill():
    op = used("v")
    for name in NOTES:
        os.rename(f"v/{name}.md", f"v/new-{name}.md")
        with open(f"v/new-{name}.md", "a") as file:
            file.write("Checked.\n")
    assert op in ops_after_a_write("v")


def test_an_open_base_notices_that_its_folder_was_swapped():
    op = used("v")
    with lorewell.open("./v") as running:
        running.append("pump", "And at night.")
        os.rename("v", "old")
        fill("v", {"soup": "Leek soup.\n"})
        running.append("soup", "Salt.")
        assert [each.operation for each in running.history()] == ["append", "baseline"]
    assert op in ops("old") and len(ops("old")) == 3


@pytest.mark.parametrize("is_moved", [False, True])
def test_a_released_history_is_found(is_moved):
    op = used("v")
    as_released()
    shutil.copytree("v", "copy")
    assert op not in ops_after_a_write("copy")
    place = shutil.move("v", "w") if is_moved else "v"
    fill(place, {"pump": "Rewritten.\n"} if not is_moved else {})
    assert op in ops_after_a_write(place)


@pytest.mark.parametrize("damage", [b"", b"[1]", b'{"x.git": 3, "y.git": {"mark": [1]}}'])
def test_a_damaged_record_of_owners_loses_nothing(damage):
    op = used("v")
    (Homes.find().data / "histories" / "owners.json").write_bytes(damage)
    assert op in ops_after_a_write("v")


def test_erasing_reaches_what_was_cached_under_the_old_path(tmp_path):
    op = used("v")
    with lorewell.open("./v") as base:
        assert base.search("salaries") and base.search("salaries", as_of=op)
    os.rename("v", "w")
    os.rename("w/hr.md", "w/pay.md")
    with lorewell.open("./w") as base:
        base.erase(text="Salaries are secret", apply=True)
        assert [each.operation for each in base.history("pay")][-2:] == ["append", "baseline"]
    assert not holders(tmp_path, "Salaries are secret")


def test_a_run_is_undone_in_a_base_that_has_moved():
    used("v")
    used("other", {"fan": "It hums.\n"})
    os.rename("other", "moved")
    assert ops("moved")
    with lorewell.open("./v") as base:
        base.undo("first")
    assert Path("moved/fan.md").read_text() == "It hums.\n"


def test_a_base_in_a_host_repository(project, workspace):
    root = Path(workspace.new("shop", project=True).path)
    op = workspace.open("shop").write("till", "It takes cards.").op
    git(".", "add", ".")
    git(".", "commit", "-m", "Notes")
    git(".", "checkout", "HEAD~1")
    shutil.rmtree(root, ignore_errors=True)  # with the views, which git ignores
    git(".", "checkout", "-")
    assert op in ops_after_a_write(root)
    git(".", "worktree", "add", "../feature")
    assert op not in ops_after_a_write(Path("../feature/.lorewell/bases/shop").resolve())
    for entry in root.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    workspace.new("shop", project=True)
    assert [each.operation for each in workspace.open("shop").history()] == ["baseline"]


def test_the_trash_keeps_a_history_apart_from_a_later_bases(project, workspace):
    workspace.new("shop", project=True)
    op = workspace.open("shop").write("till", "It takes cards.").op
    first = workspace.drop("shop", force=True)
    workspace.new("shop", project=True)
    later = workspace.open("shop").write("door", "It sticks.").op
    with refused("op_not_found"):
        workspace.open("shop").diff(op)
    os.rename(first.path, "aside")
    workspace.restore(first.trash)
    assert op in ops(first.path) and later not in ops(first.path)
    assert later in ops("aside")

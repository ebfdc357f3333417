import shutil
import sys
import threading
from pathlib import Path

import pytest
from support import git, put

import lorewell
from lorewell.base.opened import wiki_of


def view(base, name):
    return Path(base.path, name)


def test_views_follow_writes_and_stay_out_of_history(base, set_day):
    set_day("2030-01-02")
    base.write("my page", "---\ntopic: About pumps\ncategory: Runbook\n---\ntext")
    base.write("gone", "text")
    base.delete("gone")
    index = view(base, "index.md").read_text()
    assert "## Runbook\n\n- [my page](pages/my%20page.md) — About pumps\n" in index
    assert "gone" not in index
    log = [line.split(" (")[0] for line in view(base, "log.md").read_text().splitlines()[-3:]]
    assert log == [
        f"## [2030-01-02] {e}" for e in ("wrote | my page", "wrote | gone", "deleted | gone")
    ]
    assert "index.md" not in git(base.path, "ls-files")


def test_lines_that_a_person_adds_survive_and_are_versioned(base):
    base.write("a", "text")
    added = {"index.md": "- [a](pages/a.md) — my own words", "log.md": "## [2030-01-01] met | team"}
    for name, line in added.items():
        with view(base, name).open("a") as file:
            file.write(line + "\n")
    assert added["index.md"] in base.show()
    for page in ("b", "c"):
        base.write(page, "text")
    for name, line in added.items():
        assert view(base, name).read_text().count(line) == 1
        assert git(base.path, "show", f"HEAD:{name[:-3]}.notes.md") == line
    index = view(base, "index.md")
    index.write_text(index.read_text().replace(added["index.md"], ""))
    base.write("d", "text")
    assert "my own words" not in index.read_text()


def test_added_lines_survive_without_our_copy_of_the_view(base):
    base.write("a", "text")
    shutil.rmtree(view(base, ".git/lorewell/views"))
    index = view(base, "index.md")
    index.write_bytes(("Start with a.\n" + index.read_text()).replace("\n", "\r\n").encode())
    base.write("b", "text")
    assert view(base, "index.notes.md").read_text() == "Start with a.\n"
    assert "pages/b.md" in index.read_text()


def test_an_index_without_our_marker_is_the_users(base):
    view(base, "index.md").write_text("# My own\n")
    base.write("a", "text")
    assert view(base, "index.md").read_text() == base.show() == "# My own\n"
    assert git(base.path, "show", "HEAD:index.md") == "# My own"


def test_a_large_base_refreshes_its_views_in_batches(base):
    for number in range(250):
        put(base, f"p{number}", "text")
    with lorewell.open("notes") as large:
        for name in ("first", "second", "third"):
            large.write(name, "text")
    assert "pages/third.md" in view(base, "index.md").read_text()
    assert git(base.path, "status", "--porcelain") == ""


@pytest.mark.parametrize("has_copies", [True, False])
def test_lines_saved_from_a_stale_buffer_survive_and_follow_moves(base, has_copies):
    base.write("a", "text")
    buffer = view(base, "index.md").read_text()
    base.write("b", "text")
    if not has_copies:
        shutil.rmtree(view(base, ".git/lorewell/views"))
    view(base, "index.md").write_text(buffer + "\n## Read first\n\n- [Start](pages/a.md) - mine\n")
    base.move("a", "c")
    assert "## Read first\n\n- [Start](pages/c.md) - mine\n" in view(base, "index.md").read_text()


def test_a_line_added_twice_is_kept_twice(base):
    for day in ("one", "two"):
        with view(base, "log.md").open("a") as log:
            log.write(f"## {day}\n- ok\n")
        base.write(day, "text")
    assert view(base, "log.notes.md").read_text() == "## one\n- ok\n## two\n- ok\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open")
def test_a_view_is_not_replaced_under_an_open_handle(base):
    with view(base, "log.md").open("a") as log:
        base.write("a", "text")
        log.write("by hand\n")
    base.write("b", "text")
    assert "by hand" in view(base, "log.md").read_text()


def test_a_timer_that_has_fired_leaves_a_closed_base_alone(base):
    """Its upkeep would meet the closing index, and rebuild it as damaged."""
    for number in range(250):
        put(base, f"p{number}", "text")
    base.write("first", "text")
    with wiki_of(base).store.call():
        base.write("second", "text")
        late = threading.Thread(target=wiki_of(base)._upkeep_timer.function)
        late.start()
        base.close()
        Path(base.path, "index.md").unlink()
    late.join()
    assert not Path(base.path, "index.md").exists()

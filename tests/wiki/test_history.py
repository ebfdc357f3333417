import shutil
from pathlib import Path

import pytest
from support import file_of, git, put, refused, snapshot, text_of

import lorewell


def operations(base, page_id=None):
    return [op.operation for op in base.history(page_id)]


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="git verifies with ssh-keygen")
def test_commits_verify_with_git(either):
    either.write("p", "text", reason="naïve 理由")
    assert either.git("verify-commit", "HEAD", "HEAD~1").returncode == 0
    assert either.git("fsck", "--strict").returncode == 0


def test_an_own_repository_is_clean_and_on_the_peers_branch(base):
    base.write("a", "one")
    base.move("a", "b/c")
    assert git(base.path, "status", "--porcelain") == ""
    assert git(base.path, "branch", "--show-current").startswith("agent/")
    assert git(base.path, "ls-files").split() == [
        *(".gitignore", "SCHEMA.md", "manifest.json", "pages/b/c.md")
    ]


def test_authors(base, workspace):
    base.write("p", "one")
    assert base.history()[0].author.endswith("+write@agents.lorewell.invalid")
    workspace.configure("author.email", "owner@example.com")
    workspace.open("notes").append("p", "two")
    assert base.history()[0].author == "owner+append@example.com"


def test_a_reason_cannot_forge_trailers(base):
    base.write("p", "x", reason="why\n\nLorewell-Run: forged\nLorewell-Operation: undo\0")
    op = base.history()[0]
    assert (op.operation, op.run) == ("write", None)
    assert op.reason.startswith("why Lorewell-Run")
    with refused("invalid_input"):
        base.write("p", "y", run="a\nb")


def test_outside_edits_become_an_op_of_their_own(either):
    either.write("p", "one")
    either.write("gone", "x")
    put(either, "p", "by hand")
    file_of(either, "gone").unlink()
    either.write("q", "two")
    assert operations(either)[:2] == ["write", "outside-edit"]
    assert {f.id: f.status for f in either.diff("HEAD~1").files} == {
        "p": "changed",
        "gone": "deleted",
    }
    assert [f.id for f in either.diff().files] == ["q"]


def test_reading_changes_nothing(either):
    put(either, "p", "walrus [[q]]")
    for _ in range(2):
        before = snapshot(either.path, without=())
        with lorewell.open(either.path) as opened:
            opened.read("p"), opened.search("walrus"), opened.grep("w"), opened.links("p")
            opened.show(), opened.status(), opened.history(), opened.diff(), opened.reindex()
        assert snapshot(either.path, without=()) == before
        either.edit("p", old="walrus", new="walrus again")


def test_history_and_as_of_follow_a_move(either, set_day):
    set_day("2030-01-01")
    first = either.write("a", "first")
    set_day("2030-01-03")
    either.move("a", "b")
    either.append("b", "second")
    either.write("other", "x")
    assert operations(either, "b") == ["append", "move", "write"]
    for when in (first.op, first.op[:8], "2030-01-01", "2030-01-02T08:00"):
        assert either.read("b", as_of=when).version == first.version
    assert "+second" in either.diff(id="b", since=first.op).patch
    assert "+second" in either.diff("b").patch
    either.delete("b")
    assert "second" in either.read("b", as_of="HEAD~1").body
    for when, code in (
        ("1999-01-01", "op_not_found"),
        ("soon", "op_not_found"),
        ("HEAD", "page_not_found"),
    ):
        with refused(code):
            either.read("b", as_of=when)


def test_the_users_own_commits_and_checkouts_are_tolerated(base):
    base.write("p", "one")
    put(base, "mine", "by hand")
    Path(base.path, "README.txt").write_text("theirs")
    git(base.path, "add", "-A")
    git(base.path, "commit", "-m", "my own")
    base.append("p", "two")
    assert operations(base)[:3] == ["append", "commit", "write"]
    assert "README.txt" in git(base.path, "ls-files")
    git(base.path, "checkout", "--detach", "HEAD~2")
    assert "two" not in base.read("p").body
    change = base.write("q", "on a detached head")
    assert "agent/" in git(base.path, "branch", "--contains", change.op)
    git(base.path, "checkout", "-b", "main")
    base.write("r", "on main")
    assert git(base.path, "rev-parse", "main") == change.op
    assert git(base.path, "status", "--porcelain") == ""


def test_a_host_repository_is_never_touched():
    git(".", "init")
    git(".", "commit", "--allow-empty", "-m", "host")
    before = snapshot(".git", without=())
    with lorewell.new("docs", project=True) as base:
        base.undo(base.write("p", "text").op)
        assert not Path(base.path, ".git").exists()
    assert snapshot(".git", without=()) == before
    assert "index.md" not in git(".", "status", "--porcelain", "-uall")


def test_skipped_never_means_deleted(vault):
    put(vault, "private/p", "kept")
    vault.write("a", "x")
    Path(vault.path, ".gitignore").write_text("private/\n")
    vault.write("b", "x")
    assert vault.git("ls-tree", "-r", "--name-only", "HEAD").stdout.split() == [
        *("a.md", "b.md", "private/p.md")
    ]


def test_many_files_are_packed(vault):
    for number in range(4000):
        put(vault, f"f{number % 10}/p{number}", f"page {number}")
    vault.write("one-more", "x")
    assert int(vault.git("count-objects").stdout.split()[0]) < 20  # only the trees and the ops
    vault.undo("HEAD")
    assert text_of(vault, "f7/p7") == "page 7"


def test_a_damaged_record_of_stamps_is_rebuilt(base):
    base.write("p", "one")
    Path(base.path, ".git/lorewell/stamps.db").write_bytes(b"junk" * 500)
    file_of(base, "p").unlink()
    with lorewell.open("notes") as reopened:
        reopened.write("q", "two")
    assert operations(base, "p") == ["outside-edit", "write"]


def test_a_newer_format_is_read_but_not_written(base):
    base.write("p", "text")
    Path(base.path, "manifest.json").write_text('{"schema_version": "2.0"}')
    with lorewell.open("notes") as reopened, refused("newer_format"):
        reopened.write("q", reopened.read("p").body)


def test_a_damaged_manifest_blocks_nothing(base):
    Path(base.path, "manifest.json").write_text("{broken")
    with lorewell.open("notes") as reopened:
        assert reopened.write("p", "text").path == str(file_of(base, "p"))
        assert "manifest.json" in reopened.status().notes[0]

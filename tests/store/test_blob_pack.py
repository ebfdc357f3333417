"""A folder of very many files gets its first op as one pack."""

import os

import pytest
from support import git, posix_only

import lorewell
from lorewell.store import blob_pack


@pytest.fixture
def many(tmp_path, monkeypatch):
    monkeypatch.setattr(blob_pack, "_WORTH_A_PACK", 100)
    root = tmp_path / "many"
    root.mkdir()
    for number in range(150):
        (root / f"page{number}.md").write_bytes(b"data 3\r\n\0\xff%d" % number * number)
    return root


@pytest.mark.parametrize("has_git", [True, False])
def test_every_byte_is_kept(many, monkeypatch, has_git):
    with lorewell.open(many) as base:
        with monkeypatch.context() as patch:
            patch.setenv("PATH", os.environ["PATH"] if has_git else str(many))
            base.write("new", "A page.")
        counts = base.git("count-objects", "-v").stdout
        assert ("in-pack: 150" in counts) == has_git
        assert base.git("fsck", "--strict").returncode == 0
        listed = base.git("ls-tree", "HEAD~1", "--format=%(objectname) %(path)").stdout.split()
    assert len(listed) == 300
    assert git(many, "hash-object", "--no-filters", *listed[1::2]).split() == listed[::2]


@posix_only
def test_a_failure_of_git_changes_nothing(many, monkeypatch, tmp_path):
    program = tmp_path / "bin" / "git"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho 'fatal: No space left on device' >&2; exit 128\n")
    program.chmod(0o755)
    with lorewell.open(many) as base:
        with monkeypatch.context() as patch, pytest.raises(lorewell.StorageError) as caught:
            patch.setenv("PATH", str(program.parent))
            base.write("new", "A page.")
        assert caught.value.code == "disk_full"
        assert not (many / "new.md").exists()
        base.write("new", "A page.")
        assert [op.operation for op in base.history()] == ["write", "baseline"]

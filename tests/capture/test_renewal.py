"""Sources that an earlier reader captured, and files of which much is left out."""

import re
from pathlib import Path

import pytest
from support import refused, run

from lorewell.sources.material import text_hash

PAGE = "<title>Cells</title><main><h1>Cells</h1><p>A dish holds 10<sup>6</sup> cells.</p></main>"


def as_an_earlier_release_stored(file, body, reader="trafilatura"):
    head = file.read_text().split("\n---\n")[0]
    head = re.sub("extractor: .*", f"extractor: {reader}", head)
    head = re.sub("text_sha256: .*", f"text_sha256: '{text_hash(body)}'", head)
    file.write_text(f"{head}\n---\n{body}\n")


def outdated(base):
    return [each.page for each in base.lint() if each.kind.startswith("source_")]


@pytest.fixture
def old(either):
    Path("cells.html").write_text(PAGE)
    stored = either.ingest("cells.html", title="My cells")
    as_an_earlier_release_stored(Path(stored.path), "A dish holds 106 cells.")
    either.write("count", 'Few.[^1]\n\n[^1]: [[sources/cells]] "holds 106 cells"\n')
    return stored


@pytest.mark.parametrize("named_by", ["id", "file", "kept original"])
def test_it_stays_until_it_is_renewed(either, old, named_by):
    (kept,) = Path(either.path).rglob("cells.html")
    target = {"id": old.source, "file": "cells.html", "kept original": kept}[named_by]
    assert outdated(either) == outdated(either) == [old.source]
    left = either.ingest(target)
    assert left.outcome == "unchanged" and f"{old.source} --force" in left.notes[0]
    assert "106" in either.read(old.source).body

    renewed = either.ingest(target, force=True)

    assert (renewed.source, renewed.origin, renewed.stale) == (old.source, old.origin, ["count"])
    assert [claim["id"] for claim in renewed.unsupported] == ["count"]
    assert "10⁶ cells" in either.read(old.source).body
    assert kept.read_text() == PAGE and outdated(either) == []
    assert either.ingest(target, force=True).outcome == "unchanged"
    either.undo(renewed.op)
    assert outdated(either) == [old.source]


def test_lints_own_command_renews_it_when_the_file_is_gone(either, old):
    Path("cells.html").unlink()
    (finding,) = (each for each in either.lint() if each.kind == "source_outdated")
    assert run(*finding.detail.split("`")[1].split()[1:]).returncode == 0
    assert either.read(old.source).title == "My cells" and outdated(either) == []


def test_its_id_renews_it_from_inside_the_base(either, old, monkeypatch):
    monkeypatch.chdir(either.path)
    assert run("ingest", ".", old.source, "--force").returncode == 0
    assert outdated(either) == []


def test_a_source_that_would_read_the_same_is_not_named(base):
    Path("cells.html").write_text(PAGE)
    stored = base.ingest("cells.html")
    as_an_earlier_release_stored(Path(stored.path), " ".join(base.read(stored.source).body.split()))
    assert outdated(base) == []


def test_a_text_that_was_given_by_hand_is_never_read_anew(base):
    Path("cells.html").write_text(PAGE)
    with refused("invalid_input"):
        base.ingest(base.ingest("cells.html", text="My words.").source, force=True)
    with refused("not_found"):
        base.ingest(base.ingest(text="No file.").source, force=True)


def test_ingest_says_when_it_kept_much_less_than_the_file_holds(base):
    menu = "".join(f'<a href="/{n}">Another department number {n}</a> ' for n in range(40))
    Path("thin.html").write_text(f"<footer>{menu}</footer>{PAGE}")
    Path("whole.html").write_text(PAGE)
    assert "of the file's text was kept" in base.ingest("thin.html").notes[0]
    assert base.ingest("whole.html").notes == []

"""What earlier releases stored or offered has to keep working."""

import runpy
from pathlib import Path

from support import git, ids

import lorewell

RELEASED = Path(__file__).parent / "released"


def test_no_public_name_has_gone(capsys):
    script = Path(__file__).parent.parent / "scripts" / "interface.py"
    runpy.run_path(str(script), run_name="__main__")
    released = (RELEASED / "interface.txt").read_text().splitlines()
    assert len(released) > 500 and not {*released} - {*capsys.readouterr().out.splitlines()}


def test_a_base_of_format_1_0_opens_whole():
    git(".", "clone", "--config=core.autocrlf=false", str(RELEASED / "format-1.0.bundle"), "old")
    Path("old/.git/lorewell").mkdir()
    with lorewell.open("./old") as base:
        assert ids(base.search("รดน้ำ")) == ["สวน"]
        assert ids(base.links("parts/pump").back) == ["สวน"]
        assert not base.read("parts/pump").flags
        assert {finding.kind for finding in base.lint()} <= {"orphan", "missing_from_index"}
        (fact,) = base.facts().facts
        assert [each.status for each in base.explain(fact.id).evidence] == ["current"]
        ops = base.history()
        operations = ["append", "learn", "move", "write", "write", "ingest"]
        assert [op.operation for op in ops[:6]] == operations
        assert "Rinse" not in base.read("parts/pump", as_of=ops[3].op).body
        base.undo("care")
        assert "Rinse" not in base.read("parts/pump").body

import os
from contextlib import closing

import pytest

from lorewell import Workspace, limits
from lorewell.index import crew, index
from lorewell.index.crew import Crew


def test_helpers_give_the_results_in_order():
    with closing(Crew(hex, 3)) as helpers:
        assert list(helpers.map(range(1000))) == list(map(hex, range(1000)))
        assert list(helpers.map([])) == []


@pytest.mark.skipif(not os.path.exists("/proc/self"), reason="needs /proc")
def test_the_work_is_done_in_other_processes():
    with closing(Crew(os.path.realpath, 2)) as helpers:
        places = set(helpers.map(["/proc/self"] * 200))
    assert len(places) == 2
    assert f"/proc/{os.getpid()}" not in places


def test_a_killed_helpers_share_is_not_lost():
    with closing(Crew(hex, 2)) as helpers:
        results = helpers.map(range(1000))
        first = next(results)
        for helper in helpers._helpers:
            helper.kill()
        assert [first, *results] == list(map(hex, range(1000)))


def test_a_tasks_error_is_raised_to_the_caller():
    with closing(Crew(int, 2)) as helpers, pytest.raises(ValueError, match="seven"):
        list(helpers.map(["1", "seven"]))


def test_many_cores_build_the_same_index_as_one(tmp_path, monkeypatch):
    root = tmp_path / "notes"
    root.mkdir()
    for number in range(300):
        text = f"# Pump {number}\n\nDie Pumpe läuft in [[page{number // 2}]] {'daily ' * number}"
        (root / f"page{number}.md").write_text(text, "utf-8")
    (root / "photo.png").write_bytes(b"\x89PNG")
    (root / "huge.md").write_bytes(b"x" * (limits.PAGE_BYTES + 1))

    def build():
        with Workspace(tmp_path) as workspace:
            base = workspace.open(root)
            assert base.reindex() == 300
            hits = base.search("Pumpen daily", mode="keyword", limit=50)
            return list(hits), base.links("page7"), base.status().skipped

    alone = build()
    monkeypatch.setattr(crew, "usable_cores", lambda: 4)
    monkeypatch.setattr(index, "usable_cores", lambda: 4)
    monkeypatch.setattr(crew, "_ITEMS_A_HELPER", 100)
    monkeypatch.setattr(index, "_WORTH_A_SECOND_PROCESS", 100)
    assert build() == alone
    assert len(alone[0]) == 50
    assert list(alone[2]) == ["huge.md"]

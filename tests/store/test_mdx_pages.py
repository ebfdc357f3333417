"""An `.mdx` file is a page wherever an `.md` file is."""

import shutil
from pathlib import Path

import pytest
from erased import holders
from support import ids, lay_out, refused, snapshot

import lorewell
from lorewell.store import layout

PRIMING = 'import Note from "@theme/Note"\n\n<Note>Open the bleed valve.</Note>\n'


def pages_of(base):
    return Path(base.path, "pages" if Path(base.path, "manifest.json").exists() else "")


def test_an_mdx_page_from_search_to_undo(either):
    pages = pages_of(either)
    lay_out(pages, {"priming.mdx": PRIMING})
    assert [(hit.id, hit.title) for hit in either.search("bleed")] == [("priming.mdx", "priming")]
    assert either.read("priming").title == either.read("priming.mdx").title == "priming"
    either.edit("priming", old="bleed", new="drain")
    either.append("priming", "Then wait.")
    assert either.move("priming", "pump/start").id == "pump/start.mdx"
    assert [path.name for path in pages.rglob("*.md*") if "pump" in str(path)] == ["start.mdx"]
    either.delete("pump/start")
    ops = either.history("pump/start")
    assert [op.operation for op in ops[:4]] == ["delete", "move", "append", "edit"]
    assert "drain" in either.read("pump/start", as_of=ops[1].op).body
    for op in ops[:4]:
        either.undo(op.op)
    assert (pages / "priming.mdx").read_text() == PRIMING


def test_md_and_mdx_of_one_name_are_two_pages(vault):
    lay_out(vault.path, {"a.md": "First.", "a.mdx": "Second.", "a.mdx.md": "Third.", "b.mdx": "B."})
    bodies = [vault.read(name).body for name in ("a", "a.md", "a.mdx", "a.mdx.md")]
    assert bodies == ["First.", "First.", "Second.", "Third."]
    assert [vault.read(name).id for name in ("a.md", "a.mdx.md")] == ["a", "a.mdx.md"]
    for old, new in (("b", "a"), ("a", "b")):
        with refused("id_collision"):
            vault.move(old, new)
    assert vault.write("b", "Replaced.").id == "b.mdx"
    assert vault.write(None, "New.", title="B").id == "b-2"
    assert vault.write("c.mdx", "New.").path.endswith("c.mdx")


def test_a_move_changes_the_suffix_when_asked(vault):
    lay_out(vault.path, {"a.md": "Text.", "p.md": "[a](a.md) [[a]]"})
    assert vault.move("a", "a.mdx").id == "a.mdx"
    assert vault.read("p").body == "[a](a.mdx) [[a]]"


def test_a_watching_process_sees_mdx_pages_come_and_go(vault):
    with lorewell.Workspace(watch=True) as workspace:
        base = workspace.open(vault.path)
        assert not base.search("valve")
        lay_out(vault.path, {"deep/priming.MDX": PRIMING})
        assert ids(base.search("valve")) == ["deep/priming.MDX"]
        assert base.read("deep/priming").id == "deep/priming.MDX"
        Path(vault.path, "deep/priming.MDX").unlink()
        assert not base.search("valve")


@pytest.fixture
def older(vault, monkeypatch):
    """A folder with a history from before MDX pages and canvases were kept."""
    lay_out(vault.path, {f"{n}.mdx": f"Page {n}." for n in range(5)} | {"b.canvas": "{}"})
    with monkeypatch.context() as earlier:
        earlier.setattr(layout, "is_markdown", lambda path: path.endswith(".md"))
        earlier.setattr(layout, "is_canvas", lambda path: False)
        vault.write("start", "Install the pump.")
        vault.append("start", "Then prime it.")
    state = Path(vault.git("rev-parse", "--absolute-git-dir").stdout.strip(), "lorewell")
    (state / "keeps-mdx-and-canvases").unlink()
    vault.close()
    return Path(vault.path)


def test_mdx_pages_join_an_older_history_in_a_way_that_no_undo_deletes(older):
    lay_out(older, {"start.md": "Edited."})
    with lorewell.open(older) as base:
        base.append("0", "More.")
        append, outside, baseline = base.history()[:3]
        assert (outside.operation, outside.subject) == ("outside-edit", "start")
        with refused("baseline"):
            base.undo(baseline.op)
        base.undo(append.op)
        base.undo(outside.op)
        assert [base.read(str(n)).body for n in range(5)] == [f"Page {n}." for n in range(5)]
        lay_out(older, {"new.mdx": "New."})
        base.write("x", "text")
        assert base.history()[1].operation == "outside-edit"


def test_a_restored_site_keeps_a_history_that_lacks_its_mdx_pages(older, tmp_path):
    shutil.copytree(older, tmp_path / "elsewhere")
    shutil.rmtree(older)
    with lorewell.open(tmp_path / "elsewhere") as base:
        assert base.history()[0].operation == "append"


def test_peers_edits_to_an_mdx_page_are_merged(team, pair):
    ann, bob = pair
    ann.write("m.mdx", "One.\n\nTwo.\n\nThree.\n")
    team.converge()
    ann.edit("m", old="One", new="First")
    ann.move("m", "n")
    bob.edit("m", old="Three", new="Third")
    team.converge()
    assert "First.\n\nTwo.\n\nThird." in bob.read("n.mdx").body


def test_an_mdx_page_is_exported_and_imported(base, tmp_path):
    lay_out(pages_of(base), {"priming.mdx": PRIMING, "priming.md": "[[priming.mdx]]"})
    assert base.export_okf(tmp_path / "bundle").documents == 2
    assert not list((tmp_path / "bundle").glob("*.mdx"))
    with lorewell.new("copy") as copy, lorewell.open(tmp_path / "bundle") as bundle:
        copy.import_from(bundle, apply=True)
        assert snapshot(pages_of(copy)) == snapshot(pages_of(base))


def test_an_erasure_reaches_mdx_pages_and_canvases(vault, tmp_path):
    board = '{"nodes":[{"type":"text","text":"Ask\\nZebulon Quark."}]}'
    lay_out(vault.path, {"a/m.mdx": "Zebulon Quark", "a/b.canvas": board, "gone.mdx": "Xylograph"})
    vault.move("a", "b")
    vault.delete("gone")
    vault.erase(text="Zebulon Quark", apply=True)
    vault.erase(id="gone", apply=True)
    assert not holders(tmp_path, "Zebulon") and not holders(tmp_path, "Xylograph")


def test_a_move_follows_links_that_are_indented_in_a_component(vault):
    page = (
        '<Tabs>\n  <TabItem value="a">\n\n    See [it]({}.md), not `[it](old.md)`.\n\n'
        "    ```md\n    [it](old.md)\n    ```\n\n  </TabItem>\n</Tabs>\n\n    [it](old.md)\n"
    )
    vault.write("old", "Text.\n")
    vault.write("tabs.mdx", page.format("old"))
    vault.move("old", "new")
    assert vault.read("tabs.mdx").body == page.format("new")

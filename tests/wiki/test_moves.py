"""Moves follow canvases, properties and a change of case, take folders, and can be undone."""

import json
import os
from pathlib import Path

import pytest
import yaml
from folding import fold_case
from mcp_client import connect
from serving import client, served
from support import ids, lay_out, posix_only, put, refused, run, snapshot, text_of

import lorewell
from lorewell import limits

PICTURE = b"\x89PNG\0\xff"


def canvas(*nodes):
    """Obsidian writes one node on each line."""
    lines = [
        json.dumps(
            {"id": str(number), "type": "file" if "file" in node else "text", "x": 1.50} | node,
            ensure_ascii=False,
            separators=(",", ":"),
        )
        for number, node in enumerate(nodes)
    ]
    return '{\n\t"nodes":[\n\t\t' + ",\n\t\t".join(lines) + '\n\t],\n\t"edges":[]\n}'


def read(base, path):
    return Path(base.path, path).read_bytes().decode()


def moved_and_undone(base, old, new):
    """The files after a move, once undo and redo have each been checked byte for byte."""
    before = snapshot(base.path)
    op = base.move(old, new).op
    after = snapshot(base.path)
    undo = base.undo(op).op
    assert snapshot(base.path) == before
    base.undo(undo)
    assert snapshot(base.path) == after
    return {path: data.decode("latin-1") for path, data in after.items() if data is not None}


@pytest.fixture
def studio(vault):
    lay_out(vault.path, STUDIO)
    return vault


STUDIO = {
    "home.md": "[[studio/kiln]] [k](studio/kiln.md) ![](studio/img/a.png) [all](studio/img/)\n",
    "studio/kiln.md": "[h](../home.md) ![](img/a.png) [[glaze]] [code](../../src/kiln.py)\n",
    "studio/glaze.mdx": "[k](./kiln.md)\n",
    "studio/img/a.png": PICTURE,
    "studio/plan.canvas": canvas({"file": "studio/img/a.png"}, {"text": "[h](../home.md)"}),
    "board.canvas": canvas({"file": "studio/plan.canvas"}, {"file": "studio/kiln.md"}),
}


def test_a_canvas_changes_only_where_it_names_the_page(vault):
    written = (
        '\ufeff{"edges":[{"label":"[[kiln]]"}],\r\n "nodes" : [ 7,\r\n'
        '{"file":"OLD.md","subpath":"#Use","x":1.50,"type":"file"},\r\n'
        '{"type":"link","url":"kiln.md","file":"kiln.md"},{"type":"file","file":"old/kiln.md"},'
        r'{"type":"text","text":"\ud83d\udd25 \"caf\u00e9\"\n[[LINK|it]] `[[kiln]]` [k](URL.md)"}]}'
    )

    def filled(path, link, url):
        return written.replace("OLD", path).replace("LINK", link).replace("URL", url)

    lay_out(vault.path, {"kiln.md": "Hot.", "b.canvas": filled("kiln", "kiln", "kiln")})
    moved_and_undone(vault, "kiln", "shed/é oven")
    assert read(vault, "b.canvas") == filled("shed/é oven", r"\u00e9 oven", r"shed/\u00e9%20oven")


@pytest.mark.parametrize(
    ("root", "marker", "board", "card"),
    [
        ("top/notes", "top", "top/notes/b.canvas", "notes/{}.md"),
        ("top", "top/notes", "top/notes/b.canvas", "{}.md"),
    ],
)
def test_cards_start_at_the_vault_which_may_not_be_the_base(root, marker, board, card):
    files = {"top/notes/kiln.md": "Hot.", board: canvas({"file": card.format("kiln")})}
    lay_out(".", files | {f"{marker}/.obsidian/app.json": "{}"})
    inside = "notes/" if root == "top" else ""
    with lorewell.open(f"./{root}") as base:
        base.move(f"{inside}kiln", f"{inside}shed/oven")
    assert Path(board).read_text() == canvas({"file": card.format("shed/oven")})


def test_a_native_bases_canvas_follows(base):
    base.write("kiln", "Hot.")
    cards = canvas({"file": "pages/kiln.md"}, {"file": "kiln.md"})
    lay_out(base.path, {"b.canvas": cards})
    assert moved_and_undone(base, "kiln", "a/oven")["b.canvas"] == cards.replace("kiln", "a/oven")


@pytest.mark.parametrize("damaged", ['{"nodes":[{"file":"kiln.md"', '{"nodes":3}', "[" * 100_000])
def test_a_damaged_canvas_is_left_and_named(vault, damaged):
    lay_out(vault.path, {"kiln.md": "Hot.", "b.canvas": damaged, "empty.canvas": ""})
    (warning,) = vault.move("kiln", "oven").warnings
    assert "b.canvas" in warning and read(vault, "b.canvas") == damaged


def test_undo_keeps_what_a_canvas_gained_since(vault):
    lay_out(vault.path, {"kiln.md": "Hot.", "b.canvas": canvas({"file": "kiln.md"})})
    change = vault.move("kiln", "oven")
    assert change.relinked == ["b.canvas"]
    later = canvas({"file": "oven.md", "x": 9}, {"text": "[[oven]]"})
    lay_out(vault.path, {"b.canvas": later, "new.canvas": later})
    vault.undo(change.op)
    assert read(vault, "b.canvas") == read(vault, "new.canvas") == later.replace("oven", "kiln")


PROPERTIES = """---
double: "[[kiln]] and [K](kiln.md)"  # stays
single: '[[kiln|it''s]] and [K](kiln.md)'
bare: [[kiln]]
plain: see [[kiln]] and [K](kiln.md)
list:
  - "[[kiln#Use]]"
  - [[kiln]]
flow: ["[[kiln]]", '[K](kiln.md)', [[kiln]]]
wrapped: 'first line
  then [[kiln]]'
block: |
  [[kiln]]
zip: 01234
---
Text.
"""


@pytest.mark.parametrize(
    "name", ["oven", "Ann's oven", "@home", "a, b", "{x} & y", "- 50% (é)", "'q'", "!x", "null"]
)
def test_properties_follow_and_stay_valid(vault, name):
    lay_out(vault.path, {"kiln.md": "Hot.", "p.md": PROPERTIES})
    moved_and_undone(vault, "kiln", name)
    text = text_of(vault, "p")
    values = yaml.load(text.split("---\n")[1], yaml.BaseLoader)
    assert "kiln" not in text and "# stays" in text and "zip: 01234\n" in text
    assert values["bare"] in (f"[[{name}]]", [[name]])
    assert values["single"].startswith(f"[[{name}|it's]] and [K](")
    assert values["wrapped"] == f"first line then [[{name}]]"
    assert [len(values["list"]), len(values["flow"])] == [2, 3]
    assert not [finding for finding in vault.lint() if finding.kind == "broken_link"]


@posix_only
@pytest.mark.parametrize("folder", ['say "hi"', "a: b"])
def test_properties_can_lead_into_a_folder_with_any_name(vault, folder):
    page = '---\na: "[[x/kiln]]"\nb: see [[x/kiln]]\n---\n'
    lay_out(vault.path, {"x/kiln.md": "Hot.", f"{folder}/other.md": "Other.", "p.md": page})
    vault.move("x/kiln", f"{folder}/")
    values = yaml.safe_load(text_of(vault, "p").split("---\n")[1])
    assert values == {"a": f"[[{folder}/kiln]]", "b": f"see [[{folder}/kiln]]"}
    assert set(ids(vault.links(f"{folder}/kiln").back)) == {"p"}


@pytest.fixture(params=["exact", "folding"])
def any_case(request, monkeypatch):
    return lambda base: request.param == "folding" and fold_case(monkeypatch, base.path)


def test_links_take_a_new_case(either, any_case):
    put(either, "a/kiln", "---\naliases: [KILN room]\n---\nwalrus")
    links = "[[{0}]] [[a/{0}#Use|kiln]] [k](a/{0}.md) [[KILN room]]"
    put(either, "p", links.format("kiln"))
    any_case(either)
    assert ids(either.search("walrus")) == ["a/kiln"]
    moved_and_undone(either, "a/kiln", "a/Kiln")
    assert text_of(either, "p") == links.format("Kiln")
    assert ids(either.search("walrus")) == ["a/Kiln"]
    either.write("other", "text")
    assert [op.operation for op in either.history()][:4] == ["write", "undo", "undo", "move"]


def test_a_folder_takes_a_new_case(studio, any_case):
    any_case(studio)
    after = moved_and_undone(studio, "studio", "Studio")
    assert after == {
        path.replace("studio", "Studio"): data.decode("latin-1")
        if isinstance(data, bytes)
        else data.replace("studio", "Studio")
        for path, data in STUDIO.items()
    }
    assert studio.status().pages == 3


def test_a_folder_moves_as_one_op_with_all_that_it_holds(studio):
    Path(studio.path, "studio/empty").mkdir()
    after = moved_and_undone(studio, "studio", "old/shed")
    assert after == {
        "home.md": "[[old/shed/kiln]] [k](old/shed/kiln.md) ![](old/shed/img/a.png) "
        "[all](old/shed/img/)\n",
        "old/shed/kiln.md": "[h](../../home.md) ![](img/a.png) [[glaze]] "
        "[code](../../../src/kiln.py)\n",
        "old/shed/glaze.mdx": STUDIO["studio/glaze.mdx"],
        "old/shed/img/a.png": PICTURE.decode("latin-1"),
        "old/shed/plan.canvas": canvas(
            {"file": "old/shed/img/a.png"}, {"text": "[h](../../home.md)"}
        ),
        "board.canvas": STUDIO["board.canvas"].replace("studio", "old/shed"),
    }
    assert Path(studio.path, "old/shed/empty").is_dir() and not Path(studio.path, "studio").exists()
    assert [op.operation for op in studio.history()] == ["undo", "undo", "move", "baseline"]
    assert "a.png" not in studio.git("ls-tree", "-r", "--name-only", "HEAD").stdout


@pytest.mark.parametrize(
    ("old", "new", "result"),
    [
        ("studio", "shed/", "shed/studio/"),
        ("studio/", "shed/", "shed/"),
        ("studio/", "other/", "other/studio/"),
        ("studio/img", "pictures", "pictures/"),
    ],
)
def test_a_slash_puts_a_folder_inside_another(studio, old, new, result):
    lay_out(studio.path, {"other/x.md": "Other."})
    change = studio.move(old, new)
    assert (change.id, change.version) == (result, None) and Path(change.path).is_dir()


def test_a_page_goes_before_a_folder_of_its_name(studio):
    studio.write("studio", "About the studio.")
    assert studio.move("studio", "about").id == "about"
    assert Path(studio.path, "studio/kiln.md").exists()


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("studio", "studio/img/deeper", "invalid_input"),
        ("studio", "studio", "invalid_input"),
        ("studio/img", "studio", "id_collision"),
        ("studio", "HOME.md", "id_collision"),
        ("studio", "a:b", "invalid_id"),
        ("studio", "../out", "outside_base"),
        ("studio", ".hidden", "outside_base"),
        ("studio", "lorewell/sources/s", "reserved_name"),
        ("studio", "lorewell/facts/s", "reserved_name"),
        ("lorewell", "mine", "reserved_name"),
        ("nothing/", "x", "page_not_found"),
        ("/", "x", "outside_base"),
    ],
)
def test_a_folder_move_that_would_do_harm_changes_nothing(studio, old, new, code):
    lay_out(studio.path, {"lorewell/facts/f.md": "A claim."})
    before = snapshot(studio.path)
    with refused(code):
        studio.move(old, new)
    assert snapshot(studio.path) == before


def test_a_file_of_any_size_moves_and_comes_back(either):
    folder = put(either, "a/p", "[film](film.mp4)").parent
    lay_out(folder, {"film.mp4": bytes(limits.PAGE_BYTES + 1), "grown.md": "Small."})
    either.write("q", "[film](a/film.mp4)")
    lay_out(folder, {"grown.md": b"x" * (limits.PAGE_BYTES + 1)})
    moved_and_undone(either, "a", "b")
    assert sorted(os.listdir(folder.with_name("b"))) == ["film.mp4", "grown.md", "p.md"]
    assert "(b/film.mp4)" in text_of(either, "q")


@posix_only
def test_what_is_no_part_of_the_base_stays_and_a_private_folder_stays_private(vault):
    files = {".gitignore": "a/diary.md", "a/diary.md": "Mine.", "a/p.md": "[d](./diary.md)"}
    lay_out(vault.path, files)
    Path(vault.path, "a").chmod(0o700)
    (warning,) = vault.move("a", "b").warnings
    assert "a/diary.md" in warning and read(vault, "a/diary.md") == "Mine."
    assert text_of(vault, "b/p") == "[d](../a/diary.md)"
    assert Path(vault.path, "b").stat().st_mode & 0o777 == 0o700


def test_undo_takes_attachments_as_they_are_now_and_overwrites_none(studio):
    op = studio.move("studio", "shed").op
    studio.move("shed/img", "pictures")
    studio.write("later", "![](pictures/a.png)")
    lay_out(studio.path, {"pictures/a.png": b"redrawn", "studio/img/a.png": b"another"})
    with refused("undo_conflict"):
        studio.undo(op)
    Path(studio.path, "studio/img/a.png").unlink()
    studio.undo(op)
    assert read(studio, "studio/img/a.png") == "redrawn"
    assert "(studio/img/a.png)" in text_of(studio, "later")


def test_a_run_that_swaps_folders_of_attachments_is_undone(vault):
    lay_out(vault.path, {"a/x.png": "first", "b/x.png": "second", "p.md": "![](a/x.png)"})
    before = snapshot(vault.path)
    for old, new in (("a", "c"), ("b", "a"), ("c", "b")):
        vault.move(old, new, run="swap")
    assert (read(vault, "b/x.png"), text_of(vault, "p")) == ("first", "![](b/x.png)")
    vault.undo("swap")
    assert snapshot(vault.path) == before


def test_logseqs_names_foams_definitions_and_titles_follow(vault):
    page = '[[a/b]] [x]([[a/b]]) [[The Oven]] [[{0}]]\n\n[{0}]: {1}.md "The Oven"\n'
    lay_out(
        vault.path,
        {
            "logseq/config.edn": "{:file/name-format :triple-lowbar}",
            "pages/a___b.md": "- Text.",
            "pages/kiln.md": "# The Oven\n",
            "pages/p.md": page.format("kiln", "kiln"),
        },
    )
    with lorewell.open(vault.path) as graph:
        graph.move("pages/a___b", "pages/c___d")
        graph.move("pages/c___d", "pages/C___d")
        moved_and_undone(graph, "pages/kiln", "shed/stove")
    assert text_of(vault, "pages/p") == page.format("stove", "../shed/stove").replace("a/b", "C/d")


def test_a_bundles_indexes_follow_a_folder(vault):
    top = "---\nokf_version: '0.2'\n---\n- [a/]({}/index.md)\n"
    lay_out(
        vault.path, {"index.md": top.format("a"), "a/index.md": "- [P](p.md)\n", "a/p.md": "P."}
    )
    with lorewell.open(vault.path) as bundle:
        op = bundle.move("a", "b").op
        assert (read(vault, "index.md"), read(vault, "b/index.md")) == (
            top.format("b"),
            "- [P](p.md)\n",
        )
        bundle.undo(op)
    assert (read(vault, "index.md"), read(vault, "a/index.md")) == (
        top.format("a"),
        "- [P](p.md)\n",
    )


def test_a_sites_addresses_and_imports_follow(vault):
    imports = "import Part from \"{}_part.mdx\";\nimport Note from '{}Note';\n\n"
    sample = '```js\nimport Part from "./_part.mdx";\n```\n\nIt comes from "./_part.mdx".\n'
    lay_out(
        vault.path,
        {
            "docs/a/_part.mdx": "Part.",
            "docs/a/Note.jsx": "export default 1",
            "docs/a/use.mdx": imports.format("./", "./") + sample,
            "docs/a/named.md": "---\nslug: other\n---\nText.",
            "docs/intro.md": "[u](/docs/a/use) [n](/docs/a/other) [u](./a/use.mdx)",
        },
    )
    vault.move("docs/a/use", "docs/")
    assert read(vault, "docs/use.mdx") == imports.format("./a/", "./a/") + sample
    after = moved_and_undone(vault, "docs/a", "docs/b")
    assert after["docs/use.mdx"] == imports.format("./b/", "./b/") + sample
    assert after["docs/intro.md"] == "[u](/docs/use) [n](./b/named.md) [u](./use.mdx)"


def test_a_peers_attachments_follow_and_a_canvas_edited_meanwhile_is_merged(team, studio):
    lay_out(studio.path, {"top.canvas": canvas({"file": "studio/kiln.md"})})
    studio.write("first", "text")
    team.found(studio)
    bob = team.join("bob")
    edited = canvas({"file": "studio/kiln.md", "x": 7})
    lay_out(bob.path, {"studio/img/a.png": PICTURE, "top.canvas": edited})
    studio.move("studio", "shed")
    team.converge()
    assert snapshot(bob.path) == snapshot(studio.path)
    assert read(bob, "top.canvas") == edited.replace("studio", "shed")
    assert not [path for path in team.on_main() if path.endswith(".png")]


def test_a_new_case_reaches_a_peer_whose_disk_folds_case(team, pair, monkeypatch):
    ann, bob = pair
    ann.move("p", "P")
    team.publish(ann)
    fold_case(monkeypatch, Path(bob.path, "pages"))
    bob.sync()
    assert snapshot(Path(bob.path, "pages")) == snapshot(Path(ann.path, "pages"))


@pytest.mark.anyio
async def test_every_surface_moves_a_folder(studio):
    before = snapshot(studio.path)
    assert "moved to a/" in run("move", studio.path, "studio", "a").stdout
    async with connect(studio.path) as agent:
        assert (await agent("move", base="vault", old="a", new="b"))["id"] == "b/"
    with served(studio.path) as url, client(url) as web:
        moved = web.post("/api/bases/vault/move", json={"old": "b/", "new": "c/"})
        assert (moved.status_code, moved.json()["id"]) == (200, "c/")
    assert read(studio, "board.canvas") == STUDIO["board.canvas"].replace("studio", "c")
    for op in studio.history()[:3]:
        studio.undo(op.op)
    assert snapshot(studio.path) == before


def test_undoing_an_editors_change_never_merges_a_canvas_by_lines(vault):
    ops = []
    for x in (1, 2, 3):
        lay_out(vault.path, {"b.canvas": canvas({"text": "One.", "x": x})})
        vault.write("p", f"Version {x}.")
        ops.append(vault.history()[1].op)
    with refused("undo_conflict"):
        vault.undo(ops[1])
    vault.undo(ops[2])
    assert read(vault, "b.canvas") == canvas({"text": "One.", "x": 2})

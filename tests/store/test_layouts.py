"""Other tools' folders, opened in place, imported and exported."""

import json
from pathlib import Path

import pytest
import yaml
from foreign import FOLDERS, PACKET, json_of, make
from scripted import Script
from support import git, ids, put, refused, run_json, snapshot

import lorewell
from lorewell.jobs.instructions import read_override

AS_SAVED = {
    "clean": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}
PAGES = {
    "thclaws": {"oven", "rye", "sales.txt", "sources/leaflet.txt"},
    "pi": {"oven", "rye", "sources/SRC-2026-03-01-001", f"{PACKET}/extracted"},
    "knomit": {"oven", "rye", "kb/bread/0a1b2c3d", "kb/bread/4e5f6a7b"},
    "okf": {"oven", "rye"},
    "wiki": {"oven", "rye", "raw/papers/leaflet.txt"},
}
every_layout = pytest.mark.parametrize("layout", FOLDERS)


@pytest.fixture
def opened(workspace, tmp_path):
    return lambda layout, *how: workspace.open(make(layout, tmp_path / "theirs", *how))


def text(base, path):
    return Path(base.path, path).read_text()


def broken(base):
    return [finding.target for finding in base.lint() if finding.kind == "broken_link"]


@every_layout
@pytest.mark.parametrize("saved", AS_SAVED)
def test_it_opens_as_it_is_and_reading_changes_nothing(opened, layout, saved):
    base = opened(layout, AS_SAVED[saved])
    before = snapshot(base.path, without=())
    assert base.status().layout == layout
    assert set(ids(base.pages())) == PAGES[layout]
    assert ids(base.search("hour")) == ["oven"]
    assert ids(base.links("oven").back) == ["rye"]
    assert broken(base) == ["spelt"]
    assert all("oven" in source.written_up_in for source in base.sources())
    base.history()
    base.close()
    assert snapshot(base.path, without=()) == before


@every_layout
def test_a_run_and_its_undo_restore_the_folder(opened, layout):
    base = opened(layout)
    before, run = snapshot(base.path, without=("meta",)), {"run": "trial"}
    source = base.ingest(text="Sift the flour twice.", title="Flour", **run)
    alias = source.id.rpartition("/")[2]
    page = base.write("loaf", f'Sift.[^1]\n\n[^1]: [[sources/{alias}]] "flour twice"', **run)
    assert [check.supported for check in page.citations] == [True]
    base.move("oven", "stove", **run)
    base.learn("Flour keeps for a year.", topic="bread", **run)
    base.ensure("entity", "Miller", **run)
    base.delete("rye", **run)
    base.undo("trial")
    assert snapshot(base.path, without=("meta",)) == before


@pytest.mark.parametrize("layout", ["thclaws", "pi", "wiki", "okf"])
def test_an_earlier_write_is_undone_though_the_index_and_log_moved_on(opened, layout):
    base = opened(layout)
    first = base.write("loaf", "One.")
    base.write("bun", "Two.")
    base.undo(first.op)
    index = text(base, "wiki/index.md" if layout in ("pi", "wiki") else "index.md")
    assert "bun.md" in index and "loaf" not in index


def test_thclaws_can_read_what_we_write(opened):
    base = opened("thclaws")
    assert [f.target for f in base.lint() if f.kind == "dead_index_entry"] == ["pages/gone.md"]
    base.write("white loaf", "---\ntags:\n  - soft\n  - plain\n---\nQuick.")
    assert "\ntags: [soft, plain]\n" in text(base, "pages/white loaf.md")
    assert base.ensure("entity", "Miller").id == "miller"
    base.move("oven", "stove")
    base.delete("rye")
    index = text(base, "index.md")
    assert "Ours.\n- [stove](pages/stove.md) — Hot\n- [gone]" in index
    assert "- [white loaf](pages/white loaf.md) — Quick.\n" in index
    assert text(base, "log.md").endswith("] deleted | rye\n")
    cited = base.append("stove", 'Wait.[^1]\n\n[^1]: [[sources/leaflet]] "sixty minutes"')
    assert cited.citations[0].supported
    again = base.ingest(text="Preheat for ten minutes.", alias="leaflet", force=True)
    assert again.stale == ["stove"] and again.unsupported
    assert list(json_of(base, "sources/_catalog.json")["entries"]) == ["leaflet.md"]


def test_pi_can_read_what_we_write(opened, set_day):
    set_day("2026-03-01")
    base = opened("pi")
    Path("menu.txt").write_text("Buns cost two.")
    source = base.ingest("menu.txt")
    packet = "raw/sources/SRC-2026-03-01-002"
    assert (source.id, source.source) == ("sources/SRC-2026-03-01-002", f"{packet}/extracted")
    assert text(base, f"{packet}/original/menu.txt") == "Buns cost two."
    assert json_of(base, f"{packet}/manifest.json")["id"] == "SRC-2026-03-01-002"
    for number, head in enumerate(
        ["", "a: b: c\n", "x: 1\nx: 2\n", "a: &n 1\nb: *n\n", "Type: 3\n"]
    ):
        base.write(f"p{number}", f"---\n{head}---\n" * bool(head) + "See [[rye]].")
        written = text(base, f"wiki/p{number}.md").split("---\n")[1]
        values = yaml.safe_load(written)
        assert isinstance(values["type"], str) and "*" not in written
        assert len(values) == written.count("\n")
    assert {"p0", "trajectories/TRJ-1"} < json_of(base, "meta/registry.json")["pages"].keys()
    assert "p0" in json_of(base, "meta/backlinks.json")["rye"]
    events = list(map(json.loads, text(base, "meta/events.jsonl").splitlines()))
    assert [event["kind"] for event in events[:3]] == ["bootstrap", "capture", "write"]
    with refused("immutable_source"):
        base.append(source.source, "More.")
    with refused("reserved_name"):
        base.write("concepts/index", "Text.")
    base.delete(source.source)
    assert not Path(base.path, packet).exists()


def test_a_knomit_clone_keeps_its_history_and_its_repository(opened):
    base = opened("knomit")
    (first,) = base.history()
    assert first.operation == "learn"
    evidence = base.explain("kb/bread/4e5f6a7b").evidence
    assert [each.status for each in evidence] == ["current", "external", "external"]
    assert ids(base.links("kb/bread/0a1b2c3d").back) == ["kb/bread/4e5f6a7b"]
    assert base.ontology().topics[0].description == "Loaves"
    repository = snapshot(Path(base.path, ".git"), without=())
    base.update("kb/bread/0a1b2c3d", text="It has hardly any gluten.")
    fact = base.learn("Rye rises slowly.", topic="bread", refs=["kb/bread/0a1b2c3d.md"])
    base.update(fact.id, text="Rye rises overnight.")
    written = text(base, f"{fact.id}.md")
    assert "refs: [kb/bread/0a1b2c3d.md]" in written and "---\n# Rye rises overnight.\n" in written
    assert base.history()[-1].op == first.op
    assert "little gluten" in base.read("kb/bread/0a1b2c3d", as_of=first.op).body
    assert base.explain("kb/bread/4e5f6a7b").evidence[0].status == "changed"
    assert snapshot(Path(base.path, ".git"), without=()) == repository
    assert git(base.path, "rev-parse", "HEAD") == first.op


@pytest.mark.parametrize("layout", ["thclaws", "wiki"])
def test_a_vault_that_only_looks_alike_hides_no_note(workspace, tmp_path, layout):
    root = make(layout, tmp_path / "vault")
    (root / "manifest.json").unlink(missing_ok=True)
    (root / "Daily").mkdir()
    (root / "Daily" / "Monday.md").write_text("Fed the starter.")
    assert ids(workspace.open(root).search("starter")) == ["Daily/Monday"]


def test_list_finds_their_folders_and_what_they_attach(workspace):
    make("thclaws", ".thclaws/kms/bakery")
    make("thclaws", ".thclaws/state/kms/later")
    make("thclaws", Path.home() / ".config/thclaws/kms/bakery")
    make("pi", ".llm-wiki")
    make("pi", Path.home() / ".llm-wiki/.llm-wiki")
    Path(".autoclaw/kdream/memory").mkdir(parents=True)
    Path(".thclaws/settings.json").write_text('\ufeff{"kms": {"active": ["bakery"]}}')
    Path("src").mkdir()
    found = {base["name"]: base["attached"] for base in run_json("list", cwd="src")["bases"]}
    others = ("later", "wiki", "project-memory", "thclaws-bakery", "personal-wiki")
    assert found == {"bakery": True} | dict.fromkeys(others, False)
    workspace.off("bakery")
    workspace.use("wiki")
    assert [base.name for base in workspace.attached()] == ["wiki"]
    with refused("refused"):
        workspace.drop("wiki", force=True)


def test_a_project_folder_stands_for_its_only_base_unless_it_has_notes(workspace, tmp_path):
    make("pi", tmp_path / "shop/.llm-wiki")
    assert workspace.locate(tmp_path / "shop").root.name == ".llm-wiki"
    (tmp_path / "shop" / "Ideas.md").write_text("Sell buns.")
    assert workspace.locate(tmp_path / "shop").root.name == "shop"


def test_a_thclaws_agent_file_steers_and_narrows_its_job(workspace):
    Path(".thclaws/agents").mkdir(parents=True)
    head = "---\nmodel: theirs\ntools: KmsRead, KmsWrite\n---\n"
    Path(".thclaws/agents/kms-reconcile.md").write_text(f"{head}Keep old prices.")
    override = read_override(workspace.settings(), "reconcile")
    assert (override.text, override.model) == ("Keep old prices.", None)
    assert override.powers == ["create", "edit"]


@every_layout
def test_import_is_one_op_that_accounts_for_every_file(opened, layout, workspace):
    theirs = opened(layout)
    before = snapshot(theirs.path, without=())
    report = run_json("import", theirs.path, "mine")
    assert (report["copied"].keys() ^ report["left"].keys()) - {".git"} == FOLDERS[layout].keys()
    mine = workspace.open("mine")
    assert len(mine.pages()) == len(PAGES[layout])
    assert broken(mine) == ["spelt"] and ids(mine.links("oven").back) == ["rye"]
    assert all("oven" in source.written_up_in for source in mine.sources())
    assert snapshot(theirs.path, without=()) == before
    mine.undo(report["op"])
    assert not mine.pages()


def test_import_brings_attachments_and_leaves_links_to_what_stays(opened):
    theirs = opened("wiki")
    for name in ("assets/loaf.png", "outputs/report.md"):
        Path(theirs.path, name).parent.mkdir()
        Path(theirs.path, name).write_text("Kept apart.")
    staying = "[Home](index.md), [[log]], [rules](../CLAUDE.md), [[report]]"
    theirs.write("loaf", f"![](../assets/loaf.png) {staying}")
    with lorewell.new("mine") as mine:
        report = mine.import_from(theirs, apply=True)
        assert text(mine, "pages/loaf.md") == f"![](assets/loaf.png) {staying}"
        assert text(mine, "pages/assets/loaf.png") == "Kept apart."
    assert "outside wiki/" in report.left["outputs/report.md"]


def test_a_bundle_is_valid_and_imports_back_unchanged(base, tmp_path):
    Path("leaflet.md").write_text("Preheat for sixty minutes.")
    base.ingest("leaflet.md")
    cite = 'Wait.[^1]\n\n[^1]: [[sources/leaflet]] "sixty minutes"'
    base.write("เตา อบ", f"---\nsources: [sources/leaflet]\nverified: 2026-01-05\n---\n{cite}")
    base.write("bread/index", "See [[เตา อบ#Top|the oven]], `[[code]]` and ![[loaf.png]].")
    put(base, "café", "---\ntitle: a: b\n---\r\nCrème [[bread/index]]".encode("cp1252"))
    Path(base.path, "pages/loaf.png").write_bytes(b"\x89PNG\0")
    base.learn("Rye is dense.", topic="bread", refs=["sources/leaflet"])
    base.event("opened", {})
    out = Path(run_json("export", "notes", tmp_path / "out", "--okf")["path"])
    for file in (file for file in out.rglob("*.md") if file.name != "index.md"):
        assert yaml.safe_load(file.read_text().split("---\n")[1])["type"]
    assert "[the oven](/เตา%20อบ.md#Top), `[[code]]`" in (out / "bread/index-page.md").read_text()
    with lorewell.open(out) as bundle, lorewell.new("back") as back, lorewell.new("more") as more:
        assert not {"broken_link", "unsupported_claim"} & {f.kind for f in bundle.lint()}
        back.import_from(bundle, apply=True)
        assert snapshot(back.path) == snapshot(base.path)
        bundle.append("café", "Edited elsewhere.")
        more.import_from(bundle, apply=True)
        assert "elsewhere" in more.read("café").body and not broken(more)
    with refused("exists"):
        base.export_okf(out)


@every_layout
def test_any_layout_can_be_exported(opened, layout, workspace, tmp_path):
    opened(layout).export_okf(tmp_path / "out")
    bundle = workspace.open(tmp_path / "out")
    assert len(bundle.pages()) == len(PAGES[layout]) and broken(bundle) == ["spelt"]


LOOKALIKES = {
    "dated notes in kb": ["kb/days/20260301.md"],
    "one hex name in kb": ["kb/a/deadbeef.md", "kb/a/flour.md", "kb/a/salt.md"],
    "a site with pages": ["index.md", "log.md", "pages/about.md"],
    "another tool's .wiki": [".wiki/config.json", "flour.md"],
    "deep notes": ["wiki/a.md", "raw/b.md", "Work/2026/March/week 1/Monday.MD"],
    "notes on tools": ["wiki/a.md", "raw/b.md", "Tools/whisk.md"],
    "indexes and logs": ["wiki/maths/log.md", "raw/b.md", "index.md", "Work/index.md"],
}


@pytest.mark.parametrize("shape", LOOKALIKES)
def test_no_note_is_hidden_or_taken_for_a_fact(workspace, tmp_path, shape):
    for name in LOOKALIKES[shape]:
        (tmp_path / "vault" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "vault" / name).write_text("Fed the starter.\n\nokf_version: is a key.\n")
    base = workspace.open(tmp_path / "vault")
    assert base.status().layout in ("plain", "wiki")
    assert len(base.pages()) == sum(name[0] != "." for name in LOOKALIKES[shape])


def test_an_index_and_a_log_beside_the_wiki_are_kept_in_step(workspace, tmp_path):
    root = make("wiki", tmp_path / "theirs")
    for name in ("index.md", "log.md"):
        (root / "wiki" / name).rename(root / name)
    base = workspace.open(root)
    op = base.write("loaf", "Quick.").op
    assert "(wiki/loaf.md)" in text(base, "index.md") and "| loaf" in text(base, "log.md")
    base.undo(op)
    assert "loaf" not in text(base, "index.md") + text(base, "log.md")


def digest(workspace, base, source):
    claim = {"text": "It takes an hour.", "quote": "sixty minutes"}
    subject = {"title": "Hob", "type": "entity", "description": "It heats", "claims": [claim]}
    script = Script(workspace, "digest", base.path, source=source)
    assert script.good(summary="On heat.", points=[claim], subjects=[subject]).status.done


@pytest.mark.parametrize("layout", ["thclaws", "pi", "okf"])
def test_what_a_job_writes_suits_the_folders_own_tool(opened, workspace, layout):
    base = opened(layout)
    source = base.ingest(text="Heat the hob for sixty minutes.", title="Heat")
    digest(workspace, base, source.source)
    if layout == "thclaws":
        assert Path(base.path, "pages/hob.md").exists()
    elif layout == "pi":
        assert base.read(source.id).meta["status"] == "ingested"
    else:
        record = {"resource": "/lorewell/sources/heat.md"}
        base.append("rye", "---\nsources: [sources/heat]\n---\nMore.")
        for page in (source.id, "entities/hob", "rye"):
            assert base.read(page).meta["sources"] == [record]
        assert base.sources()[0].written_up_in


@pytest.mark.parametrize(
    ("layout", "page", "stub"),
    [
        ("thclaws", "leaflet", "Stub page — raw source at `x`.\n\n_Replace this stub, please._\n"),
        ("pi", "sources/SRC-2026-03-01-001", "## Key Takeaways\n\n- [LLM: A point]\n\n## Packet\n"),
    ],
)
def test_digest_fills_the_stub_that_their_tool_made(opened, workspace, layout, page, stub):
    base = opened(layout)
    path = Path(base.path, "wiki" if layout == "pi" else "pages", f"{page}.md")
    path.write_text(f"---\ntype: source\nstatus: skeleton\n---\n# Leaflet\n\n{stub}\nMy remark.\n")
    digest(workspace, base, base.sources()[0].id)
    written = path.read_text()
    assert "On heat." in written and "My remark." in written and "status: ingested" in written
    assert not any(word in written for word in ("LLM", "Takeaways", "tub"))


def test_a_trajectory_gets_the_packet_that_pi_reads(opened, monkeypatch):
    monkeypatch.setenv("LOREWELL_TRAJECTORIES", "true")
    call = {"type": "tool_use", "id": "c", "name": "read", "input": {"path": "a"}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": "Hot."}
    turns = [("user", "Check it."), ("assistant", [call]), ("user", [result])]
    Path("talk.jsonl").write_text(
        "\n".join(json.dumps({"role": r, "content": c}) for r, c in turns)
    )
    base = lorewell.open(opened("pi").path)
    packet = base.capture_trajectory("Check", conversation="talk.jsonl").source.rpartition("/")[0]
    steps = json_of(base, f"{packet}/packet.json")["steps"]
    assert [step["role"] for step in steps] == ["user", "assistant", "tool"]
    assert steps[1]["tool_calls"] == [{"id": "c", "name": "read", "arguments": {"path": "a"}}]
    assert json_of(base, f"{packet}/manifest.json")["tool_call_count"] == 1
    base.close()


def test_wrap_up_repairs_the_quotations_of_thclaws(opened):
    base = opened("thclaws")
    base.wrap_up(fix=True)
    values = yaml.safe_load(text(base, "pages/oven.md").split("---\n")[1])
    assert (values["title"], values["sources"]) == ("[old] Oven", ["leaflet"])
    assert base.sources()[0].written_up_in == ["oven"]


@pytest.mark.parametrize("layout", ["thclaws", "pi", "okf", "wiki"])
def test_peers_keep_the_layout_and_merge_its_ledgers(team, tmp_path, layout):
    team.become("ann")
    ann = team.found(lorewell.open(make(layout, tmp_path / "theirs")))
    bob = team.join("bob")
    assert bob.status().layout == layout and set(ids(bob.pages())) == PAGES[layout]
    for peer, name in ((ann, "loaf"), (bob, "bun")):
        peer.write(name, f"A {name}.")
        peer.ingest(text=f"How to bake a {name}.", title=f"{name} guide")
    team.converge()
    index = text(bob, "wiki/index.md" if layout in ("pi", "wiki") else "index.md")
    assert "loaf.md" in index and "bun.md" in index and not bob.conflicts().conflicts
    assert len(bob.search('"to bake"')) == 2 and broken(bob) == ["spelt"]
    if layout == "thclaws":
        assert len(json_of(bob, "sources/_catalog.json")["entries"]) == 2
    if layout == "pi":
        assert len(list(Path(bob.path).glob("raw/sources/*/manifest.json"))) == 3
        for stub in (e.id for e in bob.pages() if "guide" in e.title and e.kind == "page"):
            assert bob.read(stub).meta["sources"] == [stub]


def test_a_worktree_of_a_knomit_clone_has_its_history(workspace, tmp_path):
    git(make("knomit", tmp_path / "theirs"), "worktree", "add", tmp_path / "tree")
    base = workspace.open(tmp_path / "tree")
    (first,) = base.history()
    base.write("loaf", "Quick.")
    assert base.history()[-1].op == first.op

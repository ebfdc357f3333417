import json
from pathlib import Path

import pytest
from support import put, refused, run, run_json, snapshot, text_of

import lorewell


def found(base):
    return {(f.kind, f.page, f.target) for f in base.lint() if f.kind != "orphan"}


def require(base, rules):
    manifest = {"schema_version": "1.0", "frontmatter_required": rules}
    Path(base.path, "manifest.json").write_text(json.dumps(manifest))


def test_every_kind_of_finding(base):
    require(base, {"research": ["sources"]})
    head = "---\ntags: []\n---\n"
    for name, text in {
        "a": head + "## Real: one\n![[b]]^id\n[[wanted]] [[twin]] [[b#Gone]] "
        "[[#Real one]] [[a#^id]] [x](#real-one)",
        "b": "---\ncategory: research\n---\n[[Wanted]]\n<<<<<<< HEAD\n\n"
        "> ⚠️ **Contradiction:** no\n",
        "x/twin": "no frontmatter\n```\n<<<<<<< HEAD\n[[code]]\n```",
        "y/twin": "---\ntitle: a: b\n---\n",
        "Conflict — pumps": "---\nstatus: open\n---\n",
    }.items():
        put(base, name, text)
    base.write("gone", "text")
    Path(base.path, "pages/gone.md").rename(Path(base.path, "pages/unlisted.md"))
    before = snapshot(base.path, without=())
    assert found(base) == {
        *(("broken_link", "a", "wanted"), ("broken_link", "b", "Wanted"), ("gap", "a", "wanted")),
        *(("ambiguous_link", "a", "twin"), ("broken_heading", "a", "b#Gone")),
        *(("merge_marker", "b", ""), ("contradiction", "b", ""), ("missing_field", "b", "sources")),
        *(("no_frontmatter", "x/twin", ""), ("invalid_frontmatter", "y/twin", "")),
        *(("open_conflict", "Conflict — pumps", ""), ("missing_from_index", "unlisted", "")),
        ("dead_index_entry", "index.md", "pages/gone.md"),
    }
    assert {f.page for f in base.lint() if f.kind == "orphan"} == {
        "a",
        "unlisted",
        "Conflict — pumps",
    }
    assert snapshot(base.path, without=()) == before


def test_a_tidy_plain_folder_has_no_findings(vault):
    put(vault, "a", "[[b]]")
    put(vault, "b", "[[a]]")
    assert run_json("lint", vault.path) == {"findings": []}


def test_fix_makes_only_the_repairs_with_one_answer_as_one_run(base):
    require(base, {"global": ["title"]})
    put(base, "guides/soil-probe", "---\ntitle: Probe: the guide\n---\n")
    put(base, "x/Twin_A", "---\ntitle: x\n---\n")
    put(base, "y/twin-a", "---\ntitle: y\n---\n")
    put(
        base,
        "from",
        "---\ntags: []\n---\n# From\n[[Soil Probe|it]] [x](soil_probe.md) [[twin a]]",
    )
    before = snapshot(base.path)
    result = base.wrap_up(fix=True)
    assert text_of(base, "from") == (
        "---\ntags: []\ntitle: From\n---\n# From\n"
        "[[soil-probe|it]] [x](guides/soil-probe.md) [[twin a]]"
    )
    assert found(base) == {("broken_link", "from", "twin a")}
    assert base.wrap_up(fix=True).op is None
    base.undo(result.run)
    assert snapshot(base.path) == before


def test_fix_lists_pages_in_the_owners_own_index(base):
    Path(base.path, "index.md").write_text("- a → pages/a.md — mine\n")
    for name in "ab":
        base.write(name, "text")
    base.wrap_up(fix=True)
    assert (
        Path(base.path, "index.md").read_text()
        == "- a → pages/a.md — mine\n- [b](pages/b.md) — text\n"
    )


def test_autolink(vault):
    for name in ("soil-probe", "soil", "api", "水泵", "น้ำมัน", "แมวป่า ai", "x/twin", "y/twin"):
        put(vault, name, "")
    put(vault, "ibm", "---\ntitle: Big Iron\naliases: [Big Blue]\n---\nBig Iron is itself.")
    untouched = (
        "---\ntopic: soil probe\n---\n## Soil probe\n`soil probe` [soil probe](https://x.example) "
        "https://x.example/soil-probe #soil subsoil soil.md api twin\n```\nsoil\n```\n\n"
    )
    text = "The Soil Probe, a soil probe, in soil.\n\n| a |\n|---|\n| big blue |\n\n"
    text += "😀检查水泵的状态 เติมน้ำมันรถ\n"
    put(vault, "p", untouched + text)
    assert len(vault.autolink().insertions) == 5
    assert text_of(vault, "p") == untouched + text
    vault.autolink(apply=True)
    assert text_of(vault, "p") == untouched + (
        "The [[soil-probe|Soil Probe]], a soil probe, in [[soil]].\n\n| a |\n|---|\n"
        "| [[ibm\\|big blue]] |\n\n😀检查[[水泵]]的状态 เติม[[น้ำมัน]]รถ\n"
    )
    assert vault.autolink(apply=True).op is None
    assert [i.target for i in vault.autolink(min_len=3).insertions] == ["api"]


@pytest.mark.parametrize("layout", ["native", "plain"])
def test_merge(base, vault, layout):
    source = vault if layout == "plain" else lorewell.new("old")
    for each, word in ((source, "theirs"), (base, "ours")):
        each.ingest(text=f"{word} words", alias="spec")
        cite = f'[^1]: [[sources/spec]] "{word} words"'
        each.write("auth", f"---\nsources: [spec]\n---\n# Auth\n{word}[^1]\n\n{cite}\n")
        each.write(
            "overview", f"---\naggregator: true\n---\n# All\n{word} [[auth]][^1]\n\n{cite}\n"
        )
        put(each, "same", "equal")
    source.write("plan", "# Plan\n[x](auth.md)")
    base.write("deep/plan", "# Deep")
    base.write("mine", "# Mine\n[[plan]]")
    before = snapshot(base.path), snapshot(source.path, without=())
    preview = base.merge(source)
    assert (preview.combined, preview.identical, snapshot(base.path)) == (
        ["overview"],
        ["same"],
        before[0],
    )
    result = base.merge(source, apply=True)
    assert result.renamed["auth"] == "auth-1"
    assert base.read("auth-1").meta["sources"] == ["spec-1"]
    assert [link.id for link in base.links("overview").out] == [
        "auth",
        "sources/spec",
        "auth-1",
        "sources/spec-1",
    ]
    assert [base.links(page).out[0].id for page in ("plan", "mine")] == ["auth-1", "deep/plan"]
    assert not {kind for kind, *_ in found(base)} - {"no_frontmatter"}
    base.undo(result.op)
    assert (snapshot(base.path), snapshot(source.path, without=())) == before


def test_migrate(vault):
    with refused("invalid_input"):
        vault.migrate()
    put(vault, "pages/a", "text")
    assert run_json("migrate", vault.path)["steps"]
    assert not Path(vault.path, "manifest.json").exists()
    assert run_json("migrate", vault.path, "--apply")["op"]
    assert "already" in run("migrate", vault.path, "--apply").stdout
    assert run_json("read", vault.path, "a")["body"] == "text"


@pytest.mark.parametrize(
    "type", ["entity", "concept", "synthesis", "analysis", "decision", "skill", "case"]
)
def test_a_page_from_a_template_has_no_findings(base, type):
    made = base.ensure(type, "Drip: pump")
    assert (base.read(made.id).meta["type"], made.warnings, found(base)) == (type, [], set())
    base.append(made.id, "mine")
    assert base.ensure(type, "Drip: pump", "other").op is None
    assert "mine" in base.read(made.id).body


def test_own_templates_and_modes(workspace):
    base = workspace.open(workspace.new("firm", mode="company").path)
    put(
        base,
        "../templates/entity",
        "---\nseen: {{date}}\nlabel: {{title}}\n---\nAbout {{title}}.\n",
    )
    page = base.read(base.ensure("entity", 'A "b": c').id)
    assert (page.meta["label"], page.meta["confidence"], page.problem) == (
        'A "b": c',
        "medium",
        None,
    )
    assert base.ensure("change", "Prices").id == "changes/prices"
    with refused("invalid_input"):
        base.ensure("journal", "Monday")


def test_insights_observations_answers_and_events(base, set_day):
    set_day("2030-01-02")
    assert [base.retro("Tip", text).id for text in "ab"] == ["insights/tip", "insights/tip-2"]
    assert base.observe("Drift", "See [[tip]].", tags=["x"]).id == "observations/2030-01-02-drift"
    assert base.read(base.file_answer("Recap", "text").id).meta["category"] == "answer"
    base.event("deploy", {"version": "1.2\nforged"})
    assert json.loads(Path(base.path, "events.jsonl").read_text())["kind"] == "deploy"
    assert "event | deploy version=1.2 forged" in Path(base.path, "log.md").read_text()
    assert base.registry()["backlinks"]["insights/tip"] == ["observations/2030-01-02-drift"]


def test_text_output(base, vault):
    put(vault, "pumps", "see [[nowhere]] and filters")
    put(vault, "filters", "text")
    for arguments, expected in [
        (("wrap-up", vault.path, "--fix"), "broken link (1):"),
        (("autolink", vault.path), "[[filters]]"),
        (("merge", vault.path, "notes"), "dry run"),
        (("verify", "notes"), "No page cites"),
        (("ensure", "notes", "skill", "Bleed"), "skills/bleed"),
        (("retro", "notes", "Tip"), "insights/tip"),
        (("observe", "notes", "Seen", "--relevance", "high"), "observations/"),
        (("file-answer", "notes", "Recap"), "recap"),
        (("event", "notes", "met", "with=team"), "events.jsonl"),
        (("registry", "notes"), '"backlinks"'),
    ]:
        assert expected in run(*arguments, stdin="text").stdout, arguments


def test_autolink_breaks_no_markup(vault):
    put(vault, "queue", "---\naliases: [kafka]\n---\n")
    texts = [
        '[^1]: [[sources/a]] "one\n    kafka two"',
        "[the kafka\nsite](http://x.example) [![i](a.png) kafka docs](http://x.example)",
        '<pre>\n\nrun kafka\n</pre>\n\nx <a href="x">the kafka site</a> '
        '<img src="x"\n alt="kafka">',
        "<div>\nkafka\n</div>\n\nkafka(2)",
        "# Title\nDescription: on kafka\n---\n\n## Notes\n[^1]: see kafka",
        "## Box\n<div>the kafka</div>\n\n    code\n[ref]: kafka",
        "`Code` and kafka\n===",
    ]
    for number, text in enumerate(texts):
        put(vault, f"p{number}", text)
    put(vault, "table", "a|b\n-|-\nthe kafka|x")
    assert [each.page for each in vault.autolink(apply=True).insertions] == ["table"]
    assert text_of(vault, "table").endswith("the [[queue\\|kafka]]|x")


def test_fix_leaves_what_has_several_answers(vault):
    put(vault, "a/budget", "text")
    put(vault, "g", "# Getting started")
    texts = [
        f"---\n{line}\n---\n" for line in ("tags: [a, b", "aliases: [[a]], [[b]]", 'title: "abc')
    ]
    texts.append("[[2025/Budget]] [r](../a/Budget_.md)")
    for number, text in enumerate(texts):
        put(vault, f"p{number}", text)
    put(vault, "by-title", "[[Getting started]]")
    assert [finding.page for finding in vault.wrap_up(fix=True).fixed] == ["by-title"]
    assert text_of(vault, "by-title") == "[[g|Getting started]]"


def test_merge_keeps_provenance_metadata_and_events(base):
    source = lorewell.new("old")
    for each, word in ((source, "theirs"), (base, "ours")):
        each.ingest(text=word, alias="spec")
        put(each, "same", "---\nsources: [spec]\n---\nequal")
        each.event(word)
    put(source, "all", "---\naggregator: true\naliases: [Gloss]\n---\n# All\ntheirs")
    put(base, "all", "---\nverified: 2026-01-01\n---\n# All\nours")
    base.merge(source, apply=True)
    assert base.read("same-1").meta["sources"] == ["spec-1"]
    page = base.read("all")
    assert (page.meta["aliases"], page.meta["verified"]) == (["Gloss"], None)
    assert page.body == "# All\nours\n\ntheirs\n"
    assert len(Path(base.path, "events.jsonl").read_text().splitlines()) == 2


def test_a_later_lint_equals_a_first_one(vault, monkeypatch, tmp_path):
    changes = [
        lambda: put(vault, "a", "[[b#One]] [[b#Two]] [[pump]] [[c]]"),
        lambda: put(vault, "b", "# One"),
        lambda: put(vault, "b", "# Two"),
        lambda: put(vault, "b", "---\naliases: [pump]\n---\n# Two"),
        lambda: put(vault, "a", "[[b#One]] [[pump]] [[c]] [[d]]"),
        lambda: put(vault, "x/c", "[[a]]"),
        lambda: put(vault, "x/c", f"---\na: {'[' * 30}\n---\n[[a]]"),
        lambda: put(vault, "0", "[[d]]"),
        lambda: vault.delete("b"),
        lambda: (vault.reindex(), put(vault, "a", "[[e]]")),
    ]
    seen = []
    for number, change in enumerate(changes):
        change()
        monkeypatch.setenv("LOREWELL_HOME", str(tmp_path / f"fresh{number}"))
        with lorewell.open(vault.path) as fresh:
            assert vault.lint() == fresh.lint()
        assert vault.lint() not in seen[-1:]
        seen.append(vault.lint())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_line_after_indented_code_is_read(vault, newline):
    text = '[^1][x]\n\n    code\n[x]: gone.md\n\n# H\n    code\n[^1]: [[sources/a]] "words"\n'
    put(vault, "p", text.replace("\n", newline))
    found = {(finding.kind, finding.target) for finding in vault.lint()}
    assert {("broken_link", "gone.md"), ("unsupported_claim", "sources/a")} <= found


@pytest.mark.parametrize("command", ["wrap-up", "autolink"])
@pytest.mark.parametrize("options", [["--model", "none"], ["--llm", "--run", "mine"]])
def test_an_option_that_would_be_ignored_is_refused(base, command, options):
    assert options[-2] in run_json(command, "notes", *options, status=2)["error"]["message"]


def test_lint_names_the_conflict_copies_of_sync_tools(base):
    copies = [
        "pump (conflicted copy)",
        "pump (Office PC's conflicted copy 2026-05-11)",
        "pump (Office (2)'s conflicted copy 2026-05-11 (1))",
        "pump (Case Conflict)",
        "pump.sync-conflict-20260511-101500-ABCDEF7",
    ]
    for name in ("pump", "conflict", "pump (on conflict)", "a conflicted copy", *copies):
        put(base, name, "It runs.")
    Path(base.path, "plan.sync-conflict-20260511-101500-ABCDEF7.png").write_bytes(b"")
    found = {f.page: f.target for f in base.lint() if f.kind == "conflict_copy"}
    assert found == dict.fromkeys(copies, "pump") | {
        "plan.sync-conflict-20260511-101500-ABCDEF7.png": "plan.png"
    }

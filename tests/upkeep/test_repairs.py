"""Repairs and new links keep a page's words and blocks, and nothing makes a page twice."""

import re
from pathlib import Path

import pyromark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from job_samples import SOURCE, digested
from scripted import Script
from support import depth, put, text_of


@pytest.fixture
def graph(tmp_path, workspace):
    Path(tmp_path, "graph", "logseq").mkdir(parents=True)
    Path(tmp_path, "graph", "logseq", "config.edn").write_text("{}")
    return workspace.open(tmp_path / "graph")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[[Soil Probe]]", "[[soil_probe|Soil Probe]]"),
        ("[[Soil Probe#Care]]", "[[soil_probe#Care|Soil Probe#Care]]"),
        ("![[Soil Probe]]", "![[soil_probe]]"),
        ("[it]([[Soil Probe]])", "[it]([[soil_probe]])"),
        ("a | b\n-|-\nc | [[Soil Probe]]", "a | b\n-|-\nc | [[soil_probe\\|Soil Probe]]"),
    ],
)
def test_a_repaired_link_keeps_its_words(vault, before, after):
    put(vault, "soil_probe", "## Care")
    put(vault, "p", before)
    vault.wrap_up(fix=True)
    assert text_of(vault, "p") == after


def test_fix_leaves_what_may_mean_something_else(vault):
    for name in ("2031_03_14", "env", "ann", "v1-2", "title", "getting_started", "kiln_log"):
        put(vault, name, "text")
    put(vault, "other", "---\naliases: [Kiln-Log]\n---\n")
    text = (
        '---\nday: <% tp.date.now("a: b") %>\n---\n[[2031-03-14]] [[.env]] [[@ann]] [[v1.2]] '
        "[[{{title}}]] [x](/Getting-Started) [x]([[ann]]) [x](((ann))) [[kiln log]]"
    )
    put(vault, "p", text)
    assert vault.wrap_up(fix=True).fixed == []
    assert text_of(vault, "p") == text


def test_a_logseq_graph_keeps_its_own_links(graph):
    put(graph, "journals/2031_03_14", "- a")
    put(graph, "pages/kiln___lid", "title:: kiln/lid\nalias:: cover\n- b")
    put(graph, "pages/soil-probe", "- c")
    text = "- [[2031-03-14]] [[Mar 14th, 2031]] [[kiln lid]] [x]([[kiln/lid]])\n"
    put(graph, "pages/p", text + "- a soil probe\n")
    graph.wrap_up(fix=True)
    graph.autolink(apply=True)
    assert text_of(graph, "pages/p") == text + "- a [soil probe]([[soil-probe]])\n"


OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
PLACES = [
    "{}", "- {}", "> {}", "**{}**で**b**を", "_{}_", "a | b\n-|-\n{} | c", "{} | b\n-|-", "{}\n===",
    "> a | b\n> -|-\n> c | {}", "`{}`", "    {}", "[^1]: {}", "text ^{}", "{}:: value", "- ### {}",
]  # fmt: skip
placed = st.builds(
    str.format, st.sampled_from(PLACES), st.sampled_from(["[[Soil Probe]]", "kiln log", "x"])
)


@settings(max_examples=depth(25, 300))
@given(st.lists(st.tuples(placed, st.sampled_from(["\n", "\n\n"])).map("".join), max_size=6))
def test_repairs_and_new_links_change_no_block_and_no_word(vault, blocks):
    def shown():
        html = pyromark.html(text_of(vault, "p"), options=OPTIONS)
        return re.sub(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1", html)

    put(vault, "soil_probe", "")
    put(vault, "kiln-log", "")
    put(vault, "p", "".join(blocks))
    before = shown()
    vault.wrap_up(fix=True)
    vault.autolink(apply=True)
    assert shown() == before


@pytest.mark.parametrize(
    "page", ["# Acme\n", "---\ntitle: ACME\ntype: entity\n---\n", "---\naliases: [Acme]\n---\n"]
)
def test_a_page_with_the_title_is_used(workspace, either, page):
    put(either, "firms/f-17", page)
    found = either.ensure("entity", "Acme")
    assert (found.id, found.op) == ("firms/f-17", None)
    either.ingest(text=SOURCE, alias="pumps")
    Script(workspace, "digest", either.path).good(**digested())
    others = [each.id for each in either.pages() if "pumps" not in each.id]
    assert [name for name in others if "facts/" not in name] == ["firms/f-17"]


def test_ensure_names_a_namesake_of_another_type(base):
    base.ensure("entity", "Mercury")
    made = base.ensure("concept", "Mercury")
    assert made.created
    assert "entities/mercury" in made.warnings[-1]


def test_a_stub_takes_no_links_from_a_page(vault):
    put(vault, "k", "---\ntitle: Kiln Log\naliases: [kiln-log]\n---\n")
    put(vault, "p", "[[Kiln Log]] [[kiln-log]]")
    stub = vault.ingest(text="Fired on Friday.", title="Kiln Log").id
    assert vault.read(stub).meta["title"] == "Kiln Log (source)"
    assert [each.id for each in vault.links("k").back] == ["p", "p"]


def test_a_label_makes_no_table(vault):
    put(vault, "soil_probe", "")
    put(vault, "p", "A soil probe.\n|---|---|\n")
    vault.autolink(apply=True)
    assert text_of(vault, "p") == "A [[soil_probe\\|soil probe]].\n|---|---|\n"


def test_a_new_link_is_not_taken_for_a_reference(vault):
    put(vault, "policy", "")
    put(vault, "p", "The policy.\n\n[Policy]: https://example.com\n")
    vault.autolink(apply=True)
    assert text_of(vault, "p").startswith("The [[policy|policy]].")

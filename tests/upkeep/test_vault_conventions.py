import json
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import put, snapshot, text_of

import lorewell

NEW_GRAPH = {"logseq/config.edn": "{:file/name-format :triple-lowbar}"}


@pytest.fixture
def folder_of(tmp_path):
    """Writes files into a folder, and opens it."""
    with ExitStack() as stack:

        def opened(files):
            for path, text in files.items():
                file = tmp_path / "folder" / path
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(text.encode())
            return stack.enter_context(lorewell.open(tmp_path / "folder"))

        yield opened


def targets(base, page_id):
    return [link.id or link.status for link in base.links(page_id).out]


def faults(base):
    return [(f.kind, f.page, f.target) for f in base.lint() if f.kind != "orphan"]


def test_inline_tags_filter_and_never_reach_the_frontmatter(either):
    put(either, "tenmoku", "---\ntags: [pot]\n---\nA recipe. #Glaze/brown\n")
    put(either, "loaf", "A recipe with `#glaze`.")
    assert [hit.id for hit in either.search("recipe", tags=["glaze"])] == ["tenmoku"]
    either.append("tenmoku", "---\ntags: [kiln]\n---\nMore.")
    assert either.read("tenmoku").meta["tags"] == ["pot", "kiln"]


def test_templates_are_no_findings(folder_of):
    template = "---\ntags: [a, \n---\n[[To be chosen]]"
    templater = {"templates_folder": "Meta/Forms", "folder_templates": [{"template": "One.md"}]}
    vault = folder_of(
        {
            ".obsidian/templates.json": '{"folder": "/Vorlagen/"}',
            ".obsidian/daily-notes.json": '{"folder": "Days", "template": "Day"}',
            ".obsidian/plugins/templater-obsidian/data.json": json.dumps(templater),
            ".obsidian/zk-prefixer.json": "{ damaged",
            ".obsidian/note-composer.json": '{"template": ""}',
            **dict.fromkeys(("Vorlagen/a.md", "Day.md", "Meta/Forms/b/c.md", "One.md"), template),
            "foam.md": "---\nfoam_template:\n  name: A\n---\n[[To be chosen]]",
            "Days/1.md": "---\nmade: {{date}} {{time}}\n<% tp.a() %>\n---\n[[Days/2#{{time}}]]",
            "Days/2.md": "---\nmade: {{date}}\ntags: [a,\n---\n[[Days/1]] [[Nowhere]]",
        }
    )
    assert [(f.kind, f.page) for f in vault.lint()] == [
        ("broken_link", "Days/2"),
        ("invalid_frontmatter", "Days/2"),
    ]


@pytest.mark.parametrize(
    ("config", "file", "name"),
    [
        ("{:file/name-format :triple-lowbar}", "pages/a___b___v1.2", "A/b/v1.2"),
        ("{:file/name-format :triple-lowbar}", "pages/Why%3F", "Why?"),
        ("{}", "pages/a%2Fb", "a/b"),
        ("{;; :file/name-format :triple-lowbar\n}", "pages/a.b", "a/b"),
        ("{}", "journals/2031_03_22", "Mar 22nd, 2031"),
        ("{}", "journals/2031_03_11", "2031-03-11"),
        ('{:journal/page-title-format "E, MM/dd/yyyy"}', "journals/2031_03_14", "Fri, 03/14/2031"),
        ('{:journal/page-title-format "yyyy年MM月dd日"}', "journals/2031_03_04", "2031年03月04日"),
        (
            '{:journals-directory "days" :journal/file-name-format "d MMM yyyy"}',
            "days/3 May 2031",
            "may 3rd, 2031",
        ),
    ],
)
def test_logseqs_names_resolve(folder_of, config, file, name):
    graph = folder_of({"logseq/config.edn": config, f"{file}.md": "", "from.md": f"[[{name}]]"})
    assert targets(graph, "from") == [file]
    assert [link.id for link in graph.links(file).back] == ["from"]


def test_a_changed_date_format_rebuilds_the_index(folder_of):
    files = {"journals/2031_03_14.md": "", "from.md": "[[14.03.2031]]"}
    assert targets(folder_of(files | NEW_GRAPH), "from") == ["broken"]
    graph = folder_of({"logseq/config.edn": '{:journal/page-title-format "dd.MM.yyyy"}'})
    assert targets(graph, "from") == ["journals/2031_03_14"]


def test_a_graph_has_only_the_findings_that_logseq_would_show(folder_of):
    graph = folder_of(
        NEW_GRAPH
        | {
            "logseq/bak/pages/Kiln/2031.md": "- an old draft",
            "journals/2031_02_31.md": "",
            "journals/2031_03_14.md": "- [[No file]] [a]([[Furnace]]) #clay [[Why?]] [[kiln]]",
            "pages/Kiln.md": "alias:: Furnace\n\n- [[No file]] ![a](../assets/a.png) [[sources/a]]",
            "pages/clay.md": "- [[celadon]]",
            "pages/cracks.md": "title:: Why?",
            "pages/glazes___celadon.md": "- green",
        }
    )
    assert graph.status().layout == "logseq"
    assert {(f.kind, f.target or f.page) for f in graph.lint()} == {
        ("broken_link", "../assets/a.png"),
        ("broken_link", "sources/a"),
        ("orphan", "pages/glazes___celadon"),
    }
    assert not graph.search("draft", mode="keyword")
    before = snapshot(graph.path)
    graph.wrap_up(fix=True)
    assert snapshot(graph.path) == before


def test_a_move_in_a_graph_writes_logseqs_names(folder_of):
    text = "## Log\n\t- [[{0}]] [x]([[{0}]]) #[[{0}]] [[Named]]\n"
    pages = {"pages/a___b.md": "", "pages/Named.md": "title:: Named", "from.md": text.format("a/b")}
    graph = folder_of(NEW_GRAPH | pages)
    graph.move("pages/a___b", "pages/c___b")
    graph.move("pages/Named", "pages/other")
    assert text_of(graph, "from") == text.format("c/b")


def test_backups_that_history_has_survive_their_folder_becoming_a_graph(folder_of):
    plain = folder_of({"logseq/bak/a.md": "old", "pages/a.md": "new"})
    plain.append("pages/a", "more")
    graph = folder_of(NEW_GRAPH)
    graph.undo(graph.append("pages/a", "again").op)
    assert Path(graph.path, "logseq/bak/a.md").read_text() == "old"
    assert "more" in text_of(graph, "pages/a")


def test_foams_definitions_count_once_and_follow_a_move(vault):
    text = '[[{0}]] [[gone]]\n\n[//begin]: # "Generated"\n[{0}]: {1}.md "K"\n[gone]: gone.md "G"\n'
    put(vault, "from", text.format("kiln", "kiln"))
    put(vault, "kiln", "")
    assert targets(vault, "from") == ["kiln", "broken"]
    assert [link.line for link in vault.links("kiln").back] == [1]
    assert faults(vault) == [("broken_link", "from", "gone")]
    vault.move("kiln", "tools/furnace")
    assert text_of(vault, "from") == text.format("furnace", "tools/furnace")


def test_a_title_leads_to_its_page_after_names_and_aliases(vault):
    pages = {"a": "# Kiln", "kiln": "", "b": "# Oven", "c": "---\naliases: [Oven]\n---\n"}
    pages |= {"d": "# Twin", "e": "# Twin", "f": "---\ntitle: TCP/IP notes\n---\n"}
    pages |= {"from": "[[Kiln]] [[Oven]] [[Twin]] [[tcp/ip notes]]", "g": "[[TCP/IP notes]]"}
    for name, text in pages.items():
        put(vault, name, text)
    assert targets(vault, "from") == ["kiln", "c", "ambiguous", "f"]
    assert [link.id for link in vault.links("f").back] == ["from", "g"]
    offers = [f for f in vault.lint() if f.kind in ("broken_link", "gap")]
    assert [(f.page, "title of f." in f.detail) for f in offers] == [("from", True), ("g", True)]
    put(vault, "f", "# Renamed")
    assert ("gap", "from", "tcp/ip notes") in faults(vault)


def test_a_title_like_the_old_name_keeps_no_link_from_moving(vault):
    put(vault, "Kiln", "# Kiln")
    put(vault, "from", "[[Kiln]]")
    change = vault.move("Kiln", "Furnace")
    assert text_of(vault, "from") == "[[Furnace]]"
    vault.undo(change.op)
    assert text_of(vault, "from") == "[[Kiln]]"


SITE = {
    "docs/01-guide/02-prime.mdx": "## Bleed it {#bleed}\n\n- ### In a list",
    "docs/01-guide/index.md": "",
    "docs/api/a.md": "---\nid: pumps\n---\n",
    "docs/api/b.md": "---\nslug: /hello\n---\n",
    "versioned_docs/version-1/api/b.md": "---\nslug: /hello\n---\n",
    "blog/2031-03-14-news/index.md": "",
    "static/img/a.png": "",
}


def test_a_sites_links_resolve(folder_of):
    prime = "docs/01-guide/02-prime.mdx"
    links = {
        "../01-guide/02-prime.mdx#bleed": prime,
        "/01-guide/02-prime.mdx#in-a-list": prime,
        "@site/docs/01-guide/02-prime.mdx": prime,
        "../guide/prime?tab=a#bleed": prime,
        "/docs/guide/prime/": prime,
        "/docs/guide": "docs/01-guide/index",
        "pumps": "docs/api/a",
        "/docs/hello": "docs/api/b",
        "/blog/2031/03/14/news": "blog/2031-03-14-news/index",
        "/img/a.png": "static/img/a.png",
        "../01-guide/02-prime.md": "broken",
        "/docs/other/prime": "broken",
    }
    site = folder_of(SITE | {"docs/api/from.md": " ".join(f"[x]({link})" for link in links)})
    assert targets(site, "docs/api/from") == list(links.values())
    assert [kind for kind, *_ in faults(site)] == ["broken_link"] * 2


def test_a_sites_addresses_follow_a_move(folder_of):
    text = "[a](/docs/guide/prime#bleed) [b](../guide/prime) [c](/docs/hello) ![d](/img/a.png)"
    site = folder_of(SITE | {"docs/api/from.md": text})
    site.move("docs/01-guide/02-prime.mdx", "docs/03-care/01-start.mdx")
    site.move("docs/api/b", "docs/c")
    site.move("docs/api/from", "docs/from")
    assert text_of(site, "docs/from") == (
        "[a](/docs/care/start#bleed) [b](03-care/01-start.mdx) [c](/docs/hello) ![d](/img/a.png)"
    )

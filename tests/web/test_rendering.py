"""Obsidian's syntax as the HTML that the app and the export are given."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml.html import fragment_fromstring
from support import put

from lorewell.base.opened import wiki_of
from lorewell.notes.note import Note
from lorewell.web import display
from lorewell.web.rendering import Addresses, render

ADDRESSES = Addresses(lambda name: f"#/{name}", lambda path: f"/files/{path}".replace(" ", "%20"))
KILN = """# Kiln

Opening. %%zx-private%% ^opening

## Firing: slow

Go slowly.[^why] See [the chart][chart].

### Cooling

Overnight.

## Glazes

- Ash
\t- Sifted ^sifted
\t\t- Twice
- Salt

^glazes

> [!tip] Wait
> A day.
^wait

| Cone | Heat |
|---|---|
| 6 | 1222 |
^cones

### Cooling

Never.

[^why]: It cracks.

[^other]: Unrelated.

[chart]: https://example.com/chart
"""


@pytest.fixture
def shown(vault):
    def tree(text):
        made = render(wiki_of(vault), "here.md", Note(text), ADDRESSES)
        return fragment_fromstring(made, create_parent="main")

    return tree


def words(element):
    return " ".join(element.text_content().replace("\u2060", "").split())


def texts(tree, path):
    return [words(each) for each in tree.xpath(path)]


@pytest.mark.parametrize(
    "text",
    [
        "$a_1 * b_2 * c$",
        "So $$a_1 * b_2 * c$$ holds.",
        "$$\na_1\n* b_2\n\n* c\n$$",
        "> [!note]\n> $$\n> a_1 * b_2\n> * c\n> $$",
        "- $$\n  a_1 * b_2 * c\n  $$",
        "| x |\n|---|\n| $a_1 * b_2 * c$ |",
        "A note.^[With $a_1 * b_2 * c$.]",
    ],
)
def test_maths_is_typeset_wherever_it_stands(shown, text):
    tree = shown(text)
    assert texts(tree, "//math") == ["a1∗b2∗c"]
    assert not tree.xpath("//em") and "$" not in words(tree)


@pytest.mark.parametrize("text", ["From $5 to $10.", r"\$a\$", "`$a$`", "    $a$", "```\n$a$\n```"])
def test_prices_and_code_are_not_maths(shown, text):
    tree = shown(text)
    assert not tree.xpath("//math") and words(tree).count("$") == 2


def test_macros_last_and_mathjax_spellings_are_known(shown):
    tree = shown(r"$\newcommand{\v}{w}$ $\v$ $$x\tag{7}$$ $$\begin{split}a&=b\end{split}$$")
    assert texts(tree, "//math") == ["", "w", "x(7)", "a=b"]
    tree = shown(r"$$\DeclareMathOperator{\tr}{tr}\tr_{\substack{i\\j}} \Large\mbox{if $k$}$$")
    assert texts(tree, "//math") == ["trij\u2061if k"]


@pytest.mark.parametrize(
    "tex",
    [r"\nothing{<b>_a_}", r"\def\a#1{\a{#1#1}}\a x", "{" * 100_000 + "x"],
    ids=["unknown", "endless", "deep"],
)
def test_a_formula_that_fails_is_shown_as_written(shown, tex):
    tree = shown(f"$y$ and ${tex}$ after")
    (bad,) = tree.xpath("//code[@class='bad-maths'][@title]")
    assert (texts(tree, "//math"), bad.text, bad.tail) == (["y"], f"${tex}$", " after")


def test_code_is_coloured_and_keeps_every_character(shown):
    code = '\nif a < b:\t# "so" &amp;\n    print("</code>")\n\n'
    tree = shown(f"```Python\n{code}```\n\n```nolanguage\nif a\n```")
    known, unknown = tree.xpath("//pre")
    assert (known.text_content(), unknown.xpath(".//span")) == (code, [])
    assert texts(known, ".//*[@class='code-keyword']") == ["if"]


@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ("^opening", "Opening."),
        ("^SIFTED", "Sifted Twice"),
        ("^glazes", "Ash Sifted Twice Salt"),
        ("^wait", "[!tip] Wait A day."),
        ("^cones", "ConeHeat 61222"),
        ("Cooling", "Cooling Overnight."),
        ("glazes#Cooling", "Cooling Never."),
        ("Firing slow", "Firing: slow Go slowly.1 See the chart. Cooling Overnight. 1 It cracks."),
        ("Nowhere", "It has no heading “Nowhere”."),
        ("^none", "It has no block “^none”."),
    ],
)
@pytest.mark.parametrize("saved", [KILN, "\ufeff" + KILN.replace("\n", "\r\n")], ids=["lf", "crlf"])
def test_a_section_or_a_block_is_embedded(vault, shown, anchor, expected, saved):
    put(vault, "kiln", "").write_bytes(saved.encode())
    (embed,) = shown(f"![[kiln#{anchor}]]").xpath("//*[@class='embed']")
    embed.xpath(".//a")[0].drop_tree()
    assert words(embed) == expected


def test_an_embedded_page_links_from_its_own_folder_and_hides_its_comments(vault, shown):
    put(vault, "clay/my kiln", "# Kiln\n\n[Up](shelf.md) %%zx-private%%\n\n%%\n## Secret\nzx\n%%\n")
    put(vault, "clay/shelf", "Near.")
    put(vault, "shelf", "Far.")
    for text in ("![[my kiln]]", "![](clay/my%20kiln.md)", "![a](<clay/my kiln.md>)"):
        tree = shown(text)
        assert (words(tree), tree.xpath("//a/@href")[-1]) == ("KilnUp", "#/clay/shelf")
    assert "zx" not in words(shown("![[my kiln#Secret]]"))


def test_a_draft_embeds_its_own_unsaved_sections(vault, shown):
    put(vault, "here", "Saved. ^a")
    assert words(shown("Typed. ^a\n\n![[#^a]]")).count("Typed.") == 2


def test_a_source_is_linked_and_never_embedded(base):
    base.ingest(text="The serial is zx-private.", alias="manual")
    made = render(wiki_of(base), "pages/a.md", Note("![[sources/manual]]"), ADDRESSES)
    assert "zx-private" not in made and 'href="#/sources/manual"' in made


def test_embeds_stop_at_cycles_and_at_their_limits(vault, shown):
    put(vault, "ping", "Ping ![[pong]]")
    put(vault, "pong", "Pong ![[ping]]")
    assert words(shown("![[ping]]")) == "pingPing pongPong ping Not shown again inside itself."
    for level in range(6):
        put(vault, f"n{level}", f"Level{level} " + f"![[n{level + 1}]] " * 30)
    said = words(shown("![[n0]]"))
    assert "Level3" in said and "Level4" not in said and "4 deep" in said
    assert said.count("Level") <= 100 and "embeds too much" in said
    put(vault, "long", "word " * 150_000)
    assert words(shown("![[long]] " * 5)).count("embeds too much") == 3


def test_media_and_their_sizes(vault, shown):
    for name in ("a b.png", "talk.m4a", "film.MP4", "paper.pdf"):
        Path(vault.path, name).touch()
    tree = shown(
        "![[a b.png|Map|20x10]] ![Map|30](a%20b.png) ![40](https://example.com/a.png)\n"
        "![[talk.m4a]] ![Film|50](film.MP4) ![[paper.pdf#page=2]] ![](paper.pdf) "
        "![[gone.png|9]]\n\n| a |\n|---|\n| ![[a b.png\\|60]] |"
    )
    sizes = [(i.get("alt"), i.get("width"), i.get("height")) for i in tree.xpath("//img")]
    assert sizes == [
        ("Map", "20", "10"),
        ("Map", "30", None),
        ("", "40", None),
        ("a b.png", "60", None),
    ]
    assert tree.xpath("//audio[@controls]/@src") == ["/files/talk.m4a"]
    assert tree.xpath("//video[@width=50]/@src") == ["/files/film.MP4"]
    assert texts(tree, "//a") == ["paper.pdf › page=2", "paper.pdf", "gone.png"]


def test_line_breaks_follow_the_vaults_setting(vault, shown):
    text = "one\ntwo<br>\nthree  \nfour\n\n```\na\nb\n```"
    assert len(shown(text).xpath("//br")) == 3
    Path(vault.path, ".obsidian").mkdir(exist_ok=True)
    Path(vault.path, ".obsidian/app.json").write_text(json.dumps({"strictLineBreaks": True}))
    assert len(shown(text).xpath("//br")) == 2


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("See https://a.example/_x_/*y*z.", ["https://a.example/_x_/*y*z"]),
        (
            "(https://a.example/b_(c)), **www.b.example**",
            ["https://a.example/b_(c)", "https://www.b.example"],
        ),
        (
            "انظر https://a.example، 见https://b.example。好",
            ["https://a.example", "https://b.example"],
        ),
        (
            "==https://a.example== https://b.example?a==&b==",
            ["https://a.example", "https://b.example?a==&b=="],
        ),
        ("[https://a.example](https://b.example) `https://c.example`", ["https://b.example"]),
        ('<a href="https://a.example">https://b.example</a>', ["https://a.example"]),
        (
            "[a][b] <https://c.example>\n\n[b]: https://b.example",
            ["https://b.example", "https://c.example"],
        ),
    ],
)
def test_bare_urls(shown, text, addresses):
    assert shown(text).xpath("//a/@href") == addresses


def test_tags_highlights_and_inline_footnotes(shown):
    tree = shown(
        "#a_b_/c #ไทย #1984 \\#no `#no` [#no](https://a.example/#no) ==x = **y**== a == b == c\n\n"
        "One.[^n] Two^[A [link](https://a.example) and [[x]].]: `^[no]`\n\n[^n]: Named."
    )
    assert texts(tree, "//*[@data-tag]") == ["#a_b_/c", "#ไทย"]
    assert texts(tree, "//mark") == ["x = y"]
    assert texts(tree, "//*[@class='footnote-definition']") == ["1 Named.", "2 A link and x."]
    assert "Two2: ^[no]" in words(tree)


def test_links_in_properties_lead_where_those_in_the_text_do(base):
    base.ingest(text="A manual.", alias="manual")
    put(base, "clay/kiln", "---\naliases: [Oven]\n---\nHot.")
    head = (
        'a: "[[Oven#Care|<b>it]] or [that](clay/kiln.md)"\nb: [[kiln]]\nc: ["[[gone]]", no]\n'
        'd: {url: "https://a.example/?a&b"}\nsources: [manual]\n'
        'e: "[x](javascript:alert(1)) [a-z](x|y) *plain*"\n'
    )
    put(base, "log", f"---\n{head}---\nText.")
    made = display.page_view(wiki_of(base), "log", ADDRESSES)["properties"]
    tree = fragment_fromstring(made, create_parent="dl")
    assert [(link.text, link.get("href")) for link in tree.xpath("//a")] == [
        ("<b>it", "#/clay/kiln?h=Care"),
        ("that", "#/clay/kiln"),
        ("kiln", "#/clay/kiln"),
        ("gone", "#/gone?missing=1"),
        ("https://a.example/?a&b", "https://a.example/?a&b"),
        ("manual", "#/sources/manual"),
    ]
    assert texts(tree, "//dd")[-1] == "[x](javascript:alert(1)) [a-z](x|y) *plain*"


def test_a_style_can_colour_text_but_not_move_it_or_load_anything(shown):
    style = "color: red; position: fixed; background: url(https://a.example)"
    (span,) = shown(f'A <span style="{style}" data-style="top: 0">b</span>').xpath("//span")
    assert dict(span.attrib) == {"data-style": "color:red"}


PIECES = [
    *("\n", "\n\n", " ", "> ", "- ", "\t", "[!a]", "[?] ", "==", "^[", "]", " ^b", "#t", "`", '"'),
    *("![[kiln]]", "![[kiln#^wait]]", "![[#^b]]", "![", "](", ")", "https://a.example/", "|", "é"),
    *('<a title="', '">', "<span data-embed=0></span>", "<script>", "<b onclick=a>", "<table>"),
    *("```js\n", "<math>", ' style="', "<video src=x onerror=a>", "[^1]", "[^1]: ", "%%", "# "),
]


def test_no_mixture_of_syntax_makes_anything_active(vault, shown):
    put(vault, "kiln", KILN)

    @settings(max_examples=200, deadline=None)
    @given(st.lists(st.sampled_from(PIECES), max_size=25))
    def check(pieces):
        tree = shown("".join(pieces))
        names = {name for element in tree.iter() for name in element.attrib}
        assert not [name for name in names if re.match("on|style", name)]
        assert not tree.xpath("//script | //math") and "zx-private" not in words(tree)

    check()


def test_links_in_a_block_of_html(base):
    put(base, "kiln", KILN)
    note = Note("é\n\n<div>[[kiln|the <kiln>]] and [it](kiln.md)</div>\n\n[[kiln]] [it](kiln.md)")
    made = fragment_fromstring(render(wiki_of(base), "pages/a.md", note, ADDRESSES), "main")
    assert made.find("div").text_content() == "the <kiln> and [it](kiln.md)"
    assert [link.get("href") for link in made.iter("a")] == ["#/kiln"] * 3

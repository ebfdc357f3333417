import pytest
from support import file_of, put, refused, snapshot, text_of


def targets(base, page_id):
    return [link.id or link.status for link in base.links(page_id).out]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("[[ibm]]", "entities/ibm"),
        ("[[Entities/IBM|Big Blue]]", "entities/ibm"),
        ("[[Page#Heading]]", "Page"),
        ("[[Page#^block]]", "Page"),
        ("[[Page.md]]", "Page"),
        ("| a |\n|---|\n| [[Page\\|label]] |", "Page"),
        ("[[Big Blue]]", "entities/ibm"),
        ("[x](my%20page.md)", "my page"),
        ("[x](<my page.md> 'title')", "my page"),
        ("[x](my page.md#top)", "my page"),
        ("[x][r]\n\n[r]: entities/ibm.md", "entities/ibm"),
        ('---\nrelated: "[[Page]]"\n---\n', "Page"),
        ("[[#Own heading]]", "from"),
        ("[[nowhere]]", "broken"),
        ("[[twin]]", "ambiguous"),
    ],
)
def test_link_forms_resolve(either, link, expected):
    put(either, "entities/ibm", "---\naliases: [Big Blue]\n---\n")
    for name in ("Page", "my page", "x/twin", "y/twin"):
        put(either, name, "text")
    put(either, "from", link)
    assert targets(either, "from") == [expected]
    if expected not in ("from", "broken", "ambiguous"):
        assert [back.id for back in either.links(expected).back] == ["from"]


def test_embeds_resolve_to_attachments(vault):
    put(vault, "img/x", "").with_name("a.png").write_bytes(b"")
    put(vault, "from", "![[a.png]] ![alt](img/a.png)")
    assert targets(vault, "from") == ["img/a.png", "img/a.png"]


@pytest.mark.parametrize(
    "text",
    [
        "```\n[[:space:]]\n```",
        "é `[[:space:]]`",
        "text\n\n    [[indented]]",
        "> ~~~\n> [[quoted]]\n> ~~~",
        "\\[[escaped]] <!-- [[hidden]] -->",
        "[x](https://example.com/a.md) [y](mailto:a@example.com) a](b)",
    ],
)
def test_what_is_not_a_link(vault, text):
    put(vault, "from", text)
    assert targets(vault, "from") == []


def test_a_bare_name_prefers_a_page_to_a_source(base):
    put(base, "../sources/pump", "source")
    put(base, "guides/pump", "page")
    put(base, "from", "[[pump]] [[sources/pump]] [x](pages/guides/pump.md) [1](../sources/pump.md)")
    assert targets(base, "from") == ["guides/pump", "sources/pump", "guides/pump", "sources/pump"]


def test_every_link_form_follows_a_move_and_code_stays(either):
    forms = (
        '---\nup: "[[{w}]]"\n---\né [[{w}]] [[{w}#H|label]] ![[{w}#^b]] [[{w}.md]] [[ {w} ]]\r\n'
        "[a]({m}) [b](./{m}#h) [c](<{s}>) [d][r] <a href='{m}'>e</a>\n\n[r]: {m}\n\n"
        "| t |\n|---|\n| [[{w}\\|label]] |\n\n`[[Foo_Bar]]` Foo_Bar [[Foo_Bar_2]] [[Nick]]\n"
        "```\n[[Foo_Bar]] [a](Foo_Bar.md)\n```\n"
    )
    put(either, "Foo_Bar", "---\naliases: [Nick]\n---\n")
    put(either, "from", forms.format(w="Foo_Bar", m="Foo_Bar.md", s="Foo_Bar.md"))
    before = snapshot(either.path)
    change = either.move("Foo_Bar", "sub/New Name")
    expected = forms.format(w="sub/New Name", m="sub/New%20Name.md", s="sub/New Name.md")
    assert text_of(either, "from") == expected.replace("sub/New Name", "New Name").replace(
        "<New Name.md>", "<sub/New Name.md>"
    )
    assert change.relinked == ["from"]
    either.undo(change.op)
    assert snapshot(either.path) == before


def test_a_moved_page_keeps_its_own_links(vault):
    put(vault, "a/page", "[o](other.md) ![i](../i.png) [[page#top]] [[other]]")
    for name in ("a/other", "b/c/other"):
        put(vault, name, "")
    file_of(vault, "x").with_name("i.png").write_bytes(b"")
    vault.move("a/page", "b/c/moved")
    assert text_of(vault, "b/c/moved") == (
        "[o](../../a/other.md) ![i](../../i.png) [[moved#top]] [[a/other]]"
    )


def test_a_move_does_not_capture_links_to_a_namesake(vault):
    for name, text in {"deep/plan": "", "draft": "", "from": "[[plan]] [[draft]]"}.items():
        put(vault, name, text)
    vault.move("draft", "plan")
    assert targets(vault, "from") == ["deep/plan", "plan"]


def test_a_move_that_only_changes_case(vault):
    put(vault, "pump", "x")
    vault.move("pump", "Pump")
    assert list(snapshot(vault.path)) == ["Pump.md"]


def test_refused_moves_change_nothing(vault):
    for name in ("a", "b"):
        put(vault, name, "[[a]]")
    before = snapshot(vault.path)
    for new, code in (("b", "id_collision"), ("a", "invalid_input"), ("C# x", "unlinkable_id")):
        with refused(code):
            vault.move("a", new)
    assert snapshot(vault.path) == before


def test_a_move_never_breaks_the_text_around_a_link(vault):
    put(vault, "a", "")
    put(vault, "from", "---\nup: 'see [[a]]'\n---\n[[a]] and `code`\n")
    with refused("unlinkable_id"):
        vault.move("a", "back`tick")
    vault.move("a", "Ann's")
    assert vault.read("from").meta == {"up": "see [[Ann's]]"}
    assert targets(vault, "from") == ["Ann's", "Ann's"]

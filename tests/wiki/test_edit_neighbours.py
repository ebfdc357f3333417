"""What an append or an edit does at its edges, byte for byte."""

import pytest
from support import put, refused, text_of

TABLE = "| a |\n|---|\n| b |\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("page", "gap", "text"),
    [
        ("09:00 fed\n", "", "10:00 watered\n"),
        ("- a\n", "", "- b\n"),
        ("- a\n", "", "  - b\n"),
        ("- a\n", "", "  key:: value\n"),
        ("1. a\n", "", "2. b\n"),
        ("- a ^id\n", "", "- b\n"),
        ("> a\n", "", "> b\n"),
        (TABLE, "", "| c |\n"),
        ("text\n", "", "## Heading\n"),
        ("[^1]: a\n", "", "[^2]: b\n"),
        ("```\ncode\n", "", "more\n```\n"),
        ("<!-- a\n", "", "b -->\n"),
        ("It costs $$, or 100%%.\n", "", "More.\n"),
        ("text", "\n\n", "---\n"),
        ("text\n", "\n", "===\n"),
        ("a | b\n", "\n", "-|-\n"),
        ("text\n", "\n", TABLE),
        ("text\n", "\n", "[x]: /url\n"),
        ("text ^id\n", "\n", "more\n"),
        ("a `b\n", "\n", "c` d\n"),
        (TABLE, "\n", "text\n"),
        (TABLE, "\n", TABLE),
        ("- a\n", "\n", "text\n"),
        ("> a\n", "\n", "text\n"),
        ("> a\n", "\n", "> [!note] b\n"),
        ("[^1]: a\n", "\n", "text\n"),
        ("<div>a</div>\n", "\n", "## Heading\n"),
        ("````\ncode\n", "````\n", "text\n"),
        ("```\ncode\n", "```\n", "```py\nother\n```\n"),
        ("<!-- a\n", "-->\n", "text\n"),
        ("<div>\n<!-- a\n", "<!-- -->\n\n", "text\n"),
        ("$$\nx\n", "$$\n\n", "text\n"),
        ("%%\nx\n", "%%\n\n", "text\n"),
        ("---\nNote: a\n\nb\n", "\n ", "---\n"),
    ],
)
def test_an_append_gets_only_the_gap_that_it_needs(vault, page, gap, text, newline):
    if "\n" not in page:
        page = f"# Top\n{page}"
    put(vault, "p", page.replace("\n", newline))
    vault.append("p", text)
    assert text_of(vault, "p") == (page + gap + text).replace("\n", newline)


def test_an_append_says_what_it_closed_and_which_label_is_taken(vault):
    put(vault, "p", "a[^1]\n\n[^1]: old\n\n~~~\ncode\n")
    taken, closed = vault.append("p", "b[^1]\n\n[^1]: new").warnings
    assert "[^1] already" in taken
    assert "~~~ was added" in closed


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("x[^own]\n\n[^a]: A\n[^own]: gone\n", "new", "new\n\n[^a]: A\n"),
        ("[^a]: A[^b]\n\n    more\n[^b]: B\n", "", "[^a]: A[^b]\n\n    more\n[^b]: B\n"),
        ("x\n\n[^a]: A\n", "new\n\n[^a]: mended", "new\n\n[^a]: mended\n"),
        ("x[^own]\n\n[^own]: O\n", "new[^own]", "new[^own]\n\n[^own]: O\n"),
        ('x\n\n[The  Ref]: /u\n  "t"\n[idle]: /v\n', "new", 'new\n\n[The  Ref]: /u\n  "t"\n'),
        ("> q\n>\n> [the ref]: /u\n", "new", "new\n\n[the ref]: /u\n"),
        ("```\n[^a]: a sample\n```\n", "new", "new\n"),
        ("x\n\n[^code]: C\n", "new", "new\n"),
        ("x\n\n[^a]: A\n", "```\nopen", "```\nopen\n```\n\n[^a]: A\n"),
    ],
)
def test_a_section_keeps_the_definitions_that_are_used(vault, old, new, kept):
    above = "## One\n\nSee[^a] [this][the ref] and `[^code]`.\n\n## Two\n\n"
    put(vault, "p", above + old)
    vault.edit("p", section="Two", new=new)
    assert text_of(vault, "p") == above + kept


def test_a_section_may_not_take_over_a_label(vault):
    put(vault, "p", "## One\nx\n## Two\n[a]\n\n[a]: /right\n")
    with refused("damages_neighbour"):
        vault.edit("p", section="One", new="[a]\n\n[a]: /wrong")


@pytest.mark.parametrize("heading", ["## Care", "# Care", "### care", "\n## Care", "Care\n===="])
def test_a_repeated_heading_is_not_doubled(vault, heading):
    put(vault, "p", "# Top\n## Care\nold\n## Next\n")
    vault.edit("p", section="Care", new=f"{heading}\nnew")
    assert text_of(vault, "p") == "# Top\n## Care\nnew\n## Next\n"


@pytest.mark.parametrize(
    ("below", "new", "between"),
    [
        ("## B\n", "<div>x</div>", "<div>x</div>\n\n"),
        ("## B\n", "<!-- x", "<!-- x\n-->\n"),
        ("B\n---\n", "x", "x\n\n"),
        ("  ## B\n", "- x", "- x\n\n<!-- -->\n\n"),
    ],
)
def test_the_next_heading_stays_one(vault, below, new, between):
    put(vault, "p", f"## A\n***\n{below}")
    vault.edit("p", section="A", new=new)
    assert text_of(vault, "p") == f"## A\n{between}{below}"


def test_a_heading_in_a_comment_ends_no_section(vault):
    put(vault, "p", "## A\n%%\n## Draft\n%%\n## B\nkept\n")
    vault.edit("p", section="A", new="new")
    assert text_of(vault, "p") == "## A\nnew\n## B\nkept\n"


@pytest.mark.parametrize("line", ["Price: $$\n", "\n$$\n\n", "Write %% for a percent sign.\n"])
def test_stray_marks_in_two_sections_hide_no_heading(vault, line):
    put(vault, "p", f"## A\n{line}## B\n{line}kept\n")
    vault.edit("p", section="A", new="new")
    assert text_of(vault, "p").endswith(f"## B\n{line}kept\n")


def test_a_string_edit_spares_its_neighbours_or_warns(vault):
    put(vault, "p", "text\n## Old\nmore\n\nlast\n")
    assert vault.edit("p", old="## Old", new="---").warnings == []
    assert text_of(vault, "p") == "text\n\n---\nmore\n\nlast\n"
    assert "line 6" in vault.edit("p", old="more", new="```").warnings[0]


def test_a_stale_marker_is_not_lost_in_open_code(base):
    base.ingest(text="one", alias="spec")
    base.write("p", "[[sources/spec]]\n\n```\nopen")
    base.ingest(text="two", alias="spec", force=True)
    assert ("stale", "p") in [(finding.kind, finding.page) for finding in base.lint()]

import pytest
from support import ids, put, refused, snapshot, text_of

from lorewell import StaleVersion

SECTIONS = (
    "# Top\n\n## A\n\none\n\n### Deep\ndeep\n\n```\n## Not a heading\n```\n\n## B\ntwo\n### Deep\n"
)


def test_a_new_page_gets_the_canonical_shape(base, set_day):
    set_day("2026-05-11")
    change = base.write("auth", "---\ntitle: Auth\ntopic: Tokens\nsources: []\n---\nThey expire.")
    assert text_of(base, "auth") == (
        "---\ntitle: Auth\ntopic: Tokens\nsources: []\ncreated: 2026-05-11\nupdated: 2026-05-11\n"
        "---\n\n# Auth\nDescription: Tokens\n---\n\nThey expire.\n"
    )
    assert (change.created, change.warnings) == (True, [])
    assert change.version == base.git("rev-parse", "HEAD:pages/auth.md").stdout.strip()


def test_the_header_falls_back_to_the_name_and_yields_to_a_heading(base):
    base.write("a/plain", "text")
    base.write("own", "# Mine\n\ntext")
    assert base.read("a/plain").body == "\n# plain\n---\n\ntext\n"
    assert base.read("own").body == "# Mine\n\ntext\n"


def test_replacing_keeps_created_and_the_frontmatter_unless_given_anew(base, set_day):
    set_day("2026-05-11")
    base.write("p", "---\nzip: 01234\n---\none")
    set_day("2026-06-01")
    base.write("p", "two")
    dates = {"created": "2026-05-11", "updated": "2026-06-01"}
    assert base.read("p").meta == {"zip": "01234"} | dates
    base.write("p", "\n---\ntags: [a]\n---\nthree")
    assert base.read("p").meta == {"tags": ["a"]} | dates


def test_appended_frontmatter_joins_the_one_block(base):
    base.write("p", "---\ntitle: One\n---\n# One\n")
    base.append("p", "---\ntags: [x]\n---\nmore")
    page = base.read("p")
    assert (page.meta["tags"], page.body) == (["x"], "# One\nmore\n")


def test_invalid_yaml_is_written_valid(base):
    base.write("p", "---\ntitle: Watering: the cycle\n---\ntext")
    assert 'title: "Watering: the cycle"\n' in text_of(base, "p")
    assert base.read("p").problem is None


def test_missing_sources_warns(base):
    assert "sources" in base.write("p", "---\ntitle: T\n---\ntext").warnings[0]


@pytest.mark.parametrize(
    ("verified", "expected"),
    [
        ("", "no verification record"),
        ("verified: 2026-02-10", None),
        ("verified: 2026-02-09", "91 days ago"),
        ("Verified: 9 Feb 2026", "91 days ago"),
        ("verified: [{by: a, at: 2026-05-01T10:00:00Z}]", None),
        ("verified: 01/02/2026", "YYYY-MM-DD"),
    ],
)
def test_banners(base, set_day, verified, expected):
    set_day("2026-05-11")
    put(base, "p", f"---\n{verified}\n---\ntext")
    banners = base.read("p").banners
    assert expected in banners[0] if expected else not banners


def test_writing_back_what_a_read_printed_changes_nothing(base):
    base.write("p", "---\ntitle: T\n---\ntext")
    page = base.read("p")
    assert base.write("p", f"{page.banners[0]}\n{page.frontmatter}{page.body}").op is None


def test_a_plain_folder_gets_no_header_banner_or_view(vault):
    change = vault.write("a/note", "just text")
    vault.append("a/note", "more")
    assert not change.warnings + vault.read("a/note").banners
    assert snapshot(vault.path, without=()) == {"a": None, "a/note.md": b"just text\nmore\n"}


def test_a_stale_version_is_refused_with_the_current_one(either):
    first = either.write("p", "one", expect="new")
    second = either.write("p", "two", expect=first.version)
    for stale in (first.version, "new", ""):
        with pytest.raises(StaleVersion) as caught:
            either.write("p", "three", expect=stale)
        assert caught.value.current_version == second.version
    put(either, "p", "by hand")
    with refused("stale_version"):
        either.delete("p", expect=second.version)
    assert text_of(either, "p") == "by hand"


def test_empty_or_binary_content_erases_nothing(vault):
    vault.write("p", "text")
    for content, code in ((" \n", "invalid_input"), ("a\0b", "not_text"), ("\udc80", "not_text")):
        with refused(code):
            vault.write("p", content)
    assert text_of(vault, "p") == "text"


def test_reading_sections_and_lines(vault):
    put(vault, "p", SECTIONS)
    assert vault.read("p", section="b").body == "## B\ntwo\n### Deep\n"
    assert "## Not a heading" in vault.read("p", section="A > Deep").body
    page = vault.read("p", lines="3-5")
    assert (page.body, page.total_lines, page.remaining_lines) == ("## A\n\none\n", 16, 11)
    with refused("ambiguous_section"):
        vault.read("p", section="Deep")
    with refused("section_not_found"):
        vault.read("p", section="Not a heading")
    for bad in ("0-2", "5-3", "x", "99-", ""):
        with refused("invalid_input"):
            vault.read("p", lines=bad)


def test_a_long_page_is_read_in_parts_even_within_a_line(vault):
    text = "short\n" * 30 + "น้ำ" * 400 + "\nend"
    put(vault, "p", text)
    parts, lines = [], "1-"
    while lines:
        page = vault.read("p", lines=lines, max_bytes=100)
        assert len(page.body.encode()) <= 100
        assert bool(page.remaining_lines) == bool(page.next_lines)
        parts.append(page.body)
        lines = page.next_lines
    assert "".join(parts) == text


def test_editing_a_section(vault):
    put(vault, "p", SECTIONS)
    vault.edit("p", section="A", new="fresh")
    assert text_of(vault, "p") == "# Top\n\n## A\n\nfresh\n\n## B\ntwo\n### Deep\n"
    vault.edit("p", section="Deep", new="filled")
    vault.edit("p", section="## A", new="## Renamed\ntext\n")
    assert text_of(vault, "p") == "# Top\n\n## Renamed\ntext\n\n## B\ntwo\n### Deep\nfilled\n"


def test_editing_a_string_needs_exactly_one_match(vault):
    put(vault, "p", "a.b a.b axb")
    with refused("ambiguous_text"):
        vault.edit("p", old="a.b", new="c")
    with refused("text_not_found"):
        vault.edit("p", old="zzz", new="c")
    vault.edit("p", old="a.b", new=r"\1", all=True)
    assert text_of(vault, "p") == r"\1 \1 axb"


def test_a_missing_page_suggests_its_like(base):
    base.write("guides/Watering", "text")
    with refused("page_not_found") as caught:
        base.read("watering")
    assert "guides/Watering" in caught.value.hint


def test_deleting_names_the_pages_that_still_link(either):
    either.write("a", "walrus")
    either.write("b", "see [[a]]")
    assert "b" in either.delete("a").warnings[0]
    assert ids(either.search("walrus")) == []


def test_sources_can_be_read_but_not_edited(base):
    put(base, "../sources/manual", "walrus")
    assert base.read("sources/manual").body == "walrus"
    with refused("immutable_source"):
        base.append("sources/manual", "x")


@pytest.mark.parametrize(
    "text", ["---\nAlice: ship it\n---\nx\n", "---\n## Monday\ntitle: A\n---\n"]
)
def test_a_remark_between_rules_is_appended_as_it_is(vault, text):
    put(vault, "p", "start\n")
    vault.append("p", text)
    assert text_of(vault, "p") == "start\n\n" + text


def test_appended_sources_add_to_the_pages_own(base):
    base.write("p", "---\nsources: [x]\n---\ntext")
    base.append("p", "---\nsources: y\n---\nmore")
    assert base.read("p").meta["sources"] == ["x", "y"]


def test_updated_is_left_to_an_edit_of_it_and_when_it_is_no_date(base):
    put(base, "p", "---\nupdated: 2020-01-01\n---\n")
    base.edit("p", old="2020", new="2021")
    put(base, "q", "---\nupdated:\n  by: ann\n---\n")
    base.append("q", "more")
    assert [base.read(name).meta["updated"] for name in "pq"] == ["2021-01-01", {"by": "ann"}]


def test_our_header_follows_the_title_and_topic(base):
    base.write("p", "---\ntitle: Old\ntopic: Was\n---\ntext")
    base.write("p", "---\ntitle: New\n---\n" + base.read("p").body)
    assert base.read("p").body == "\n# New\n---\n\ntext\n"


def test_a_new_page_that_is_named_by_anothers_title_offers_that_one(either):
    either.write("projects/alpha", "---\ntitle: The Big Plan\n---\nText.")
    for change in (
        either.append("The Big Plan", "More."),
        either.write(None, "x", title="the big plan"),
    ):
        assert any("projects/alpha has this title" in warning for warning in change.warnings)
    assert not [w for w in either.append("A Small Plan", "More.").warnings if "title too" in w]

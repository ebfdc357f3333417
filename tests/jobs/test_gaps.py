"""Terms that want a page: lint names them, and a job drafts it."""

import pytest
from scripted import Script
from support import run

from lorewell.errors import Conflict

HANDBOOK = (
    "# Studio handbook\n\nMembers sweep the floor.\n\n"
    "Bisque firing is the first firing of a pot, which leaves it porous. It peaks at 950 degrees.\n"
)
USES = {
    "mugs": "Mugs dry for a week before bisque firing, or their handles crack.",
    "bowls": "We stack bowls rim to rim for bisque firing.",
    "tiles": "After bisque firing the tiles get a wash of iron.",
}
CLAIM = {"text": "It peaks at 950 degrees.", "source": "sources/handbook", "quote": "950 degrees"}
DRAFT = {"title": "Bisque firing", "type": "concept", "description": "A pot's first firing."}
PAGE = DRAFT | {"claims": [CLAIM]}


def write(base, pages):
    for name, text in pages.items():
        base.write(name, text)
    return base


def terms(base):
    return [finding.target for finding in base.lint() if finding.kind == "term_gap"]


@pytest.fixture
def studio(base):
    base.ingest(text=HANDBOOK, alias="handbook")
    return write(base, USES)


def test_lint_names_a_term_with_its_pages(studio):
    (found,) = [finding for finding in studio.lint() if finding.kind == "term_gap"]
    assert (found.target, found.page) == ("bisque firing", "bowls")
    assert found.detail == "3 pages use it, and none explains it: bowls, mugs, tiles."


def test_words_cut_from_a_longer_phrase_are_no_term(base):
    pages = {"mugs": "Fire mugs at 1200", "bowls": "Bowls need 1100", "tiles": "Tiles take 990"}
    write(base, {name: f"{text} degrees or hotter." for name, text in pages.items()})
    assert terms(base) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bisque-firing", "It comes first."),
        ("biscuit", "---\naliases: [Bisque firings]\n---\nIt comes first."),
        ("glossary", "## Bisque firing\n\nIt comes first."),
        ("glossary", "- **Bisque firing**: the first one."),
        ("kiln", "The kiln is small. Bisque firing is the first of two."),
    ],
)
def test_a_term_that_a_page_explains_is_no_gap(studio, name, text):
    studio.write(name, text)
    assert terms(studio) == []


@pytest.mark.parametrize(
    ("source", "sentences", "term"),
    [
        ("", ["We asked Mina Voss.", "It was Mina Voss who left.", "Pay Mina Voss."], "Mina Voss"),
        (
            "Vitrification is the melting of clay into glass.",
            ["Heat brings vitrification.", "Vitrification needs time.", "We fear vitrification."],
            "vitrification",
        ),
        (
            "Der Schrühbrand ist der erste Brand.",
            [f"Die {pot} sind nach dem Schrühbrand im {place}." for pot, place in
             [("Tassen", "Regal"), ("Teller", "Hof"), ("Vasen", "Keller")]],
            "Schrühbrand",
        ),
        (
            "シャモットとは、焼いて砕いた粘土です。",
            ["土にシャモットを混ぜる。", "皿にはシャモットが要らない。", "壺のシャモットは粗い。"],
            "シャモット",
        ),
        (
            "Шамот — это обожжённая глина.",
            ["Мы купили шамот.", "В тарелке нет шамота.", "Для вазы нужен шамот."],
            "шамот",
        ),
    ],
)  # fmt: skip
def test_names_and_defined_words_are_terms_in_any_language(base, source, sentences, term):
    if source:
        base.ingest(text=source, alias="handbook")
    assert terms(write(base, dict(zip("abc", sentences, strict=True)))) == [term]


@pytest.mark.parametrize(
    "text",
    [
        "Sent from Orla Studio.",  # the same line everywhere
        "Run `Orla Studio` for {}.",
        "For {} %% ask Orla Studio %%",
        "For {} see [Orla Studio](https://example.com).",
    ],
)
def test_boilerplate_code_comments_and_links_hold_no_terms(base, text):
    assert terms(write(base, {name: text.format(name) for name in USES})) == []


def test_a_term_alone_doesnt_fail_lint_or_wrap_up(base):
    pages = {name: f"{text} See [[{other}]]." for (name, text), other in
             zip(USES.items(), ("bowls", "tiles", "mugs"), strict=True)}  # fmt: skip
    write(base, pages)
    result = run("lint", base.name)
    assert result.returncode == 0
    assert "bisque firing" in result.stdout
    assert f"lorewell gaps {base.name}" in result.stderr
    assert base.wrap_up().findings == []


def test_the_job_drafts_the_page_and_links_its_uses(workspace, studio):
    script = Script(workspace, "gaps", studio.name)
    assert "leaves it porous" in script.prompt
    assert "mugs: …" in script.prompt
    script.wrong("is not in", page=DRAFT | {"claims": [CLAIM | {"quote": "very hot"}]})
    script.wrong("the figure 990", page=DRAFT | {"claims": [CLAIM | {"text": "It is 990."}]})
    assert script.good(page=PAGE).status.done
    page = studio.read("concepts/bisque-firing").body
    assert '[[sources/handbook]] "950 degrees"' in page
    assert "before [[concepts/bisque-firing|bisque firing]], or" in studio.read("mugs").body
    assert {finding.kind for finding in studio.lint()} == {"orphan"}
    studio.undo(script.run)
    assert terms(studio) == ["bisque firing"]


@pytest.mark.parametrize("target", ["Bisque firing", "kiln/bisque-firing"])
def test_links_to_a_missing_page_lead_to_its_draft(workspace, base, target):
    base.ingest(text=HANDBOOK, alias="handbook")
    write(base, dict.fromkeys(USES, f"See [[{target}]]."))
    Script(workspace, "gaps", base.name).finish(page=PAGE)
    assert {finding.kind for finding in base.lint()} == {"orphan"}


def test_another_name_for_a_page_becomes_its_alias(workspace, studio):
    studio.write("biscuit", "The first firing.", title="Biscuit")
    script = Script(workspace, "gaps", studio.name)
    script.wrong("biscuit exists", page=PAGE | {"title": "Biscuit"}).good(same_as="biscuit")
    assert studio.read("biscuit").meta["aliases"] == ["bisque firing"]
    assert terms(studio) == []


def test_a_declined_term_comes_back_only_with_a_new_source(workspace, studio):
    Script(workspace, "gaps", studio.name).good(page=None)
    assert Script(workspace, "gaps", studio.name).status.done
    studio.ingest(text="Bisque firing takes ten hours.", alias="times")
    assert "ten hours" in Script(workspace, "gaps", studio.name).prompt


def test_a_term_that_no_source_has_costs_no_question(workspace, base):
    base.ingest(text="Firing is hot.", alias="other")
    status = Script(workspace, "gaps", write(base, USES).name).status
    assert status.done
    assert "No source mentions 'bisque firing'" in status.notes[0]


def test_a_named_term_is_drafted_unless_it_has_a_page(workspace, studio):
    assert "sweep the floor" in Script(workspace, "gaps", studio.name, term="floor").prompt
    with pytest.raises(Conflict, match="The page mugs is about"):
        Script(workspace, "gaps", studio.name, term="Mugs")

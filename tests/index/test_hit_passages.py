"""Several passages of one hit, and page numbers."""

from pathlib import Path

import pytest
from mcp_client import connect
from support import put, refused, run

FILLER = "\n\n".join(f"The steward swept the yard in week {n}." for n in range(40))
ROWS = "\n".join(f"| glaze{n} | {n} grams of one thing and another |" for n in range(200))
PAGES = [
    f"## Yard\n\n{FILLER}",
    f"## Firing\n\n### Cooling\n\nThe kiln cools for 36 hours, and\nit stays shut.\n\n{FILLER}",
    f"{FILLER}\n\nThe kiln is insured.",
    f"## Glazes\n\n| Name | Recipe |\n|---|---|\n{ROWS}",
]


@pytest.fixture
def handbook(base):
    text = "\n\n".join(f"<!-- page {n} -->\n\n{page}" for n, page in enumerate(PAGES, 1))
    base.ingest(text=text, alias="handbook")
    return base


def test_a_hit_gives_its_page_and_on_request_its_passages(handbook):
    (plain,) = handbook.search("kiln cools")
    assert (plain.page, plain.passages) == (2, ())
    (hit,) = handbook.search("kiln cools", passages=2)
    assert [(each.text, each.page, each.heading) for each in hit.passages] == [
        ("The kiln cools for 36 hours, and\nit stays shut.", 2, "Firing > Cooling"),
        ("The kiln is insured.", 3, "Firing > Cooling"),
    ]
    lines = Path(hit.path).read_text().split("\n")
    assert lines[hit.passages[1].line - 1] == "The kiln is insured."
    assert len(handbook.search("insured", passages=5)[0].passages) == 1


def test_a_row_comes_with_its_header(handbook):
    (row,) = handbook.search("glaze150", passages=1)[0].passages
    assert row.text.startswith("| Name | Recipe |\n|---|---|\n[…]\n| glaze150 |")


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("header", ["Load Peak Cost\nname °C €", "Партия Жар Цена"])
def test_a_table_without_markup_keeps_its_header(vault, header, gap):
    rows = [f"batch{n} {900 + n} ${n},50" for n in range(300)]
    for name, count in (("small", 5), ("large", 300)):
        table = header + gap + "\n".join(rows[:count])
        put(vault, name, f"{FILLER}\nThe firings follow.\n{table}\nThat was all of them.")
    small = next(hit for hit in vault.search(header, passages=1) if hit.id == "small")
    assert small.passages[0].text.endswith(header + gap + "\n".join(rows[:5]))
    (row,) = vault.search("batch250", passages=1)[0].passages
    assert row.text.endswith(f"{header}\n[…]\n{rows[250]}")


def test_a_running_header_is_a_passage_only_if_nothing_else_matches(vault):
    page = "<!-- page {0} -->\n\n<!-- margin: Kiln Quarterly {0} -->\n\n{1}"
    pages = [page.format(n, text) for n, text in enumerate([FILLER, FILLER, "Shut the kiln."], 1)]
    put(vault, "journal", "\n\n".join(pages))
    assert [each.text for each in vault.search("kiln", passages=3)[0].passages] == [
        "Shut the kiln."
    ]
    (only,) = vault.search("quarterly", passages=3)[0].passages
    assert "Kiln Quarterly" in only.text


@pytest.mark.parametrize(
    "text", ["", "---\ntags: [kiln]\n---\n", "# Kiln", "```\nkiln", "| kiln |\n|-|", "kiln " * 900]
)
def test_notes_of_odd_shapes(vault, text):
    put(vault, "kiln", text)
    (hit,) = vault.search("kiln", passages=3)
    assert hit.page is None
    assert bool(hit.passages) == bool(text)
    assert all("kiln" in each.text.lower() for each in hit.passages)


def test_the_number_of_passages_is_checked(handbook):
    for number in (-1, 21):
        with refused("invalid_input"):
            handbook.search("kiln", passages=number)


def test_in_the_shell(handbook):
    assert "(page 2)" in run("search", "notes", "cools").stdout
    shown = run("search", "notes", "kiln", "--passages", "2").stdout
    assert "Firing > Cooling (page 3)\n    The kiln is insured." in shown


@pytest.mark.anyio
async def test_over_mcp_a_hit_keeps_within_one_reply(handbook):
    handbook.write("long", "\n\n".join(f"Slip {n}. " + "Stir it well. " * 70 for n in range(30)))
    async with connect(handbook.path) as agent:
        (hit,) = (await agent("search", base="notes", query="kiln", passages=2))["hits"]
        assert {each["page"] for each in hit["passages"]} == {2, 3}
        (hit,) = (await agent("search", base="notes", query="slip", passages=20))["hits"]
        assert len(hit["passages"]) + hit["passages_left_out"] == 20

import pytest
from office_files import read, saved
from support import refused

from lorewell.sources.extraction import extract
from lorewell.sources.material import Raw

pytest.importorskip("xlfmt", reason="needs the office extra")
pptx = pytest.importorskip("pptx")

PLACE = (0, 0, 900_000, 900_000)


@pytest.fixture
def deck():
    return pptx.Presentation()


def add_slide(deck, layout=6):
    return deck.slides.add_slide(deck.slide_layouts[layout])


def lines(deck):
    return [line for line in read(saved(deck), ".pptx").text.splitlines() if line]


def test_titles_bullets_groups_and_notes(deck):
    first = add_slide(deck, 1)
    first.shapes.title.text = "Yeast\vcounts"
    first.placeholders[1].text = "Healthy\n10"
    inner = first.placeholders[1].text_frame.paragraphs[1]
    inner.level, power = 1, inner.add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")
    first.notes_slide.notes_text_frame.text = "# of cells"
    second = add_slide(deck)
    second.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(
        *PLACE
    ).text = "Deep"
    second._element.set("show", "0")
    assert lines(deck) == [
        "<!-- page 1 -->", "## Yeast counts", "- Healthy", "  - 10⁶", "### Notes", "\\# of cells",
        "<!-- page 2 -->", "(Hidden slide)", "Deep",
    ]  # fmt: skip


def test_numbered_paragraphs(deck):
    frame = add_slide(deck).shapes.add_textbox(*PLACE).text_frame
    frame.text = "a\nb\nc"
    for paragraph, level in zip(frame.paragraphs, (0, 1, 0), strict=True):
        paragraph.level = level
        properties = paragraph._p.get_or_add_pPr()
        scheme = {"type": "romanLcParenBoth"} if level else {"type": "arabicPeriod", "startAt": "3"}
        properties.append(properties.makeelement(properties.tag[:-3] + "buAutoNum", scheme))
    assert lines(deck)[1:] == ["3. a", "   (i) b", "4. c"]


def test_tables_and_charts(deck):
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    shapes = add_slide(deck).shapes
    table = shapes.add_table(1, 3, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 2).text = "wide", "a|b"
    data = CategoryChartData(number_format="0.0%")
    data.categories = ["North", "South"]
    data.add_series("2030", (None, 0.5))
    data.add_series("2031", (0.125, 1))
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *PLACE, data).chart
    chart.chart_title.text_frame.text = "Share"
    assert lines(deck)[1:] == [
        "| wide |  | a\\|b |", "|---|---|---|", "Chart: Share", "|  | 2030 | 2031 |",
        "|---|---|---|", "| North |  | 12.5% |", "| South | 50.0% | 100.0% |",
    ]  # fmt: skip


def test_blank_slides_are_no_text(deck):
    add_slide(deck, 1)
    with refused("no_text"):
        extract(Raw("a.pptx", "a.pptx", saved(deck)))

import io

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from lorewell.sources.formats.pdf import read_pdf
from lorewell.sources.material import Raw
from lorewell.sources.quotations import has_quotation

LEFT = [
    "The pump lifts four litres of",
    "rain water a minute into the",
    "drip line, and it stops when",
    "the barrel is empty or when",
]
RIGHT = [
    "the soil is wet enough for the",
    "seedlings, which need less in",
    "winter than they do in spring",
    "or in the heat of the summer.",
]


def drawn(*pages):
    """A PDF whose pages are lists of (x, y, text), or functions that draw."""
    data = io.BytesIO()
    canvas = Canvas(data)
    for page in pages:
        if callable(page):
            page(canvas)
        else:
            for place in page:
                canvas.drawString(*place)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def read(*pages):
    return read_pdf(Raw("a.pdf", "a.pdf", drawn(*pages)))


def body(page):
    return read(page).text.removeprefix("<!-- page 1 -->\n\n")


def column(lines, x=50, top=700):
    return [(x, top - 14 * number, line) for number, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["with excep-", "tional care"], "with exceptional\ncare"),
        (["a well-", "known pump"], "a well-known\npump"),
        (["re-cover it, re-", "cover it"], "re-cover it, re-cover\nit"),
        (["highlight, high-", "light"], "highlight, highlight"),
        (["an out-of-", "date map"], "an out-of-date\nmap"),
        (["an ill-", "ness"], "an illness"),
        (["in Anglo-", "Saxon"], "in Anglo-Saxon"),
        (["pages 10-", "12"], "pages 10-12"),
        (["Ein-", "und Ausgang"], "Ein- und\nAusgang"),
        (["a dash -", "and more"], "a dash -\nand more"),
    ],
)
def test_a_split_word_is_mended_and_a_real_hyphen_stays(lines, expected):
    assert body(column(lines)) == expected


@pytest.mark.parametrize("order", ["columns", "rows", "right first"])
def test_columns_are_read_in_order_however_they_were_drawn(order):
    left, right = column(LEFT), column(RIGHT, 260)
    rows = [place for row in zip(left, right, strict=True) for place in row]
    title = "A title that runs across both of the columns of this page"
    places = {"columns": left + right, "rows": rows, "right first": right + left}[order]
    assert body([(50, 740, title), *places]).split() == " ".join([title, *LEFT, *RIGHT]).split()


def test_three_columns_drawn_row_by_row():
    rows = zip(column(LEFT, 20), column(RIGHT, 210), column(LEFT, 400), strict=True)
    assert body([place for row in rows for place in row]).split("\n") == LEFT + RIGHT + LEFT


def test_a_tables_rows_stay_whole():
    names = [f"Valve of the {name} line" for name in ("first", "second", "third", "last")]
    notes = [f"Opens at {hour} in the morning" for hour in range(4)]
    rows = zip(column(names), column(notes, 260), strict=True)
    expected = [f"{name} {note}" for name, note in zip(names, notes, strict=True)]
    assert body([place for row in rows for place in row]).split("\n") == expected


@pytest.mark.parametrize("first_number", [1, 41])
@pytest.mark.parametrize("footer", ["{}", "Page {} of 90", "- {} -"])
def test_a_sentence_crosses_the_margins(base, tmp_path, footer, first_number):
    bodies = [[*LEFT, "the ther-"], ["mometer says so, or", *RIGHT], ["Nothing else stops it."]]
    pages = [
        [(50, 800, "Greenhouse handbook"), (300, 40, footer.format(number)), *column(lines)]
        for number, lines in enumerate(bodies, first_number)
    ]
    (tmp_path / "m.pdf").write_bytes(drawn(*pages))
    source = base.ingest(tmp_path / "m.pdf").source
    assert base.read(source).body.count("Greenhouse handbook") == 1
    for word in ("thermometer", "handbook"):
        assert source in [hit.id for hit in base.search(word, mode="keyword")]
    for quote, page in [
        ("or when the thermometer says so", 1),
        ("of the summer. Nothing else", 2),
        ("Greenhouse handbook", 1),
    ]:
        (check,) = base.write(f"p{len(quote)}", f'A.[^1]\n\n[^1]: [[{source}]] "{quote}"').citations
        assert (check.supported, check.page) == (True, page)


def test_a_value_in_the_margin_is_not_lost():
    text = read(*([(50, 800, f"Invoice {n}"), *column(LEFT)] for n in (1001, 1002, 1003))).text
    assert all(has_quotation(text, f"Invoice {n}") for n in (1001, 1002, 1003))


def test_lines_of_the_body_may_repeat():
    text = read(*[[*column(LEFT), (50, 500, "Total: 100")]] * 3).text
    assert (text.count("Total: 100"), text.count(LEFT[0])) == (3, 3)


@pytest.mark.parametrize("angle", [0, 90])
@pytest.mark.parametrize(
    ("rise", "size", "expected"), [(5, 8, "10⁶"), (5, 12, "10⁶"), (-3, 8, "10₆"), (0, 8, "106")]
)
def test_a_shifted_digit_stays_apart(angle, rise, size, expected):
    def page(canvas):
        canvas.translate(300, 300)
        canvas.rotate(angle)
        text = canvas.beginText(0, 0)
        for words, font_size, height in [("about 10", 12, 0), ("6", size, rise), (" cells", 12, 0)]:
            text.setFont("Helvetica", font_size)
            text.setRise(height)
            text.textOut(words)
        canvas.drawText(text)

    assert body(page) == f"about {expected} cells"


def test_ligatures_and_accents_are_spelled_out():
    pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))

    def page(canvas):
        canvas.setFont("Vera", 12)
        canvas.drawString(50, 700, "\ufb01lter \ufb02ow M¨uller")

    assert body(page) == "filter flow Müller"


def test_a_chinese_word_at_a_lines_end_is_whole():
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))

    def page(canvas):
        canvas.setFont("STSong-Light", 12)
        for place in column(["检查土壤湿", "度和水泵"]):
            canvas.drawString(*place)

    assert body(page) == "检查土壤湿度和水泵"


def test_an_arabic_word_as_a_browser_prints_it():
    def page(canvas):
        for number, letter in enumerate(reversed("مرحبا")):
            canvas.addLiteral(f"/Span <</ActualText <FEFF{ord(letter):04X}>>> BDC")
            canvas.drawString(50 + 6 * number, 700, "x")
            canvas.addLiteral("EMC")

    assert body(page) == "مرحبا"


def test_a_document_that_never_hyphenates_keeps_every_hyphen():
    lines = [
        "a drip-line, a rain-gauge, a drip-",
        "line, a rain-",
        "gauge and a frost-",
        "hardy fig",
    ]
    assert "frost-hardy" in body(column(lines))


def test_text_outside_the_page_is_not_read():
    assert body([(50, 700, "shown"), (900, 700, "cut off")]) == "shown"


def test_spaces_go_by_where_the_letters_are():
    def page(canvas):
        canvas.drawString(50, 700, "WIDE", charSpace=2.5)
        text = canvas.beginText(50, 686)
        for words, spacing in [("an", 0), ("yr", 3), ("est", 0)]:
            text.setCharSpace(spacing)
            text.textOut(words[:-1])
            text.setCharSpace(0)
            text.textOut(words[-1])
        canvas.drawText(text)

    assert body(page) == "WIDE\nany rest"


def test_pages_with_no_text_layer_are_named():
    def scan(canvas):
        canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 590, 840)
        canvas.drawString(50, 20, "Scanned on Monday")

    found = read(column(LEFT), [], scan, column(RIGHT), [])
    assert found.notices[0].startswith("Pages 2-3, 5 have no text layer")
    assert "<!-- page 5 -->" in found.text and LEFT[0] in found.whole
    assert read(column(LEFT)).notices == ()


def test_a_source_with_split_words_as_they_were_once_captured_is_still_quotable():
    old = "<!-- page 1 -->\n\na well-\nknown fil-\n\n<!-- page 2 -->\n\nter for 106 litres"
    assert has_quotation(old, "a well-known filter for 106 litres")


def test_a_total_in_the_margin_is_kept_when_it_returns_to_an_earlier_value():
    totals = [f"Total due {total} euros" for total in (100, 250, 100, 100)]
    text = read(*([*column(LEFT), (50, 60, total)] for total in totals)).text
    pages = text.split("<!-- page ")[1:]
    assert all(total in page for total, page in zip(totals, pages, strict=True))

import datetime

import pytest
from office_files import read, saved, xlsx

pytest.importorskip("xlfmt", reason="needs the office extra")
openpyxl = pytest.importorskip("openpyxl")


def lines(data):
    return [line for line in read(data, ".xlsx").text.splitlines() if line]


def book_of(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        ("NA", "General", "NA"),
        ("01234", "0.00", "01234"),
        ("3.10", "General", "3.10"),
        ("a|b\nc", "General", "a\\|b c"),
        ("*a* <b>", "General", "\\*a\\* \\<b>"),
        ("7", '"No. "@', "No. 7"),
        (True, "General", "TRUE"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (123456789012345, "General", "123456789012345"),
        (123456789012345, "@", "123456789012345"),
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (3.1, "0.00", "3.10"),
        (1.005, "0.00", "1.01"),
        (1234, "00000", "01234"),
        (0.125, "0.0%", "12.5%"),
        (1234.5, '"$"#,##0.00', "$1,234.50"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(5.00)"),
        (2500000, '0.0,,"M"', "2.5M"),
        (5, "[$-409]0.00", "5.00"),
        (5, "0.0 kg", "5.0 kg"),
        (12345, "0.00E+00", "1.23E+04"),
        (1.25, "# ?/?", "1 1/4"),
        (1.375, "?/8", "1 3/8"),
        (45000, "d mmm yyyy", "15 Mar 2023"),
        (45000, "mm-dd-yy", "2023-03-15"),  # the date that follows the reader's locale
        (0.75, "h:mm AM/PM", "6:00 PM"),
        (45000.9999, "yyyy-mm-dd hh:mm", "2023-03-15 23:59"),
        (0.41, "h AM/PM", "9 AM"),
        (1 / 3, "h:mm", "8:00"),
        (100 / 86400, "[mm]", "01"),
        (1.5, "[h]:mm", "36:00"),
        (61.5 / 86400, "mm:ss.0", "01:01.5"),
        (99999999, "yyyy-mm-dd", "99999999"),
        (-1.5, "h:mm", "-1.5"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, code, shown):
    book = book_of(["head"], [value])
    book.active["A2"].number_format = code
    assert lines(saved(book)) == ["## Sheet", "| head |", "|---|", f"| {shown} |"]


@pytest.mark.parametrize("is_iso", [False, True])
def test_dates_of_1904(is_iso):
    book = book_of([datetime.date(2031, 6, 30)])
    book.epoch, book.iso_dates = datetime.datetime(1904, 1, 1), is_iso
    book.active["A1"].number_format = "d mmmm yyyy"
    assert lines(saved(book))[1] == "| 30 June 2031 |"


def test_a_formula_gives_its_stored_value_or_says_that_it_has_none():
    cells = '<c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v/></c><c><f>A1*2</f></c>'
    found = read(xlsx(f"<row>{cells}</row>"), ".xlsx")
    assert "| 2 | =A1*2 (no stored value) |" in found.text
    assert [notice[-4:] for notice in found.notices] == ["(1)."]


def test_a_zero_that_stands_in_for_a_result_is_not_given_as_one():
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook("sum.xlsx") as book:
        book.add_worksheet().write_row(0, 0, [0, "=1+1"])
    with open("sum.xlsx", "rb") as file:
        assert lines(file.read())[1] == "| 0 | =1+1 (stored as 0, to be recalculated) |"


def test_sheets_titles_links_and_comments():
    book = book_of(["Fares"], [], ["route", None, "fare"], ["north", None, None])
    book.active["A4"].hyperlink = "https://example.com/n"
    book.active["C3"].comment = openpyxl.comments.Comment("In euros", "Editor")
    book.create_sheet("Empty")
    hidden = book.create_sheet("Rates")
    hidden["B2"], hidden.sheet_state = "x", "hidden"
    assert lines(saved(book)) == [
        "## Sheet", "Fares", "| route | fare |", "|---|---|",
        "| [north](https://example.com/n) |  |", "### Comments", "- C3: In euros",
        "## Rates (hidden)", "| x |", "|---|",
    ]  # fmt: skip


def test_a_merged_cell_hides_what_it_covers_and_shifts_nothing():
    row = "<row><c><v>1</v></c><c><v>2</v></c><c><v>3</v></c></row>"
    merged = '<mergeCells><mergeCell ref="A2:B2"/><mergeCell ref="D1:XFD1048576"/></mergeCells>'
    assert lines(xlsx(row * 2, merged))[1:] == ["| 1 | 2 | 3 |", "|---|---|---|", "| 1 |  | 3 |"]


def test_rich_text():
    raised = '<r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r>'
    strings = f"<si><r><t>a_x000D_10</t></r>{raised}<rPh><t>guide</t></rPh></si>"
    assert lines(xlsx('<row><c t="s"><v>0</v></c></row>', sharedStrings=strings))[1] == "| a 10⁶ |"


def test_a_sparse_sheet_is_no_larger_than_its_values():
    book = book_of(["first"])
    book.active["XFD1048576"] = "last"
    assert lines(saved(book)) == ["## Sheet", "first", "|  | last |", "|---|---|"]
    book = book_of()
    for at in range(1, 3001):
        book.active.cell(at, at, at)
    found = lines(saved(book))
    assert (len(found), found[27]) == (3001, "- AA27: 27")

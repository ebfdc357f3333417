import html
import re
from pathlib import Path

import pyromark
import pytest
from hypothesis import given
from hypothesis import strategies as st
from office_files import docx, read
from support import ids

from lorewell.sources.quotations import has_quotation

pytest.importorskip("xlfmt", reason="needs the office extra")

RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{html.escape(text)}</w:t></w:r>"


def para(content, properties=""):
    content = content if content.startswith(("<w:", "<m:")) else run(content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def item(text, level=0, number=1):
    return para(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{number}"/></w:numPr>')


def level(at, numerals, pattern, more=""):
    return (
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{numerals}"/>'
        f'<w:lvlText w:val="{pattern}"/>{more}</w:lvl>'
    )


def numbering(*levels):
    """List 1, list 2 which goes on from it, and list 3 which starts anew at 7."""
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    return f'<w:abstractNum w:abstractNumId="0">{"".join(levels)}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{number}"><w:abstractNumId w:val="0"/>{override}</w:num>'
        for number, override in ((1, ""), (2, ""), (3, restart))
    )


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def field(instruction, result, inner=""):
    code = f"<w:r><w:instrText>{instruction}</w:instrText></w:r>{inner}"
    return mark("begin") + code + mark("separate") + run(result) + mark("end")


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def table(*rows):
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"


def maths(name, **parts):
    inner = "".join(f"<m:{k}><m:r><m:t>{text}</m:t></m:r></m:{k}>" for k, text in parts.items())
    return f"<m:{name}>{inner}</m:{name}>"


def lines(body, **related):
    return [line for line in read(docx(body, **related)).text.splitlines() if line]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (run("10") + run("-", RAISED) + run("6 ", RAISED) + run("m"), "10⁻⁶ m"),
        (run("H") + run("2", LOWERED) + run("O"), "H₂O"),
        (run("10") + run("2.5", RAISED), "10^(2.5)"),
        (run("10") + run("6", '<w:position w:val="6"/>'), "10⁶"),
        (run("10") + run("6", '<w:rStyle w:val="Up"/>'), "10⁶"),
        (run("per\u00adform"), "perform"),
        (run("21") + run("st", RAISED), "21st"),
        (run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("g"), "5 μg"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:noBreakHyphen/><w:t>4</w:t></w:r>', "≥-4"),
        (f'<w:fldSimple w:instr="REF a">{run("clause 14")}</w:fldSimple>', "clause 14"),
        (field("IF", "30 June", inner=field("REF b", "unseen")), "30 June"),
        (field('HYPERLINK "https://example.com"', "here"), "[here](https://example.com)"),
        (field('HYPERLINK "javascript:go()"', "here"), "here"),
        (
            run("Go!") + f'<w:hyperlink r:id="hyperlink">{run("now")}</w:hyperlink>',
            "Go\\![now](https://example.com/a%20%28b%29)",
        ),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('chosen')}</w:sdtContent></w:sdt>", "chosen"),
        (
            '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox>'
            f"</w:ffData></w:fldChar></w:r>{mark('end')}",
            "☒",
        ),
        (run("a ") + run("bold ", "<w:b/>") + run("W", "<w:i/>") + run("ord"), "a **bold** Word"),
        (run("100", "<w:strike/>") + run("200"), "~~100~~200"),
        (
            f"<m:oMath><m:r><m:t>2</m:t></m:r>{maths('f', num='1', den='a+b')}"
            f"{maths('sSup', e='x', sup='2')}{maths('rad', e='y')}</m:oMath>",
            "2 1/(a+b) x² √y",
        ),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_a_paragraph_reads_as_it_is_shown(content, shown):
    styles = f'<w:style w:styleId="Up"><w:rPr>{RAISED}</w:rPr></w:style>'
    assert lines(para(content), styles=styles) == [shown]


def test_a_field_that_never_ends_hides_nothing_after_it():
    assert lines(para(mark("begin")) + para("Still here")) == ["Still here"]


def test_clauses_keep_their_numbers():
    rules = numbering(
        level(0, "decimal", "%1."),
        level(1, "decimal", "%1.%2"),
        level(2, "lowerLetter", "%1.%2(%3)"),
    )
    body = [
        item("Rent"), para("Aside"), item("Repairs", number=2), item("Roof", 1), item("Walls", 1),
        item("Inside", 2), item("Outside", 2), item("Notice"), item("Keys", 1),
        item("No", number=0), item("Annex", number=3), item("Plan", number=3),
    ]  # fmt: skip
    assert [line.strip() for line in lines("".join(body), numbering=rules)] == [
        "1. Rent", "Aside", "2. Repairs", "2.1 Roof", "2.2 Walls", "2.2(a) Inside",
        "2.2(b) Outside", "3. Notice", "3.1 Keys", "No", "7. Annex", "8. Plan",
    ]  # fmt: skip


def test_markdown_does_not_count_over_a_jump():
    rules = numbering(level(0, "decimal", "%1."), level(1, "bullet", "o"))
    body = item("a") + item("inner", 1) + item("b", number=3)
    assert lines(body, numbering=rules) == ["1. a", "   - inner", "7\\. b"]


def test_headings_take_level_and_number_from_their_styles():
    numbered = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    styles = (
        f'<w:style w:styleId="U1"><w:name w:val="heading 1"/>{numbered}</w:style>'
        f'<w:style w:styleId="U2"><w:name w:val="heading 2"/>{numbered}</w:style>'
        '<w:style w:styleId="Own"><w:basedOn w:val="U2"/></w:style>'
        '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
    )
    rules = numbering(
        level(0, "upperRoman", "Article %1", '<w:pStyle w:val="U1"/>'),
        level(1, "decimalZero", "%1.%2", '<w:pStyle w:val="U2"/><w:isLgl/>'),
    )
    body = "".join(para("T", f'<w:pStyle w:val="{key}"/>') for key in ("U1", "U1", "Own", "Loop"))
    assert lines(body, styles=styles, numbering=rules) == [
        "# Article I T", "# Article II T", "## 2.01 T", "T",
    ]  # fmt: skip


def test_merged_and_nested_cells_stay_in_their_columns():
    a, b, c = (cell(para(text)) for text in "abc")
    body = table(
        cell(para("wide"), '<w:gridSpan w:val="2"/>') + c,
        cell(para("tall"), '<w:vMerge w:val="restart"/>') + cell(para("x|y") + para("z")) + c,
        cell("<w:p/>", "<w:vMerge/>") + cell(table(a + b, b + a)) + c,
        '<w:trPr><w:gridBefore w:val="2"/></w:trPr>'
        f"<w:sdt><w:sdtContent>{c}</w:sdtContent></w:sdt>",
        f"<w:trPr><w:del/></w:trPr>{a}",
    )
    assert lines(body) == [
        "| wide |  | c |", "|---|---|---|", "| tall | x\\|y z | c |", "|  | a \\| b; b \\| a | c |",
        "|  |  | c |",
    ]  # fmt: skip


def test_changes_read_as_accepted():
    removed = "<w:del><w:r><w:delText>15</w:delText></w:r></w:del>"
    gone = '<w:numPr><w:numId w:val="1"/></w:numPr><w:rPr><w:del/></w:rPr>'
    body = (
        para(f"<w:moveFrom>{run('moved')}</w:moveFrom>", gone)
        + item(f"{run('Pay in ')}{removed}<w:ins>{run('30')}</w:ins>")
        + para("One ", "<w:rPr><w:del/></w:rPr>")
        + para(f"<w:moveTo>{run('moved')}</w:moveTo>")
    )
    found = read(docx(body, numbering=numbering(level(0, "decimal", "%1."))))
    assert found.text == "1. Pay in 30\n\nOne moved"
    assert found.whole.split() == ["Pay", "in", "30", "One", "moved"]


def test_a_text_box_is_read_once_and_a_large_initial_joins_its_word():
    box = f"<w:txbxContent>{para('Boxed')}</w:txbxContent>"
    forms = (
        f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{box}</w:drawing></mc:Choice>"
        f"<mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )
    body = para("O", '<w:framePr w:dropCap="drop"/>') + para(run("ne ") + forms + run("line"))
    assert lines(body) == ["One line", "Boxed"]


def test_notes_comments_and_margins():
    body = para(
        '<w:commentRangeStart w:id="4"/>' + run("Costs rose") + '<w:commentRangeEnd w:id="4"/>'
        '<w:r><w:footnoteReference w:id="9"/></w:r>' + run(" in May") +
        '<w:r><w:endnoteReference w:id="9"/><w:commentReference w:id="4"/></w:r>'
    ) + '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>' * 2  # fmt: skip
    found = lines(
        body,
        footnotes=f'<w:footnote w:id="9">{para("By 4%.")}</w:footnote>',
        endnotes=f'<w:endnote w:id="9">{para("Of 2031.")}</w:endnote>',
        comments=f'<w:comment w:id="4" w:author="Editor">{para("Sure?")}</w:comment>',
        header=para("Draft"),
    )
    assert found == [
        "Costs rose[^1] in May[^i]", "## Headers and footers", "Draft", "## Comments",
        "- Editor on “Costs rose”: Sure?", "[^1]: By 4%.", "[^i]: Of 2031.",
    ]  # fmt: skip
    assert has_quotation(found[0], "Costs rose in May")


def test_brackets_make_no_link_of_a_note_mark():
    note = '<w:r><w:footnoteReference w:id="1"/></w:r>'
    assert lines(para(run("[") + note + run("] ") + note + run("(a)")))[0] == "\\[[^1]] [^1]\\(a)"


def test_what_is_left_out_is_told():
    found = read(docx(para(run("seen") + run(" unseen", "<w:vanish/>")) + "<w:altChunk/>"))
    assert (found.text, found.whole.split()) == ("seen", ["seen", "unseen"])
    assert [notice.split(" ")[0] for notice in found.notices] == ["Runs", "Inserted"]


@given(
    st.lists(
        st.sampled_from([*"*_`~#>-+=[]()<!&\\|:.1 a^", "1. ", "amp;", "](", "<b>", "---", "2*3"]),
        max_size=12,
    )
)
def test_typed_text_never_becomes_markup(pieces):
    typed = "".join(pieces).strip()
    options = pyromark.Options.ENABLE_FOOTNOTES | pyromark.Options.ENABLE_STRIKETHROUGH
    rendered = pyromark.html(read(docx(para(run(typed)))).text, options=options)
    assert html.unescape(re.sub(r"</?p>", "", rendered)).strip() == typed


@pytest.mark.parametrize(
    "typed",
    ["1. 5 pumps", "# of 2*3*4 pumps", "__init__ runs pumps", "see [a](b) and [^1] <b>pumps</b>"],
)
def test_escaped_text_is_quoted_and_found(base, typed):
    Path("a.docx").write_bytes(docx(para(typed)))
    source = base.ingest("a.docx").source
    assert has_quotation(base.read(source).body, typed)
    assert source in ids(base.search(f'"{typed}"'))


def test_struck_text_is_quoted_as_a_number_of_its_own():
    (line,) = lines(para(run("pay ") + run("100", "<w:strike/>") + run("200")))
    quotes = ("pay 200", "100", "pay 100", "100200")
    assert [has_quotation(line, quote) for quote in quotes] == [True, True, False, False]

"""A source's own title, date and author."""

import io
import json
import re
from pathlib import Path

import pytest
from office_files import parts_of, relations, zipped
from reportlab.pdfgen.canvas import Canvas
from scripted import say
from serving import client, served
from support import ids, refused, run, text_of

from lorewell.sources.formats.pdf_byline import PROPERTIES, pdf_byline

TEXT = "The Orla kiln holds 12 shelves."
LINKED = {"@type": "NewsArticle", "datePublished": "2009-02-01T08:00Z", "author": [{"name": "Ann"}]}


def html(head):
    return f"<html><head><title>Site</title>{head}</head><body><p>{TEXT}</p></body></html>"


@pytest.mark.parametrize(
    ("name", "content", "date", "author"),
    [
        ("a.md", "---\ndate: 2009-02-01\nauthor: Ann\n---\nText.", "2009-02-01", "Ann"),
        ("a.md", "---\npublished: 2009\nauthors: ['[[Ann]]', Bo]\n---\nText.", "2009", "Ann; Bo"),
        ("a.md", "---\ncreated: 2020-01-01\n---\nText.", "", ""),
        ("a.md", "# Survey\n\n**Date:** March 2009\n\nAuthor: Ann\n\nText.", "2009-03", "Ann"),
        ("a.txt", "Diary\n\n2009-02-01\nRain.\n\n2009-02-02\nSun.", "", ""),
        ("a.txt", "It opened on 1 May 2009.", "", ""),
        ("a.txt", "調査\n\n2009年2月1日\n\n本文。", "2009-02-01", ""),
        ("a.html", html('<meta name="citation_date" content="2009/02">'), "2009-02", ""),
        ("a.html", html('<meta name="Author" content="Ann">'), "", "Ann"),
        ("a.html", html('<meta name="last-modified" content="2020-01-01">'), "", ""),
        ("a.html", html('<meta name="date" content="1970-01-01">'), "", ""),
        ("a.html", html('<script type="application/ld+json">{"a":</script>'), "", ""),
        (
            "a.html",
            html(f'<script type="application/ld+json">{json.dumps({"@graph": [LINKED]})}</script>'),
            "2009-02-01",
            "Ann",
        ),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_from_the_document(base, set_day, name, content, date, author, encoding):
    set_day("2026-05-11")
    base.ingest_bytes(name, content.replace("\n", "\r\n").encode(encoding))
    (source,) = base.sources()
    assert (source.date, source.author, source.captured) == (date, author, "2026-05-11")


def test_a_pdfs_properties_count_only_where_they_are_believable():
    def byline(lines=(), data=b"", **properties):
        found = pdf_byline(dict.fromkeys(PROPERTIES, "") | properties, lines, data)
        return found.title, found.date, found.author

    made = {"CreationDate": "D:20200304120000Z"}
    assert byline(Title="Survey", Author="Ann", **made) == ("Survey", "2020-03-04", "Ann")
    assert byline(Title="Microsoft Word - x.doc", Author="Admin") == ("", "", "")
    assert byline(Creator="LaTeX with hyperref", **made)[1] == ""
    assert byline(["Manual", "Version 4.2 (2009-02-01)"], **made)[1] == "2009-02-01"
    xmp = (
        b'<x:xmpmeta xmlns:x="x" xmlns:p="http://prismstandard.org/namespaces/basic/2.0/">'
        b"<p:coverDate>2009-02</p:coverDate><creator><li>Ann</li><li>Bo</li></creator></x:xmpmeta>"
    )
    assert byline(data=xmp, **made) == ("", "2009-02", "Ann; Bo")


@pytest.mark.parametrize(
    ("opening", "declared", "title"),
    [
        ([(9, "Vol. 3"), (20, "Kilns of"), (20, "Orla"), (14, "Ann")], "", "Kilns of Orla"),
        ([(20, "Kilns of Orla")], "Survey", "Survey"),
        ([(20, "Kilns of Orla")], "Microsoft Word - x.doc", "Kilns of Orla"),
        ([(20, "1 Introduction")], "", "scan-7"),
        ([(11, "Dear Ann,")], "", "scan-7"),
    ],
)
def test_a_pdf_with_no_title_has_that_in_its_largest_type(base, opening, declared, title):
    canvas = Canvas(data := io.BytesIO())
    canvas.setTitle(declared)
    for number, (size, text) in enumerate([*opening, *[(10, TEXT)] * 8]):
        canvas.setFont("Helvetica", size)
        canvas.drawString(50, 780 - 30 * number, text)
    canvas.save()
    assert base.ingest_bytes("scan-7.pdf", data.getvalue()).title == title


@pytest.mark.parametrize(("saved", "date"), [("2009-03-01", "2009-03-01"), ("2020-01-01", "")])
def test_an_office_files_properties(base, saved, date):
    pytest.importorskip("openpyxl")
    core = (
        "<core><title>Survey</title><creator>Ann</creator><created>2009-02-01T10:00:00Z</created>"
        f"<modified>{saved}T10:00:00Z</modified></core>"
    )
    parts = parts_of("document", f"<w:body><w:p><w:r><w:t>{TEXT}</w:t></w:r></w:p></w:body>", "w:")
    parts["_rels/.rels"] = relations({"officeDocument": "doc/main.xml", "core-properties": "c.xml"})
    result = base.ingest_bytes("a.docx", zipped(parts | {"c.xml": core}))
    assert (result.title, result.date, result.author) == ("Survey", date, "Ann")


def test_a_correction_leaves_no_page_stale_and_can_be_undone(either):
    either.ingest(text=f"---\ndate: 2020-01-01\n---\n{TEXT}", alias="a", date="2009", author="Ann")
    either.write("kiln", 'Twelve.[^1]\n\n[^1]: [[sources/a]] "12 shelves"\n')
    result = either.ingest("sources/a", date="Feb 2010", title="Survey: #1")
    assert (result.outcome, result.date, result.author) == ("corrected", "2010-02", "Ann")
    assert either.ingest("sources/a", date="2010-02").outcome == "unchanged"
    assert not [finding for finding in either.lint() if finding.kind in ("stale", "source_changed")]
    either.undo(result.op)
    assert either.sources()[0].date == "2009"
    cleared = either.ingest("sources/a", date="unknown", author="unknown")
    assert (cleared.date, cleared.author) == ("", "")
    for wrong in ("soon", "01/02/2009", "2009-13"):
        with refused("invalid_input"):
            either.ingest("sources/a", date=wrong)


def test_an_unknown_date_passes_no_filter_and_a_year_passes_where_it_overlaps(base):
    base.ingest(text=f"{TEXT} A.", alias="a", date="2009")
    base.ingest(text=f"{TEXT} B.", alias="b")

    def found(**filters):
        return ids(base.search("kiln", mode="keyword", type="source", **filters))

    assert found(since="2009-06-01") == found(until="2009-06-01") == ["sources/a"]
    assert found(since="2010-01-01") == found(until="2008-12-31") == []
    run("use", "notes")
    assert "[[sources/a]] (2009)" in run("recall", "Orla kiln shelves").stdout


def test_the_day_of_capture_in_an_earlier_source_is_not_its_date(base, tmp_path):
    (tmp_path / "a.html").write_text(html('<meta name="date" content="2009-02-01">'))
    (tmp_path / "b.md").write_text("---\ndate: 2010\n---\nText.")
    for name in "a.html", "b.md":
        file = Path(base.ingest(tmp_path / name).path)
        file.write_text(
            re.sub("date: .*\n", "", file.read_text(), count=1).replace("captured:", "date:")
        )
    first, second = base.sources()
    assert (first.date, second.date) == ("", "2010")
    assert base.ingest("sources/b", author="Bo").date == "2010"
    assert base.ingest("sources/a", force=True).date == "2009-02-01"
    assert [source.captured for source in base.sources()] == [first.captured] * 2 != ["", ""]


def test_a_transcript_with_no_times_has_no_date(base):
    assert base.ingest(say("a", "Hello.", "Hi.")).date == ""
    assert base.ingest(say("b", "Bye.", "Bye.", at="2009-02-01T10:00:00Z")).date == "2009-02-01"


def test_in_the_shell_and_by_upload(base):
    run("ingest", "notes", "--date", "2009", "--author", "Ann", stdin=TEXT)
    assert "Ann, 2009" in run("sources", "notes").stdout
    with served() as url, client(f"{url}/api/bases/notes") as http:
        reply = http.post("/upload", files={"file": ("b.txt", b"B.")}, data={"date": "2010"}).json()
        assert reply["date"] == "2010"
        reply = http.post("/sources", json={"target": "sources/b", "author": "Bo"}).json()
        assert (reply["outcome"], reply["author"]) == ("corrected", "Bo")


def test_a_text_file_has_the_underlined_title_that_opens_it(base):
    titled = base.ingest_bytes("a.txt", f"\r\nKiln FAQ\r\n========\r\n\r\n{TEXT}".encode())
    later = base.ingest_bytes("b.txt", f"{TEXT}\n\nUsage\n-----\n".encode())
    assert (titled.title, later.title) == ("Kiln FAQ", "b")


def test_a_stub_follows_a_corrected_title_and_a_summary_does_not(base):
    for alias in "ab":
        base.ingest(text=f"{TEXT} {alias}", alias=alias, title=f"Scan {alias}")
    base.write("b", "---\ntitle: Scan b\n---\nSee [[sources/b]].")
    for alias in "ab":
        base.ingest(f"sources/{alias}", title=f"Survey: {alias}")
    assert "Scan" not in text_of(base, "a") and "# Survey: a\n" in text_of(base, "a")
    assert "Survey" not in text_of(base, "b")


def test_a_new_version_keeps_the_title_and_author_and_says_that_it_has_no_date(base, tmp_path):
    (file := tmp_path / "a.txt").write_text(TEXT)
    base.ingest(file, title="Survey", date="2009", author="Ann")
    file.write_text(f"{TEXT} More.")
    new = base.ingest(file, force=True)
    assert (new.title, new.date, new.author) == ("Survey", "", "Ann")
    assert "was of 2009" in new.notes[0]
    file.write_text(f"Author: Bo\n\n{TEXT}")
    assert base.ingest(file, force=True).author == "Bo"
    file.write_text(TEXT)
    assert base.ingest(file, force=True, author="unknown").author == ""


def test_the_same_file_read_anew_keeps_its_corrected_date(base, tmp_path):
    (file := tmp_path / "a.txt").write_text(f"2001-01-01\n\n{TEXT}")
    stored = Path(base.ingest(file, date="2009").path)
    stored.write_text(stored.read_text().replace(TEXT, "What an earlier reader made of it."))
    again = base.ingest("sources/a", force=True)
    assert (again.outcome, again.date) == ("replaced", "2009")

import zipfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from office_files import SCHEMAS, docx, parts_of, read, xlsx, zipped
from support import refused

from lorewell import limits
from lorewell.sources.material import NoText

pytest.importorskip("xlfmt", reason="needs the office extra")

BODY = "<w:p><w:r><w:t>walrus</w:t></w:r></w:p>"
PARTS = parts_of("document", BODY, "w:")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"plain text", "not a zip"),
        (b"\xd0\xcf\x11\xe0 and so on", "password"),
        (zipped({"a.txt": "a"}), "no document"),
        (zipped(PARTS | {"doc/main.xml": "<a><b></a>"}), "mismatch"),
        (zipped(PARTS, zipfile.ZIP_BZIP2), "compressed"),
        (docx("<w:sdt>" * 5000 + "</w:sdt>" * 5000), "depth"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with refused("unreadable") as caught:
        read(data)
    assert cause in str(caught.value)


@given(st.integers(0, len(zipped(PARTS)) - 1), st.integers(0, 255))
def test_a_damaged_byte_gives_the_text_or_an_error_of_ours(at, byte):
    data = bytearray(zipped(PARTS))
    data[at] = byte
    with suppress(NoText):
        assert read(bytes(data)).text == "walrus"


def test_a_strict_file_and_one_with_the_wrong_suffix_are_read():
    strict = {
        name: xml.replace(SCHEMAS, "http://purl.oclc.org/ooxml") for name, xml in PARTS.items()
    }
    assert read(zipped(strict), ".xlsx").text == "walrus"


def test_an_entity_reads_no_file():
    Path("private.txt").write_text("private")
    entity = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{Path("private.txt").resolve().as_uri()}">]>'
    main = entity + PARTS["doc/main.xml"].replace("walrus</w:t>", "walrus&e;</w:t>&e;")
    assert read(zipped(PARTS | {"doc/main.xml": main})).text == "walrus"


@pytest.mark.parametrize("limit", ["OFFICE_XML_BYTES", "OFFICE_XML_NODES"])
def test_a_file_that_unpacks_to_too_much_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100_000)
    for data in (docx("<w:p/>" * 200_000), xlsx(f"<row>{'<c/>' * 200_000}</row>")):
        with refused("page_too_large"):
            read(data)


def test_a_text_that_is_stored_once_and_used_often_meets_the_limit_of_a_page():
    rows = '<row><c t="s"><v>0</v></c></row>' * 50_000
    with refused("page_too_large"):
        read(xlsx(rows, sharedStrings=f"<si><t>{'a' * 30_000}</t></si>"))

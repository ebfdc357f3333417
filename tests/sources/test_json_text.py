import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.sources.formats.json_text import read_json

TOWN = {"town": "Київ 𠮷田"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(TOWN)),
        ("a.json", json.dumps(TOWN, indent=2)),
        ("a.json", json.dumps(TOWN)[:-1]),
        ("a.jsonl", f"{json.dumps(TOWN)}\n{{}}\n"),
    ],
)
def test_escaped_letters_are_found_and_quoted(base, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    source = base.ingest(tmp_path / name).source
    assert source in [hit.id for hit in base.search("Київ", mode="keyword")]
    assert base.write("p", f'A.[^1]\n\n[^1]: [[{source}]] "Київ 𠮷田"').citations[0].supported


def test_all_else_stays_as_written():
    text = '{"n": 1.10, "n": 1E3,\n "s": "C:\\\\u0041 \\ud800 \\u0000 \\n"}'
    assert read_json(text).text == text


@given(st.lists(st.text(st.characters() | st.sampled_from('\\"u/0'))), st.sampled_from([None, 1]))
def test_the_values_are_the_same(value, indent):
    written = json.dumps(value, indent=indent)
    assert json.loads(read_json(written).text.encode()) == json.loads(written)

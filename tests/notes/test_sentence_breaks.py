"""The one sentence splitter, on markdown as people and agents write it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lorewell.notes.sentence_breaks import sentence_spans, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["We use Node.", "npm is pinned.", "`ci` installs it.", "443 is open."],
        ["Ask Dr. Ng or J. R. Lee, e.g. About pumps vs. Valves.", "They know."],
        ["Open https://example.com/a?b=1 if x != 0.", "Bo can't.", "Call ctx.Done() then."],
        ["It holds.[^1][^b]", "**It is bold.**", 'She said "Stop."', "He did (at once.)"],
        ["1. The port is 80.", "It is 😀 open."],
        ["यह पंप है।", "هل يعمل؟", "Yes."],
    ],
)
def test_sentences_end_where_a_reader_would_say(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_a_bracket_opens_the_next_sentence():
    sentences = ["泵坏了。", "[[阀门]]还好！", "「再见」"]
    assert split_sentences("".join(sentences)) == sentences


def test_a_wrapped_line_goes_on_unless_a_paragraph_or_item_starts():
    text = "One\nline\n\nTwo\n- three\n2. four"
    assert split_sentences(text) == ["One", "line", "Two", "- three", "2. four"]
    assert split_sentences(text, wrapped=True) == ["One line", "Two", "- three", "2. four"]


@given(st.text("aB1 .!?。\n\r\0[^]*😀\udce9"), st.booleans())
def test_the_spans_cover_any_text(text, wrapped):
    assert "".join(text[start:end] for start, end in sentence_spans(text, wrapped=wrapped)) == text


@pytest.mark.parametrize("run", [".", ".*", ".)", "\n", " ", "1", ".[^", "\n1"])
def test_long_runs_are_read_in_one_pass(run):
    assert split_sentences(f"{run * 200_000}x", wrapped=True)

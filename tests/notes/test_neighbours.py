"""After any edit or repair, every block that wasn't named parses as before.

The reference is pyromark's own tree, read here without any of Lorewell's code.
"""

import re

import pyromark
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import depth

from lorewell.jobs.page_edits import OPENING, with_text, without_stale_marker
from lorewell.notes import seams, splice
from lorewell.notes.marks import stale_marker
from lorewell.notes.note import Note
from lorewell.upkeep.autolink import link_phrase

OPTIONS = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
BLOCKS = [
    "A soil line.", "two\nlines é", "an *open soil", "shut* here", "a `tick", "C:\\", "named ^id-1",
    "这是**soil**的", "_soil_ and [x](y.md)", "Setext\n===", "Under soil\n---", "### Deep", "---",
    "===", "***", "-", "- soil", "- a\n  - b", "- a\n\n  more", "* star", "1. one", "2. two",
    "- [ ] task", "> soil", "> [!note]\n> body", "> - a", "> ```\n> quoted code",
    "| a | b |\n|---|---|\n| soil | d |", "soil | b\n-|-", "| e | f |", "|---|---|", "a | b",
    "```\ncode\n```", "~~~~\n```\n~~~~", "    indented", "  two spaces", "\ttab", "<div>\nhtml",
    "<!-- note -->", "<span>", "$$\nx\n\ny\n$$", "%%\nhidden\n\n## Hidden\n%%", '"a title"',
    "cites[^1]", "[ref] and [text][Ref]", "水", "**soil**で**b**を",
]  # fmt: skip
UNCLOSED = ["```py\nopen", "~~~\nopen", "<!-- open", "<pre>\nopen", "<?php", "$$\nx", "%%\nopen"]
DEFINITIONS = [
    "[^1]: note", "[^1]: note[^2]\n\n    more\n\n[^2]: second", "[^1]: see [ref]\n\n[ref]: /u",
    "[ref]: /url", '[REF]:\n  /url\n  "title"', "> [ref]: /url", "- item\n\n  [ref]: /url",
]  # fmt: skip
MARKER = stale_marker("spec", "replaced", "2030-01-02")
examples = settings(max_examples=depth(200, 1500))


@st.composite
def markdown(draw, pieces=BLOCKS, *, min_size=0, may_stay_open=False):
    chosen = draw(st.lists(st.sampled_from(pieces), min_size=min_size, max_size=4))
    if may_stay_open and draw(st.integers(0, 3)) == 0:
        chosen.append(draw(st.sampled_from(UNCLOSED)))
    return "".join(piece + draw(st.sampled_from(["\n", "\n\n"])) for piece in chosen)


@st.composite
def notes(draw, text):
    text = draw(st.sampled_from(["---\na: b\n---\n", "\n"])) + text
    if draw(st.booleans()):
        text = text.removesuffix("\n")
    return Note.from_bytes(text.replace("\n", draw(st.sampled_from(["\n", "\r\n"]))).encode())


def events(text):
    """The parser's events, with a paragraph's edges as `¶`, and without those in list items."""
    found, around = [], []
    for event in pyromark.events(text.rstrip("\n") + "\n", options=OPTIONS):
        if isinstance(event, dict) and "End" in event:
            around.pop()
        if event not in ({"Start": "Paragraph"}, {"End": "Paragraph"}):
            found.append(event)
        elif around[-1:] != ["Item"]:  # a blank line anywhere in a list adds them to all of it
            found.append("¶")
        if isinstance(event, dict) and "Start" in event:
            around.append(event["Start"])
    return found


def unfinished(found):
    """The events without the ends of the last blocks, which more lines may put off."""
    while found and (found[-1] == "¶" or (isinstance(found[-1], dict) and "End" in found[-1])):
        found = found[:-1]
    return found


def assert_opens_with(after, before):
    """Everything in `before` is read alike in `after`. Raw text at its end may go on."""
    old, new = unfinished(events(before)), events(after)
    if old and isinstance(old[-1], dict) and "Text" in old[-1]:
        assert new[len(old) - 1].get("Text", "").startswith(old[-1]["Text"].rstrip("\n"))
        old = old[:-1]
    assert new[: len(old)] == old


def is_shown(body, word):
    """Whether a word is in prose, and not in code, a comment or maths."""
    html = pyromark.html(body, options=OPTIONS)
    hidden = r"(?s)<pre><code.*?</pre>|<!--.*?(-->|\Z)|(%%|\$\$).*?(\2|\Z)"
    is_text = any(isinstance(each, dict) and word in each.get("Text", "") for each in events(body))
    return is_text and word in re.sub(hidden, "", html)


@examples
@given(st.data(), markdown(may_stay_open=True), markdown(min_size=1))
def test_an_append_changes_no_block_above(data, page, text):
    note = data.draw(notes(page))
    assume(not seams.closes(note, text))
    after = splice.append(note, text)
    assert after.text.startswith(note.text)
    assert after.body.endswith(text)
    assert_opens_with(after.body, note.body)


@examples
@given(st.data(), markdown(BLOCKS + DEFINITIONS, may_stay_open=True))
def test_an_appended_block_stands_by_itself(data, page):
    note = data.draw(notes(page))
    for text in ("---", "> [!note] NEW", "### NEW", "| NEW |\n|-|", "NEW\n===", f"\n{MARKER}"):
        alone = events(text)
        assert events(splice.append(note, text).body)[-len(alone) :] == alone
    ending = events(splice.append(note, "NEW").body)[-2:]
    assert ending == [{"Text": "NEW"}, "¶"]


@examples
@given(st.data(), markdown(), markdown(), markdown(), markdown(may_stay_open=True))
def test_a_section_edit_changes_no_other_section(data, above, old, below, text):
    old += "\n" + data.draw(st.sampled_from(["", *DEFINITIONS])) + "\n"
    heading = data.draw(st.sampled_from(["## Next", "Next\n---", "# Next"]))
    below = f"\n{heading}\n{below}" if data.draw(st.booleans()) else ""
    assume(not re.search(r"(?m)^(---|===|-)$", old))  # they could end the section early
    assume(not pyromark.html(text, options=OPTIONS).startswith("<h2>"))  # that would rename it
    note = data.draw(notes(f"{above}\n## Named\n{old}{below}"))
    after = splice.replace_section(note, "Named", text)
    was, now = events(note.body), events(after.body)
    named = was.index({"Text": "Named"}) + 2
    assert now[:named] == was[:named]
    if below:
        assert now[now.index({"Text": "Next"}) - 1 :] == was[was.index({"Text": "Next"}) - 1 :]


@examples
@given(st.data(), markdown(), markdown(), markdown(min_size=1))
def test_replacing_a_line_spares_its_neighbours_or_says_so(data, above, below, text):
    note = data.draw(notes(f"{above}### Old\n{below}"))
    assume(note.outline.headings and "Old" in [each.text for each in note.outline.headings])
    after, disturbed = splice.edit_text(note, "### Old", text.rstrip("\n"), everywhere=False)
    if disturbed is None:
        assert_opens_with(after.body, note.body.partition("### Old")[0])


@examples
@given(st.data(), markdown(BLOCKS + DEFINITIONS), markdown(may_stay_open=True))
def test_a_job_adds_text_and_changes_none(data, above, below):
    note = data.draw(notes(f"{above}\n## Notes\n{below}"))
    text = data.draw(st.sampled_from(["- NEW", "NEW", "> NEW"]))
    after = with_text(note, text, data.draw(st.sampled_from([None, OPENING, "Notes", "Other"])))
    assert is_shown(after.body, "NEW")
    remaining = iter(events(after.body))
    closed = seams.closed(note)
    assert all(event in remaining for event in events(closed.body))


@examples
@given(st.data(), markdown(BLOCKS + DEFINITIONS, may_stay_open=True), markdown(min_size=1))
def test_a_stale_marker_is_seen_and_leaves_no_trace(data, page, later):
    note = data.draw(notes(page))
    marked = splice.append(note, f"\n{MARKER}")
    assert is_shown(marked.body, "STALE")
    assume(not later[0].isspace())
    cleared = without_stale_marker(splice.append(marked, later), "sources/spec.md")
    assert "STALE" not in cleared.text
    assert_opens_with(cleared.body, note.body)


@examples
@given(st.data(), markdown(BLOCKS + DEFINITIONS, min_size=1))
def test_a_new_link_changes_nothing_but_its_words(data, page):
    note = data.draw(notes(page))
    linked = link_phrase(note, "soil", "earth") or note
    html = pyromark.html(linked.body, options=OPTIONS)
    assert html.replace("[[earth|soil]]", "soil") == pyromark.html(note.body, options=OPTIONS)

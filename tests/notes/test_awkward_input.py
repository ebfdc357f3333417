"""What fuzzing and input at the limits have found."""

import io
import json
from datetime import date
from pathlib import Path

import pytest
from support import refused, snapshot

from lorewell import limits
from lorewell.base.opened import wiki_of
from lorewell.daemon import memory
from lorewell.daemon.relative_dates import with_absolute_dates
from lorewell.notes import jsonc, names, secrets, splice
from lorewell.notes.marks import find_citations
from lorewell.notes.merge import merge
from lorewell.notes.note import Note
from lorewell.notes.sentences import find_sentences
from lorewell.sources import extraction, transcripts
from lorewell.sources.formats import delimited, json_text
from lorewell.sources.material import Raw
from lorewell.web.rendering import Addresses, render

MESSAGES = [json.dumps({"role": role, "content": role}) for role in ("user", "assistant", "user")]


def said(text):
    talk = transcripts.parse(io.BytesIO(text.encode()))
    return talk and len(talk.steps)


def test_a_conversation_is_read_whole_however_it_is_laid_out():
    listed = ",\n".join(MESSAGES)
    assert said(f'{{"messages": [\n{listed}\n]}}') == 3
    assert said(f'{{"model": "m",\n"messages": [\n{listed}\n]}}') == 3
    assert said("\n".join([MESSAGES[0][:9], *MESSAGES])) == 3
    assert said(f'{{"messages": [\n{listed}\n') is None


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "a," * 300 + "\nb,c" * 300), ("a.json", "[" * 200 + "1," * 300 + "1" + "]" * 200)],
    ids=["one wide row", "deep"],
)
def test_text_is_kept_as_it_is_if_its_layout_would_not_fit(monkeypatch, name, text):
    for reader in (delimited, json_text):
        monkeypatch.setattr(reader, "LARGEST_LAYOUT", 50_000)
    assert extraction.extract(Raw(name, name, text.encode())).text == text
    monkeypatch.setattr(limits, "PAGE_BYTES", 1000)
    with refused("page_too_large"):
        extraction.extract(Raw(name, name, text.encode()))


def test_long_runs_of_openings_are_read_in_one_pass():
    """In quadratic time, each of these would take a minute or more."""
    many = 100_000
    assert not find_sentences(Note("[" * many + "\n"))
    assert not find_citations(Note("[^1]: " + "[[" * many))
    assert find_citations(Note("[^1]: [[sources/a]] " + "«" * many + " 'b'"))[0].quote == "b"
    assert not list(secrets.find_secrets("eyJ-" * (many // 2)))
    assert said(json.dumps({"role": "user", "content": "<lorewell-context>" * (many // 8)})) == 1
    assert with_absolute_dates("x" * many + " today", date(2026, 1, 2)).endswith(" 2026-01-02")


@pytest.mark.parametrize("text", ['\\"' * 200_000, "[" * 5000, "\xa0", "{} /* a"], ids=len)
def test_what_is_not_json_is_a_value_error(text):
    with pytest.raises(ValueError):
        jsonc.load(text)


def test_their_new_keys_keep_their_places():
    base, ours, theirs = (
        "".join(["---\n", *(f"{key}: 1\n" for key in keys), "---\n"]).encode()
        for keys in ("ab", "axb", "pabqr")
    )
    assert "".join(Note.from_bytes(merge(base, ours, theirs).data).meta) == "paxbqr"


@pytest.mark.parametrize("text", ["```\ncode", "## Facts\n\n<!-- never closed"])
def test_a_memory_is_not_added_where_it_would_be_hidden(text):
    with refused("invalid_input"):
        memory.with_items(Note(text), memory.FACTS, ["new"])


@pytest.mark.parametrize("opening", ["> ", "- ", "<div>"])
def test_a_page_nested_beyond_reason_is_shown_as_text(vault, opening):
    shown = render(wiki_of(vault), "p.md", Note(opening * 600 + "<script>"), Addresses(str, str))
    assert shown.startswith("<pre>") and shown.endswith("&lt;script&gt;</pre>")


def test_odd_characters_in_ids_and_dates(base):
    record = {"sessionId": "\ud800", "message": {"role": "user", "content": "walrus"}}
    assert base.ingest_bytes("talk.jsonl", json.dumps(record).encode()).op
    assert with_absolute_dates("NEXT FRİDAY", date(2026, 1, 2)) == "NEXT FRİDAY"


def test_the_nearest_passage_is_found_in_a_long_source(base):
    filler = "".join(f"Line {number} says little. " for number in range(2500))
    base.ingest(text=f"{filler}The pump runs at night in winter.", alias="book")
    page = 'Claim.[^1]\n\n[^1]: [[sources/book]] "the pump rests at night in winter"\n'
    (check,) = base.write("p", page).citations
    assert check.nearest == "The pump runs at night in winter."
    later = base.append("p", page.replace("^1", "^2").replace("rests", "sleeps"))
    assert [each.nearest for each in later.citations] == [None, check.nearest]
    assert sum("Unsupported claim" in warning for warning in later.warnings) == 2


@pytest.mark.parametrize("text", ["я " * 2000, "a " * 2490], ids=["in bytes", "with frontmatter"])
def test_a_source_refused_for_its_text_leaves_no_original(base, monkeypatch, text):
    monkeypatch.setattr(limits, "PAGE_BYTES", 5000)
    before = snapshot(base.path)
    with refused("page_too_large"):
        base.ingest_bytes("a.txt", text.encode("utf-16"))
    assert snapshot(base.path) == before


def test_removing_a_key_never_turns_frontmatter_into_body():
    note = Note("---\nstray\nsources: 3\n---\nbody\n")
    assert splice.remove_meta(note, "sources").body == "body\n"


def test_a_name_made_from_a_garbled_title_can_travel_to_peers():
    assert names.slug("Caf\ufffd menu") == "caf-menu"


def test_an_ontology_may_have_lists_within_lists(base):
    Path(base.path, "ontology.yaml").write_text("strict: true\ntopics:\n  a:\n    - [b, [c]]\n")
    assert base.learn("Pumps wear out.", "a/c").outcome == "created"

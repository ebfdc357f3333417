"""Answers that the first release's `digest` and `wrap-up` took, and a run that it left waiting."""

import json
from pathlib import Path

import pytest
from job_samples import EMPTY, FIFTEEN, PUMP, SOURCE, THIRTY, digested
from scripted import Script
from support import text_of

from lorewell.notes.note import Note
from lorewell.store.files import blob_hash

MORE = "Since 03.02.2020 it costs 1,200.50 at https://acme.example/p9. See [the chart](chart.png)."


def saying(text, quote=PUMP["quote"]):
    return EMPTY | {"points": [{"text": text, "quote": quote}]}


def subject(title):
    return {"title": title, "type": "concept", "description": "A part", "claims": [PUMP] * 8}


ANSWERS = {
    "no claims": EMPTY,
    "full lists": digested(points=[PUMP] * 8, subjects=[subject(f"Part {c}") for c in "abcdef"]),
    "an existing page": digested(subjects=[subject("Pumps") | {"page": "shop", "description": ""}]),
    "a contradiction": digested(contradictions=[PUMP | {"page": "shop", "text": "40, not 55."}]),
    "a figure in another form": saying("The P9 costs 1200.50."),
    "a link": saying("The P9 is sold in the [[shop]]."),
    "a link that is a date": saying("The P9 came on [[2020-02-03]]."),
    "the source's address": saying("https://acme.example/p9 has the P9."),
    "a page's address": saying("At https://shop.example/acme they sell Acme pumps."),
    "a link in the quotation": saying("There is a chart.", "See [the chart](chart.png)"),
    "a rule": saying("Always use drip feeding."),
    "too long for a fact": saying("The pump moves water. " * 500),
    "claims that disagree": digested(
        points=[PUMP, PUMP | {"text": "The P9 moves 9 litres a minute."}]
    ),
}


@pytest.mark.parametrize("size", [12_000, 40_000])
@pytest.mark.parametrize("name", ANSWERS)
def test_an_answer_is_still_taken_whole(workspace, base, name, size):
    base.write("shop", "Acme pumps move 55 litres a minute, says https://shop.example/acme today.")
    base.write("2020-02-03", "A quiet day.")
    base.ingest(text=f"{SOURCE} {MORE}", alias="pumps")
    status = Script(workspace, "digest", "notes", material_bytes=size).good(**ANSWERS[name]).status
    assert (status.status, status.notes) == ("done", [])
    assert all(p["text"].strip() in text_of(base, "pumps") for p in ANSWERS[name]["points"])


def test_the_same_answer_does_for_a_new_version(workspace, base):
    base.ingest(text=SOURCE, alias="pumps")
    Script(workspace, "digest", "notes").good(**EMPTY)
    base.ingest(text=f"{SOURCE} {MORE}", alias="pumps", force=True)
    assert Script(workspace, "digest", "notes", source="pumps").good(**digested()).status.done
    assert PUMP["text"] in text_of(base, "entities/acme")


def test_a_refresh_needs_no_additions(workspace, base):
    base.ingest(text=FIFTEEN, alias="spec")
    base.write("t", f"---\nsources: [sources/spec]\n---\n{FIFTEEN}\n")
    base.ingest(text=THIRTY, alias="spec", force=True)
    script = Script(workspace, "wrap-up", "notes")
    script.good(edits=[{"old": FIFTEEN, "new": THIRTY}], can_tell=True)
    assert THIRTY in text_of(base, "t") and "STALE" not in text_of(base, "t")


def test_a_waiting_run_takes_its_answer(workspace, base):
    data = Path(base.ingest(text=SOURCE, alias="pumps").path).read_bytes()
    script = Script(workspace, "digest", "notes")
    (file,) = workspace.homes.data.glob("jobs/*/run.json")
    later = ("estimate", "has_chosen_room", "notes_told")
    run = {key: value for key, value in json.loads(file.read_text()).items() if key not in later}
    run["options"] = {}
    run["scratch"].pop("head", None)
    start, middle = Note.from_bytes(data).body_start, data.rindex(b"The P9")
    run["done_marks"] = {
        base.path: {f"sources/pumps.md@{blob_hash(data)}#{start}": [start, middle]}
    }
    span = [middle, len(data)]
    run["queue"][0]["data"] = {
        "source": "sources/pumps.md",
        "span": span,
        "version": blob_hash(data),
    }
    file.write_text(json.dumps(run))
    assert script.good(**digested()).status.done
    assert PUMP["text"] in text_of(base, "entities/acme") and base.sources(pending=True) == []

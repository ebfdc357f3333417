"""Where the jobs on sources meet: digested facts, their dates, retractions and stubs."""

from pathlib import Path

import pytest
from job_samples import FIFTEEN, THIRTY, finding
from scripted import Script, problems
from support import put, text_of

from lorewell.notes.note import Note
from lorewell.notes.sentences import find_claims

TLS = "Clients connect over TLS."


def digest(workspace, base, alias, *texts, title="Token", **byline):
    base.ingest(text=" ".join(texts), alias=alias, title=f"The {alias}", **byline)
    claims = [{"text": text, "quote": text} for text in texts]
    subject = {"title": title, "type": "concept", "description": "A thing", "claims": claims}
    script = Script(workspace, "digest", "notes", source=alias)
    prompt = script.prompt
    script.good(summary="A text.", points=[], subjects=[subject])
    return prompt


def facts_of(base):
    return sorted(fact.text for fact in base.facts().facts)


def replaces(current):
    return [{"pair": 1, "verdict": "replaces", "current": current}]


@pytest.mark.parametrize(("date", "shown"), [("2009-02", "2009-02"), (None, "undated")])
def test_a_digested_fact_has_its_sources_date(workspace, base, date, shown):
    digest(workspace, base, "spec", THIRTY)
    base.ingest("sources/spec", date="2024")
    digest(workspace, base, "memo", FIFTEEN, date=date)
    script = Script(workspace, "reconcile", "notes")
    assert f"first: {FIFTEEN} ({shown}, " in script.prompt
    assert f"second: {THIRTY} (2024, " in script.prompt
    script.wrong("newer", findings=replaces("first")).good(findings=replaces("second"))
    script.finish(findings=[])
    assert facts_of(base) == [THIRTY]


@pytest.mark.parametrize("date", ["2009-02", None])
def test_recall_takes_a_fact_for_no_newer_than_its_source(workspace, base, date):
    digest(workspace, base, "spec", THIRTY, date="2024")
    digest(workspace, base, "memo", FIFTEEN, date=date)
    assert base.conflicts()
    hits = workspace.recall("When do tokens expire?", ["notes"], type="fact").hits
    by_date = {hit.date: hit for hit in hits}
    assert by_date.keys() == {"2024", date or ""}
    assert not any("older" in flag for flag in by_date["2024"].flags)
    assert any("older" in flag for flag in by_date[date or ""].flags) == bool(date)


def test_what_rests_on_a_retracted_source_wins_nothing_however_new(workspace, base):
    digest(workspace, base, "spec", FIFTEEN, date="2009")
    digest(workspace, base, "memo", THIRTY, date="2024", title="Session")
    base.retract("sources/memo", "Invented.")
    script = Script(workspace, "reconcile", "notes")
    script.wrong("retracted", findings=replaces("second")).good(findings=replaces("first"))
    script.wrong("retracted", findings=finding("clear_winner", replacement=THIRTY))
    script.finish(findings=[])
    assert facts_of(base) == [FIFTEEN]


def test_a_digested_claim_is_shown_once_and_its_fact_after_a_correction(workspace, base):
    digest(workspace, base, "spec", FIFTEEN)
    base.write("login", THIRTY)
    script = Script(workspace, "reconcile", "notes")
    assert "# facts/" not in script.prompt
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    assert "# facts/" in script.prompt and FIFTEEN in script.prompt


def test_an_uncited_claim_meets_a_source_from_before_its_last_edit(workspace, base):
    base.ingest(text=THIRTY, alias="spec", date="2019", author="Ann Lee")
    base.write("diary", f"---\ndate: 2020-01-01\n---\n{FIFTEEN}")
    assert Script(workspace, "reconcile", "notes").status.done
    base.write("login", FIFTEEN.replace("15", "20"))
    assert "by Ann Lee, 2019" in Script(workspace, "reconcile", "notes").prompt


def test_a_correction_does_not_repeat_the_winner_beside_it(workspace, vault):
    put(vault, "token", f"- {FIFTEEN}\r\n- {THIRTY}\r\n")
    script = Script(workspace, "reconcile", vault.path)
    script.good(findings=finding("clear_winner", replacement=THIRTY))
    now, _, history = text_of(vault, "token").partition("## History")
    assert now.strip() == f"- {THIRTY}" and FIFTEEN in history


def test_ask_shows_no_old_document_as_todays(workspace, base):
    digest(workspace, base, "spec", FIFTEEN, date="2009", author="Ann Lee")
    prompt = Script(workspace, "ask", "notes", text="When do tokens expire?").prompt
    (fact,) = base.facts().facts
    for label in ("sources/spec, by Ann Lee, 2009>", f"{fact.id}, 2009>", "token, edited 2"):
        assert label in prompt


def test_a_decision_on_a_page_settles_the_claims_fact(workspace, base):
    audit, keys = "Audits are held each spring.", "Keys are kept in a vault."
    digest(workspace, base, "memo", FIFTEEN, TLS, audit, keys)
    base.ingest(text=f"{THIRTY} All clients use TLS.", alias="spec")
    base.retract("sources/memo", "Invented.")
    script = Script(workspace, "reassess", "notes")
    spec = {"source": "sources/spec"}
    script.good(
        decisions=[
            {"claim": 1, "action": "reword", "text": THIRTY, "quote": THIRTY} | spec,
            {"claim": 2, "action": "resource", "quote": "All clients use TLS"} | spec,
            {"claim": 3, "action": "remove"},
            {"claim": 4, "action": "keep"},
        ]
    )
    assert "page memo" in script.prompt
    assert script.good(decisions=[{"claim": 1, "action": "keep"}]).status.done
    assert facts_of(base) == [TLS, keys, THIRTY]
    (moved,) = [fact for fact in base.facts().facts if fact.text == TLS]
    assert moved.verified_by["evidence"] == "All clients use TLS"
    assert problems(base) == []


def test_gaps_drafts_nothing_from_a_retracted_source(workspace, base):
    base.ingest(text="Bisque firing peaks at 950 degrees.", alias="handbook")
    base.retract("sources/handbook", "Invented.")
    status = Script(workspace, "gaps", "notes", term="bisque firing").status
    assert status.done and "isn't retracted" in status.notes[0]


def test_claims_filed_on_another_sources_stub_are_shown_and_unmarked(workspace, base):
    base.ingest(text="A long story.", alias="token", title="Token")
    digest(workspace, base, "spec", FIFTEEN)
    assert FIFTEEN in digest(workspace, base, "memo", THIRTY)
    base.ingest(text=f"{FIFTEEN} {TLS}", alias="spec", title="The spec", force=True)
    script = Script(workspace, "digest", "notes", source="spec")
    assert "Replace this stub" not in script.prompt
    script.good(summary="", points=[], subjects=[])
    assert "STALE" not in text_of(base, "token")


def test_a_documents_own_frontmatter_is_no_heading_and_no_claim(base):
    text = f"---\npermalink: sync/security\nsummary: All about it\n---\n## Tokens\n\n{FIFTEEN}"
    source = Note(Path(base.ingest(text=text).path).read_text())
    assert [heading.text for heading in source.outline.headings] == ["Tokens"]
    assert [claim.plain for claim in find_claims(source)] == [FIFTEEN]


def test_an_underlined_title_and_a_line_of_an_index_claim_nothing():
    text = f"The token format\n================\n{FIFTEEN}\n\ntoken_sign . . . . . . . . . . . 83\n"
    assert [claim.plain for claim in find_claims(Note(text))] == [FIFTEEN]

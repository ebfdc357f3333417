"""How `dream` and `reconcile` put the newer claim in place of the older."""

from pathlib import Path

import pytest
from scripted import Script, problems, say
from support import put, snapshot, text_of

MONDAYS, FRIDAYS = "Invoices go out on Mondays.", "Invoices go out on Fridays."
FIFTEEN, THIRTY = "Tokens expire after 15 minutes.", "Tokens expire after 30 minutes."


@pytest.fixture
def attached(workspace, base, set_day):
    workspace.use("notes")
    set_day("2025-04-01")
    return base


def mined(script, text):
    return script.good(title="Invoices", insights=[{"text": text, "quote": text, "base": "notes"}])


def stamp(method, day):
    return {"method": method, "verified_at": f"2025-03-{day:02}T09:00:00Z"}


def texts(base):
    return sorted(fact.text for fact in base.facts().facts)


def test_dream_reads_oldest_first_and_replaces_a_line(workspace, attached):
    for name, day, text in (("c", 25, MONDAYS), ("b", 20, FRIDAYS), ("a", 13, MONDAYS)):
        say(name, text, "Noted.", at=f"2025-03-{day}T09:00:00Z")
    script = Script(workspace, "dream", None)
    assert "2025-03-13" in script.prompt
    mined(script, MONDAYS).good(action="create", title="Invoices")
    mined(script, FRIDAYS).wrong("`outdated`", action="replace", page="invoices")
    assert all(day in script.prompt for day in ("(2025-03-20 09:00, from the user)", "2025-03-13"))
    script.good(action="replace", page="invoices", outdated=MONDAYS)
    mined(script, MONDAYS).good(action="replace", page="invoices", outdated=FRIDAYS)
    now, _, history = text_of(attached, "invoices").partition("## History")
    assert (f"{MONDAYS} (2025-03-25)\n" in now, FRIDAYS in now) == (True, False)
    assert f"2025-03-25: this page said “{FRIDAYS} (2025-03-20)”" in history
    assert ("updated: 2025-03-25" in now.replace('"', ""), problems(attached)) == (True, [])


def test_dream_keeps_a_newer_line_and_a_newer_fact(workspace, attached):
    attached.write("invoices", FRIDAYS)
    fact = attached.learn(FRIDAYS).id
    say("a", MONDAYS, "Noted.", at="2025-03-03T09:00:00Z")
    script = mined(Script(workspace, "dream", None), MONDAYS)
    script.wrong("is newer", action="replace", page="invoices", outdated=FRIDAYS)
    script.wrong("is newer", action="replace", page=fact).good(action="append", page="invoices")
    script.finish(findings=[])
    assert str(attached.read("invoices").meta["updated"]) == "2025-04-01"


def test_dream_supersedes_a_verified_fact_on_the_users_word(workspace, attached):
    old = attached.learn(FIFTEEN, topic="auth", verified_by=stamp("command", 1)).id
    before, sixty = snapshot(attached.path), FIFTEEN.replace("15", "60")
    say("a", THIRTY, "Noted.", at="2025-03-03T09:00:00Z")
    say("b", sixty, "Noted.", at="2025-03-03T15:00:00Z")
    script = mined(Script(workspace, "dream", None), THIRTY).good(action="replace", page=old)
    mined(script, sixty).good(action="replace", page=old.replace("15", "30"))
    (fact,) = attached.facts().facts
    assert (fact.text, fact.topic, fact.verified_by["evidence"]) == (sixty, "auth", sixty)
    assert str(attached.read(fact.id).meta["created"]) == "2025-03-03"
    attached.undo(script.run)
    assert snapshot(attached.path) == before


def test_the_assistants_word_only_goes_beside_a_verified_fact(workspace, attached):
    old = attached.learn(FIFTEEN, verified_by=stamp("user", 1)).id
    say("a", "How long?", THIRTY, at="2025-03-03T09:00:00Z")
    script = mined(Script(workspace, "dream", None), THIRTY)
    script.wrong("is verified", action="replace", page=old).good(action="append", page=old)
    assert (texts(attached), len(attached.conflicts().conflicts)) == ([FIFTEEN, THIRTY], 1)


@pytest.mark.parametrize(
    ("old", "new", "current", "refusal"),
    [
        ({"verified_by": stamp("user", 1)}, "user", "second", None),
        ({"verified_by": stamp("user", 1)}, "tool_result", "second", None),
        ({"verified_by": stamp("user", 1)}, "unverified", "first", None),
        ({"verified_by": stamp("user", 1)}, "session", "second", "is verified"),
        ({"verified_by": stamp("user", 1)}, "user", "first", "is newer"),
        ({"verified_by": stamp("user", 1), "type": "policy"}, "command", "second", "standing rule"),
    ],
)
def test_reconcile_supersedes_only_on_good_evidence(workspace, either, old, new, current, refusal):
    either.learn(THIRTY, verified_by=stamp(new, 9))
    either.learn(FIFTEEN, **old)
    before = snapshot(either.path)
    script = Script(workspace, "reconcile", either.path)
    assert f"first: {FIFTEEN} (2025-03-01 09:00, from the user)" in script.prompt
    findings = [{"pair": 1, "verdict": "replaces", "current": current}]
    if refusal:
        script.wrong(refusal, findings=findings).good(findings=[])
        assert Script(workspace, "reconcile", either.path).status.usage.calls == 0
    else:
        script.good(findings=findings)
        assert texts(either) == [FIFTEEN if current == "first" else THIRTY]
        either.undo(script.run)
    assert snapshot(either.path) == before


def test_reconcile_takes_several_pairs_at_once_and_passes_over_one_that_changed(workspace, base):
    (folder := Path(base.path, "facts")).mkdir(exist_ok=True)
    for name, other, text in (("a", "b", "We bill in euros."), ("b", "a", "Bills are in EUR.")):
        (folder / f"{name}.md").write_text(f'---\nreview: ["[[facts/{other}]]"]\n---\n{text}\n')
    pools = [base.learn(f"The pool holds {size} connections.") for size in (20, 50)]
    for text in (FIFTEEN, THIRTY):
        base.learn(text)
    script = Script(workspace, "reconcile", "notes")
    pairs = script.prompt.split(" pair ")[-3:]
    number = {w: next(int(p[0]) for p in pairs if w in p) for w in ("EUR", "pool", "Tokens")}
    script.wrong("can't be merged", findings=[{"pair": number["Tokens"], "verdict": "same"}])
    base.update(pools[0].id, text="The queue is unbounded.")
    script.good(
        findings=[
            {"pair": number["EUR"], "verdict": "same"},
            {"pair": number["pool"], "verdict": "replaces", "current": "second"},
            {"pair": number["Tokens"], "verdict": "both_hold"},
        ]
    )
    assert (script.status.done, len(texts(base)), base.conflicts().conflicts) == (True, 5, [])


def test_a_digested_conversation_dates_its_pages(workspace, base):
    base.ingest(say("a", "Acme makes pumps.", "Noted.", at="2025-03-03T09:00:00Z"))
    claim = {"text": "Acme makes pumps.", "quote": "Acme makes pumps"}
    subject = {"title": "Acme", "type": "entity", "description": "A maker", "claims": [claim]}
    Script(workspace, "digest", "notes").good(summary="Pumps.", points=[], subjects=[subject])
    for page in ("acme-makes-pumps", "entities/acme"):
        assert str(base.read(page).meta["updated"]) == "2025-03-03"


def test_the_pages_of_conversations_are_compared_together_and_keep_their_dates(workspace, base):
    for day, text in enumerate((MONDAYS, FRIDAYS, "Invoices go out as PDF files."), 1):
        put(base, f"talk-{day}", f"---\ncategory: session\nupdated: 2025-03-0{day}\n---\n{text}\n")
    script = Script(workspace, "reconcile", "notes")
    assert f"# talk-1 (2025-03-01, a conversation)\n- {MONDAYS}" in script.prompt
    said = {"topic": "Invoices", "first_says": MONDAYS, "second_says": FRIDAYS, "reason": "Moved."}
    script.good(findings=[said | {"verdict": "evolution", "current": "second"}])
    page = base.read("talk-1")
    assert (script.status.done, str(page.meta["updated"])) == (True, "2025-03-01")
    assert FRIDAYS in page.body
    assert Script(workspace, "reconcile", "notes").status.usage.calls == 0

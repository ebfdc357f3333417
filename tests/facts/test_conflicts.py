"""The inbox: facts written in an editor, sentences of pages, and settling."""

from pathlib import Path

import pytest
from fact_samples import FIFTEEN, THIRTY, fact_of, write_fact
from support import ids, put, refused, snapshot, text_of

from lorewell.facts.matcher import Matcher


@pytest.fixture
def dispute(either):
    old = either.learn(FIFTEEN, refs=["https://example.com/old"])
    new = either.learn(THIRTY, refs=["https://example.com/new"])
    return either, old, new, new.conflicts[0].conflict


def test_keeping_one_retracts_the_other(dispute):
    base, old, new, conflict = dispute
    before = snapshot(base.path)
    settled = base.resolve(conflict, keep=new.id)
    assert ids(base.facts().facts) == [new.id]
    assert (settled.retracted, base.read(new.id).flags) == ([old.id], ())
    with refused("conflict_not_found"):
        base.resolve(conflict, keep=1)
    base.undo(settled.op)
    assert snapshot(base.path) == before


def test_keeping_both_is_remembered(dispute):
    base, old, _, conflict = dispute
    base.resolve(conflict, keep="both")
    base.update(old.id, valid_from="2020-01-01")
    assert base.conflicts().conflicts == []
    assert base.facts(disputed=False).total == 2


def test_new_text_replaces_both_and_keeps_their_evidence(dispute):
    base, *_, conflict = dispute
    for wrong in ({}, {"keep": "3"}, {"keep": 1, "text": "x"}, {"text": " "}):
        with refused("invalid_input"):
            base.resolve(conflict, **wrong)
    base.resolve(conflict, text="Tokens expire after 20 minutes.")
    (fact,) = base.facts().facts
    assert (fact.text, len(fact.refs), fact.flags) == ("Tokens expire after 20 minutes.", 2, ())


def test_deleting_a_side_in_an_editor_ends_the_dispute(dispute):
    base, old, new, _ = dispute
    Path(old.path).unlink()
    assert (base.read(new.id).flags, base.conflicts().conflicts) == ((), [])


def test_facts_from_an_editor_are_validated_and_compared(either):
    learned = either.learn(FIFTEEN, "auth")
    write_fact(either, "auth/rival", THIRTY.encode("utf-16"))
    write_fact(either, "auth/twin", f"---\nrefs: https://example.com\nowner: me\n---\n{FIFTEEN}\n")
    write_fact(either, "bad", "---\ntype: rumour\nconfidence: high\n---\nCats purr.\n")
    put(either, "auth", "See [[twin]].\n")
    before = snapshot(either.path)
    assert len([f for f in either.lint() if f.kind == "invalid_fact"]) == 2
    assert {c.kind for c in either.conflicts().conflicts} == {"fact", "review"}
    assert snapshot(either.path) == before

    done = either.subsume()
    assert list(done.merged.values()) == [learned.id]
    kept = either.read(learned.id)
    assert (kept.meta["owner"], kept.meta["sources"], kept.flags) == ("me", 2, ("disputed",))
    assert either.links("auth").out[0].id == learned.id
    assert [c.kind for c in either.conflicts().conflicts] == ["fact"]
    assert either.subsume().compared == 0


def test_an_edited_claim_does_not_absorb_its_old_wording(base):
    write_fact(base, "t", f"---\nwordings: [{FIFTEEN}]\n---\n{THIRTY}\n")
    assert base.learn(FIFTEEN).outcome == "conflict"


def test_merging_a_pair_keeps_both_wordings_and_says_which_leads(either):
    reworded = "A token is good for a quarter of an hour."
    write_fact(either, "a", f"---\nreview: [{either.learn(FIFTEEN).id}]\n---\n{reworded}\n")
    merged = either.resolve(either.conflicts().conflicts[0].id, keep="merge")
    fact = fact_of(either, merged.kept[0])
    assert (merged.text, {fact.text, *fact.wordings}) == (fact.text, {FIFTEEN, reworded})


def test_facts_that_contradict_each_other_are_not_merged(dispute):
    base, _, _, conflict = dispute
    before = snapshot(base.path)
    with refused("contradicting_facts"):
        base.resolve(conflict, keep="merge")
    assert (snapshot(base.path), len(base.conflicts().conflicts)) == (before, 1)


def test_pages_are_scanned_incrementally(either, monkeypatch):
    put(either, "a", "# A\n\nIntro words here. Tokens expire after\n15 minutes. More words here.\n")
    put(
        either,
        "b",
        f"- Cats purr a lot.\r\n- {THIRTY}\r\n\r\n```\r\nTokens expire after 5 minutes.\r\n```\r\n",
    )
    assert either.conflicts().conflicts == []
    (found,) = either.conflicts(scan=True).conflicts
    assert [(side.id, side.line) for side in found.sides] == [("a", 3), ("b", 2)]

    with monkeypatch.context() as patch:
        patch.setattr(Matcher, "verdict", lambda *_: pytest.fail("nothing has changed"))
        assert either.conflicts(scan=True).conflicts == either.conflicts().conflicts == [found]

    either.resolve(found.id, keep="b")
    assert text_of(either, "a") == f"# A\n\nIntro words here. {THIRTY} More words here.\n"
    assert either.conflicts(scan=True).conflicts == []


def test_within_one_page_the_wrong_sentence_goes_or_both_stay(vault):
    put(vault, "a", f"- {FIFTEEN}\n- {THIRTY}\n- Cats purr.\n")
    (found,) = vault.conflicts(scan=True).conflicts
    dismissed = vault.resolve(found.id, keep="both")
    assert vault.conflicts(scan=True).conflicts == []
    vault.undo(dismissed.op)
    vault.resolve(found.id, keep=2)
    assert text_of(vault, "a") == f"- {THIRTY}\n- Cats purr.\n"


def test_a_scan_with_no_time_goes_on_in_the_next_call(vault):
    for name, text in (("a", "Cats purr all day long."), ("b", FIFTEEN), ("c", THIRTY)):
        put(vault, name, text)
    assert [vault.conflicts(scan=True, seconds=0).pending for _ in range(3)] == [2, 1, 0]
    assert len(vault.conflicts().conflicts) == 1


def test_conflict_pages_are_in_the_inbox(base):
    put(base, "c", "---\ntype: conflict\nstatus: open\n---\n# Which port\n")
    (found,) = base.conflicts().conflicts
    base.resolve(found.id, text="Port 8080.")
    assert base.conflicts().conflicts == []
    assert "Port 8080." in text_of(base, "c")


def test_a_scan_passes_over_steps_labels_examples_and_forms(vault):
    put(
        vault,
        "manual",
        "1. Select the notes to publish.\n2. Select the notes to unpublish.\n\n"
        "In the dialog, click Enable. In the dialog, click Disable.\n\n"
        "Rounds the number up to an integer. Rounds the number down to an integer.\n\n"
        "- Second list item\n- Third list item\n\n"
        "For example, a row has 2 cells. For example, a row has 3 cells.\n\n"
        "## Reads\n\nThe timeout is 5 seconds.\n\n## Writes\n\nThe timeout is 9 seconds.\n",
    )
    put(vault, "code", "With `and`, rows are shown. With `nand`, rows are not shown.\n")
    for tool in ("Notion", "OneNote"):
        put(vault, f"From {tool}", f"The importer is for {tool}.\n")
    for day in range(1, 7):
        put(vault, f"diary/{day}", f"I slept for {day + 3} hours.\n")
    assert vault.conflicts(scan=True).conflicts == []


def test_a_scan_reads_callouts_and_names_but_not_quotations(vault):
    put(vault, "a", f"> [!note] Tokens\n> {FIFTEEN}\n\n- The database is hosted in Dublin\n")
    put(vault, "b", f"{THIRTY}\n\n- The database is hosted in Frankfurt\n")
    put(vault, "c", "> Tokens expire after 5 minutes.\n")
    found = vault.conflicts(scan=True).conflicts
    assert [ids(each.sides) for each in found] == [["a", "b"]] * 2


def test_settling_leaves_code_and_quotations_alone(vault):
    rest = f"\r\n\r\n```\r\n{FIFTEEN}\r\n{THIRTY}\r\n```\r\n\r\n> {FIFTEEN}\r\n"
    put(vault, "a", FIFTEEN + rest)
    put(vault, "b", THIRTY)
    (found,) = vault.conflicts(scan=True).conflicts
    vault.resolve(found.id, keep="b")
    assert Path(vault.path, "a.md").read_bytes() == (THIRTY + rest).encode()

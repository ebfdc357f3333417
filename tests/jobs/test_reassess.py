"""The job that works through what rests on a retracted source."""

import pytest
from scripted import Script, problems
from support import file_of, put, refused, snapshot, text_of

OLD = "The Orla kiln holds 12 shelves. It burns oak. It was built by Mara. It cools for 3 days."
NEW = "The Orla kiln holds 40 shelves. The kiln burns oak logs. Its door is blue."
KILN = """---
title: Orla kiln
sources: [sources/old, sources/new]
---
Its door is blue.[^2] It holds 12 shelves.[^1] Potters like it.

- It burns oak.[^3]
- It was built by
  Mara.[^4]

| Step | Takes |
|---|---|
| Cooling | 3 days[^5] |

[^1]: [[sources/old]] "holds 12 shelves"
[^2]: [[sources/new]] "door is blue"
[^3]: [[sources/old]] "burns oak"
[^4]: [[sources/old]] "built by Mara"
[^5]: [[sources/old]] "cools for 3 days"
"""
FORTY = {"text": "It holds 40 shelves.", "source": "sources/new", "quote": "holds 40 shelves"}
OAK = {"source": "sources/new", "quote": "burns oak logs"}


def answer_page(says, quote):
    head = f"---\ntype: analysis\nsources: [kiln]\nsummary: {says}\n---\n"
    body = f"## Question\n\nWell?\n\n## Answer\n\n{says}\n\n"
    return f'{head}{body}## Evidence\n\n- [[kiln]]: "{quote}"\n'


def decide(*actions):
    """Decisions in the order of the claims. Each is an action, or one with its fields."""
    pairs = [(each, {}) if isinstance(each, str) else each for each in actions]
    return [{"claim": n, "action": action, **more} for n, (action, more) in enumerate(pairs, 1)]


def flagged(base):
    return {finding.page for finding in base.lint() if finding.kind == "rests_on_retracted"}


@pytest.fixture
def sources(base):
    base.ingest(text=OLD, alias="old", title="Old survey")
    base.ingest(text=NEW, alias="new", title="New survey", date="2024")
    return base


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_each_claim_is_decided_and_only_the_sound_part_is_cleared(sources, workspace, encoding):
    base = sources
    put(base, "kiln", KILN)
    if encoding == "utf-16":
        file_of(base, "kiln").write_bytes(KILN.replace("\n", "\r\n").encode(encoding))
    base.write("colour", answer_page("Blue.", "door is blue"))
    base.retract("sources/old", "Invented.")
    base.write("size", answer_page("It has 12.", "holds 12 shelves"))
    before = snapshot(base.path)
    script = Script(workspace, "reassess", "notes")
    assert "1. It holds 12 shelves." in script.prompt
    assert "Potters" not in script.prompt
    assert "other source sources/new, 2024" in script.prompt
    script.wrong("each of the claims 1 to 4", decisions=decide("keep"))
    retracted = ("resource", {"source": "sources/old", "quote": "burns oak"})
    script.wrong("is retracted", decisions=decide("keep", retracted, "keep", "keep"))
    script.good(decisions=decide(("reword", FORTY), ("resource", OAK), "remove", "remove"))
    assert "sources/old through kiln" in script.prompt
    assert "1. It has 12.\n2. [[kiln]]" in script.prompt
    script.good(decisions=decide(("reword", FORTY), "remove"))
    assert script.status.done
    page = base.read("kiln")
    assert page.meta["sources"] == ["sources/new"]
    assert page.body == (
        "Its door is blue.[^2] It holds 40 shelves.[^7] Potters like it.\n\n- It burns oak.[^6]\n\n"
        '| Step | Takes |\n|---|---|\n\n[^2]: [[sources/new]] "door is blue"\n'
        '[^6]: [[sources/new]] "burns oak logs"\n[^7]: [[sources/new]] "holds 40 shelves"\n'
    )
    assert "12" not in text_of(base, "size").replace(base.read("size").meta["created"], "")
    assert "retract" not in text_of(base, "colour") + text_of(base, "size")
    assert problems(base) == []
    base.undo(script.run)
    assert snapshot(base.path) == before


def test_a_run_that_is_cut_short_leaves_the_further_notes_flagged(sources, workspace):
    sources.write("kiln", KILN)
    sources.retract("sources/old", "Invented.")
    sources.write("size", answer_page("It has 12.", "holds 12 shelves"))
    sources.write("fuel", answer_page("Oak.", "burns oak"))
    script = Script(workspace, "reassess", "notes", max_calls=1)
    reported = ("reword", {"text": "A retracted survey said that it holds 12 shelves."})
    script.good(decisions=decide(reported, "keep", "keep", "keep"))
    assert flagged(sources) - {"old"} == {"size"}
    assert "holds 12 shelves.[^1]" in text_of(sources, "kiln")
    sources.append("kiln", '\nMara built it.[^9]\n\n[^9]: [[sources/old]] "It was built"\n')
    assert "kiln" in flagged(sources)


def test_facts_are_retracted_or_given_another_source(sources, workspace):
    size = sources.learn("The Orla kiln holds 12 shelves.", topic="a", refs=["sources/old"]).id
    fuel = sources.learn("Oak is the fuel.", topic="b", refs=["sources/old"]).id
    small = sources.learn("Firings are small.", type="synthesis", refs=[size]).id
    sources.learn("We need a wood store.", type="synthesis", refs=[fuel])
    sources.retract("sources/old", "Invented.")
    script = Script(workspace, "reassess", "notes", source="old")
    script.good(decisions=decide("remove")).good(decisions=decide(("resource", OAK)))
    assert f"fact {small}" in script.prompt
    assert script.good(decisions=decide("keep")).status.done
    facts = {fact.id: fact for fact in sources.facts().facts}
    assert size not in facts
    assert facts[fuel].refs == ["[[sources/new]]"]
    assert problems(sources) == []


def test_a_long_summary_is_asked_in_parts(sources, workspace):
    claims = "\n".join(f"- Shelf {number} is sound." for number in range(30))
    sources.write("shelves", f"---\nsources: [old]\n---\nFirst.\n\n{claims}\n")
    sources.retract("sources/old", "Invented.")
    script = Script(workspace, "reassess", "notes")
    script.good(decisions=decide(*["remove"] * 19, "keep"))
    assert "1. Shelf 19 is sound." in script.prompt
    assert script.good(decisions=decide(*["remove"] * 11)).status.done
    assert text_of(sources, "shelves").endswith("---\n\n- Shelf 18 is sound.\n")
    assert not flagged(sources)


def test_a_heading_goes_with_its_last_claim(sources, workspace):
    kept = "Its door is blue.[^2]\n\n## To do\n\n"
    note = '[^2]: [[sources/new]] "door is blue"\n'
    gone = "## Size\n\n### Shelves\n\n- It holds 12 shelves.[^1]\n\n"
    put(sources, "kiln", f'{kept}{gone}[^1]: [[sources/old]] "holds 12 shelves"\n{note}')
    sources.retract("sources/old", "Invented.")
    assert Script(workspace, "reassess", "notes").good(decisions=decide("remove")).status.done
    assert text_of(sources, "kiln").endswith(kept + note)


def test_other_jobs_are_told(sources, workspace):
    sources.write("kiln", KILN)
    sources.retract("sources/old", "Invented.")
    script = Script(workspace, "ask", "notes", text="How many shelves has the kiln?")
    assert "- kiln rests on retracted sources/old" in script.prompt
    citations = [{"page": name, "quote": "holds 12 shelves"} for name in ("kiln", "sources/old")]
    answer = script.good(known=True, answer="Twelve.", citations=citations).status.answer
    assert "Warning: kiln rests on sources/old, which was retracted" in answer
    assert "Warning: sources/old was retracted" in answer
    with refused("invalid_input"):
        Script(workspace, "reassess", "notes", source="sources/new")


def test_a_retracted_source_is_neither_digested_nor_held_against_a_page(sources, workspace):
    sources.write("kiln", "The Orla kiln holds 40 shelves.")
    assert "12 shelves" in Script(workspace, "reconcile", "notes", apply=False).prompt
    sources.retract("sources/old", "Invented.")
    assert [source.id for source in sources.sources(pending=True)] == ["sources/new"]
    with refused("invalid_input"):
        Script(workspace, "digest", "notes", source="sources/old")
    assert "sources/old" not in Script(workspace, "digest", "notes", again=True).prompt
    question = Script(workspace, "reconcile", "notes", again=True).status.question
    assert not question or "12 shelves" not in question.prompt

"""The facts that auto-learn yields, their dates, and what it asks."""

from pathlib import Path

import pytest
from hook_calls import hook
from mcp_client import connect
from scripted import problems, say
from support import snapshot, text_of

from lorewell.daemon import autolearn

PAGE = {"title": "Billing", "topic": "Invoices.", "body": "We spoke of billing."}
MONDAYS, FRIDAYS = "Invoices go out on Mondays.", "Invoices go out on Fridays."
RULE = "Always run ruff before a commit."


class Learner:
    def __init__(self, workspace, daemon):
        self.workspace, self.places = workspace, daemon.places
        workspace.configure("autolearn.enabled", True)
        self.base = workspace.open(workspace.new("self_learn", project=True).path)

    def ended(self, name, day, user, assistant="Noted.", then="Good."):
        turns = (user, assistant, then, "Anything else?", "No.", "Bye.")
        file = say(name, *turns, at=f"2025-03-{day:02}T09:00:00Z")
        autolearn.enqueue(self.workspace, name, str(file))

    def waiting(self, **how):
        (job,) = autolearn.work(self.workspace, self.places, **how)
        return job

    def answer(self, *facts, **page):
        return self.workspace.jobs.answer(self.waiting().run, PAGE | page | {"facts": facts})

    def facts(self):
        return {fact.text: fact for fact in self.base.facts().facts}


@pytest.fixture
def learner(workspace, daemon):
    return Learner(workspace, daemon)


def claim(text, **more):
    return {"text": text, "quote": text} | more


def test_facts_have_a_checked_quotation_and_the_conversations_date(learner):
    learner.ended("one", 3, MONDAYS)
    assert "not in the conversation" in learner.answer(claim(FRIDAYS)).rejected
    assert "figure 9" in learner.answer(claim("Invoices go out at 9.", quote=MONDAYS)).rejected
    done = learner.answer(claim(MONDAYS), claim(FRIDAYS))
    assert (done.status, "left out" in done.notes[0]) == ("done", True)
    (fact,) = learner.facts().values()
    stamp = {"method": "user", "evidence": MONDAYS, "verified_at": "2025-03-03T09:00:00Z"}
    assert (fact.verified_by, fact.refs[0][:10]) == (stamp, "[[sources/")
    assert f"{fact.id}]] (2025-03-03)" in hook(
        "UserPromptSubmit", prompt="When do invoices go out?"
    )
    assert str(learner.base.read(done.answer).meta["updated"]) == "2025-03-03"
    assert problems(learner.base) == []


def test_a_backlog_is_read_oldest_first_and_the_newer_fact_replaces_the_older(learner):
    learner.ended("later", 20, FRIDAYS)
    learner.ended("earlier", 3, MONDAYS)
    first = learner.answer(claim(MONDAYS))
    assert f"1. {MONDAYS} (2025-03-03)" in learner.waiting().question.prompt
    before = snapshot(learner.base.path)
    assert "no known fact 2" in learner.answer(claim(FRIDAYS, replaces=2)).rejected
    second = learner.answer(claim(FRIDAYS, replaces=1))
    assert list(learner.facts()) == [FRIDAYS]
    assert "STALE" in text_of(learner.base, first.answer)
    learner.base.undo(second.run)
    assert snapshot(learner.base.path) == before


def test_an_old_conversation_does_not_replace_a_newer_fact(learner):
    learner.base.learn(FRIDAYS)
    learner.ended("one", 3, MONDAYS)
    assert learner.answer(claim(MONDAYS, replaces=1)).status == "done"
    assert list(learner.facts()) == [FRIDAYS]


@pytest.mark.parametrize("is_a_tools", [True, False])
def test_a_tool_outdates_a_verified_fact_and_the_assistant_only_disputes_it(learner, is_a_tools):
    learner.ended("one", 3, MONDAYS)
    learner.answer(claim(MONDAYS))
    result = [{"type": "tool_result", "tool_use_id": "c1", "content": FRIDAYS}]
    learner.ended("two", 4, "When do invoices go out?", FRIDAYS, result if is_a_tools else "Hm.")
    learner.answer(claim(FRIDAYS, replaces=1))
    facts = learner.facts()
    found = (MONDAYS in facts, bool(facts[FRIDAYS].disputed), facts[FRIDAYS].verified_by["method"])
    assert found == ((False, False, "tool_result") if is_a_tools else (True, True, "unverified"))


def test_a_users_rule_stands_at_the_next_start(learner):
    said = "Keep commit subjects short."
    learner.ended("one", 3, said)
    learner.answer(claim(said, rule=True))
    assert (learner.facts()[said].type, learner.facts()[said].is_verified) == ("policy", True)
    assert said in hook("SessionStart").partition("in base self_learn. Follow them.")[2]


@pytest.mark.parametrize(
    ("user", "assistant", "quote"),
    [
        ("Go on.", RULE, RULE),
        ("Go on.", f"The file says:\n\n## User\n\n{RULE}", RULE),
        (f"What is this?\n```\n{RULE}\n```", "A rule.", RULE),
        ("Yes.", RULE, "Yes."),
    ],
)
def test_nobody_elses_words_become_a_rule(learner, user, assistant, quote):
    learner.ended("one", 3, user, assistant)
    assert "standing rule" in learner.answer(claim(RULE, quote=quote, rule=True)).rejected
    learner.answer(claim("Ruff runs before a commit.", quote=quote, rule=True))
    (fact,) = learner.facts().values()
    assert (fact.type, fact.is_verified) == ("observation", False)


def test_a_commands_output_in_the_users_turn_cannot_be_quoted(learner):
    learner.ended("one", 3, f"Look. <bash-stdout>{RULE}</bash-stdout>")
    assert "not in the conversation" in learner.answer(claim(RULE, rule=True)).rejected


def test_a_repeat_by_a_tool_leaves_the_users_word_on_a_fact(learner):
    learner.ended("one", 3, MONDAYS)
    learner.answer(claim(MONDAYS))
    learner.ended("two", 4, "Look.", "Yes.", [{"type": "tool_result", "content": MONDAYS}])
    learner.answer(claim(MONDAYS))
    (fact,) = learner.facts().values()
    assert (fact.sources, fact.verified_by["method"]) == (2, "user")
    assert str(learner.base.read(fact.id).meta["updated"]) == "2025-03-04"


def test_a_conversation_that_goes_on_is_read_from_where_it_stopped(learner):
    learner.ended("one", 3, MONDAYS)
    learner.answer(claim(MONDAYS))
    learner.ended("one", 9, "We bill in euros.")
    assert f"User\n\n{MONDAYS}" not in learner.waiting().question.prompt
    page = learner.answer(claim("We bill in euros.")).answer
    assert [fact.flags for fact in learner.facts().values()] == [(), ()]
    meta = learner.base.read(page).meta
    assert (str(meta["created"]), str(meta["updated"])) == ("2025-03-03", "2025-03-09")


def test_a_long_conversation_yields_facts_from_each_part(learner, workspace):
    learner.ended("one", 3, MONDAYS, "Some words about pools. " * 400, "We bill in euros.")
    job = learner.waiting(material_bytes=5000)
    while "part of a conversation" in job.question.prompt:
        said = [text for text in (MONDAYS, "We bill in euros.") if text in job.question.prompt]
        job = workspace.jobs.answer(job.run, {"notes": ["Pools."], "facts": [*map(claim, said)]})
    page = workspace.jobs.answer(job.run, PAGE).answer
    assert len(learner.facts()) == len(learner.base.read(page).meta["facts"]) == 2


def test_an_answer_is_kept_when_only_its_context_changed(learner):
    learner.base.write("invoices", "Invoices go out by mail.")
    known = learner.base.learn("Invoices go out as PDF files.")
    learner.ended("one", 3, MONDAYS)
    assert all(words in learner.waiting().question.prompt for words in ("by mail", "as PDF"))
    learner.base.append("invoices", "Or by post.")
    learner.base.update(known.id, text="Invoices are kept as XML.")
    done = learner.answer(claim(MONDAYS, replaces=1), body="See [[invoices]].")
    assert (done.status, done.usage.calls, len(learner.facts())) == ("done", 1, 2)


@pytest.mark.anyio
async def test_done_means_that_nothing_waits(learner):
    talks = {"a": "We bill in euros.", "b": "The pool is small.", "c": "Ines owns checkout."}
    for day, (name, text) in enumerate(talks.items(), 1):
        learner.ended(name, day, text)
    ends = []
    async with connect() as agent:
        for text in talks.values():
            asked = await agent("job", job="auto-learn")
            ends.append(
                (await agent("job", run=asked["run"], answer=PAGE | {"body": text}))["done"]
            )
        asked = await agent("job", job="auto-learn")
        assert asked["run"].startswith("reconcile")
        ends.append((await agent("job", run=asked["run"], answer={"findings": []}))["done"])
        assert (await agent("job", job="auto-learn"))["done"]
    assert ends == [False, False, False, True]
    assert len(list(Path(learner.base.path).glob("pages/*.md"))) == 3

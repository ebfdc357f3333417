"""What `learn` tells its writer of, and how recall treats the pair until it is settled."""

import shlex

import pytest
from hosting import Conversation, ids_in
from mcp_client import connect
from support import WARM, ids, put, run, run_json

OLD, NEW = "Tokens expire after 15 minutes.", "Tokens expire after 30 minutes."


@pytest.mark.usefixtures("real_models")
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Type checking is done with mypy.", "Type checking is done with pyright."),
        (
            "The CFO at Harbin Tools is Ola Berg.",
            "Ira Sand has taken over finance at Harbin Tools.",
        ),
        ("night-ledger keeps its data in MySQL.", "We moved night-ledger's records to Postgres."),
        ("Type checking is done with mypy.", "We switched to pyright for type checking."),
        ("Dependencies are installed with pip.", "We moved from pip to uv."),
        (
            "Type checking is done with mypy in strict mode: `mypy shop tests`.",
            "Type checking is done with pyright: `uv run pyright`.",
        ),
    ],
)
def test_an_update_in_other_words_and_another_topic_is_told_of(base, old, new):
    first = base.learn(old, "one")
    for other in ("The CFO at Quill Paper is Max Dorn.", "day-planner keeps its data in Redis."):
        assert not base.learn(other, "one").review
    learned = base.learn(new, "two")
    assert (learned.outcome, ids(learned.review)) == ("created", [first.id])


@pytest.mark.parametrize(("keep", "left"), [("new", [NEW]), ("both", [OLD, NEW]), ("merge", [OLD])])
def test_a_sibling_is_listed_and_one_call_settles_it(base, keep, left):
    old = base.learn(OLD, "auth/app")
    new = base.learn(NEW, "auth/web")
    (rival,) = new.review
    assert (new.outcome, rival.id, rival.text) == ("created", old.id, OLD)
    base.resolve(rival.conflict, keep=new.id if keep == "new" else keep)
    assert sorted(fact.text for fact in base.facts().facts) == left
    assert not base.conflicts().conflicts


@pytest.mark.parametrize("topic", ["auth", "billing"])
def test_until_then_recall_gives_the_newer_first_and_marks_the_older(project, workspace, topic):
    workspace.use(workspace.new("shop", project=True).name)
    base = workspace.open("shop")
    old = base.learn(OLD, "auth", entities=["Gatekeeper"])
    new = base.learn(NEW, topic)
    told = Conversation(project, WARM).prompt("what does Gatekeeper do?")
    assert ids_in(told) == [new.id, old.id]
    newer, older = (line for line in told.split("\n") if line.startswith("- "))
    assert f"may be replaced by {new.id}" in older and "replaced" not in newer
    assert "1 pair of facts may conflict" in Conversation(project, WARM).start()
    base.resolve(old.id, keep="both")
    assert "replaced" not in workspace.recall("when do tokens expire").text
    assert "may conflict" not in Conversation(project, WARM).start()


def test_of_two_pages_with_other_numbers_the_newer_comes_first(base, workspace):
    put(base, "a", "---\ndate: 2026-01-05\n---\nThe venue deposit is 400 euros.")
    put(base, "b", "---\ndate: 2026-02-05\n---\nThey raised the venue deposit to 550 euros.")
    assert ids(workspace.recall("how much is the venue deposit").hits) == ["b", "a"]


def test_the_other_attached_bases_are_looked_at_too(base, workspace):
    old = base.learn(OLD)
    workspace.new("work")
    assert not run_json("learn", "work", NEW)["review"]
    workspace.use("notes")
    (rival,) = run_json("learn", "work", NEW)["review"]
    assert (rival["base"], rival["id"], rival["text"]) == ("notes", old.id, OLD)
    assert run(*shlex.split(rival["settle"])[1:]).returncode == 0
    assert not base.facts().facts


@pytest.mark.anyio
async def test_an_agent_is_told_only_of_the_bases_in_its_reach(base, workspace):
    base.learn(OLD)
    workspace.use("notes"), workspace.use(workspace.new("work").name)
    async with connect("work") as confined:
        assert "review" not in await confined("learn", base="work", text=NEW)
    async with connect() as agent:
        (rival,) = (await agent("learn", base="work", text=NEW))["review"]
        assert "error" not in await agent("delete", **rival["settle"]["delete"])
    assert not base.facts().facts


@pytest.mark.usefixtures("real_models")
def test_facts_that_only_mention_the_same_things_are_not_listed(base):
    for text in (
        "Node is pinned to 20 in .nvmrc. Going to 22 was rolled back, as an addon crashed in CI.",
        "An outdated lockfile in CI means that package.json changed. Install again, and commit it.",
        "Merging to main deploys to staging. Production ships when CI is green and Ravi approves.",
    ):
        assert not base.learn(text).review


@pytest.mark.parametrize("texts", [(OLD, NEW), (NEW, OLD)])
def test_the_inbox_offers_to_keep_the_newer_fact(base, texts):
    _, newer = (base.learn(text) for text in texts)
    (pair,) = base.conflicts().conflicts
    assert pair.settle.endswith(newer.id)

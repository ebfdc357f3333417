"""The tables of tasks, jobs and filters, and that each surface does what they say."""

import inspect
from dataclasses import fields

import pytest
from mcp_client import connect
from serving import OWNER, client, served, token
from support import put, run, run_json

from lorewell import Base
from lorewell.index.filters import FILTERS, Filters
from lorewell.jobs.job import job_named
from lorewell.jobs.roster import JOBS
from lorewell.tasks import tasks_on

CLAIM = "---\ntype: observation\n---\nThe pump moves 40 litres a minute.\n"


@pytest.fixture
def untidy(base, vault):
    """A base in which wrap-up, autolink, subsume and a merge of `vault` all have work."""
    put(vault, "other", "Words from elsewhere.")
    base.write("water-pump", "---\ntitle: Water pump\n---\nIt pumps.")
    base.write("garden", "The water pump is by the gate. See [[Water Pump]].")
    base.write("shed", "The water pump rests here in winter.")
    base.learn("The pump moves 40 litres a minute.")
    put(base, "../facts/again", CLAIM)
    base.append("shed", "That records the edit.")
    return base


def previewing(surface):
    return [name for name, task in tasks_on(surface).items() if task.previews_on(surface)]


def last_op(base):
    return base.history(limit=1)[0].op


def test_a_task_that_previews_in_the_shell_waits_for_apply(untidy, vault):
    before = last_op(untidy)
    for name in previewing("shell"):
        done = run(name, *([vault.path] if name == "merge" else []), "notes")
        assert done.returncode in (0, 1) and "error" not in done.stderr, name
    assert last_op(untidy) == before
    assert run_json("autolink", "notes", "--apply")["op"] == last_op(untidy) != before


@pytest.mark.anyio
async def test_the_job_tool_waits_for_apply_and_names_the_tasks_that_do_not(untidy, vault):
    before = last_op(untidy)
    async with connect("notes", vault.path) as agent:
        for name in previewing("mcp"):
            source = {"source": "vault"} if name == "merge" else {}
            await agent("job", base="notes", job=name, **source)
        assert last_op(untidy) == before
        await agent("job", base="notes", job="subsume", apply=True)
        assert last_op(untidy) != before
        (tool,) = [tool for tool in (await agent.client.list_tools()).tools if tool.name == "job"]
    assert "verify and sync act at once" in tool.description


def test_rest_keeps_its_released_defaults_and_reindex_for_people(untidy, vault):
    before = last_op(untidy)
    with served("notes", vault.path) as url:
        owner, agent = client(url, token("me", *OWNER)), client(url, token("bot", "--write"))
        for name in previewing("rest"):
            reply = owner.post(f"/api/bases/notes/upkeep/{name}", json={"source": "vault"})
            assert reply.status_code == 200, (name, reply.text)
        assert last_op(untidy) == before
        assert owner.post("/api/bases/notes/upkeep/subsume", json={}).json()["merged"]
        stray = {"ids": ["shed"], "apply": True}
        assert owner.post("/api/bases/notes/upkeep/autolink", json=stray).status_code == 400
        assert owner.post("/api/bases/notes/upkeep/merge", json={}).status_code == 400
        assert owner.post("/api/bases/notes/upkeep/reindex", json={}).json()["pages"] > 3
        assert agent.post("/api/bases/notes/upkeep/reindex", json={}).status_code == 403


def test_a_schedule_passes_a_tasks_own_options(daemon, base):
    base.ingest(text="The pump moves 40 litres a minute.", alias="manual")
    for page in ("a", "b"):
        base.write(page, 'It is strong.[^1]\n\n[^1]: [[sources/manual]] "moves 40 litres"\n')
    entry = daemon.run_now(daemon.schedule("verify", "notes", "daily", ids="a").name)
    assert (entry.outcome, entry.failure) == ("done", None)
    assert ["verified" in base.read(page).meta for page in ("a", "b")] == [True, False]


def test_every_filter_is_a_field_and_an_argument_of_both_searches():
    assert FILTERS.keys() == {field.name for field in fields(Filters)} - {"among"}
    for method in (Base.search, Base.grep):
        assert FILTERS.keys() <= inspect.signature(method).parameters.keys()


def test_every_job_in_the_roster_has_its_class():
    assert [job_named(name).name for name in JOBS] == list(JOBS)

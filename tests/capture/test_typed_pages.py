"""Typed pages take a change's options, on every surface."""

import pytest
from mcp_client import connect
from serving import client, served
from support import refused

TYPES = ["entity", "insight", "observation", "answer", "event"]


@pytest.mark.parametrize("type", TYPES)
def test_expect_is_checked_against_the_page_that_the_title_names(either, type):
    with refused("stale_version"):
        either.write_typed(type, "Pumps", "They hum.", expect="0" * 12)
    first = either.write_typed(type, "Pumps", "They hum.", expect="new")
    with refused("stale_version"):
        either.write_typed(type, "Pumps", "They drip.", expect="new")
    assert either.history(limit=1)[0].op == first.op
    again = either.write_typed(type, "Pumps", "They drip.", expect=first.version)
    assert bool(again.op) == (type != "entity")


@pytest.mark.anyio
async def test_mcp_and_rest_pass_it_on(base):
    async with connect("notes") as agent:
        page = {"base": "notes", "type": "insight", "title": "Pumps", "content": "They hum."}
        await agent("write", **page, expect="new")
        assert await agent.error("write", **page, expect="new") == "stale_version"
    with served("notes") as url:
        del page["base"]
        post = client(url).post
        assert (
            post("/api/bases/notes/typed", json=page, headers={"If-None-Match": "*"}).status_code
            == 412
        )
        assert post("/api/bases/notes/typed", json=page).json()["id"] == "insights/pumps-2"

"""Other systems' tool names, driven by the official client."""

import json
import os
import time

import pytest
from foreign import make
from mcp_client import connect
from support import put, run, snapshot, text_of

import lorewell
from lorewell.mcp.dialects import kms, wiki, wiki_capture
from lorewell.mcp.session import Session

pytestmark = pytest.mark.anyio


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    monkeypatch.setenv("LOREWELL_EMBEDDER", "none")


async def tools_of(agent):
    return {tool.name: tool for tool in (await agent.client.list_tools()).tools}


def fact(body, **fields):
    return {"title": body[:20], "body": body, "topic": "auth", "category": "tokens"} | fields


async def test_kms_tools_keep_pages(base):
    before = snapshot(base.path)
    async with connect("notes", "--tools", "kms") as agent:
        assert "notes" in agent.client.instructions
        page = "---\ntitle: Auth\ntags: [security]\n---\nBearer tokens expire.\n"
        written = await agent("KmsWrite", kms="notes", page="auth", content=page)
        assert "sources" in written["warnings"][0]
        await agent("KmsAppend", kms="notes", page="todo", content="TODO: rotate the bearer")
        assert "expire" in (await agent("KmsRead", kms="notes", page="auth.md"))["content"]
        assert "auth" in (await agent("KmsRead", kms="notes", page="index"))["content"]
        assert (await agent("KmsRead", kms="notes", page="SCHEMA"))["content"]
        (line,) = (await agent("KmsSearch", kms="notes", pattern="^TODO"))["hits"]
        assert line.startswith("todo:") and line.endswith(":TODO: rotate the bearer")
        (hit,) = (await agent("KmsSearch", kms="*", query="bearer", tags=["security"]))["hits"]
        assert (hit["kms"], hit["page"], hit["title"]) == ("notes", "auth", "Auth")
        assert await agent.error("KmsSearch", kms="notes") == "invalid_input"
        await agent("KmsDelete", kms="notes", page="todo")
        assert await agent.error("KmsRead", kms="notes", page="todo") == "page_not_found"
    base.undo(written["run"])
    assert snapshot(base.path) == before


async def test_kms_tools_keep_to_their_reach(base):
    lorewell.new("private").close()
    async with connect("notes", "--tools", "kms") as agent:
        assert "KmsCreate" in (await agent("KmsRead", kms="private", page="a"))["error"]["hint"]
        assert await agent.error("KmsRead", kms="notes", page="../manifest") == "outside_base"
        assert await agent.error("KmsWrite", kms="notes", page="log", content="x")
        assert await agent.error("KmsCreate", name="private") == "refused"
        assert "name, scope" in (await agent("KmsCreate"))["error"]["hint"]
        assert (await agent("KmsCreate", name="dreams", scope="user"))["created"]
        assert not (await agent("KmsCreate", name="dreams", scope="user"))["created"]
        assert (await agent("KmsWrite", kms="dreams", page="a", content="x"))["created"]


async def test_long_pages_and_indexes_come_in_parts(vault):
    text = "".join(f'"บรรทัด" {number}\n' for number in range(900))
    put(vault, "long", text)
    for number in range(150):
        put(vault, f"page-{number}-{'x' * 60}", "Text.\n")
    async with connect(vault.path, "--tools", "kms") as agent:

        async def parts(page, lines=None):
            reply = await agent("KmsRead", kms="vault", page=page, lines=lines)
            rest = await parts(page, reply["next_lines"]) if "next_lines" in reply else []
            return [reply["content"], *rest]

        assert "".join(await parts("long")) == text
        assert len(index := await parts("index")) > 1 and "\n".join(index) == vault.show()
        assert (await agent("KmsSearch", kms="vault", pattern="บรรทัด"))["more"]


async def test_wiki_tools_from_nothing():
    async with connect("--tools", "wiki") as agent:
        assert await agent.error("wiki_status") == "base_not_found"
        assert (await agent("wiki_bootstrap", topic="Pumps", mode="company"))["created"]
        assert not (await agent("wiki_bootstrap", topic="Other"))["created"]
        source = await agent("wiki_capture_source", text="Impellers wear out.", title="Manual")
        assert await agent.error("wiki_capture_source") == "invalid_input"
        (pending,) = (await agent("wiki_ingest", model="anthropic/unused"))["batch"]
        assert pending["id"] == source["source"] and "Impellers" in pending["text"]
        assert (await agent("wiki_read", id=pending["page"]))["id"] == source["id"]
        for kind in ("entity", "requirement"):
            content = f"See [[{source['source']}]] and [[Manual!]]."
            assert (await agent("wiki_ensure_page", type=kind, title="Pump", content=content))["op"]
        assert (await agent("wiki_ingest"))["batch"] == []
        assert (await agent("wiki_ingest", source_id="manual"))["total"] == 1
        body = "Cavitation starts when the inlet clogs."
        lesson = await agent("wiki_retro", slug="cavitation", title="Cavitation", body=body)
        recalled = await agent("wiki_recall", query="cavitation inlet", max_results=99)
        assert recalled["hits"][0]["path"] == lesson["path"]
        assert body in (await agent("wiki_read", id=f"[[{lesson['id']}]]"))["content"]
        seen = await agent(
            "wiki_observe", title="Hum", content="It hums.", tags="a b", source_context="Rounds"
        )
        page = lorewell.open("wiki").read(seen["id"])
        assert page.meta["tags"] == ["a", "b"] and "Rounds" in page.body
        (hit,) = (await agent("wiki_search", query="pump", type="entity"))["hits"]
        assert hit["id"] == "entities/pump"
        assert (await agent("wiki_log_event", kind="audit", details={"by": "me"}))["op"]
        assert (await agent("wiki_lint"))["fixed"] == 0
        assert (await agent("wiki_lint", auto_fix=True))["fixed"]
        for tool in ("wiki_status", "wiki_rebuild_meta", "wiki_reindex", "wiki_reindex_embeddings"):
            assert (await agent(tool))["pages"] == 5
        watch = (await agent("wiki_watch", interval="weekly"))["commands"][0]
        assert run(*watch.split()[1:]).returncode == 0


def call_in_process(session, tool, **arguments):
    return tool.parse(arguments).call(session)


def test_wiki_read_takes_a_path_from_the_project(workspace):
    make("pi", workspace.cwd / ".llm-wiki")
    session = Session([workspace.locate("./.llm-wiki")], read_only=False, workspace=workspace)
    call_in_process(session, wiki_capture.EnsurePage, type="entity", title="Bob")
    for path in (".llm-wiki/wiki/entities/bob.md", "./.llm-wiki/wiki/entities/bob.md"):
        assert call_in_process(session, wiki.Read, id=path)["id"] == "entities/bob"
    (workspace.cwd / "private.md").write_text("Not in the wiki.")
    for path in ("./private.md", ".llm-wiki/../private.md"):
        with pytest.raises(lorewell.LorewellError):
            call_in_process(session, wiki.Read, id=path)


def test_an_empty_search_suggests_only_what_its_tool_can_do(base, workspace):
    session = Session([workspace.locate("notes")], read_only=True, workspace=workspace)

    def advice(tool, **arguments):
        return call_in_process(session, tool, query="zebra", **arguments)["notes"][-1]

    assert "wiki_recall" in advice(wiki.Find)
    assert "kms *" in advice(kms.KmsSearch, kms="notes")
    assert "*" not in advice(kms.KmsSearch, kms="*")


async def test_wiki_trajectories_from_given_steps(base):
    key = "AKIA" + "QWERTYUIOP123456"
    steps = [
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "sh", "arguments": {"k": key}}]},
        {"role": "tool", "tool_call_id": "1", "text": "denied", "is_error": True},
    ]
    capture = {"title": "Rotate", "task": "Rotate the key", "steps": steps}
    async with connect("notes", "--tools", "wiki") as agent:
        assert await agent.error("wiki_capture_trajectory", **capture) == "refused"
        run("trajectories", "on")
        source = (await agent("wiki_capture_trajectory", **capture))["source"]
        assert await agent.error("wiki_capture_trajectory", steps=[{}]) == "invalid_arguments"
        (pending,) = (await agent("wiki_distill_skills"))["batch"]
        assert "error: denied" in pending["text"]
        assert not any(key.encode() in (data or b"") for data in snapshot(base.path).values())
        content = f"Revoke, then reissue. [[{source}]]"
        await agent("wiki_ensure_page", type="skill", title="Rotate keys", content=content)
        assert (await agent("wiki_distill_skills"))["total"] == 0
        assert "reissue" in (await agent("wiki_recall_skill", query="rotate keys"))["text"]
        assert not (await agent("wiki_recall_skill", query="rotate keys", kind="case"))["hits"]


async def test_wiki_tools_keep_to_their_reach_and_size(base, vault, tmp_path):
    file = put(vault, "diary", "Cavitation is private.\n")
    for number in range(6):
        base.ingest(text=f'"ปั๊ม" {number}\n' * 2000, title=f"Long {number}")
    async with connect("notes", "--tools", "wiki") as agent:
        assert await agent.error("wiki_read", id=str(file)) == "outside_base"
        assert await agent.error("wiki_read", id=f"{base.path}/../x") == "outside_base"
        assert await agent.error("wiki_read", id="diary", base=vault.path) == "base_not_found"
        assert await agent.error("wiki_capture_source", file_path=str(file))
        batch = await agent("wiki_ingest", batch_size=50)
        assert (batch["total"], len(batch["batch"])) == (6, 5)
        first = batch["batch"][0]
        assert (await agent("wiki_read", id=first["id"], lines=first["next_lines"]))["content"]


async def test_knomit_tools_keep_facts(either):
    facts = [
        fact("Tokens expire after 15 minutes.", domain=["security/web"], entities=["jwt"]),
        fact("Never log a token.", type="policy", category="", domain=["security"]),
    ]
    async with connect(either.path, "--tools", "knomit") as agent:

        async def files(**filters):
            return [each["file"] for each in (await agent("knomit_query", **filters))["facts"]]

        learned = await agent("knomit_learn", moment_name="kickoff", facts=facts)
        expiry, rule = (commit["file"] for commit in learned["commits"])
        assert expiry.startswith("kb/auth/tokens/") and expiry.endswith(".md")
        assert either.history()[0].reason == "kickoff"
        assert await files(text="expire") == await files(entities=["jwt"]) == [expiry]
        assert await files(path="kb/auth/tokens/") == await files(path=expiry) == [expiry]
        assert await files(domain=["security"], domain_exact=True) == [rule]
        assert await files(applies_to=["security/db", "other"]) == [rule]
        derived = fact("Sessions are short.", type="synthesis", refs=[expiry])
        (commit,) = (await agent("knomit_learn", moment_name="m", facts=[derived]))["commits"]
        later = time.time() + 5  # ages are compared in whole seconds
        os.utime(either.facts(type="policy").facts[0].path, (later, later))
        assert (await files(text="expire minutes token"))[0] == expiry
        assert (await files(text="expire minutes token", sort="recent"))[0] == rule
        updates = {"body": "Tokens expire after 20 minutes.", "confidence": 0.9}
        assert (await agent("knomit_update", file=expiry, moment_name="m", updates=updates))[
            "commit"
        ]
        root, cited = (await agent("knomit_explain", file=commit["file"]))["facts"]
        assert root["revisions"] and (cited["file"], cited["superseded"]) == (expiry, True)
        then = await agent("knomit_explain", file=expiry, commit=commit["hash"])
        assert "15 minutes" in then["facts"][0]["body"]
        rival = [fact("Tokens expire after 30 minutes.")]
        (clash,) = (await agent("knomit_learn", moment_name="m", facts=rival))["commits"]
        assert (clash["outcome"], clash["conflicts"][0]["file"]) == ("conflict", expiry)
        gone = await agent("knomit_retract", file=expiry, moment_name="wrong")
        assert gone["stale"] == [commit["file"]]
        assert (await agent("knomit_explain", file=expiry))["facts"][0]["deleted"]
        sly = {"body": "Fine.", "allow_secrets": True}
        assert await agent.error("knomit_update", file=rule, moment_name="m", updates=sly)
        assert (await agent("knomit_repos"))["binding"] == either.name


async def test_knomit_query_pages_by_cursor(base):
    entities = [f"{'ก' * 70}{number}" for number in range(30)]
    base.learn([{"text": f"Item {n} " + "ยาว " * 2000, "topic": f"t{n}"} for n in range(7)])
    base.learn("Wide " + '"' * 9000, title="ก" * 900, entities=entities, refs=entities)
    async with connect("notes", "--tools", "knomit") as agent:
        for options, count in (({}, 8), ({"include_body": True}, 8), ({"max_results": 5}, 5)):
            seen, reply = [], {"cursor": None, "has_more": True}
            while reply["has_more"]:
                reply = await agent("knomit_query", cursor=reply["cursor"], limit=3, **options)
                seen += [each["file"] for each in reply["facts"]]
            assert len(seen) == len(set(seen)) == count
        assert (await agent("knomit_explain", file=seen[0]))["facts"][0]["body_truncated"]
        assert await agent.error("knomit_query", cursor="x") == "invalid_input"


async def test_knomit_sessions_are_jobs(base):
    base.learn("Leaks follow deploys.", type="synthesis", domains=["ops"])
    base.learn("Cats nap at noon.", type="synthesis")
    base.learn(["Tokens expire after 15 minutes.", "Tokens expire after 30 minutes."], "auth")
    guess = {"prediction": "The next deploy leaks.", "reasoning": "It did.", "gaps": ""}
    guess |= {"confidence": 0.5, "falsified_if": "Memory stays flat after it."}
    async with connect("notes", "--tools", "knomit") as agent:
        asked = await agent("knomit_hypothesize", domain=["ops"])
        session = {"session_id": asked["session_id"], "item_id": asked["item"]["id"]}
        assert "Leaks" in asked["item"]["prompt"]
        assert await agent.error("knomit_review", **session) == "not_found"
        assert (await agent("knomit_hypothesize", response="{}", **session))["rejected"]
        again = await agent("knomit_hypothesize", session_id=asked["session_id"])
        session["item_id"] = again["item"]["id"]
        answer = json.dumps({"hypothesis": guess})
        done = await agent("knomit_hypothesize", response=answer, **session)
        assert done["done"] and base.facts(type="hypothesis").total == 1
        assert (await agent("knomit_review", entities=["nobody"]))["done"]
        reply = await agent("knomit_review")
        assert "decisions" in reply["item"]["response_schema"]["properties"]
        while not reply["done"]:
            reply = await agent("knomit_review", session_id=reply["session_id"], response="skip")
        assert reply["summary"]["skipped"]


@pytest.mark.parametrize(
    ("dialect", "reading", "write"),
    [
        ("kms", {"KmsRead", "KmsSearch"}, "KmsWrite"),
        ("knomit", {"knomit_query", "knomit_explain", "knomit_repos"}, "knomit_review"),
        ("wiki", {"wiki_recall", "wiki_read", "wiki_lint"}, "wiki_retro"),
    ],
)
async def test_read_only(base, dialect, reading, write):
    put(base, "a", "[[A!]]\n")
    async with connect("notes", "--tools", dialect, "--read-only") as agent:
        tools = await tools_of(agent)
        assert reading <= tools.keys()
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools.values())
        assert await agent.error(write) == "read_only"
        if dialect == "wiki":
            assert await agent.error("wiki_lint", auto_fix=True) == "read_only"
            assert (await agent("wiki_lint", auto_fix=False))["left"]
    assert text_of(base, "a") == "[[A!]]\n"


async def test_each_set_works_on_its_own_systems_folder(tmp_path):
    async with connect(str(make("pi", tmp_path / "pi")), "--tools", "wiki") as agent:
        page = (await agent("wiki_capture_source", text="Steam sets the crust."))["id"]
        (pending,) = (await agent("wiki_ingest", source_id=page.rpartition("/")[2]))["batch"]
        assert (await agent("wiki_read", id=pending["page"]))["id"] == page
    root = make("knomit", tmp_path / "knomit")
    async with connect(str(root), "--tools", "knomit") as agent:
        file = "kb/bread/0a1b2c3d.md"
        assert (await agent("knomit_query", path=file))["facts"][0]["file"] == file
        await agent("knomit_update", file=file, moment_name="m", updates={"title": "Retitled"})
        assert "\n# Retitled\n" in (root / file).read_text()
        assert (await agent("knomit_explain", file=file))["facts"][0]["title"] == "Retitled"

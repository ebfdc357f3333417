"""Arguments and answers as models really send them."""

import json
import pkgutil
from importlib import import_module

import pytest
from anthropic.lib.tools import ToolError
from openai.lib._pydantic import _ensure_strict_json_schema
from provider_server import in_turn, provider_server
from support import ids, put, refused

import lorewell.jobs
from lorewell.jobs.conversation_facts import Claim
from lorewell.jobs.digest import Digested
from lorewell.jobs.job import Answer, parse_answer, schema_of
from lorewell.mcp.dialects import knomit
from lorewell.mcp.kits import TOOLS
from lorewell.mcp.session import Session
from lorewell.memory_tool import MemoryTool
from lorewell.models.language import open_provider

BY_NAME = {tool.name: tool for tool in TOOLS}
STRICT_KEYWORDS = {
    *("type", "description", "enum", "anyOf", "properties", "required", "additionalProperties"),
    *("items", "minItems", "maxItems", "minimum", "maximum", "minLength", "maxLength"),
}


@pytest.fixture
def call(base, workspace):
    session = Session([workspace.locate(base.path)], read_only=False)

    def call(tool, *, padded=False, **arguments):
        if isinstance(tool, str):
            tool, arguments = BY_NAME[tool], {"base": base.name} | arguments
        blanks = dict.fromkeys(tool.model_fields if padded else (), "")
        with session.calling():
            return tool.parse(blanks | arguments).call(session)

    with session.workspace:
        yield call


@pytest.mark.parametrize("mode", ["keyword", "pattern", "recall"])
def test_a_search_with_every_other_argument_blank(base, call, mode):
    put(base, "celadon", "Celadon needs a reducing fire.\n")
    found = call("search", padded=True, query="celadon", mode=mode, tags=[])
    assert found["hits"] == call("search", query="celadon", mode=mode)["hits"]
    assert found["hits"]


def test_an_empty_replacement_still_deletes(base, call):
    call("write", padded=True, title="Shino", content="Shino likes a very thick coat.")
    call("edit", padded=True, id="shino", old="very ", new="")
    assert "likes a thick coat" in call("read", padded=True, id="shino")["content"]


def test_lists_and_objects_may_be_json_text(base, call):
    put(base, "celadon", "---\ntags: [glaze]\n---\nCeladon needs a reducing fire.\n")
    assert call("search", query="celadon", mode="keyword", tags='["glaze", "x"]')["hits"]
    facts = [{"text": "The kiln is gas.", "entities": '["kiln", "gas"]', "confidence": ""}]
    call("learn", facts=json.dumps(facts), domains='["studio"]')
    (fact,) = base.facts().facts
    assert (list(fact.entities), list(fact.domains)) == (["kiln", "gas"], ["studio"])
    where = json.dumps({"entities": '["kiln"]', "verified": "", "kind": ""})
    assert call("search", where=where)["total"] == 1
    call(knomit.Update, file=fact.id, moment_name="m", updates='{"domain": "[\\"a\\", \\"b\\"]"}')
    assert list(base.facts().facts[0].domains) == ["a", "b"]


def test_text_that_only_looks_like_a_list_is_left_alone(base, call):
    call("write", id="2026", content='["a"]')
    assert '["a"]' in base.read("2026").body
    call("learn", text="The kiln was rebuilt.", refs="[[2026]]")
    assert "2026" in base.facts().facts[0].refs[0]
    with refused("invalid_arguments"):
        call("job", job="verify", ids='["unclosed"')


def test_a_blank_clears_a_facts_field_unless_every_argument_is_blank(base, call):
    fields = {"topic": "studio/kiln", "valid_to": "2999-01-01", "entities": ["kiln"]}
    made = call("learn", padded=True, text="The kiln is gas.", **fields)
    call("learn", padded=True, id=made["id"], confidence=0.5, entities=[])
    (fact,) = base.facts().facts
    assert (fact.id, fact.confidence, list(fact.entities)) == (made["id"], 0.5, ["kiln"])
    assert fact.valid_to
    assert call("search", where={"applies": ""})["total"] == 0
    call("learn", id=fact.id, valid_to="", topic="")
    (fact,) = base.facts().facts
    assert not fact.valid_to and not fact.topic
    assert ids(base.facts(applies="").facts) == [fact.id]


def test_the_memory_tool_takes_a_range_as_text(base):
    tool, view = MemoryTool(base), {"command": "view", "path": "/memories/a.md"}
    tool.call({"command": "create", "path": view["path"], "file_text": "one\ntwo\nthree"})
    assert tool.call(view | {"view_range": "[2, 2]"}) == tool.call(view | {"view_range": [2, 2]})
    assert tool.call(view | {"view_range": ""}) == tool.call(view)
    with pytest.raises(ToolError):
        tool.call(view | {"view_range": "two"})


def every_answer(shape=Answer):
    for module in pkgutil.iter_modules(lorewell.jobs.__path__):
        import_module(f"lorewell.jobs.{module.name}")
    return [each for child in shape.__subclasses__() for each in (child, *every_answer(child))]


def nodes_of(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for child in filter(None, [*children, schema.get("items")]):
        yield from nodes_of(child)


@pytest.mark.parametrize("shape", every_answer(), ids=lambda shape: shape.__name__)
def test_a_jobs_schema_is_strict(shape):
    schema, copy = schema_of(shape), schema_of(shape)
    assert schema["type"] == "object"
    assert _ensure_strict_json_schema(copy, path=(), root=copy) == schema
    for node in nodes_of(schema):
        assert node.keys() <= STRICT_KEYWORDS and node.keys() & {"type", "anyOf"}
        assert node.get("type") != "object" or node["additionalProperties"] is False


def test_openai_is_asked_in_strict_mode(monkeypatch):
    with provider_server(in_turn("{}")) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "dummy")
        open_provider("openai:gpt-6.1-sol").ask("?", schema_of(Digested))
    assert server.requests[0].body["text"]["format"]["strict"] is True


@pytest.mark.parametrize("rest", [{}, {"rule": None, "replaces": None}, {"replaces": ""}])
def test_an_answer_needs_no_optional_field(rest):
    claim = parse_answer(Claim, {"text": "a", "quote": "a"} | rest)
    assert (claim.rule, claim.replaces) == (False, None)

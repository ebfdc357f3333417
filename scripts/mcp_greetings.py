"""Write what `lorewell mcp` answers before its server has loaded, from the real tools."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from lorewell.mcp import greetings, job_tools, resources
from lorewell.mcp.dialects import dialect_kit
from lorewell.mcp.kits import PROFILES, Kit, agent_kit, standard_kit
from lorewell.mcp.server import build_server
from lorewell.mcp.session import Session
from lorewell.workspace.agent_files import AgentFiles

KITS = ("standard", "kms", "wiki", "knomit", "agent")


def on_the_wire(model: Any) -> Any:
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)


def kit_named(name: str, profile: str, read_only: bool) -> Kit:
    if name == "standard":
        return standard_kit(profile, read_only=read_only)
    if name == "agent":
        return replace(agent_kit(AgentFiles("any", "agents")), instructions=greetings.LOCAL)
    return dialect_kit(name, profile, greetings.LOCAL, read_only=read_only)


def record(name: str, read_only: bool) -> dict[str, Any]:
    kits = {profile: kit_named(name, profile, read_only) for profile in PROFILES}
    kit = kits["generic"]
    tools = [on_the_wire(tool.definition()) for tool in kit.offered(read_only=read_only)]
    lists: dict[str, Any] = {"tools/list": {"tools": tools}}
    if kit.has_extras:
        prompts = [] if read_only else job_tools.prompts()
        lists["prompts/list"] = {"prompts": [*map(on_the_wire, prompts)]}
        lists["resources/templates/list"] = {"resourceTemplates": [on_the_wire(resources.TEMPLATE)]}
    server = build_server(Session([], read_only=read_only), kit)
    return {
        "capabilities": on_the_wire(server.create_initialization_options().capabilities),
        "instructions": {profile: each.instructions for profile, each in kits.items()},
        "lists": lists,
    }


def layout(value: Any, indent: str = "") -> str:
    """JSON with each tool or prompt on a line of its own, which keeps diffs short."""
    inner = indent + " "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {layout(each, inner)}" for key, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(inner + json.dumps(each) for each in value) + f"\n{indent}]"
    return json.dumps(value)


def text() -> str:
    recorded = {
        "handshake_versions": list(HANDSHAKE_PROTOCOL_VERSIONS),
        "modern_versions": list(MODERN_PROTOCOL_VERSIONS),
        "kits": {n: {"full": record(n, False), "read-only": record(n, True)} for n in KITS},
    }
    return layout(recorded) + "\n"


if __name__ == "__main__":
    Path(greetings.FILE).write_text(text(), "utf-8")

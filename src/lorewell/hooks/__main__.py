"""The warm process that a hook starts where no MCP server answers."""

from lorewell.hooks.listener import Listener
from lorewell.workspace.workspace import Workspace

with Workspace(as_agent=True, background=True) as workspace:
    Listener(workspace).serve_alone()

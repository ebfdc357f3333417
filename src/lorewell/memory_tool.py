"""Anthropic's memory tool, kept in a base. This module needs the `anthropic` extra."""

from collections.abc import Callable
from types import UnionType

from anthropic.lib.tools import BetaAbstractMemoryTool, ToolError
from anthropic.types import beta

from lorewell.base import Base
from lorewell.errors import LorewellError
from lorewell.mcp.arguments import decoded
from lorewell.workspace.memories import Memories


class MemoryTool(BetaAbstractMemoryTool):
    """Pass it in `tools` to the SDK's tool runner. `/memories` is `folder` among the base's pages.

    Each change is an op, and `base.undo(tool.run)` takes back all that this tool did.
    """

    def __init__(
        self,
        base: Base,
        folder: str = "memories",
        *,
        cache_control: beta.BetaCacheControlEphemeralParam | None = None,
    ):
        super().__init__(cache_control=cache_control)
        self._memories = Memories(base, folder)
        self.run = self._memories.run

    def view(self, command: beta.BetaMemoryTool20250818ViewCommand) -> str:
        _require(command, path=str, view_range=list | str | None)
        lines = decoded(command.view_range, list) or None
        if not all(isinstance(line, int) for line in lines or []):
            raise ToolError("view_range takes two line numbers.")
        return _reply(self._memories.view, command.path, lines)

    def create(self, command: beta.BetaMemoryTool20250818CreateCommand) -> str:
        _require(command, path=str, file_text=str)
        return _reply(self._memories.create, command.path, command.file_text)

    def str_replace(self, command: beta.BetaMemoryTool20250818StrReplaceCommand) -> str:
        _require(command, path=str, old_str=str, new_str=str)
        return _reply(self._memories.str_replace, command.path, command.old_str, command.new_str)

    def insert(self, command: beta.BetaMemoryTool20250818InsertCommand) -> str:
        _require(command, path=str, insert_line=int, insert_text=str)
        return _reply(self._memories.insert, command.path, command.insert_line, command.insert_text)

    def delete(self, command: beta.BetaMemoryTool20250818DeleteCommand) -> str:
        _require(command, path=str)
        return _reply(self._memories.delete, command.path)

    def rename(self, command: beta.BetaMemoryTool20250818RenameCommand) -> str:
        _require(command, old_path=str, new_path=str)
        return _reply(self._memories.rename, command.old_path, command.new_path)

    def clear_all_memory(self) -> str:
        return _reply(self._memories.clear)


def _require(command: object, **types: type | UnionType) -> None:
    """Check the types of a command's fields, which the SDK takes from the model unchecked."""
    for name, expected in types.items():
        if not isinstance(getattr(command, name, None), expected):
            raise ToolError(f"{name} is missing, or has the wrong type.")


def _reply(action: Callable[..., str], *arguments: object) -> str:
    try:
        return action(*arguments)
    except LorewellError as error:
        raise ToolError(f"{error.message} {error.hint}") from error

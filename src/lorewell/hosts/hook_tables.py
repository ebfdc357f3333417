"""The events on which each host runs `lorewell hook`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HookTable:
    # Each event's matcher, and its limit in seconds. The first start may have an index to build.
    events: dict[str, tuple[str | None, int]]
    is_flat: bool = False  # its handlers are not put in groups
    units_a_second: int = 1  # of the limit, as the host wants it written


CLAUDE_CODE = HookTable(
    {
        "SessionStart": ("startup|resume|clear|compact|fork", 30),
        "SubagentStart": (None, 30),
        "UserPromptSubmit": (None, 10),
        "PreToolUse": ("Read|Edit|Write|MultiEdit|NotebookEdit", 10),
        "PostToolUse": ("Bash", 10),
        "PostToolUseFailure": ("Bash", 10),
        "SessionEnd": (None, 5),
    }
)
CODEX = HookTable(
    {
        "SessionStart": (None, 30),
        "SubagentStart": (None, 30),
        "UserPromptSubmit": (None, 10),
        "PreToolUse": ("apply_patch|Bash", 10),  # a patch may also be given to the shell
        "PostToolUse": ("Bash", 10),
        "SessionEnd": (None, 3),  # the most that it allows
    }
)
GEMINI = HookTable(
    {
        "SessionStart": (None, 30),
        "BeforeAgent": (None, 10),
        "BeforeTool": ("^(write_file|replace)$", 10),
        "AfterTool": ("^(read_file|write_file|replace|run_shell_command)$", 10),
        "SessionEnd": (None, 10),
    },
    units_a_second=1000,
)
CURSOR = HookTable(
    {
        "sessionStart": (None, 30),
        "beforeSubmitPrompt": (None, 10),
        "preToolUse": ("Write|Delete", 10),
        "postToolUse": ("Read|Write|Shell", 10),
        "postToolUseFailure": ("Shell", 10),
        "sessionEnd": (None, 10),
    },
    is_flat=True,
)
VSCODE = HookTable(
    {
        "SessionStart": (None, 30),
        "SubagentStart": (None, 30),
        "UserPromptSubmit": (None, 10),
        "PreToolUse": (None, 10),
        "PostToolUse": (None, 10),
    },
    is_flat=True,
)
# What an earlier release wrote, and so is not the user's own choice.
OUTDATED_MATCHERS = {"PreToolUse": "Edit|Write|MultiEdit|NotebookEdit"}

"""Finding the transcript of the caller's own conversation."""

import os
import re
import time
from pathlib import Path

from lorewell.errors import InvalidInput, NotFound
from lorewell.sources import transcripts
from lorewell.sources.transcripts import Conversation

CURRENT = "$"
# Hosts give these to the commands that they run.
_SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_SESSION_ID",
    "PI_SESSION_ID",
)
_OPEN_SECONDS = 3600


def load_conversation(name: str, cwd: Path) -> tuple[Conversation, Path]:
    """Read the conversation that `find_transcript` finds, and return it with its file."""
    file = find_transcript(name, cwd)
    with file.open("rb") as stream:
        talk = transcripts.parse(stream)
    if talk is None:
        raise InvalidInput(
            f"{file} holds no conversation.",
            "Give a transcript of Claude Code, Codex, Gemini CLI, OpenCode, pi or thClaws, "
            "or JSON with roles and contents.",
        )
    return talk, file


def find_transcript(name: str, cwd: Path) -> Path:
    """The transcript with this path or conversation id. `$` stands for the caller's own."""
    if name == CURRENT:
        named = map(os.environ.get, ("LOREWELL_TRANSCRIPT", *_SESSION_VARIABLES))
        given = set(filter(None, named))
        name = os.environ.get("LOREWELL_TRANSCRIPT") or (given.pop() if len(given) == 1 else name)
    if name != CURRENT and os.path.isfile(cwd / os.path.expanduser(name)):
        return cwd / os.path.expanduser(name)
    found = sorted(filter(_is_recent, _of_folder(cwd))) if name == CURRENT else _with_id(name, cwd)
    if len(found) == 1:
        return found[0]
    if not found:
        what = "transcript of the current" if name == CURRENT else f"file {name!r}, and no such"
        raise NotFound(f"There is no {what} conversation.", "Give the file's path.")
    names = ", ".join(file.stem for file in found[:8])
    raise InvalidInput(
        f"It can't be told which conversation is meant: {names}.",
        "Which one is it? Give its id or its path instead of `$`.",
        code="ambiguous_conversation",
    )


def transcripts_of(cwd: Path) -> list[Path]:
    """The conversations held in a folder, the latest first."""
    return sorted(_of_folder(cwd, only_recent=False), key=lambda file: -file.stat().st_mtime)


def belongs_here(file: Path, cwd: Path) -> bool:
    """Whether a transcript is of a conversation that was held in this folder."""
    return file in _of_folder(cwd)


def _homes() -> tuple[Path, Path, Path, Path]:
    """Where Claude Code, Codex, pi and Gemini CLI keep their transcripts."""
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "sessions"
    gemini = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"
    return claude, codex, Path.home() / ".pi" / "agent" / "sessions", gemini


def _with_id(name: str, cwd: Path) -> list[Path]:
    if not re.fullmatch(r"[\w.-]{6,}", name):
        return []
    claude, codex, pi, gemini = _homes()
    places = [(claude, "*/"), (codex, "*/*/*/"), (pi, "*/"), (cwd / ".thclaws", "**/sessions/")]
    found = [file for home, depth in places for file in home.glob(f"{depth}*{name}.jsonl")]
    # Gemini CLI names a file after the start of the id.
    endings = {name[:8], name.removeprefix("session-")}
    return found + [f for end in endings for f in gemini.glob(f"*/chats/*-{end}.jsonl")]


def _of_folder(cwd: Path, *, only_recent: bool = True) -> list[Path]:
    claude, codex, pi, gemini = _homes()
    found = [*(claude / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))).glob("*.jsonl")]
    found += (pi / ("--" + re.sub(r"[/\\:]", "-", str(cwd).lstrip("/")) + "--")).glob("*.jsonl")
    found += (cwd / ".thclaws").glob("**/sessions/*.jsonl")
    for root in gemini.glob("*/.project_root"):
        if Path(root.read_text(encoding="utf-8", errors="replace").strip()) == cwd:
            found += root.parent.glob("chats/session-*.jsonl")
    marker = '"cwd":"{}"'.format(str(cwd).replace("\\", "\\\\"))
    for file in codex.glob("*/*/*/*.jsonl"):
        if only_recent and not _is_recent(file):
            continue
        with file.open(encoding="utf-8", errors="replace") as lines:
            if marker in lines.readline().replace('": "', '":"'):
                found.append(file)
    return found


def _is_recent(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < _OPEN_SECONDS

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
    """`name` is a transcript's path, a conversation's id, or `$` for the caller's own."""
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
    if name == CURRENT:
        named = map(os.environ.get, ("LOREWELL_TRANSCRIPT", *_SESSION_VARIABLES))
        given = set(filter(None, named))
        name = os.environ.get("LOREWELL_TRANSCRIPT") or (given.pop() if len(given) == 1 else name)
    if name != CURRENT and os.path.isfile(cwd / os.path.expanduser(name)):
        return cwd / os.path.expanduser(name)
    found = _open_here(cwd) if name == CURRENT else _with_id(name, cwd)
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
    return file in _of_folder(cwd)


def _homes() -> tuple[Path, Path, Path]:
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    codex = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return claude / "projects", codex / "sessions", Path.home() / ".pi" / "agent" / "sessions"


def _gemini_home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"


def _with_id(name: str, cwd: Path) -> list[Path]:
    if not re.fullmatch(r"[\w.-]{6,}", name):
        return []
    claude, codex, pi = _homes()
    places = [(claude, "*/"), (codex, "*/*/*/"), (pi, "*/"), (cwd / ".thclaws", "**/sessions/")]
    found = [file for home, depth in places for file in home.glob(f"{depth}*{name}.jsonl")]
    # Gemini CLI names a file after the start of the id.
    endings = {name[:8], name.removeprefix("session-")}
    return found + [f for end in endings for f in _gemini_home().glob(f"*/chats/*-{end}.jsonl")]


def _of_folder(cwd: Path, *, only_recent: bool = True) -> list[Path]:
    claude, codex, pi = _homes()
    found = [*(claude / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))).glob("*.jsonl")]
    found += (pi / ("--" + re.sub(r"[/\\:]", "-", str(cwd).lstrip("/")) + "--")).glob("*.jsonl")
    found += (cwd / ".thclaws").glob("**/sessions/*.jsonl")
    for root in _gemini_home().glob("*/.project_root"):
        if Path(root.read_text(encoding="utf-8", errors="replace").strip()) == cwd:
            found += root.parent.glob("chats/session-*.jsonl")
    marker = '"cwd":"{}"'.format(str(cwd).replace("\\", "\\\\"))
    for file in filter(_is_recent if only_recent else None, codex.glob("*/*/*/*.jsonl")):
        with file.open(encoding="utf-8", errors="replace") as lines:
            if marker in lines.readline().replace('": "', '":"'):
                found.append(file)
    return found


def _open_here(cwd: Path) -> list[Path]:
    return sorted(filter(_is_recent, _of_folder(cwd)))


def _is_recent(file: Path) -> bool:
    return time.time() - file.stat().st_mtime < _OPEN_SECONDS

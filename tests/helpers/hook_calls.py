"""Running a hook as a host does."""

import json
from pathlib import Path

from support import run


def respond(event, **fields):
    given = {"session_id": "abc", "transcript_path": "/none.jsonl", "cwd": str(Path.cwd())}
    done = run("hook", stdin=json.dumps(given | {"hook_event_name": event} | fields), cwd="/")
    assert (done.returncode, done.stderr) == (0, "")
    output = json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}
    assert output.get("hookEventName", event) == event
    return output


def hook(event, **fields):
    return respond(event, **fields).get("additionalContext", "")

"""Capturing how a task was done, as a source from which skills and cases can be distilled."""

import json

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.notes.secrets import redact
from lorewell.sources.material import Material
from lorewell.sources.transcripts import Conversation, Step

TYPE = "trajectory"
OUTCOMES = ("success", "failure", "partial")
_LINE_CHARS = 200


def trajectory_of(talk: Conversation, title: str, outcome: str, turns: int | None) -> Material:
    """A task's steps as material. With `turns`, the task is the user's last so many messages."""
    if outcome not in OUTCOMES:
        raise InvalidInput(
            f"There is no outcome {outcome!r}.", f"Use one of {', '.join(OUTCOMES)}."
        )
    prompts = [position for position, step in enumerate(talk.steps) if step.role == "user"]
    steps = talk.steps[prompts[-turns:][0] :] if turns and turns > 0 and prompts else talk.steps
    calls = [step for step in steps if step.role == "call"]
    if not calls:
        raise InvalidInput(
            "The task made no tool calls.", "Save what it taught with `retro` instead."
        )
    title = redact(title) or talk.heading
    packet = {"title": title, "outcome": outcome, "steps": [vars(step) for step in steps]}
    data = json.dumps(packet, indent=1, ensure_ascii=False).encode()
    meta = {"type": TYPE, "outcome": outcome, "tool_calls": len(calls)}
    name = f"trj-{clock.today()}-{title.replace('/', ' ')}.json"
    origin = f"{talk.format}:{talk.id}#{len(talk.steps) - len(steps)}-{len(talk.steps)}:{title}"
    return Material(
        origin, name, title, _summary(steps), talk.format, data, meta=meta, date=talk.ended[:10]
    )


def _summary(steps: list[Step]) -> str:
    results = {step.call_id: step for step in steps if step.role == "result"}
    lines = []
    for number, call in enumerate((step for step in steps if step.role == "call"), 1):
        result = results.get(call.call_id)
        arrow = " → error: " if result and result.is_error else " → "
        answer = arrow + _brief(result.text) if result else ""
        lines.append(f"{number}. {call.tool} {_brief(call.text)}{answer}")
    task = "\n\n".join(step.text for step in steps if step.role == "user")
    ending = next((step.text for step in reversed(steps) if step.role == "assistant"), "")
    return "\n\n".join(["## Task", task, "## Steps", "\n".join(lines), "## Outcome", ending])


def _brief(text: str) -> str:
    return " ".join(text[:_LINE_CHARS].split()) + ("…" if len(text) > _LINE_CHARS else "")

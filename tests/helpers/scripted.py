"""Answering a job as the calling agent would."""

import json
from pathlib import Path

MALFORMED = ("Sorry, I can't.", '{"unknown": 1}')


class Script:
    def __init__(self, workspace, job, base, **options):
        self.jobs = workspace.jobs
        self.status = self.jobs.start(job, base, **{"apply": True} | options)
        self.run = self.status.run

    @property
    def prompt(self):
        return self.status.question.prompt

    def good(self, **answer):
        self.status = self.jobs.answer(self.run, answer)
        assert self.status.rejected is None, self.status.rejected
        assert not self.status.skipped, self.status.skipped
        return self

    def wrong(self, reason, **answer):
        """It comes back with the reason. A third in a row would be skipped."""
        asked = self.status.question.id
        self.status = self.jobs.answer(self.run, answer)
        assert self.status.question.id == asked
        assert reason in self.status.rejected
        assert reason in self.prompt
        return self

    def malformed(self):
        asked = self.status.question.id
        self.status = self.jobs.answer(self.run, MALFORMED[len(asked + self.run) % 2])
        assert (self.status.question.id, bool(self.status.rejected)) == (asked, True)
        return self

    def finish(self, **answer):
        while not self.status.done:
            self.good(**answer)
        return self.status


def say(name, *turns, at=None):
    """Leave a Claude Code transcript of a conversation held in the working folder, at a time."""
    folder = "".join(c if c.isalnum() else "-" for c in str(Path.cwd()))
    file = Path.home() / ".claude" / "projects" / folder / f"{name}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as lines:
        for number, text in enumerate(turns):
            role = ("user", "assistant")[number % 2]
            message = {"role": role, "content": text}
            record = {"type": role, "sessionId": name, "message": message}
            lines.write(json.dumps(record | ({"timestamp": at} if at else {})) + "\n")
    return file


def problems(base):
    return [finding for finding in base.lint() if finding.kind not in ("orphan", "no_frontmatter")]

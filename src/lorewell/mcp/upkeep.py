"""The upkeep tasks as the `job` tool offers them: their results, in replies that fit."""

from collections.abc import Callable, Mapping
from typing import Any

from lorewell.mcp.fact_tools import inbox_view
from lorewell.mcp.replies import Reply, brief, paged, shorten
from lorewell.mcp.session import Session
from lorewell.tasks import tasks_on

TASKS = tasks_on("mcp")
_AT_ONCE = 200


def _pairs(mapping: Mapping[str, Any]) -> list[Any]:
    return [shorten([*item]) for item in mapping.items()]


# A result's summary and the items to page through. A task that isn't here gives its fields.
_SHORT_FORMS: dict[str, Callable[[Any], tuple[Reply, list[Any]]]] = {
    "wrap-up": lambda r: ({"op": r.op, "fixed": len(r.fixed), "left": len(r.findings)}, r.findings),
    "verify": lambda r: (
        brief(r, "failed"),
        [{"id": page, "failed": shorten(why)} for page, why in r.failed.items()],
    ),
    "autolink": lambda r: (brief(r, "insertions") | {"links": len(r.insertions)}, r.insertions),
    "merge": lambda r: (brief(r, "renamed", "skipped", "identical"), _pairs(r.renamed | r.skipped)),
    "sync": lambda r: (brief(r, "conflicts", "merged_facts") | {"conflicts": len(r.conflicts)}, []),
    "subsume": lambda r: (brief(r, "merged"), _pairs(r.merged)),
}


def run_task(
    session: Session, base: str, name: str, given: Mapping[str, Any], offset: int
) -> Reply:
    """Run a task as part of the session's run, and give the items of its result from `offset`."""
    options = {**given, "run": session.run}
    result = TASKS[name].perform("mcp", session.open(base), options, session.open)
    if name == "subsume" and not given["apply"]:
        return inbox_view(result, offset)
    reply, items = _SHORT_FORMS[name](result) if name in _SHORT_FORMS else (brief(result), [])
    shown = [i if isinstance(i, list) else brief(i) for i in items[offset : offset + _AT_ONCE]]
    return paged(reply, "items", shown, offset, more=len(items) > offset + _AT_ONCE)

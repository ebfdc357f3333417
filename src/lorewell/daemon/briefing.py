"""What an agent should hear at the start of its work, besides the context block."""

from contextlib import suppress

from lorewell.base.opened import wiki_of
from lorewell.daemon import autolearn, memory
from lorewell.daemon.places import Places
from lorewell.errors import LorewellError
from lorewell.index.catalog import Catalog
from lorewell.jobs.runs import unfinished_runs
from lorewell.notes.note import shortened
from lorewell.plurals import plural
from lorewell.wiki.wiki import Wiki
from lorewell.workspace.workspace import Workspace

_LISTED = 10


def briefing(workspace: Workspace, places: Places) -> list[str]:
    """A line for each new base, base with conflicts, open follow-up and waiting job."""
    lines = [
        f"The base {place.name} is new. Once you know what this work is about, call "
        f"`create_base(base={place.name!r}, topic=..., mode='personal' or 'company')`."
        for place in workspace.attached()
        if place.root.is_dir() and wiki_of(workspace.open(place)).manifest().get("bootstrap")
    ]
    for place in workspace.in_reach():
        if count := _open_pairs(wiki_of(workspace.open(place))):
            pairs = plural(count, "pair of facts", "pairs of facts")
            lines.append(
                f"In {place.name}, {pairs} may conflict. Settle those that you can: "
                f"`inspect(base={place.name!r}, view='conflicts')`."
            )
    follow_ups = memory.open_follow_ups(memory.read_memory(places))
    lines += [f"Open follow-up: {shortened(item.text, 200)}" for item in follow_ups[:_LISTED]]
    if len(follow_ups) > _LISTED:
        lines.append(f"`lorewell daemon todo` lists {len(follow_ups) - _LISTED} more follow-ups.")
    offer = "When the person has a moment to spare, offer to do it:"
    settings = workspace.settings()
    if settings["autolearn.enabled"] and (count := len(autolearn.queued(places))):
        queued = plural(count, "conversation waits", "conversations wait")
        lines.append(f"{queued} for auto-learn. {offer} `job(job='auto-learn')`.")
    runs = unfinished_runs(settings.homes, places.project)
    for run in [run for run in runs if run.state == "waiting"][:3]:
        lines.append(f"A {run.job} job waits for answers. {offer} `job(run={run.id!r})`.")
    return lines


def _open_pairs(wiki: Wiki) -> int:
    """Count the pairs of facts that are disputed, or await review."""

    def count(catalog: Catalog) -> int:
        rivals = catalog.labelled_from("rival", "")
        entries = ((row, catalog.entry_at(wiki.layout.path_of(name))) for row, name in rivals)
        return len({frozenset((row, entry.row)) for row, entry in entries if entry})

    with suppress(LorewellError), wiki.store.call():
        return wiki.index.use(count)
    return 0

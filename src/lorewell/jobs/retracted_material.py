"""Telling a model which of the notes in a question are retracted, or rest on what is."""

import re
from dataclasses import replace

from lorewell.jobs.desk import Desk
from lorewell.jobs.job import Asking
from lorewell.jobs.question_size import cut

_LABEL = "retractions: these are no evidence, and an answer that uses them must say so"
_ROOM = 1500


def with_retractions(desk: Desk, asking: Asking) -> Asking:
    """Add a piece on the flagged notes that were read for a question, and that it names."""
    retractions = desk.retractions()
    if not retractions.sources:
        return asking
    shown = "\n".join([asking.about, *asking.material, *asking.material.values()])
    lines = []
    for path in sorted(filter(desk.layout.kind_of, desk.transaction.originals)):
        note_id = desk.id_of(path)
        is_named = re.search(rf"(?<![\w/-]){re.escape(note_id)}(?![\w/-])", shown)
        # Facts are often shown by number.
        if desk.layout.kind_of(path) == "fact" and not is_named and retractions.flags(path):
            claim = " ".join(desk.staging.fact(path).text.split())[:80]
            is_named = re.search(r"\s+".join(map(re.escape, claim.split())), shown)
            note_id = f"the fact “{claim}”"
        if not is_named:
            continue
        if path in retractions.sources:
            lines += [f"- {note_id} was {each.event}" for each in retractions.of(path)]
        else:
            lines += [f"- {note_id} {mark}" for mark in retractions.marks(path)]
    if not lines:
        return asking
    return replace(asking, material=asking.material | {_LABEL: cut("\n".join(lines), _ROOM)})

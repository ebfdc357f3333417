"""Getting a base's comparer, and the models for it once they are needed."""

import threading
import time
from contextlib import suppress
from functools import lru_cache
from typing import Any

from lorewell.comparison.comparer import Comparer
from lorewell.errors import LorewellError
from lorewell.models.model import NO_MODEL, Model, Role
from lorewell.models.shelf import Shelf
from lorewell.progress import one_step
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.wiki.wiki import Wiki

_RETRY_SECONDS = 3600
_LIMITED = "only identical wordings were merged, and only numbers and negation were checked"


def comparer_for(wiki: Wiki) -> Comparer:
    """With the chosen models as far as they are installed."""
    shelf = Shelf(wiki.store.homes)
    embedder = shelf.find(wiki.meaning.choose_model())
    return _comparer(wiki.store.homes, embedder, shelf.find(wiki.choose_judge(), "judge"))


def plain_comparer(wiki: Wiki) -> Comparer:
    """One that runs no model."""
    return _comparer(wiki.store.homes, None, None)


def awaits_judge(wiki: Wiki) -> bool:
    name = wiki.choose_judge()
    return name != NO_MODEL and Shelf(wiki.store.homes).find(name, "judge") is None


def fetch_models(wiki: Wiki) -> None:
    """A server doesn't wait for the download. After a failure, nobody tries for an hour."""
    homes, name = wiki.store.homes, wiki.choose_judge()
    failed = last_attempt(homes, name)
    is_resting = failed and time.time() - failed["at"] < _RETRY_SECONDS
    if is_resting or not awaits_judge(wiki):
        return
    if wiki.background:
        _rest(homes, name, "It is being fetched.")
        threading.Thread(target=_fetch, args=(wiki, name), daemon=True).start()
    else:
        with one_step(wiki.store.progress, f"Fetching {name}"):
            _fetch(wiki, name)


def why_unjudged(wiki: Wiki) -> str:
    name = wiki.choose_judge()
    if name == NO_MODEL:
        return f"The judge is off, so {_LIMITED}."
    if not awaits_judge(wiki):
        return f"Where the judge doesn't know the language, {_LIMITED}."
    why = last_attempt(wiki.store.homes, name).get("why", "")
    return (
        f"The judge is not installed, so {_LIMITED}. {why}{' ' * bool(why)}"
        "After `lorewell models judge`, `conflicts` compares these facts again."
    )


def last_attempt(homes: Homes, name: str) -> dict[str, Any]:
    """When this judge was last fetched in vain, and `why`, with what to do about it."""
    record: dict[str, Any] = files.read_json(homes.cache / "judge.json", {})
    return record if record.get("name") == name else {}


def _fetch(wiki: Wiki, judge: str) -> None:
    shelf = Shelf(wiki.store.homes)
    wanted: list[tuple[str, Role]] = [(wiki.meaning.choose_model(), "embedder"), (judge, "judge")]
    for name, role in wanted:
        try:
            if name != NO_MODEL:
                shelf.pull(name, role)
        except (LorewellError, OSError) as error:
            _rest(wiki.store.homes, judge, str(error).rstrip(".") + ".")


def _rest(homes: Homes, name: str, why: str) -> None:
    with suppress(OSError), files.locked(homes.cache / "judge.lock"):
        record = {"name": name, "at": time.time(), "why": why}
        files.write_json(homes.cache / "judge.json", record, durable=False)


@lru_cache(maxsize=8)
def _comparer(homes: Homes, embedder: Model | None, judge: Model | None) -> Comparer:
    return Comparer(Shelf(homes), embedder, judge)

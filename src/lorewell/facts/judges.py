"""Choosing the models that compare claims by their language, and fetching them when needed."""

import threading
import time
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from lorewell.comparison.comparer import Comparer
from lorewell.comparison.languages import ENGLISH, language_of
from lorewell.errors import LorewellError
from lorewell.models.defaults import default_model, with_size
from lorewell.models.model import NO_MODEL, Model, Role
from lorewell.models.runtime import obstacle_to
from lorewell.models.shelf import Shelf
from lorewell.store import files
from lorewell.store.homes import Homes
from lorewell.store.setting_keys import DEFAULT_JUDGE
from lorewell.wiki.wiki import Wiki

_RETRY_SECONDS = 3600
_LIMITED = "only identical wordings were merged, and only numbers and negation were checked"
_ATTEMPTS = "fetches.json"


class Panel:
    """The embedder and the judge for English claims, or for all others. A user's choice wins."""

    def __init__(self, wiki: Wiki, *, english: bool):
        self._wiki = wiki
        self._homes = wiki.store.homes
        self._english = english
        self._chosen_judge = wiki.chosen_judge()
        self._judge = self._chosen_judge or default_model("judge", english=english)
        self._embedder = wiki.meaning.chosen_model() or default_model("embedder", english=english)
        self._find_installed()

    @property
    def awaits_judge(self) -> bool:
        """Whether a judge that could read these claims has yet to be installed."""
        return "judge" in self._missing

    def is_complete(self, text: str) -> bool:
        """Whether the models are installed, and the judge can read this claim."""
        return not self._missing and self.comparer.can_judge(text)

    def fetch(self) -> list[str]:
        """Fetch what is missing, and return notices that say so.

        A server doesn't wait for the download. After a failure, nobody tries for an hour.
        """
        due = {
            role: name
            for role, name in self._missing.items()
            if not obstacle_to(name)
            and time.time() - last_attempt(self._homes, name).get("at", 0) >= _RETRY_SECONDS
        }
        if not due:
            return []
        if self._wiki.background:
            for name in due.values():
                _record(self._homes, name, f"Fetching {with_size(name)}.")
            threading.Thread(target=self._fetch, args=(due,), daemon=True).start()
            return []
        self._fetch(due)
        self._find_installed()
        fetched = [with_size(name) for role, name in due.items() if role not in self._missing]
        return [f"Fetched {' and '.join(fetched)} to compare facts."] if fetched else []

    def shortfall(self, text: str) -> str | None:
        """A notice of what keeps this claim from being compared in full, if anything does."""
        if self._judge == NO_MODEL:
            return f"The judge is off, so {_LIMITED}."
        if obstacle := obstacle_to(self._judge):
            return f"There is no judge, so {_LIMITED}. {obstacle.message}"
        whys = (last_attempt(self._homes, name).get("why") for name in self._missing.values())
        why = "".join(f" {each}" for each in dict.fromkeys(whys) if each)
        if self.awaits_judge:
            command = "judge" if self._english or self._chosen_judge else f"pull {self._judge}"
            return (
                f"The judge is not installed, so {_LIMITED}.{why} "
                f"After `lorewell models {command}`, `conflicts` compares these facts again."
            )
        if not self.comparer.can_judge(text):
            return f"Where the judge doesn't know the language, {_LIMITED}."
        if why:
            return f"The embedder is not installed, so facts were paired by words.{why}"
        return None

    def _fetch(self, models: dict[Role, str]) -> None:
        for role, name in models.items():
            try:
                Shelf(self._homes, partial(self._report, name)).pull(name, role)
                _record(self._homes, name, None)
            except (LorewellError, OSError) as error:
                _record(self._homes, name, str(error).rstrip(".") + ".")

    def _report(self, name: str, task: str, done: int, total: int) -> None:
        if not self._wiki.background:
            self._wiki.store.progress(task, done, total)
        elif done < total:  # for the server's next reply
            _record(self._homes, name, f"{task}.")

    def _find_installed(self) -> None:
        shelf = Shelf(self._homes)
        embedder, judge = shelf.find(self._embedder), shelf.find(self._judge, "judge")
        self.comparer = _comparer(self._homes, embedder, judge)
        self._missing: dict[Role, str] = {}
        if self._judge == NO_MODEL or (self._judge == DEFAULT_JUDGE and not self._english):
            return  # nothing is fetched for claims that no judge will read
        if embedder is None and self._embedder != NO_MODEL:
            self._missing["embedder"] = self._embedder
        if judge is None:
            self._missing["judge"] = self._judge


def are_english(*texts: str) -> bool:
    return all(language_of(text) == ENGLISH for text in texts)


def comparer_for(wiki: Wiki, *texts: str) -> Comparer:
    """A comparer with the models for these texts, as far as they are installed."""
    return Panel(wiki, english=are_english(*texts)).comparer


def plain_comparer(wiki: Wiki) -> Comparer:
    """A comparer that runs no model."""
    return _comparer(wiki.store.homes, None, None)


def last_attempt(homes: Homes, name: str) -> dict[str, Any]:
    """When fetching a model last began or failed, and `why` it is not there yet."""
    record = files.read_json(homes.cache / _ATTEMPTS, {}).get(name)
    return record if isinstance(record, dict) else {}


def _record(homes: Homes, name: str, why: str | None) -> None:
    with suppress(OSError), files.locked(homes.cache / "judge.lock"):
        records = files.read_json(homes.cache / _ATTEMPTS, {})
        records[name] = {"at": time.time(), "why": why} if why else {}
        files.write_json(homes.cache / _ATTEMPTS, records, durable=False)


@lru_cache(maxsize=8)
def _comparer(homes: Homes, embedder: Model | None, judge: Model | None) -> Comparer:
    return Comparer(Shelf(homes), embedder, judge)

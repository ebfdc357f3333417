"""Working out a change to the facts outside the write lock, and committing it if it still fits."""

from collections.abc import Callable
from typing import TypeVar

from lorewell.facts.matcher import Matcher
from lorewell.facts.staged_facts import Staging
from lorewell.index.catalog import Catalog
from lorewell.store.ops import Intent
from lorewell.store.transaction import Transaction
from lorewell.wiki.wiki import Wiki

_ATTEMPTS = 8
T = TypeVar("T")


def commit_plan(
    wiki: Wiki, plan: Callable[[Staging, Matcher], T], intent: Callable[[T], Intent]
) -> tuple[T, str | None, list[str]]:
    """Run a plan and commit what it staged. Returns its result, the op and any notices.

    If other writers keep changing the facts, the last try holds the lock and runs no model.
    """
    matcher = Matcher(wiki)

    def work_out(transaction: Transaction) -> tuple[T, tuple[str, int]]:
        def run(catalog: Catalog) -> tuple[T, tuple[str, int]]:
            transaction.reset()
            seen = catalog.get("id"), catalog.generation
            staging = Staging(wiki, catalog, transaction)
            result = plan(staging, matcher)
            matcher.notices += [each for each in staging.notices if each not in matcher.notices]
            return result, seen

        return wiki.index.use(run)

    for _ in range(_ATTEMPTS):
        draft = Transaction.draft(wiki.folder)
        result, seen = work_out(draft)
        with wiki.change() as transaction:
            if _still_fits(wiki, draft, transaction, seen):
                transaction.adopt(draft)
                return result, transaction.commit(intent(result)), matcher.notices
    matcher.stop_models()
    with wiki.change() as transaction:
        result, _ = work_out(transaction)
        return result, transaction.commit(intent(result)), matcher.notices


def _still_fits(wiki: Wiki, draft: Transaction, now: Transaction, seen: tuple[str, int]) -> bool:
    def has_no_news(catalog: Catalog) -> bool:
        changed = catalog.changed_between(seen[1], catalog.generation)
        return catalog.get("id") == seen[0] and all(entry.kind != "fact" for entry in changed)

    is_as_read = all(now.read(path) == data for path, data in draft.originals.items())
    return is_as_read and wiki.index.use(has_no_news)

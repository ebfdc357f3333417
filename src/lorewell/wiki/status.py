"""How a base is doing."""

from dataclasses import dataclass

from lorewell.index.catalog import Catalog
from lorewell.models.model import MULTILINGUAL
from lorewell.store.setting_keys import DEFAULT_EMBEDDER
from lorewell.wiki.timeline import Op, history
from lorewell.wiki.wiki import Wiki

_LARGELY = 0.4


@dataclass(frozen=True)
class Status:
    name: str
    scope: str
    path: str
    layout: str
    pages: int
    facts: int
    sources: int
    history: str | None  # where the git repository is, once there is one
    last_op: Op | None
    skipped: dict[str, str]
    problems: dict[str, str]
    notes: list[str]
    embedder: str
    embedded: int  # the notes whose vectors are up to date


def status(wiki: Wiki, scope: str) -> Status:
    """A base's counts, last op and problems, and how far its vectors have come."""
    layout, store = wiki.layout, wiki.store
    notices = [f"{layout.problem}."] if layout.problem else []
    if layout.newer_format:
        notices.append(
            f"Format {layout.newer_format} is newer than this Lorewell; it is read-only."
        )

    def gather(catalog: Catalog) -> Status:
        counts = catalog.counts()
        embedder, model, embedded = wiki.meaning.coverage(catalog)
        english_only = model.english_only if model else embedder == DEFAULT_EMBEDDER
        advice = []
        if english_only and (share := catalog.share_not_english()) > _LARGELY:
            advice.append(
                f"{share:.0%} of the pages are not in English, the only language that {embedder} "
                f"knows. To search them by meaning too, run: "
                f"lorewell models use {wiki.meaning.reference} {MULTILINGUAL}"
            )
        return Status(
            name=wiki.name,
            scope=scope,
            path=str(store.root),
            layout=layout.name,
            pages=counts.get("page", 0),
            facts=counts.get("fact", 0),
            sources=counts.get("source", 0),
            history=str(store.git_dir) if store.state.is_dir() else None,
            last_op=next(iter(history(wiki, None, None, 1, 0)), None),
            skipped=wiki.index.skipped(catalog),
            problems={entry.id: entry.problem or "" for entry in catalog.entries_with_problems()},
            notes=notices + advice + wiki.meaning.database_notices(catalog),
            embedder=embedder,
            embedded=embedded,
        )

    return wiki.index.use(gather)

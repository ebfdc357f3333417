"""Finding where a file has been moved to since somebody read it."""

from lorewell.notes.names import is_safe
from lorewell.store.history import History
from lorewell.wiki.wiki import Wiki


def moved_to(wiki: Wiki, name: str, version: str | None) -> str | None:
    """The name that a file has now, or None if it has stayed or is gone.

    `version` tells the file that was read from another that has since taken its name.
    """
    # An agent's file goes by its name, and need not be a note.
    is_file_name = wiki.layout.keeps_every_file and is_safe(name) and "." in name
    path = name if is_file_name else wiki.path_in_history(name)
    history, root = wiki.store.history, wiki.store.root
    op = _last_op_with(history, path, version)
    if op is None:
        return None
    now = history.path_now(path, op)
    if not (root / now).is_file():
        now = history.unrecorded_moves().get(now, now)
    if now == path or not is_safe(now) or not (root / now).is_file():
        return None
    return now if is_file_name else wiki.layout.id_of(now)


def _last_op_with(history: History, path: str, version: str | None) -> str | None:
    """The last op with that version at the path, or else with any: not every one is recorded."""
    with_any = None
    for commit in history.commits():
        if found := history.version(commit.op, path):
            if version in (None, found):
                return commit.op
            with_any = with_any or commit.op
    return with_any

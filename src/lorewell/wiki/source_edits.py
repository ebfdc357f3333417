"""Changing what a source's frontmatter says of it. Its text stays as it is."""

from collections.abc import Mapping

from lorewell.errors import Refused
from lorewell.notes import splice, yaml_values
from lorewell.store.transaction import Transaction
from lorewell.wiki.wiki import Wiki


def set_source_keys(
    wiki: Wiki, transaction: Transaction, path: str, values: Mapping[str, str]
) -> str:
    """Stage these keys, of which an empty value removes its key. Returns the source's path.

    Another tool's text file has no place for frontmatter, so it becomes a markdown file.
    """
    note = before = transaction.read_note(path)
    for key, value in values.items():
        if value and note.block is None and not path.endswith(".md"):
            note = note.spliced(0, 0, note.form.adapt(yaml_values.block({key: value})))
        elif value != note.get_text(key):
            note = splice.set_meta(note, key, value) if value else splice.remove_meta(note, key)
        if note.get_text(key) != " ".join(value.split()):
            raise Refused(
                f"The frontmatter of {wiki.layout.id_of(path)} can't take `{key}:`.",
                "Put it right in an editor; `lint` helps. Nothing was changed.",
            )
    if note == before:
        return path
    if not path.endswith(".md"):
        transaction.write(path, None)
        path = _as_markdown(wiki, transaction, path)
    conformed = wiki.layout.conform(note, "source")
    transaction.write(path, conformed.form.encode_or_widen(conformed.text))
    return path


def _as_markdown(wiki: Wiki, transaction: Transaction, path: str) -> str:
    renamed = f"{path.rpartition('.')[0]}.md"
    if transaction.read(renamed) is not None:
        raise Refused(
            f"{path} has no place for frontmatter, and {renamed} is another source.",
            "Rename one of them. Nothing was changed.",
        )
    return renamed

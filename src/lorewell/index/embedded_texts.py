"""What is embedded of a note."""

from lorewell.index.records import PASSAGE_BYTES, Content
from lorewell.notes.markup import without_markup

_CONTEXT_CHARS = 200


def passage_texts(content: Content) -> list[str]:
    """The texts to embed, one for each passage."""
    return list(map(as_embedded, passages_in_context(content)))


def passages_in_context(content: Content) -> list[str]:
    """Each passage with its title and heading. No file name, so a move keeps vectors."""
    texts = []
    for start, end, heading in content.passages(PASSAGE_BYTES):
        passage = content.text[start:end].strip()
        context, opening = [content.declared_title, heading], passage[:_CONTEXT_CHARS]
        missing = [part[:_CONTEXT_CHARS] for part in context if part not in opening]
        texts.append("\n".join([*dict.fromkeys(missing), passage]))
    return texts


def as_embedded(passage: str) -> str:
    """A passage as the model gets it. Markup would be a quarter of a typical page's tokens."""
    return without_markup(passage).strip() or passage

"""What a file is, by the end of its name in any case: markdown, MDX or an Obsidian canvas."""

MARKDOWN = ".md"
MDX = ".mdx"
CANVAS = ".canvas"


def markdown_suffix(path: str) -> str:
    """A path's `.md` or `.mdx` as it is spelled, or "" if it has neither."""
    if path[-3:].lower() == MARKDOWN:
        return path[-3:]
    return path[-4:] if is_mdx(path) else ""


def is_markdown(path: str) -> bool:
    """Whether a path ends in `.md` or `.mdx`."""
    return bool(markdown_suffix(path))


def is_mdx(path: str) -> bool:
    return path[-4:].lower() == MDX


def is_canvas(path: str) -> bool:
    return path[-7:].lower() == CANVAS


def without_suffix(path: str) -> str:
    """A path without its `.md` or `.mdx`."""
    return path.removesuffix(markdown_suffix(path))


def name_in_id(note_id: str) -> str:
    """The last part of an id, without the suffix that an MDX page's id keeps."""
    name = note_id.rpartition("/")[2]
    return without_suffix(name) if is_mdx(name) else name

"""The files that a page can show or play, and the HTML that does it."""

import html
import mimetypes
import posixpath
import re

from lorewell.web.sanitising import escaped

# Those that Obsidian accepts. What `mimetypes` knows of them depends on the system.
_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
    ".3gp": "audio/3gpp",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
    ".mkv": "video/x-matroska",
    ".mov": "video/quicktime",
    ".mp4": "video/mp4",
    ".ogv": "video/ogg",
    ".webm": "video/webm",
}
_SIZE = re.compile(r"(?:^|\\?\|) *([0-9]{1,4})(?:x([0-9]{1,4}))? *$")
_MARKDOWN_IMAGE = re.compile(r'(<img src="[^"]*") alt="([^"]*)"(?=(?: title="[^"]*")? />)')


def media_type(path: str) -> str | None:
    """The type of an image, a sound or a video. Any other file has None."""
    kind = _TYPES.get(posixpath.splitext(path)[1].lower()) or mimetypes.guess_type(path)[0] or ""
    return kind if kind.startswith(("image/", "audio/", "video/")) else None


def element_for(path: str, address: str, label: str) -> str | None:
    """The HTML that shows a file, if a browser can. A label may end in a size: `Map|200x100`."""
    kind = _TYPES.get(posixpath.splitext(path)[1].lower(), "").partition("/")[0]
    if not kind:
        return None
    words, size = _split_size(label)
    name, source = escaped(words or posixpath.basename(path)), html.escape(address)
    # The word joiner keeps a tag that is alone on its line from opening a block of HTML.
    if kind == "image":
        return f'\u2060<img src="{source}" alt="{name}"{size}>'
    return f'<{kind} src="{source}" title="{name}"{size}></{kind}>'


def with_image_sizes(made: str) -> str:
    """Apply the sizes in the labels of markdown's images, as in `![Map|200](map.png)`."""

    def sized(image: re.Match[str]) -> str:
        words, size = _split_size(image[2])
        return f'{image[1]} alt="{words}"{size}'

    return _MARKDOWN_IMAGE.sub(sized, made)


def without_size(label: str) -> str:
    return _split_size(label)[0]


def _split_size(label: str) -> tuple[str, str]:
    """A label's words, and its size as attributes."""
    size = _SIZE.search(label)
    if not size:
        return label, ""
    height = f' height="{size[2]}"' if size[2] else ""
    return label[: size.start()], f' width="{size[1]}"{height}'

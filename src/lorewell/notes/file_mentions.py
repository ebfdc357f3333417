"""The files of a project that a text names: by path, by folder or by a pattern."""

import re
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_URL = re.compile(r"\w+://\S+")
_CANDIDATE = re.compile(r"(?<![\w./*@\\-])[\w*@-]*+[./\\][\w./*@\\-]++|\b[A-Z][a-z]+file\b")
_FILE_NAME = re.compile(r"[\w@.-]*[\w@-]{2}\.[a-z][a-z0-9]{0,9}|\.[a-z][\w.-]{2,}|[A-Z][a-z]+file")
_SHORT_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}")
_FOLDER_BY_WORD = re.compile(r"([\w.-]+)`? (?:folder|directory|dir)\b")
_PLACE_IN_A_FILE = re.compile(r"(?:::|:\d|#).*")


def mentions_in(text: str) -> list[str]:
    """Such as `src/app.py`, `app.py`, `migrations/` and `*.lock`, folded to lower case."""
    words = (match[0].rstrip(".") for match in _CANDIDATE.finditer(_URL.sub(" ", text)))
    found = [_normalised(word) for word in words if _is_path(word.replace("\\", "/"))]
    if "folder" in text or " dir" in text:
        found += [f"{name.lower()}/" for name in _FOLDER_BY_WORD.findall(text)]
    return list(dict.fromkeys(filter(None, found)))


def mention_of_ref(ref: str) -> str | None:
    """The path in a ref such as `src/app.py:41` or `src/app.py::Timer`."""
    path = _PLACE_IN_A_FILE.sub("", re.sub(r"^file:(//)?|^src://[^/]*/", "", ref))
    if "://" in path or path.startswith("[["):
        return None
    return _normalised(path) or None


def is_one_file(mention: str) -> bool:
    """Whether it names a file, and not a folder or a pattern."""
    return "*" not in mention and bool(PurePosixPath(mention).suffix) and mention[-1] != "/"


def covers(mention: str, path: str) -> bool:
    """Whether a mention means this file. Either may leave out leading folders."""
    mention, path = f"/{mention}", f"/{path.lower()}"
    if "*" in mention:
        pattern = re.sub(r"\*\*/?", "*", mention)
        return fnmatchcase(path, f"*{pattern}") or fnmatchcase(path, f"*{pattern.rstrip('/')}/*")
    is_inside = f"{mention.rstrip('/')}/" in path
    return is_inside or path.endswith(mention) or ("/" in path[1:] and mention.endswith(path))


def _is_path(word: str) -> bool:
    name = word.rpartition("/")[2]
    if "*" in word:
        # Markdown's emphasis also puts stars beside dots and slashes.
        return bool(re.search(r"\w/\*|\*\.[a-z]\w*$", word)) and not word.startswith("**.")
    if word.endswith("/"):
        return any(character.isalpha() for character in word)
    return bool(_FILE_NAME.fullmatch(name) or _SHORT_FILE_NAME.fullmatch(name))


def _normalised(path: str) -> str:
    return re.sub(r"^(?:\.{0,2}/)+", "", path.strip().replace("\\", "/")).lower()

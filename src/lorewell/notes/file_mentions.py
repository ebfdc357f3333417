"""The files of a project that a text names: by path, by folder or by a pattern."""

import re
from fnmatch import fnmatchcase

_URL = re.compile(r"(?<!\w)\w++://\S+")
_UNSPACED = "([\u0e00-\u0eff\u3040-\u9fff])"  # slow to compile, so that waits for its use
# These start with a character, not with a look behind, which lets the search skip ahead.
_SIGN_OF_A_PATH = re.compile(r"[./\\f](?:(?<=/)|(?<=[a-z]f)ile|(?<!f)[\w./*@\\-])\S*")
_SIGN_OF_A_FOLDER = re.compile(r" (?:folder|dir).*")
# A folder's name may be in brackets, as web frameworks have their routes.
_PATH_PART = r"(?:[\w./*@\\-]|(?<=/)[\[(][\w.]++[\])])"
_CANDIDATE = re.compile(
    rf"(?<![\w./*@\\-])[\w*@-]*+(?:/|[.\\]{_PATH_PART}){_PATH_PART}*+|\b[A-Z][a-z]{{2,12}}file\b"
)
_FILE_NAME = re.compile(r"[\w@.-]*[\w@-]{2}\.[a-z][a-z0-9]{0,9}|\.[a-z][\w.-]{2,}|[A-Z][a-z]+file")
_SHORT_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}")
_FOLDER_BY_WORD = re.compile(r"(?<![\w.-])([\w.-]++)`? (?:folder|directory|dir)\b(?! of )")
_PLACE_IN_A_FILE = re.compile(r"(?:::|:\d|#).*")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_LONGEST_PATH = 300


def mentions_in(text: str) -> list[str]:
    """The paths in a text, such as `src/app.py`, `migrations/` and `*.lock`, in lower case."""
    candidates = _CANDIDATE.finditer(_without_urls(_words_with(_SIGN_OF_A_PATH, text)))
    words = (match[0].rstrip(".").replace("\\", "/") for match in candidates)
    found = [_normalised(word) for word in words if len(word) <= _LONGEST_PATH and _is_path(word)]
    folders = _FOLDER_BY_WORD.findall(_without_urls(_words_with(_SIGN_OF_A_FOLDER, text)))
    found += [f"{name.lower()}/" for name in folders]
    return list(dict.fromkeys(filter(None, found)))


def _words_with(sign: re.Pattern[str], text: str) -> str:
    """Each match from the start of its word, on a line. Whole patterns are too slow for all."""
    lines, done = [], 0
    for match in sign.finditer(text):
        start = max(text.rfind(" ", done, match.start()), text.rfind("\n", done, match.start()))
        lines.append(text[max(start + 1, done) : match.end()])
        done = match.end()
    return "\n".join(lines)


def _without_urls(text: str) -> str:
    """The text with no URLs, and with a space wherever Latin letters meet an unspaced script."""
    if not text.isascii():
        text = re.sub(f"{_UNSPACED}(?=[A-Za-z])", r"\1 ", text)
        text = re.sub(f"{_UNSPACED}(?<=[a-z].)", r" \1", text)
    return _URL.sub(" ", text) if "://" in text else text


def mentions_of_ref(ref: str) -> list[str]:
    """The path in a ref such as `src/app.py:41`, or the patterns in one such as `*.{ts,tsx}`."""
    path = _PLACE_IN_A_FILE.sub("", re.sub(r"^file:(//)?|^src://[^/]*/", "", ref))
    if "://" in path or path.startswith("[[") or not (path := _normalised(path)):
        return []
    if braces := _ALTERNATIVES.search(path[:_LONGEST_PATH]):
        return [path.replace(braces[0], each.strip(), 1) for each in braces[1].split(",")]
    return [path]


def is_one_file(mention: str) -> bool:
    """Whether it names a file, and not a folder or a pattern."""
    return "*" not in mention and "." in mention.rpartition("/")[2][1:-1] and mention[-1] != "."


def covers(mention: str, path: str) -> bool:
    """Whether a mention means this file of the project. It may leave out leading folders."""
    is_absolute = mention.startswith("/")
    mention, path = f"/{mention.lstrip('/')}", f"/{path.lower()}"
    if "*" in mention:
        pattern = re.sub(r"\*\*/?", "*", mention)
        return fnmatchcase(path, f"*{pattern}") or fnmatchcase(path, f"*{pattern.rstrip('/')}/*")
    is_inside = f"{mention.rstrip('/')}/" in path
    return is_inside or path.endswith(mention) or (is_absolute and mention.endswith(path))


def _is_path(word: str) -> bool:
    name = word.rpartition("/")[2]
    if "*" in word:
        # Markdown's emphasis also puts stars beside dots and slashes.
        return bool(re.search(r"\w/\*|\*\.[a-z]\w*$", word)) and not word.startswith("**.")
    if "/" in word.lstrip("/") and "." not in name:  # a folder, or a script with no suffix
        return any(character.isalpha() for character in word)
    return bool(_FILE_NAME.fullmatch(name) or _SHORT_FILE_NAME.fullmatch(name))


def _normalised(path: str) -> str:
    return re.sub(r"^(?:\.{1,2}/)+", "", path.strip().replace("\\", "/")).lower()

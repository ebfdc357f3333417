"""Turning a chat's slash commands, which are thClaws's, into Lorewell's own command lines."""

import re

import click

from lorewell.errors import InvalidInput, NotFound

HELP = """\
/kms [list]                             List the bases
/kms show|use|off|lint|reindex NAME
/kms new [--project] NAME
/kms search NAME|* QUERY [--pattern]
/kms ingest NAME FILE|URL|$ [as ALIAS] [--force]    $ is this conversation
/kms dump NAME TEXT                     Sort free text into pages
/kms file-answer NAME TITLE             Save the last answer as a page
/kms challenge NAME IDEA                Argue against an idea from the base
/kms wrap-up NAME [--fix]
/kms reconcile NAME [FOCUS] [--apply]
/kms link [NAME] [--llm] [--apply]
/kms migrate NAME [--apply]
/kms merge SOURCE TARGET [--apply]
/kms drop NAME [--force]                Move a whole base to the trash
/kms html NAME [OUT]
/dream [--all] [FOCUS]                  Consolidate, in the background
/agents                                 List the jobs
/agent cancel ID
/help  /quit

Anything else goes to the model. End a line with \\ to continue it."""

_ALIASES = {
    "list": "ls",
    "show": "cat",
    "new": "create",
    "use": "on",
    "off": "unuse",
    "ingest": "add",
    "dump": "capture",
    "file-answer": "file",
    "lint": "check doctor",
    "wrap-up": "wrapup wrap",
    "reconcile": "resolve",
    "migrate": "upgrade",
    "challenge": "redteam",
    "autolink": "link cross-link",
    "merge": "combine",
    "drop": "delete rm",
    "search": "",
    "reindex": "",
    "html": "site export",
}
_VERBS = {word: name for name, others in _ALIASES.items() for word in (name, *others.split())}
# How many arguments come before the free text.
_TEXT_AFTER = {"dump": 1, "challenge": 1, "search": 1, "file-answer": 1, "reconcile": 1, "dream": 0}
# Prose may well end in the name of an option.
_PROSE = ("dump", "challenge")
# A quote counts only around a whole word, and a backslash is ordinary, as in a Windows path.
_WORD = re.compile(r""""[^"]*"(?!\S)|'[^']*'(?!\S)|\S+""")


def is_command(line: str) -> bool:
    """Whether a line is a slash command. One that starts with a path, as /etc/hosts, is talk."""
    return re.match(r"/[\w?-]*(\s|$)", line) is not None


def translate(line: str, root: click.Group, *, has_provider: bool) -> list[str]:
    """The arguments of the `lorewell` command that does what `line` asks."""
    head, rest = _first_word(line)
    if head == "/kms":
        verb, rest = _first_word(rest)
        if (verb or "list") not in _VERBS:
            raise NotFound(f"There is no command /kms {verb}.", "See /help.")
        return _kms(_VERBS[verb or "list"], rest, root, has_provider)
    if head == "/dream":
        return ["dream", "--apply", "--background", *_with_text("dream", rest, root)]
    if head == "/agents":
        return ["jobs", "list", *_words(rest)]
    if head == "/agent":
        if _words(rest)[:1] != ["cancel"]:
            raise InvalidInput("/agent only cancels.", "Use /agent cancel ID; /agents lists them.")
        return ["jobs", *_words(rest)]
    raise NotFound(f"There is no command {head}.", "See /help.")


def _kms(name: str, rest: str, root: click.Group, has_provider: bool) -> list[str]:
    if name in _TEXT_AFTER:
        start = ["dump", "--apply"] if name == "dump" else [name]
        return [*start, *_with_text(name, rest, root)]
    words = _words(rest)
    if name == "ingest":
        if "as" in words[2:-1]:
            words[words.index("as", 2)] = "--as"
        if len(words) < 2 and "--help" not in words:
            raise InvalidInput("There is nothing to ingest.", "Use /kms ingest NAME FILE|URL|$.")
    if name == "wrap-up" and "--fix" in words and has_provider:
        words.append("--llm")
    return [name, *words]


def _with_text(name: str, rest: str, root: click.Group) -> list[str]:
    """Split off the options around a free text, which stays exactly as it was typed."""
    widths = {"--help": 1} | {
        flag: 1 if option.is_flag else 2
        for option in root.commands[name].params
        if isinstance(option, click.Option)
        for flag in (*option.opts, *option.secondary_opts)
        if flag.startswith("--")
    }
    words = list(_WORD.finditer(rest))
    options: list[re.Match[str]] = []
    arguments: list[str] = []

    def width(position: int) -> int:
        flag, equals, _ = words[position][0].partition("=")
        return int(flag in widths) if equals else widths.get(flag, 0)

    while words and (width(0) or len(arguments) < _TEXT_AFTER[name]):
        if count := width(0):
            options, words = options + words[:count], words[count:]
        else:
            arguments.append(_unquoted(words.pop(0)[0]))
    while name not in _PROSE and (
        count := next((n for n in (1, 2) if len(words) > n and width(-n) == n), 0)
    ):
        options, words = options + words[-count:], words[:-count]
    if words:
        text = rest[words[0].start() : words[-1].end()]
        # In a search, quotes ask for a phrase.
        is_bare = len(words) == 1 and name not in (*_PROSE, "search")
        arguments.append(_unquoted(text) if is_bare else text)
    return [*(_unquoted(option[0]) for option in options), "--", *arguments]


def _first_word(text: str) -> tuple[str, str]:
    first, rest = [*text.split(None, 1), "", ""][:2]
    return first, rest


def _words(text: str) -> list[str]:
    return [_unquoted(word) for word in _WORD.findall(text)]


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] and word[0] in "\"'" else word

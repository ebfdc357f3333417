"""Whatever the library can say, the app names no flag and no route."""

import ast
import re
from pathlib import Path

import lorewell

NOT_SERVED = {"cli", "mcp", "hosts", "hooks", "chat", "memory_tool"}
FOREIGN = re.compile(r"(?<![\w-])--[a-z]|(?<![\w/])/(api/|docs\b)|Authorization:")
IN_THE_APP = """async ([errors, notices]) => {
  const { errorForApp, noticesForApp } = await import("/static/wording.js");
  const said = errors.map(errorForApp).map(({ message, hint }) => `${message} ${hint}`.trim());
  return [said, noticesForApp(notices)];
}"""


def spelled(node):
    """A string in the source, with a word for each value that goes into it."""
    if isinstance(node, ast.JoinedStr):
        return "".join(map(spelled, node.values))
    return str(node.value) if isinstance(node, ast.Constant) else "x"


def served_nodes():
    package = Path(lorewell.__file__).parent
    for file in package.rglob("*.py"):
        if file.relative_to(package).parts[0] not in NOT_SERVED:
            yield from ast.walk(ast.parse(file.read_text(encoding="utf-8")))


def test_no_error_or_notice_of_the_library_shows_a_flag_or_a_route(page, visit):
    nodes = list(served_nodes())
    raised = [n.exc for n in nodes if isinstance(n, ast.Raise) and isinstance(n.exc, ast.Call)]
    errors = [
        {"message": spelled(call.args[0]), "hint": spelled(call.args[1])}
        for call in raised
        if len(call.args) == 2
    ]
    texts = [spelled(node) for node in nodes if isinstance(node, ast.Constant | ast.JoinedStr)]
    sentences = [text for text in texts if FOREIGN.search(text) and text.endswith(".")]
    assert len(errors) > 200 and len(sentences) > 20
    visit("")
    said, notices = page.evaluate(IN_THE_APP, [errors, sentences])
    assert [text for text in said + notices if FOREIGN.search(text)] == []


def test_the_cause_and_peoples_own_words_stay(page, visit):
    errors = [
        {"message": "'--x' can't name a base.", "hint": "Use letters, as in `team-notes`."},
        {"message": "A key.", "hint": "Take it out; or override with `allow_secrets` (--allow)."},
        {"message": "No provider.", "hint": "Choose one with `lorewell models provider NAME`."},
        {"message": "It only reads.", "hint": "Ask for one made with --agent.", "status": 403},
        {"message": "Broken.", "hint": "Put it right; `lint` helps. Nothing was changed."},
    ]
    quoting = 'Unsupported claim [^1]: "Stop. Use --force; see `log`" is not in sources/a.'
    notices = [quoting, "Keywords only; see `status`.", "`digest` shows what has changed."]
    visit("")
    assert page.evaluate(IN_THE_APP, [errors, notices]) == [
        [
            "'--x' can't name a base. Use letters, as in `team-notes`.",
            "A key. Take it out.",
            "No provider. Choose one with `lorewell models provider NAME`.",
            "It only reads. Ask the base's owner.",
            "Broken. Put it right. Nothing was changed.",
        ],
        [quoting, "Keywords only."],
    ]

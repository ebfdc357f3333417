"""Telling a standing rule, or a preference of the user's, from other knowledge."""

import re

from lorewell.notes.note import Note
from lorewell.notes.statement import Statement

_TYPES = {"policy", "rule", "preference"}
_PREFERENCES = re.compile(r"(?:^|[/\s-])pref(?:erence)?s?(?:$|[/\s])", re.IGNORECASE)
_OPENS_A_RULE = re.compile(
    r"(?:never|always|do not|don['’]t|prefer|i (?:prefer|always|never)"
    r"|(?:the )?user (?:prefers|likes|dislikes|wants|always|never))\s",
    re.IGNORECASE,
)
_SETS_A_RULE = re.compile(
    r"(?:^\s*|[.!:*]\s+)(?:please )?(?:always|never)\s|\b(?:i prefer|from now on)\b",
    re.IGNORECASE | re.MULTILINE,
)


def is_rule_fact(fact: Statement, topic: str) -> bool:
    """By its type or its topic, or else by its wording, since many writers give neither."""
    if fact.type == "hypothesis":
        return False
    return (
        fact.type == "policy"
        or (fact.kind == "pragmatic" and is_from_the_user(fact))
        or bool(_PREFERENCES.search(" ".join([topic, *fact.domains])))
        or bool(_OPENS_A_RULE.match(fact.text))
    )


def states_a_rule(said: str) -> bool:
    """Whether what a user said in a conversation sets a rule or states a preference."""
    return bool(_SETS_A_RULE.search(said))


def is_rule_page(note: Note) -> bool:
    return any(name.lower() in _TYPES for name in note.get_list("type"))


def is_from_the_user(fact: Statement) -> bool:
    return bool(fact.verified_by and fact.verified_by["method"] == "user")

"""Telling a standing rule, or a preference of the user's, from other knowledge."""

import re

from lorewell.notes.note import Note
from lorewell.notes.statement import Statement

_TYPES = {"policy", "rule", "preference"}
_PREFERENCES = re.compile(r"(?:^|[/\s-])pref(?:erence)?s?(?:$|[/\s])", re.IGNORECASE)
# A capital after it makes a name, as in "Always On availability groups".
_OPENS_A_RULE = re.compile(
    r"(?i:never|always|do not|don['’]t|prefer|i (?:always|never)|(?:the )?user (?:always|never))"
    r" (?![A-Z][a-z])|(?i:i prefer|(?:the )?user (?:prefers|likes|dislikes)) "
)
_SETS_A_RULE = re.compile(
    r"(?:^ {0,3}|[.!:*]\s{1,3})(?:please )?(?:always|never)\s|\b(?:i prefer|from now on)\b",
    re.IGNORECASE | re.MULTILINE,
)


def is_rule_fact(fact: Statement, topic: str) -> bool:
    """Whether a fact is a rule, by its type or topic, or else by its wording."""
    if fact.type == "hypothesis":
        return False
    is_filed_as_one = bool(_PREFERENCES.search(" ".join([topic, *fact.domains])))
    is_about_settings = "preferences" in fact.text.lower()  # as in "the preferences dialog"
    return (
        fact.type == "policy"
        or (fact.kind == "pragmatic" and is_from_the_user(fact))
        or (is_filed_as_one and not is_about_settings)
        or bool(_OPENS_A_RULE.match(fact.text))
    )


def states_a_rule(said: str) -> bool:
    """Whether what a user said in a conversation sets a rule or states a preference."""
    return bool(_SETS_A_RULE.search(said))


def is_rule_page(note: Note) -> bool:
    """Whether a page's type is policy, rule or preference."""
    return any(name.lower() in _TYPES for name in note.get_list("type"))


def is_from_the_user(fact: Statement) -> bool:
    return bool(fact.verified_by and fact.verified_by["method"] == "user")

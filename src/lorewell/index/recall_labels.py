"""The labels by which recall finds a note without a search: its names, its files, being a rule."""

import re

from lorewell.index.folding import HANGUL, IDEOGRAPHS, UNSPACED_LETTERS, fold_text
from lorewell.notes.file_mentions import is_one_file, mentions_in, mentions_of_ref
from lorewell.notes.note import Note
from lorewell.notes.standing_rules import is_rule_fact, is_rule_page, states_a_rule
from lorewell.notes.statement import Statement, ref_target
from lorewell.notes.suffixes import name_in_id
from lorewell.notes.turns import find_turns

NAME, NAME_PART = "name", "name_part"
CITED_FILE, NAMED_FILE = "cited_file", "named_file"
PATTERN = "*"  # in place of a file's name, for a folder or a pattern
RULE, SAID_RULE = "rule", "said_rule"
LONGEST_NAME = 12
_UNSPACED = f"{UNSPACED_LETTERS}{IDEOGRAPHS}{HANGUL}"
# Each letter of an unspaced script stands alone, so that a name is found wherever a word is cut.
NAME_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+[+#]*")
_FILE_KEYS = ("refs", "files", "paths", "globs", "applies_to", "applyto")
_MOST_FILES = 200
_MOST_NAME_PARTS = 3

Labels = set[tuple[str, str]]


def name_key(name: str) -> str:
    """What all spellings of a name share, whatever their case, accents and punctuation."""
    return " ".join(NAME_WORD.findall(fold_text(name))[:LONGEST_NAME])


def is_unspaced(word: str) -> bool:
    """Whether a word starts in a script whose letters each stand alone in a name."""
    return bool(re.match(f"[{_UNSPACED}]", word))


def page_labels(note: Note, title: str, note_id: str) -> Labels:
    """A page's names, the files that it mentions, and whether it is a rule."""
    names = [title, name_in_id(note_id), *note.aliases]
    is_rule = is_rule_page(note)
    labels = _name_labels(names) | _file_labels(note, note.text[note.body_start :], is_rule)
    return labels | ({("mark", RULE)} if is_rule else set())


def claim_labels(note: Note, fact: Statement, topic: str) -> Labels:
    """A fact's entities, the files that it mentions, and whether it is a rule."""
    labels = _name_labels([*fact.entities, *note.aliases]) | _file_labels(note, fact.text, True)
    return labels | ({("mark", RULE)} if is_rule_fact(fact, topic) else set())


def conversation_labels(note: Note) -> Labels:
    """The mark of a note in which a user sets a rule during a conversation."""
    turns = find_turns(note.text, note.body_start)
    ends = [*(turn.start for turn in turns[1:]), len(note.text)]
    said = (note.text[t.end : end] for t, end in zip(turns, ends, strict=False) if t.is_users)
    return {("mark", SAID_RULE)} if any(map(states_a_rule, said)) else set()


def _name_labels(names: list[str]) -> Labels:
    labels = {(NAME, key) for key in map(name_key, names) if key}
    for words in (name.split() if " " in name else re.split("[-_]", name) for name in names):
        if 2 <= len(words) <= _MOST_NAME_PARTS and not any(w[:1].isdigit() for w in words):
            labels |= {(NAME_PART, key) for key in map(name_key, words) if key}
    return labels


def _file_labels(note: Note, text: str, takes_patterns: bool) -> Labels:
    """Labels for the files that a note cites or names. Each starts with the file's name.

    A long page mentions folders in passing, so only a claim or a rule governs those in its text.
    """
    refs = (ref for ref in note.get_list(*_FILE_KEYS) if not ref_target(ref))
    cited = [mention for ref in refs for mention in mentions_of_ref(ref)]
    named = [each for each in mentions_in(text) if takes_patterns or is_one_file(each)]
    labels = set()
    for field, mentions in ((CITED_FILE, cited), (NAMED_FILE, named[:_MOST_FILES])):
        for mention in mentions:
            name = mention.rpartition("/")[2] if is_one_file(mention) else PATTERN
            labels.add((field, f"{name}\t{mention}"))
    return labels

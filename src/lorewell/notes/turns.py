"""Who says what in a note that records a conversation."""

import re
from typing import NamedTuple

# As a heading, which is how conversations are captured, or as a label, as chats are exported.
_SPEAKER = re.compile(
    r"^(?:#{1,3} (User|Human|Assistant)[ \t]*$|\**(User|Human|Assistant)(?:\*\*:|:\**) )",
    re.MULTILINE,
)


class Turn(NamedTuple):
    """A turn, which lasts until the next one. `start` and `end` enclose the speaker's label."""

    start: int
    end: int
    is_users: bool


def find_turns(text: str, body_start: int) -> list[Turn]:
    """The turns of a conversation between a user and an assistant. Other notes have none."""
    if "Assistant" not in text:
        return []
    turns = [
        Turn(match.start(), match.end(), "Assistant" not in match[0])
        for match in _SPEAKER.finditer(text, body_start)
    ]
    has_both_sides = len({turn.is_users for turn in turns}) == 2
    return turns if has_both_sides else []

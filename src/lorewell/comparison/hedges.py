"""Taking the doubt out of a hypothesis, to see whether an observation states it."""

import re

# "May" with a capital is a month or a person.
_DOUBT = re.compile(
    r"(?i:^(?:(?:i|we) (?:think|suspect|believe|expect|guess|predict)|hypothesis:"
    r"|it (?:seems|appears|is (?:likely|possible|probable)))(?: that)?,? "
    r"|\b(?!(?-i:May)\b)(?:may|might|could|maybe|perhaps|possibly|probably|likely|presumably"
    r"|apparently|vielleicht|wahrscheinlich|vermutlich|quizás?|probablemente|peut-être"
    r"|probablement|возможно|вероятно|ربما)\b,?)"
    r"|可能(?![性で])|也许|大概|อาจจะ|อาจ(?!าร)|น่าจะ|たぶん|おそらく"
)
_FORECAST = re.compile(r"\b(?:(?:is|are) (?:likely|expected|going) to|will|would|should)\b")


def is_hedged(text: str) -> bool:
    """Whether the text has a word of doubt, such as "perhaps"."""
    return bool(_DOUBT.search(text))


def unhedged(text: str) -> str:
    """The text without its words of doubt or forecast."""
    plain = " ".join(_DOUBT.sub("", _FORECAST.sub("", text.replace("won't", "will not"))).split())
    if plain == " ".join(text.split()):
        return plain
    # What "may be" leaves behind.
    return re.sub(r"(?<!\bto )(?<!\bmust )(?<!\bcan )\b(not )?be\b ?", r"is \1", plain)

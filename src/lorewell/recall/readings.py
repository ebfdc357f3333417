"""Reading a cue against one base: as a prompt, as a follow-up, as an error or as a file."""

import re
from collections.abc import Iterable, Sequence

from lorewell.index.folding import fold_text
from lorewell.index.shard import TERMS
from lorewell.notes.file_mentions import is_one_file, mentions_in
from lorewell.recall.cue import Cue, error_codes_in
from lorewell.recall.files import Bearing, notes_on
from lorewell.recall.matches import Hints, Match, Matcher
from lorewell.recall.names import NameFinder, Names
from lorewell.recall.word_overlap import code_names_in

_MOST_HINTS = 40
_MOST_FILES = 6
_NOTES_ON_A_NAMED_FILE = 4
_NAMES_FROM_EARLIER = 2
# An identifier that more notes have is the base's subject, and points at none of them.
_NOTES_WITH_AN_IDENTIFIER = 8
_SHORT_NOTE_PASSAGES = 2
_WORTH_BEYOND_A_NAME = 0.5
# The earlier turns bring many words that no note could have.
_FOLLOW_UP_BONUS = 0.5
# Errors all sound alike, so meaning alone finds the note on another one.
_LEAST_WORTH_OF_AN_ERROR = 1.5
_ERROR_PENALTY = 1.0


def read_prompt(matcher: Matcher, cue: Cue) -> list[Match]:
    """The matches for a prompt by itself. Its names, paths and identifiers claim notes."""
    text = cue.gist
    names = NameFinder(matcher.catalog, matcher.keywords, cue.prose, cue.background).find()
    paths = [path for path in mentions_in(cue.prose) if is_one_file(path)][-_MOST_FILES:]
    on_files = {path: notes_on(matcher.catalog, path, is_whole=False) for path in paths}
    codes = code_names_in(text) + error_codes_in(text)
    with_code = {name: _notes_with(matcher, name) for name in codes}
    named = _some(*names.named.values(), *on_files.values(), *with_code.values())
    matches = matcher.matches(text, Hints(named, _in_play(matcher, cue.files)))
    _doubt_namesakes(matches, names)
    _claim_named(matches, names.named)
    for path, bearings in on_files.items():
        for match in _on_file(matches, bearings)[:_NOTES_ON_A_NAMED_FILE]:
            match.claim = match.claim or f"it is on {path}"
    _claim_having(matches, with_code)
    return matches


def read_query(matcher: Matcher, cue: Cue) -> list[Match]:
    """The matches for an outright question. As in a search, quoted words must occur together."""
    matches = read_prompt(matcher, cue)
    quoting = [match for match in matches if cue.phrases and _has_phrases(match, cue.phrases)]
    for match in matches:
        if quoting and not any(match is each for each in quoting):
            match.claim, match.objection = "", "it lacks the quoted words"
        elif cue.subject and cue.subject <= match.shared.words.keys():
            match.odds = max(match.odds, 0)  # it has every word, however common they are
    return matches


def read_follow_up(matcher: Matcher, cue: Cue) -> list[Match]:
    """The matches for a prompt with its earlier turns. A pronoun means what was last named."""
    named: dict[str, set[int]] = {}
    if cue.means_a_person or (cue.points_back and not cue.subject):
        for turn in reversed(cue.turns):
            named = named or NameFinder(matcher.catalog, matcher.keywords, turn).find().named
    if len(named) > _NAMES_FROM_EARLIER:
        named = {}
    spoken_of = [path for turn in cue.turns for path in mentions_in(turn) if is_one_file(path)]
    hints = Hints(_some(*named.values()), _in_play(matcher, [*spoken_of, *cue.files]))
    matches = matcher.matches(f"{cue.gist}\n{cue.background}", hints)
    for match in matches:
        match.odds += _FOLLOW_UP_BONUS
    pages = {match.entry.row for match in matches if match.entry.kind != "fact"}
    _claim_named(matches, {name: rows & pages for name, rows in named.items()})
    return matches


def read_error(matcher: Matcher, cue: Cue) -> list[Match]:
    """The matches for an error message, which must share its words or have its code."""
    with_code = {code: _notes_with(matcher, code) for code in error_codes_in(cue.gist)}
    matches = matcher.matches(cue.gist, Hints(_some(*with_code.values())))
    for match in matches:
        match.odds -= _ERROR_PENALTY
        if match.shared.worth < min(_LEAST_WORTH_OF_AN_ERROR, match.wording.total):
            match.objection = "it has too few of the error's words"
    _claim_having(matches, with_code)
    return matches


def read_files(matcher: Matcher, cue: Cue) -> list[Match]:
    """The matches that cite or govern the files: rules first, then by what the work is about."""
    on_files = {path: notes_on(matcher.catalog, path) for path in cue.files[:_MOST_FILES]}
    rows = [row for bearings in on_files.values() for row in bearings]
    if not rows:
        return []
    hints = Hints(_some(matcher.rules.intersection(rows), rows))
    found = matcher.matches(f"{cue.gist}\n{cue.background}".strip(), hints, searches=False)
    matches = []
    for path, bearings in on_files.items():
        for match in _on_file(found, bearings):
            if not match.claim:
                match.claim = f"it {'governs' if match.evidence.is_rule else 'is on'} {path}"
                matches.append(match)
    return sorted(matches, key=lambda match: not match.evidence.is_rule)


def _on_file(matches: list[Match], bearings: dict[int, Bearing]) -> list[Match]:
    """Each note's passage on the file. One that names it, or its folder, in passing has none."""
    best: dict[int, Match] = {}
    for match in matches:
        bearing = bearings.get(match.entry.row)
        if bearing is None or match.entry.row in best:
            continue
        insists = match.evidence.is_rule or _is_emphatic(match, bearing)
        if bearing.is_cited or bearing.is_folder:
            bears = bearing.is_cited or insists
        else:
            has_it = bearing.mention in f"{match.passage.heading} {match.passage.text}".lower()
            bears = _is_short(match) or (has_it and (insists or "/" in bearing.mention))
        if bears:
            best[match.entry.row] = match
    return list(best.values())


def _is_emphatic(match: Match, bearing: Bearing) -> bool:
    """Whether a page has the file in a title, or in a sentence that forbids or demands."""
    titles = "" if match.entry.kind == "fact" else f"{match.entry.title} {match.passage.heading}"
    if bearing.mention in titles.lower():
        return True
    name = bearing.mention.rstrip("/")
    lines = (line for line in match.passage.text.lower().split("\n") if name in line)
    return any(re.search(r"\b(?:never|always|must|do not|don['’]t)\b", line) for line in lines)


def _claim_named(matches: list[Match], named: dict[str, set[int]]) -> None:
    """Claim each page that bears a name, and the best fact that has it as an entity."""
    for name, rows in named.items():
        own = [match for match in matches if match.entry.row in rows]
        facts = [match for match in own if match.entry.kind == "fact"]
        pages = dict.fromkeys(match.entry.row for match in own if match.entry.kind != "fact")
        chosen = [_passage_for(name, [m for m in own if m.entry.row == row]) for row in pages]
        for match in chosen + facts[:1]:
            match.claim, match.objection = match.claim or f"{name} names it", ""


def _claim_having(matches: list[Match], with_code: dict[str, set[int]]) -> None:
    """Claim for each identifier the best short note that has it, or the only note."""
    for name, rows in with_code.items():
        having = (m for m in matches if m.entry.row in rows and _has_identifier(m, name))
        if best := next((m for m in having if _is_short(m) or len(rows) == 1), None):
            best.claim, best.objection = best.claim or f"it has {name}", ""


def _passage_for(name: str, passages: list[Match]) -> Match:
    """The best passage, or the first if the prompt asks nothing more of the page."""
    if _worth_beyond(passages[0], _words_of([name])) >= _WORTH_BEYOND_A_NAME:
        return passages[0]
    return min(passages, key=lambda match: match.passage.number)


def _doubt_namesakes(matches: list[Match], names: Names) -> None:
    """Object to matches that share only the words of a name that means something else."""
    pages = {match.entry.row for match in matches if match.entry.kind != "fact"}
    settled = [name for name, rows in names.named.items() if rows & pages]
    named = {row for rows in names.named.values() for row in rows}
    for_facts = _words_of(names.strangers)
    for_pages = for_facts | _words_of([*settled, *names.ambiguous])
    for match in matches:
        spent = for_facts if match.entry.kind == "fact" else for_pages
        has_only_those = _worth_beyond(match, spent) < _WORTH_BEYOND_A_NAME
        if match.entry.row not in named and spent & match.shared.words.keys() and has_only_those:
            match.objection = "it only shares a name with the prompt"


def _worth_beyond(match: Match, spent: set[str]) -> float:
    return sum(worth for word, worth in match.shared.words.items() if word not in spent)


def _words_of(names: Iterable[str]) -> set[str]:
    return set(re.findall(r"[^\W_]+", fold_text(" ".join(names))))


def _notes_with(matcher: Matcher, identifier: str) -> set[int]:
    """The few notes that have an identifier as a term of the index."""
    keywords = matcher.keywords
    token = next(iter(keywords.analyzer.tokens(identifier)), None)
    if token is None:
        return set()
    terms = {keywords.analyzer.stems.term(token.text, name) for name in keywords.languages}
    found = keywords.search({(TERMS, term): 1.0 for term in terms}, _NOTES_WITH_AN_IDENTIFIER + 1)
    rows = {each.row for each in found}
    return rows if len(rows) <= _NOTES_WITH_AN_IDENTIFIER else set()


def _has_identifier(match: Match, name: str) -> bool:
    text = f"{match.passage.text} {match.content.other_values}"
    is_curated = match.entry.kind != "source" and not match.passage.is_assistants
    return is_curated and bool(re.search(rf"(?i)(?<![\w-]){re.escape(name)}(?![\w-])", text))


def _has_phrases(match: Match, phrases: list[str]) -> bool:
    text = f"{match.entry.title} {match.passage.headings} {match.passage.text}"
    return all(phrase in " ".join(fold_text(text).split()) for phrase in phrases)


def _is_short(match: Match) -> bool:
    return match.evidence.passages <= _SHORT_NOTE_PASSAGES


def _in_play(matcher: Matcher, files: Sequence[str]) -> list[int]:
    paths = files[-_MOST_FILES:]
    return _some(*(notes_on(matcher.catalog, path, is_whole=False) for path in paths))


def _some(*groups: Iterable[int]) -> list[int]:
    """Rows to look at closely. The small groups go first, so that a large one crowds none out."""
    by_size = sorted(map(list, groups), key=len)
    return list(dict.fromkeys(row for group in by_size for row in group))[:_MOST_HINTS]

"""The changes by which a note that rests on a retracted source is put right."""

import re
from dataclasses import dataclass

from lorewell.index.retractions import quotes_only
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk
from lorewell.jobs.evidence import documents_behind, quoting
from lorewell.jobs.model_text import MARKER, quoted
from lorewell.jobs.resting_claims import Claim, claims_resting_on, footnotes_of, removal
from lorewell.notes import reliance, splice
from lorewell.notes.links import prose_of
from lorewell.notes.note import Note
from lorewell.notes.outline import Heading, blank_out
from lorewell.notes.reliance import KEPT, Way
from lorewell.notes.sections import sections
from lorewell.notes.statement import RELATIONS
from lorewell.wiki.source_retraction import add_to_trail, set_list, set_trail, trail_name

_WIKILINK = re.compile(r"\[\[([^\[\]|#]*)[^\[\]]*\]\](:? *[\"“].*[\"”])?")
_SUMMARY_KEYS = ("summary", "topic", "description")


@dataclass(frozen=True)
class Edit:
    """What becomes of a claim. With no `text` it goes, and with `source` it cites that instead."""

    claim: Claim
    text: str | None
    source: str | None = None
    quote: str = ""

    @property
    def changes_the_claim(self) -> bool:
        return self.text != self.claim.text


class Doubted:
    """A note as a run has left it so far, with those of its grounds that are in doubt."""

    def __init__(self, desk: Desk, path: str):
        self.desk, self.path = desk, path
        self.note, self.is_fact = desk.note(path), desk.layout.kind_of(path) == "fact"
        self.retractions = retractions = desk.retractions()
        self.sources = retractions.sources_under(path)
        changed = [between for _, between in retractions.ways(path)]
        self.grounds = {
            ground: mentions
            for ground, mentions in retractions.grounds(path).items()
            if ground in changed or set(retractions.sources_under(ground)) & set(self.sources)
        }
        self.between = [
            p for p in dict.fromkeys([*self.grounds, *changed]) if p not in self.sources
        ]
        mentions = [mention for each in self.grounds.values() for mention in each]
        self.targets = {mention.target for mention in mentions}
        self.places = [mention.start for mention in mentions if mention.start is not None]
        self.footnotes = footnotes_of(self.note)

    @property
    def summary(self) -> str:
        return self.note.get_text(*_SUMMARY_KEYS) or "(none)"

    @property
    def rests_wholly(self) -> bool:
        """Whether even what the note says with no citation may come from what is in doubt."""
        listed = set(reliance.listed_grounds(self.note, is_fact=self.is_fact))
        is_all = bool(listed) and listed <= self.targets
        has_cited = any(claim.is_cited for claim in self.claims(with_uncited=False))
        return is_all or reliance.is_drawn_from_others(self.note) or not has_cited

    def claims(self, with_uncited: bool) -> list[Claim]:
        """A fact is one claim, with its footnotes left out."""
        if not self.is_fact:
            return claims_resting_on(self.note, self.places, with_uncited=with_uncited)
        text = self.desk.staging.fact(self.path).text.replace("\r\n", "\n")
        for footnote in self.footnotes:
            text = text.replace(footnote.text, "")
        start = max(self.note.text.rfind(text := text.strip()), self.note.body_start)
        markers = [f"[{f.label}]" for f in self.footnotes if self.has_place(f.start, f.end)]
        return [Claim(start, start + len(text), text, markers, True)]

    def has_place(self, start: int, end: int) -> bool:
        return any(start <= at < end for at in self.places)


def hand_down(doubted: Doubted, changing: list[Claim]) -> None:
    """Keep in doubt the notes that may rest on these claims, once their own note is sound."""
    if not changing:
        return
    desk, retractions, sound = doubted.desk, doubted.retractions, doubted.note
    for claim in reversed(changing):
        sound = sound.spliced(claim.start, claim.end, "\n\0\n")
    ways = [Way(trail_name(source), desk.id_of(doubted.path), "") for source in doubted.sources]
    for path in sorted(retractions.naming(doubted.path)):
        mentions = retractions.grounds(path).get(doubted.path)
        if mentions and retractions.flags(path) and not quotes_only(mentions, sound):
            add_to_trail(desk.layout, desk.transaction, path, ways)


def apply(doubted: Doubted, edits: list[Edit]) -> None:
    """Stage the edits, and drop the footnotes and the listed grounds that nothing uses any more."""
    desk, path = doubted.desk, doubted.path
    if doubted.is_fact:
        _apply_to_fact(doubted, edits[0])
        return
    for edit in reversed(edits):
        span = _span_as_saved(doubted, edit.claim)
        if edit.text is None:
            saved = desk.saved(path)
            page_edits.save(desk, path, saved.spliced(*removal(saved, *span), ""))
        elif edit.changes_the_claim or edit.source:
            _replace(doubted, edit, span)
    _drop_emptied_sections(doubted)
    _drop_unused_footnotes(doubted)
    opening = doubted.summary.rstrip("…")
    gone = [quoted(MARKER.sub("", edit.claim.text)) for edit in edits if edit.changes_the_claim]
    if any(opening in claim or claim in opening for claim in gone):
        set_summary(desk, path, "")


def set_summary(desk: Desk, path: str, text: str) -> None:
    """Replace a page's summary, also in its header, or remove it."""
    note = desk.saved(path)
    key = next((key for key in _SUMMARY_KEYS if note.has(key)), "summary")
    header = re.compile(rf"(?<=[\r\n])Description: {re.escape(note.get_text(key))}(\r\n|\r|\n)")
    if match := header.search(note.text, note.body_start):
        note = note.spliced(*match.span(), f"Description: {text}{match[1]}" if text else "")
    if note.block:
        note = splice.set_meta(note, key, text) if text else splice.remove_meta(note, key)
    page_edits.save(desk, path, note)


def finish(desk: Desk, path: str) -> None:
    """Record that a note has been dealt with, so that it is flagged no longer."""
    if not desk.exists(path):
        return
    set_trail(desk.layout, desk.transaction, path, [])
    doubted = Doubted(desk, path)
    entries = {reliance.kept_source(entry): entry for entry in doubted.note.get_list(KEPT)}
    for source in doubted.sources:
        citations = doubted.retractions.citations(doubted.note, source)
        entries[trail_name(source)] = reliance.kept_entry(trail_name(source), citations)
    if doubted.sources:
        set_list(desk.layout, desk.transaction, path, KEPT, list(entries.values()))
    if desk.retractions().flags(path):
        desk.actions.append(f"Leave {desk.id_of(path)} to a person: its frontmatter is broken")
    elif path in desk.changes() and not desk.actions:
        desk.actions.append(f"Clear {desk.id_of(path)}: none of its claims is in doubt")


def unlist(desk: Desk, path: str) -> None:
    """Take out of a page's `sources:` what is in doubt, and cited nowhere in its text."""
    doubted = Doubted(desk, path)
    unused = {
        mention.target
        for mentions in doubted.grounds.values()
        if all(mention.start is None for mention in mentions)
        for mention in mentions
    }
    note = desk.saved(path)
    old = note.get("sources") if isinstance(note.get("sources"), list) else note.get_list("sources")
    if (new := [item for item in old if reliance.ground_name(item) not in unused]) != old:
        page_edits.save(desk, path, splice.set_meta(note, "sources", new))


def _apply_to_fact(doubted: Doubted, edit: Edit) -> None:
    desk, path, staging = doubted.desk, doubted.path, doubted.desk.staging
    if edit.text is None:
        staging.unrelate(path, RELATIONS)
        desk.transaction.write(path, None)
        return
    if not (edit.changes_the_claim or edit.source):
        return
    text = _without_doubted(doubted, edit) if edit.source else edit.text
    used = [f.text for f in doubted.footnotes if f"[{f.label}]" in text.casefold()]
    staging.reword(path, "\n\n".join([text, *used]))
    if edit.changes_the_claim:
        staging.set(path, wordings=None, title=None)
    if edit.source:
        if documents_behind(desk, path):  # its evidence was the retracted source's words
            staging.set(path, verified_by=quoting(edit.quote))
        refs = [
            r for r in staging.fact(path).refs if reliance.ground_name(r) not in doubted.targets
        ]
        staging.set(path, refs=staging.resolve_refs([*refs, desk.id_of(edit.source)]))
    staging.touch(path)


def _replace(doubted: Doubted, edit: Edit, span: tuple[int, int]) -> None:
    desk, path = doubted.desk, doubted.path
    text, markers = edit.text or "", MARKER.findall(edit.claim.text)
    if edit.source:
        text = _without_doubted(doubted, edit)
        markers = [marker for marker in markers if marker.strip() not in edit.claim.markers]
    if edit.changes_the_claim:
        text = _with_marker(text, "".join(markers))
    if not edit.source or page_edits.link(desk, edit.source) + ': "' in text:
        page_edits.replace_span(desk, path, span, text)
        return
    # Citing changes the frontmatter's length, and nothing else above the claim.
    before = desk.saved(path).body_start
    marker = page_edits.cite(desk, path, edit.source, edit.quote)
    shift = desk.saved(path).body_start - before
    page_edits.replace_span(
        desk, path, (span[0] + shift, span[1] + shift), _with_marker(text, marker)
    )


def _with_marker(text: str, marker: str) -> str:
    """Put a marker at the end of a sentence, or in the last cell of a row."""
    words = text.removesuffix("|").rstrip() if text.startswith("|") else text
    return words + marker + text[len(words) :]


def _without_doubted(doubted: Doubted, edit: Edit) -> str:
    """A claim's text with no marker for what is in doubt, and with links to its new source."""
    link = page_edits.link(doubted.desk, edit.source or "")

    def relinked(match: re.Match[str]) -> str:
        if match[1].strip() not in doubted.targets:
            return match[0]
        return f'{link}: "{quoted(edit.quote)}"' if match[2] else link

    doubted_markers = {marker.casefold() for marker in edit.claim.markers}
    text = MARKER.sub(
        lambda m: "" if m[0].strip().casefold() in doubted_markers else m[0], edit.text or ""
    )
    return _WIKILINK.sub(relinked, text)


def _drop_emptied_sections(doubted: Doubted) -> None:
    """Drop the headings whose last claim the edits took away."""
    desk, path = doubted.desk, doubted.path
    were_empty = {heading.text for heading in _bare_headings(doubted.note)}
    note = desk.saved(path)
    while bare := [each for each in _bare_headings(note) if each.text not in were_empty]:
        blank = re.compile(r"\s*").match(note.text, bare[-1].end)
        note = note.spliced(bare[-1].start, blank.end() if blank else bare[-1].end, "")
    if note != desk.saved(path):
        page_edits.save(desk, path, note)


def _bare_headings(note: Note) -> list[Heading]:
    """The headings below the title that have nothing under them but footnotes."""
    text = blank_out(note.text, [(each.start, each.end) for each in footnotes_of(note)])
    return [
        section.heading
        for section in sections(note)
        if section.heading.level > 1
        if not text[section.heading.end : section.end].replace("\0", "").strip()
    ]


def _drop_unused_footnotes(doubted: Doubted) -> None:
    """Drop the footnotes whose last marker the edits took away."""
    desk, path = doubted.desk, doubted.path
    before, note = _markers(doubted.note), desk.saved(path)
    unused = before - _markers(note)
    for footnote in reversed(footnotes_of(note)):
        if f"[{footnote.label}]" in unused:
            end = footnote.start + len(note.text[footnote.start : footnote.end].rstrip())
            rest = re.compile(r"[ \t]*(?:\r\n|\r|\n)?").match(note.text, end)
            note = note.spliced(footnote.start, rest.end() if rest else end, "")
    if note != desk.saved(path):
        page_edits.save(desk, path, Note(note.text.rstrip() + note.form.newline, note.form))


def _markers(note: Note) -> set[str]:
    return {label.casefold() for label in re.findall(r"\[\^[^\]\s]+\](?!:)", prose_of(note))}


def _span_as_saved(doubted: Doubted, claim: Claim) -> tuple[int, int]:
    """A claim's place in the file, which may have other line ends, and longer frontmatter."""
    clean, saved = doubted.note, doubted.desk.saved(doubted.path)
    shift = saved.line_at(saved.body_start) - clean.line_at(clean.body_start)

    def moved(offset: int) -> int:
        number = clean.line_at(offset) - 1
        return saved.line_starts[number + shift] + offset - clean.line_starts[number]

    return moved(claim.start), moved(claim.end - 1) + 1

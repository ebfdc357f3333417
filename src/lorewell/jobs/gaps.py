"""`gaps`: a term that several pages use and none explains gets a page, from the sources."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from pydantic import Field

from lorewell.capture.typed_pages import TYPES
from lorewell.errors import Conflict, LorewellError
from lorewell.index.search import check_request
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import Line, check_figures, line
from lorewell.jobs.passages import best_passages
from lorewell.jobs.question_size import cut, size_of
from lorewell.jobs.runs import Task
from lorewell.notes.links import find_links
from lorewell.notes.marks import STUB_LINE
from lorewell.notes.names import fold
from lorewell.notes.suffixes import name_in_id, without_suffix
from lorewell.store import ids
from lorewell.upkeep.autolink import link_phrase
from lorewell.upkeep.gaps import term_gaps
from lorewell.upkeep.lint import lint

_MOST_TERMS = 20
_MOST_PAGES = 30
_USES_SHOWN = 5
_AROUND_A_USE = 120


class SourcedClaim(Answer):
    text: Line = Field(min_length=1)
    source: str
    quote: str = Field(min_length=1, description="Exact words of that source.")


class Draft(Answer):
    title: Line = Field(min_length=1, max_length=120)
    type: Literal["entity", "concept"]
    description: Line = Field(min_length=1, description="What it is, in one line.")
    claims: list[SourcedClaim] = Field(min_length=1, max_length=12)


class Drafted(Answer):
    page: Draft | None = Field(None, description="Null if it needs none, or the sources can't say.")
    same_as: str | None = Field(None, description="A page that explains it under another name.")


class Gaps(Job):
    name = "gaps"
    powers = frozenset({"create page", "edit page"})
    answers = {"term": Drafted}

    def tasks(self) -> Iterator[Task]:
        desk = self.desk_of(self.base)
        if self["term"]:
            yield self._for_named_term(desk, line(self["term"]))
            return
        versions = desk.catalog.versions()
        sources = sorted(versions[entry.path] for entry in desk.entries("source"))
        state = hashlib.sha256(" ".join(sources).encode()).hexdigest()[:16]
        links = [finding.target for finding in lint(desk.wiki) if finding.kind == "gap"]
        terms = [gap.term for gap in islice(term_gaps(desk.catalog), _MOST_TERMS)]
        for term in dict.fromkeys(links + terms):
            key = f"term {fold(term)}"
            if self.seen(self.base).get(key) != state:  # new sources may explain it
                data = {"term": term, "is_linked": term in links}
                yield Task("term", self.base, data, {key: state})

    def _for_named_term(self, desk: Desk, term: str) -> Task:
        check_request(term, 1)
        if path := _written_page(desk, term):
            raise Conflict(
                f"The page {desk.id_of(path)} is about {term!r} already.",
                "Edit it, or have `digest` extend it from a source.",
                code="page_exists",
            )
        return Task("term", self.base, {"term": term, "is_linked": False})

    def ask_term(self, desk: Desk, task: Task) -> Asking | None:
        """Show how the pages use a term, and what the sources say of it."""
        term = task.data["term"]
        if _written_page(desk, term):  # made earlier in this run, under another of its names
            return None
        words = term
        if task.data["is_linked"]:
            words = name_in_id(without_suffix(term)).replace("-", " ")
        pages = desk.find(words, _MOST_PAGES)
        uses = [use for path in pages if (use := _use_in(desk, path, term))][:_USES_SHOWN]
        material = {
            "term": term,
            "its uses": cut("\n".join(uses), self.room // 5) or "(none)",
            "nearest pages": desk.listing(pages[:_USES_SHOWN], self.room // 8),
        }
        room = self.room - size_of("".join(material.values()))
        passages = best_passages(desk, words, room, ["source"])
        if not any(_mentions(each.text, words) for each in passages.passages()):
            sound = " that isn't retracted" if desk.retractions().sources else ""
            notice = f"No source{sound} mentions {term!r}. Ingest one, or write its page."
            self.run.notes.append(notice)
            return None
        task.data["words"] = words
        return Asking(repr(term), material | passages.material())

    def take_term(self, desk: Desk, task: Task, answer: Drafted) -> None:
        """Write the page or give an existing one the term as an alias, and link its uses."""
        term = task.data["term"]
        if answer.page and answer.same_as:
            raise Rejected("Give a `page` or `same_as`, and not both.")
        if answer.page:
            path = _write(desk, answer.page, term if task.data["is_linked"] else "")
        elif answer.same_as:
            path = desk.require(answer.same_as)
            desk.actions.append(f"Take {term!r} for a name of {desk.id_of(path)}")
        else:
            return
        if path not in page_edits.pages_called(desk, term):
            page_edits.add_to_list(desk, path, "aliases", [term])
        for other in desk.find(task.data["words"], _MOST_PAGES):
            _link_first_use(desk, other, task.data["words"], path)


def _written_page(desk: Desk, title: str) -> str | None:
    pages = page_edits.pages_called(desk, title)
    return next((path for path in pages if STUB_LINE not in desk.note(path).text), None)


def _mentions(text: str, words: str) -> bool:
    """Whether a text has each of the words, whatever their last two letters."""
    folded = fold(text)
    return all(word[: max(4, len(word) - 2)] in folded for word in fold(words).split())


def _use_in(desk: Desk, path: str, term: str) -> str | None:
    body = line(desk.note(path).body)
    found = re.search(re.escape(term), body, re.IGNORECASE)
    if found is None:
        return None
    around = body[max(0, found.start() - _AROUND_A_USE) : found.end() + _AROUND_A_USE]
    return f"- {desk.id_of(path)}: …{around}…"


def _write(desk: Desk, draft: Draft, link_target: str) -> str:
    """Stage the drafted page. A source's stub of that title is filled in, rather than doubled."""
    if path := _written_page(desk, draft.title):
        raise Rejected(f"The page {desk.id_of(path)} exists. Give its id as `same_as`.")
    sources = [desk.require(claim.source, ["source"]) for claim in draft.claims]
    check_figures(draft.description, "\n".join(desk.note(source).text for source in set(sources)))
    if path := next(iter(page_edits.pages_called(desk, draft.title)), None):
        page_edits.save(desk, path, page_edits.fill_stub(desk.saved(path), draft.description))
        desk.actions.append(f"Fill in {desk.id_of(path)}")
    else:
        path = _create(desk, draft, without_suffix(link_target))
    for source, claim in zip(sources, draft.claims, strict=True):
        check_figures(claim.text, desk.note(source).text)
        marker = page_edits.cite(desk, path, source, claim.quote)
        page_edits.add_text(desk, path, f"- {claim.text}{marker}", "Facts")
    return path


def _create(desk: Desk, draft: Draft, link_target: str) -> str:
    """Make the page, where the links that ask for it will find it."""
    folder, name = TYPES[draft.type][0], ""
    with suppress(LorewellError):  # no page can have that name, so the links stay broken
        ids.new_page_path(desk.wiki.folder, link_target)
        own_folder, _, name = link_target.rpartition("/")
        folder = own_folder or folder
    meta = {"type": draft.type, "topic": draft.description}
    body = "" if desk.layout.shapes_pages else draft.description
    return page_edits.create_page(desk, f"{folder}/", draft.title, meta, body, name)


def _link_first_use(desk: Desk, path: str, words: str, target: str) -> None:
    note = desk.saved(path)
    linked = {desk.resolve(link.target, path) for link in find_links(note)}
    if target in (path, *linked):
        return
    spellings = re.findall(re.escape(words), note.body, re.IGNORECASE)
    for spelling in dict.fromkeys(spellings):
        names = desk.layout.page_names(target)
        if edited := link_phrase(note, spelling, desk.id_of(target), names):
            desk.transaction.write(path, edited.form.encode_or_widen(edited.text))
            desk.actions.append(f"Link {spelling!r} in {desk.id_of(path)}")
            return

"""`dump`: free text is cut into pieces, and each is routed to the page where it belongs."""

import re
from itertools import pairwise
from typing import Literal

from pydantic import Field

from lorewell import clock
from lorewell.errors import InvalidInput
from lorewell.jobs import page_edits
from lorewell.jobs.desk import Desk, Rejected
from lorewell.jobs.job import Answer, Asking, Job
from lorewell.jobs.model_text import (
    Line,
    Paragraphs,
    figures,
    line,
)
from lorewell.jobs.question_size import numbered, parts_of
from lorewell.jobs.runs import Task
from lorewell.notes.encoding import clean
from lorewell.notes.note import shortened
from lorewell.notes.secrets import refuse_secrets
from lorewell.wiki.page_write import check_text

_PIECE_END = re.compile(
    r"(?s:```.*?```)|(?<=[.!?])(?<!\n\d\.)(?<!\b(?:Dr|Mr|Ms|St|vs)\.)\s+(?![a-z])|(?<=[。！？])"
    r"|\n\s*\n|\n(?=\s*(?:[-*•]|\d+[.)]) )"
)
_ITEM = re.compile(r"\A(?:[-*•]|\d{1,2}[.)])(?: +|\Z)")
_VERBATIM = re.compile(r"https?://\S*[\w/]|(?<=`)[^`\n]+(?=`)")
_OFFERED = 14


class Route(Answer):
    pieces: list[int] = Field(min_length=1)
    action: Literal["append", "create", "skip"]
    page: str | None = Field(None, description="To append to, or for a new page to link to.")
    title: Line | None = Field(None, description="Of a new page.", max_length=120)
    text: Paragraphs = Field(description="What to write; for skip, why.")


class Routing(Answer):
    routes: list[Route]


class Dump(Job):
    name = "dump"
    powers = frozenset({"create page", "edit page"})
    answers = {"route": Routing}

    def tasks(self) -> list[Task]:
        check_text(self["text"])
        text = clean(self["text"]).strip()
        if not text:
            raise InvalidInput("There is nothing to file.", "Give the text.")
        refuse_secrets(text)
        split = (_pieces(text[start:end]) for start, end in parts_of(text, self.room // 2))
        return [Task("route", self.base, {"pieces": pieces}) for pieces in split if pieces]

    def ask_route(self, desk: Desk, task: Task) -> Asking:
        pieces = task.data["pieces"]
        found = [desk.find(piece, 3) for piece in pieces[:40]]
        by_rank = [each[rank] for rank in range(3) for each in found if rank < len(each)]
        some = [entry.path for entry in desk.catalog.entries_after("", 200) if entry.kind == "page"]
        pages = list(dict.fromkeys(by_rank + desk.made("page") + some[:4]))[:_OFFERED]
        task.data["has_pages"] = bool(pages)
        material = {
            "pieces": numbered(pieces),
            "existing pages": desk.listing(pages, self.room // 3),
        }
        return Asking(shortened(pieces[0], 60), material)

    def take_route(self, desk: Desk, task: Task, answer: Routing) -> None:
        pieces = dict(enumerate(task.data["pieces"], 1))
        routed = {number for route in answer.routes for number in route.pieces}
        if routed != pieces.keys():
            wrong = sorted(routed ^ pieces.keys())
            raise Rejected(f"Every piece needs a route, and only those: check {wrong[:20]}.")
        for route in answer.routes:
            original = " ".join(pieces[number] for number in route.pieces)
            if route.action == "skip":
                desk.actions.append(f"Skip {shortened(original, 200)!r}: {shortened(route.text)}")
                continue
            said = f"{route.title or ''} {route.text}"
            lost = sorted(figures(original) - figures(said))
            lost += [each for each in _VERBATIM.findall(original) if each.strip() not in said]
            if lost or not route.text:
                what = ", ".join(lost) if route.text else "everything"
                raise Rejected(
                    f"The text for pieces {route.pieces} drops {what}. "
                    "Keep every figure, address and piece of code."
                )
            self._file(desk, route, has_pages=task.data["has_pages"])

    def _file(self, desk: Desk, route: Route, *, has_pages: bool) -> None:
        if route.action == "append":
            path = desk.require(route.page or "")
            item = f"- {clock.today()}:" + ("\n" if route.text.startswith("```") else " ")
            page_edits.add_text(desk, path, re.sub(r"\n(?=.)", "\n  ", item + route.text), "Notes")
            desk.actions.append(f"Append to {desk.id_of(path)}: {shortened(route.text)}")
        elif has_pages and not route.page:
            raise Rejected("A new page must link to an existing one: give it as `page`.")
        else:
            page_edits.refuse_twin(desk, route.title or "")
            related = page_edits.link(desk, desk.require(route.page)) if route.page else ""
            body = route.text + f"\n\nSee also {related}." * (related not in route.text)
            page_edits.create_page(desk, "", route.title or "", {"sources": ["dump"]}, body)


def _pieces(text: str) -> list[str]:
    """Its sentences and list items. A code block stays whole, with its lines."""
    cuts = [0, *(match.end() for match in _PIECE_END.finditer(text)), None]
    pieces = (_ITEM.sub("", text[start:end].strip()) for start, end in pairwise(cuts))
    return [piece if "```" in piece else line(piece) for piece in pieces if piece]

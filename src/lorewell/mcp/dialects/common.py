"""What the dialects share: choosing a base for tools that name none, and reading in parts."""

from lorewell.base import Base
from lorewell.errors import NotFound
from lorewell.mcp.read_tools import Read
from lorewell.mcp.replies import Reply
from lorewell.mcp.session import Session
from lorewell.workspace.locations import Location

NO_EFFECT = "Accepted, and has no effect."


def find_main(session: Session) -> Location | None:
    """The first base given, or else the first attached, a project's before the user's."""
    places = (place for place in session.reachable() if session.is_confined or place.attached)
    return next(places, None)


def main_place(session: Session) -> Location:
    """Where the main base is. Raises NotFound if there is none."""
    if place := find_main(session):
        return place
    raise NotFound(
        "No base is attached here.",
        "Ask the person to run `lorewell use NAME_OR_FOLDER`.",
        code="base_not_found",
    )


def main_base(session: Session) -> Base:
    """Open the base for tools that name none."""
    return session.workspace.open(main_place(session))


def read_page(session: Session, base: str, page: str, lines: str | None) -> Reply:
    """Read a page as the `read` tool does, without naming tools that a dialect lacks."""
    reply = Read.parse({"base": base, "id": page, "lines": lines}).call(session)
    if rest := reply.get("next_lines"):
        reply["more"] = f"This is only a part of the page. Read on with lines='{rest}'."
    return reply

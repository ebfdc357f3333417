"""Commands that read and change pages."""

from typing import Any

import click

from lorewell.cli.framework import (
    Output,
    as_of_option,
    base_argument,
    command,
    id_argument,
    op_options,
    read_stdin,
    secrets_option,
)
from lorewell.plurals import plural
from lorewell.wiki.change_types import Change
from lorewell.workspace.workspace import Workspace

expect_option = click.option(
    "--expect", metavar="VERSION", help="Refuse unless the page is at this version, or is `new`."
)


@command("read")
@base_argument()
@id_argument()
@click.option("--section", metavar="HEADING", help="Only this section; `A > B` picks B under A.")
@click.option("--lines", metavar="RANGE", help="Only these lines of the file: 10-40, or 10-.")
@as_of_option
@click.option("--max-bytes", type=int, help="Stop after this much text, and say what remains.")
def read(workspace: Workspace, base: str, id: str, **options: Any) -> Output:
    """Print a page, or a part of it."""
    page = workspace.open(base).read(id, **options)
    notices = [f"note: {page.problem}"] if page.problem else []
    if page.remaining_lines:
        more = f"; read on with --lines {page.next_lines}" if page.next_lines else ""
        shown = f"lines {page.first_line}-{page.last_line} of {page.total_lines}"
        notices.append(f"[{shown}; {page.remaining_lines:,} remain{more}]")
    banners = "".join(f"{banner}\n" for banner in page.banners)
    return Output(page, banners + page.frontmatter + page.body, notices)


@command("write")
@base_argument()
@id_argument(required=False)
@click.option("--title", help="Set the title. With no ID, it also names a new page.")
@expect_option
@secrets_option
@op_options
def write(workspace: Workspace, base: str, id: str | None, **options: Any) -> Output:
    """Create or replace a page with the text on stdin.

    Text with no frontmatter keeps the page's own. With no ID, a new page is named after its
    title, and no page is ever replaced.
    """
    change = workspace.open(base).write(id, read_stdin(), **options)
    return changed(change, "Created" if change.created else "Wrote")


@command("append")
@base_argument()
@id_argument()
@secrets_option
@op_options
def append(workspace: Workspace, base: str, id: str, **options: Any) -> Output:
    """Add the text on stdin to the end of a page."""
    change = workspace.open(base).append(id, read_stdin(), **options)
    return changed(change, "Created" if change.created else "Appended to")


@command("edit")
@base_argument()
@id_argument()
@click.option("--old", help="The exact text to replace.")
@click.option("--section", metavar="HEADING", help="Replace what is under this heading.")
@click.option("--new", help="The new text. Default: stdin.")
@click.option("--all", is_flag=True, help="Replace every occurrence of --old.")
@expect_option
@secrets_option
@op_options
def edit(workspace: Workspace, base: str, id: str, new: str | None, **options: Any) -> Output:
    """Replace a string or a section in a page."""
    if (options["old"] is None) == (options["section"] is None):
        raise click.UsageError("Give either --old or --section.")
    opened = workspace.open(base)
    if new is None:
        new = read_stdin()
        if not new:
            raise click.UsageError("No new text was given. To remove the text, use --new ''.")
        if not (options["old"] or "").endswith("\n"):
            new = new.removesuffix("\n").removesuffix("\r")  # the one that `echo` adds
    return changed(opened.edit(id, new=new, **options), "Edited")


@command("move", "mv", "rename")
@base_argument()
@id_argument("old")
@click.argument("new")
@expect_option
@op_options
def move(workspace: Workspace, base: str, old: str, new: str, **options: Any) -> Output:
    """Rename a page or a folder, and rewrite the links to it.

    A NEW that ends in a slash is the folder to move it into.
    """
    change = workspace.open(base).move(old, new, **options)
    return changed(change, f"Rewrote links in {plural(len(change.relinked), 'page')}; moved to")


@command("delete")
@base_argument()
@id_argument()
@expect_option
@op_options
def delete(workspace: Workspace, base: str, id: str, **options: Any) -> Output:
    """Delete a page or a source; `undo` brings it back."""
    return changed(workspace.open(base).delete(id, **options), "Deleted")


@command("links")
@base_argument()
@id_argument()
@as_of_option
def links(workspace: Workspace, base: str, id: str, as_of: str | None) -> Output:
    """List the links from a page and to it."""
    found = workspace.open(base).links(id, as_of=as_of)
    lines = [f"From {found.id} ({len(found.out)}):"]
    for link in found.out:
        where = link.id or f"{link.target} ({', '.join([link.status, *link.candidates])})"
        lines.append(f"  line {link.line}: {where}{'#' + link.anchor if link.anchor else ''}")
    lines.append(f"To {found.id} ({len(found.back)}):")
    lines += [f"  {link.id}:{link.line}" for link in found.back]
    return Output(found, "\n".join(lines))


def changed(change: Change, verb: str) -> Output:
    """Report a change to a page, starting with `verb`."""
    text = (
        f"{verb} {change.id} (op {change.op[:12]})" if change.op else f"{change.id} is unchanged."
    )
    text += "".join(
        f"\n  [^{c.label}] is on page {c.page}" for c in change.citations if c.supported and c.page
    )
    return Output(change, text, [f"warning: {warning}" for warning in change.warnings])

"""Commands that bring other tools' folders in, and write a base out as a bundle or a site."""

from typing import Any

import click

from lorewell.cli.framework import DRY_RUN, Output, abridged, base_argument, command, op_options
from lorewell.errors import NotFound
from lorewell.plurals import plural
from lorewell.workspace.workspace import Workspace

_LISTED = 30


@command("import")
@base_argument("source")
@base_argument("target")
@click.option("--apply", is_flag=True, help="Do it even if TARGET already exists.")
@click.option("--project", is_flag=True, help="Make a new TARGET in this project.")
@op_options
def import_folder(
    workspace: Workspace, source: str, target: str, apply: bool, project: bool, **options: Any
) -> Output:
    """Copy another tool's folder into a native base, as one op.

    A new TARGET is made and filled at once. For one that exists, this is a dry run until --apply.
    SOURCE stays as it is.
    """
    opened = workspace.open(source)
    try:
        root = workspace.locate(target).root
        is_new = root.is_dir() and not any(root.iterdir())
    except NotFound:
        is_new = True
    if is_new:
        target = workspace.new(target, project=project).path
    result = workspace.open(target).import_from(opened, apply=apply or is_new, **options)
    verb = "Copied" if result.applied else "Would copy"
    lines = [f"{verb} {plural(len(result.copied), 'file')}, leaving out {len(result.left):,}."]
    left = [f"  {path}: {why}" for path, why in result.left.items()]
    lines += abridged(left, _LISTED, "; --json lists all")
    done = f"Imported (op {result.op[:12]})." if result.op else "Nothing changed."
    return Output(result, "\n".join([*lines, done if result.applied else DRY_RUN]))


@command("export")
@base_argument()
@click.argument("out", required=False)
@click.option("--okf", is_flag=True, help="The format, and the default.")
def export(workspace: Workspace, base: str, out: str | None, okf: bool) -> Output:
    """Write a base as an Open Knowledge Format bundle.

    OUT is a new folder; by default, ./NAME-okf.
    """
    opened = workspace.open(base)
    result = opened.export_okf(out or f"{opened.name}-okf")
    text = f"Wrote {plural(result.documents, 'document')} to {result.path}."
    return Output(result, text, [f"Skipped {path}: {why}" for path, why in result.skipped.items()])


@command("html", "site")
@base_argument()
@click.argument("out", required=False, type=click.Path())
@click.option(
    "--dry-run", is_flag=True, help="List all that would be published, and write nothing."
)
def html(workspace: Workspace, base: str, out: str | None, dry_run: bool) -> Output:
    """Write a base as one HTML file that works offline.

    OUT is a file ending in .html, or a folder for index.html. Default: ./NAME-site.
    Comments, sources' text and pages with `publish: false` are left out.
    """
    from lorewell.web.export import export_html

    made = export_html(workspace.open(base), out, dry_run=dry_run)
    lists = {
        "To publish" if dry_run else "Published": made.published,
        "Renamed": made.renamed,
        "Left out": made.left_out,
    }
    lines = []
    for heading, items in lists.items():
        rows = [f"  {name}: {about}" if about else f"  {name}" for name, about in items.items()]
        if rows:
            lines.append(f"{heading}:")
            lines += rows if dry_run else abridged(rows, _LISTED, "; --dry-run lists all")
    verb = "Would write" if dry_run else "Wrote"
    lines.append(f"{verb} {plural(made.pages, 'page')} to {made.path} ({made.bytes // 1024:,} KB).")
    return Output(made, "\n".join(lines), made.notes)

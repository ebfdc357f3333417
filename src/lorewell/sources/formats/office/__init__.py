"""Word, PowerPoint and Excel files.

Their XML is read directly. The formats' libraries give what is stored and not what is shown: they
leave out fields, numbering, text boxes and equations, and apply no number format.
"""

from dataclasses import replace

from lorewell.errors import install_command
from lorewell.sources.material import Extracted, NoText, Raw


def read_office(raw: Raw, suffix: str) -> Extracted:
    """The text of a .docx, .pptx or .xlsx file. Raises `NoText` or `LimitExceeded`."""
    try:
        from lorewell.sources.formats.office import package, properties, slides, word, workbook
    except ImportError as error:
        raise NoText(
            f"Reading {suffix} files needs the `office` extra.",
            f"Run `{install_command('office')}`.",
            code="needs_office_extra",
        ) from error
    readers = {
        "document": word.read_document,
        "presentation": slides.read_slides,
        "workbook": workbook.read_workbook,
    }
    try:
        opened = package.Package(raw)
        main = opened.main_part()
        root = opened.tree(main)
        kind = package.name_of(root)
        if kind not in readers:
            raise package.Unreadable("it holds no document, presentation or workbook")
        return replace(readers[kind](opened, main, root), byline=properties.office_byline(opened))
    except package.DAMAGE as error:
        raise NoText(
            f"{raw.origin} can't be opened ({str(error)[:200]}). Nothing was stored.",
            f"Open it in its own program and save it again as {suffix}, or export it as a PDF.",
            code="unreadable",
        ) from error

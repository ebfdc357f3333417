"""Word, PowerPoint and Excel files."""

import importlib
import io
from typing import Any

from lorewell.errors import install_command
from lorewell.sources.material import Extracted, NoText, Raw


def read_office(raw: Raw, suffix: str) -> Extracted:
    try:
        markitdown: Any = importlib.import_module("markitdown")
    except ImportError as error:
        raise NoText(
            f"Reading {suffix} files needs the `office` extra.",
            f"Run `{install_command('office')}`.",
            code="needs_office_extra",
        ) from error
    converter = getattr(markitdown.converters, f"{suffix[1:].capitalize()}Converter")()
    try:
        result = converter.convert(io.BytesIO(raw.data), markitdown.StreamInfo(extension=suffix))
        return Extracted(str(result.markdown))
    except Exception as error:  # each format's library raises its own
        raise NoText(
            f"{raw.origin} can't be opened ({str(error)[:200]}). Nothing was stored.",
            "Open it in its own program and save it again, or export it as a PDF.",
            code="unreadable",
        ) from error

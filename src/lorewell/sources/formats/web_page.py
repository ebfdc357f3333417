"""The content of an HTML page."""

import html
import re
import warnings

from lorewell import limits
from lorewell.errors import LimitExceeded
from lorewell.sources.material import Extracted


def read_html(text: str) -> Extracted:
    if text.count("<") > limits.HTML_TAGS:  # each becomes a node in several copies of a tree
        raise LimitExceeded(
            f"The HTML has over {limits.HTML_TAGS:,} tags.",
            "Save the part that you need, and ingest that.",
            code="page_too_large",
        )
    with warnings.catch_warnings(action="ignore"):  # about optional proxies, which we don't use
        import trafilatura

    text = re.sub(r"^\s*<\?xml.*?\?>", "", text)
    main = trafilatura.extract(
        text,
        output_format="markdown",
        include_comments=False,
        include_tables=True,
        favor_recall=True,
    )
    title = re.search(r"<(title|h1)\b[^>]*>([^<]+)", text, re.IGNORECASE)
    return Extracted(main or "", html.unescape(title[2]) if title else "")

"""The stated limits. docs/limits.md lists them for users."""

from lorewell.errors import LimitExceeded

PAGE_BYTES = 10 * 1024 * 1024
FRONTMATTER_CHARS = 256 * 1024
YAML_DEPTH = 20
YAML_ALIASES = 100
YAML_EXPANDED_CHARS = 1024 * 1024
QUERY_CHARS = 4096
HITS = 1000
PASSAGES_OF_A_HIT = 20
PATTERN_SECONDS = 5.0
PATTERN_REPEATS = 100_000
FETCH_BYTES = 100 * 1024 * 1024
FETCH_SECONDS = 30.0
REQUEST_VALUES = 100_000
HTML_TAGS = 1_000_000
HTML_DEPTH = 150
HTML_OPEN_TAGS = 5000
OFFICE_XML_BYTES = 200 * 1024 * 1024
OFFICE_XML_NODES = 4_000_000
PDF_RUNS = 2_000_000
COMBINED_LINES = 200_000
STALL_SECONDS = 30.0
NAME_BYTES = 240
ID_CHARS = 700
FACT_CHARS = 10_000
FACTS_AT_ONCE = 1000


def check_page_size(size: int, what: str) -> None:
    """Raise LimitExceeded if `what`, of this many bytes, is too large for a page."""
    if size > PAGE_BYTES:
        raise LimitExceeded(
            f"{what} is over the limit of 10 MB for a page.",
            "Split it into smaller pages.",
            code="page_too_large",
        )


def check_request_values(count: int) -> None:
    """Raise LimitExceeded if a request has too many JSON values."""
    if count > REQUEST_VALUES:
        raise LimitExceeded(
            f"The request has over {REQUEST_VALUES:,} JSON values.",
            "Send it in several smaller requests.",
            code="body_too_complex",
        )


def check_query(query: str) -> None:
    """Raise LimitExceeded if a query is too long."""
    if len(query) > QUERY_CHARS:
        raise LimitExceeded(
            f"The query has {len(query):,} characters; the limit is {QUERY_CHARS:,}.",
            "Search for its key words instead.",
            code="query_too_long",
        )

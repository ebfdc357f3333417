"""Counts in messages."""


def plural(count: int, one: str, several: str | None = None) -> str:
    """Count things, as in "1,200 pages". `several` is for words that take more than an s."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"

"""Claims that the tests of facts share, and facts as an editor writes them."""

from pathlib import Path

FIFTEEN, THIRTY = "Tokens expire after 15 minutes.", "Tokens expire after 30 minutes."


def write_fact(base, name, content):
    folder = "facts" if Path(base.path, "manifest.json").exists() else "lorewell/facts"
    file = Path(base.path, folder, f"{name}.md")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def fact_of(base, fact_id):
    return base.explain(fact_id).fact

"""The topic trees that an ontology can start from."""

from typing import Any

# A topic's description, and then its children.
_TREES: dict[str, dict[str, tuple[str, ...]]] = {
    "general": {
        "people": ("Individuals and groups", "preferences", "relationships", "roles"),
        "technology": ("Tools and how they work", "software", "hardware", "networks", "security"),
        "science": ("The natural and formal sciences", "life", "physical", "mathematics"),
        "society": ("How people organise themselves", "law", "politics", "education"),
        "culture": ("What people make and enjoy", "arts", "language", "food", "sport"),
        "geography": ("Places, and travel between them",),
        "history": ("What happened, and when",),
        "health": ("Body and mind", "medicine", "fitness", "nutrition"),
        "philosophy": ("Reasoning, ethics and ideas",),
        "religion": ("Faiths and their practices",),
        "business": ("Work and money", "companies", "products", "finance"),
        "reference": ("Definitions, figures and addresses to look up",),
        "meta": ("This base itself, and ways of learning that have worked",),
    },
    "source-code": {
        "invariants": ("What must stay true, or things break", "data", "concurrency", "security"),
        "architecture": ("The parts, and how they fit", "modules", "interfaces", "deployment"),
        "conventions": ("How things are done here", "naming", "testing", "review"),
        "decisions": ("What was chosen over what, and why",),
        "gotchas": ("What surprises a newcomer",),
        "incidents": ("What went wrong, its cause and its fix",),
        "principles": ("What settles a trade-off",),
        "meta": ("This base itself, and ways of learning that have worked",),
    },
}
PRESETS = tuple(_TREES)


def preset_topics(name: str) -> dict[str, Any]:
    """A preset's tree, as it is written under `topics:` in ontology.yaml."""
    return {
        topic: {"description": about} | ({"children": {c: {} for c in below}} if below else {})
        for topic, (about, *below) in _TREES[name].items()
    }

"""The topic tree: declared in ontology.yaml, and grown by the facts' folders."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lorewell.errors import Conflict, InvalidInput, LimitExceeded
from lorewell.facts.presets import PRESETS, preset_topics
from lorewell.notes import frontmatter, yaml_values
from lorewell.notes.note import Note
from lorewell.notes.statement import lineage, topic_key
from lorewell.store import ids
from lorewell.wiki.change_types import Request
from lorewell.wiki.page_write import check_text
from lorewell.wiki.wiki import Wiki

_DEEPEST = 12
_SETTINGS = {"strict", "id", "name", "description", "validations"}


@dataclass(frozen=True)
class Ontology:
    """What ontology.yaml declares. `topics` has each path with its description."""

    topics: dict[str, str] = field(default_factory=dict)
    strict: bool = False
    problem: str | None = None

    def allows(self, topic: str) -> bool:
        """Whether a fact may have this topic."""
        return not self.strict or not topic or topic in self.topics

    def check(self, topic: str) -> None:
        """Raise `InvalidInput` for a topic that isn't allowed, naming the nearest that are."""
        if not self.allows(topic):
            parent = next(t for t in reversed(lineage(topic)) if not t or t in self.topics)
            near = [t for t in self.topics if t.rpartition("/")[0] == parent] or [parent]
            raise InvalidInput(
                f"The ontology is strict, and has no topic {topic!r}.",
                f"Use one of {', '.join(near)}, or add it to ontology.yaml."
                if self.topics
                else "Add it under `topics:` in ontology.yaml, which declares none yet.",
                code="unknown_topic",
            )


@dataclass(frozen=True)
class Topic:
    """One node of the tree. `facts` counts those at the topic and below it."""

    topic: str
    description: str
    declared: bool
    facts: int


@dataclass(frozen=True)
class TopicTree:
    strict: bool
    topics: list[Topic]
    problem: str | None = None
    op: str | None = None


def read_ontology(wiki: Wiki) -> Ontology:
    """Read ontology.yaml. If that fails, any topic is allowed, and `problem` says why."""
    try:
        values = yaml_values.load(wiki.folder.read_text(wiki.layout.ontology)) or {}
    except (yaml_values.BrokenYaml, LimitExceeded) as error:
        return Ontology(problem=f"ontology.yaml is not valid YAML ({error}), so it is ignored.")
    if not isinstance(values, dict) or ("topics" not in values and values.keys() - _SETTINGS):
        return Ontology(problem="ontology.yaml has no `topics:` key, so it is ignored.")
    strict = str(values.get("strict")).lower() in ("true", "yes", "on")
    topics: dict[str, str] = {}
    for topic, about in _declared(values.get("topics"), ""):
        topics[topic] = about or topics.get(topic, "")  # `a/b` implies `a` once more
    return Ontology(topics, strict)


def parse_topic(given: str | None) -> str:
    """A caller's topic as a key. The root is the empty string."""
    text = re.sub(r"^/*(?:facts|kb)(?:/|$)", "", (given or "").strip().replace("\\", "/"))
    check_text(text)
    parts = [part.strip() for part in text.split("/") if part.strip() not in ("", ".")]
    if ".." in parts or len(parts) > _DEEPEST or len(text) > 400:
        raise InvalidInput(
            f"{text[:80]!r} can't be a topic.",
            f"Write up to {_DEEPEST} names with slashes between, such as auth/tokens.",
        )
    return topic_key("/".join(parts))


def folder_of(wiki: Wiki, topic: str) -> str:
    """A topic's folder, spelled as any that a person has already made."""
    folder = wiki.layout.facts
    for part in filter(None, topic.split("/")):
        if not (wiki.store.root / folder / part).is_dir():
            names = (n for n in ids.names_in(wiki.folder, folder) if not n.endswith(".md"))
            part = next((n for n in sorted(names) if n[0] != "." and topic_key(n) == part), part)
        folder += f"{part}/"
    return folder


def topic_tree(wiki: Wiki, op: str | None = None) -> TopicTree:
    """Every topic that is declared or in use, with its count of facts."""
    ontology = read_ontology(wiki)
    used = wiki.index.use(lambda catalog: catalog.label_by_row("topic")).values()
    counts = Counter(above for topic in used for above in lineage(topic)[1:])
    topics = [
        Topic(topic, ontology.topics.get(topic, ""), topic in ontology.topics, counts[topic])
        for topic in sorted({*ontology.topics, *counts}, key=lambda topic: topic.split("/"))
    ]
    return TopicTree(ontology.strict, topics, ontology.problem, op)


def set_ontology(
    wiki: Wiki, preset: str | None, strict: bool | None, request: Request
) -> TopicTree:
    """Start ontology.yaml from a preset, or set whether it is strict, in one op."""
    if preset is not None and preset not in PRESETS:
        raise InvalidInput(f"There is no preset {preset!r}.", f"Use {' or '.join(PRESETS)}.")
    with wiki.change() as transaction:
        current = read_ontology(wiki)
        note = Note.from_bytes(transaction.read(wiki.layout.ontology) or b"")
        text, newline = note.text, note.form.newline
        if text and not text.endswith("\n"):
            text += newline
        wanted = dict(_declared(preset_topics(preset), "")) if preset else current.topics
        if current.problem or (current.topics and wanted != current.topics):
            raise Conflict(
                current.problem or "The base already has an ontology of its own.",
                f"Edit {wiki.absolute(wiki.layout.ontology)}, or delete it to start afresh.",
                code="exists",
            )
        if preset and not current.topics:
            import yaml

            tree = {"id": preset, "topics": preset_topics(preset)}
            kept = (e.text for e in frontmatter.entries(text) if e.key not in tree)
            text = "".join(kept) + note.form.adapt(yaml.safe_dump(tree, sort_keys=False))
        if strict is not None:
            text = frontmatter.set_key(text, "strict", strict, newline)
        transaction.write(wiki.layout.ontology, note.form.encode_or_widen(text))
        op = transaction.commit(request.intent("ontology", preset or f"strict: {strict}"))
    return topic_tree(wiki, op)


def _declared(topics: Any, parent: str) -> Iterator[tuple[str, str]]:
    """Each topic with its description. Children go under `children:`, or right under the parent."""
    for item in topics if isinstance(topics, list) else [topics]:
        if isinstance(item, list):
            yield from _declared(item, parent)
            continue
        for name, node in (item if isinstance(item, dict) else {item: None}).items():
            if name is None or not (key := topic_key(str(name))):
                continue
            *above, topic = lineage(f"{parent}/{key}".lstrip("/"))[1:]
            yield from ((implied, "") for implied in above if len(implied) > len(parent))
            about, below = (node, None) if isinstance(node, str) else ("", node)
            if isinstance(node, dict):
                about = str(node.get("description") or "")
                own = ("description", "children", "validations")
                below = node.get("children") or {k: v for k, v in node.items() if k not in own}
            yield topic, about
            yield from _declared(below, topic)

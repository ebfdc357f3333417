"""What there is to tell an agent about one base at the start of a conversation."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from lorewell.index.catalog import Catalog
from lorewell.index.recall_labels import CITED_FILE, NAMED_FILE, RULE
from lorewell.index.records import Entry
from lorewell.recall.block import RULE_FLAG, Item
from lorewell.recall.description import Describer, Standing, caption_of, key_of, lapse_of
from lorewell.recall.excerpts import CODE_LINE_END, passages_of, pieces_of
from lorewell.wiki.wiki import Wiki

# Frontmatter and markup are not given, so a base's files may be this much larger than the budget.
_FILE_BYTES_TO_A_GIVEN_ONE = 4
_SHORTEST_ITEM_BYTES = 20
_MOST_RULES = 400
_NAMES_OF_A_TOPIC = 4


@dataclass(frozen=True)
class Topic:
    path: str
    facts: int
    names: list[str]  # the commonest entities


@dataclass(frozen=True)
class Contents:
    """What a base holds. `whole` has each page and fact but the rules, if that may fit."""

    name: str
    scope: str
    size: int
    entries: list[Entry]  # the pages and the sources
    topics: list[Topic]
    rules: list[Item]  # the most pressing first
    whole: dict[str, Item] | None
    schema: str
    owners_index: str  # the lines that people wrote in its index
    marks: dict[str, list[str]]  # by id, for what is retracted or rests on that


def contents_of(wiki: Wiki, scope: str, standing: Standing, room: int) -> Contents:
    """Gather a base's rules, topics and pages for a block of `room` bytes."""

    def gather(catalog: Catalog) -> Contents:
        entries = catalog.entries()
        marked = catalog.rows_labelled("mark", [RULE])
        rules = [e for e in entries if e.row in marked and not lapse_of(catalog, e)][:_MOST_RULES]
        listed = {entry.row for entry in rules}
        others = [entry for entry in entries if entry.row not in listed]
        notes = [entry for entry in others if entry.kind != "source"]
        may_fit = len(notes) * _SHORTEST_ITEM_BYTES <= room and (
            sum(len(catalog.text(e.row)) for e in notes) <= room * _FILE_BYTES_TO_A_GIVEN_ONE
        )
        describer = Describer(wiki, catalog, standing, rules)
        retractions = wiki.index.retractions(catalog)
        flagged = [*sorted(retractions.sources), *retractions.dependants()]
        return Contents(
            name=wiki.name,
            scope=scope,
            size=len(entries),
            entries=[entry for entry in others if entry.kind != "fact"],
            topics=_topics(catalog),
            rules=_by_urgency(catalog, {e: _in_full(catalog, describer, e) for e in rules}),
            whole={e.id: _in_full(catalog, describer, e) for e in notes} if may_fit else None,
            schema=wiki.folder.read_text(wiki.layout.schema),
            owners_index=wiki.views.owners_index(),
            marks={wiki.layout.id_of(path): retractions.marks(path) for path in flagged},
        )

    with wiki.store.call():
        return wiki.index.use(gather)


def _in_full(catalog: Catalog, describer: Describer, entry: Entry) -> Item:
    content = catalog.content(entry.row)
    hit, passages = describer.hit(entry, content), passages_of(entry, content)
    if entry.kind == "fact":
        claim = passages[0].text
        key = key_of(hit, claim, is_fact=True)
        return Item(replace(hit, snippet=claim), caption_of(hit, "", claim), (key,))
    lines, heading = [], entry.title
    for passage in passages:
        if passage.heading not in ("", heading):
            lines.append(f"{passage.heading}:")
        heading = passage.heading
        lines += filter(str.strip, passage.text.replace(CODE_LINE_END, "").split("\n"))
    pieces = (piece for passage in passages for piece in pieces_of(passage.text))
    keys = tuple(key_of(hit, piece, is_fact=False) for piece in pieces)
    text = "\n".join(lines)
    return Item(replace(hit, text=text), caption_of(hit, "", text), keys)


def _by_urgency(catalog: Catalog, rules: dict[Entry, Item]) -> list[Item]:
    """The rules, newest first. Those on a file go later, since touching it brings them."""

    def can_wait(entry: Entry) -> tuple[bool, bool]:
        fields = (CITED_FILE, NAMED_FILE)
        is_on_a_file = any(catalog.labels_of(entry.row, field) for field in fields)
        return RULE_FLAG not in rules[entry].hit.flags, is_on_a_file

    newest_first = sorted(rules, key=lambda entry: rules[entry].hit.date, reverse=True)
    return [rules[entry] for entry in sorted(newest_first, key=can_wait)]


def _topics(catalog: Catalog) -> list[Topic]:
    topic_of = catalog.label_by_row("topic")
    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row, entity in sorted(catalog.labelled_from("entity", ""), key=lambda label: label[1]):
        names[topic_of.get(row, "")][entity] += 1
    return [
        Topic(path, count, [name for name, _ in names[path].most_common(_NAMES_OF_A_TOPIC)])
        for path, count in sorted(Counter(topic_of.values()).items())
    ]

"""Fuzzing the parsers that Lorewell has of its own. It needs `pip install atheris`.

python benchmarks/fuzz.py [TARGET...] [--seconds N] [--work FOLDER]
python benchmarks/fuzz.py [TARGET...] --repeats
python benchmarks/fuzz.py TARGET --replay FILE

Only LorewellError may escape a target, and each checks its own properties. A fuzzer's inputs are
too short to show quadratic time, so `--repeats` gives each target long runs of every token.
"""

import argparse
import base64
import io
import itertools
import json
import os
import re
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import date
from functools import cache
from pathlib import Path

if IS_FUZZING := {"--repeats", "--replay", "--help"}.isdisjoint(sys.argv):
    import atheris

with atheris.instrument_imports(["lorewell"]) if IS_FUZZING else nullcontext():
    import lorewell
    from lorewell.comparison import claim, languages
    from lorewell.daemon import memory, relative_dates, schedule, todos
    from lorewell.errors import LorewellError
    from lorewell.facts import ontology
    from lorewell.index.note_reader import read_record
    from lorewell.notes import (
        frontmatter,
        jsonc,
        links,
        marks,
        names,
        portable_spelling,
        secrets,
        sections,
        sentences,
        splice,
        statement,
        yaml_values,
    )
    from lorewell.notes.encoding import clean, decode, split_lines
    from lorewell.notes.merge import merge
    from lorewell.notes.note import Note
    from lorewell.peers import note_merge, signers
    from lorewell.sources import extraction, quotations, transcripts
    from lorewell.sources.material import Raw
    from lorewell.store import layout_detection, signatures
    from lorewell.store.homes import Homes
    from lorewell.store.identity import ssh_strings
    from lorewell.store.layout import native_layout
    from lorewell.store.settings import Settings
    from lorewell.web import rendering
    from lorewell.wiki import banners, ledgers, views
from lorewell.base.opened import wiki_of

CUT = b"\x1e"  # between the parts of one input
TOKENS = [
    *"\n \t\r#[](){}<>\"'`*_-|\\/:,.!=%&~a1é中“«",
    *("---\n", "\r\n", "a ", "a\n", "a. ", "a-", "a.", "- ", "- a\n", "# a\n", "> ", "1. ", "1 "),
    *("[[", "]]", "[[a]]", "[[a|", "](", "[a](b)", "[a](", "[^1]", "[^1]: ", "[^1]: a\n", "[a]: "),
    *("[[sources/", "[[sources/a]] ", "![[", "<!--", "<a ", "<h1", "```\n", "%%", "==", " 'a"),
    *("a: b\n", "a: ", "&a ", "*a", "/*", "//", '\\"', " \n", "://", "token=", "eyJ-", "sk-"),
    *("<system-reminder>", "<lorewell-context>", '"verified_by": {', " → ", "TODO ", "[note: "),
    *("> STALE: source ", "-----BEGIN PRIVATE KEY-----", "[a](/", "1e999", "\\ud800", "²", "İ"),
]
PAGE = (
    b"---\ntitle: 'A: b' # why\ntags:\n  - x\n  - \"[[y]]\"\nupdated: 2026-01-02\n---\n# Top\n"
    b"It ran [[a#b|c]] and [d](e%20f.md) yesterday.[^1]\n\n## Facts\n\n- [ ] `code` ==x==\n\n"
    b'[^1]: [[sources/s]] "some words"\n'
)
FACT = b"---\nconfidence: 0.5\nsources: 2\nrefs: [kb/a.md]\nvalid_to: 1 May 2026\n---\n# T\nA is b."
TALK = (
    b'{"type":"session","id":"s"}\n{"type":"message","id":"a","parentId":null,"message":{"role":'
    b'"user","content":[{"type":"text","text":"hi"},{"type":"tool_use","name":"Kms","input":{}}]}}'
    b'\n{"role":"assistant","content":"ok","tool_calls":[{"id":"1","function":{"name":"x"}}]}\n'
)
SIGNATURE = ssh_strings(
    ssh_strings(b"ssh-ed25519", bytes(range(32))),
    *(b"git", b"", b"sha512"),
    ssh_strings(b"ssh-ed25519", bytes(64)),
)
IN_A_NOTE = (b"@z", b"# @z\n", b"---\na: @z\n---\n", b"---\n@z: 1\n---\n", b"[^1]: @z")
IN_A_NOTE += (b"[^1]: [[sources/a]] @z",)
REPEATED_BYTES, REPEATED_SECONDS = 24_000, 3.0

Check = Callable[[bytes], object]
TARGETS: dict[str, tuple[Check, tuple[bytes, ...], tuple[bytes, ...]]] = {}


def target(*seeds: bytes, around: tuple[bytes, ...] = (b"@z",)) -> Callable[[Check], Check]:
    """In each text of `around`, a run of one token takes the place of the @."""

    def register(check: Check) -> Check:
        TARGETS[check.__name__.removeprefix("fuzz_")] = (check, seeds, around)
        return check

    return register


def parts(data: bytes, count: int) -> list[bytes]:
    return [*data.split(CUT, count - 1), *[b""] * count][:count]


def text_of(data: bytes) -> str:
    return data.decode(errors="ignore").replace("\0", "")


@cache
def scratch() -> Path:
    return Path(os.environ["LOREWELL_HOME"])


@cache
def base() -> lorewell.Base:
    made = lorewell.new(tempfile.mkdtemp(dir=scratch()))
    made.write("page", PAGE.decode() + "\nรดน้ำต้นไม้ 東京の天気 Größe snake_case\n")
    return made


@target(PAGE, "é中\r\n".encode("utf-16"), "Привет, как дела у вас".encode("cp1251"))
def fuzz_decoding(data: bytes) -> None:
    text, form = decode(data)
    assert form.encode(text) == data
    assert "".join(split_lines(text)) == text
    clean(text).encode()


@target(PAGE, FACT, around=IN_A_NOTE)
def fuzz_note(data: bytes) -> None:
    for path in ("pages/a.md", "facts/a/b.md"):
        content = read_record(native_layout(), path, data).content
        assert content.starts == sorted(content.starts)
        json.dumps(content, ensure_ascii=False).encode()
    note = Note.from_bytes(data).cleaned()
    assert all(found.written in note.text for found in sentences.find_sentences(note))
    banners.banners_for(note)
    banners.without_banners(note.text)
    views.plain_summary(note.summary)


@target(b"tags" + CUT + b"a: b" + CUT + PAGE, around=())
def fuzz_frontmatter(data: bytes) -> None:
    key, value, page = parts(data, 3)
    name, wanted = names.slug(text_of(key)), text_of(value)
    assert yaml_values.load(f"a: {yaml_values.dump([wanted])}") == {"a": [wanted]}
    note = Note.from_bytes(page)
    assert "".join(entry.text for entry in frontmatter.entries(note.yaml_text)) == note.yaml_text
    changed = splice.set_meta(note, name, wanted)
    assert changed.text[changed.body_start :] == note.text[note.body_start :]
    assert all(changed.meta[k] == v for k, v in note.meta.items() if k.lower() != name)
    assert changed == note or note.problem or wanted in changed.meta.values()
    frontmatter.quote_broken_values(note.yaml_text, "\n")
    for respell in (portable_spelling.with_one_line_values, portable_spelling.with_okf_records):
        assert respell(note).body == note.body
    assert portable_spelling.with_strict_yaml(note, "page").body == note.body


@target(PAGE, around=())
def fuzz_links(data: bytes) -> None:
    note = Note.from_bytes(data)
    assert len(links.prose_of(note)) == len(note.text)
    for link in links.find_links(note):
        assert 0 <= link.start <= link.end <= len(note.text)
        links.spell_target(note, link, "new name")


@target(b"Top > Facts" + CUT + b"new" + CUT + PAGE, around=(b"a" + CUT * 2 + b"# a\n@z",))
def fuzz_sections(data: bytes) -> None:
    name, new, page = parts(data, 3)
    note, old, text = Note.from_bytes(page), text_of(name), text_of(new)
    assert splice.append(note, text).text.startswith(note.text)
    with suppress(LorewellError):
        same = splice.replace_text(note, old, old, everywhere=True)
        assert "\r" in note.text or same.shown == note.shown
    section = sections.find_section(note, old)
    changed = splice.replace_section(note, old, text).text
    assert changed.startswith(note.text[: section.heading.start])
    assert changed.endswith(note.text[section.end :])


@target(
    CUT.join([PAGE, PAGE.replace(b"- x", b"- z") + b"ours\n", PAGE.replace(b"Top", b"Up")]),
    CUT.join([b"a\nb\n", b"a\nc\nb\n", b"d\na\n"]),
    around=(CUT.join([b"a\n@", b"b\n@z", b"c\n@"]), CUT.join([b"---\n@\n---\n", b"a", b"b"])),
)
def fuzz_merge(data: bytes) -> None:
    old, ours, theirs = parts(data, 3)
    assert merge(old, ours, old).data == merge(old, old, ours).data == ours
    merged = merge(old, ours, theirs)
    note_merge.merge_note("a.md", old or None, ours, theirs, is_fact=True)
    if data.isascii() and b"\0" not in data:  # otherwise the sides may differ in encoding
        was, now = old.decode(), merged.data.decode()
        for side in (ours, theirs):
            added = (w for w in re.findall(r"\w+", Note.from_bytes(side).body) if w not in was)
            assert all(word in now for word in added)


@target(b'"top it" ran snake_case', "ต้นไม้ 天気".encode(), around=())
def fuzz_query(data: bytes) -> None:
    base().search(data.decode(errors="surrogateescape"), "keyword")


@target(rb"(?i)t[a-z]{2,3}\b|\p{L}+", around=())
def fuzz_pattern(data: bytes) -> None:
    base().grep(data.decode(errors="surrogateescape"))


@target(TALK, around=(b'{"role":"user","content":"@z"}', b"@"))
def fuzz_transcript(data: bytes) -> None:
    if talk := transcripts.parse(io.BytesIO(data)):
        material = transcripts.as_material(talk, "origin")
        f"{material.text}{material.title}{talk.id}".encode()


@target(b'sep=;\na;b\n"1\n2";3\n', b'{"a":[1,"\\u00e9"]}', b'<meta charset="cp1251">\xe0')
def fuzz_source(data: bytes) -> None:
    for suffix in (".csv", ".json", ".md"):
        material = extraction.extract(Raw("origin", f"a{suffix}", data))
        f"{material.text}{material.title}".encode()


@target(b"some ... words" + CUT + PAGE, around=(b"zz" + CUT + b"@z", b"@z" + CUT + b"a"))
def fuzz_citations(data: bytes) -> None:
    quote, source = map(text_of, parts(data, 2))
    marks.find_citations(Note(source))
    marks.unchecked_footnotes(Note(source))
    quotations.has_quotation(source, quote)
    quotations._Text(source).nearest(quote)


@target(FACT, b"The pool doesn't hold 1,500.5 MB on 3 May 2026 at 10:30, v1.2.", around=())
def fuzz_fact(data: bytes) -> None:
    note = Note.from_bytes(data).cleaned()
    fact = statement.read_statement(note)
    assert 0 <= fact.confidence <= 1
    for ref in (*fact.refs, note.text):
        statement.ref_key(ref)
    assert statement.with_claim(note, "New.").meta == note.meta
    portable_spelling.as_knomit_fact(note)
    claim.parse(text := text_of(data), languages.language_of(text))


@target(b"strict: true\ntopics:\n  a/b: about\n  c:\n    children: [d, {e: f}]\n")
def fuzz_ontology(data: bytes) -> None:
    Path(base().path, "ontology.yaml").write_bytes(data)
    assert all(map(names.is_safe, ontology.read_ontology(wiki_of(base())).topics))
    note_merge.merge_settings("ontology.yaml", b"", data, b"a: 1\n")
    ontology.parse_topic(text_of(data))


@target(b'{"schema_version": "1.0", "entries": {"a": {}}, /* b */ "c": [1,],} // d')
def fuzz_json(data: bytes) -> None:
    layout_detection.newer_format_in(data)
    note_merge.merge_catalog(None, data, b'{"entries": {"b": 1}}')
    try:
        before = jsonc.load(text := text_of(data))
    except ValueError:
        return
    text = jsonc.put(text, ("new", "key"), 1, "\n") if "new" not in before else text
    assert jsonc.load(jsonc.delete(text, ("new",))).keys() == before.keys() - {"new"}


@target(b'active = ["a"]\n[bases]\na = "../b"\n[context]\nbudget = 300\n', around=())
def fuzz_settings(data: bytes) -> None:
    project = scratch() / "project"
    (project / ".lorewell").mkdir(parents=True, exist_ok=True)
    (project / ".lorewell" / "settings.toml").write_bytes(data)
    settings = Settings(Homes.find(), project)
    settings.all()
    settings.registered("project")


@target(PAGE, b"- A \xe2\x86\x92 pages/a.md\n", around=(b"# Facts\n- @z", b"- @z", b"---\n@z"))
def fuzz_other_tools(data: bytes) -> None:
    """KDream's memory file, and the indexes of thClaws, pi and OKF."""
    note = Note.from_bytes(data)
    found = memory.items(note, memory.FACTS)
    for item in found:
        relative_dates.with_absolute_dates("" if item.is_verified else item.text, date(2026, 1, 31))
    memory.without(note, found)
    memory.with_items(note, memory.FACTS, ["new"])
    for line in split_lines(note.text)[:50]:
        ledgers._lists(line, "index.md", "pages/a.md")
    (folder := scratch() / "other").mkdir(exist_ok=True)
    (folder / "index.md").write_bytes(data)
    layout_detection.detect_layout(folder, "lorewell")
    todos.todos_in(folder, "index.md")


@target(b"*/5 1-3 L * MON#2", b"0 0 LW 2 5L", b"@daily", around=())
def fuzz_schedule(data: bytes) -> None:
    assert schedule.make_entry("lint", ("a", "a"), text_of(data), None, {}).due


@target(SIGNATURE, b'a@b,c@d namespaces="git" ssh-ed25519 AAAAC3Nz\n')
def fuzz_signature(data: bytes) -> None:
    class Signed:
        body = base64.b64encode(b"SSHSIG\0\0\0\1" + data)
        gpg_signature = b"-----BEGIN SSH SIGNATURE-----%b-----END SSH SIGNATURE-----" % body, b"a"

        def commit(self, op: str) -> "Signed":
            return self

    assert signatures.key_on(Signed(), "op") is None
    for key in signers.parse_signers(text_of(data)):
        signatures.is_usable_key(key)
        signatures.key_hash(key)


@target(b"password: 'hunter2hunter2' https://a:b1c2d3e4@c", around=(b"@z", b"token: @z"))
def fuzz_secrets(data: bytes) -> None:
    text = text_of(data)
    assert secrets.redact(text) == text or list(secrets.find_secrets(text))
    name = names.slug(text)
    assert names.portability_problem(name) is None and names.is_safe(name)


@target(PAGE, around=(b"@z", b"# @z\n", b"<a @z"))
def fuzz_rendering(data: bytes) -> None:
    addresses = rendering.Addresses(str, str)
    html = rendering.render(
        wiki_of(base()), "pages/a.md", Note.from_bytes(data).cleaned(), addresses
    )
    assert "<script" not in re.sub(r'"[^"]*"', "", html.lower())


def run(name: str, data: bytes) -> None:
    with suppress(LorewellError):
        TARGETS[name][0](data)


def fuzz(name: str, seconds: int, work: Path) -> bool:
    """In a process of its own, since libFuzzer ends the one that it runs in."""
    corpus, words = work / name, work / "tokens"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name][1]):
        (corpus / f"seed-{number}").write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
    words.write_text("".join(f'"{token}"\n' for token in (*escaped, "\\x1e")))
    options = [f"-max_total_time={seconds}", f"-dict={words}", f"-artifact_prefix={corpus}-"]
    options += ["-timeout=10", "-max_len=2048", "-print_final_stats=1", str(corpus)]
    log, inputs = work / f"{name}.log", itertools.count(1)

    def one_input(data: bytes) -> None:
        number = next(inputs)
        try:
            run(name, data)
        except Exception:
            (work / f"{name}-failed").write_bytes(data)
            print(f"executed_units: {number}; the input is in {work / name}-failed", flush=True)
            raise

    if not (child := os.fork()):
        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        try:
            atheris.Setup([sys.argv[0], *options], one_input)
            atheris.Fuzz()
        except SystemExit as ending:  # it must not run the parent's cleanup
            sys.stdout.flush()
            os._exit(int(ending.code or 0))
    _, status = os.waitpid(child, 0)
    said = log.read_text(errors="replace")
    count = re.search(r"executed_units: (\d+)", said)
    print(f"{name:12} {int(count[1]) if count else 0:>9,} inputs", flush=True)
    if status:
        print(f"  FAILED: see {log}", flush=True)
    return not status


def repeat(name: str) -> bool:
    def give_up(number: int, frame: object) -> None:
        raise TimeoutError(f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}")

    def seconds(context: bytes, token: bytes, size: int) -> float:
        started = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, REPEATED_SECONDS)
        try:
            run(name, context.replace(b"@", token * (size // len(token))))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        return time.process_time() - started

    signal.signal(signal.SIGVTALRM, give_up)
    _, seeds, around = TARGETS[name]
    run(name, seeds[0])  # imports don't count
    failures = 0
    for context, token in ((context, token.encode()) for context in around for token in TOKENS):
        try:
            long = seconds(context, token, REPEATED_BYTES)
            is_linear = long < 0.1 or long < 9 * seconds(context, token, REPEATED_BYTES // 4)
            assert is_linear, "quadratic"
        except Exception as error:  # noqa: BLE001
            failures += 1
            print(f"{name}: {token} in {context}: {error!r:.100}", flush=True)
    print(f"{name:12} {len(around) * len(TOKENS):>9,} long inputs", flush=True)
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--work", type=Path, help="keeps the corpora between runs")
    parser.add_argument("--repeats", action="store_true")
    parser.add_argument("--replay", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(LOREWELL_HOME=home, LOREWELL_EMBEDDER="none", LOREWELL_JUDGE="none")
        if given.replay:
            return run(given.targets[0], given.replay.read_bytes())
        work = given.work or Path(tempfile.mkdtemp(prefix="lorewell-fuzz-"))
        passed = [
            repeat(name) if given.repeats else fuzz(name, given.seconds, work)
            for name in given.targets or TARGETS
        ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

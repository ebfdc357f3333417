"""Ingesting a file, a folder, a URL, a conversation or some text."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from lorewell import limits
from lorewell.capture.access import Access
from lorewell.capture.source_store import Ingested, Options, store_source
from lorewell.errors import (
    InvalidInput,
    LimitExceeded,
    LorewellError,
    NotFound,
    Refused,
    storage_errors,
)
from lorewell.notes.encoding import clean
from lorewell.notes.names import is_safe
from lorewell.notes.note import Note
from lorewell.sources import current_transcript, extraction, transcripts
from lorewell.sources.material import Material, Raw, is_url
from lorewell.sources.renewal import reread
from lorewell.sources.transcripts import Conversation
from lorewell.store import ids
from lorewell.store.folder import Folder
from lorewell.store.layout import plain_layout
from lorewell.store.runs import new_run
from lorewell.wiki.dependants import original_of
from lorewell.wiki.page_write import check_text
from lorewell.wiki.wiki import Wiki


@dataclass(frozen=True)
class IngestedFolder:
    """What became of several files. Undoing `run` removes all of it."""

    run: str
    ingested: list[Ingested] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)  # a folder's files of other kinds


def material_from(
    wiki: Wiki, target: str | None, text: str | None, title: str | None, access: Access
) -> Material:
    """Fetch or read a target, and extract its text. It is slow, so it takes no lock."""
    check_text((text or "") + (title or "") + (target or ""))
    if target is None:
        material = _from_text(clean(text or ""), title)
    elif not text and (source := source_named(wiki, target, access)):
        material = _from_own_original(wiki, source)
    elif target == current_transcript.CURRENT or not (
        is_url(target) or os.path.lexists(resolve(target, access))
    ):
        if target != current_transcript.CURRENT and ("/" in target or "." in target):
            access.check_file(resolve(target, access))
            raise NotFound(f"There is no file {resolve(target, access)}.", "Check the path.")
        talk, file = conversation(target, access)
        material = transcripts.as_material(talk, str(file))
    elif is_url(target):
        from lorewell.sources.url_fetch import fetch

        material = extraction.extract(fetch(target, allow_private=access.allow_private), text)
    else:
        material = _from_file(wiki, resolve(target, access), text, access)
    return replace(material, title=title) if title else material


def uploaded(name: str, data: bytes, text: str | None) -> Material:
    """Extract the text of a file that is held in memory."""
    check_text(name + (text or ""))
    if len(data) > limits.FETCH_BYTES:
        raise LimitExceeded(f"{name[:80]!r} is over the limit of 100 MB.", "Ingest a part of it.")
    name = clean(name).replace("\\", "/").rpartition("/")[2] or "upload"
    return extraction.extract(Raw(f"upload:{name}", name, data), text)


def conversation(name: str, access: Access) -> tuple[Conversation, Path]:
    """Load a conversation by its id or path, if the caller may, and give its file too."""
    if not access.has_conversations:
        raise Refused(
            "This machine's conversations are not served to others.",
            "Pass the text itself, or a URL.",
            code="outside_allowed_folders",
        )
    file = current_transcript.find_transcript(name, access.cwd)
    if name != current_transcript.CURRENT and not current_transcript.belongs_here(file, access.cwd):
        access.check_file(file.resolve())
    return current_transcript.load_conversation(str(file), access.cwd)


def is_folder(wiki: Wiki, target: str, access: Access) -> bool:
    """Whether a target names a folder. That of a source's original stands for the source."""
    is_there = bool(target) and "\0" not in target and os.path.isdir(resolve(target, access))
    return is_there and not source_named(wiki, target, access)


def ingest_all(
    wiki: Wiki, targets: Sequence[str], options: Options, access: Access
) -> IngestedFolder:
    """Ingest files, URLs and the documents in folders, as one run."""
    if options.alias:
        raise InvalidInput("Several files can't share an alias.", "Leave the alias out.")
    run = options.request.run or new_run("ingest")
    options = replace(options, request=replace(options.request, run=run))
    result = IngestedFolder(run)
    wanted: dict[str, Callable[[], Material]] = {}
    for target in targets:
        if not is_folder(wiki, target, access):
            wanted[target] = partial(material_from, wiki, target, None, None, access)
            continue
        access.check_file(root := resolve(target, access))
        for path in sorted(Folder(root, plain_layout("")).scan().stamps):
            if _is_ours(wiki, file := root / path):
                continue
            if file.suffix.lower() in extraction.DOCUMENTS:
                wanted[str(file)] = partial(_from_file, wiki, file, None, access)
            else:
                result.passed_over.append(clean(path))
    for done, (name, extract) in enumerate(wanted.items()):
        wiki.store.progress("Ingesting", done, len(wanted))
        try:
            with storage_errors():
                material = extract()
            store, arbiter = partial(store_source, wiki, material, options), wiki.store.arbiter
            with wiki.store.call():
                result.ingested.append(arbiter.repeated(store) if arbiter else store())
        except LorewellError as error:
            if error.code == "disk_full":
                raise
            result.failed[name] = str(error)
    wiki.store.progress("Ingesting", len(wanted), len(wanted))
    return result


def resolve(target: str, access: Access) -> Path:
    """A target as an absolute path, with its links followed."""
    return Path(os.path.realpath(access.cwd / os.path.expanduser(target)))


def _inside(wiki: Wiki, file: Path) -> str | None:
    root = wiki.store.root
    return file.relative_to(root).as_posix() if file.is_relative_to(root) else None


def _is_ours(wiki: Wiki, file: Path) -> bool:
    inside = _inside(wiki, file)
    is_ours = inside and (wiki.layout.kind_of(inside) or inside.startswith(wiki.layout.sources))
    return bool(is_ours) or inside in (*wiki.layout.support_files, *wiki.layout.views)


def source_named(wiki: Wiki, target: str, access: Access) -> str | None:
    """The path of the source that a target means: by its id, or by the original kept beside it."""
    if is_url(target) or "/" not in target.replace("\\", "/"):
        return None
    with wiki.store.call():
        if not os.path.lexists(file := resolve(target, access)):
            is_id = target.startswith(("sources/", wiki.layout.sources))
            alias = target.rpartition("/")[2].removesuffix(".md")
            return ids.find_source(wiki.folder, alias) if is_id else None
        inside = _inside(wiki, file) or ""
        # From the base's own folder, a source's id is also the path of its original's folder.
        if file.is_dir():
            is_id = inside == wiki.layout.sources + file.name
            return ids.find_source(wiki.folder, file.name) if is_id else None
        path = ids.find_source(wiki.folder, file.parent.name) if inside else None
        if path and original_of(wiki.layout, path, _source_at(wiki, path)) == inside:
            return path
        return None


def _from_own_original(wiki: Wiki, path: str) -> Material:
    source = _source_at(wiki, path)
    original = original_of(wiki.layout, path, source)
    file = wiki.store.root / original
    if not is_safe(original) or wiki.folder.why_excluded(original) or not file.is_file():
        raise NotFound(
            f"No original of {wiki.layout.id_of(path)} is kept.",
            "Ingest its file or URL again, with --force.",
        )
    if source.get_text("extractor") == "caller":
        raise InvalidInput(
            f"The text of {wiki.layout.id_of(path)} was given by hand.",
            "To replace it, ingest the file again with `text` (--text) and --force.",
        )
    return replace(reread(source, file), renews=path)


def _source_at(wiki: Wiki, path: str) -> Note:
    return Note.from_bytes(wiki.folder.read(path) or b"").cleaned()


def _from_file(wiki: Wiki, file: Path, text: str | None, access: Access) -> Material:
    access.check_file(file)
    if not file.is_file():
        raise InvalidInput(f"{file} is not an ordinary file.", "Give a file, a folder or a URL.")
    if file.suffix.lower() == ".jsonl" and not text:
        with file.open("rb") as stream:  # a transcript may be far larger than its text
            if talk := transcripts.parse(stream):
                return transcripts.as_material(talk, str(file))
    if file.stat().st_size > limits.FETCH_BYTES:
        raise LimitExceeded(f"{file} is over the limit of 100 MB.", "Ingest a part of it.")
    inside = _inside(wiki, file)
    raw = Raw(inside or clean(str(file)), clean(file.name), file.read_bytes())
    return replace(extraction.extract(raw, text), inside=inside)


def _from_text(text: str, title: str | None) -> Material:
    if not text.strip():
        raise InvalidInput("There is nothing to ingest.", "Give a file, a URL or some text.")
    origin = f"text:{hashlib.sha256(text.encode()).hexdigest()[:12]}"
    material = extraction.extract(
        Raw(origin, "x.json" if text.lstrip()[0] in "[{" else "x.md", text.encode())
    )
    if material.meta:
        return material
    # A title goes into the stub's text, where a link would become a broken one of the base's.
    opening = re.sub(r"\[\[(?:[^]|]*\|)?|\]\([^)]*\)|[][]", "", text[:2000])
    title = title or Note(text).title("") or " ".join(opening.split()[:8])[:60] or "Text"
    name = f"{title.replace('/', ' ')}.md"
    return Material(
        origin,
        name,
        title,
        text.strip("\n"),
        "text",
        None,
        date=material.date,
        author=material.author,
    )

"""Runs: groups of ops, possibly in several bases, that can be undone together."""

import hashlib
from pathlib import Path

from lorewell import clock
from lorewell.store import files
from lorewell.store.homes import Homes, folder_key
from lorewell.store.owners import Owners


def new_run(label: str = "run") -> str:
    """A fresh run id, to pass as `run` to the writes that belong together."""
    return f"{label}-{clock.now():%Y%m%d}-{files.random_token(4)}"


def record_base(homes: Homes, run: str, root: Path, git_dir: Path) -> None:
    """Record that a run changed a base, under its history's name, which survives a move."""
    name = f"{folder_key(root)}-own" if git_dir.parent == root else git_dir.stem
    record = _folder(homes, run) / name
    if not record.exists():
        files.write_json(record, str(root))


def bases_of(homes: Homes, run: str) -> list[Path]:
    """The folders of the bases that a run changed, as they were last seen."""
    places = {history.stem: owner.path for history, owner in Owners(homes).recorded().items()}
    records = _folder(homes, run).glob("[0-9a-f]*")
    roots = {places.get(record.name) or files.read_json(record, "") for record in records}
    return sorted(Path(root) for root in roots if root)


def _folder(homes: Homes, run: str) -> Path:
    return homes.data / "runs" / hashlib.sha256(run.encode(errors="replace")).hexdigest()[:20]

"""The models installed on this machine."""

import hashlib
import os
import re
import shutil
import threading
from dataclasses import asdict
from pathlib import Path
from typing import cast

from lorewell.models.model import Embedder, Judge, Model, ModelError, Role, check_role
from lorewell.models.runtime import obstacle_to
from lorewell.progress import Progress, silent
from lorewell.store import files
from lorewell.store.homes import Homes

_RECORD = "model.json"
# Every base in a process shares one copy of a model.
_loaded: dict[str, Embedder | Judge] = {}
_loading = threading.Lock()


class Shelf:
    def __init__(self, homes: Homes, progress: Progress = silent):
        """`progress` is told what is being downloaded or converted."""
        self._progress = progress
        self._folder = homes.cache / "models"

    def find(self, name: str, role: Role | None = "embedder") -> Model | None:
        """The installed model of that name and role, if it can run. None stands for either role."""
        model = _read(self._folder_of(name))
        return model if model and role in (None, model.role) and not obstacle_to(name) else None

    def all(self) -> list[Model]:
        """Every installed model, whether or not it can run here."""
        return list(filter(None, map(_read, sorted(self._folder.glob("[!.]*")))))

    def size_of(self, model: Model) -> int:
        """The bytes that a model takes on disk."""
        return sum(file.stat().st_size for file in self._folder_of(model.name).iterdir())

    def damage_of(self, model: Model) -> str | None:
        """Why an installed model's files don't load."""
        if model.is_endpoint:
            return None
        try:
            self._open(model)
        except ModelError as error:
            return error.message
        return None

    def pull(self, name: str, role: Role | None = "embedder", *, again: bool = False) -> Model:
        """Install a model unless it is there. This is the only step that downloads."""
        if obstacle := obstacle_to(name):
            raise obstacle
        from lorewell.models.installation import install

        folder = self._folder_of(name)
        draft = folder.with_name(f".{folder.name}.draft")
        with files.locked(draft.with_suffix(".lock")):
            if (model := _read(folder)) and not again:
                check_role(name, model.role, role)
                return model
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                model = install(name, draft, role, self._progress)
                files.write_json(draft / _RECORD, asdict(model))
                shutil.rmtree(folder, ignore_errors=True)
                os.rename(draft, folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            return model

    def load(self, model: Model, *, hurried: bool = False) -> Embedder:
        """An installed embedder. A `hurried` endpoint gets one short try."""
        check_role(model.name, model.role, "embedder")
        if model.is_endpoint:
            from lorewell.models.endpoint import EndpointEmbedder

            return EndpointEmbedder(model.name, hurried=hurried)
        return cast(Embedder, self._shared(model))

    def load_judge(self, model: Model) -> Judge:
        check_role(model.name, model.role, "judge")
        return cast(Judge, self._shared(model))

    def _shared(self, model: Model) -> Embedder | Judge:
        with _loading:
            if model.key not in _loaded:
                _loaded[model.key] = self._open(model)
            return _loaded[model.key]

    def _open(self, model: Model) -> Embedder | Judge:
        from lorewell.models.judge import LocalJudge
        from lorewell.models.local import LocalEmbedder

        folder = self._folder_of(model.name)
        return LocalJudge(folder) if model.role == "judge" else LocalEmbedder(folder, model.pooling)

    def _folder_of(self, name: str) -> Path:
        label = re.sub(r"[^A-Za-z0-9]+", "-", name)[-50:].strip("-")
        return self._folder / f"{label}-{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"


def _read(folder: Path) -> Model | None:
    try:
        model = Model(**files.read_json(folder / _RECORD, {}))
    except TypeError:
        return None
    is_whole = isinstance(model.name, str) and isinstance(model.key, str) and model.key
    return model if is_whole else None

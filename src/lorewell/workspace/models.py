"""Listing, fetching and choosing embedding models, the judge and the provider."""

import os
from dataclasses import dataclass

from lorewell.errors import InvalidInput, NotFound, storage_errors
from lorewell.index.embedder_choice import embedder_of
from lorewell.models import language
from lorewell.models.defaults import DEFAULTS
from lorewell.models.model import NO_MODEL, Model, Role, is_endpoint
from lorewell.models.shelf import Shelf
from lorewell.store.settings import Setting
from lorewell.workspace.locations import absolute
from lorewell.workspace.named_bases import NamedBases, NameOrPath

_TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"ready": {"type": "boolean"}},
    "required": ["ready"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class ModelInfo:
    name: str
    installed: bool
    default: bool
    multilingual: bool | None
    dimensions: int | None
    bytes: int
    bases: list[str]
    role: Role = "embedder"
    download_bytes: int | None = None  # roughly; known for the default models


class Models:
    """The installed models. One is named by its hub repository, its folder, or URL#MODEL."""

    def __init__(self, workspace: NamedBases):
        self._workspace = workspace
        self._shelf = Shelf(workspace.settings().homes)

    def list(self) -> list[ModelInfo]:
        """The installed and the chosen models, and those that are recommended; judges come last."""
        settings = self._workspace.settings()
        names = [settings["embedder"], settings["judge"], *DEFAULTS]
        names += [model.name for model in self._shelf.all()]
        names += [embedder_of(settings, base.root) for base in self._workspace.bases()]
        every = [self._describe(name) for name in dict.fromkeys(names) if name != NO_MODEL]
        return sorted(every, key=lambda model: model.role == "judge")

    def pull(self, model: str, *, again: bool = False, role: Role | None = None) -> ModelInfo:
        """Download a model, converting it if it has no ONNX file, or try out an endpoint.

        Given a role, it refuses a model of the other one.
        """
        name = self._full_name(model)
        if name == NO_MODEL:
            raise InvalidInput("`none` is the absence of a model.", "Name one to fetch.")
        with storage_errors():
            installed = self._shelf.find(name, None)
            again = again or bool(installed and self._shelf.damage_of(installed))
            # An endpoint may have changed, and costs little to try again.
            shelf = Shelf(self._workspace.settings().homes, self._workspace.progress)
            shelf.pull(name, role, again=again or is_endpoint(name))
        return self._describe(name)

    def use(self, base: NameOrPath, model: str) -> str:
        """Choose a base's model, fetching it first. `none` leaves the base with keywords only."""
        root = self._workspace.locate(base).root
        name = self._full_name(model)
        if name != NO_MODEL:
            self.pull(name, role="embedder")
        self._workspace.configure(f"embedders.{root}", name)
        return name

    def use_judge(self, model: str) -> str:
        """Choose the judge of every base, fetching it first. `none` leaves only the guards."""
        name = self._full_name(model)
        if name != NO_MODEL:
            self.pull(name, role="judge")
        self._workspace.configure("judge", name)
        return name

    def use_provider(self, name: str, *, project: bool = False) -> Setting:
        """Choose the language model for jobs and chat, or `none`. Returns the setting in force.

        Only the name is checked, since a key may be set just where the jobs run.
        """
        if name != NO_MODEL:
            language.parse_name(name)
        return self._workspace.configure("provider", name, project=project)

    def check_provider(self, name: str | None = None) -> language.Completion:
        """Put one tiny question to a provider; by default, to the chosen one."""
        provider = language.open_provider(name or self._workspace.settings()["provider"])
        return provider.ask("This is a connection test. Set `ready` to true.", _TRIAL_SCHEMA)

    def _full_name(self, model: str) -> str:
        if model == NO_MODEL or is_endpoint(model):
            return model
        folder = absolute(self._workspace.cwd, model)
        if model and folder.is_dir():
            return str(folder)
        if not model or os.path.isabs(model) or model.startswith((".", "~")):
            raise NotFound(f"There is no folder {folder}.", "Give a model's folder or hub name.")
        return model

    def _describe(self, name: str) -> ModelInfo:
        settings = self._workspace.settings()
        model: Model | None = self._shelf.find(name, None)
        default = DEFAULTS.get(name)
        known = model or default
        role: Role = known.role if known else "judge" if name == settings["judge"] else "embedder"
        return ModelInfo(
            name=name,
            installed=model is not None,
            default=name == settings[role],
            multilingual=not known.english_only if known else None,
            dimensions=model.dimensions if model and role == "embedder" else None,
            bytes=self._shelf.size_of(model) if model else 0,
            bases=[
                b.name for b in self._workspace.bases() if embedder_of(settings, b.root) == name
            ],
            role=role,
            download_bytes=default.download_bytes if default else None,
        )

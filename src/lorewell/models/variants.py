"""Finding the smallest form of a model that passes the probes."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lorewell.models import onnx_conversion
from lorewell.models.downloads import Origin
from lorewell.models.local import NETWORK
from lorewell.models.model import ModelError, Role
from lorewell.models.probes import Trial
from lorewell.progress import Progress, one_step

Probe = Callable[[Path, Trial | None], Trial]
"""Tries the network in a folder, given what the model answered at full precision if known."""
_Variant = tuple[str, Path, str | None]  # what it is called, its folder, and its fault


@dataclass
class Variants:
    """A model's forms: ready-made ONNX files, then conversions, the smaller ones first."""

    _source: Origin
    _role: Role
    _probe: Probe
    _scratch: Path
    _progress: Progress

    def install(self, target: Path) -> None:
        """Move the first sound one into the folder `target`, or raise `ModelError`."""
        faults: list[str] = []
        try:
            for label, folder, fault in self._each():
                if fault is None:
                    for file in folder.iterdir():
                        file.rename(target / file.name)
                    return
                faults.append(f"{label}: {fault}")
                shutil.rmtree(folder)
        except ModelError as error:
            if not faults:
                raise
            message = f"{self._failed(faults)} {error.message}"
            raise ModelError(message, error.hint, code=error.code) from error
        raise ModelError(
            self._failed(faults),
            "Its files are damaged or unfit for this use. Replace them, or choose another model.",
            code="model_unsound",
        )

    def _each(self) -> Iterator[_Variant]:
        for network in self._source.networks:
            folder = self._new_folder("ready-made")
            self._source.copy_network(network, folder)
            yield network, folder, self._try(folder)[1]
        if self._source.has_weights:
            yield from self._conversions()

    def _conversions(self) -> Iterator[_Variant]:
        name = self._source.name
        onnx_conversion.check_installed(name)
        weights, full = self._source.fetch_weights(), self._new_folder("full")
        with one_step(self._progress, f"Converting {name}"):
            onnx_conversion.export(weights, full / NETWORK, self._role)
            original, fault = self._try(full)
        if not fault:  # rounding mends nothing
            for label, operators in onnx_conversion.quantisations(name):
                folder = self._new_folder("quantised")
                with one_step(self._progress, f"Trying {name} {label}"):
                    onnx_conversion.quantise(full / NETWORK, folder / NETWORK, operators)
                    _, loss = self._try(folder, original)
                yield f"converted {label}", folder, loss
        yield "converted at full precision", full, fault

    def _new_folder(self, name: str) -> Path:
        (self._scratch / name).mkdir(parents=True)
        return self._scratch / name

    def _try(self, folder: Path, original: Trial | None = None) -> tuple[Trial | None, str | None]:
        self._source.copy_tokenizer(folder)
        try:
            trial = self._probe(folder, original)
        except ModelError as error:
            return None, f"it doesn't run ({str(error.__cause__ or error.message)[-120:].strip()})"
        return trial, trial.fault

    def _failed(self, faults: list[str]) -> str:
        return f"The model {self._source.name} failed its checks. {'; '.join(faults)}."

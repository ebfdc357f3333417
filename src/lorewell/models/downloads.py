"""Getting a model's files from the Hugging Face hub or from a folder."""

import logging
import platform
import shutil
from pathlib import Path
from typing import Any

from lorewell.models.defaults import DEFAULTS, with_size
from lorewell.models.local import CONFIG, NETWORK, TOKENIZER
from lorewell.models.model import ModelError
from lorewell.progress import Progress, one_step
from lorewell.store.files import read_json

_IS_ARM = platform.machine().lower() in ("arm64", "aarch64")
_QUANTISED = (
    "onnx/model_quantized.onnx",
    "onnx/model_qint8_arm64.onnx" if _IS_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model_int8.onnx",
    "model_quantized.onnx",
)
_FULL = ("onnx/model.onnx", "model.onnx")
_WEIGHTS = "model.safetensors"  # never a pickle, which could run code


class Origin:
    """A model's repository or folder."""

    def __init__(self, name: str, scratch: Path, progress: Progress):
        self.name = name
        self._scratch = scratch
        self._progress = progress
        self._revision = DEFAULTS[name].revision if name in DEFAULTS else None
        self._folder = Path(name) if Path(name).is_absolute() else None
        self._sizes = {} if self._folder else self._list_hub()

    @property
    def networks(self) -> list[str]:
        """Its ready-made ONNX files. A quantised one comes first, since it runs twice as fast."""
        found = (next(filter(self._has, files), None) for files in (_QUANTISED, _FULL))
        return [file for file in found if file]

    @property
    def has_weights(self) -> bool:
        return self._has(_WEIGHTS)

    def check_supported(self) -> None:
        """Raise `ModelError` if the model lacks a file or has a layer that we can't run."""
        if not self._has(TOKENIZER) or not (self.networks or self.has_weights):
            raise ModelError(
                f"{self.name} lacks {TOKENIZER}, or has neither an ONNX file nor {_WEIGHTS}.",
                "Choose a model that has them.",
                code="model_unsupported",
            )
        if any("Dense" in str(module) for module in self.read("modules.json", [])):
            raise ModelError(
                f"{self.name} has a dense layer after its pooling, which is not supported.",
                "Choose another model, or serve this one as an endpoint.",
                code="model_unsupported",
            )

    def copy_network(self, network: str, target: Path) -> None:
        """Put one of `networks` in the folder `target`."""
        data = f"{network}_data"  # a large network keeps its weights beside it
        self._fetch(network, data, TOKENIZER)
        shutil.copyfile(self._get(network), target / NETWORK)
        if self._has(data):
            shutil.copyfile(self._get(data), target / Path(data).name)

    def copy_tokenizer(self, target: Path) -> None:
        shutil.copyfile(self._get(TOKENIZER), target / TOKENIZER)

    def fetch_weights(self) -> Path:
        """The folder that then holds the weights and their configuration."""
        self._fetch(_WEIGHTS, CONFIG, TOKENIZER)
        return self._get(_WEIGHTS).parent

    def read(self, file: str, default: Any) -> Any:
        """One of its JSON files, or `default` if that is missing or damaged."""
        return read_json(self._get(file), default) if self._has(file) else default

    def _has(self, file: str) -> bool:
        return (self._folder / file).is_file() if self._folder else file in self._sizes

    def _fetch(self, *files: str) -> None:
        """Download those of the files that exist, and report their size meanwhile."""
        if self._folder:
            return
        size = sum(self._sizes.get(file, 0) for file in files)
        with one_step(self._progress, f"Fetching {with_size(self.name, size)}"):
            for file in filter(self._has, files):
                self._get(file)

    def _get(self, file: str) -> Path:
        if self._folder:
            return self._folder / file
        from huggingface_hub import hf_hub_download

        try:
            path = hf_hub_download(
                self.name, file, revision=self._revision, local_dir=self._scratch
            )
            return Path(str(path))
        except Exception as error:  # the hub passes on its HTTP client's errors too
            raise self._unreachable(error) from error

    def _list_hub(self) -> dict[str, int]:
        """The size of each file."""
        from huggingface_hub import HfApi, try_to_load_from_cache
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        disable_progress_bars()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            tree = HfApi().list_repo_tree(self.name, recursive=True, revision=self._revision)
            return {entry.path: getattr(entry, "size", 0) for entry in tree}
        except Exception as error:
            # Offline, a copy that another program has downloaded will do.
            try:
                cached = try_to_load_from_cache(self.name, TOKENIZER, revision=self._revision)
            except ValueError:
                cached = None
            if not isinstance(cached, str):
                raise self._unreachable(error) from error
            self._folder = Path(cached).parent
            return {}

    def _unreachable(self, error: Exception) -> ModelError:
        cause = (str(error).strip() or type(error).__name__).split("\n")[0][:160]
        return ModelError(
            f"The model {self.name} can't be downloaded ({cause}).",
            "Check its name and the network, or give a folder that holds it. "
            "Keyword search works without it.",
        )

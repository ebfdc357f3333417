"""Getting a model's files from the Hugging Face hub or from a folder."""

import logging
import platform
import shutil
from pathlib import Path
from typing import Any

from lorewell.models.local import CONFIG, NETWORK, TOKENIZER
from lorewell.models.model import ModelError, Role
from lorewell.store.files import read_json

_IS_ARM = platform.machine().lower() in ("arm64", "aarch64")
# Quantised files first: they run twice as fast, and search as well.
_NETWORKS = (
    "onnx/model_quantized.onnx",
    "onnx/model_qint8_arm64.onnx" if _IS_ARM else "onnx/model_quint8_avx2.onnx",
    "onnx/model_int8.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_WEIGHTS = "model.safetensors"  # never a pickle, which could run code


class Origin:
    """A model's repository or folder."""

    def __init__(self, name: str, scratch: Path):
        self._name = name
        self._scratch = scratch
        self._folder = Path(name) if Path(name).is_absolute() else None
        self._files = None if self._folder else self._list_hub()

    def install(self, target: Path, role: Role) -> None:
        """Put the network and the tokenizer in `target`, converting the weights if need be."""
        network = next(filter(self._has, _NETWORKS), None)
        if not self._has(TOKENIZER) or not (network or self._has(_WEIGHTS)):
            raise ModelError(
                f"{self._name} lacks {TOKENIZER}, or has neither an ONNX file nor {_WEIGHTS}.",
                "Choose a model that has them.",
                code="model_unsupported",
            )
        if any("Dense" in str(module) for module in self.read("modules.json", [])):
            raise ModelError(
                f"{self._name} has a dense layer after its pooling, which is not supported.",
                "Choose another model, or serve this one as an endpoint.",
                code="model_unsupported",
            )
        if network:
            shutil.copyfile(self._get(network), target / NETWORK)
            if self._has(f"{network}_data"):  # a large network keeps its weights beside it
                shutil.copyfile(self._get(f"{network}_data"), target / f"{Path(network).name}_data")
        else:
            from lorewell.models.converting import check_installed, convert

            check_installed(self._name)
            self._get(CONFIG)
            convert(self._get(_WEIGHTS).parent, target / NETWORK, role)
        shutil.copyfile(self._get(TOKENIZER), target / TOKENIZER)

    def read(self, file: str, default: Any) -> Any:
        return read_json(self._get(file), default) if self._has(file) else default

    def _has(self, file: str) -> bool:
        return (self._folder / file).is_file() if self._folder else file in (self._files or ())

    def _get(self, file: str) -> Path:
        if self._folder:
            return self._folder / file
        from huggingface_hub import hf_hub_download

        try:
            return Path(str(hf_hub_download(self._name, file, local_dir=self._scratch)))
        except Exception as error:  # the hub passes on its HTTP client's errors too
            raise self._unreachable(error) from error

    def _list_hub(self) -> list[str] | None:
        from huggingface_hub import HfApi, try_to_load_from_cache
        from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

        disable_progress_bars()
        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        try:
            return HfApi().list_repo_files(self._name)
        except Exception as error:
            # Offline, a copy that another program has downloaded will do.
            try:
                cached = try_to_load_from_cache(self._name, TOKENIZER)
            except ValueError:
                cached = None
            if not isinstance(cached, str):
                raise self._unreachable(error) from error
            self._folder = Path(cached).parent
            return None

    def _unreachable(self, error: Exception) -> ModelError:
        cause = (str(error).strip() or type(error).__name__).split("\n")[0][:160]
        return ModelError(
            f"The model {self._name} can't be downloaded ({cause}).",
            "Check its name and the network, or give a folder that holds it. "
            "Keyword search works without it.",
        )

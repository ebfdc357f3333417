"""Turning PyTorch weights into an ONNX file, and quantising that. Needs the `convert` extra."""

import gc
import importlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lorewell.errors import install_command
from lorewell.models.defaults import DEFAULTS
from lorewell.models.model import ModelError, Role

_NEEDED = ("torch", "transformers", "onnx")
# The operators to quantise, where None is all. The smallest and fastest result comes first.
# Rounded activations ruin some DeBERTa 3 models, but their table of words rounds harmlessly.
_QUANTISATIONS = [("in 8 bits", None), ("with an 8-bit vocabulary", ["Gather"])]


def check_installed(name: str) -> None:
    """Raise `ModelError` unless the `convert` extra is installed."""
    if not all(map(find_spec, _NEEDED)):
        raise ModelError(
            f"{name} has no ONNX file, so it has to be converted once.",
            f"Install the `convert` extra, which brings PyTorch: `{install_command('convert')}`.",
            code="needs_convert_extra",
        )


def quantisations(name: str) -> list[tuple[str, list[str] | None]]:
    """The ways of quantising that are worth trying on a model, each with its operators."""
    is_fragile = name in DEFAULTS and not DEFAULTS[name].converts_to_8_bits
    return _QUANTISATIONS[1:] if is_fragile else _QUANTISATIONS


def quantise(full: Path, target: Path, operators: list[str] | None) -> None:
    """Write a copy of a network with these operators, or all, in 8 bits."""
    with _converting():
        quantization = importlib.import_module("onnxruntime.quantization")
        # The reduced range keeps processors without VNNI from overflowing.
        quantization.quantize_dynamic(full, target, operators, per_channel=True, reduce_range=True)


@contextmanager
def _converting() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # PyTorch has no common class for these
        raise ModelError(
            f"The model can't be converted ({str(error)[:300]}).",
            "Choose one that has an ONNX file, or serve it as an endpoint.",
            code="model_unsupported",
        ) from error
    finally:
        logging.disable(logging.NOTSET)
        gc.collect()  # cycles hold whole copies of the weights


@_converting()
def export(folder: Path, target: Path, role: Role) -> None:
    """Write the network at full precision. One over 2 GB puts its weights beside `target`."""
    torch: Any = importlib.import_module("torch")
    transformers: Any = importlib.import_module("transformers")
    transformers.logging.disable_progress_bar()
    is_judge = role == "judge"
    loader = transformers.AutoModelForSequenceClassification if is_judge else transformers.AutoModel
    model = loader.from_pretrained(
        folder, attn_implementation="eager", use_safetensors=True, trust_remote_code=False
    )
    # BERT tells the two texts of a pair apart by their type; later models don't.
    inputs = ["input_ids", "attention_mask"]
    if is_judge and getattr(model.config, "type_vocab_size", 0) > 1:
        inputs.append("token_type_ids")
    output = "logits" if is_judge else "last_hidden_state"

    class Encoder(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *tensors: Any) -> Any:
            return self.model(**dict(zip(inputs, tensors, strict=True)))[0]

    example = torch.arange(5, 13).unsqueeze(0)
    axes = {name: {0: "batch", 1: "tokens"} for name in [*inputs, output]}
    torch.onnx.export(
        Encoder().float().eval(),
        (example, torch.ones_like(example), torch.zeros_like(example))[: len(inputs)],
        str(target),
        input_names=inputs,
        output_names=[output],
        dynamic_axes=axes | {output: {0: "batch"}} if is_judge else axes,
        opset_version=17,
        dynamo=False,
    )

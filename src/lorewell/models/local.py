"""Running a network on ONNX Runtime, and the sentence embedder that does so."""

from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from lorewell.models.model import ModelError, Pooling, Vectors

NETWORK = "model.onnx"
TOKENIZER = "tokenizer.json"
CONFIG = "config.json"
_MOST_TOKENS = 256


class Network:
    """An installed model's network with its tokenizer."""

    def __init__(self, folder: Path, most_tokens: int):
        import onnxruntime  # endpoints use this module too, and work without it

        self._folder = folder
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # Whole texts run side by side in threads, which leaves a core free for queries.
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep the memory of the longest text
        options.log_severity_level = 4
        try:
            self._tokenizer = _load_tokenizer(folder / TOKENIZER, most_tokens)
            self._session = onnxruntime.InferenceSession(
                folder / NETWORK, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # both libraries raise the bare class
            raise self.failure(error) from error
        self._inputs = {node.name for node in self._session.get_inputs()}
        self.outputs: list[str] = [node.name for node in self._session.get_outputs()]

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def run(self, output: str, *texts: str) -> tuple[Vectors, int]:
        """One output for a text or a pair of texts, and the number of tokens that were read."""
        try:
            encoding = self._encode(texts)
            ids = np.array([encoding.ids], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.array([encoding.type_ids], dtype=np.int64),
            }
            wanted = {name: value for name, value in inputs.items() if name in self._inputs}
            return self._session.run([output], wanted)[0][0], ids.size
        except Exception as error:
            raise self.failure(error) from error

    def failure(self, error: Exception) -> ModelError:
        """The error to raise when the network doesn't load or run."""
        return ModelError(
            f"The model in {self._folder} doesn't run ({str(error)[:200]}).",
            "Fetch it again with `lorewell models pull`, or choose another.",
        )

    def _encode(self, texts: tuple[str, ...]) -> Any:
        if len(texts) > 1 and not hasattr(self._tokenizer, "no_padding"):
            return self._tokenizer.encode(texts)  # tokenizers 1 takes a pair as one argument
        return self._tokenizer.encode(*texts)


class LocalEmbedder:
    def __init__(self, folder: Path, pooling: Pooling):
        self.network = Network(folder, _MOST_TOKENS)
        self._pooling = pooling
        outputs = self.network.outputs
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def embed(self, texts: list[str]) -> Vectors:
        # One at a time: a quantised model scales by the batch, so neighbours would change a vector.
        return np.array([self._embed(text) for text in texts], dtype=np.float32)

    def _embed(self, text: str) -> Vectors:
        output, _ = self.network.run(self._output, text)
        if output.ndim == 1:
            return output
        if self._pooling == "mean":
            return np.asarray(output.mean(axis=0))
        return np.asarray(output[0 if self._pooling == "first" else -1])


def _load_tokenizer(file: Path, most_tokens: int) -> Any:
    """Load a tokenizer with either version of the library. `convert` still needs the older."""
    library: Any = tokenizers
    tokenizer = library.Tokenizer.from_file(str(file))
    if hasattr(tokenizer, "compile"):
        tokenizer.padding, tokenizer.truncation = None, library.Truncation(most_tokens)
        return tokenizer.compile()
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    return tokenizer

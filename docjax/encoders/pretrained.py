"""A checkpoint in Hugging Face's layout: its config, tokenizer and weights."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from flax import nnx

from docjax.devices import Compute
from docjax.encoders import hub
from docjax.encoders.config import EncoderConfig
from docjax.encoders.layers import LowRank
from docjax.encoders.tokenizer import Tokenizer
from docjax.encoders.tuning import attach_lora, merged
from docjax.encoders.weights import read_weights
from docjax.errors import InputError, naming
from docjax.files import read_json_object
from docjax.parameters import Parameters, split

Network = TypeVar("Network", bound=nnx.Module)


def loading(model: str | Path) -> AbstractContextManager[None]:
    return naming(f"cannot load model {model}")


@dataclass(frozen=True)
class Pretrained:
    folder: Path
    settings: dict[str, Any]  # config.json, as it stands.
    config: EncoderConfig
    tokenizer: Tokenizer

    @classmethod
    def open(cls, folder: Path) -> "Pretrained":
        if not (folder / "config.json").exists():
            raise InputError("it has no config.json")
        settings = read_json_object(folder / "config.json")
        return cls(folder, settings, EncoderConfig.from_hub(settings), Tokenizer.from_folder(folder))

    def read(self, placeholders: Parameters) -> Parameters:
        files = hub.weight_files(self.folder)
        if missing := [file.name for file in files if not file.exists()]:
            raise InputError(
                f"it has no {missing[0]}, and pickled weights are never opened; "
                "convert a checkpoint that you trust with transformers' save_pretrained"
            )
        return read_weights(files, placeholders, self.config.family)

    def read_encoder(self, placeholders: Parameters) -> Parameters:
        """Of a Classifier's parameters, all but the head's."""
        return self.read({name: shape for name, shape in placeholders.items() if name.startswith("encoder/")})

    def fill(self, network: Network, compute: Compute) -> Network:
        """`network`, an Encoder or a Classifier, with this checkpoint's weights, ready to predict."""
        skeleton, placeholders = split(network)
        return skeleton.bind(for_prediction(self.read(placeholders), compute))


def for_prediction(parameters: Parameters, compute: Compute) -> Parameters:
    """Merges any LoRA, and casts once what every product would cast again. The table of words keeps its type."""

    def ready(name: str, array: Any) -> Any:
        if name.endswith("embeddings/words"):
            return array
        if "layers/" in name and name.endswith("kernel"):
            return _kernel_as(array, compute.products)
        return array if array.dtype == np.float32 else array.astype(np.float32)

    return {name: ready(name, array) for name, array in attach_lora(parameters).items()}


@partial(jax.jit, static_argnums=1)
def _kernel_as(kernel: Any, dtype: str) -> jax.Array:
    """Compiled, since NumPy converts half-precision numbers one at a time."""
    with jax.default_matmul_precision("highest"):
        return (merged(kernel) if isinstance(kernel, LowRank) else kernel).astype(dtype)


def label_names(settings: dict[str, Any]) -> tuple[str, ...]:
    """From a config.json, in the order of the head's outputs."""
    names = settings.get("id2label") or {}
    return tuple(str(names.get(str(index), f"LABEL_{index}")) for index in range(len(names)))


def with_dropout(settings: dict[str, Any], rate: float) -> dict[str, Any]:
    return settings | {"hidden_dropout_prob": rate, "attention_probs_dropout_prob": rate}

"""Weights in and out of safetensors files, through one table of names."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from docjax.errors import InputError
from docjax.parameters import Parameters

_SHARED = {
    "embeddings/words": "embeddings.word_embeddings.weight",
    "embeddings/positions": "embeddings.position_embeddings.weight",
    "embeddings/types": "embeddings.token_type_embeddings.weight",
    "embeddings/norm": "embeddings.LayerNorm",
    "layers/#/attention/query": "encoder.layer.#.attention.self.query",
    "layers/#/attention/key": "encoder.layer.#.attention.self.key",
    "layers/#/attention/value": "encoder.layer.#.attention.self.value",
    "layers/#/attention/output": "encoder.layer.#.attention.output.dense",
    "layers/#/attention_norm": "encoder.layer.#.attention.output.LayerNorm",
    "layers/#/expand": "encoder.layer.#.intermediate.dense",
    "layers/#/contract": "encoder.layer.#.output.dense",
    "layers/#/output_norm": "encoder.layer.#.output.LayerNorm",
}
_NAMES = {
    "bert": {**_SHARED, "head/hidden": "bert.pooler.dense", "head/output": "classifier"},
    "roberta": {**_SHARED, "head/hidden": "classifier.dense", "head/output": "classifier.out_proj"},
    "deberta": {
        **_SHARED,
        "layers/#/attention/query": "encoder.layer.#.attention.self.query_proj",
        "layers/#/attention/key": "encoder.layer.#.attention.self.key_proj",
        "layers/#/attention/value": "encoder.layer.#.attention.self.value_proj",
        "layers/#/attention/position_key": "encoder.layer.#.attention.self.pos_key_proj",
        "layers/#/attention/position_query": "encoder.layer.#.attention.self.pos_query_proj",
        "layers/#/convolution": "encoder.conv.conv",
        "layers/#/convolution/norm": "encoder.conv.LayerNorm",
        "relative/table": "encoder.rel_embeddings.weight",
        "relative/norm": "encoder.LayerNorm",
        "head/hidden": "pooler.dense",
        "head/output": "classifier",
    },
}
# What a checkpoint may hold and the network not use: index buffers, and heads for other tasks.
_SPARE = re.compile(
    r"embeddings\.(position_ids|token_type_ids|position_embeddings\.weight|word_embeddings\._weight)$"
    r"|^(pooler|classifier|cls|lm_head|lm_predictions|mask_predictions|mlp)\."
)


def hub_name(name: str, family: str) -> str:
    """What transformers calls a parameter of a Classifier or an Encoder."""
    path = re.sub(r"\d+", "#", name.removeprefix("encoder/"))
    module, _, leaf = path.rpartition("/")
    names = _NAMES[family]
    theirs = names.get(path) or f"{names[module]}.{'bias' if leaf == 'bias' else 'weight'}"
    theirs = theirs.replace("#", "".join(re.findall(r"\d+", name)))
    return theirs if name.startswith("head/") else f"{family}.{theirs}"


def _canonical(name: str, family: str) -> str:
    """A bare encoder has no prefix, and early BERT files name the norms' parameters differently."""
    return name.removeprefix(f"{family}.").replace(".gamma", ".weight").replace(".beta", ".bias")


def read_weights(files: Sequence[Path], placeholders: Parameters, family: str) -> Parameters:
    """Fills every placeholder, in the file's type, or reports all that is missing, misshapen or unexpected."""
    wanted = {_canonical(hub_name(name, family), family): name for name in placeholders}
    with ExitStack() as stack:
        try:
            opened = [stack.enter_context(safe_open(file, "numpy")) for file in files]
        except SafetensorError as error:
            raise InputError(f"its weights cannot be read ({error}); fetch or copy them again") from None
        found = {_canonical(key, family): (file, key) for file in opened for key in file.keys()}  # noqa: SIM118
        shapes = {name: tuple(file.get_slice(key).get_shape()) for name, (file, key) in found.items()}
        missing = [name for name in wanted if name not in found]
        if any(wanted[name].startswith("head/") for name in missing):
            raise InputError("it has no classification head; choose a model fine-tuned for NLI, or train one")
        faults = {
            "missing": missing,
            "unexpected": [name for name in found if name not in wanted and not _SPARE.search(name)],
            "misshapen": [
                f"{name} is {shapes[name]}, not {placeholders[ours].shape}"
                for name, ours in wanted.items()
                if name in found and shapes[name] != placeholders[ours].shape
            ],
        }
        if any(faults.values()):
            listed = (f"{len(names)} {kind} ({', '.join(names[:3])})" for kind, names in faults.items() if names)
            raise InputError(f"its weights do not fit its config.json: {'; '.join(listed)}")
        return {ours: found[name][0].get_tensor(found[name][1]) for name, ours in wanted.items()}


def write_weights(file: Path, parameters: Parameters, family: str) -> None:
    tensors = {hub_name(name, family): np.ascontiguousarray(array) for name, array in parameters.items()}
    write_tensors(file, tensors)


def write_tensors(file: Path, tensors: Parameters) -> None:
    # Not safetensors' own writer, which makes the file private and hides a full disk in its own error.
    file.write_bytes(save(tensors, metadata={"format": "pt"}))


def read_tensors(file: Path, placeholders: Parameters | None = None) -> Parameters:
    """A file under our own names, which must hold exactly `placeholders` if they are given."""
    try:
        stored = {} if placeholders == {} else load_file(file)
    except (OSError, SafetensorError) as error:
        raise InputError(f"its {file.name} cannot be read: {error}") from None
    shapes = {name: array.shape for name, array in stored.items()}
    if placeholders and shapes != {name: array.shape for name, array in placeholders.items()}:
        raise InputError(f"its {file.name} does not fit its settings")
    return stored

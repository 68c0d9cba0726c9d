"""Which of a pretrained encoder's parameters are trained: all, the upper layers, or low-rank updates (LoRA)."""

import re
from typing import Any

import numpy as np

from docjax.encoders.layers import LowRank
from docjax.parameters import Parameters

_LAYER = re.compile(r"encoder/layers/(\d+)/")
_DOWN, _UP = "/lora_down", "/lora_up"


def partition(parameters: Parameters, frozen_layers: int, lora_rank: int, seed: int) -> tuple[Parameters, Parameters]:
    """Trainable and frozen parameters. Freezing any layer, or using LoRA, freezes the embeddings too."""
    random = np.random.default_rng(seed)
    trainable, frozen = {}, {}
    for name, array in parameters.items():
        layer = _LAYER.match(name)
        in_reach = int(layer[1]) >= frozen_layers if layer else not frozen_layers
        if not name.startswith("encoder/") or (in_reach and not lora_rank):
            trainable[name] = np.asarray(array, np.float32)
            continue
        frozen[name] = array
        if layer and in_reach and name.endswith("kernel") and array.ndim == 2:
            outputs, inputs = array.shape
            trainable[name + _DOWN] = random.standard_normal((lora_rank, inputs), np.float32) * inputs**-0.5
            trainable[name + _UP] = np.zeros((outputs, lora_rank), np.float32)
    return trainable, frozen


def is_lora(name: str) -> bool:
    return name.endswith((_DOWN, _UP))


def attach_lora(parameters: Parameters) -> Parameters:
    """For training: each kernel with its update beside it."""
    return {
        name: LowRank(array, parameters[name + _DOWN], parameters[name + _UP]) if name + _UP in parameters else array
        for name, array in parameters.items()
        if not is_lora(name)
    }


def merged(kernel: LowRank) -> Any:
    frozen, down, up = (part.astype("float32") for part in kernel)
    return frozen + up @ down


def merge_lora(parameters: Parameters) -> Parameters:
    """Plain parameters."""
    attached = attach_lora(parameters)
    return {name: merged(array) if isinstance(array, LowRank) else array for name, array in attached.items()}

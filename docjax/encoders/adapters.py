"""The trained part of a model alone, pinned to the hub weights that it was trained over."""

import json
import re
import shutil
import zlib
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np

from docjax.encoders.hub import locate
from docjax.encoders.pretrained import Pretrained, loading
from docjax.encoders.tuning import is_lora
from docjax.encoders.weights import read_tensors, write_tensors
from docjax.errors import InputError
from docjax.files import new_folder, read_json_object, require_version
from docjax.parameters import Parameters

FORMAT_VERSION = 1
_PIN, _WEIGHTS = "adapter.json", "adapter.safetensors"


def is_adapter(folder: Path) -> bool:
    return (folder / _PIN).exists()


class Adapter:
    def __init__(self, folder: Path) -> None:
        self._folder, self._pin = folder, require_version(read_json_object(folder / _PIN), FORMAT_VERSION, _PIN)
        if missing := {"base", "revision", "checksum"} - self._pin.keys():
            raise InputError(f"{_PIN} has no {min(missing)}")
        self.base = Pretrained.open(locate(self._pin["base"], self._pin["revision"]))

    def read(self, placeholders: Parameters) -> Parameters:
        """All of `placeholders`, and any LoRA beside them."""
        trained = read_tensors(self._folder / _WEIGHTS)
        frozen = {name: array for name, array in self.base.read_encoder(placeholders).items() if name not in trained}
        if _checksum(frozen) != self._pin["checksum"]:
            raise InputError(f"the weights of {self._pin['base']} are not those that it was trained over")
        parameters = frozen | {name: array.astype(np.float32) for name, array in trained.items()}
        shapes = {name: array.shape for name, array in parameters.items() if not is_lora(name)}
        if shapes != {name: array.shape for name, array in placeholders.items()}:
            raise InputError(f"its {_WEIGHTS} does not fit its settings")
        return parameters

    def copy(self, output: Path, files: dict[str, str]) -> None:
        """The same weights, with other settings."""
        with _new_adapter(output, files, self._pin) as partial:
            shutil.copyfile(self._folder / _WEIGHTS, partial / _WEIGHTS)


def write_adapter(output: Path, base: str, files: dict[str, str], trained: Parameters, frozen: Parameters) -> None:
    """In half precision."""
    folder = locate(base)
    with loading(base):
        encoder = {name: array for name, array in (frozen | trained).items() if not is_lora(name)}
        published = Pretrained.open(folder).read_encoder(encoder)
    shared = {name: array for name, array in frozen.items() if name in published}
    if not shared or _checksum(shared) != _checksum({name: published[name] for name in shared}):
        raise InputError(f"the run did not keep weights of {base} frozen; export it without --adapter")
    revision = folder.name if re.fullmatch("[0-9a-f]{40}", folder.name) else None
    name = base if revision else str(folder.resolve())
    pin = {"format_version": FORMAT_VERSION, "base": name, "revision": revision, "checksum": _checksum(shared)}
    with _new_adapter(output, files, pin) as partial:
        own = {name: array.astype(np.float16) for name, array in (frozen | trained).items() if name not in shared}
        write_tensors(partial / _WEIGHTS, own)


def _new_adapter(output: Path, files: dict[str, str], pin: dict[str, Any]) -> AbstractContextManager[Path]:
    texts = {file: text for file, text in files.items() if not file.startswith("tokenizer")}  # The base has it.
    return new_folder(output, texts | {_PIN: json.dumps(pin, indent=2)})


def _checksum(parameters: Parameters) -> int:
    """It guards against a mix-up, not an attack, and is taken at every load: so a fast one."""
    total = 0
    for name in sorted(parameters):
        total = zlib.crc32(np.ascontiguousarray(parameters[name]).view(np.uint8).data, total)
    return total

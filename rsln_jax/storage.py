"""Models at rest: exported folders and training workdirs."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig
from docjax.encoders.hub import WEIGHTS
from docjax.encoders.model import Classifier
from docjax.encoders.pretrained import loading
from docjax.encoders.tokenizer import Tokenizer
from docjax.encoders.weights import read_tensors, write_tensors
from docjax.errors import InputError
from docjax.files import new_folder, parse_object, read_text, require_version
from docjax.parameters import Parameters, Skeleton, split
from docjax.training.workdir import Workdir
from rsln_jax.architecture import BERT, Architecture
from rsln_jax.network import Network
from rsln_jax.results import LABELS

TASK = "rsln"
FORMAT_VERSION = 1
_SETTINGS_FILE = "rsln.json"


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    inputs: dict[str, Any]  # The shape of the word table, as "table"; for BERT-B, the encoder's config.json.
    tokenizer: Tokenizer
    parameters: Parameters

    @property
    def encoder(self) -> EncoderConfig:
        return EncoderConfig.from_hub(self.inputs)

    def outline(self, compute: Compute) -> tuple[Skeleton, Parameters]:
        if self.architecture.variant == BERT:
            return split(Classifier(self.encoder, compute, len(LABELS)))
        return split(Network(self.architecture, tuple(self.inputs["table"]), compute.products))

    def files(self) -> dict[str, str]:
        settings = {"format_version": FORMAT_VERSION, "architecture": asdict(self.architecture), "inputs": self.inputs}
        return {_SETTINGS_FILE: json.dumps(settings, indent=2), "tokenizer.json": self.tokenizer.to_json()}


def load_model(name: str | Path) -> Model:
    workdir, folder = Workdir(name), Path(name).expanduser()
    if workdir.remote or workdir.holds_a_run():
        return _from_files(*workdir.best_model(TASK))
    with loading(name):
        if not (folder / _SETTINGS_FILE).exists():
            raise InputError("it is neither a workdir of rsln train nor a folder from rsln export")
        model = _from_files({file: read_text(folder / file) for file in (_SETTINGS_FILE, "tokenizer.json")}, {})
        return replace(model, parameters=read_tensors(folder / WEIGHTS, model.outline(Compute())[1]))


def export(workdir: str | Path, output: str | Path) -> None:
    """Writes a workdir's best model as a folder that stands alone."""
    files, parameters = Workdir(workdir).best_model(TASK)
    with new_folder(Path(output), files) as folder:
        write_tensors(folder / WEIGHTS, parameters)


def _from_files(files: dict[str, str], parameters: Parameters) -> Model:
    stored = require_version(parse_object(files[_SETTINGS_FILE], _SETTINGS_FILE), FORMAT_VERSION, _SETTINGS_FILE)
    try:
        architecture, inputs = Architecture(**stored["architecture"]), stored["inputs"]
    except (KeyError, TypeError) as error:
        raise InputError(f"{_SETTINGS_FILE} has no usable architecture: {error}") from None
    return Model(architecture, inputs, Tokenizer.from_json(files["tokenizer.json"]), parameters)

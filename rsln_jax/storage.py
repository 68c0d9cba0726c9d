"""Models at rest: exported folders and training workdirs."""

import json
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from docjax.devices import Compute
from docjax.encoders.adapters import Adapter, is_adapter, write_adapter
from docjax.encoders.config import EncoderConfig
from docjax.encoders.hub import WEIGHTS
from docjax.encoders.model import Classifier
from docjax.encoders.pretrained import loading
from docjax.encoders.tokenizer import Tokenizer
from docjax.encoders.tuning import merge_lora
from docjax.encoders.weights import read_tensors, write_tensors
from docjax.errors import InputError
from docjax.files import new_folder, parse_object, read_text, require_version
from docjax.parameters import Parameters, Skeleton, split
from docjax.training.workdir import Workdir
from rsln_jax.architecture import BERT, PRETRAINED, Architecture
from rsln_jax.network import PaperNetwork, PretrainedNetwork
from rsln_jax.results import LABELS

TASK = "rsln"
FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
_SETTINGS_FILE = "rsln.json"


@dataclass(frozen=True)
class Model:
    architecture: Architecture
    inputs: dict[str, Any]  # The shape of the word table, as "table"; or the encoder's config.json.
    tokenizer: Tokenizer
    parameters: Parameters

    @property
    def encoder(self) -> EncoderConfig:
        return EncoderConfig.from_hub(self.inputs)

    @property
    def event_first(self) -> bool:
        """As the paper gives it to BERT. An NLI encoder was trained with the claim last."""
        return self.encoder.family == "bert"

    def outline(self, compute: Compute) -> tuple[Skeleton, Parameters]:
        if self.architecture.variant == BERT:
            return split(Classifier(self.encoder, compute, len(LABELS)))
        if self.architecture.variant == PRETRAINED:
            return split(PretrainedNetwork(self.architecture, self.encoder, compute))
        return split(PaperNetwork(self.architecture, tuple(self.inputs["table"]), compute.products))

    def files(self) -> dict[str, str]:
        settings = {"format_version": FORMAT_VERSION, "architecture": asdict(self.architecture), "inputs": self.inputs}
        return {_SETTINGS_FILE: json.dumps(settings, indent=2), "tokenizer.json": self.tokenizer.to_json()}


def load_model(name: str | Path | None) -> Model:
    """None gives the shipped model."""
    name = SHIPPED if name is None else name
    workdir, folder = Workdir(name), Path(name).expanduser()
    if workdir.remote or workdir.holds_a_run():
        stored = workdir.best_model(TASK)
        return _model(
            stored.files[_SETTINGS_FILE], Tokenizer.from_json(stored.files["tokenizer.json"]), stored.parameters
        )
    with loading(name):
        if not (folder / _SETTINGS_FILE).exists():
            raise InputError("it is neither a workdir of rsln train nor a folder from rsln export")
        adapter = Adapter(folder) if is_adapter(folder) else None
        tokenizer = adapter.base.tokenizer if adapter else Tokenizer.from_folder(folder)
        model = _model(read_text(folder / _SETTINGS_FILE), tokenizer, {})
        read = adapter.read if adapter else partial(read_tensors, folder / WEIGHTS)
        return replace(model, parameters=read(model.outline(Compute())[1]))


def export(workdir: str | Path, output: str | Path, *, adapter: str | None = None) -> None:
    """Writes a workdir's best model as a folder that stands alone, or as an adapter over the hub model named."""
    stored = Workdir(workdir).best_model(TASK)
    if adapter is not None:
        write_adapter(Path(output), adapter, *stored)
        return
    with new_folder(Path(output), stored.files) as folder:
        write_tensors(folder / WEIGHTS, merge_lora(stored.parameters))


def _model(settings: str, tokenizer: Tokenizer, parameters: Parameters) -> Model:
    stored = require_version(parse_object(settings, _SETTINGS_FILE), FORMAT_VERSION, _SETTINGS_FILE)
    try:
        architecture, inputs = Architecture(**stored["architecture"]), stored["inputs"]
    except (KeyError, TypeError) as error:
        raise InputError(f"{_SETTINGS_FILE} has no usable architecture: {error}") from None
    return Model(architecture, inputs, tokenizer, parameters)

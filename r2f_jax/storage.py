"""Models at rest: hub checkpoints, exported folders and training workdirs."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from docjax.devices import Compute
from docjax.encoders.adapters import Adapter, is_adapter, write_adapter
from docjax.encoders.config import EncoderConfig
from docjax.encoders.hub import WEIGHTS, locate
from docjax.encoders.pretrained import Pretrained, for_prediction, label_names, loading
from docjax.encoders.tokenizer import Tokenizer
from docjax.encoders.tuning import merge_lora
from docjax.encoders.weights import read_tensors, write_tensors, write_weights
from docjax.errors import InputError
from docjax.files import new_folder, parse_object, read_json_object, read_text, require_version
from docjax.parameters import Parameters, Skeleton, split
from docjax.training.workdir import Workdir
from r2f_jax.fusion import Network
from r2f_jax.labels import Labels
from r2f_jax.recipe import Recipe

TASK = "r2f"
FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "shipped"
_RECIPE_FILE = "r2f.json"
_FUSION_FILE = "fusion.safetensors"
_ARCHITECTURES = {"bert": "Bert", "roberta": "Roberta", "xlm-roberta": "XLMRoberta", "deberta-v2": "DebertaV2"}


@dataclass(frozen=True)
class Model:
    settings: dict[str, Any]  # config.json
    tokenizer: Tokenizer
    recipe: Recipe
    parameters: Parameters  # Any LoRA is still apart.
    adapter: Adapter | None = None  # If it was stored as one.

    @property
    def config(self) -> EncoderConfig:
        return EncoderConfig.from_hub(self.settings)

    def outline(self, compute: Compute) -> tuple[Skeleton, Parameters]:
        """The network's skeleton, and a placeholder for each parameter."""
        return split(Network(self.config, compute, Labels.named(label_names(self.settings)), self.recipe))

    def network(self, compute: Compute) -> Network:
        """Ready to predict."""
        return self.outline(compute)[0].bind(for_prediction(self.parameters, compute))

    def files(self) -> dict[str, str]:
        """All but the weights, in the form that transformers reads too."""
        architecture = f"{_ARCHITECTURES[self.settings['model_type']]}ForSequenceClassification"
        stale = ("_name_or_path", "_num_labels", "num_labels", "torch_dtype", "auto_map")
        settings = {key: value for key, value in self.settings.items() if key not in stale} | {
            "architectures": [architecture],
            "dtype": "float32",
            "label2id": {name: index for index, name in enumerate(label_names(self.settings))},
        }
        return {
            "config.json": json.dumps(settings, indent=2),
            _RECIPE_FILE: json.dumps({"format_version": FORMAT_VERSION, "recipe": asdict(self.recipe)}, indent=2),
            **self.tokenizer.files(self.config.max_length),
        }


def load_model(name: str | Path | None) -> Model:
    """None gives the shipped model."""
    name = SHIPPED if name is None else name
    workdir = Workdir(name)
    if workdir.remote or workdir.holds_a_run():
        return _best_of(workdir)
    folder = locate(name)
    with loading(name):
        file = folder / _RECIPE_FILE
        recipe = _parse_recipe(read_text(file)) if file.exists() else Recipe()
        if is_adapter(folder):
            adapter = Adapter(folder)
            model = Model(read_json_object(folder / "config.json"), adapter.base.tokenizer, recipe, {})
            return replace(model, parameters=adapter.read(model.outline(Compute())[1]), adapter=adapter)
        pretrained = Pretrained.open(folder)
        model = Model(pretrained.settings, pretrained.tokenizer, recipe, {})
        reader, fusion = separate_fusion(model.outline(Compute())[1])
        return replace(model, parameters=pretrained.read(reader) | read_tensors(folder / _FUSION_FILE, fusion))


def export(workdir: str | Path, output: str | Path, *, adapter: str | None = None) -> None:
    """Writes a workdir's best model as a folder that stands alone, or as an adapter over the hub model named."""
    if adapter is None:
        save_model(_best_of(Workdir(workdir)), Path(output))
    else:
        write_adapter(Path(output), adapter, *Workdir(workdir).best_model(TASK))


def save_model(model: Model, output: Path) -> None:
    """An adapter stays one. Any other LoRA is merged in."""
    if model.adapter:
        model.adapter.copy(output, model.files())
        return
    merged = merge_lora(model.parameters)
    reader, fusion = separate_fusion({name: array.astype("float32", copy=False) for name, array in merged.items()})
    with new_folder(output, model.files()) as folder:
        write_weights(folder / WEIGHTS, reader, model.config.family)
        if fusion:
            write_tensors(folder / _FUSION_FILE, fusion)


def separate_fusion(parameters: Parameters) -> tuple[Parameters, Parameters]:
    """What transformers has a name for, and the rest."""
    fusion = {name: array for name, array in parameters.items() if name.startswith("fusion")}
    return {name: array for name, array in parameters.items() if name not in fusion}, fusion


def _best_of(workdir: Workdir) -> Model:
    files, trained, frozen = workdir.best_model(TASK)
    tokenizer, recipe = Tokenizer.from_json(files["tokenizer.json"]), _parse_recipe(files[_RECIPE_FILE])
    return Model(parse_object(files["config.json"], "config.json"), tokenizer, recipe, frozen | trained)


def _parse_recipe(text: str) -> Recipe:
    stored = require_version(parse_object(text, _RECIPE_FILE), FORMAT_VERSION, _RECIPE_FILE)
    try:
        return Recipe(**stored["recipe"])
    except (KeyError, TypeError) as error:
        raise InputError(f"{_RECIPE_FILE} has no usable recipe: {error}") from None

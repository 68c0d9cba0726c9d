"""The model that a run starts from."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from docjax.devices import Compute
from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.encoders.hub import NLI_ENCODER, locate
from docjax.encoders.pretrained import Pretrained, loading, with_dropout
from docjax.encoders.tuning import merge_lora
from docjax.parameters import initialise
from docjax.training.settings import require_one_of
from r2f_jax.fusion import KERNEL_COUNT
from r2f_jax.results import ENTAILMENT
from r2f_jax.storage import Model, load_model
from r2f_jax.training.settings import Settings

_RANDOM = "random:"


def starting_model(settings: Settings) -> Model:
    name = settings.model.name
    if not name.startswith(_RANDOM):
        return _from_checkpoint(name, settings)
    require_one_of("model.name", name, [_RANDOM + shape for shape in SHAPES])
    with tempfile.TemporaryDirectory() as scratch:
        folder = write_blank_model(Path(scratch), SHAPES[name.removeprefix(_RANDOM)], [ENTAILMENT])
        return _from_checkpoint(str(folder), settings)


def _from_checkpoint(name: str, settings: Settings) -> Model:
    stored = _bare_encoder(name, settings) if settings.model.head == "new" else load_model(name or None)
    # A trained head keeps the layout that it was trained on.
    recipe = replace(settings.recipe, layout=stored.recipe.layout).within(stored.config.max_length)
    model = Model(with_dropout(stored.settings, settings.model.dropout), stored.tokenizer, recipe, {})

    placeholders = model.outline(Compute())[1]
    same_fusion = stored.recipe.fusion == recipe.fusion
    kept = {
        key: array
        for key, array in merge_lora(stored.parameters).items()
        if same_fusion or not key.startswith("fusion")
    }
    fresh = initialise({key: shape for key, shape in placeholders.items() if key not in kept}, settings.seed)
    if "fusion_means" in fresh:
        fresh["fusion_means"] = np.random.default_rng(settings.seed).random(KERNEL_COUNT, np.float32)
    model.parameters.update({key: (kept | fresh)[key] for key in placeholders})
    return model


def _bare_encoder(name: str, settings: Settings) -> Model:
    folder = locate(name or NLI_ENCODER)
    with loading(name):
        pretrained = Pretrained.open(folder)
        model = Model(pretrained.settings | {"id2label": {"0": ENTAILMENT}}, pretrained.tokenizer, settings.recipe, {})
        model.parameters.update(pretrained.read_encoder(model.outline(Compute())[1]))
    return model

"""R2F as a task for the trainer, and the functions that users call."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from docjax.devices import Compute, make_mesh
from docjax.encoders.tuning import partition
from docjax.parameters import Parameters
from docjax.training.configs import from_config
from docjax.training.loop import fit
from docjax.training.optimizers import adamw
from docjax.training.prepared import Prepared
from docjax.training.sources import Source
from docjax.training.task import continue_from, describe
from r2f_jax.evaluation import Judgement, summarise
from r2f_jax.reader import Reader
from r2f_jax.results import ENTAILMENT, NOT_ENTAILMENT
from r2f_jax.rows import read_corpus
from r2f_jax.storage import TASK, Model, load_model
from r2f_jax.training.examples import decode, prepare_examples, with_second_looks
from r2f_jax.training.objective import Objective
from r2f_jax.training.settings import Settings
from r2f_jax.training.start import starting_model

_DEV_DOCUMENTS_A_CHUNK = 2048


def train(config: ConfigDict, workdir: str | Path) -> dict[str, Any]:
    """Trains, or resumes. Gives the last step, and the best step with its dev macro F1."""
    settings = from_config(Settings, config)
    return asdict(fit(R2FTask(settings), settings, workdir))


def prepare(config: ConfigDict) -> dict[str, Any]:
    """Retrieves and tokenises ahead of training. Gives each split's size and cache folder."""
    _, _, splits = _load(from_config(Settings, config))
    return {name: {"rows": len(data), "folder": str(data.folder)} for name, data in splits.items()}


def _load(settings: Settings) -> tuple[Model, dict[str, Source], dict[str, Prepared]]:
    sources = settings.data.sources(read_corpus)
    model = starting_model(settings)
    options = model.recipe, model.tokenizer, settings.match_substrings, settings.data.cache
    return model, sources, {name: prepare_examples(source, *options) for name, source in sources.items()}


class R2FTask:
    sum_names: tuple[str, ...] = ("loss",)

    def __init__(self, settings: Settings) -> None:
        self._settings, self.compute = settings, Compute.for_hardware(settings.train.precision)
        model, sources, self.splits = _load(settings)
        self.train_size, self.dev_size = len(self.splits["train"]), len(self.splits.get("dev", ()))
        self.description = describe(TASK, settings, sources, model.files(), model.parameters)

        tuning = settings.model
        self.trainable, self.frozen = partition(model.parameters, tuning.frozen_layers, tuning.lora_rank, settings.seed)
        if "fusion_means" in self.trainable:
            self.frozen["fusion_means"] = self.trainable.pop("fusion_means")
        continue_from(settings.continue_from, self, load_model)
        self._model = replace(model, parameters={})
        self.objective = Objective(model, settings, self.compute, make_mesh(jax.local_devices()))
        self.loss = self.objective.loss

    def optimizer(self, total_steps: int) -> optax.GradientTransformation:
        return adamw(self._settings.train, total_steps)

    def microbatches(self, parameters: Parameters, examples: np.ndarray, step: int, key: jax.Array) -> Iterator[Any]:
        share, seed, rows = self._settings.second_looks, self._settings.seed, self.splits["train"]
        decoded = {row: with_second_looks(decode(rows[row]), share, [seed, step, row]) for row in examples.tolist()}
        return self.objective.microbatches(parameters, decoded, key)

    def predict(self, parameters: Parameters, examples: np.ndarray, step: int) -> np.ndarray:
        """Each document's label and score."""
        reader = Reader(replace(self._model, parameters=parameters).network(self.compute), self._model.recipe)
        rows = []
        for start in range(0, len(examples), _DEV_DOCUMENTS_A_CHUNK):
            chunk = [decode(self.splits["dev"][number]) for number in examples[start : start + _DEV_DOCUMENTS_A_CHUNK]]
            scores = reader.read([example.reading for example in chunk])
            rows += [(example.entailed, score.document) for example, score in zip(chunk, scores, strict=True)]
        return np.reshape(rows, (-1, 2))

    def score(self, predictions: np.ndarray, step: int) -> dict[str, float | None]:
        names, threshold = (NOT_ENTAILMENT, ENTAILMENT), self._model.recipe.threshold
        rows = predictions.tolist()
        summary = summarise([Judgement(names[int(gold)], names[score >= threshold], score) for gold, score in rows])
        figures = {name: summary[name] for name in ("macro_f1", "micro_f1", "balanced_accuracy", "auc")}
        return {**figures, "score": figures["macro_f1"]}

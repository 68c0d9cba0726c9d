"""RSLN as a task for the trainer."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from ml_collections import ConfigDict

from docjax.devices import Compute
from docjax.encoders.tuning import partition
from docjax.files import digest
from docjax.parameters import Parameters
from docjax.training.configs import from_config
from docjax.training.loop import fit
from docjax.training.optimizers import adamw, clip, in_phases
from docjax.training.task import continue_from, describe
from rsln_jax.architecture import BERT, LEARNED
from rsln_jax.batching import Example
from rsln_jax.evaluation import summarise
from rsln_jax.predictor import make_predictor
from rsln_jax.results import LABELS
from rsln_jax.storage import TASK, load_model
from rsln_jax.training.baseline import BaselineObjective
from rsln_jax.training.disguise import Disguise
from rsln_jax.training.generation import MOST_CUES, Lessons
from rsln_jax.training.objective import Objective, Targets
from rsln_jax.training.settings import Settings
from rsln_jax.training.start import Start, decode, start


def train(config: ConfigDict, workdir: str | Path) -> dict[str, Any]:
    """Trains, or resumes. Gives the last step, and the best step with its dev macro F1."""
    settings = from_config(Settings, config)
    return asdict(fit(RSLNTask(settings, start(settings)), settings, workdir))


def score_predictions(predictions: np.ndarray) -> dict[str, Any]:
    """From rows of a gold and a predicted label's number."""
    return summarise([(LABELS[int(gold)], LABELS[int(predicted)]) for gold, predicted, _ in predictions])


class RSLNTask:
    def __init__(self, settings: Settings, begun: Start, subset: np.ndarray | None = None) -> None:
        """`subset` says which training rows to use, if not all."""
        self._settings, (model, sources, self.splits) = settings, begun
        self._subset = np.arange(len(self.splits["train"])) if subset is None else subset
        sizes, reinforce, rows = settings.model, settings.reinforce, self._subset.tolist()

        def labelled(number: int) -> tuple[Example, int]:
            return decode(self.splits["train"][rows[number]])

        self._lessons = Lessons(labelled, len(rows), settings.generate, model.architecture, model.tokenizer)
        self.train_size, self.dev_size = len(self._lessons), len(self.splits.get("dev", ()))
        self.description = describe(TASK, settings, sources, model.files(), model.parameters)
        self.description.identity["rows used"] = digest(self._subset)

        self.trainable, self.frozen = dict(model.parameters), dict[str, Any]()
        if sizes.has_encoder:
            self.trainable, self.frozen = partition(
                model.parameters, sizes.frozen_layers, sizes.lora_rank, settings.seed
            )
        elif not (sizes.name == LEARNED or sizes.train_embeddings):
            self.frozen["input/words"] = self.trainable.pop("input/words")
        continue_from(settings.continue_from, self, load_model)
        self._model = replace(model, parameters={})
        self._disguise = Disguise((labelled(number)[0] for number in range(len(rows))), settings.swap_rare)
        counts = np.bincount([labelled(number)[1] for number in range(len(rows))])
        weights = np.maximum(counts, 1) ** -settings.balance
        self._label_weights = weights / np.average(weights, weights=counts)
        warm_steps = reinforce.warm_steps or reinforce.warm_epochs * settings.train.steps_an_epoch(self.train_size)
        self._warm_steps = warm_steps if sizes.selections else None  # With no policy, there is no second phase.

        self.compute = Compute.for_hardware(settings.train.precision)
        self.objective = (BaselineObjective if sizes.variant == BERT else Objective)(model, settings, self.compute)
        self.loss, self.sum_names = self.objective.loss, self.objective.sum_names

    def optimizer(self, total_steps: int) -> optax.GradientTransformation:
        settings, rate = self._settings.train, self._settings.reinforce.learning_rate
        if self._warm_steps is None:
            return adamw(settings, total_steps)
        if self._settings.reinforce.optimizer == "sgd":
            second = optax.chain(clip(settings), optax.sgd(rate))
        else:
            second = adamw(replace(settings, learning_rate=rate), total_steps - self._warm_steps)
        return in_phases(adamw(settings, total_steps), self._warm_steps, second)

    def microbatches(self, parameters: Parameters, examples: np.ndarray, step: int, key: jax.Array) -> Iterator[Any]:
        seeds = [[self._settings.seed, step, name] for name in examples.tolist()]
        lessons = [self._lessons.draw(seed[-1], [*seed, 1]) for seed in seeds]
        targets = Targets(
            examples.astype(np.int32),
            np.array([each.label for each in lessons], np.int32),
            np.array([1 if each.generated else self._label_weights[each.label] for each in lessons], np.float32),
            np.array([each.related for each in lessons], np.int32).reshape(-1, 2),
            np.array([[*each.cues, *[(-1, -1)] * MOST_CUES][:MOST_CUES] for each in lessons], np.int32),
        )
        disguised = [self._disguise(each.example, seed) for each, seed in zip(lessons, seeds, strict=True)]
        return self.objective.microbatches(
            disguised, targets, warm=self._warm_steps is None or step <= self._warm_steps
        )

    def predict(self, parameters: Parameters, examples: np.ndarray, step: int, split: str = "dev") -> np.ndarray:
        """Each document's label, the predicted one, and the share of its tokens that were kept."""
        decoded = [decode(self.splits[split][row]) for row in examples]
        predictions = make_predictor(replace(self._model, parameters=parameters))([example for example, _ in decoded])
        rows = zip(decoded, predictions, strict=True)
        return np.reshape([(label, own.probabilities.argmax(), own.kept.mean()) for (_, label), own in rows], (-1, 3))

    def score(self, predictions: np.ndarray, step: int) -> dict[str, float | None]:
        scores = score_predictions(predictions)
        figures = {name: scores[name] for name in ("macro_f1", "micro_f1")}
        # A model whose policies are not trained yet is no candidate for the best.
        candidate = self._warm_steps is None or step > self._warm_steps
        return {**figures, "kept": float(predictions[:, 2].mean()), "score": scores["macro_f1"] if candidate else None}

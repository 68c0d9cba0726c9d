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
from docjax.files import digest
from docjax.metrics import classification
from docjax.parameters import Parameters
from docjax.training.configs import from_config
from docjax.training.loop import fit
from docjax.training.optimizers import adamw, clip, in_phases
from docjax.training.task import describe
from rsln_jax.architecture import BERT, LEARNED
from rsln_jax.predictor import make_predictor
from rsln_jax.results import LABELS, SCORED_LABELS
from rsln_jax.storage import TASK
from rsln_jax.training.disguise import Disguise
from rsln_jax.training.objective import BaselineObjective, Objective, Targets
from rsln_jax.training.settings import Settings
from rsln_jax.training.start import Start, decode, start


def train(config: ConfigDict, workdir: str | Path) -> dict[str, Any]:
    """Trains, or resumes. Gives the last step, and the best step with its dev macro F1."""
    settings = from_config(Settings, config)
    return asdict(fit(RSLNTask(settings, start(settings)), settings, workdir))


def score_predictions(predictions: np.ndarray) -> dict[str, Any]:
    """From rows of a gold and a predicted label's number."""
    gold, predicted = ([LABELS[int(number)] for number in column] for column in predictions.T[:2])
    return classification(gold, predicted, SCORED_LABELS)


class RSLNTask:
    def __init__(self, settings: Settings, begun: Start, subset: np.ndarray | None = None) -> None:
        """`subset` says which training rows to use, if not all."""
        self._settings, (model, sources, self.splits) = settings, begun
        self._subset = np.arange(len(self.splits["train"])) if subset is None else subset
        self.train_size, self.dev_size = len(self._subset), len(self.splits.get("dev", ()))
        self.description = describe(TASK, settings, sources, model.files(), model.parameters)
        self.description.identity["rows used"] = digest(self._subset)

        sizes, reinforce = settings.model, settings.reinforce
        self.trainable, self.frozen = dict(model.parameters), dict[str, Any]()
        if not (sizes.variant == BERT or sizes.name == LEARNED or sizes.train_embeddings):
            self.frozen["input/words"] = self.trainable.pop("input/words")
        self._model = replace(model, parameters={})
        self._disguise = Disguise(
            (decode(self.splits["train"][row])[0] for row in self._subset.tolist()), settings.swap_rare
        )
        warm_steps = reinforce.warm_steps or reinforce.warm_epochs * settings.train.steps_an_epoch(self.train_size)
        self._warm_steps = warm_steps if sizes.selections else None  # With no policy, there is no second phase.

        kind = BaselineObjective if sizes.variant == BERT else Objective
        self.objective = kind(model, settings, Compute.for_hardware(settings.train.precision))
        self.loss, self.sum_names = self.objective.loss, self.objective.sum_names

    def optimizer(self, total_steps: int) -> optax.GradientTransformation:
        settings, rate = self._settings.train, self._settings.reinforce.learning_rate
        if self._warm_steps is None:
            return adamw(settings, total_steps)
        if self._settings.reinforce.optimizer == "sgd":
            second = optax.chain(clip(settings), optax.sgd(rate))
        else:
            second = adamw(replace(settings, learning_rate=rate), total_steps - self._warm_steps)
        return in_phases(adamw(settings, self._warm_steps), self._warm_steps, second)

    def microbatches(self, parameters: Parameters, examples: np.ndarray, step: int, key: jax.Array) -> Iterator[Any]:
        decoded = [decode(self.splits["train"][row]) for row in self._subset[examples]]
        labels = np.array([label for _, label in decoded], np.int32)
        targets = Targets(examples.astype(np.int32), labels)
        warm = self._warm_steps is None or step <= self._warm_steps
        named = zip(decoded, examples.tolist(), strict=True)
        disguised = [self._disguise(example, [self._settings.seed, step, name]) for (example, _), name in named]
        return self.objective.microbatches(disguised, targets, warm=warm)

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

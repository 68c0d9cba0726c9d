"""What the trainer asks of a task."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Protocol

import jax
import numpy as np
import optax

from docjax.devices import Compute
from docjax.errors import InputError
from docjax.files import digest
from docjax.parameters import Parameters
from docjax.training.configs import flatten
from docjax.training.settings import FREE_TO_CHANGE, RunSettings
from docjax.training.sources import Source

Sums = dict[str, Any]


@dataclass(frozen=True)
class Description:
    """What a workdir records about its run."""

    task: str
    identity: dict[str, Any]  # A workdir is resumed only by a run with an equal one.
    files: dict[str, str]  # With the weights, all that is needed to load the model.


class Task(Protocol):
    description: Description
    trainable: Parameters  # Initial values.
    frozen: Parameters
    compute: Compute
    train_size: int
    dev_size: int
    sum_names: tuple[str, ...]  # Of what `loss` reports. One is "loss".

    def optimizer(self, total_steps: int) -> optax.GradientTransformation: ...

    def microbatches(self, parameters: Parameters, examples: np.ndarray, step: int, key: jax.Array) -> Iterator[Any]:
        """Host arrays that together stand for `examples`. Their first axes are split over the local devices."""

    def loss(self, parameters: Parameters, totals: Sums, batch: Any, key: jax.Array) -> tuple[jax.Array, Sums]:
        """What to differentiate and what to report, each summed over the batch's examples.

        `totals` adds up the reports of all earlier steps. `key` is the step's, the same on every device.
        """

    def predict(self, parameters: Parameters, examples: np.ndarray, step: int) -> np.ndarray:
        """A row of numbers for each of these dev examples."""

    def score(self, predictions: np.ndarray, step: int) -> dict[str, float | None]:
        """Metrics from all dev examples' rows. The highest "score" picks the best model."""


def describe(
    task: str, settings: RunSettings, sources: dict[str, Source], files: dict[str, str], parameters: Parameters
) -> Description:
    """A run is its settings, with its data and starting model by content."""
    identity = {key: value for key, value in flatten(asdict(settings)) if key not in FREE_TO_CHANGE}
    identity |= {f"{name} data": sources[name].digest if name in sources else "" for name in ("train", "dev")}
    identity["starting model"] = digest(files["tokenizer.json"], *(parameters[name] for name in sorted(parameters)))
    return Description(task, identity, files)


def continue_from(name: str, task: Task, load: Callable[[str | None], Any]) -> None:
    """Gives `task` an earlier model's trained values. Its LoRA stays apart, so the result exports as an adapter."""
    if name:
        model = load(None if name == "shipped" else name)
        earlier, vocabulary = model.parameters, model.files()["tokenizer.json"]
        if vocabulary != task.description.files["tokenizer.json"]:
            raise InputError(f"config.continue_from is {name!r}, which has another vocabulary than this run")
        shapes = {key: array.shape for key, array in (task.frozen | task.trainable).items()}
        if shapes != {key: array.shape for key, array in earlier.items()}:
            raise InputError(f"config.continue_from is {name!r}, which has other sizes or other LoRA than config.model")
        if not all(np.array_equal(array, earlier[key]) for key, array in task.frozen.items()):
            raise InputError(f"config.continue_from is {name!r}, whose frozen weights are not config.model.name's")
        task.trainable = {key: np.asarray(earlier[key], np.float32) for key in task.trainable}
    values = (task.trainable[key] for key in sorted(task.trainable))
    task.description.identity["model continued"] = digest(*values) if name else ""

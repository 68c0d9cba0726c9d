"""What every training config holds. The defaults live here, and nowhere else."""

from dataclasses import dataclass, field, fields
from typing import Any

from docjax.errors import InputError
from docjax.records import parse_columns
from docjax.training.sources import ReadFile, Source

_SPLITS = {"train": "train", "dev": "validation"}  # What TensorFlow Datasets calls them.


def require_at_least(settings: Any, section: str, **least: float) -> None:
    """Numbers that are not named in `least` may not be negative."""
    for each in fields(settings):
        value, bound = getattr(settings, each.name), least.get(each.name, 0)
        if isinstance(value, int | float) and not bound <= value < float("inf"):
            raise InputError(f"config.{section}.{each.name} is {value}; expected a number of at least {bound}")


def require_one_of(name: str, value: str, options: Any) -> None:
    if value not in options:
        raise InputError(f"config.{name} is {value!r}; expected one of {', '.join(options)}")


@dataclass(frozen=True)
class DataSettings:
    train: str = ""  # Files or patterns, separated by commas.
    dev: str = ""  # Picks the best model. Without it, the last is the best.
    columns: str = ""  # Such as "label=verdict,id=key", where a field has another name.
    cache: str = ""  # Where prepared data is kept. By default, the user's cache folder.

    def sources(self, read: ReadFile) -> dict[str, Source]:
        columns = parse_columns(self.columns.split(","))
        sources = {name: Source(getattr(self, name), split, read, columns) for name, split in _SPLITS.items()}
        return {name: source for name, source in sources.items() if source.text}


@dataclass(frozen=True)
class TrainSettings:
    epochs: int = 1
    steps: int = 0  # Wins over epochs when set.
    batch_size: int = 32  # Examples an update, over all devices and hosts.
    microbatch_tokens: int = 0  # A device's load in one pass; passes accumulate. 0 suits the hardware.
    learning_rate: float = 2e-5
    schedule: str = "constant"  # Or `linear`, which falls to 0.
    warmup_steps: int = 0
    weight_decay: float = 0.01  # Not on biases and norms.
    clip_norm: float = 1.0  # 0 does not clip.
    precision: str = "auto"  # Of matrix products. Master weights are always float32.
    rematerialise: bool = False  # Saves memory, for a second forward pass.
    log_every: int = 10
    evaluate_every: int = 0  # 0 evaluates after each epoch.
    checkpoint_every: int = 200

    def __post_init__(self) -> None:
        require_at_least(self, "train", epochs=0 if self.steps else 1, batch_size=1, log_every=1)
        require_one_of("train.schedule", self.schedule, ("constant", "linear"))

    def steps_an_epoch(self, examples: int) -> int:
        return -(-examples // self.batch_size)

    def total_steps(self, examples: int) -> int:
        return self.steps or self.epochs * self.steps_an_epoch(examples)


@dataclass(frozen=True)
class RunSettings:
    seed: int = 42
    continue_from: str = ""  # A workdir or adapter of this config, or `shipped`: its trained values start the run.
    data: DataSettings = field(default_factory=DataSettings)
    train: TrainSettings = field(default_factory=TrainSettings)

    def __post_init__(self) -> None:
        if not self.data.train:
            raise InputError("config.data.train is empty; name your labelled rows with --config.data.train=FILE")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"config.seed is {self.seed}; expected a number from 0 to 2**31 - 1")


# A run may be resumed with these changed. Data and weights are compared by content instead of by name.
FREE_TO_CHANGE = {
    "continue_from",
    "data.train",
    "data.dev",
    "data.cache",
    "model.name",
    "train.epochs",
    "train.steps",
    "train.microbatch_tokens",
    "train.precision",
    "train.rematerialise",
    "train.log_every",
    "train.evaluate_every",
    "train.checkpoint_every",
}

"""The fields of an R2F training config."""

from dataclasses import dataclass, field

from docjax.errors import InputError
from docjax.training.settings import RunSettings, require_at_least, require_one_of
from r2f_jax.recipe import BASELINES, Recipe


@dataclass(frozen=True)
class ModelSettings:
    name: str = ""  # A hub name, a model folder, a workdir, or `random:tiny`. By default, the shipped reader.
    head: str = "checkpoint"  # Or `new`: the paper's one logit, for an encoder that has no NLI head.
    dropout: float = 0.1
    frozen_layers: int = 0  # From the bottom.
    lora_rank: int = 0  # 0 trains the weights themselves.

    def __post_init__(self) -> None:
        require_at_least(self, "model")
        require_one_of("model.head", self.head, ("checkpoint", "new"))
        if self.dropout >= 1:
            raise InputError(f"config.model.dropout is {self.dropout}; expected less than 1")


@dataclass(frozen=True)
class Settings(RunSettings):
    model: ModelSettings = field(default_factory=ModelSettings)
    recipe: Recipe = field(default_factory=Recipe)
    match_substrings: bool = False  # The paper's string match. It holds for this run, and is not saved in the model.
    sentence_weight: float = 0.0  # Of the loss on `sentence_label` or `error_spans`, beside the document's.
    second_looks: float = 0.2  # The share of claims that are trained on with the evidence of a second look.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.sentence_weight >= 0:
            raise InputError(f"config.sentence_weight is {self.sentence_weight}; expected a number of at least 0")
        if self.sentence_weight and self.recipe.fusion in BASELINES:
            raise InputError(f"config.sentence_weight must be 0 for {self.recipe.fusion}, which scores no sentences")

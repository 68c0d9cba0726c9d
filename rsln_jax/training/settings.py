"""The fields of an RSLN training config."""

from dataclasses import dataclass, field

from docjax.errors import InputError
from docjax.training.settings import RunSettings, require_at_least, require_one_of
from rsln_jax.architecture import Architecture

OTHER_SAMPLES, RUNNING_MEAN = "other_samples", "running_mean"


@dataclass(frozen=True)
class ReinforceSettings:
    warm_epochs: int = 5  # Of the run's epochs, how many keep all text and train CNet alone, with Adam.
    warm_steps: int = 0  # Wins over warm_epochs when set.
    optimizer: str = "sgd"  # After the warm start. Or `adam`.
    learning_rate: float = 0.01
    samples: int = 4  # Selections drawn for each document. Only pooling and IDEnc are repeated.
    baseline: str = OTHER_SAMPLES  # Or the paper's `running_mean`.
    entropy: float = 0.05  # Keeps the sentence policy trying both actions until it can tell sentences apart.
    sentence_penalty: float = 0.3  # Times the share of sentences kept, or of tokens in the span.
    token_penalty: float = 0.03
    sentence_loss: float = 0.2  # Teaches CNet's softmax to read the sentence vectors that the rewards give it.
    guidance: float = 0.0  # Teaches the weights and the policies to favour the text that decides a generated row.

    def __post_init__(self) -> None:
        require_one_of("reinforce.optimizer", self.optimizer, ("sgd", "adam"))
        require_one_of("reinforce.baseline", self.baseline, (OTHER_SAMPLES, RUNNING_MEAN))
        require_at_least(self, "reinforce", samples=2 if self.baseline == OTHER_SAMPLES else 1)


@dataclass(frozen=True)
class GenerationSettings:
    """Shares of the number of labelled rows."""

    unrelated: float = 0.0  # Added rows of an event and another story's document, labelled Uu.
    worded: float = 0.0  # Added rows of a few English sentences that assert, deny or hedge an event.
    prefixed: float = 0.0  # Rows that get a few unrelated sentences in front.
    most_windows: int = 0  # In training, an encoder reads from one to this many of a row's windows. 0 reads all.

    def __post_init__(self) -> None:
        require_at_least(self, "generate")


@dataclass(frozen=True)
class Settings(RunSettings):
    model: Architecture = field(default_factory=Architecture)
    reinforce: ReinforceSettings = field(default_factory=ReinforceSettings)
    generate: GenerationSettings = field(default_factory=GenerationSettings)
    swap_rare: float = 0.0  # In training, swaps the tokens that occur with less than this share of the events.
    balance: float = 0.0  # A label weighs its frequency to the power of minus this. At 1, all labels count alike.
    folds: int = 10  # For cross-validation.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds < 2:
            raise InputError(f"config.folds is {self.folds}; expected at least 2")

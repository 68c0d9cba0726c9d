"""How text becomes the reader's input, and scores become verdicts."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace

from docjax.errors import InputError
from docjax.text.sentences import SPLITTERS

MULTILINGUAL_READER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
PREMISE_FIRST, HYPOTHESIS_FIRST = "premise_first", "hypothesis_first"
SCORE_MINIMUM, VECTOR_MINIMUM, KERNELS = "score_minimum", "vector_minimum", "kernels"
CONCATENATION, SEMANTIC_MATCH = BASELINES = "concatenation", "semantic_match"
FUSIONS = (SCORE_MINIMUM, VECTOR_MINIMUM, KERNELS, *BASELINES)
BY_LOWEST_SCORE = (SCORE_MINIMUM, CONCATENATION)  # Concatenation has one score, which is then the lowest.


@dataclass(frozen=True)
class Recipe:
    splitter: str = "layout"
    retriever: str = "coverage"
    k: int = 12  # At most this many evidence sentences a claim.
    evidence_words: int = 80  # And about this many words, or more for a long claim. 0 sets no limit.
    further_words: int = 200  # The same for a second look, which a doubtful claim gets. 0 takes none.
    sure: float = 1.0  # The reader's logit above which a claim needs no second look.
    narrow: bool = True  # Whether only the evidence that bears on the claim is shown, and not all that was read.
    any_script: bool = False  # Whether a reader with a Latin vocabulary is trusted on other scripts.
    layout: str = PREMISE_FIRST
    max_length: int = 512  # In tokens. The reader's own limit applies too.
    scale: float = 1.0  # A score is the sigmoid of scale * logit + shift.
    shift: float = 0.0
    threshold: float = 0.5
    fusion: str = SCORE_MINIMUM
    kernel_width: float = 0.01

    def __post_init__(self) -> None:
        for name, options in (
            ("splitter", SPLITTERS),
            ("layout", (PREMISE_FIRST, HYPOTHESIS_FIRST)),
            ("fusion", FUSIONS),
        ):
            if getattr(self, name) not in options:
                raise InputError(f"{name} is {getattr(self, name)!r}; expected {' or '.join(options)}")
        for name, least in ("k", 1), ("evidence_words", 0), ("further_words", 0), ("max_length", 16):
            if not isinstance(value := getattr(self, name), numbers.Integral) or value < least:
                raise InputError(f"{name} is {value!r}; expected a whole number of at least {least}")
        for name in ("threshold", "kernel_width"):
            if not isinstance(value := getattr(self, name), numbers.Real) or not 0 < float(value) <= 1:
                raise InputError(f"{name} is {value!r}; expected a number above 0 and at most 1")
        for name, bound in ("sure", -math.inf), ("scale", 0), ("shift", -math.inf):
            if not isinstance(value := getattr(self, name), numbers.Real) or not bound < float(value) < math.inf:
                raise InputError(f"{name} is {value!r}; expected a finite number above {bound}")

    @property
    def as_written(self) -> bool:
        """The paper reads each sentence as it stands, and reports all that it retrieves, read or not."""
        return self.splitter == "paper"

    def in_layout(self, premise: Sequence[int], claim: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
        return (premise, claim) if self.layout == PREMISE_FIRST else (claim, premise)

    def for_reader(self, trained: "Recipe") -> "Recipe":
        """With what a reader that was `trained` on another recipe cannot do without."""
        kept = ("layout", "fusion", "kernel_width", "scale", "shift", "any_script")
        return replace(self, **{name: getattr(trained, name) for name in kept})

    def within(self, max_length: int) -> "Recipe":
        return replace(self, max_length=min(self.max_length, max_length))

    def with_options(self, retriever: str | None, k: int | None, threshold: float | None) -> "Recipe":
        """Whoever asks for `k` sentences has just those read and shown, however many words they hold."""
        return replace(
            self if k is None else replace(self, k=k, evidence_words=0, further_words=0, narrow=False),
            retriever=self.retriever if retriever is None else retriever,
            threshold=self.threshold if threshold is None else threshold,
        )


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        splitter="paper",
        retriever="rouge1",
        k=5,
        evidence_words=0,
        further_words=0,
        narrow=False,
        layout=HYPOTHESIS_FIRST,
        max_length=256,
    ),
}


def named_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"recipe is {name!r}; expected {' or '.join(RECIPES)}")
    return RECIPES[name]

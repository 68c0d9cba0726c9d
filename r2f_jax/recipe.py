"""How text becomes the reader's input, and scores become verdicts."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass, replace

from docjax.errors import InputError
from docjax.text.sentences import SPLITTERS

DEFAULT_READER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
PREMISE_FIRST, HYPOTHESIS_FIRST = "premise_first", "hypothesis_first"
SCORE_MINIMUM, VECTOR_MINIMUM, KERNELS = "score_minimum", "vector_minimum", "kernels"
CONCATENATION, SEMANTIC_MATCH = BASELINES = "concatenation", "semantic_match"
FUSIONS = (SCORE_MINIMUM, VECTOR_MINIMUM, KERNELS, *BASELINES)
BY_LOWEST_SCORE = (SCORE_MINIMUM, CONCATENATION)  # Concatenation has one score, which is then the lowest.


@dataclass(frozen=True)
class Recipe:
    splitter: str = "layout"
    retriever: str = "coverage"
    k: int = 8  # At most this many evidence sentences a claim.
    evidence_words: int = 80  # And about this many words, or more for a long claim. 0 sets no limit.
    report_unread: bool = False  # Whether evidence that did not fit the reader is reported all the same.
    layout: str = PREMISE_FIRST
    max_length: int = 512  # In tokens. The reader's own limit applies too.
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
        for name, least in ("k", 1), ("evidence_words", 0), ("max_length", 16):
            if not isinstance(value := getattr(self, name), numbers.Integral) or value < least:
                raise InputError(f"{name} is {value!r}; expected a whole number of at least {least}")
        for name in ("threshold", "kernel_width"):
            if not isinstance(value := getattr(self, name), numbers.Real) or not 0 < float(value) <= 1:
                raise InputError(f"{name} is {value!r}; expected a number above 0 and at most 1")

    def in_layout(self, premise: Sequence[int], claim: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
        return (premise, claim) if self.layout == PREMISE_FIRST else (claim, premise)

    def for_reader(self, trained: "Recipe") -> "Recipe":
        """With what a reader that was `trained` on another recipe cannot do without."""
        return replace(self, layout=trained.layout, fusion=trained.fusion, kernel_width=trained.kernel_width)

    def within(self, max_length: int) -> "Recipe":
        return replace(self, max_length=min(self.max_length, max_length))

    def with_options(self, retriever: str | None, k: int | None, threshold: float | None) -> "Recipe":
        """Whoever asks for `k` sentences gets them, however many words they hold."""
        return replace(
            self,
            retriever=self.retriever if retriever is None else retriever,
            k=self.k if k is None else k,
            evidence_words=self.evidence_words if k is None else 0,
            threshold=self.threshold if threshold is None else threshold,
        )


RECIPES = {
    "default": Recipe(),
    "paper": Recipe(
        splitter="paper",
        retriever="rouge1",
        k=5,
        evidence_words=0,
        report_unread=True,
        layout=HYPOTHESIS_FIRST,
        max_length=256,
    ),
}


def named_recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise InputError(f"recipe is {name!r}; expected {' or '.join(RECIPES)}")
    return RECIPES[name]

"""How text becomes the reader's input, and scores become verdicts."""

import numbers
from dataclasses import dataclass, replace

from docjax.errors import InputError
from docjax.text.sentences import SPLITTERS

PREMISE_FIRST, HYPOTHESIS_FIRST = "premise_first", "hypothesis_first"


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

    def __post_init__(self) -> None:
        for name, options in ("splitter", SPLITTERS), ("layout", (PREMISE_FIRST, HYPOTHESIS_FIRST)):
            if getattr(self, name) not in options:
                raise InputError(f"{name} is {getattr(self, name)!r}; expected {' or '.join(options)}")
        for name, least in ("k", 1), ("evidence_words", 0), ("max_length", 16):
            if not isinstance(value := getattr(self, name), numbers.Integral) or value < least:
                raise InputError(f"{name} is {value!r}; expected a whole number of at least {least}")
        if not isinstance(self.threshold, numbers.Real) or not 0 < self.threshold <= 1:
            raise InputError(f"threshold is {self.threshold!r}; expected a number above 0 and at most 1")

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

"""What a checkpoint's outputs mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from docjax.errors import InputError

Logits = TypeVar("Logits", bound=Any)  # [batch, labels], in NumPy on the host or JAX on a device.

_ENTAILS = re.compile(r"entail(ment|ed|s)?|support(ed|s)|consistent", re.IGNORECASE)
_CONTRADICTS = re.compile(r"contradict(ion|ed|s|ory)?|refute[ds]", re.IGNORECASE)


@dataclass(frozen=True)
class Labels:
    count: int
    entailment: int
    contradiction: int | None  # With two labels, the other one also covers "the source does not say".

    @classmethod
    def named(cls, names: Sequence[str]) -> "Labels":
        entailing = [index for index, name in enumerate(names) if _ENTAILS.fullmatch(name)]
        if len(entailing) != 1:
            raise InputError(
                f"its labels ({', '.join(names[:5]) or 'unnamed'}) do not say which output is entailment; "
                "if it is an NLI model, copy it to a folder and name them in id2label in config.json, "
                "and otherwise choose a model fine-tuned for NLI, or train one"
            )
        contradicting = (index for index, name in enumerate(names) if _CONTRADICTS.fullmatch(name))
        return cls(len(names), entailing[0], next(contradicting, None) if len(names) > 2 else None)

    def credibility(self, logits: Logits) -> Logits:
        """The logit of the probability of entailment (equation 2)."""
        if self.count == 1:
            return logits[:, 0]
        others = (logits[:, index] for index in range(self.count) if index != self.entailment)
        return logits[:, self.entailment] - reduce(logits.__array_namespace__().logaddexp, others)

    def contradicts(self, logits: np.ndarray) -> np.ndarray:
        """Whether contradiction is the likeliest output after entailment."""
        if self.contradiction is None:
            return np.zeros(len(logits), bool)
        others = np.where(np.arange(self.count) == self.entailment, -np.inf, logits)
        return others.argmax(1) == self.contradiction

"""What a retriever is, and the parts that several share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import numpy as np


class Index(Protocol):
    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        """For each claim, at most `k` sentence numbers, best first, and never none."""


# Indexes the sentences of one premise, which has at least one.
Retriever = Callable[[Sequence[str]], Index]


def best(scores: np.ndarray, k: int) -> list[int]:
    """Of equals, the earlier."""
    return np.argsort(-scores, kind="stable")[:k].tolist()


def postings(sentences: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    """For each word, the sentences that hold it. Each sentence names a word once."""
    holders = defaultdict(list)
    for number, words in enumerate(sentences):
        for word in words:
            holders[word].append(number)
    return dict(holders)

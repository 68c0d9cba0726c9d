"""Scores results against gold labels, with the paper's metrics (section 6.2)."""

from collections.abc import Iterable, Sequence
from typing import Any

from docjax.metrics import by_length, classification
from docjax.text.words import count_words
from rsln_jax.corpora import Row
from rsln_jax.results import SCORED_LABELS, Result


def evaluate(checked: Iterable[tuple[Row, Result]]) -> dict[str, Any]:
    labels, words = [], []
    for row, result in checked:
        labels.append((str(row.label), result.label))
        words.append(count_words(row.case.document))
    return {**summarise(labels), "by_length": by_length(labels, words, summarise)}


def summarise(labels: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """From pairs of a gold and a predicted label."""
    return classification([gold for gold, _ in labels], [predicted for _, predicted in labels], SCORED_LABELS)


def mistake(row: Row, result: Result) -> tuple[str, float] | None:
    return None if row.label == result.label else (str(row.label), 1 - result.probabilities[str(row.label)])

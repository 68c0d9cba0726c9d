"""Classification metrics, as percentages. One that the data leaves undefined is None."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
_LENGTH_LIMITS = (150, 300, 500, 800, 1000)  # In words, as in the R2F paper's figure 4.
_RESAMPLES = 2000


def precision_recall_f1(precision: float, recall: float) -> dict[str, float]:
    """From two fractions."""
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {"precision": 100 * precision, "recall": 100 * recall, "f1": 100 * f1}


def classification(gold: Sequence[str], predicted: Sequence[str], classes: Sequence[str]) -> dict[str, Any]:
    """Micro and macro F1 run over `classes`; balanced accuracy over those of them that occur in `gold`."""
    truth, guess = np.asarray(gold, str), np.asarray(predicted, str)

    def scores(chosen: Sequence[str]) -> dict[str, float]:
        relevant, retrieved = np.isin(truth, chosen), np.isin(guess, chosen)
        hits = int((relevant & (truth == guess)).sum())
        return precision_recall_f1(hits / max(int(retrieved.sum()), 1), hits / max(int(relevant.sum()), 1))

    per_class = {name: {**scores([name]), "support": int((truth == name).sum())} for name in classes}
    counts = Counter(zip(gold, predicted, strict=True))
    seen = list(dict.fromkeys([*classes, *sorted({*gold, *predicted})]))
    recalls = [entry["recall"] for entry in per_class.values() if entry["support"]]
    return {
        "count": len(truth),
        "classes": per_class,
        "micro_f1": scores(classes)["f1"],
        "macro_f1": float(np.mean([entry["f1"] for entry in per_class.values()])),
        "balanced_accuracy": float(np.mean(recalls)) if recalls else None,
        "confusion": {one: {other: counts[one, other] for other in seen} for one in seen},  # Gold, then predicted.
    }


def by_length(
    items: Sequence[Item], words: Sequence[int], summarise: Callable[[list[Item]], dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """A summary of the items in each range of lengths that has any."""
    names = [f"{low + bool(low)}-{high}" for low, high in pairwise((0, *_LENGTH_LIMITS))] + [
        f"over {_LENGTH_LIMITS[-1]}"
    ]
    groups: list[list[Item]] = [[] for _ in names]
    for item, count in zip(items, words, strict=True):
        groups[bisect_left(_LENGTH_LIMITS, count)].append(item)
    return {name: summarise(group) for name, group in zip(names, groups, strict=True) if group}


def resampled_sums(counts: np.ndarray, groups: Sequence[Hashable]) -> np.ndarray:
    """A bootstrap by group: the sum of the rows of `counts` in each resample."""
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    by_group, random = np.zeros((len(numbers), counts.shape[1])), np.random.default_rng(0)
    np.add.at(by_group, [numbers[group] for group in groups], counts)
    # Groups with equal counts are drawn together, so a large file costs no more than a small one.
    kinds, frequencies = np.unique(by_group, axis=0, return_counts=True)
    return random.multinomial(len(numbers), frequencies / len(numbers), _RESAMPLES) @ kinds


def auc(positive: Sequence[bool], scores: Sequence[float]) -> float | None:
    """How often a positive outscores a negative, with ties counting half."""
    from scipy.stats import mannwhitneyu  # Slow to import.

    chosen, values = np.asarray(positive, bool), np.asarray(scores, float)
    if chosen.all() or not chosen.any():
        return None
    wins = mannwhitneyu(values[chosen], values[~chosen], method="asymptotic").statistic
    return 100 * float(wins) / int(chosen.sum() * (~chosen).sum())

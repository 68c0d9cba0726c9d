"""Classification metrics, as percentages. One that the data leaves undefined is None."""

from collections.abc import Sequence
from typing import Any

import numpy as np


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
    recalls = [entry["recall"] for entry in per_class.values() if entry["support"]]
    return {
        "count": len(truth),
        "classes": per_class,
        "micro_f1": scores(classes)["f1"],
        "macro_f1": float(np.mean([entry["f1"] for entry in per_class.values()])),
        "balanced_accuracy": float(np.mean(recalls)) if recalls else None,
    }


def auc(positive: Sequence[bool], scores: Sequence[float]) -> float | None:
    """How often a positive outscores a negative, with ties counting half."""
    from scipy.stats import mannwhitneyu  # Slow to import.

    chosen, values = np.asarray(positive, bool), np.asarray(scores, float)
    if chosen.all() or not chosen.any():
        return None
    wins = mannwhitneyu(values[chosen], values[~chosen], method="asymptotic").statistic
    return 100 * float(wins) / int(chosen.sum() * (~chosen).sum())

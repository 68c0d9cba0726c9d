"""Fits a reader's scores to a user's labelled rows, so that the threshold of one half suits them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from docjax.errors import InputError
from docjax.files import require_free
from docjax.metrics import classification
from r2f_jax.checker import Checker
from r2f_jax.results import ENTAILMENT, NOT_ENTAILMENT
from r2f_jax.rows import Row, read_rows
from r2f_jax.storage import load_model, save_model

_PULL = 0.5  # Towards the scores as they were, which keeps a fit to a few rows sane.


def calibrate(
    data: str | Path | Iterable[Row], output: str | Path, model: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """Saves the calibrated model as a folder. `options` are those of `Checker.load`, and are saved with it."""
    require_free(Path(output))
    stored = load_model(model)
    checker = Checker.of(stored, **options)
    rows, ahead = tee(read_rows(Path(data), labelled=True) if isinstance(data, str | Path) else data)
    checked = zip(rows, checker.stream(row.document for row in ahead), strict=True)
    outcomes = [(row.gold is not None and row.gold.label == ENTAILMENT, result.score or 0.0) for row, result in checked]
    entailed, scores = np.array([each for each, _ in outcomes], bool), np.array([each for _, each in outcomes])
    read = (scores > 0) & (scores < 1)  # The others are settled without the reader.
    if entailed[read].all() or not entailed[read].any():
        raise InputError(f"calibrating needs both {ENTAILMENT} and {NOT_ENTAILMENT} rows for the reader to read")

    logits, old = logit(scores), checker.recipe
    scale, shift = fit(logits[read], entailed[read])
    recipe = replace(
        old, scale=scale * old.scale, shift=scale * old.shift + shift, threshold=options.get("threshold") or 0.5
    )
    save_model(replace(stored, recipe=recipe), Path(output))

    def balanced_accuracy(passed: np.ndarray) -> float:
        gold, predicted = (np.where(each, ENTAILMENT, NOT_ENTAILMENT).tolist() for each in (entailed, passed))
        return classification(gold, predicted, (ENTAILMENT, NOT_ENTAILMENT))["balanced_accuracy"]

    return {
        "rows": len(scores),
        "scale": recipe.scale,
        "shift": recipe.shift,
        "balanced_accuracy_before": balanced_accuracy(scores >= old.threshold),
        "balanced_accuracy_after": balanced_accuracy(scale * logits + shift >= logit(recipe.threshold)),
    }


def fit(logits: np.ndarray, entailed: np.ndarray) -> tuple[float, float]:
    """Platt scaling with both labels weighted alike. The scale stays positive, so the order of scores is kept."""
    signs, weights = np.where(entailed, 1, -1), 0.5 / np.where(entailed, entailed.mean(), 1 - entailed.mean())

    def loss(values: np.ndarray) -> float:
        scale, shift = values
        return _PULL * (np.log(scale) ** 2 + 0.01 * shift**2) - weights @ log_expit(signs * (scale * logits + shift))

    scale, shift = minimize(loss, [1.0, 0.0], bounds=[(0.01, 100), (None, None)]).x
    return float(scale), float(shift)

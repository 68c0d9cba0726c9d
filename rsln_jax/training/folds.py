"""Cross-validation on folds that keep each group whole (section 6.2)."""

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from docjax.errors import InputError
from docjax.training import hosts
from docjax.training.configs import from_config
from docjax.training.loop import fit
from docjax.training.workdir import Workdir
from rsln_jax.corpora import parse_row
from rsln_jax.storage import TASK
from rsln_jax.training.run import RSLNTask, score_predictions
from rsln_jax.training.settings import Settings
from rsln_jax.training.start import start


def cross_validate(config: ConfigDict, workdir: str | Path) -> dict[str, Any]:
    """Scores each fold of `data.train` with a model trained on the others. A finished fold is not trained again.

    A held-out fold never picks the model: `data.dev` does, or else the last step stands.
    """
    settings, root = from_config(Settings, config), Workdir(workdir)
    begun = start(settings)
    groups = [parse_row(record, labelled=True).group for record in begun.sources["train"].records()]
    folds, outcomes = assign_folds(groups, settings.folds, settings.seed), []
    for fold in range(settings.folds):
        task, location = RSLNTask(settings, begun, np.flatnonzero(folds != fold)), str(root.path / f"fold-{fold}")
        step = fit(task, settings, location).best_step
        outcomes.append(
            task.predict(Workdir(location).best_model(TASK).parameters, np.flatnonzero(folds == fold), step, "train")
        )
    scores = [score_predictions(outcome) for outcome in outcomes]
    report = {
        "mean": {name: fmean(each[name] for each in scores) for name in ("macro_f1", "micro_f1")},
        "pooled": score_predictions(np.concatenate(outcomes)),
        "folds": scores,
    }
    if hosts.is_first():
        root.write("cross_validation.json", json.dumps(report, indent=2))
    return report


def assign_folds(groups: Sequence[str], count: int, seed: int) -> np.ndarray:
    """Each row's fold. The largest groups go first, each to the emptiest fold."""
    sizes = Counter(groups)
    if len(sizes) < count:
        raise InputError(f"the data has {len(sizes)} groups, too few for {count} folds; lower config.folds")
    names, loads, folds = sorted(sizes), np.zeros(count, int), {}
    shuffled = (names[index] for index in np.random.default_rng(seed).permutation(len(names)))
    for name in sorted(shuffled, key=lambda name: -sizes[name]):
        folds[name] = loads.argmin()
        loads[folds[name]] += sizes[name]
    return np.array([folds[group] for group in groups])

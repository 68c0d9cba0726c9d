"""Reads and fuses: token sequences to the scores of sentences and documents."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from scipy.special import expit

from docjax.devices import SPLIT, WHOLE, make_mesh, map_over_devices, place
from docjax.encoders.runner import Pending, Runner, require_finite, without_encoder
from docjax.parameters import Parameters, Skeleton, split
from r2f_jax.claims import Reading
from r2f_jax.fusion import Network, Stack, stacks
from r2f_jax.recipe import BY_LOWEST_SCORE, Recipe


class Judged(NamedTuple):
    score: float
    contradicted: bool
    looked_further: bool = False


class Scores(NamedTuple):
    document: float
    sequences: list[Judged]


class SecondLook(NamedTuple):
    first: np.ndarray  # The first look's outputs.
    rows: list[int]  # Which of them are being read again.
    pending: Pending


class Reader:
    """`submit`, `look_further` and `scores` are the stages of `read`. The first two leave the devices working."""

    def __init__(self, network: Network, recipe: Recipe) -> None:
        self.labels, self.runner, self._recipe = network.labels, Runner(network.encoder, network.head), recipe
        self._outputs = self.labels.count + network.encoder.config.width
        self._by_lowest_score = network.method in BY_LOWEST_SCORE
        if not self._by_lowest_score:
            self._mesh = make_mesh(jax.local_devices())
            skeleton, parameters = split(network)
            heads = without_encoder(parameters)
            self._fuse, self._heads = _compile_fusion(skeleton, self._mesh), place(heads, self._mesh, WHOLE)

    def read(self, readings: Sequence[Reading]) -> list[Scores]:
        return self.scores(readings, self.look_further(readings, self.submit(readings)))

    def submit(self, readings: Sequence[Reading]) -> Pending:
        return self.runner.submit([sequence for reading in readings for sequence in reading.sequences])

    def look_further(self, readings: Sequence[Reading], pending: Pending) -> SecondLook:
        first = np.reshape(pending.result(), (-1, self._outputs))
        further = [each for reading in readings for each in reading.further]
        doubtful = np.flatnonzero(self._credibility(first) < self._recipe.sure).tolist() if further else []
        looks = {row: look for row in doubtful if (look := further[row]())}
        return SecondLook(first, list(looks), self.runner.submit([look.sequence for look in looks.values()]))

    def scores(self, readings: Sequence[Reading], looked: SecondLook) -> list[Scores]:
        outputs, again = looked.first.copy(), np.isin(np.arange(len(looked.first)), looked.rows)
        second = np.reshape(looked.pending.result(), (-1, self._outputs))
        outputs[again] = (outputs[again] + second) / 2
        logits, vectors = np.split(outputs, [self.labels.count], axis=1)
        credibility = self._calibrated(self._credibility(logits))
        judged = list(map(Judged, credibility.tolist(), self.labels.contradicts(logits).tolist(), again.tolist()))
        ends = np.cumsum([len(reading.sequences) for reading in readings])
        rows = [slice(end - len(reading.sequences), end) for reading, end in zip(readings, ends, strict=True)]
        if self._by_lowest_score:  # Equation 3.
            fused = [credibility[own].min(initial=1) for own in rows]
        else:
            fused = self._fused([vectors[own] for own in rows], [reading.roles for reading in readings])
        return [
            Scores(min(float(score), reading.ceiling) if reading.sequences else reading.ceiling, judged[own])
            for reading, score, own in zip(readings, fused, rows, strict=True)
        ]

    def _fused(self, vectors: list[np.ndarray], roles: list[Sequence[int]]) -> list[float]:
        logits = np.zeros(len(roles))
        for places, stack in stacks(vectors, roles, self._mesh.size):
            logits[places] = np.asarray(self._fuse(self._heads, stack))[: len(places)]
        return self._calibrated(require_finite(logits)).tolist()

    def _credibility(self, outputs: np.ndarray) -> np.ndarray:
        return self.labels.credibility(outputs[:, : self.labels.count].astype(np.float64))

    def _calibrated(self, logits: np.ndarray) -> np.ndarray:
        return expit(self._recipe.scale * logits + self._recipe.shift)


@cache
def _compile_fusion(skeleton: Skeleton, mesh: Mesh) -> Any:
    def fuse(parameters: Parameters, stack: Stack) -> jax.Array:
        return skeleton.bind(parameters).fuse(stack)

    return map_over_devices(fuse, mesh, (WHOLE, SPLIT), SPLIT)

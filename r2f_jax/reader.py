"""Reads and fuses: token sequences to the scores of sentences and documents."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.sharding import Mesh
from scipy.special import expit

from docjax.devices import SPLIT, WHOLE, make_mesh, map_over_devices, place
from docjax.encoders.runner import Pending, Runner, require_finite
from docjax.parameters import Parameters, Skeleton, split
from r2f_jax.claims import Reading
from r2f_jax.fusion import Network, Stack, stacks
from r2f_jax.recipe import BY_LOWEST_SCORE


class Scores(NamedTuple):
    document: float
    sequences: list[tuple[float, bool]]  # Each one's score, and whether it reads as a contradiction.


class Reader:
    def __init__(self, network: Network) -> None:
        self.labels, self.runner = network.labels, Runner(network.encoder, network.head)
        self._by_lowest_score = network.method in BY_LOWEST_SCORE
        if not self._by_lowest_score:
            self._mesh = make_mesh(jax.local_devices())
            skeleton, parameters = split(network)
            # The runner holds the encoder, which fusion does not use.
            heads = {name: None if name.startswith("encoder/") else array for name, array in parameters.items()}
            self._fuse, self._heads = _compile_fusion(skeleton, self._mesh), place(heads, self._mesh, WHOLE)

    def submit(self, readings: Sequence[Reading]) -> Pending:
        return self.runner.submit([sequence for reading in readings for sequence in reading.sequences])

    def scores(self, readings: Sequence[Reading], pending: Pending) -> list[Scores]:
        logits, vectors = np.split(pending.result(), [self.labels.count], axis=1)
        credibility = expit(self.labels.credibility(logits.astype(np.float64)))
        judged = list(zip(credibility.tolist(), self.labels.contradicts(logits).tolist(), strict=True))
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
        return expit(require_finite(logits)).tolist()


@cache
def _compile_fusion(skeleton: Skeleton, mesh: Mesh) -> Any:
    def fuse(parameters: Parameters, stack: Stack) -> jax.Array:
        return skeleton.bind(parameters).fuse(stack)

    return map_over_devices(fuse, mesh, (WHOLE, SPLIT), SPLIT)

"""Runs an encoder for prediction, on all local devices."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from flax import nnx
from jax.sharding import Mesh, PartitionSpec

from docjax.devices import SPLIT, WHOLE, batch_pool, enable_compilation_cache, make_mesh, map_over_devices, place
from docjax.encoders.batching import Buckets, TokenBatch, TokenSequence
from docjax.encoders.layers import Dense
from docjax.encoders.model import TOKENS, Embeddings, Encoder, Head, Layer, RelativeTable
from docjax.errors import NotFiniteError
from docjax.parameters import Parameters, Skeleton, split


def require_finite(outputs: np.ndarray) -> np.ndarray:
    if not np.isfinite(outputs).all():
        raise NotFiniteError("the model gave NaN or infinity; its weights are probably damaged")
    return outputs


def without_encoder(parameters: Parameters) -> Parameters:
    """For the rest of a network whose encoder a Runner holds."""
    return {name: None if name.startswith("encoder/") else array for name, array in parameters.items()}


@dataclass
class Pending:
    """Outputs that the devices may still be working on."""

    batches: list[Future[dict[int, np.ndarray]]]
    places: list[int]  # Of each submitted sequence among the distinct ones.

    def result(self) -> list[np.ndarray]:
        outputs = {place: output for batch in self.batches for place, output in batch.result().items()}
        return [outputs[place] for place in self.places]

    def __del__(self) -> None:
        """Work that nobody waits for any more is not started."""
        for future in self.batches:
            future.cancel()


class Runner:
    """Token sequences to a row each: the head's outputs, if there is a head, and then the encoder's vector.

    An encoder that pools nothing gives a row for each token instead.
    All layers share one compiled program, called once for each. A new shape thus compiles in a time
    that does not grow with depth, and the scratch memory is small enough for the allocator to reuse.
    """

    def __init__(self, encoder: Encoder, head: Head | Dense | None = None) -> None:
        enable_compilation_cache()
        self._mesh = make_mesh(jax.local_devices())
        platform = self._mesh.devices[0].platform
        self._buckets = Buckets.for_platform(platform)
        self.batch_tokens = self._buckets.tokens * self._mesh.size
        self._pool = batch_pool()
        self._max_length = encoder.config.max_length
        self._by_token = encoder.pooling == TOKENS

        self._embed = self._stage(Embeddings.__call__, encoder.embeddings, SPLIT)
        table = self._stage(RelativeTable.__call__, encoder.relative, out=WHOLE)() if encoder.relative else None
        self._layers = []
        for layer in encoder.layers:
            method = _layer_call(encoder.pooling if layer is encoder.layers[-1] else TOKENS)
            stage = self._stage(method, layer, SPLIT, SPLIT, WHOLE)
            positions = {}
            if table is not None:
                project = _compile(_project_positions, split(layer)[0], self._mesh, (WHOLE,), WHOLE)
                positions = project(*stage.args, table)
            self._layers.append((stage, positions))
        self._head = self._stage(type(head).__call__, head, SPLIT) if head else None

    def __call__(self, sequences: Sequence[TokenSequence]) -> np.ndarray:
        return np.array(self.submit(sequences).result())

    def submit(self, sequences: Sequence[TokenSequence]) -> Pending:
        """Starts the work and returns at once. Equal sequences are read once."""
        distinct: dict[TokenSequence, int] = {}
        places = [distinct.setdefault(sequence, len(distinct)) for sequence in sequences]
        batches = self._buckets.batches(list(distinct), self._max_length, self._mesh.size)
        return Pending([self._pool.submit(self._run, *batch) for batch in batches], places)

    def _run(self, owners: np.ndarray, batch: TokenBatch) -> dict[int, np.ndarray]:
        tokens = place(batch, self._mesh, SPLIT)
        hidden = self._embed(tokens)
        for layer, positions in self._layers:
            hidden = layer(hidden, tokens.layout, positions)
        outputs = np.concatenate(jax.device_get([self._head(hidden), hidden] if self._head else [hidden]), axis=1)
        rows = np.flatnonzero(owners >= 0)
        if not self._by_token:
            return dict(zip(owners[rows].tolist(), require_finite(outputs[rows]), strict=True))
        lengths = (batch.layout.slots[rows] >= 0).sum(1)
        states = np.split(require_finite(outputs[batch.layout.places >= 0]), np.cumsum(lengths)[:-1])
        return dict(zip(owners[rows].tolist(), states, strict=True))

    def _stage(
        self,
        method: Callable[..., Any],
        module: nnx.Module,
        *inputs: PartitionSpec,
        out: PartitionSpec = SPLIT,
    ) -> partial[Any]:
        skeleton, parameters = split(module)
        return partial(_compile(method, skeleton, self._mesh, inputs, out), place(parameters, self._mesh, WHOLE))


@cache
def _compile(
    method: Callable[..., Any],
    skeleton: Skeleton,
    mesh: Mesh,
    inputs: tuple[PartitionSpec, ...],
    out: PartitionSpec,
) -> Any:
    def stage(parameters: Any, *arguments: Any) -> Any:
        return method(skeleton.bind(parameters), *arguments)

    return map_over_devices(stage, mesh, (WHOLE, *inputs), out)


@cache
def _layer_call(pooling: str) -> Callable[..., Any]:
    return partial(Layer.__call__, keys=None, pooling=pooling)


def _project_positions(layer: Layer, table: jax.Array) -> Any:
    return layer.attention.project_positions(table, layer.attention.config.max_length)

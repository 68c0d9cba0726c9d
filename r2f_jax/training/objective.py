"""The training loss (equation 9), for documents of any number of sentences in a fixed amount of memory.

A first pass reads every sequence without gradients. That tells what the loss asks of each one, and a second
pass differentiates those of which it asks anything: under the score minimum, one a document. Both passes give
a sequence the same dropout, so the gradient is exactly that of the plain loss.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh

from docjax.devices import SPLIT, WHOLE, Compute, batch_pool, map_over_devices
from docjax.encoders.batching import Buckets, TokenBatch, TokenSequence, by_row
from docjax.encoders.dropout import branch, row_keys
from docjax.encoders.pretrained import for_prediction
from docjax.encoders.tuning import attach_lora
from docjax.parameters import Parameters, Skeleton
from docjax.training.task import Sums
from r2f_jax.fusion import Stack, stacks
from r2f_jax.recipe import BY_LOWEST_SCORE
from r2f_jax.storage import Model
from r2f_jax.training.examples import UNLABELLED, Example
from r2f_jax.training.settings import Settings


class SequenceBatch(NamedTuple):
    tokens: TokenBatch
    names: Any  # [batch, 2]: the example's number, and the sequence's within it.
    weights: Any  # [batch, 2]: of the cross-entropy towards not entailed, and towards entailed.
    pulls: Any  # [batch, width]: the gradient of a fused loss with respect to the sequence's vector.


class DocumentBatch(NamedTuple):
    stack: Stack
    names: Any
    weights: Any


def cross_entropy(logits: jax.Array, weights: jax.Array) -> jax.Array:
    return (weights[:, 0] * jax.nn.softplus(logits) + weights[:, 1] * jax.nn.softplus(-logits)).sum()


class Objective:
    def __init__(self, model: Model, settings: Settings, compute: Compute, mesh: Mesh) -> None:
        self._skeleton: Skeleton = model.outline(compute)[0]
        self._config, self._settings, self._compute, self._devices = model.config, settings, compute, mesh.size
        self._by_lowest_score = model.recipe.fusion in BY_LOWEST_SCORE
        self._max_length = model.recipe.max_length
        self._buckets = Buckets.for_training(mesh.devices[0].platform, settings.train.microbatch_tokens)
        self._first_pass = map_over_devices(self.read, mesh, (WHOLE, SPLIT, SPLIT, WHOLE), SPLIT)
        self._pulls = map_over_devices(self._fusion_gradient, mesh, (WHOLE, SPLIT, WHOLE), SPLIT)

    def read(self, parameters: Parameters, tokens: TokenBatch, names: jax.Array, key: jax.Array) -> Any:
        """Each sequence's logit and vector."""
        network, keys = self._skeleton.bind(attach_lora(parameters)), row_keys(key, names)
        vectors = network.encoder(tokens, branch(keys, 0), rematerialise=self._settings.train.rematerialise)
        return network.credibility(vectors, branch(keys, 1)), vectors

    def fused_loss(self, parameters: Parameters, batch: DocumentBatch, key: jax.Array) -> jax.Array:
        logits = self._skeleton.bind(attach_lora(parameters)).fuse(batch.stack, branch(row_keys(key, batch.names), 2))
        return cross_entropy(logits, batch.weights)

    def loss(self, parameters: Parameters, totals: Sums, batch: Any, key: jax.Array) -> tuple[jax.Array, Sums]:
        if isinstance(batch, DocumentBatch):
            loss = self.fused_loss(parameters, batch, key)
            return loss, {"loss": loss}
        logits, vectors = self.read(parameters, batch.tokens, batch.names, key)
        loss = cross_entropy(logits, batch.weights)
        return loss + jnp.vdot(batch.pulls, vectors), {"loss": loss}

    def microbatches(self, parameters: Parameters, examples: dict[int, Example], key: jax.Array) -> Iterator[Any]:
        sequences = [sequence for example in examples.values() for sequence in example.reading.sequences]
        sizes = [len(example.reading.sequences) for example in examples.values()]
        if not sequences:
            return
        names = np.stack([np.repeat(list(examples), sizes), np.concatenate(list(map(np.arange, sizes)))], 1)
        names = names.astype(np.int32)
        owned = list(zip(examples.values(), np.split(np.arange(len(sequences)), np.cumsum(sizes)[:-1]), strict=True))
        # A document whose score is known without reading has no gradient.
        open_documents = [(own, example) for example, own in owned if len(own) and example.reading.ceiling]
        minima = [term for example, own in owned for term in self._sentence_terms(example, own)]
        if self._by_lowest_score:
            minima += [(own, example.entailed, 1.0) for own, example in open_documents]
        fused = [] if self._by_lowest_score else open_documents

        needed = [own for own, *_ in minima if len(own) > 1] + [own for own, _ in fused]
        logits, vectors = self._read_all(parameters, sequences, names, np.unique(np.concatenate([[], *needed])), key)

        weights, pulls = np.zeros((len(sequences), 2), np.float32), np.zeros_like(vectors)
        for own, entailed, weight in minima:
            weights[own[logits[own].argmin()], int(entailed)] += weight
        roles = [example.reading.roles for _, example in fused]
        for places, stack in stacks([vectors[own] for own, _ in fused], roles, self._devices):
            chosen = [fused[place] for place in places]
            targets = np.eye(2, dtype=np.float32)[[int(example.entailed) for _, example in chosen]]
            owners = np.where((rows := np.arange(len(stack.roles))) < len(chosen), rows, -1)
            batch = DocumentBatch(stack, by_row(names[[own[0] for own, _ in chosen]], owners), by_row(targets, owners))
            for (own, _), gradient in zip(chosen, np.asarray(self._pulls(parameters, batch, key)), strict=False):
                pulls[own] = gradient[: len(own)]
            yield batch
        for own, tokens in self._batches(sequences, np.flatnonzero(weights.any(1) | pulls.any(1))):
            yield SequenceBatch(tokens, *(by_row(array, own) for array in (names, weights, pulls)))

    def _sentence_terms(self, example: Example, rows: np.ndarray) -> list[tuple[np.ndarray, bool, float]]:
        """A labelled sentence's rows, label and weight. A long sentence has several rows, and the lowest counts."""
        if not self._settings.sentence_weight:
            return []
        numbers = np.unique(example.sentences[example.sentence_labels != UNLABELLED])
        masks = [example.sentences == number for number in numbers]
        weight = self._settings.sentence_weight / max(len(masks), 1)
        return [(rows[mask], bool(example.sentence_labels[mask][0]), weight) for mask in masks]

    def _read_all(
        self, parameters: Parameters, sequences: list[TokenSequence], names: np.ndarray, rows: np.ndarray, key: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        logits, vectors = np.zeros(len(sequences)), np.zeros((len(sequences), self._config.width), np.float32)

        def read(batch: tuple[np.ndarray, TokenBatch]) -> None:
            own, tokens = batch
            outputs = self._first_pass(parameters, tokens, by_row(names, own), key)
            logits[own[own >= 0]], vectors[own[own >= 0]] = (output[own >= 0] for output in jax.device_get(outputs))

        parameters = for_prediction(parameters, self._compute) if len(rows) else parameters
        with batch_pool() as pool:
            list(pool.map(read, self._batches(sequences, rows.astype(int))))
        return logits, vectors

    def _batches(self, sequences: Sequence[TokenSequence], rows: np.ndarray) -> Iterator[tuple[np.ndarray, TokenBatch]]:
        for places, tokens in self._buckets.batches([sequences[row] for row in rows], self._max_length, self._devices):
            yield np.where(places >= 0, rows[places], -1), tokens

    def _fusion_gradient(self, parameters: Parameters, batch: DocumentBatch, key: jax.Array) -> jax.Array:
        def loss(vectors: jax.Array) -> jax.Array:
            return self.fused_loss(parameters, batch._replace(stack=batch.stack._replace(vectors=vectors)), key)

        return jax.grad(loss)(batch.stack.vectors)

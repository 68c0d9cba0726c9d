"""From a document's sentence vectors to its one logit (section 2.4 of the paper, and its two baselines)."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig
from docjax.encoders.dropout import RowKeys
from docjax.encoders.model import Classifier, Head
from docjax.parameters import placeholder
from r2f_jax.claims import CLAIM, PREMISE
from r2f_jax.labels import Labels
from r2f_jax.recipe import KERNELS, SEMANTIC_MATCH, VECTOR_MINIMUM, Recipe

KERNEL_COUNT = 11
_DOCUMENTS_A_DEVICE = 8


class Stack(NamedTuple):
    vectors: Any  # [documents, sequences, width]
    roles: Any  # [documents, sequences]


def vector_minimum(vectors: Float[Array, "batch rows width"], roles: Int[Array, "batch rows"]) -> Array:
    """Equation 4. A document that is only padding gives zeros."""
    real = (roles == CLAIM)[..., None]
    return jnp.where(real.any(1), jnp.where(real, vectors, jnp.inf).min(1), 0)


def masked_mean(values: Float[Array, "batch rows width"], mask: Array) -> Float[Array, "batch width"]:
    weights = mask[..., None].astype(values.dtype)
    return (values * weights).sum(1) / jnp.maximum(weights.sum(1), 1)


def kernel_features(scores: Float[Array, "batch rows"], roles: Array, means: Array, width: float) -> Array:
    """Equations 6 and 7."""
    return masked_mean(jnp.exp(-jnp.square(scores[..., None] - means[None, None]) / (2 * width**2)), roles == CLAIM)


class Network(Classifier):
    """The reader, with whatever parameters its fusion has."""

    def __init__(self, config: EncoderConfig, compute: Compute, labels: Labels, recipe: Recipe) -> None:
        super().__init__(config, compute, labels.count)
        self.labels, self.method, self.kernel_width = labels, recipe.fusion, recipe.kernel_width
        if self.method == KERNELS:
            self.fusion_means = placeholder(KERNEL_COUNT)
        if self.method in (KERNELS, SEMANTIC_MATCH):
            self.fusion = Head(KERNEL_COUNT if self.method == KERNELS else 4 * config.width, config, 1)

    def credibility(self, vectors: Float[Array, "batch width"], keys: RowKeys = None) -> Float[Array, "batch"]:
        return self.labels.credibility(self.head(vectors, keys))

    def fuse(self, stack: Stack, keys: RowKeys = None) -> Float[Array, "batch"]:
        """For the fusions that need vectors. The score minimum needs only each sentence's score."""
        vectors, roles = stack
        if self.method == VECTOR_MINIMUM:
            return self.credibility(vector_minimum(vectors, roles), keys)
        if self.method == KERNELS:
            scores = jax.nn.sigmoid(self.credibility(vectors.reshape(-1, vectors.shape[-1]))).reshape(roles.shape)
            features = kernel_features(scores, roles, self.fusion_means.get_value(), self.kernel_width)
        else:
            claim, premise = masked_mean(vectors, roles == CLAIM), masked_mean(vectors, roles == PREMISE)
            features = jnp.concatenate([claim, premise, claim - premise, claim * premise], -1)
        return self.fusion(features, keys)[:, 0]


def stacks(
    vectors: Sequence[np.ndarray], roles: Sequence[Sequence[int]], devices: int
) -> Iterator[tuple[list[int], Stack]]:
    """Documents in a few shapes, each stack with the places of its documents."""
    sizes = [max(16, 1 << (len(each) - 1).bit_length()) for each in roles]
    rows = _DOCUMENTS_A_DEVICE * devices
    for size in sorted(set(sizes)):
        alike = [place for place, own in enumerate(sizes) if own == size]
        for start in range(0, len(alike), rows):
            places = alike[start : start + rows]
            stack = Stack(np.zeros((rows, size, vectors[0].shape[1]), np.float32), np.zeros((rows, size), np.int32))
            for row, place in enumerate(places):
                stack.vectors[row, : len(roles[place])] = vectors[place]
                stack.roles[row, : len(roles[place])] = roles[place]
            yield places, stack

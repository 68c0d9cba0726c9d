"""Actions and their probabilities, as pure functions.

An action is the best one after noise is added to its logits, which with `draw_noise` is an exact sample.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

_IMPOSSIBLE = -1e30


class Noise(NamedTuple):
    rows: Float[Array, "rows"]
    tokens: Float[Array, "rows length"]
    bounds: Float[Array, "rows length 2"]  # For a span's start and end.
    on: Bool[Array, ""]  # When off, the choice is the one that prediction makes.

    @classmethod
    def off(cls, rows: int, length: int) -> "Noise":
        return cls(jnp.zeros(rows), jnp.zeros((rows, length)), jnp.zeros((rows, length, 2)), jnp.array(False))


def draw_noise(key: Array, names: Int[Array, "rows 2"], samples: int, length: int) -> Noise:
    """With a first axis of `samples`. A row's noise depends on its name, and not on its place in the batch."""

    def of_row(name: Array) -> Array:
        own = jax.random.fold_in(jax.random.fold_in(key, name[0]), name[1])
        return jax.random.gumbel(own, (samples, 1 + 2 * length, 2))

    gumbels = jax.vmap(of_row, out_axes=1)(names)
    logistic = gumbels[..., 0] - gumbels[..., 1]
    return Noise(
        logistic[:, :, 0], logistic[:, :, 1 : 1 + length], gumbels[:, :, 1 + length :], jnp.ones(samples, bool)
    )


def keep_or_drop(logits: Float[Array, "*units"], noise: Float[Array, "*units"]) -> tuple[Array, Array]:
    """A Bernoulli action for each unit, and its log-probability."""
    kept = logits + noise > 0
    return kept, jax.nn.log_sigmoid(jnp.where(kept, logits, -logits))


def likeliest(logits: Array, allowed: Bool[Array, "groups units"], most: float = 1.0) -> Bool[Array, "groups units"]:
    """Each group's likeliest units, as many as sampling keeps on average, from one up to the share `most`.

    For a sure policy this is the greedy choice. For an unsure one, a cut at one half would keep all or nothing,
    which CNet has never been shown.
    """
    scores = jnp.where(allowed, logits, _IMPOSSIBLE)
    count = jnp.maximum(jnp.round(jax.nn.sigmoid(scores).sum(-1, keepdims=True)).astype(int), 1)
    kept = allowed & (scores >= jnp.take_along_axis(jnp.sort(scores, descending=True), count - 1, -1))
    if most < 1:  # By rank, so that equal scores cannot pass the limit together.
        kept &= jnp.argsort(jnp.argsort(-scores)) + 1 <= jnp.maximum(most * allowed.sum(-1, keepdims=True), 1)
    return kept


def never_empty(kept: Array, logits: Array, allowed: Bool[Array, "groups units"]) -> Bool[Array, "groups units"]:
    """What is kept of each group's allowed units; where that is nothing, its likeliest unit."""
    kept = kept & allowed
    best = jnp.where(allowed, logits, _IMPOSSIBLE).argmax(-1, keepdims=True)
    return jnp.where(kept.any(-1, keepdims=True), kept, allowed & (jnp.arange(allowed.shape[-1])[None] == best))


def choose_span(
    logits: Float[Array, "units 2"], noise: Float[Array, "units 2"], allowed: Bool[Array, "groups units"]
) -> tuple[Bool[Array, "groups units"], Float[Array, "groups"]]:
    """For each group, a start and then an end at or after it: the units between, and the log-probability."""
    places = jnp.arange(allowed.shape[1])[None]

    def choose(bound: int, options: Array) -> tuple[Array, Array]:
        scores = jnp.where(options, logits[None, :, bound], _IMPOSSIBLE)
        chosen = (scores + noise[None, :, bound]).argmax(1, keepdims=True)
        return chosen, jnp.take_along_axis(jax.nn.log_softmax(scores), chosen, 1)[:, 0]

    start, of_start = choose(0, allowed)
    end, of_end = choose(1, allowed & (places >= start))
    return allowed & (places >= start) & (places <= end), of_start + of_end

"""Rewards, baselines and the REINFORCE estimator (sections 4.5, 4.6 and 4.8), as pure functions."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float


def kept_share(kept: Bool[Array, "#groups units"], offered: Bool[Array, "groups units"]) -> Float[Array, "groups"]:
    return (kept & offered).sum(-1) / jnp.maximum(offered.sum(-1), 1)


def sentence_rewards(
    document_fit: Float[Array, "documents"],
    own_gain: Float[Array, "rows"],
    kept: Bool[Array, "rows"],
    members: Bool[Array, "documents rows"],
    penalty: float,
) -> Float[Array, "rows"]:
    """Each sentence's reward.

    The paper pays log p(y | h_i) for either action, which teaches nothing. Here only a kept sentence earns it,
    less its document's mean (`own_gain`), and all share `document_fit`: log p(y | h_E) under the selection.
    """
    shared = size_penalised(document_fit, kept[None], members, penalty)
    return jnp.where(members, shared[:, None], 0).sum(0) + jnp.where(kept, own_gain, 0)


def size_penalised(fit: Float[Array, "groups"], kept: Array, offered: Array, penalty: float) -> Float[Array, "groups"]:
    """The reward that a sentence's tokens share, and that of a span."""
    return fit - penalty * kept_share(kept, offered)


def mean_of_others(rewards: Float[Array, "samples ..."]) -> Float[Array, "samples ..."]:
    """A baseline for each sample that does not depend on that sample, and so adds no bias."""
    return (rewards.sum(0, keepdims=True) - rewards) / (len(rewards) - 1)


def running_mean(total: Float[Array, ""], count: Float[Array, ""]) -> Float[Array, ""]:
    """The paper's baseline: the mean of all earlier rewards."""
    return total / jnp.maximum(count, 1e-9)


def reinforce(log_probabilities: Array, rewards: Array, baselines: Array, weights: Array) -> Float[Array, ""]:
    """A loss whose gradient is minus the estimate of the expected reward's. The first axis is the samples."""
    advantages = jax.lax.stop_gradient(rewards - baselines)
    return -(weights * advantages * log_probabilities).sum() / len(rewards)

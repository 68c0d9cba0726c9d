"""REINFORCE against the exact gradient, on action spaces small enough to list."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from rsln_jax import rewards
from rsln_jax.policies import choose_span, draw_noise, keep_or_drop, likeliest, never_empty

LOGITS = jnp.array([0.7, -0.4, 0.1])
SUBSETS = jnp.array(list(product([False, True], repeat=3)))
MEMBERS = jnp.ones((1, 3), bool)
GAINS = jnp.array([0.9, -0.3, 0.0])
PENALTY = 0.3


def fit(kept):
    """Stands for CNet. The sentences interact, as they do in IDEnc."""
    return jnp.where(kept[0] & ~kept[1], -0.1, jnp.where(kept[2], -1.0, -2.0))[None]


def chances(logits):
    return jnp.where(SUBSETS, jax.nn.sigmoid(logits)[None], jax.nn.sigmoid(-logits)[None]).prod(1)


def exact_gradient():
    values = jnp.array([fit(kept)[0] - PENALTY * kept.mean() + GAINS[kept].sum() for kept in SUBSETS])
    return jax.grad(lambda logits: chances(logits) @ values)(LOGITS)


def estimate(noise, baseline):
    def loss(logits):
        kept, log_probabilities = jax.vmap(lambda own: keep_or_drop(logits, own))(noise)
        earned = jax.vmap(lambda own: rewards.sentence_rewards(fit(own), GAINS, own, MEMBERS, PENALTY))(kept)
        return rewards.reinforce(log_probabilities, earned, baseline(earned), jnp.ones_like(earned))

    return -jax.grad(loss)(LOGITS)


@pytest.mark.parametrize(
    "baseline", [rewards.mean_of_others, lambda _: rewards.running_mean(jnp.array(-7.0), jnp.array(2.0))]
)
def test_the_expected_estimate_is_the_exact_gradient(baseline):
    pairs, forcing = np.array(list(product(range(8), repeat=2))), jnp.where(SUBSETS, 99.0, -99.0)
    estimates = jax.vmap(lambda noise: estimate(noise, baseline))(forcing[pairs])
    np.testing.assert_allclose(chances(LOGITS)[pairs].prod(1) @ estimates, exact_gradient(), atol=1e-6)


def test_sampled_actions_give_that_gradient_too():
    noise = draw_noise(jax.random.key(0), jnp.array([[0, 0], [0, 1], [0, 2]]), 40_000, 1)
    np.testing.assert_allclose(estimate(noise.rows, rewards.mean_of_others), exact_gradient(), atol=0.01)


def test_a_spans_estimate_matches_the_gradient_over_all_spans():
    logits, allowed = jnp.array([[0.5, -1.0], [9.0, 9.0], [0.0, 0.3], [-0.5, 0.0]]), jnp.array([[1, 0, 1, 1]], bool)
    worth = jnp.array([1.0, 5.0, -2.0, 0.5])

    def expected_reward(logits):
        places, total = np.array([0, 2, 3]), 0.0
        for first in range(3):
            ends = jax.nn.softmax(logits[places[first:], 1])
            values = jnp.cumsum(worth[places[first:]])
            total += jax.nn.softmax(logits[places, 0])[first] * ends @ values
        return total

    def loss(logits):
        noise = draw_noise(jax.random.key(1), jnp.zeros((1, 2), int), 60_000, 4).bounds[:, 0]
        kept, log_probabilities = jax.vmap(lambda own: choose_span(logits, own, allowed))(noise)
        earned = kept @ worth
        return rewards.reinforce(log_probabilities, earned, rewards.mean_of_others(earned), jnp.ones_like(earned))

    np.testing.assert_allclose(-jax.grad(loss)(logits), jax.grad(expected_reward)(logits), atol=0.01)


def test_an_empty_selection_keeps_the_likeliest_allowed_unit():
    allowed = jnp.array([[0, 1, 1], [1, 1, 1], [0, 0, 0]], bool)
    kept = jnp.array([[1, 0, 0], [0, 1, 0], [0, 0, 0]], bool)
    assert never_empty(kept, LOGITS[None], allowed).astype(int).tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_prediction_keeps_as_many_units_as_sampling_would():
    unsure, sure, untrained = [-0.1, -0.3, -0.2, -0.4], [9.0, -9.0, 9.0, 9.0], [1.0] * 4
    kept = likeliest(jnp.array([unsure, sure, untrained]), jnp.ones((3, 4), bool))
    assert kept.astype(int).tolist() == [[1, 0, 1, 0], [1, 0, 1, 1], [1, 1, 1, 1]]


def test_a_rows_noise_does_not_depend_on_its_neighbours():
    both, alone = (draw_noise(jax.random.key(0), jnp.array(names), 2, 3) for names in ([[4, 0], [7, 1]], [[7, 1]]))
    assert all((together[:, 1:] == single).all() for together, single in zip(both[:3], alone[:3], strict=True))

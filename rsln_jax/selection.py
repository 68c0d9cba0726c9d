"""Runs a variant's policies in its order. Training and prediction both come through here."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool

from rsln_jax.architecture import SENTENCES, TOKENS
from rsln_jax.network import Encoded, Network
from rsln_jax.policies import Noise, choose_span, keep_or_drop, likeliest, never_empty


class Decision(NamedTuple):
    """One policy's part in a selection."""

    offered: Array  # The units that it was asked about.
    kept: Array
    log_probability: Array  # Of each unit's action; for a span, of each document's.


class Selection(NamedTuple):
    rows: Bool[Array, "rows"]
    tokens: Bool[Array, "rows length"]  # A dropped sentence's tokens are decided too, though never read.
    decisions: dict[str, Decision]

    @classmethod
    def everything(cls, encoded: Encoded) -> "Selection":
        return cls(encoded.pack.owners >= 0, encoded.masks.tokens, {})


def select(network: Network, encoded: Encoded, noise: Noise) -> Selection:
    rows, tokens, decisions = Selection.everything(encoded)
    members = encoded.masks.members
    for unit in network.selections:
        policy = network.policies[unit]
        if unit == SENTENCES:
            logits = policy.on_sentences(encoded, network.cnet, tokens)
            kept, log_probability = keep_or_drop(logits, noise.rows)
            decisions[unit] = Decision(rows, kept & rows, log_probability)
            rows = _settle(kept[None], logits[None], members, noise, network.most_kept).any(0)
        elif unit == TOKENS:
            logits = policy.on_tokens(encoded, unit)[..., 0]
            kept, log_probability = keep_or_drop(logits, noise.tokens)
            decisions[unit] = Decision(tokens & rows[:, None], kept & tokens, log_probability)
            tokens = _settle(kept, logits, tokens, noise)
        else:
            offered = (members[..., None] & tokens[None]).reshape(len(members), -1)
            logits = policy.on_tokens(encoded, unit).reshape(-1, 2)
            kept, log_probability = choose_span(logits, noise.bounds.reshape(-1, 2), offered)
            decisions[unit] = Decision(offered, kept, log_probability)
            tokens = kept.any(0).reshape(tokens.shape)
            rows = tokens.any(1)
    return Selection(rows, tokens, decisions)


def _settle(sampled: Array, logits: Array, allowed: Array, noise: Noise, most: float = 1.0) -> Array:
    return jnp.where(noise.on, never_empty(sampled, logits, allowed), likeliest(logits, allowed, most))

"""Dropout that depends on a row's own key and a value's coordinates: not on the batch, nor on the padding.

Draws come from an integer hash, which fuses into the arithmetic around it. jax.random's generator costs
as much as the rest of a layer on a CPU, and several times as much to compile.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, UInt32

from docjax.encoders.layout import Layout

# None turns dropout off.
RowKeys = UInt32[Array, "_"] | None


def row_keys(key: Array, names: Int[Array, "batch parts"]) -> UInt32[Array, "batch"]:
    """A key for each row, from the step's `key` and the numbers that name the row."""
    keys = jnp.full(len(names), jax.random.bits(key, dtype=jnp.uint32))
    for part in names.T:
        keys = _mix(keys, part)
    return keys


def token_keys(keys: RowKeys, layout: Layout) -> RowKeys:
    """A key for each slot, from its sequence's key and its position there."""
    return None if keys is None else _mix(keys[layout.rows], layout.positions)


def branch(keys: RowKeys, index: int | Array) -> RowKeys:
    """Independent keys for the `index`th use."""
    return None if keys is None else _mix(keys, index)


def dropout(values: Float[Array, "batch ..."], rate: float, keys: RowKeys) -> Float[Array, "batch ..."]:
    if keys is None or rate == 0:
        return values
    draws = keys
    for size in values.shape[1:]:
        draws = _mix(draws[..., None], jax.lax.broadcasted_iota(jnp.uint32, (*draws.shape, size), draws.ndim))
    return jnp.where(draws >= np.uint32(rate * 2**32), values / (1 - rate), 0)


def _mix(keys: Array, counter: int | Array) -> Array:
    """MurmurHash3's finaliser, on a counter stepped by the golden ratio."""
    mixed = keys + (jnp.asarray(counter).astype(jnp.uint32) + 1) * np.uint32(0x9E3779B9)
    mixed = (mixed ^ (mixed >> 16)) * np.uint32(0x85EBCA6B)
    mixed = (mixed ^ (mixed >> 13)) * np.uint32(0xC2B2AE35)
    return mixed ^ (mixed >> 16)

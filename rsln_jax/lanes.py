"""Short rows end to end in lanes of one row's length, so that the SELs spend less on padding."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from docjax.encoders.layout import Layout
from rsln_jax.batching import Pack


class Text(NamedTuple):
    states: Float[Array, "lanes length width"]
    rows: Int[Array, "lanes length"]  # Which each token belongs to; -1 in padding.

    def sees(self, other: "Text") -> Bool[Array, "lanes length keys"]:
        return (self.rows[:, :, None] == other.rows[:, None]) & (other.rows[:, None] >= 0)


class Lanes:
    def __init__(self, pack: Pack) -> None:
        (rows, length), self._pack = pack.ids.shape, pack
        sizes = jnp.where(pack.lanes >= 0, pack.lengths[pack.lanes], 0)[..., None]
        positions = jnp.arange(length)[None, None] - (sizes.cumsum(1) - sizes)
        inside = (positions >= 0) & (positions < sizes)
        places = jnp.where(inside, pack.lanes[..., None] * length + positions, -1).max(1)
        at_places = jnp.full(rows * length, -1).at[places.ravel()]
        slots = at_places.set(jnp.arange(places.size), mode="drop", wrap_negative_indices=False)
        self._layout, self._rows = Layout(slots.reshape(rows, length), places.ravel()), places // length

    def fold(self, states: Float[Array, "rows length width"]) -> Text:
        return Text(self._layout.packed(states).reshape(*self._rows.shape, -1), self._rows)

    def unfold(self, states: Float[Array, "lanes length width"]) -> Float[Array, "rows length width"]:
        """The padding holds other tokens' values, and must be masked."""
        return self._layout.padded(states.reshape(self._rows.size, -1))

    def beside(self, states: Float[Array, "documents length width"], mask: Bool[Array, "documents length"]) -> Text:
        """A copy of its document's text for each row of a lane."""
        lanes = self._pack.lanes
        owners = self._pack.owners[lanes]
        rows = jnp.where(mask[owners], lanes[..., None], -1).reshape(len(lanes), -1)
        return Text(states[owners].reshape(*rows.shape, -1), rows)

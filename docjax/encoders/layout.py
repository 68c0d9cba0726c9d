"""Where a batch's tokens are. They lie end to end in slots, and only attention sees them as padded rows."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Shaped


class Layout(NamedTuple):
    """Two maps, each the inverse of the other. Both have -1 where there is no token."""

    slots: Any  # [batch, length]: the slot of each place in the padded rows.
    places: Any  # [slots]: each slot's place, counted through the rows.

    @property
    def mask(self) -> Bool[Array, "batch length"]:
        return self.slots >= 0

    @property
    def rows(self) -> Array:
        """Each slot's sequence."""
        return jnp.maximum(self.places, 0) // self.slots.shape[1]

    @property
    def positions(self) -> Array:
        """Each slot's position in its sequence."""
        return jnp.maximum(self.places, 0) % self.slots.shape[1]

    def padded(self, values: Float[Array, "slots width"]) -> Float[Array, "batch length width"]:
        """The padding holds other tokens' values, and must be masked."""
        return _move(values, self.slots.reshape(-1), self.places).reshape(*self.slots.shape, -1)

    def packed(self, values: Float[Array, "batch length width"]) -> Float[Array, "slots width"]:
        return _move(values.reshape(self.slots.size, -1), self.places, self.slots.reshape(-1))

    def firsts(self, values: Float[Array, "slots width"]) -> Float[Array, "batch width"]:
        return _take(values, self.slots[:, 0])


def _take(values: Shaped[Array, "sources width"], sources: Array) -> Shaped[Array, "targets width"]:
    return jnp.take(values, sources, axis=0, mode="clip")


@jax.custom_vjp
def _move(values: Array, sources: Array, targets: Array) -> Array:
    return _take(values, sources)


def _move_forward(values: Array, sources: Array, targets: Array) -> Any:
    return _take(values, sources), targets


def _move_backward(targets: Array, cotangent: Array) -> Any:
    # The inverse map is known, which spares JAX's own rule its slow scatter.
    return jnp.where(targets[:, None] >= 0, _take(cotangent, targets), 0), None, None


_move.defvjp(_move_forward, _move_backward)

"""Self-attention, with DeBERTa's relative terms where the encoder has them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig, RelativePositions
from docjax.encoders.dropout import RowKeys, branch, dropout
from docjax.encoders.layers import Dense, product
from docjax.encoders.layout import Layout

# Relative positions projected to "key" (content to position) and "query" (position to content).
# From the middle row, row r is for a token r places after the one whose content is multiplied.
Positions = dict[str, Float[Array, "heads offsets depth"]]


def table_rows(distances: np.ndarray, relative: RelativePositions) -> np.ndarray:
    """The table row for each distance, query minus key: exact when near, logarithmic when far."""
    if relative.buckets:
        near = relative.buckets // 2
        size = np.maximum(np.abs(distances), near).astype(np.float32)
        reach = np.log(size / near) / np.log(np.float32((relative.max_distance - 1) / near))
        far = np.sign(distances) * (np.ceil(reach * (near - 1)).astype(np.int64) + near)
        distances = np.where(np.abs(distances) <= near, distances, far)
    return np.clip(distances + relative.span, 0, 2 * relative.span - 1).astype(np.int32)


def _middle(table: Float[Array, "heads rows depth"], length: int) -> Float[Array, "heads offsets depth"]:
    centre = table.shape[1] // 2
    return table[:, centre - length : centre + length]


@jax.custom_vjp
def _skew(scores: Float[Array, "batch length offsets"]) -> Float[Array, "batch length length"]:
    """result[i, j] = scores[i, length + j - i], by reshaping where a gather would be slow."""
    batch, length, offsets = scores.shape
    shifted = scores.reshape(batch, -1)[:, length : length + length * (offsets - 1)]
    return shifted.reshape(batch, length, offsets - 1)[..., :length]


def _unskew(_: None, cotangent: Float[Array, "batch length length"]) -> tuple[Array]:
    """A reshape likewise. JAX's own rule pads twice within one loop, which costs more than attention's products."""
    batch, length, _size = cotangent.shape
    zeros = jnp.zeros_like(cotangent)
    padded = jnp.concatenate([zeros, cotangent], -1).reshape(batch, -1)
    shifted = jnp.concatenate([padded, zeros[:, 0]], -1)
    return (shifted.reshape(batch, length, -1)[..., : 2 * length],)


_skew.defvjp(lambda scores: (_skew(scores), None), _unskew)


class SelfAttention(nnx.Module):
    def __init__(self, config: EncoderConfig, compute: Compute) -> None:
        def projection() -> Dense:
            return Dense(config.width, config.width, compute.products)

        self.config, self.compute = config, compute
        self.query, self.key, self.value, self.output = (projection() for _ in range(4))
        if config.relative and not config.relative.shared_projections:
            if config.relative.content_to_position:
                self.position_key = projection()
            if config.relative.position_to_content:
                self.position_query = projection()

    def project_positions(self, table: Float[Array, "rows width"] | None, length: int) -> Positions:
        """For sequences up to `length`. It depends on the weights alone, so prediction does it once."""
        relative = self.config.relative
        if relative is None or table is None:
            return {}
        prefix, offsets = "" if relative.shared_projections else "position_", np.arange(-length, length)
        terms = (
            ("key", relative.content_to_position, -offsets),
            ("query", relative.position_to_content, offsets),
        )
        return {
            role: self._by_head(getattr(self, prefix + role)(table[table_rows(distances, relative)]))
            for role, used, distances in terms
            if used
        }

    def __call__(
        self,
        hidden: Float[Array, "slots width"],
        layout: Layout,
        positions: Positions,
        keys: RowKeys,
        first_only: bool,
    ) -> Float[Array, "queries width"]:
        """For every slot, or for each sequence's first token only."""
        config, dtype, mask = self.config, self.compute.attention, layout.mask

        def attend(head: Any) -> Array:
            index, query, key, value, tables = head
            scores = product("bqd,bkd->bqk", query, key, dtype) + self._relative_scores(query, key, tables)
            scores *= (query.shape[-1] * (1 + len(tables))) ** -0.5
            scores = jnp.where(mask[:, None], scores, jnp.finfo(jnp.float32).min)
            # A softmax that divides after the product, where there are fewer numbers.
            weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
            kept = dropout(weights, config.attention_dropout, branch(keys, index))
            return product("bqk,bkd->bqd", kept, value, dtype) / weights.sum(-1, keepdims=True)

        query = self.query(layout.firsts(hidden))[:, None] if first_only else layout.padded(self.query(hidden))
        projected = query, layout.padded(self.key(hidden)), layout.padded(self.value(hidden))
        tables = {role: _middle(table, mask.shape[1]) for role, table in positions.items()}
        heads = jnp.arange(config.heads), *map(self._by_head, projected), tables
        context = jax.lax.map(attend, heads) if self.compute.head_by_head else jax.vmap(attend)(heads)
        context = jnp.moveaxis(context, 0, -2).reshape(query.shape)
        return self.output(context[:, 0] if first_only else layout.packed(context))

    def _by_head(self, values: Float[Array, "*rows width"]) -> Float[Array, "heads *rows depth"]:
        heads = values.astype(self.compute.attention).reshape(*values.shape[:-1], self.config.heads, -1)
        return jnp.moveaxis(heads, -2, 0)

    def _relative_scores(self, query: Array, key: Array, tables: dict[str, Array]) -> Array | float:
        dtype, length, first_only = self.compute.attention, key.shape[1], query.shape[1] == 1
        scores: Array | float = 0.0
        if "key" in tables:
            term = product("bqd,rd->bqr", query, tables["key"], dtype)
            scores += term[..., length:] if first_only else _skew(term)
        if "query" in tables and first_only:
            scores += product("bkd,kd->bk", key, tables["query"][length:0:-1], dtype)[:, None]
        elif "query" in tables:
            scores += _skew(product("bkd,rd->bkr", key, tables["query"], dtype)).swapaxes(1, 2)
        return scores

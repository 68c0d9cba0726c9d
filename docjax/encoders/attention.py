"""Self-attention, with DeBERTa's relative terms where the encoder has them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig, RelativePositions
from docjax.encoders.dropout import RowKeys, branch, dropout
from docjax.encoders.layers import Dense, product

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


def _skew(scores: Float[Array, "batch length offsets"]) -> Float[Array, "batch length length"]:
    """result[i, j] = scores[i, length + j - i], by reshaping where a gather would be slow."""
    batch, length, offsets = scores.shape
    shifted = scores.reshape(batch, -1)[:, length : length + length * (offsets - 1)]
    return shifted.reshape(batch, length, offsets - 1)[..., :length]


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
        attending: Float[Array, "batch queries width"],
        hidden: Float[Array, "batch length width"],
        mask: Bool[Array, "batch length"],
        positions: Positions,
        keys: RowKeys,
    ) -> Float[Array, "batch queries width"]:
        """`attending` is all of `hidden`, or its first token."""
        config, dtype = self.config, self.compute.attention

        def attend(head: Any) -> Array:
            index, query, key, value, tables = head
            scores = product("bqd,bkd->bqk", query, key, dtype) + self._relative_scores(query, key, tables)
            scores *= (query.shape[-1] * (1 + len(tables))) ** -0.5
            scores = jnp.where(mask[:, None], scores, jnp.finfo(jnp.float32).min)
            # A softmax that divides after the product, where there are fewer numbers.
            weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
            kept = dropout(weights, config.attention_dropout, branch(keys, index))
            return product("bqk,bkd->bqd", kept, value, dtype) / weights.sum(-1, keepdims=True)

        projected = self.query(attending), self.key(hidden), self.value(hidden)
        tables = {role: _middle(table, hidden.shape[1]) for role, table in positions.items()}
        heads = jnp.arange(config.heads), *map(self._by_head, projected), tables
        context = jax.lax.map(attend, heads) if self.compute.head_by_head else jax.vmap(attend)(heads)
        return self.output(jnp.moveaxis(context, 0, -2).reshape(attending.shape))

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

"""Self-attention, with DeBERTa's relative terms where the encoder has them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig, RelativePositions
from docjax.encoders.layers import Dense, RowKeys, branch, dropout, product

# Relative positions projected to "key" (content to position) and "query" (position to content).
Positions = dict[str, Float[Array, "heads rows depth"]]


def table_rows(distances: np.ndarray, relative: RelativePositions) -> np.ndarray:
    """The table row for each distance, query minus key: exact when near, logarithmic when far."""
    if relative.buckets:
        near = relative.buckets // 2
        size = np.maximum(np.abs(distances), near).astype(np.float32)
        reach = np.log(size / near) / np.log(np.float32((relative.max_distance - 1) / near))
        far = np.sign(distances) * (np.ceil(reach * (near - 1)).astype(np.int64) + near)
        distances = np.where(np.abs(distances) <= near, distances, far)
    return np.clip(distances + relative.span, 0, 2 * relative.span - 1).astype(np.int32)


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

    def project_positions(self, table: Float[Array, "rows width"] | None) -> Positions:
        """Depends on the weights alone, so prediction does it once."""
        relative = self.config.relative
        if relative is None or table is None:
            return {}
        wanted = {"key": relative.content_to_position, "query": relative.position_to_content}
        prefix = "" if relative.shared_projections else "position_"
        return {role: self._by_head(getattr(self, prefix + role)(table)) for role in wanted if wanted[role]}

    def __call__(
        self,
        attending: Float[Array, "batch queries width"],
        hidden: Float[Array, "batch length width"],
        mask: Bool[Array, "batch length"],
        positions: Positions,
        keys: RowKeys,
    ) -> Float[Array, "batch queries width"]:
        """`attending` is all of `hidden`, or its first token."""
        config, dtype = self.config, self.compute.products

        def attend(head: Any) -> Array:
            index, query, key, value, tables = head
            scores = product("bqd,bkd->bqk", query, key, dtype) + self._relative_scores(query, key, tables)
            scores *= (query.shape[-1] * (1 + len(tables))) ** -0.5
            weights = jax.nn.softmax(jnp.where(mask[:, None], scores, jnp.finfo(jnp.float32).min))
            weights = dropout(weights, config.attention_dropout, branch(keys, index))
            return product("bqk,bkd->bqd", weights, value, dtype).astype(dtype)

        projected = self.query(attending), self.key(hidden), self.value(hidden)
        heads = jnp.arange(config.heads), *map(self._by_head, projected), positions
        context = jax.lax.map(attend, heads) if self.compute.head_by_head else jax.vmap(attend)(heads)
        return self.output(jnp.moveaxis(context, 0, -2).reshape(attending.shape))

    def _by_head(self, values: Float[Array, "*rows width"]) -> Float[Array, "heads *rows depth"]:
        heads = values.astype(self.compute.products).reshape(*values.shape[:-1], self.config.heads, -1)
        return jnp.moveaxis(heads, -2, 0)

    def _relative_scores(self, query: Array, key: Array, tables: dict[str, Array]) -> Array | float:
        relative, dtype, length = self.config.relative, self.compute.products, key.shape[1]
        if relative is None:
            return 0.0
        first_only = query.shape[1] == 1
        offsets = np.arange(length) if first_only else np.arange(-length, length)
        scores: Array | float = 0.0
        if "key" in tables:
            term = product("bqd,rd->bqr", query, tables["key"][table_rows(-offsets, relative)], dtype)
            scores += term if first_only else _skew(term)
        if "query" in tables and first_only:
            rows = tables["query"][table_rows(-offsets, relative)]
            scores += product("bkd,kd->bk", key, rows, dtype)[:, None]
        elif "query" in tables:
            term = product("bkd,rd->bkr", key, tables["query"][table_rows(offsets, relative)], dtype)
            scores += _skew(term).swapaxes(1, 2)
        return scores

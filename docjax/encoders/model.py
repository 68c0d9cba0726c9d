"""The encoder stack and its classification head. One definition serves every family and device."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float

from docjax.devices import Compute
from docjax.encoders.attention import Positions, SelfAttention
from docjax.encoders.batching import TokenBatch
from docjax.encoders.config import EncoderConfig
from docjax.encoders.dropout import RowKeys, branch, dropout, token_keys
from docjax.encoders.layers import Dense, Norm, activation, product
from docjax.encoders.layout import Layout
from docjax.parameters import placeholder

TOKENS = "tokens"  # The pooling that pools nothing.


class Embeddings(nnx.Module):
    def __init__(self, config: EncoderConfig) -> None:
        self.config = config
        self.words = placeholder(config.vocabulary, config.width)
        if config.absolute_positions:
            self.positions = placeholder(config.positions, config.width)
        if config.token_types:
            self.types = placeholder(config.token_types, config.width)
        self.norm = Norm(config.width, config.epsilon)

    def __call__(self, tokens: TokenBatch, keys: RowKeys = None) -> Float[Array, "slots width"]:
        config, layout, length = self.config, tokens.layout, tokens.layout.slots.shape[1]
        if length > config.max_length:  # JAX would clamp the position instead of raising.
            raise ValueError(f"received {length} tokens, and this encoder reads at most {config.max_length}")

        def look_up(table: nnx.Param, rows: Array) -> Array:
            return jnp.take(table.get_value(), rows, axis=0).astype(jnp.float32)

        hidden = look_up(self.words, tokens.ids)
        if config.absolute_positions:
            hidden += look_up(self.positions, config.first_position + layout.positions)
        if config.token_types:
            hidden += look_up(self.types, jnp.minimum(tokens.types, config.token_types - 1))
        return dropout(self.norm(hidden), config.dropout, token_keys(keys, layout))


class RelativeTable(nnx.Module):
    def __init__(self, config: EncoderConfig) -> None:
        assert config.relative
        self.table = placeholder(2 * config.relative.span, config.width)
        self.norm = Norm(config.width, config.epsilon) if config.relative.normalised else None

    def __call__(self) -> Float[Array, "rows width"]:
        table = jnp.asarray(self.table.get_value(), jnp.float32)
        return self.norm(table) if self.norm else table


class Convolution(nnx.Module):
    """DeBERTa-v2 adds a convolution of the embeddings to its first layer's output."""

    def __init__(self, config: EncoderConfig, compute: Compute) -> None:
        self.config, self.products = config, compute.products
        self.kernel = placeholder(config.width, config.width, config.convolution_size)
        self.bias = placeholder(config.width)
        self.norm = Norm(config.width, config.epsilon)
        self.activation = activation(config.convolution_activation)

    def __call__(self, output: Array, embedded: Array, layout: Layout, keys: RowKeys, first_only: bool) -> Array:
        size, queries = self.config.convolution_size, 1 if first_only else layout.slots.shape[1]
        rows = jnp.where(layout.mask[..., None], layout.padded(embedded), 0)
        rows = jnp.pad(rows, ((0, 0), (size // 2, size // 2), (0, 0)))
        taps = jnp.stack([rows[:, tap : tap + queries] for tap in range(size)], -1)
        mixed = product("bqwt,owt->bqo", taps, self.kernel.get_value(), self.products)
        mixed = (mixed[:, 0] if first_only else layout.packed(mixed)) + self.bias.get_value()[None]
        return self.norm(output + self.activation(dropout(mixed, self.config.dropout, keys)))


class Layer(nnx.Module):
    def __init__(self, config: EncoderConfig, compute: Compute, *, first: bool) -> None:
        self.dropout = config.dropout
        self.attention = SelfAttention(config, compute)
        self.attention_norm = Norm(config.width, config.epsilon)
        self.expand = Dense(config.width, config.feed_forward, compute.products)
        self.activation = activation(config.activation)
        self.contract = Dense(config.feed_forward, config.width, compute.products)
        self.output_norm = Norm(config.width, config.epsilon)
        self.convolution = Convolution(config, compute) if first and config.convolution_size else None

    def __call__(
        self,
        hidden: Float[Array, "slots width"],
        layout: Layout,
        positions: Positions,
        keys: RowKeys = None,
        pooling: str = TOKENS,
    ) -> Float[Array, "outputs width"]:
        """A vector for each slot, or pooled for each sequence. Under `cls`, no other token's output is computed."""
        first_only = pooling == "cls"
        output, own = (layout.firsts(hidden), keys) if first_only else (hidden, token_keys(keys, layout))
        attended = self.attention(hidden, layout, positions, branch(keys, 0), first_only)
        output = self.attention_norm(output + dropout(attended, self.dropout, branch(own, 1)))
        transformed = self.contract(self.activation(self.expand(output)))
        output = self.output_norm(output + dropout(transformed, self.dropout, branch(own, 2)))
        if self.convolution:
            output = self.convolution(output, hidden, layout, branch(own, 3), first_only)
        if pooling != "mean":
            return output
        weights = layout.mask[..., None].astype(jnp.float32)
        return (layout.padded(output) * weights).sum(1) / jnp.maximum(weights.sum(1), 1)


class Encoder(nnx.Module):
    """Token sequences to the first token's vector (`cls`), the `mean` of all, or one for each slot (`tokens`)."""

    def __init__(self, config: EncoderConfig, compute: Compute, pooling: str = "cls") -> None:
        self.config, self.pooling = config, pooling
        self.embeddings = Embeddings(config)
        self.relative = RelativeTable(config) if config.relative else None
        self.layers = nnx.List([Layer(config, compute, first=index == 0) for index in range(config.layers)])

    def __call__(
        self, tokens: TokenBatch, keys: RowKeys = None, *, rematerialise: bool = False
    ) -> Float[Array, "outputs width"]:
        hidden, layout = self.embeddings(tokens, branch(keys, len(self.layers))), tokens.layout
        table = self.relative() if self.relative else None
        for index, layer in enumerate(self.layers):

            def apply(hidden: Array, layer: Layer = layer, index: int = index) -> Any:
                positions = layer.attention.project_positions(table, layout.slots.shape[1])
                pooling = self.pooling if layer is self.layers[-1] else TOKENS
                return layer(hidden, layout, positions, branch(keys, index), pooling)

            hidden = (jax.checkpoint(apply) if rematerialise else apply)(hidden)
        return hidden


class Head(nnx.Module):
    """A perceptron with one hidden layer. It is small, so it always multiplies in float32."""

    def __init__(self, inputs: int, config: EncoderConfig, outputs: int) -> None:
        self.dropout = config.dropout
        self.hidden = Dense(inputs, config.width)
        self.activation = activation(config.head_activation)
        self.output = Dense(config.width, outputs)

    def __call__(self, vectors: Float[Array, "batch width"], keys: RowKeys = None) -> Float[Array, "batch outputs"]:
        return self.output(dropout(self.activation(self.hidden(vectors)), self.dropout, keys))


class Classifier(nnx.Module):
    def __init__(self, config: EncoderConfig, compute: Compute, labels: int) -> None:
        self.encoder = Encoder(config, compute)
        self.head = Head(config.width, config, labels)

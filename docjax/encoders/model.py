"""The encoder stack and its classification head. One definition serves every family and device."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from docjax.devices import Compute
from docjax.encoders.attention import Positions, SelfAttention
from docjax.encoders.batching import TokenBatch
from docjax.encoders.config import EncoderConfig
from docjax.encoders.dropout import RowKeys, branch, dropout
from docjax.encoders.layers import Dense, Norm, activation, product
from docjax.parameters import placeholder


class Embeddings(nnx.Module):
    def __init__(self, config: EncoderConfig) -> None:
        self.config = config
        self.words = placeholder(config.vocabulary, config.width)
        if config.absolute_positions:
            self.positions = placeholder(config.positions, config.width)
        if config.token_types:
            self.types = placeholder(config.token_types, config.width)
        self.norm = Norm(config.width, config.epsilon)

    def __call__(
        self, tokens: TokenBatch, keys: RowKeys = None
    ) -> tuple[Float[Array, "batch length width"], Bool[Array, "batch length"]]:
        config, length = self.config, tokens.ids.shape[1]
        if length > config.max_length:  # JAX would clamp the position instead of raising.
            raise ValueError(f"received {length} tokens, and this encoder reads at most {config.max_length}")
        places = jnp.arange(length)[None]
        hidden = jnp.take(self.words.get_value(), tokens.ids, axis=0).astype(jnp.float32)
        if config.absolute_positions:
            first = config.first_position
            hidden += self.positions.get_value()[None, first : first + length].astype(jnp.float32)
        if config.token_types:
            types = jnp.where(places >= tokens.second_start[:, None], min(1, config.token_types - 1), 0)
            hidden += jnp.take(self.types.get_value(), types, axis=0).astype(jnp.float32)
        return dropout(self.norm(hidden), config.dropout, keys), places < tokens.lengths[:, None]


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

    def __call__(self, output: Array, embedded: Array, mask: Array, keys: RowKeys) -> Array:
        size, queries = self.config.convolution_size, output.shape[1]
        padded = jnp.pad(jnp.where(mask[..., None], embedded, 0), ((0, 0), (size // 2, size // 2), (0, 0)))
        taps = jnp.stack([padded[:, tap : tap + queries] for tap in range(size)], -1)
        mixed = product("bqwt,owt->bqo", taps, self.kernel.get_value(), self.products)
        mixed = dropout(mixed + self.bias.get_value()[None, None], self.config.dropout, keys)
        return self.norm(output + self.activation(mixed))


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
        hidden: Float[Array, "batch length width"],
        mask: Bool[Array, "batch length"],
        positions: Positions,
        keys: RowKeys = None,
        first_only: bool = False,
    ) -> Float[Array, "batch queries width"]:
        output = hidden[:, :1] if first_only else hidden
        attended = self.attention(output, hidden, mask, positions, branch(keys, 0))
        output = self.attention_norm(output + dropout(attended, self.dropout, branch(keys, 1)))
        transformed = self.contract(self.activation(self.expand(output)))
        output = self.output_norm(output + dropout(transformed, self.dropout, branch(keys, 2)))
        return self.convolution(output, hidden, mask, branch(keys, 3)) if self.convolution else output

    def pooled(self, hidden: Array, mask: Array, positions: Positions, keys: RowKeys, pooling: str) -> Array:
        """As the last layer: one vector a sequence. Under `cls`, no other token's output is computed."""
        if pooling == "cls":
            return self(hidden, mask, positions, keys, first_only=True)[:, 0]
        weights = mask[..., None].astype(jnp.float32)
        return (self(hidden, mask, positions, keys) * weights).sum(1) / jnp.maximum(weights.sum(1), 1)


class Encoder(nnx.Module):
    """Token sequences to one vector each: the first token's (`cls`) or the `mean` of all."""

    def __init__(self, config: EncoderConfig, compute: Compute, pooling: str = "cls") -> None:
        self.config, self.pooling = config, pooling
        self.embeddings = Embeddings(config)
        self.relative = RelativeTable(config) if config.relative else None
        self.layers = nnx.List([Layer(config, compute, first=index == 0) for index in range(config.layers)])

    def __call__(
        self, tokens: TokenBatch, keys: RowKeys = None, *, rematerialise: bool = False
    ) -> Float[Array, "batch width"]:
        hidden, mask = self.embeddings(tokens, branch(keys, len(self.layers)))
        table = self.relative() if self.relative else None
        for index, layer in enumerate(self.layers):

            def apply(hidden: Array, layer: Layer = layer, index: int = index) -> Any:
                positions = layer.attention.project_positions(table, hidden.shape[1])
                inputs = hidden, mask, positions, branch(keys, index)
                return layer.pooled(*inputs, self.pooling) if layer is self.layers[-1] else layer(*inputs)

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

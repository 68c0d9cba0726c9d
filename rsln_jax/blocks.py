"""The attention blocks of section 4.3.1 and 4.3.2. Rows are sequences, and masks say what may be attended to."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float

from docjax.encoders.layers import Dense, Norm, activation
from docjax.parameters import placeholder
from rsln_jax.architecture import Architecture
from rsln_jax.lanes import Text

States = Float[Array, "batch length width"]
Visible = Bool[Array, "#batch #queries keys"]
_EPSILON = 1e-5
gelu = activation("gelu")


class Residual(nnx.Module):
    """RN, which is also a transformer layer's feed-forward half."""

    def __init__(self, sizes: Architecture, products: str) -> None:
        self.expand = Dense(sizes.width, sizes.feed_forward, products)
        self.output = Dense(sizes.feed_forward, sizes.width, products)
        self.norm = Norm(sizes.width, _EPSILON)

    def __call__(self, states: States) -> States:
        return self.norm(states + self.output(gelu(self.expand(states))))


class Gate(nnx.Module):
    def __init__(self, sizes: Architecture, products: str) -> None:
        self.of_input = Dense(sizes.width, sizes.width, products)
        self.of_update = Dense(sizes.width, sizes.width, products)

    def __call__(self, states: States, update: States) -> States:
        gate = jax.nn.sigmoid(jnp.tanh(self.of_input(states)) + jnp.tanh(self.of_update(update)))
        return gate * update + (1 - gate) * states


class Attention(nnx.Module):
    """A transformer layer. It is SA on its own states, and one side of CA on another's; gated, GSA or GCA."""

    def __init__(self, sizes: Architecture, products: str, *, gated: bool = False, across: bool = False) -> None:
        self.heads = sizes.heads
        self.query, self.key, self.value, self.output = (Dense(sizes.width, sizes.width, products) for _ in range(4))
        self.nothing = placeholder(sizes.width) if across else None
        self.norm = Norm(sizes.width, _EPSILON)
        self.feed_forward = Residual(sizes, products)
        self.gate = Gate(sizes, products) if gated and "gate" not in sizes.removed else None

    def __call__(self, states: States, other: Float[Array, "batch keys width"], visible: Visible) -> States:
        query, key, value = self.query(states), self.key(other), self.value(other)
        bias = jnp.where(visible, 0.0, jnp.finfo(jnp.float32).min)
        if self.nothing is not None:
            # A word with no like in the other text attends to this slot, which makes "unmatched" a plain feature.
            # Equal words start with a score near the root of a head's width, and unrelated ones near 0.
            slot = jnp.broadcast_to(self.nothing.get_value(), value[:, :1].shape)
            key, value = jnp.concatenate([jnp.zeros_like(slot), key], 1), jnp.concatenate([slot, value], 1)
            bias = jnp.pad(bias, ((0, 0), (0, 0), (1, 0)), constant_values=0.6 * (key.shape[-1] / self.heads) ** 0.5)
        query, key, value = (array.reshape(*array.shape[:2], self.heads, -1) for array in (query, key, value))
        attended = jax.nn.dot_product_attention(query, key, value, bias[:, None]).reshape(states.shape)
        update = self.feed_forward(self.norm(states + self.output(attended)))
        return self.gate(states, update) if self.gate else update


class SelfEncoder(nnx.Module):
    """RN(GSA(SA(.))): all of ISEnc, the top of FSEnc, and each layer of IDEnc."""

    def __init__(self, sizes: Architecture, products: str) -> None:
        self.plain, self.gated = Attention(sizes, products), Attention(sizes, products, gated=True)
        self.residual = Residual(sizes, products)

    def __call__(self, states: States, visible: Visible) -> States:
        states = self.plain(states, states, visible)
        return self.residual(self.gated(states, states, visible))


class CoEncoder(nnx.Module):
    """RN of the sentence's side of GCA(CA(sentence, context)): EVEnc and TCEnc. GCA's other side is never read."""

    def __init__(self, sizes: Architecture, products: str) -> None:
        self.sentence_side, self.context_side = (Attention(sizes, products, across=True) for _ in range(2))
        self.gated = Attention(sizes, products, gated=True, across=True)
        self.residual = Residual(sizes, products)

    def __call__(self, sentence: Text, context: Text) -> States:
        informed = self.sentence_side(sentence.states, context.states, sentence.sees(context))
        answered = self.context_side(context.states, sentence.states, context.sees(sentence))
        return self.residual(self.gated(informed, answered, sentence.sees(context)))


class Pool(nnx.Module):
    """VA: vanilla attention pooling. An empty mask gives zeros."""

    def __init__(self, sizes: Architecture) -> None:
        self.probe = placeholder(sizes.width)

    def __call__(
        self, states: States, mask: Bool[Array, "rows length"], prior: Array | float = 0.0
    ) -> tuple[Array, Array]:
        """A vector and its weights for each row of `mask`. One row of `states` may serve them all."""
        scores = jnp.einsum("bkw,w->bk", jnp.tanh(states), self.probe.get_value()) + prior
        weights = jnp.where(mask, jax.nn.softmax(jnp.where(mask, scores, jnp.finfo(jnp.float32).min)), 0)
        return (weights[..., None] * states).sum(1), weights

"""The input layer, the sentence encoding layer (SEL) and the document encoding layer (DEL): sections 4.2 to 4.4."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from docjax.encoders.dropout import RowKeys, dropout
from docjax.encoders.layers import Dense
from docjax.parameters import placeholder
from rsln_jax.architecture import Architecture
from rsln_jax.batching import Pack
from rsln_jax.blocks import CoEncoder, Pool, SelfEncoder
from rsln_jax.lanes import Lanes


class Masks(NamedTuple):
    tokens: Bool[Array, "rows length"]
    events: Bool[Array, "documents event"]
    members: Bool[Array, "documents rows"]  # Which rows each document has.

    @classmethod
    def of(cls, pack: Pack) -> "Masks":
        def within(lengths: Array, size: int) -> Array:
            return jnp.arange(size)[None] < lengths[:, None]

        members = jnp.arange(len(pack.events))[:, None] == pack.owners[None]
        return cls(within(pack.lengths, pack.ids.shape[1]), within(pack.event_lengths, pack.events.shape[1]), members)


class Input(nnx.Module):
    def __init__(self, sizes: Architecture, table: tuple[int, int], products: str) -> None:
        self.dropout = sizes.dropout
        self.words = placeholder(*table)
        self.projection = Dense(table[1], sizes.width, products) if table[1] != sizes.width else None

    def __call__(self, ids: Int[Array, "rows length"], keys: RowKeys) -> Float[Array, "rows length width"]:
        words = dropout(jnp.take(self.words.get_value(), ids, axis=0), self.dropout, keys)
        words = self.projection(words) if self.projection else words
        return words + _sinusoids(*words.shape[1:])[None]


def _sinusoids(length: int, width: int) -> np.ndarray:
    angles = np.arange(length)[:, None] * 1e-4 ** (np.arange(0, width, 2) / width)
    # A tenth of a word's size, so that what a word is counts for more than where it stands.
    return 0.1 * np.concatenate([np.sin(angles), np.cos(angles)], 1, dtype=np.float32)


class SentenceEncoder(nnx.Module):
    def __init__(self, sizes: Architecture, products: str) -> None:
        self.isenc = None if "isenc" in sizes.removed else SelfEncoder(sizes, products)
        self.evenc = None if "evenc" in sizes.removed else CoEncoder(sizes, products)
        self.tcenc = None if "tcenc" in sizes.removed else CoEncoder(sizes, products)
        views = 1 + bool(self.evenc) + bool(self.tcenc)
        self.views = nnx.List([Dense(sizes.width, sizes.width, products) for _ in range(views)])
        self.join = Dense(views * sizes.width, sizes.width, products)
        self.fsenc = None if "fsenc" in sizes.removed else SelfEncoder(sizes, products)

    def __call__(self, tokens: Array, events: Array, pack: Pack, masks: Masks) -> tuple[Array, Array]:
        """The tokens' states after FSEnc, and the events' after ISEnc."""
        text = (lanes := Lanes(pack)).fold(tokens)
        if self.isenc:
            text = text._replace(states=self.isenc(text.states, text.sees(text)))
            events = self.isenc(events, masks.events[:, None])
        views = [text.states]
        if self.evenc:
            views.append(self.evenc(text, lanes.beside(events, masks.events)))
        if self.tcenc:
            informed = self.tcenc(text, lanes.beside(lanes.unfold(text.states)[pack.topics], masks.tokens[pack.topics]))
            in_topic = pack.topics[pack.owners[text.rows]] == text.rows
            views.append(jnp.where(in_topic[..., None], text.states, informed))
        fused = self.join(jnp.concatenate([linear(view) for linear, view in zip(self.views, views, strict=True)], -1))
        return lanes.unfold(self.fsenc(fused, text.sees(text)) if self.fsenc else fused), events


class DocumentEncoder(nnx.Module):
    """Pools each sentence's kept tokens, and then runs IDEnc over each document's kept sentences."""

    def __init__(self, sizes: Architecture, products: str) -> None:
        self.pool = Pool(sizes)
        layers = 0 if "idenc" in sizes.removed else sizes.document_layers
        self.idenc = nnx.List([SelfEncoder(sizes, products) for _ in range(layers)])

    def __call__(self, sentences: Float[Array, "rows width"], owners: Array, kept: Array) -> Float[Array, "rows width"]:
        # A dropped sentence still sees itself, so that its row is never empty.
        visible = ((owners[:, None] == owners[None]) & kept[None]) | jnp.eye(len(owners), dtype=bool)
        states = sentences[None]
        for layer in self.idenc:
            states = layer(states, visible[None])
        return states[0]

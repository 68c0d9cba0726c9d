"""CNet, and the policy networks that choose what it reads (sections 4.5 to 4.7)."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig
from docjax.encoders.dropout import RowKeys
from docjax.encoders.layers import Dense, Norm
from docjax.encoders.model import Encoder
from docjax.parameters import Parameters, initialise
from rsln_jax.architecture import PRETRAINED, SENTENCES, SPAN, Architecture
from rsln_jax.batching import Pack
from rsln_jax.blocks import Pool, gelu
from rsln_jax.encoders import DocumentEncoder, Input, Masks, SentenceEncoder
from rsln_jax.results import LABELS

_KEEP_LOGIT = 1.0  # An untrained policy keeps everything in prediction, and three in four when sampling.
_DEPTH_IN_FRONT = 200  # Of a sentence in front of the topic sentence.


class Encoded(NamedTuple):
    pack: Pack
    masks: Masks
    tokens: Float[Array, "rows length width"]  # By CNet's SEL.
    events: Float[Array, "documents event width"]
    own: dict[str, Array]  # The tokens by each policy's own SEL.
    depths: Int[Array, "rows"]  # How far each sentence is from where the document starts to speak of the event.
    context: Float[Array, "rows width"] | float = 0.0  # What a pretrained encoder made of the sentence's window.


class Verdict(NamedTuple):
    log_probabilities: Float[Array, "documents labels"]
    row_weights: Float[Array, "rows"]
    token_weights: Float[Array, "rows length"]


class CNet(nnx.Module):
    def __init__(self, sizes: Architecture, products: str) -> None:
        self.sentences = None if sizes.variant == PRETRAINED else SentenceEncoder(sizes, products)
        self.document = DocumentEncoder(sizes, products)
        self.pool = Pool(sizes)
        self.lead = sizes.lead
        self.classify = Dense(sizes.width, len(LABELS))

    def __call__(self, encoded: Encoded, rows: Bool[Array, "rows"], tokens: Bool[Array, "rows length"]) -> Verdict:
        """From the kept rows and tokens alone."""
        vectors, token_weights = self.document.pool(encoded.tokens, tokens)
        states = self.document(vectors + encoded.context, encoded.pack.owners, rows)
        documents, weights = self.pool(states[None], encoded.masks.members & rows[None], self.prior(encoded)[None])
        return Verdict(jax.nn.log_softmax(self.classify(documents)), weights.sum(0), token_weights)

    def prior(self, encoded: Encoded) -> Float[Array, "rows"]:
        return -self.lead * jnp.log1p(encoded.depths)

    def by_sentence(self, encoded: Encoded, tokens: Bool[Array, "rows length"]) -> Float[Array, "rows labels"]:
        """The same softmax on each sentence's own vector, which the rewards use."""
        return jax.nn.log_softmax(self.classify(self.document.pool(encoded.tokens, tokens)[0]))


class Policy(nnx.Module):
    """SPNet, TPNet, or the span policy. What it takes from CNet, it cannot change."""

    def __init__(self, sizes: Architecture, products: str, unit: str) -> None:
        collapsed = sizes.variant in ("cpnet", PRETRAINED)
        self.sentences = None if collapsed else SentenceEncoder(sizes, products)
        if unit == SENTENCES:
            self.event_pool = Pool(sizes)
            self.document = None if collapsed else DocumentEncoder(sizes, products)
        inputs = sizes.width * (1 + (unit == SENTENCES) + (not collapsed))
        widths = [inputs] + [sizes.width] * sizes.policy_layers
        self.hidden = nnx.List([Dense(size, sizes.width, products) for size in widths[:-1]])
        self.action = Dense(widths[-1], 2 if unit == SPAN else 1)

    def on_tokens(self, encoded: Encoded, unit: str) -> Float[Array, "rows length actions"]:
        return self._logits([jax.lax.stop_gradient(encoded.tokens), *([encoded.own[unit]] if self.sentences else [])])

    def on_sentences(self, encoded: Encoded, cnet: CNet, tokens: Bool[Array, "rows length"]) -> Float[Array, "rows"]:
        def read(document: DocumentEncoder, states: Array) -> Array:
            return document(document.pool(states, tokens)[0] + encoded.context, owners, owners >= 0)

        owners = encoded.pack.owners
        events = self.event_pool(jax.lax.stop_gradient(encoded.events), encoded.masks.events)[0]
        parts = [events[owners], jax.lax.stop_gradient(read(cnet.document, encoded.tokens))]
        logits = self._logits(parts + ([read(self.document, encoded.own[SENTENCES])] if self.document else []))[:, 0]
        return logits if cnet.sentences else logits + _KEEP_LOGIT + cnet.prior(encoded)

    def _logits(self, parts: list[Array]) -> Array:
        states = jnp.tanh(jnp.concatenate(parts, -1))
        for layer in self.hidden:
            states = gelu(layer(states))
        return self.action(states)


class Network(nnx.Module):
    def __init__(self, sizes: Architecture, products: str) -> None:
        self.selections, self.most_kept, self.cnet = sizes.selections, sizes.most_kept, CNet(sizes, products)
        self.policies = nnx.Dict({unit: Policy(sizes, products, unit) for unit in sizes.selections})


class PaperNetwork(Network):
    """Its SELs start from word vectors."""

    def __init__(self, sizes: Architecture, table: tuple[int, int], products: str = "float32") -> None:
        super().__init__(sizes, products)
        self.input = Input(sizes, table, products)

    def encode(
        self,
        pack: Pack,
        keys: tuple[RowKeys, RowKeys] = (None, None),
        *,
        for_policies: bool = True,
        rematerialise: bool = False,
    ) -> Encoded:
        def read(job: Any) -> tuple[Array, Array]:
            return job[0](*job[1], pack, masks)

        masks, inputs = Masks.of(pack), (self.input(pack.ids, keys[0]), self.input(pack.events, keys[1]))
        units = [unit for unit in self.selections if for_policies and self.policies[unit].sentences]
        # The SELs have one shape, so they compile as one. Batched products would be slower than this loop.
        jobs: list[Any] = [(self.cnet.sentences, inputs)]
        jobs += [(self.policies[unit].sentences, jax.lax.stop_gradient(inputs)) for unit in units]
        stacked = jax.tree.map(lambda *arrays: jnp.stack(arrays), *jobs)
        tokens, events = jax.lax.map(jax.checkpoint(read) if rematerialise else read, stacked)
        return Encoded(pack, masks, tokens[0], events[0], dict(zip(units, tokens[1:], strict=True)), pack.numbers)


class PretrainedNetwork(Network):
    """One pretrained encoder, reading the text beside the event, stands in for all three SELs."""

    def __init__(self, sizes: Architecture, config: EncoderConfig, compute: Compute) -> None:
        super().__init__(sizes, "float32")
        self.encoder = Encoder(config, compute, "tokens")
        self.projection = Dense(config.width, 2 * sizes.width)  # As a token, and as its window's [CLS].
        self.token_norm, self.context_norm = (Norm(sizes.width, config.epsilon) for _ in range(2))

    def encode(self, pack: Pack, projected: Float[Array, "slots projections"]) -> Encoded:
        """The ids of `pack` are slots, and each row opens with that of its window's [CLS]."""
        as_token, as_context = jnp.split(projected, 2, axis=1)
        context, states = self.context_norm(as_context[pack.ids[:, 0]]), self.token_norm(as_token)
        pack = pack._replace(ids=pack.ids[:, 1:], lengths=jnp.maximum(pack.lengths - 1, 0))
        depths = pack.numbers - pack.numbers[pack.topics[pack.owners]]
        depths = jnp.where(depths < 0, _DEPTH_IN_FRONT, depths)
        return Encoded(pack, Masks.of(pack), states[pack.ids], states[pack.events], {}, depths, context)


def initial_parameters(placeholders: Parameters, seed: int) -> Parameters:
    """Every block starts close to the identity, which lets this deep a stack learn from little data."""
    parameters = initialise(placeholders, seed, deviation=1.0)
    for name, array in parameters.items():
        if name.endswith(("kernel", "probe")):
            quiet = name.endswith(("output/kernel", "classify/kernel", "probe"))
            array *= np.float32((0.2 if quiet else 1) * array.shape[-1] ** -0.5)
    for name, array in parameters.items():
        if name.endswith("/key/kernel"):  # Equal words then attend to each other from the first step.
            array[...] = parameters[name.replace("/key/", "/query/")]
        elif name.endswith("/nothing"):  # Loud enough to be heard through the quiet output projection.
            array *= 3
        elif "/action/" in name:
            array[...] = _KEEP_LOGIT if name.endswith("bias") else 0
    return parameters

"""Algorithm 1: CNet's cross-entropy, and after the warm start each policy's REINFORCE term as well."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from docjax.devices import Compute
from docjax.encoders.batching import TokenBatch
from docjax.encoders.dropout import row_keys
from docjax.encoders.tuning import attach_lora
from docjax.parameters import Parameters
from docjax.training.task import Sums
from rsln_jax import rewards
from rsln_jax.architecture import SENTENCES, TOKENS
from rsln_jax.batching import Example, Pack, Seat, pack
from rsln_jax.network import Encoded, Network
from rsln_jax.policies import Noise, draw_noise
from rsln_jax.predictor import pack_tokens
from rsln_jax.selection import Selection, select
from rsln_jax.storage import Model
from rsln_jax.training.generation import UNKNOWN
from rsln_jax.training.settings import RUNNING_MEAN, Settings
from rsln_jax.windows import cut, training_batches


class Targets(NamedTuple):
    """One entry a document."""

    names: Any  # The example's number.
    labels: Any
    weights: Any  # In the cross-entropy.
    related: Any  # [documents, 2]: sentences outside this range are about something else.
    cues: Any  # [documents, cues, 2]: as in a Lesson; -1 in padding.


class WarmBatch(NamedTuple):
    pack: Pack
    targets: Targets
    windows: tuple[TokenBatch, Any] | None = None  # For a pretrained encoder, with the names of their dropout keys.


class ReinforceBatch(WarmBatch):
    """The same arrays. The type tells the phases apart when the step is compiled."""


class Actions(NamedTuple):
    """One policy's actions, for one sample or stacked for all."""

    log_probabilities: Any
    rewards: Any
    weights: Any  # In the objective; 0 for padding, and for what the policy was not asked about.
    kept: Any  # The sum over documents of the share that it kept.


def of_label(log_probabilities: jax.Array, labels: jax.Array) -> jax.Array:
    return jnp.take_along_axis(log_probabilities, labels[:, None], 1)[:, 0]


def _cues(encoded: Encoded, targets: Targets) -> Bool[Array, "rows length"]:
    rows, places = jnp.moveaxis(targets.cues[encoded.pack.owners], -1, 0)
    places = jnp.where(rows == encoded.pack.numbers[:, None], places, -1)
    return jax.nn.one_hot(places, encoded.pack.ids.shape[1], dtype=bool).any(1) & encoded.masks.tokens


def _misplaced_weight(network: Network, encoded: Encoded, related: Array, cues: Array) -> Float[Array, ""]:
    """Minus the log of the weight on the cues, and on their sentences or else on those about the event.

    An encoder spreads a cue over its window, so the label alone gives no reason to weigh the cue itself.
    """
    verdict, members = network.cnet(encoded, *Selection.everything(encoded)[:2]), encoded.masks.members
    cued = members & cues.any(1)[None]
    deciding = jnp.where(cued.any(1, keepdims=True), cued, members & related[None])
    pairs = (verdict.row_weights[None], deciding), (verdict.token_weights, cues)
    held = [jnp.where(wanted.any(1), jnp.where(wanted, weights, 0).sum(1), 1) for weights, wanted in pairs]
    return -jnp.log(jnp.concatenate(held) + 1e-6).sum()


class Objective:
    def __init__(self, model: Model, settings: Settings, compute: Compute) -> None:
        self._skeleton, self._settings, self._model = model.outline(compute)[0], settings, replace(model, parameters={})
        parts = ("kept", "reward", "weight")
        self.sum_names = ("loss", *(f"{unit}_{part}" for unit in settings.model.selections for part in parts))

    def microbatches(self, examples: Sequence[Example], targets: Targets, *, warm: bool) -> Iterator[Any]:
        for seats, batch, windows in self._packs(examples, targets.names):
            order = np.zeros(len(batch.events), int)  # Padding repeats the first example, and is masked.
            order[[seat.document for seat in seats]] = [seat.example for seat in seats]
            yield (WarmBatch if warm else ReinforceBatch)(batch, Targets(*(array[order] for array in targets)), windows)

    def _packs(self, examples: Sequence[Example], names: np.ndarray) -> Iterator[tuple[list[Seat], Pack, Any]]:
        sizes, tokens, devices = (
            self._model.architecture,
            self._settings.train.microbatch_tokens,
            jax.local_device_count(),
        )
        if not sizes.has_encoder:
            packs = pack(examples, sizes.row_tokens, tokens or pack_tokens(), devices, sizes.rows_a_lane)
            yield from ((*each, None) for each in packs)
            return
        documents = [cut(example, self._model.tokenizer, sizes.window_tokens) for example in examples]
        shape = sizes.row_tokens + 1, sizes.window_tokens, tokens or 3 * pack_tokens() // 16, devices
        for seats, batch, owners, windows in training_batches(documents, *shape):
            numbers = [place - owners.index(owner) for place, owner in enumerate(owners)]
            yield seats, batch, (windows, np.stack([names[owners], numbers], 1).astype(np.int32))

    def _encode(self, network: Any, batch: WarmBatch, names: jax.Array, key: jax.Array) -> Encoded:
        train = self._settings.train
        if batch.windows is None:
            # A long document's pack is several times the usual size. All three SELs' activations would not fit.
            long = len(batch.pack.lanes) * batch.pack.ids.shape[1] > (train.microbatch_tokens or pack_tokens())
            keys = row_keys(key, names), row_keys(key, batch.targets.names[:, None])
            reinforcing = isinstance(batch, ReinforceBatch)
            rematerialise = reinforcing and (long or train.rematerialise)
            return network.encode(batch.pack, keys, for_policies=reinforcing, rematerialise=rematerialise)
        windows, of_windows = batch.windows
        states = network.encoder(windows, row_keys(key, of_windows), rematerialise=train.rematerialise)
        return network.encode(batch.pack, network.projection(states))

    def loss(self, parameters: Parameters, totals: Sums, batch: WarmBatch, key: jax.Array) -> tuple[jax.Array, Sums]:
        network, targets, settings = (
            self._skeleton.bind(attach_lora(parameters)),
            batch.targets,
            self._settings.reinforce,
        )
        reinforcing, owners = isinstance(batch, ReinforceBatch), batch.pack.owners
        names = jnp.stack([targets.names[owners], batch.pack.numbers], 1)
        dropout_key, noise_key = jax.random.split(key)
        encoded = self._encode(network, batch, names, dropout_key)
        pack_ = encoded.pack

        # Each document's sentences together weigh as much as the document.
        shares = jnp.where(owners >= 0, 1 / jnp.maximum(encoded.masks.members.sum(1), 1)[owners], 0)
        by_sentence = network.cnet.by_sentence(encoded, encoded.masks.tokens)
        own_fit, (first, end) = of_label(by_sentence, targets.labels[owners]), targets.related[owners].T
        related, cues = (first <= pack_.numbers) & (pack_.numbers < end), _cues(encoded, targets)
        taught = jnp.where(related, own_fit, by_sentence[:, UNKNOWN])

        def episode(noise: Noise | None) -> tuple[jax.Array, dict[str, Actions]]:
            selection = Selection.everything(encoded) if noise is None else select(network, encoded, noise)
            fit = of_label(network.cnet(encoded, selection.rows, selection.tokens).log_probabilities, targets.labels)
            actions = self._actions(network, encoded, targets, selection, fit, own_fit, shares, cues)
            return -jnp.where(pack_.event_lengths > 0, targets.weights * fit, 0).sum(), actions

        if reinforcing:
            # CNet also learns from the selection that prediction would make: samples alone do not prepare it for that.
            noises = Noise.off(*pack_.ids.shape), draw_noise(noise_key, names, settings.samples, pack_.ids.shape[1])
            losses, by_policy = jax.vmap(episode)(
                jax.tree.map(lambda off, on: jnp.concatenate([off[None], on]), *noises)
            )
            loss, by_policy = (losses[0] + losses[1:].mean()) / 2, jax.tree.map(lambda array: array[1:], by_policy)
        else:
            loss, by_policy = episode(None)
        sums = dict.fromkeys(self.sum_names, jnp.zeros(())) | {"loss": loss}
        objective = loss - settings.sentence_loss * (targets.weights[owners] * shares * taught).sum()
        if settings.guidance:
            objective += settings.guidance * _misplaced_weight(network, encoded, related, cues)
        for unit, actions in by_policy.items():
            if settings.baseline == RUNNING_MEAN:
                baselines = rewards.running_mean(totals[f"{unit}_reward"], totals[f"{unit}_weight"])
            else:
                baselines = rewards.mean_of_others(actions.rewards)
            objective += rewards.reinforce(actions.log_probabilities, actions.rewards, baselines, actions.weights)
            sums[f"{unit}_kept"] = actions.kept.mean()
            sums[f"{unit}_reward"] = (actions.weights * actions.rewards).sum() / settings.samples
            sums[f"{unit}_weight"] = actions.weights.sum() / settings.samples
        return objective, sums

    def _actions(
        self,
        network: Network,
        encoded: Encoded,
        targets: Targets,
        selection: Selection,
        fit: jax.Array,
        own_fit: jax.Array,
        shares: jax.Array,
        cues: jax.Array,
    ) -> dict[str, Actions]:
        settings, owners, members, by_policy = self._settings.reinforce, encoded.pack.owners, encoded.masks.members, {}
        for unit, (offered, kept, log_probability) in selection.decisions.items():
            if unit == SENTENCES:
                gain = own_fit - jnp.where(members, (shares * own_fit)[None], 0).sum(1)[owners]
                earned = rewards.sentence_rewards(fit, gain, kept, members, settings.sentence_penalty)
                earned += settings.guidance * (kept & cues.any(1)) - settings.entropy * log_probability
                weights, share = offered, (shares * kept).sum()
            elif unit == TOKENS:
                row_fit = of_label(network.cnet.by_sentence(encoded, selection.tokens), targets.labels[owners])
                earned = rewards.size_penalised(row_fit, selection.tokens, encoded.masks.tokens, settings.token_penalty)
                earned += settings.guidance * (selection.tokens & cues).sum(1)
                log_probability = jnp.where(offered, log_probability, 0).sum(1)
                weights, share = (
                    shares * offered.any(1),
                    (shares * rewards.kept_share(kept, encoded.masks.tokens)).sum(),
                )
            else:
                earned = rewards.size_penalised(fit, kept, offered, settings.sentence_penalty)
                weights, share = offered.any(1), rewards.kept_share(kept, offered).sum()
            by_policy[unit] = Actions(log_probability, earned, weights.astype(jnp.float32), share)
        return by_policy

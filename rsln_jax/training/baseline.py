"""BERT-B's plain cross-entropy, on the event and the opening of the document."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import jax

from docjax.devices import Compute
from docjax.encoders.batching import Buckets, TokenBatch, by_row
from docjax.encoders.dropout import branch, row_keys
from docjax.encoders.tuning import attach_lora
from docjax.parameters import Parameters
from docjax.training.task import Sums
from rsln_jax.batching import Example
from rsln_jax.storage import Model
from rsln_jax.training.objective import Targets, of_label
from rsln_jax.training.settings import Settings
from rsln_jax.windows import opening


class BaselineObjective:
    sum_names: tuple[str, ...] = ("loss",)

    def __init__(self, model: Model, settings: Settings, compute: Compute) -> None:
        self._skeleton, self._limit = model.outline(compute)[0], model.architecture.window_tokens
        self._opening = partial(opening, tokenizer=model.tokenizer, length=self._limit, event_first=model.event_first)
        self._buckets = Buckets.for_training(jax.default_backend(), settings.train.microbatch_tokens)
        self._rematerialise = settings.train.rematerialise

    def microbatches(self, examples: Sequence[Example], targets: Targets, *, warm: bool) -> Iterator[Any]:
        sequences = [self._opening(example)[0] for example in examples]
        for owners, tokens in self._buckets.batches(sequences, self._limit, jax.local_device_count()):
            yield tokens, Targets(*(by_row(array, owners) for array in targets))

    def loss(
        self, parameters: Parameters, totals: Sums, batch: tuple[TokenBatch, Targets], key: jax.Array
    ) -> tuple[jax.Array, Sums]:
        network, (tokens, targets) = self._skeleton.bind(attach_lora(parameters)), batch
        keys = row_keys(key, targets.names[:, None])
        vectors = network.encoder(tokens, branch(keys, 0), rematerialise=self._rematerialise)
        fit = of_label(jax.nn.log_softmax(network.head(vectors, branch(keys, 1))), targets.labels)
        loss = -(targets.weights * fit).sum()
        return loss, {"loss": loss}

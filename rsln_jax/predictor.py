"""Examples to label probabilities and the weight that each token had, on all local devices."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from scipy.special import softmax

from docjax.devices import (
    SPLIT,
    WHOLE,
    Compute,
    batch_pool,
    enable_compilation_cache,
    make_mesh,
    map_over_devices,
    place,
)
from docjax.encoders.pretrained import for_prediction
from docjax.encoders.runner import Runner, require_finite
from docjax.parameters import Parameters, Skeleton
from rsln_jax.architecture import BERT
from rsln_jax.baseline import concatenated
from rsln_jax.batching import Example, Pack, pack
from rsln_jax.policies import Noise
from rsln_jax.results import LABELS
from rsln_jax.selection import select
from rsln_jax.storage import Model


class Prediction(NamedTuple):
    probabilities: np.ndarray
    kept: np.ndarray  # For each of the document's tokens.
    weights: np.ndarray  # Likewise. They add up to 1.


Predictor = Callable[[Sequence[Example]], list[Prediction]]


def pack_tokens() -> int:
    return 4096 if jax.default_backend() == "cpu" else 32768


def make_predictor(model: Model) -> Predictor:
    enable_compilation_cache()
    if model.architecture.variant == BERT:
        compute = Compute.for_hardware()
        network = model.outline(compute)[0].bind(for_prediction(model.parameters, compute))
        return partial(_predict_with_bert, model, Runner(network.encoder, network.head))
    # In float32: a rounding error that flips one action would change the whole result.
    mesh = make_mesh(jax.local_devices())
    function = partial(_compile(model.outline(Compute())[0], mesh), place(model.parameters, mesh, WHOLE))
    return partial(_predict, function, model.architecture.row_tokens, mesh.size)


@cache
def _compile(skeleton: Skeleton, mesh: Mesh) -> Any:
    def identify(parameters: Parameters, batch: Pack) -> tuple[jax.Array, ...]:
        network = skeleton.bind(parameters)
        encoded = network.encode(batch)
        rows, tokens, _ = select(network, encoded, Noise.off(*batch.ids.shape))
        verdict = network.cnet(encoded, rows, tokens)
        weights = verdict.row_weights[:, None] * verdict.token_weights
        return jnp.exp(verdict.log_probabilities), tokens & rows[:, None], weights

    return map_over_devices(identify, mesh, (WHOLE, SPLIT), SPLIT)


def _predict(function: Any, length: int, devices: int, examples: Sequence[Example]) -> list[Prediction]:
    predictions, batches = {}, list(pack(examples, length, pack_tokens(), devices))
    with batch_pool() as pool:
        outputs = pool.map(lambda batch: jax.device_get(function(batch[1])), batches)
        for (seats, batch), (probabilities, kept, weights) in zip(batches, outputs, strict=True):
            for example, document, rows in seats:
                real = np.arange(length) < batch.lengths[rows, None]
                own = require_finite(probabilities[document])
                predictions[example] = Prediction(own, kept[rows][real], weights[rows][real])
    return [predictions[place] for place in range(len(examples))]


def _predict_with_bert(model: Model, runner: Runner, examples: Sequence[Example]) -> list[Prediction]:
    """It selects nothing: what it read counts as kept, with equal weights."""
    inputs = [concatenated(example, model.tokenizer, model.encoder.max_length) for example in examples]
    logits = runner([sequence for sequence, _ in inputs])[:, : len(LABELS)]
    read = [np.arange(sum(map(len, each.rows))) < count for each, (_, count) in zip(examples, inputs, strict=True)]
    return [Prediction(softmax(own), kept, kept / kept.sum()) for own, kept in zip(logits, read, strict=True)]

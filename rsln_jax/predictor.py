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
from docjax.encoders.runner import Runner, require_finite, without_encoder
from docjax.encoders.tokenizer import Tokenizer
from docjax.parameters import Parameters, Skeleton
from rsln_jax.architecture import BERT, PRETRAINED, Architecture
from rsln_jax.batching import Example, Pack, pack
from rsln_jax.policies import Noise
from rsln_jax.results import LABELS
from rsln_jax.selection import select
from rsln_jax.storage import Model
from rsln_jax.windows import cut, opening, shifted


class Prediction(NamedTuple):
    probabilities: np.ndarray
    kept: np.ndarray  # For each of the document's tokens.
    weights: np.ndarray  # Likewise. They add up to 1.


Predictor = Callable[[Sequence[Example]], list[Prediction]]


def pack_tokens() -> int:
    return 4096 if jax.default_backend() == "cpu" else 32768


def make_predictor(model: Model) -> Predictor:
    enable_compilation_cache()
    mesh, sizes = make_mesh(jax.local_devices()), model.architecture
    # Only an encoder may use bfloat16: near an action, a rounding error that flips it would change the whole result.
    compute = Compute.for_hardware() if sizes.has_encoder else Compute()
    parameters = for_prediction(model.parameters, compute)
    network = model.outline(compute)[0].bind(parameters)
    if sizes.variant == BERT:
        return partial(
            _predict_with_bert, model.tokenizer, sizes, Runner(network.encoder, network.head), model.event_first
        )
    function = partial(compile_identify(model), place(without_encoder(parameters), mesh, WHOLE))
    if sizes.variant == PRETRAINED:
        runner = Runner(network.encoder, network.projection)
        return partial(_predict_with_encoder, function, model.tokenizer, sizes, runner, mesh.size)
    return lambda examples: _predict(
        function, list(pack(examples, sizes.row_tokens, pack_tokens(), mesh.size, sizes.rows_a_lane))
    )


def compile_identify(model: Model) -> Any:
    return _compile(model.outline(Compute())[0], make_mesh(jax.local_devices()))


@cache
def _compile(skeleton: Skeleton, mesh: Mesh) -> Any:
    def identify(parameters: Parameters, inputs: Any) -> tuple[jax.Array, ...]:
        network = skeleton.bind(parameters)
        encoded = network.encode(*inputs)
        rows, tokens, _ = select(network, encoded, Noise.off(*encoded.pack.ids.shape))
        verdict = network.cnet(encoded, rows, tokens)
        weights = verdict.row_weights[:, None] * verdict.token_weights
        return jnp.exp(verdict.log_probabilities), encoded.masks.tokens, tokens & rows[:, None], weights

    return map_over_devices(identify, mesh, (WHOLE, SPLIT), SPLIT)


def _predict(function: Any, batches: Sequence[tuple[Any, ...]]) -> list[Prediction]:
    """Each batch is its seats, and then what the network encodes."""
    predictions = {}
    with batch_pool() as pool:
        outputs = pool.map(lambda batch: jax.device_get(function(batch[1:])), batches)
        for (seats, *_), (probabilities, real, kept, weights) in zip(batches, outputs, strict=True):
            for example, document, rows in seats:
                own = require_finite(probabilities[document])
                predictions[example] = Prediction(own, kept[rows][real[rows]], weights[rows][real[rows]])
    return [predictions[place] for place in range(len(predictions))]


def _predict_with_encoder(
    function: Any, tokenizer: Tokenizer, sizes: Architecture, runner: Runner, devices: int, examples: Sequence[Example]
) -> list[Prediction]:
    documents = [cut(example, tokenizer, sizes.window_tokens) for example in examples]
    outputs = runner.submit([sequence for document in documents for sequence in document.sequences]).result()
    if not outputs:
        return []
    states = np.concatenate([output[:, : 2 * sizes.width] for output in outputs])
    starts = np.cumsum([0, *(document.size for document in documents)]).tolist()
    places = [shifted(document.places, start) for document, start in zip(documents, starts, strict=False)]
    batches = pack(places, sizes.row_tokens + 1, pack_tokens() // 2, devices)
    return _predict(function, [(seats, *_with_own_states(batch, states, devices)) for seats, batch in batches])


def _with_own_states(batch: Pack, states: np.ndarray, devices: int) -> tuple[Pack, np.ndarray]:
    """Gives each device just the states that its pack points to, in a number that depends on the shape alone."""
    wanted = np.concatenate([array.reshape(devices, -1) for array in (batch.ids, batch.events)], 1)
    slots = np.broadcast_to(np.arange(wanted.shape[1], dtype=np.int32), wanted.shape)
    ids, events = np.split(slots, [batch.ids.size // devices], 1)
    renumbered = batch._replace(ids=ids.reshape(batch.ids.shape), events=events.reshape(batch.events.shape))
    return renumbered, states[wanted.ravel()]


def _predict_with_bert(
    tokenizer: Tokenizer, sizes: Architecture, runner: Runner, event_first: bool, examples: Sequence[Example]
) -> list[Prediction]:
    """It selects nothing: what it read counts as kept, with equal weights."""
    inputs = [opening(example, tokenizer, sizes.window_tokens, event_first=event_first) for example in examples]
    outputs = runner([sequence for sequence, _ in inputs])
    read = [np.arange(sum(map(len, each.rows))) < count for each, (_, count) in zip(examples, inputs, strict=True)]
    pairs = zip(outputs, read, strict=True)
    return [Prediction(softmax(own[: len(LABELS)]), kept, kept / kept.sum()) for own, kept in pairs]

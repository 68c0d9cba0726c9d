"""RSLN: the paper's model beside itself when padded, and the pretrained one beside PyTorch reading as much."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import workload
from peers import TorchReader
from timing import Table, best_size, ceiling, fast_type, on_cpu, race, seconds

from docjax.parameters import Parameters
from docjax.training.commands import keep_freed_memory
from docjax.training.configs import from_config, load_config
from rsln_jax import Identifier
from rsln_jax.batching import Example, Room, fill
from rsln_jax.corpora import Case
from rsln_jax.planning import plan
from rsln_jax.predictor import compile_identify, make_predictor
from rsln_jax.training.objective import ReinforceBatch
from rsln_jax.training.run import RSLNTask
from rsln_jax.training.settings import Settings
from rsln_jax.training.start import start
from rsln_jax.windows import cut

_BATCH, _PADDED_SAMPLE = 16, 2
_IN_A_SEL = re.compile(r"(?:cnet|policies/\w+)/sentences/.*/kernel")
_ON_CONTEXT = re.compile(
    r"(?P<encoder>evenc|tcenc)/(?:(?P<once>sentence_side/(?:key|value)|context_side/query)"
    r"|context_side/(?:output|feed_forward)|gated/(?:key|value))"
)


def _settings(config: str, name: Any, cases: list[Case], options: workload.Options) -> Settings:
    overrides = {"model.name": name, "data.train": options.write_events(cases), "data.cache": options.scratch}
    return from_config(Settings, load_config(config, {**overrides, "reinforce.warm_epochs": 0}))


def _operations(parameters: Parameters, example: Example) -> float:
    """In the SELs' projections of real tokens. Each sentence has its own view of the event and the topic sentence."""
    contexts, total = {"evenc": len(example.event), "tcenc": len(example.rows[example.topic])}, 0
    for name, kernel in parameters.items():
        if not _IN_A_SEL.fullmatch(name):
            continue
        tokens = sum(map(len, example.rows))
        if on_context := _ON_CONTEXT.search(name):
            tokens = contexts[on_context["encoder"]] * (1 if on_context["once"] else len(example.rows))
        total += 2 * kernel.size * tokens
    return total


def paper(options: workload.Options) -> Table:
    """`rsln_en`. Padded, every document costs the same, so a few of the batch tell the rate."""
    keep_freed_memory()
    cases = workload.events(_BATCH)
    begun = start(settings := _settings("rsln_en", "learned", cases, options))
    model, task, key = begun.model, RSLNTask(settings, begun), jax.random.key(0)
    examples = [plan(case, model.tokenizer, model.architecture).example for case in cases]
    whole = [plan(case, model.tokenizer, replace(model.architecture, sentence_tokens=512)).example for case in cases]
    rows, length = max(len(each.rows) for each in whole), max(len(row) for each in whole for row in each.rows)
    padded = [fill(whole, [[place]], 1, Room(rows, length, 1))[1] for place in range(_PADDED_SAMPLE)]

    parameters, batches = jax.device_put(task.trainable), list(task.microbatches({}, np.arange(_BATCH), 1, key))
    differentiate = jax.jit(jax.grad(lambda own, batch: task.loss(own, {}, batch, key)[0]))

    def gradient(batch: Any) -> None:
        """One at a time, as in the trainer: each needs gigabytes."""
        jax.block_until_ready(differentiate(parameters, batch))

    targets, identify = jax.tree.map(lambda array: array[:1], batches[0].targets), compile_identify(model)
    kinds = {
        "training": (
            lambda: [gradient(batch) for batch in batches],
            lambda: [gradient(ReinforceBatch(pack, targets)) for pack in padded],
            3,  # A gradient takes two more products for each.
            task.compute.products,
        ),
        "prediction": (
            partial(make_predictor(model), examples),
            lambda: jax.block_until_ready([identify(parameters, (pack,)) for pack in padded]),
            1,
            "float32",
        ),
    }
    table, work = Table(), sum(_operations(model.parameters, each) for each in examples) / _BATCH
    for kind, (ours, as_padded, passes, dtype) in kinds.items():
        first_call, _ = seconds(ours), as_padded()
        rates = [row["a second"] for row in race({"ours": ours, "padded": as_padded}, 1, options.repeats).values()]
        rate, padded_rate = rates[0] * _BATCH, rates[1] * _PADDED_SAMPLE
        shares = {"of ceiling": ceiling(), "of its type's": ceiling(dtype)}
        shares = {name: rate * passes * work / most for name, most in shares.items()}
        table[kind] = {"a second": rate, **shares, "first call, s": first_call}
        table[f"{kind}, padded"] = {"a second": padded_rate, "ours / this": rate / padded_rate}
    return table


def pretrained(options: workload.Options) -> Table:
    cases, folder = workload.events(options.documents or (16 if on_cpu() else 500)), options.reader("deberta-v3-base")
    model = start(_settings("rsln_pretrained", folder, cases, options)).model
    ours, peer = partial(Identifier(model).identify_many, cases), TorchReader(folder, fast_type())
    contenders, sizes = {"identify_many": ours}, (1, 2, 4) if on_cpu() else (32, 64, 128)
    examples = [plan(case, model.tokenizer, model.architecture).example._replace(topic=0) for case in cases]
    for length in (model.architecture.window_tokens, model.encoder.max_length):
        windows = [each for example in examples for each in cut(example, model.tokenizer, length).sequences]
        windows.sort(key=lambda each: len(each.ids))
        size = best_size(partial(peer, windows[-sizes[-1] :]), sizes)
        contenders[f"PyTorch {fast_type()}, windows of {length}"] = partial(peer, windows, size)
    first_calls = {name: seconds(work) for name, work in contenders.items()}
    table = race(contenders, len(cases), options.repeats)
    return {name: row | {"first call, s": first_calls[name]} for name, row in table.items()}

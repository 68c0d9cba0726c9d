"""`check_many` beside the peers. They get the same pairs already tokenised, distinct and sorted by length."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import workload
from peers import OnnxReader, TorchReader
from scipy.special import softmax
from timing import Table, best_size, ceiling, fast_type, on_cpu, race, reading_operations, seconds

from docjax.encoders.pretrained import Pretrained
from r2f_jax import Checker

OURS, EXACT = "check_many", "PyTorch float32, sorted"
_MOST_ERROR = 0.05


def pairs(shape: str, options: workload.Options) -> Table:
    documents = workload.documents(options.documents or (32 if on_cpu() else 1000), options.data)
    folder = options.reader(shape)
    checker = Checker.load(folder)

    def check_many() -> None:
        checker.planner.forget()  # Or a second round would find premises already indexed.
        checker.check_many(documents)

    first_calls = {OURS: seconds(check_many)}
    sequences = workload.reader_inputs(checker, documents)
    contenders, logits = {OURS: check_many}, {OURS: workload.logits(checker, sequences)}
    dtype = fast_type()
    peers: dict[str, Callable[[], Any]] = {
        f"PyTorch {dtype}, sorted": partial(TorchReader, folder, dtype),
        f"PyTorch {dtype}, sorted, compiled": partial(TorchReader, folder, dtype, compiled=True),
        "ONNX Runtime, sorted": partial(OnnxReader, folder),
        EXACT: partial(TorchReader, folder, "float32"),
    }
    sizes, batch_sizes = (2, 4, 8) if on_cpu() else (32, 64, 128, 256), {}
    sample = sequences[max(len(sequences) // 2 - sizes[-1], 0) :][: 2 * sizes[-1]]
    for name, make in peers.items():
        try:
            peer = make()
            first_calls[name] = seconds(partial(peer, sample, sizes[0]))
            # Long pairs can favour another size than middling ones, so a peer that may be the fastest tries all.
            rival = dtype in name or dtype == "float32"
            batch_sizes[name] = best_size(partial(peer, sequences if rival else sample), sizes)
            contenders[name] = partial(peer, sequences, batch_sizes[name])
            logits[name] = contenders[name]()
        except Exception as error:  # A peer that cannot run here should not cost the others' figures.
            contenders.pop(name, None)
            print(f"{name} did not run: {error!r:.300}", file=sys.stderr)

    table = race(contenders, len(sequences), options.repeats)
    work = reading_operations(Pretrained.open(folder).config, (len(each.ids) for each in sequences)) / len(sequences)
    for name, row in table.items():
        error = float(abs(softmax(logits[name], 1) - softmax(logits[EXACT], 1)).max())
        row |= {"of ceiling": row["a second"] * work / ceiling(), "error": error, "counts": error <= _MOST_ERROR}
        row |= {"batch": batch_sizes.get(name), "first call, s": first_calls[name]}

    # Padded, every pair costs the same, so a few tell the rate.
    as_paper = partial(TorchReader(folder, "float32", least=256), sample[: sizes[-1]])
    rate = sizes[-1] / min(seconds(partial(as_paper, size)) for size in sizes)
    table["PyTorch float32, padded to 256"] = {"a second": rate, "ours / this": table[OURS]["a second"] / rate}
    table[OURS] |= {"pairs": len(sequences), "tokens": sum(len(each.ids) for each in sequences) / len(sequences)}
    return table

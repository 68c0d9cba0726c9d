"""Times `check_many` beside PyTorch, on whatever device is there.

python benchmarks/reader.py                          # offline: random weights of the real shapes
python benchmarks/reader.py --model NAME_OR_DIR [--data FILE ...]

PyTorch is handed the same pairs, tokenised, distinct and sorted by length, at its best batch size.
Our time also covers splitting, retrieval, tokenising and building the results.
"""

import argparse
import json
import os
import platform
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs GPU memory too.

import jax
import torch
import workload
from peer import TorchReader
from scipy.special import softmax

from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.encoders.hub import locate
from r2f_jax import Checker, Document

OURS = "r2f check_many"


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(folder: Path, documents: list[Document], repeats: int) -> dict[str, Any]:
    checker = Checker.load(folder)
    sequences = workload.reader_inputs(checker, documents)

    def check_many() -> None:
        checker.planner.forget()  # Or a second round would find premises already indexed.
        checker.check_many(documents)

    contenders: dict[str, Callable[[], Any]] = {OURS: check_many}
    first_call = seconds(check_many)
    logits = {OURS: workload.logits(checker, sequences)}
    for dtype in ("bfloat16", "float32"):
        peer = TorchReader(folder, dtype)
        sizes = (32, 64, 128, 256) if peer.device == "cuda" else (4, 8, 16)
        middle = sequences[max(len(sequences) // 2 - 2 * sizes[-1], 0) :][: 4 * sizes[-1]]
        size = min(sizes, key=lambda size: min(seconds(partial(peer, middle, size)) for _ in range(2)))
        name = f"PyTorch {dtype}, batches of {size}"
        contenders[name] = partial(peer, sequences, size)
        logits[name] = reference = peer(sequences, size)

    # Turn by turn, so that a noisy machine is equally unkind to all.
    rounds = [{name: seconds(work) for name, work in contenders.items()} for _ in range(repeats)]
    return {
        "pairs": len(sequences),
        "mean_tokens": sum(len(sequence.ids) for sequence in sequences) / len(sequences),
        "first_call_seconds": first_call,
        "contenders": {
            name: {
                "pairs_a_second": len(sequences) / median(each[name] for each in rounds),
                "largest_error": float(abs(softmax(logits[name], 1) - softmax(reference, 1)).max()),
            }
            for name in contenders
        },
    }


def print_table(name: str, figures: dict[str, Any]) -> None:
    print(f"\n{name}: {figures['pairs']} pairs, {figures['mean_tokens']:.0f} tokens on average")
    print(f"first call, with any compiling: {figures['first_call_seconds']:.1f} s")
    print(f"{'':36}{'pairs/s':>9}{'ours/this':>11}{'error':>9}")
    ours = figures["contenders"][OURS]["pairs_a_second"]
    for contender, row in figures["contenders"].items():
        rate = row["pairs_a_second"]
        print(f"{contender:36}{rate:9.1f}{ours / rate:10.2f}x{row['largest_error']:9.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", help="a real reader, instead of random weights")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["deberta-v3-base", "roberta-base"])
    parser.add_argument("--data", type=Path, nargs="+", default=[], help="rows, instead of generated documents")
    parser.add_argument("--documents", type=int, help="how many: by default 48 on a CPU, otherwise 1,000")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    flags = parser.parse_args()

    device = jax.local_devices()[0]
    if (device.platform == "gpu") != torch.cuda.is_available():
        parser.error("only one of JAX and PyTorch sees the GPU; install the CUDA build of both")
    documents = workload.documents(flags.documents or (48 if device.platform == "cpu" else 1000), flags.data)
    machine = (
        f"JAX {jax.__version__} on {jax.local_device_count()} x {device.device_kind}, "
        f"PyTorch {torch.__version__}, {os.cpu_count()} {platform.machine()} cores"
    )
    print(machine)
    figures = {}
    for name in [flags.model] if flags.model else flags.shapes:
        with tempfile.TemporaryDirectory() as scratch:
            texts = (text for document in documents for text in (*document.passages, document.hypothesis))
            labels = ("entailment", "neutral", "contradiction")
            folder = locate(name) if flags.model else write_blank_model(Path(scratch), SHAPES[name], labels, texts)
            figures[name] = compare(folder, documents, flags.repeats)
        print_table(name, figures[name])
    if flags.json:
        flags.json.write_text(json.dumps({"machine": machine, "readers": figures}, indent=2))


if __name__ == "__main__":
    main()

"""Compares a reader's probabilities with PyTorch's in float32, and with its own in other company.

python benchmarks/parity.py [--model NAME_OR_DIR] [--data FILE ...]
"""

import argparse
from pathlib import Path

import numpy as np
import workload
from peers import TorchReader
from scipy.special import softmax

from docjax.encoders.hub import NLI_ENCODER, locate
from r2f_jax import Checker


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=NLI_ENCODER)
    parser.add_argument("--data", type=Path, nargs="+", default=[])
    parser.add_argument("--documents", type=int, default=40)
    flags = parser.parse_args()

    documents = workload.documents(flags.documents, flags.data)
    checker = Checker.load(flags.model)
    # Forty sentences of evidence fill the reader to its limit.
    exact = Checker.load(flags.model, precision="float32", k=40)
    sequences = workload.reader_inputs(checker, documents) + workload.reader_inputs(exact, documents)[-12:]

    reference = softmax(TorchReader(locate(flags.model), "float32")(sequences, 4), 1)
    default = softmax(workload.logits(checker, sequences), 1)
    alone = softmax(np.concatenate([workload.logits(checker, [sequence]) for sequence in sequences]), 1)
    print(f"{flags.model}: {len(sequences)} pairs of up to {len(sequences[-1].ids)} tokens")
    for name, differences in {
        "float32 against PyTorch": softmax(workload.logits(exact, sequences), 1) - reference,
        "default against PyTorch": default - reference,
        "alone against batched": alone - default,
    }.items():
        worst = np.abs(differences).max(1)
        print(f"  {name}: largest difference {worst.max():.1e}, mean {worst.mean():.1e}")


if __name__ == "__main__":
    main()

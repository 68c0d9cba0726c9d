"""Ragged token sequences into a few fixed shapes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


class TokenSequence(NamedTuple):
    ids: tuple[int, ...]
    second_start: int  # Where token type 1 begins; the length, if it never does.


class TokenBatch(NamedTuple):
    ids: Any  # [batch, length]
    lengths: Any  # [batch]; 0 in a row that is only padding.
    second_start: Any  # [batch]


def pad(sequences: Sequence[TokenSequence], rows: int, length: int) -> TokenBatch:
    batch = TokenBatch(np.zeros((rows, length), np.int32), np.zeros(rows, np.int32), np.zeros(rows, np.int32))
    for row, (ids, second_start) in enumerate(sequences):
        batch.ids[row, : len(ids)] = ids
        batch.lengths[row], batch.second_start[row] = len(ids), second_start
    return batch


def pad_rows(rows: int, *arrays: np.ndarray) -> list[np.ndarray]:
    """With zeros after their last rows."""
    return [np.pad(array, [(0, rows - len(array))] + [(0, 0)] * (array.ndim - 1)) for array in arrays]


@dataclass(frozen=True)
class Buckets:
    """The shapes that batches take.

    A sequence's padded length depends on itself alone. Its sums therefore run in nearly the same order in any
    company, which matters because bfloat16 rounding magnifies a change of order.
    """

    step: int  # Lengths are multiples of this, and of a coarser step when long.
    tokens: int  # In a full batch, for each device.
    shrink: int  # Each batch size for what is left over is this many times smaller than the last; 1 pads instead.

    @classmethod
    def for_platform(cls, platform: str) -> "Buckets":
        return cls(16, 768, 64) if platform == "cpu" else cls(64, 16384, 8)

    @classmethod
    def for_training(cls, platform: str, tokens: int) -> "Buckets":
        """Fewer shapes, since a backward pass takes long to compile. `tokens` of 0 suits the platform."""
        return cls(64, tokens or (512 if platform == "cpu" else 4096), 1)

    def length(self, tokens: int, limit: int) -> int:
        step = max(self.step, 32) if tokens > 192 else self.step
        return max(tokens, min(-(-tokens // step) * step, limit))

    def batches(
        self, sequences: Sequence[TokenSequence], limit: int, devices: int
    ) -> Iterator[tuple[list[int], TokenBatch]]:
        """Each batch, with the places in `sequences` of its rows."""
        by_length = defaultdict(list)
        for place, sequence in enumerate(sequences):
            by_length[self.length(len(sequence.ids), limit)].append(place)
        for length, places in sorted(by_length.items(), reverse=True):
            rows, done = max(self.tokens // length, 1), 0
            while done < len(places):
                while rows > 1 and self.shrink > 1 and len(places) - done < 0.85 * rows * devices:
                    rows = max(rows // self.shrink, 1)
                chosen = places[done : done + rows * devices]
                done += len(chosen)
                yield chosen, pad([sequences[place] for place in chosen], rows * devices, length)

"""Ragged token sequences into a few fixed shapes."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from docjax.encoders.layout import Layout


class TokenSequence(NamedTuple):
    ids: tuple[int, ...]
    second_start: int  # Where token type 1 begins; the length, if it never does.


class TokenBatch(NamedTuple):
    """The devices' shares follow each other along every first axis."""

    ids: Any  # [slots]
    types: Any  # [slots]
    layout: Layout


class Shape(NamedTuple):
    """Of one device's share."""

    rows: int
    length: int
    slots: int


def lay_out(shares: Sequence[Sequence[TokenSequence]], shape: Shape) -> TokenBatch:
    ids, types = np.zeros((2, len(shares), shape.slots), np.int32)
    places = np.full((len(shares), shape.slots), -1, np.int32)
    slots = np.full((len(shares), shape.rows, shape.length), -1, np.int32)
    for device, sequences in enumerate(shares):
        start = 0
        for row, sequence in enumerate(sequences):
            positions = np.arange(len(sequence.ids))
            own = slice(start, start + len(positions))
            ids[device, own], types[device, own] = sequence.ids, positions >= sequence.second_start
            places[device, own], slots[device, row, : len(positions)] = (
                row * shape.length + positions,
                start + positions,
            )
            start = own.stop
    return TokenBatch(ids.ravel(), types.ravel(), Layout(slots.reshape(-1, shape.length), places.ravel()))


def by_row(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Each row's entry of `values`, and zeros for a row that is only padding."""
    chosen = values[owners]
    chosen[owners < 0] = 0
    return chosen


@dataclass(frozen=True)
class Buckets:
    """The shapes that batches take.

    In prediction, a sequence's padded length depends on itself alone. Its sums therefore run in nearly the same
    order in any company, which matters because bfloat16 rounding magnifies a change of order.
    """

    step: int  # Lengths are multiples of this, and of a coarser step when long.
    tokens: int  # In a full batch, for each device.
    shrink: int = 1  # Each batch size for what is left over is this many times smaller.
    mixed: bool = False  # Whether shorter sequences fill up a batch of longer ones.
    shortest: int = 1

    @classmethod
    def for_platform(cls, platform: str) -> "Buckets":
        return cls(16, 768, 64) if platform == "cpu" else cls(64, 16384, 8)

    @classmethod
    def for_training(cls, platform: str, tokens: int) -> "Buckets":
        """Fewer shapes, since a backward pass takes long to compile. `tokens` of 0 suits the platform."""
        step, usual = (32, 640) if platform == "cpu" else (64, 4096)
        return cls(step, tokens or usual, mixed=True, shortest=64)

    def batches(
        self, sequences: Sequence[TokenSequence], limit: int, devices: int
    ) -> Iterator[tuple[np.ndarray, TokenBatch]]:
        """Each batch, with the place in `sequences` of each of its rows: -1 for one that is only padding."""
        buckets = defaultdict[int, list[tuple[int, int]]](list)
        for size, place in sorted((len(sequence.ids), place) for place, sequence in enumerate(sequences)):
            buckets[0 if self.mixed else self._length(size, limit)].append((size, place))
        for waiting in reversed(buckets.values()):
            while waiting:
                shape = self._shape(self._length(waiting[-1][0], limit), len(waiting) / devices)
                shares = [_take_share(waiting, shape) for _ in range(devices)]
                owners = np.array([share + [-1] * (shape.rows - len(share)) for share in shares]).ravel()
                yield owners, lay_out([[sequences[place] for place in share] for share in shares], shape)

    def _step(self, tokens: int) -> int:
        return self.step * (2 if tokens > 192 and self.step < 64 else 1)

    def _length(self, tokens: int, limit: int) -> int:
        step = self._step(tokens)
        return max(tokens, min(-(-max(tokens, self.shortest) // step) * step, limit))

    def _shape(self, length: int, waiting: float) -> Shape:
        typical = length - min(self._step(length), length) * 7 // 16
        rows = max(self.tokens // typical, 1)
        while rows > 1 and self.shrink > 1 and waiting < 0.8 * rows:
            rows = max(rows // self.shrink, 1)
        return Shape(rows, length, max(rows * typical, length))


def _take_share(waiting: list[tuple[int, int]], shape: Shape) -> list[int]:
    """Removes from sorted (size, place) pairs the longest, and then what fills the rows and the slots best."""
    share, room = list[int](), shape.slots
    while waiting and len(share) < shape.rows and waiting[0][0] <= room:
        spare = room - sum(size for size, _ in waiting[: shape.rows - len(share) - 1]) if share else room
        most = spare if spare >= waiting[0][0] else room
        size, place = waiting.pop(bisect_left(waiting, (most + 1,)) - 1)
        share.append(place)
        room -= size
    return share

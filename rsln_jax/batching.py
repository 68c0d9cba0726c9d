"""Documents as rows of tokens, and several documents' rows in one fixed shape."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

_ROWS_A_DOCUMENT = 8  # Sets how many documents a pack has room for.
EVENT_TOKENS = 32
_GROWTH = 4  # A document too long for a pack gets one this many times larger, so that shapes stay few.


class Example(NamedTuple):
    event: Sequence[int]
    rows: Sequence[Sequence[int]]  # Sentences, or pieces of long ones.
    topic: int  # Which row is the topic sentence.


class Pack(NamedTuple):
    """One device's share. In a batch, the devices' packs follow each other along the first axis."""

    ids: Any  # [rows, length]
    lengths: Any  # [rows]; 0 in padding.
    owners: Any  # [rows]: the document of each row; -1 in padding.
    numbers: Any  # [rows]: its number within that document.
    events: Any  # [documents, event length]
    event_lengths: Any  # [documents]; 0 in padding.
    topics: Any  # [documents]: a row.


class Seat(NamedTuple):
    """Where an example is in a batch."""

    example: int
    document: int
    rows: slice


def pack(examples: Sequence[Example], length: int, tokens: int, devices: int) -> Iterator[tuple[list[Seat], Pack]]:
    """Batches of about `tokens` a device. No document is divided or cut."""
    shapes = [
        (grown(max(tokens // length, 1), len(each.rows)), grown(min(length, EVENT_TOKENS), len(each.event)))
        for each in examples
    ]
    for rows, event_length in sorted(set(shapes)):
        documents = max(tokens // length // _ROWS_A_DOCUMENT, min(tokens // length, 8), 1)
        alike = [place for place, shape in enumerate(shapes) if shape == (rows, event_length)]
        bins = first_fit({place: (len(examples[place].rows), 1) for place in alike}, (rows, documents))
        for start in range(0, len(bins), devices):
            yield fill(examples, bins[start : start + devices], devices, rows, length, documents, event_length)


def grown(size: int, needed: int) -> int:
    while size < needed:
        size *= _GROWTH
    return size


def first_fit(sizes: dict[int, tuple[int, int]], room: tuple[int, int]) -> list[list[int]]:
    """Bins with room for two things, filled with the largest items first."""
    bins: list[list[int]] = []
    free: list[tuple[int, int]] = []
    for place in sorted(sizes, key=sizes.__getitem__, reverse=True):
        one, other = sizes[place]
        fitting = (index for index, left in enumerate(free) if left[0] >= one and left[1] >= other)
        if (index := next(fitting, len(bins))) == len(bins):
            bins.append([])
            free.append(room)
        bins[index].append(place)
        free[index] = free[index][0] - one, free[index][1] - other
    return bins


def fill(
    examples: Sequence[Example], bins: list[list[int]], devices: int, rows: int, length: int, documents: int, event: int
) -> tuple[list[Seat], Pack]:
    by_row, by_document = devices * rows, devices * documents
    shapes = (by_row, length), by_row, by_row, by_row, (by_document, event), by_document, by_document
    batch, seats = Pack(*(np.zeros(shape, np.int32) for shape in shapes)), []
    batch.owners[:] = -1
    for device, places in enumerate(bins):
        row = 0
        for owner, place in enumerate(places):
            example, document, first = examples[place], device * documents + owner, device * rows + row
            seats.append(Seat(place, document, slice(first, first + len(example.rows))))
            batch.events[document, : len(example.event)] = example.event
            batch.event_lengths[document], batch.topics[document] = len(example.event), row + example.topic
            for number, ids in enumerate(example.rows):
                batch.ids[first + number, : len(ids)] = ids
                batch.lengths[first + number] = len(ids)
            batch.owners[seats[-1].rows], batch.numbers[seats[-1].rows] = owner, np.arange(len(example.rows))
            row += len(example.rows)
    return seats, batch

"""Documents as rows of tokens, and several documents' rows in one fixed shape."""

from collections import deque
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

    lanes: Any  # [lanes, rows a lane]: the rows that the SELs read end to end; -1 in padding.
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


class Room(NamedTuple):
    """The shape of one device's pack."""

    lanes: int
    length: int
    documents: int
    event: int = EVENT_TOKENS
    rows_a_lane: int = 1


def pack(
    examples: Sequence[Example], length: int, tokens: int, devices: int, rows_a_lane: int = 1
) -> Iterator[tuple[list[Seat], Pack]]:
    """Batches of about `tokens` a device. No document is divided or cut."""
    usual = max(tokens // length, 1)
    documents = max(usual * rows_a_lane // _ROWS_A_DOCUMENT, min(usual, 8))
    needs = [len(_lanes(each, length, rows_a_lane)) for each in examples]
    rooms = [
        Room(grown(usual, lanes), length, documents, grown(min(length, EVENT_TOKENS), len(each.event)), rows_a_lane)
        for each, lanes in zip(examples, needs, strict=True)
    ]
    for room in sorted(set(rooms)):
        sizes = {place: (needs[place], 1) for place, own in enumerate(rooms) if own == room}
        bins = first_fit(sizes, (room.lanes, documents))
        for start in range(0, len(bins), devices):
            yield fill(examples, bins[start : start + devices], devices, room)


def _lanes(example: Example, length: int, rows_a_lane: int) -> list[list[int]]:
    """The longest row that is left takes the shortest with it, if they fit."""
    sizes, lanes = list(map(len, example.rows)), []
    waiting = deque(sorted(range(len(sizes)), key=sizes.__getitem__))
    while waiting:
        lanes.append(lane := [waiting.pop()])
        while waiting and len(lane) < rows_a_lane and sum(sizes[row] for row in [*lane, waiting[0]]) <= length:
            lane.append(waiting.popleft())
    return lanes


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


def fill(examples: Sequence[Example], bins: list[list[int]], devices: int, room: Room) -> tuple[list[Seat], Pack]:
    rows, documents = room.lanes * room.rows_a_lane, room.documents
    by_row, by_document = devices * rows, devices * documents
    shapes = (by_row, room.length), by_row, by_row, by_row, (by_document, room.event), by_document, by_document
    lanes = np.full((devices * room.lanes, room.rows_a_lane), -1, np.int32)
    batch, seats = Pack(lanes, *(np.zeros(shape, np.int32) for shape in shapes)), []
    batch.owners[:] = -1
    for device, places in enumerate(bins):
        row, free_lanes = 0, iter(lanes[device * room.lanes :])
        for owner, place in enumerate(places):
            example, document, first = examples[place], device * documents + owner, device * rows + row
            seats.append(Seat(place, document, slice(first, first + len(example.rows))))
            batch.events[document, : len(example.event)] = example.event
            batch.event_lengths[document], batch.topics[document] = len(example.event), row + example.topic
            for number, ids in enumerate(example.rows):
                batch.ids[first + number, : len(ids)] = ids
                batch.lengths[first + number] = len(ids)
            batch.owners[seats[-1].rows], batch.numbers[seats[-1].rows] = owner, np.arange(len(example.rows))
            for numbers in _lanes(example, room.length, room.rows_a_lane):
                next(free_lanes)[: len(numbers)] = [row + number for number in numbers]
            row += len(example.rows)
    return seats, batch

"""What a pretrained encoder is given: runs of whole sentences, each run beside the event."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from docjax.encoders.batching import Shape, TokenBatch, TokenSequence, lay_out
from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.batching import EVENT_TOKENS, Example, Pack, Room, Seat, fill, first_fit, grown

_ROWS_A_WINDOW = 24  # Sets the room in a training batch. A document with more gets a larger one.


class Windows(NamedTuple):
    sequences: list[TokenSequence]
    # In place of each id, where that token is in the sequences laid end to end. Each row opens with its window's [CLS].
    places: Example

    @property
    def size(self) -> int:
        return sum(len(sequence.ids) for sequence in self.sequences)


def runs(example: Example, room: int) -> Iterator[range]:
    """The rows of each window. One starts at the topic sentence, so that text in front of it moves no later cut."""
    start, free = 0, room
    for number, row in enumerate(example.rows):
        if number > start and (len(row) > free or number == example.topic):
            yield range(start, number)
            start, free = number, room
        free -= len(row)
    yield range(start, len(example.rows))


def room_beside(event: Sequence[int], tokenizer: Tokenizer, length: int) -> int:
    return length - tokenizer.pair_overhead - len(event)


def cut(example: Example, tokenizer: Tokenizer, length: int) -> Windows:
    sequences, rows, event, start = list[TokenSequence](), list[list[int]](), range(0), 0
    for run in runs(example, room_beside(example.event, tokenizer, length)):
        text = [id_ for number in run for id_ in example.rows[number]]
        sequences.append(tokenizer.pair(text, example.event))
        place, of_event = (start + each for each in tokenizer.pair_starts(len(text)))
        for number in run:
            rows.append([start, *range(place, place := place + len(example.rows[number]))])
        if example.topic in run:
            event = range(of_event, of_event + min(len(example.event), EVENT_TOKENS))
        start += len(sequences[-1].ids)
    return Windows(sequences, Example(event, rows, example.topic))


def shifted(places: Example, by: int) -> Example:
    return Example([at + by for at in places.event], [[at + by for at in row] for row in places.rows], places.topic)


def training_batches(
    documents: Sequence[Windows], row_length: int, length: int, tokens: int, devices: int
) -> Iterator[tuple[list[Seat], Pack, list[int], TokenBatch]]:
    """Packs with their windows, and each window's document. A gradient needs a whole document on one device."""

    def shape(document: Windows) -> tuple[int, int, int]:
        own = length if max(len(each.ids) for each in document.sequences) > length // 2 else length // 2
        windows = grown(max(tokens // own, 1), len(document.sequences))
        return windows, own, grown(_ROWS_A_WINDOW * windows * own // length + 1, len(document.places.rows))

    shapes = list(map(shape, documents))
    for windows, own, rows in sorted(set(shapes)):
        alike = [place for place, each in enumerate(shapes) if each == (windows, own, rows)]
        sizes = {place: (len(documents[place].sequences), len(documents[place].places.rows)) for place in alike}
        bins = first_fit(sizes, (windows, rows))
        for first in range(0, len(bins), devices):
            chosen = (bins[first : first + devices] + [[]] * devices)[:devices]
            examples, owners = [each.places for each in documents], list[int]()
            for places in chosen:
                for place, start in zip(places, np.cumsum([0, *(documents[at].size for at in places)]), strict=False):
                    examples[place] = shifted(examples[place], int(start))
                owners += ([at for at in places for _ in documents[at].sequences] + [-1] * windows)[:windows]
            shares = [[each for at in places for each in documents[at].sequences] for places in chosen]
            seats, pack = fill(examples, chosen, devices, Room(rows, row_length, windows))
            yield seats, pack, owners, lay_out(shares, Shape(windows, own, windows * own))


def opening(example: Example, tokenizer: Tokenizer, length: int, *, event_first: bool) -> tuple[TokenSequence, int]:
    """For BERT-B (section 6.3.4): the event with as much of the document as fits, and how many tokens that is."""
    document = list(islice(chain.from_iterable(example.rows), room_beside(example.event, tokenizer, length)))
    return tokenizer.pair(*((example.event, document) if event_first else (document, example.event))), len(document)

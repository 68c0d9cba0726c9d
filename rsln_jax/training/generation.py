"""Training examples that the labelled rows lack, made from those rows' own events and sentences."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.architecture import Architecture
from rsln_jax.batching import Example
from rsln_jax.results import LABELS
from rsln_jax.training.settings import GenerationSettings
from rsln_jax.training.stories import CUE, story
from rsln_jax.windows import room_beside, runs

UNKNOWN = LABELS.index("Uu")
MOST_CUES = 8
_COMMON = 0.25  # A token in this share of the documents says nothing about what one is about.
_MOST_SHARED = 0.2  # Of an event's telling tokens, by a document that is unrelated to it.


class Lesson(NamedTuple):
    example: Example
    label: int
    related: tuple[int, int]  # The rows outside this range are known to be about something else.
    generated: bool = False
    cues: Sequence[tuple[int, int]] = ()  # The row and place of each token that is known to decide the label.


class Lessons:
    """The labelled rows, and after them the generated ones. Each is drawn anew whenever it is used."""

    def __init__(
        self,
        row: Callable[[int], tuple[Example, int]],
        count: int,
        settings: GenerationSettings,
        sizes: Architecture,
        tokenizer: Tokenizer,
    ) -> None:
        self._row, self._count, self._settings, self._sizes, self._tokenizer = row, count, settings, sizes, tokenizer
        self._unrelated, self._worded = round(settings.unrelated * count), round(settings.worded * count)

    def __len__(self) -> int:
        return self._count + self._unrelated + self._worded

    def draw(self, number: int, seed: Sequence[int]) -> Lesson:
        random = np.random.default_rng(seed)
        example, label = self._row(number if number < self._count else int(random.integers(self._count)))
        if number >= self._count + self._unrelated:
            return self._worded_lesson(example, random)
        if number >= self._count and (stranger := self._stranger(example.event, random)):
            shortened = self._cropped(stranger._replace(event=example.event), 1)
            return Lesson(shortened, UNKNOWN, (0, len(shortened.rows)), generated=True)
        if self._settings.most_windows:
            example = self._cropped(example, min(int(random.geometric(0.55)), self._settings.most_windows))
        noise = self._noise(example, random, 1, 4) if random.random() < self._settings.prefixed else []
        apart = int(random.integers(len(noise))) if noise and random.random() < 0.3 else 0
        rows = [*noise, *example.rows]
        topic = example.topic + len(noise) if example.topic else apart
        return Lesson(Example(example.event, rows, topic), label, (len(noise), len(rows)))

    def _cropped(self, example: Example, windows: int) -> Example:
        """From the topic sentence on, which is where most of the signal is for the cost."""
        rest = Example(example.event, example.rows[example.topic :], 0)
        cuts = list(runs(rest, room_beside(example.event, self._tokenizer, self._sizes.window_tokens)))
        return rest._replace(rows=rest.rows[: cuts[:windows][-1].stop])

    def _worded_lesson(self, example: Example, random: np.random.Generator) -> Lesson:
        own, other = example.event, (self._stranger(example.event, random) or Example((), [], 0)).event
        event, sentences, label = story(self._tokenizer.text(own), self._tokenizer.text(other), Random(random.random()))
        noise, size = self._noise(example, random, 0, 3), self._sizes.row_tokens
        first = int(random.integers(len(noise) + 1))
        rows, cues = noise[:first], list[tuple[int, int]]()
        for sentence in sentences:
            ids, marked = self._with_cues(sentence)
            cues += [(len(rows) + place // size, place % size) for place in marked]
            rows += [ids[start : start + size] for start in range(0, len(ids), size)]
        worded = Example(self._tokenizer.ids(event), rows + noise[first:], 0)
        return Lesson(worded, LABELS.index(label), (first, len(rows)), generated=True, cues=cues)

    def _with_cues(self, sentence: str) -> tuple[list[int], list[int]]:
        """Its tokens, and the places of those that are marked."""
        marked = [number % 2 for number, piece in enumerate(sentence.split(CUE)) for _ in piece]
        ids, offsets = self._tokenizer.with_offsets(sentence.replace(CUE, ""))
        return ids, [place for place, (_, end) in enumerate(offsets) if marked[end - 1]]

    def _noise(self, example: Example, random: np.random.Generator, least: int, bound: int) -> list[Sequence[int]]:
        strangers = (self._stranger(example.event, random) for _ in range(random.integers(least, bound)))
        return [each.rows[int(random.integers(len(each.rows)))] for each in strangers if each]

    def _stranger(self, event: Sequence[int], random: np.random.Generator) -> Example | None:
        """A row about something else. Different events can be about one story, so the words decide."""
        telling = set(event) - self._common or set(event)
        for number in random.integers(self._count, size=20).tolist():
            other = self._row(number)[0]
            if len(telling & set(other.event).union(*other.rows)) <= _MOST_SHARED * len(telling):
                return other
        return None

    @cached_property
    def _common(self) -> set[int]:
        sample = range(0, self._count, -(-self._count // 2000))
        counts = Counter(id_ for number in sample for id_ in set[int]().union(*self._row(number)[0].rows))
        return {id_ for id_, count in counts.items() if count > _COMMON * len(sample)}

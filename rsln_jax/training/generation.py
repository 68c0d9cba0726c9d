"""Training examples that the labelled rows lack, made from those rows' own events and sentences."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.architecture import Architecture
from rsln_jax.batching import Example
from rsln_jax.results import LABELS
from rsln_jax.training.settings import GenerationSettings
from rsln_jax.windows import room_beside, runs

UNKNOWN = LABELS.index("Uu")
_COMMON = 0.25  # A token in this share of the documents says nothing about what one is about.
_MOST_SHARED = 0.2  # Of an event's telling tokens, by a document that is unrelated to it.
_WORDINGS = {
    "CT+": """{}.|{} on Tuesday.|Officials confirmed that {}.|It is now official: {}.|{}, the records show.
        |{}, it was announced today.|The rumours were true: {}.|There is no longer any doubt that {}.
        |Some had doubted it, but {}.|An inquiry has established that {}.""",
    "CT-": """Officials denied that {}.|It is not true that {}.|Reports that {} are false.|The story that {} is a hoax.
        |A spokesman dismissed claims that {}.|Rumours said that {}. They turned out to be wrong.
        |You may have read that {}. It never happened.|The claim that {} has been debunked.
        |A fake article said that {}.|{}? No, the story was made up.|An inquiry has ruled out that {}.""",
    "PS+": """It is rumoured that {}.|{}, according to unconfirmed reports.|It is possible that {}.|Reportedly, {}.
        |Sources claim that {}.|It may be that {}.|{}, a newspaper alleges. Officials would not comment.
        |There is speculation that {}.|Some believe that {}, but this could not be verified.|Perhaps {}.""",
    "PS-": """It is unlikely that {}.|Experts doubt that {}.|It is probably not the case that {}.
        |It seems improbable that {}.""",
}
_WORDED_SHARES = {"CT+": 0.27, "CT-": 0.3, "PS+": 0.25, "PS-": 0.08, "Uu": 0.1}


class Lesson(NamedTuple):
    example: Example
    label: int
    related: tuple[int, int]  # The rows outside this range are known to be about something else.
    generated: bool = False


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
        label = str(random.choice(list(_WORDED_SHARES), p=list(_WORDED_SHARES.values())))
        stranger = self._stranger(example.event, random) if label == "Uu" else None
        label = str(random.choice(list(_WORDINGS))) if label == "Uu" else label
        before, after = str(random.choice(_WORDINGS[label].split("|"))).strip().split("{}")
        ids = [*self._tokenizer.ids(before.strip()), *(stranger or example).event, *self._tokenizer.ids(after)]
        size = self._sizes.row_tokens
        own, noise = (
            [ids[start : start + size] for start in range(0, len(ids), size)],
            self._noise(example, random, 0, 3),
        )
        first = int(random.integers(len(noise) + 1))
        worded = Example(example.event, [*noise[:first], *own, *noise[first:]], 0)
        return Lesson(worded, UNKNOWN if stranger else LABELS.index(label), (first, first + len(own)), generated=True)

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

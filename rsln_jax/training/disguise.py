"""Stops a model from learning which label goes with which story.

Many documents share one event, and mostly one label, so the story's own words predict the label in training and
nowhere else. Swapping those words, alike in event and document, leaves only whether they match.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from rsln_jax.batching import Example


class Disguise:
    def __init__(self, examples: Iterable[Example], share: float) -> None:
        """A token is swapped if it occurs with less than `share` of the distinct events."""
        by_event = defaultdict[tuple[int, ...], set[int]](set)
        for example in examples if share else ():
            by_event[tuple(example.event)].update(example.event, *example.rows)
        counts = Counter(id_ for ids in by_event.values() for id_ in ids)
        self._rare = sorted(id_ for id_, count in counts.items() if count < share * len(by_event))
        self._ranks = {id_: rank for rank, id_ in enumerate(self._rare)}

    def __call__(self, example: Example, seed: Sequence[int]) -> Example:
        if not self._rare:
            return example
        shift = int(np.random.default_rng(seed).integers(len(self._rare)))

        def swapped(ids: Sequence[int]) -> list[int]:
            return [self._rare[self._ranks[id_] - shift] if id_ in self._ranks else id_ for id_ in ids]

        return Example(swapped(example.event), [swapped(row) for row in example.rows], example.topic)

"""Where a document's account of an event begins. News says the most there, whatever a page puts in front of it."""

from collections.abc import Sequence

from docjax.text.words import stems

_CLOSE = 0.6  # Of the best passage's overlap with the event.
_REACH = 4
_NEAR_THE_TOP = 3


def first_on_topic(event: str, sentences: Sequence[str]) -> int:
    wanted = set(stems(event))
    shared = [len(wanted.intersection(stems(sentence))) for sentence in sentences]
    # A stray sentence can share words by chance. An account goes on sharing them.
    sustained = [count and 2 * count + sum(shared[at + 1 : at + 1 + _REACH]) for at, count in enumerate(shared)]
    least = _CLOSE * max(sustained)
    start = next(number for number, score in enumerate(sustained) if score >= least)
    while earlier := [number for number in range(max(start - 2, 0), start) if shared[number]]:
        start = earlier[0]
    return start - 1 if start > _NEAR_THE_TOP else 0

"""The default retriever: each pick favours the claim's words that the earlier picks lack."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from docjax.text.words import stems
from r2f_jax.retrieval.index import postings

_COVERED_WEIGHT = 0.4  # What a word still counts for, each time a pick holds it.
_LEAST_WEIGHT = 1e-3  # Keeps the running scores clear of rounding.
_REFERS_BACK = re.compile(r"\W*(?:he|she|it|they|his|her|its|their|this|these|that)\b", re.IGNORECASE)


class Coverage:
    def __init__(self, sentences: Sequence[str]) -> None:
        self._sentences = sentences
        self._words = [set(stems(sentence)) for sentence in sentences]
        self._holders = holders = postings(self._words)
        self._holders_of = cache(lambda word: np.array(holders[word]))

    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        return [list(islice(self._picks(claim), k)) for claim in claims]

    def _picks(self, claim: str) -> Iterator[int]:
        count = len(self._sentences)
        holders = {word: self._holders_of(word) for word in stems(claim) if word in self._holders}
        weights = {word: math.log(1 + count / len(numbers)) for word, numbers in holders.items()}
        scores, picked = np.zeros(count), list[int]()
        for word, numbers in holders.items():
            scores[numbers] += weights[word]
        while len(picked) < count:
            if scores[pick := int(scores.argmax())] <= 0:
                # No word is shared, but a paraphrase may still be near the best pick.
                remaining = np.flatnonzero(scores == 0)
                pick = int(remaining[np.abs(remaining - (picked[0] if picked else 0)).argmin()])
            # "It is based in Turku" needs the sentence before it, or the reader takes "it" for something else.
            with_context = pick > 0 and scores[pick - 1] >= 0 and _REFERS_BACK.match(self._sentences[pick])
            for number in (pick, pick - 1) if with_context else (pick,):
                yield number
                scores[number] = -np.inf
                picked.append(number)
                for word in sorted(weights.keys() & self._words[number]):
                    if weights[word] > _LEAST_WEIGHT:
                        scores[holders[word]] -= (1 - _COVERED_WEIGHT) * weights[word]
                        weights[word] *= _COVERED_WEIGHT

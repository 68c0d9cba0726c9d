"""Of the sentences that the reader was given, the few that bear on the claim."""

import math
from collections import Counter
from collections.abc import Sequence

from docjax.text.words import stems

_LEAST_GAIN = 0.16  # A further sentence must bring this share of the claim's words, by weight.
_MOST_SHOWN = 4


def narrow(claim: str, ranked: Sequence[str]) -> list[int]:
    """Places in `ranked`, which has the retriever's best first."""
    wanted = set(stems(claim))
    holdings = [wanted.intersection(stems(text)) for text in ranked]
    counts = Counter(word for words in holdings for word in words)
    weights = {word: math.log(1 + len(ranked) / counts[word]) for word in sorted(counts)}
    least, shown = _LEAST_GAIN * sum(weights.values()), [0]
    while len(shown) < _MOST_SHOWN:
        weights = {word: weight for word, weight in weights.items() if word not in holdings[shown[-1]]}
        gains = [sum(weight for word, weight in weights.items() if word in words) for words in holdings]
        if max(gains) <= least:
            break
        shown.append(gains.index(max(gains)))
    return shown

"""The paper's sparse retrievers, and its random baseline."""

import zlib
from collections.abc import Sequence

import numpy as np
from rank_bm25 import BM25Okapi

from r2f_jax.retrieval.index import best, postings


def _word_set(text: str) -> set[str]:
    # The package finds an empty word between spaced full stops, and the paper's figures include that.
    return {word for piece in text.split(".") if piece for word in piece.split() or [""]}


class Rouge1:
    """ROUGE-1 F on sets of words, with case kept and full stops dropped, as the `rouge` package has it."""

    def __init__(self, sentences: Sequence[str]) -> None:
        words = [_word_set(sentence) for sentence in sentences]
        self._sizes = np.array([len(each) for each in words])
        self._holders = postings(words)

    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        return [best(self._scores(_word_set(claim)), k) for claim in claims]

    def _scores(self, words: set[str]) -> np.ndarray:
        hits = np.array([number for word in words for number in self._holders.get(word, ())], int)
        shared = np.bincount(hits, minlength=len(self._sizes))
        precision, recall = shared / max(len(words), 1), shared / np.maximum(self._sizes, 1)
        return 2 * (precision * recall / (precision + recall + 1e-8))


class Bm25:
    def __init__(self, sentences: Sequence[str]) -> None:
        self._index = BM25Okapi([sentence.split() for sentence in sentences])

    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        return [best(self._index.get_scores(claim.split()), k) for claim in claims]


class Chance:
    """Seeded by the claim, so that a result does not depend on what was checked before it."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self._count = len(sentences)

    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        generators = (np.random.default_rng(zlib.crc32(claim.encode())) for claim in claims)
        return [each.choice(self._count, min(k, self._count), replace=False).tolist() for each in generators]

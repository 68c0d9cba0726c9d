"""Documents to time and compare on: rows of a file, or generated ones with the sizes of news articles."""

from itertools import islice
from pathlib import Path

import numpy as np

from docjax.encoders.batching import TokenSequence
from r2f_jax import Checker, Document
from r2f_jax.rows import read_rows


def documents(count: int, files: list[Path]) -> list[Document]:
    if not files:
        return generated(count)
    share = -(-count // len(files))
    return [row.document for file in files for row in islice(read_rows(file, labelled=False), share)]


def generated(count: int, seed: int = 0) -> list[Document]:
    """Premises of about 800 words. Each of four claims is a premise sentence with some words changed."""
    random = np.random.default_rng(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    vocabulary = np.array(["".join(random.choice(syllables, random.integers(2, 4))) for _ in range(5000)])
    frequencies = 1 / np.arange(10, 10 + len(vocabulary))

    def words(number: int) -> np.ndarray:
        return random.choice(vocabulary, number, p=frequencies / frequencies.sum())

    def text(sentences: list[np.ndarray]) -> str:
        return " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)

    def document() -> Document:
        premise = [words(random.integers(8, 45)) for _ in range(30)]
        chosen = [premise[number] for number in random.choice(30, 4, replace=False)]
        claims = [np.where(random.random(len(each)) < 0.4, words(len(each)), each) for each in chosen]
        return Document.of(text(premise), text(claims))

    return [document() for _ in range(count)]


def reader_inputs(checker: Checker, documents: list[Document]) -> list[TokenSequence]:
    """The distinct sequences that `checker` would read, sorted by length."""
    claims = (claim for document in documents for claim in checker.planner.plan(document))
    return sorted({sequence for claim in claims for sequence in claim.sequences}, key=lambda each: len(each.ids))


def logits(checker: Checker, sequences: list[TokenSequence]) -> np.ndarray:
    return checker.reader.runner(sequences)[:, : checker.reader.labels.count]

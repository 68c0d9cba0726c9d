"""Models and documents to time and compare on: real ones, or generated ones of the same sizes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from docjax.encoders.batching import TokenSequence
from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.encoders.hub import NLI_ENCODER, locate
from r2f_jax import Checker, Document
from r2f_jax.retrieval.dense import DEFAULT_ENCODER
from r2f_jax.rows import read_rows
from rsln_jax.corpora import Case

_SHAPES = SHAPES | {
    "minilm": SHAPES["roberta-base"] | {"num_hidden_layers": 6, "hidden_size": 384, "intermediate_size": 1536}
}
_ON_THE_HUB = {
    "deberta-v3-base": NLI_ENCODER,
    "roberta-large": "FacebookAI/roberta-large-mnli",
    "minilm": DEFAULT_ENCODER,
}


@dataclass(frozen=True)
class Options:
    scratch: Path
    hub: bool
    data: list[Path]
    documents: int
    repeats: int

    def reader(self, shape: str) -> Path:
        if self.hub and shape in _ON_THE_HUB:
            return locate(_ON_THE_HUB[shape])
        if not (folder := self.scratch / shape).exists():
            texts = (text for each in documents(300, self.data) + generated(300) for text in each.passages)
            write_blank_model(folder, _SHAPES[shape], ("entailment", "neutral", "contradiction"), texts)
        return folder

    def write_rows(self, name: str, rows: Iterable[Document]) -> Path:
        fields = ({"premise": each.passages, "hypothesis": each.hypothesis, "label": "entailment"} for each in rows)
        return self._write(name, fields)

    def write_events(self, cases: Iterable[Case]) -> Path:
        return self._write(
            "events", ({"event": each.event, "document": each.document, "label": "CT+"} for each in cases)
        )

    def _write(self, name: str, rows: Iterable[dict[str, Any]]) -> Path:
        (file := self.scratch / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        return file


def documents(count: int, files: list[Path]) -> list[Document]:
    if not files:
        return generated(count)
    share = -(-count // len(files))
    return [row.document for file in files for row in islice(read_rows(file, labelled=False), share)]


class _Writer:
    """Made-up words, with the frequencies of real ones."""

    def __init__(self, seed: int) -> None:
        syllables, fixed = [one + other for one in "bdfgklmnprstvz" for other in "aeiou"], np.random.default_rng(0)
        self._vocabulary = np.array(["".join(fixed.choice(syllables, fixed.integers(2, 4))) for _ in range(5000)])
        self._bounds, self.random = np.cumsum(1 / np.arange(10, 5010)), np.random.default_rng(seed)

    def words(self, count: int) -> np.ndarray:
        return self._vocabulary[np.searchsorted(self._bounds, self.random.random(count) * self._bounds[-1])]


def _text(sentences: Iterable[np.ndarray]) -> str:
    return " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)


def generated(count: int, seed: int = 0, claims: int = 4) -> list[Document]:
    """Premises of about 800 words. Each claim is a premise sentence with some words changed."""
    writer = _Writer(seed)

    def document() -> Document:
        premise = [writer.words(size) for size in writer.random.integers(8, 45, 30)]
        chosen = [premise[number] for number in writer.random.choice(30, claims, replace=False)]
        changed = (np.where(writer.random.random(len(each)) < 0.4, writer.words(len(each)), each) for each in chosen)
        return Document.of(_text(premise), _text(changed))

    return [document() for _ in range(count)]


def events(count: int) -> list[Case]:
    """Articles of about 15 sentences of about 22 words, both spread as in news."""
    writer = _Writer(0)

    def sizes(typical: int, spread: float, number: int) -> np.ndarray:
        return np.ceil(typical * writer.random.lognormal(0, spread, number)).astype(int)

    articles = [list(map(writer.words, sizes(22, 0.5, sentences))) for sentences in sizes(15, 0.6, count)]
    return [Case(_text([article[0][:10]]), _text(article)) for article in articles]


def reader_inputs(checker: Checker, documents: list[Document]) -> list[TokenSequence]:
    """The distinct sequences that `checker` reads, second looks included, sorted by length."""
    runner, seen = checker.reader.runner, set[TokenSequence]()
    submit = runner.submit

    def noting(sequences: list[TokenSequence]) -> Any:
        seen.update(sequences)
        return submit(sequences)

    runner.submit = noting
    checker.check_many(documents)
    del runner.submit
    return sorted(seen, key=lambda each: (len(each.ids), each))


def logits(checker: Checker, sequences: list[TokenSequence]) -> np.ndarray:
    return checker.reader.runner(sequences)[:, : checker.reader.labels.count]

"""The front door: retrieve, read and fuse."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from docjax.devices import Compute
from docjax.encoders.hub import locate
from docjax.encoders.model import Classifier
from docjax.encoders.pretrained import Pretrained, loading
from docjax.encoders.runner import Pending, Runner
from docjax.errors import InputError
from r2f_jax import results
from r2f_jax.documents import Document
from r2f_jax.labels import Labels
from r2f_jax.planning import Claim, Planner
from r2f_jax.recipe import Recipe, named_recipe
from r2f_jax.results import Result, Sentence
from r2f_jax.retrieval import load_retriever

DEFAULT_READER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_BATCHES_A_CHUNK = 64  # Enough to fill most batches of each length.
_DOCUMENTS_A_CHUNK = 2048
_CHARACTERS_A_CHUNK = 1 << 25

Planned = tuple[Document, list[Claim]]


class Checker:
    """Says which sentences of a hypothesis a premise supports, and on what evidence."""

    def __init__(self, recipe: Recipe, planner: Planner, runner: Runner, labels: Labels) -> None:
        self.recipe, self.planner, self.runner, self.labels = recipe, planner, runner, labels

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        recipe: str | None = None,
        retriever: str | None = None,
        k: int | None = None,
        threshold: float | None = None,
        precision: str = "auto",
    ) -> "Checker":
        """Loads a reader from a Hugging Face name or a folder.

        Args:
            model: The reader. By default, DeBERTa-v3-base trained on MNLI, FEVER and ANLI.
            recipe: `paper` splits, retrieves and matches strings as the paper does.
            retriever: `coverage`, `rouge1`, `bm25`, `random`, `dense` or `dense:MODEL`.
            k: How many evidence sentences a claim gets.
            threshold: The lowest score that counts as supported.
            precision: Of matrix products: `bfloat16`, `float32`, or `auto` for the faster.
        """
        model = DEFAULT_READER if model is None else model
        chosen = named_recipe(recipe or "default").with_options(retriever, k, threshold)
        compute = Compute.for_hardware(precision)
        retrieve = load_retriever(chosen.retriever, precision)
        folder = locate(model)
        with loading(model):
            pretrained = Pretrained.open(folder)
            labels = Labels.named(pretrained.labels)
            reader = pretrained.fill(Classifier(pretrained.config, compute, labels.count), compute)
        # The reader keeps the layout that it was trained on, whatever the recipe.
        chosen = replace(chosen, layout=Recipe.layout, max_length=min(chosen.max_length, pretrained.config.max_length))
        planner = Planner(chosen, pretrained.tokenizer, retrieve, match_substrings=recipe == "paper")
        return cls(chosen, planner, Runner(reader.encoder, reader.head), labels)

    def check(self, premise: str | Sequence[str], hypothesis: str, question: str | None = None) -> Result:
        """`premise` is one text or a list of passages. `question` is what `hypothesis` answers, if anything."""
        return next(self.stream([Document.of(premise, hypothesis, question)]))

    def check_many(self, pairs: Iterable[Sequence[Any] | Document]) -> list[Result]:
        """Checks each (premise, hypothesis) or (premise, hypothesis, question), batched, in order."""
        return list(self.stream(pairs))

    def stream(self, pairs: Iterable[Sequence[Any] | Document]) -> Iterator[Result]:
        """As `check_many`, but lazily and in bounded memory."""
        # The devices read one chunk while the host plans the next.
        running: deque[tuple[list[Planned], Pending]] = deque()
        try:
            for chunk in self._chunks(pairs):
                sequences = [sequence for _, claims in chunk for claim in claims for sequence in claim.sequences]
                running.append((chunk, self.runner.submit(sequences)))
                if len(running) > 1:
                    yield from self._results(*running.popleft())
            while running:
                yield from self._results(*running.popleft())
        finally:
            for _, pending in running:
                pending.cancel()

    def _chunks(self, pairs: Iterable[Sequence[Any] | Document]) -> Iterator[list[Planned]]:
        chunk, tokens, characters = list[Planned](), 0, 0
        for number, pair in enumerate(pairs):
            document = _as_document(pair, number)
            claims = self.planner.plan(document)
            chunk.append((document, claims))
            tokens += sum(len(sequence.ids) for claim in claims for sequence in claim.sequences)
            characters += sum(map(len, document.passages))
            if (
                tokens >= _BATCHES_A_CHUNK * self.runner.batch_tokens
                or len(chunk) >= _DOCUMENTS_A_CHUNK
                or characters >= _CHARACTERS_A_CHUNK
            ):
                yield chunk
                chunk, tokens, characters = [], 0, 0
        if chunk:
            yield chunk

    def _results(self, chunk: list[Planned], pending: Pending) -> Iterator[Result]:
        logits = pending.result().astype(np.float64)
        scores, contradictions = expit(self.labels.credibility(logits)), self.labels.contradicts(logits)
        readings = zip(scores.tolist(), contradictions.tolist(), strict=True)
        for document, claims in chunk:
            yield _fuse([self._judge(document, claim, [next(readings) for _ in claim.sequences]) for claim in claims])

    def _judge(self, document: Document, claim: Claim, readings: list[tuple[float, bool]]) -> Sentence:
        score, contradicted = min(readings) if readings else (claim.known_score, False)
        if score is None:
            verdict = results.NO_CLAIM
        elif score >= self.recipe.threshold:
            verdict = results.SUPPORTED
        else:
            verdict = results.CONTRADICTED if contradicted else results.UNSUPPORTED
        span = claim.span
        return Sentence(span.of(document.hypothesis), span.start, span.end, score, verdict, claim.evidence)


def _fuse(sentences: list[Sentence]) -> Result:
    """Equation 3: a document is as credible as its least credible sentence."""
    scores = [sentence.score for sentence in sentences if sentence.score is not None]
    if not scores:
        return Result(results.NO_CLAIMS, None, sentences)
    holds = all(sentence.verdict in (results.SUPPORTED, results.NO_CLAIM) for sentence in sentences)
    return Result(results.ENTAILMENT if holds else results.NOT_ENTAILMENT, min(scores), sentences)


def _as_document(pair: Sequence[Any] | Document, number: int) -> Document:
    if isinstance(pair, Document):
        return pair
    try:
        if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
            raise InputError(f"expected (premise, hypothesis), received {pair!r:.40}")
        return Document.of(*pair)
    except InputError as error:
        raise InputError(f"pair {number}: {error}") from None

"""The front door: retrieve, read and fuse."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

from docjax.devices import Compute
from docjax.encoders.runner import Pending
from docjax.errors import InputError, naming
from r2f_jax import results
from r2f_jax.claims import Claim, Plans, Reading
from r2f_jax.documents import Document
from r2f_jax.planning import make_planner
from r2f_jax.reader import Reader, Scores
from r2f_jax.recipe import DEFAULT_READER, SEMANTIC_MATCH, Recipe, named_recipe
from r2f_jax.results import Result, Sentence
from r2f_jax.storage import load_model

_BATCHES_A_CHUNK = 64  # Enough to fill most batches of each length.
_DOCUMENTS_A_CHUNK = 2048
_CHARACTERS_A_CHUNK = 1 << 25


class Planned(NamedTuple):
    document: Document
    claims: list[Claim]
    reading: Reading


class Checker:
    """Says which sentences of a hypothesis a premise supports, and on what evidence."""

    def __init__(self, recipe: Recipe, planner: Plans, reader: Reader) -> None:
        self.recipe, self.planner, self.reader = recipe, planner, reader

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
        """Loads a reader from a Hugging Face name, a model folder or a training workdir.

        Args:
            model: The reader. By default, DeBERTa-v3-base trained on MNLI, FEVER and ANLI.
            recipe: `paper` splits, retrieves and matches strings as the paper does. By default, the model's own.
            retriever: `coverage`, `rouge1`, `bm25`, `random`, `dense` or `dense:MODEL`.
            k: How many evidence sentences a claim gets.
            threshold: The lowest score that counts as supported.
            precision: Of matrix products: `bfloat16`, `float32`, or `auto` for the faster.
        """
        asked, compute = None if recipe is None else named_recipe(recipe), Compute.for_hardware(precision)
        stored = load_model(DEFAULT_READER if model is None else model)
        chosen = asked.for_reader(stored.recipe) if asked else stored.recipe
        chosen = chosen.with_options(retriever, k, threshold).within(stored.config.max_length)
        planner = make_planner(chosen, stored.tokenizer, match_substrings=recipe == "paper", precision=precision)
        return cls(chosen, planner, Reader(stored.network(compute)))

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
                running.append((chunk, self.reader.submit([planned.reading for planned in chunk])))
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
            chunk.append(Planned(document, claims, Reading.of(claims)))
            tokens += sum(len(sequence.ids) for sequence in chunk[-1].reading.sequences)
            characters += sum(map(len, document.passages))
            if (
                tokens >= _BATCHES_A_CHUNK * self.reader.runner.batch_tokens
                or len(chunk) >= _DOCUMENTS_A_CHUNK
                or characters >= _CHARACTERS_A_CHUNK
            ):
                yield chunk
                chunk, tokens, characters = [], 0, 0
        if chunk:
            yield chunk

    def _results(self, chunk: list[Planned], pending: Pending) -> Iterator[Result]:
        scores = self.reader.scores([planned.reading for planned in chunk], pending)
        return map(self._result, chunk, scores)

    def _result(self, planned: Planned, scores: Scores) -> Result:
        judged = iter(scores.sequences)
        if self.recipe.fusion == SEMANTIC_MATCH:  # Its sequences have no scores of their own.
            judged = repeat((scores.document, False))
        sentences = [
            self._judge(planned.document, claim, list(islice(judged, len(claim.sequences)))) for claim in planned.claims
        ]
        if not any(claim.claims_something for claim in planned.claims):
            return Result(results.NO_CLAIMS, None, sentences)
        label = results.ENTAILMENT if scores.document >= self.recipe.threshold else results.NOT_ENTAILMENT
        return Result(label, scores.document, sentences)

    def _judge(self, document: Document, claim: Claim, parts: list[tuple[float, bool]]) -> Sentence:
        score, contradicted = min(parts) if parts else (claim.known_score, False)
        if score is None:
            verdict = results.NO_CLAIM
        elif score >= self.recipe.threshold:
            verdict = results.SUPPORTED
        else:
            verdict = results.CONTRADICTED if contradicted else results.UNSUPPORTED
        span = claim.span
        return Sentence(span.of(document.hypothesis), span.start, span.end, score, verdict, claim.evidence)


def _as_document(pair: Sequence[Any] | Document, number: int) -> Document:
    if isinstance(pair, Document):
        return pair
    with naming(f"pair {number}"):
        if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
            raise InputError(f"expected (premise, hypothesis), received {pair!r:.40}")
        return Document.of(*pair)

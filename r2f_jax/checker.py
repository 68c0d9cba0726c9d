"""The front door: retrieve, read and fuse."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from docjax.devices import Compute
from docjax.errors import InputError, naming
from r2f_jax import results
from r2f_jax.claims import Claim, Plans, Reading
from r2f_jax.documents import Document
from r2f_jax.planning import make_planner
from r2f_jax.reader import Judged, Reader, Scores
from r2f_jax.recipe import MULTILINGUAL_READER, SEMANTIC_MATCH, Recipe, named_recipe
from r2f_jax.results import Result, Sentence
from r2f_jax.storage import Model, load_model

_BATCHES_A_CHUNK = 64  # Enough to fill most batches of each length.
_DOCUMENTS_A_CHUNK = 2048
_CHARACTERS_A_CHUNK = 1 << 25
_UNREADABLE = (
    "this reader cannot read some of the text, which therefore does not pass; "
    f"choose a multilingual one, such as --model {MULTILINGUAL_READER}"
)
Item = TypeVar("Item")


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
            model: The reader. By default, the shipped one: DeBERTa-v3-base, adapted to what language models write.
            recipe: `paper` splits, retrieves and matches strings as the paper does. By default, the model's own.
            retriever: `coverage`, `rouge1`, `bm25`, `random`, `dense` or `dense:MODEL`.
            k: How many evidence sentences a claim gets.
            threshold: The lowest score that counts as supported.
            precision: Of matrix products: `bfloat16`, `float32`, or `auto` for the faster.
        """
        return cls.of(load_model(model), recipe, retriever, k, threshold, precision)

    @classmethod
    def of(
        cls,
        stored: Model,
        recipe: str | None = None,
        retriever: str | None = None,
        k: int | None = None,
        threshold: float | None = None,
        precision: str = "auto",
    ) -> "Checker":
        asked, compute = None if recipe is None else named_recipe(recipe), Compute.for_hardware(precision)
        chosen = asked.for_reader(stored.recipe) if asked else stored.recipe
        chosen = chosen.with_options(retriever, k, threshold).within(stored.config.max_length)
        planner = make_planner(chosen, stored.tokenizer, match_substrings=recipe == "paper", precision=precision)
        return cls(chosen, planner, Reader(stored.network(compute), chosen))

    def check(self, premise: str | Sequence[str], hypothesis: str, question: str | None = None) -> Result:
        """`premise` is one text or a list of passages. `question` is what `hypothesis` answers, if anything."""
        return next(self.stream([Document.of(premise, hypothesis, question)]))

    def check_many(self, pairs: Iterable[Sequence[Any] | Document]) -> list[Result]:
        """Checks each (premise, hypothesis) or (premise, hypothesis, question), batched, in order."""
        return list(self.stream(pairs))

    def stream(self, pairs: Iterable[Sequence[Any] | Document]) -> Iterator[Result]:
        """As `check_many`, but lazily and in bounded memory."""
        # Each stage runs a chunk ahead of the next, so that the devices read while the host plans.
        first = _ahead((chunk, self.reader.submit(_readings(chunk))) for chunk in self._chunks(pairs))
        second = _ahead((chunk, self.reader.look_further(_readings(chunk), pending)) for chunk, pending in first)
        for chunk, looked in second:
            yield from map(self._result, chunk, self.reader.scores(_readings(chunk), looked))

    def _chunks(self, pairs: Iterable[Sequence[Any] | Document]) -> Iterator[list[Planned]]:
        chunk, tokens, characters = list[Planned](), 0, 0
        for number, pair in enumerate(pairs):
            with naming(f"pair {number}"):
                claims = self.planner.plan(document := _as_document(pair))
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

    def _result(self, planned: Planned, scores: Scores) -> Result:
        judged = iter(scores.sequences)
        if self.recipe.fusion == SEMANTIC_MATCH:  # Its sequences have no scores of their own.
            judged = repeat(Judged(scores.document, False))
        sentences = [
            self._judge(planned.document, claim, list(islice(judged, len(claim.sequences)))) for claim in planned.claims
        ]
        if not any(claim.claims_something for claim in planned.claims):
            return Result(results.NO_CLAIMS, None, sentences, planned.document)
        label = results.ENTAILMENT if scores.document >= self.recipe.threshold else results.NOT_ENTAILMENT
        unreadable = any(claim.unreadable for claim in planned.claims)
        return Result(label, scores.document, sentences, planned.document, _UNREADABLE if unreadable else None)

    def _judge(self, document: Document, claim: Claim, parts: list[Judged]) -> Sentence:
        score, contradicted, _ = min(parts) if parts else (claim.known_score, False, False)
        looks = dict(enumerate(claim.looks))
        looks |= {at: look for at, part in enumerate(parts) if part.looked_further and (look := claim.further[at]())}
        evidence = sorted({item for look in looks.values() for item in look.shown}, key=attrgetter("source", "start"))
        if score is None:
            verdict = results.NO_CLAIM
        elif score >= self.recipe.threshold:
            verdict = results.SUPPORTED
        else:
            verdict = results.CONTRADICTED if contradicted else results.UNSUPPORTED
        span = claim.span
        return Sentence(span.of(document.hypothesis), span.start, span.end, score, verdict, evidence)


def _readings(chunk: list[Planned]) -> list[Reading]:
    return [planned.reading for planned in chunk]


def _ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Gives each item only once the next has been made."""
    waiting = list(islice(items, 1))
    for item in items:
        yield waiting.pop()
        waiting.append(item)
    yield from waiting


def _as_document(pair: Sequence[Any] | Document) -> Document:
    if isinstance(pair, Document):
        return pair
    if not isinstance(pair, tuple | list) or len(pair) not in (2, 3):
        raise InputError(f"expected (premise, hypothesis), received {pair!r:.40}")
    return Document.of(*pair)

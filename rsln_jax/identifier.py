"""The front door: an event and a document to a factuality value, with the text that was kept."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from docjax.errors import InputError, naming
from rsln_jax.corpora import Case
from rsln_jax.planning import Plan, plan
from rsln_jax.predictor import Prediction, make_predictor
from rsln_jax.results import LABELS, Result, Sentence, Token
from rsln_jax.storage import Model, load_model

_TOKENS_A_CHUNK = 1 << 17
_DOCUMENTS_A_CHUNK = 1024


class Identifier:
    """Says whether a document presents an event as certain (CT) or possible (PS), and as true (+) or false (-)."""

    def __init__(self, model: Model) -> None:
        self.architecture, self._tokenizer, self._predict = model.architecture, model.tokenizer, make_predictor(model)

    @classmethod
    def load(cls, model: str | Path | None = None) -> "Identifier":
        """The shipped English model, or one from a model folder or a training workdir."""
        return cls(load_model(model))

    def identify(self, event: str, document: str) -> Result:
        case = Case(event, document)
        return next(self._results([(case, plan(case, self._tokenizer, self.architecture))]))

    def identify_many(self, pairs: Iterable[Sequence[str] | Case]) -> list[Result]:
        """Each (event, document), batched, in order."""
        return list(self.stream(pairs))

    def stream(self, pairs: Iterable[Sequence[str] | Case]) -> Iterator[Result]:
        """As `identify_many`, but lazily and in bounded memory."""
        chunk, tokens = list[tuple[Case, Plan]](), 0
        for number, pair in enumerate(pairs):
            with naming(f"pair {number}"):
                case = _as_case(pair)
                chunk.append((case, plan(case, self._tokenizer, self.architecture)))
            tokens += len(chunk[-1][1].places)
            if tokens >= _TOKENS_A_CHUNK or len(chunk) >= _DOCUMENTS_A_CHUNK:
                yield from self._results(chunk)
                chunk, tokens = [], 0
        yield from self._results(chunk)

    def _results(self, chunk: list[tuple[Case, Plan]]) -> Iterator[Result]:
        predictions = self._predict([own.example for _, own in chunk])
        return (_result(*planned, prediction) for planned, prediction in zip(chunk, predictions, strict=True))


def _as_case(pair: Sequence[str] | Case) -> Case:
    if isinstance(pair, Case):
        return pair
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"expected (event, document), received {pair!r:.40}")
    return Case(pair[0], pair[1])


def _result(case: Case, planned: Plan, prediction: Prediction) -> Result:
    places, weights = planned.places[prediction.kept], prediction.weights[prediction.kept].astype(float)
    bounds = np.searchsorted(places[:, 0], np.arange(len(planned.sentences) + 1))
    sentences = []
    for span, first, last in zip(planned.sentences, bounds[:-1], bounds[1:], strict=True):
        total = float(weights[first:last].sum())
        kept = zip(places[first:last].tolist(), (weights[first:last] / (total or 1)).tolist(), strict=True)
        tokens = [Token(start, end, weight) for (_, start, end), weight in kept]
        sentences.append(Sentence(span.of(case.document), span.start, span.end, bool(tokens), total, tokens))
    probabilities = dict(zip(LABELS, prediction.probabilities.tolist(), strict=True))
    return Result(LABELS[prediction.probabilities.argmax()], probabilities, sentences, case.event)

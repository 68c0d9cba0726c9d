"""From a document to what the reader is given: sentences, their evidence, and token sequences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from docjax.encoders.tokenizer import Tokenizer
from docjax.text.sentences import SPLITTERS
from docjax.text.spans import Span
from docjax.text.windows import windows
from docjax.text.words import count_words, has_words, plain
from r2f_jax.baselines import BaselinePlanner
from r2f_jax.claims import Claim, Plans
from r2f_jax.documents import Document
from r2f_jax.recipe import BASELINES, Recipe
from r2f_jax.results import Evidence
from r2f_jax.retrieval import load_retriever
from r2f_jax.retrieval.index import Index, Retriever

_WINDOW_TOKENS = 128  # A premise sentence longer than this is cut into windows.
_PART_TOKENS = 64  # Of a claim too long to read whole. In a longer part, one false clause can pass unnoticed.
_BARE_ANSWER_WORDS = 4  # An answer this short means nothing without its question.


def make_planner(recipe: Recipe, tokenizer: Tokenizer, *, match_substrings: bool, precision: str = "auto") -> Plans:
    if recipe.fusion in BASELINES:
        return BaselinePlanner(recipe, tokenizer)
    return Planner(recipe, tokenizer, load_retriever(recipe.retriever, precision), match_substrings=match_substrings)


@dataclass(frozen=True)
class _Premise:
    evidence: list[Evidence]
    texts: list[str]  # As the reader sees each item.
    whole_sentences: dict[str, list[int]]  # From a sentence's text to its item, or its windows.
    index: Index | None


class Planner:
    def __init__(
        self, recipe: Recipe, tokenizer: Tokenizer, retriever: Retriever, *, match_substrings: bool = False
    ) -> None:
        self._recipe, self._tokenizer, self._retriever = recipe, tokenizer, retriever
        self._match_substrings = match_substrings
        self._split = SPLITTERS[recipe.splitter]
        self._room = recipe.max_length - tokenizer.pair_overhead
        # With half the room each, any claim or part fits beside any one item of evidence.
        self._claim_tokens = self._room // 2
        self._window_tokens = min(self._room // 2, _WINDOW_TOKENS)
        if recipe.report_unread:  # The paper ranks whole sentences, and cuts off what then does not fit.
            self._window_tokens = 3 * self._room // 4
        # Data sets repeat a premise for many hypotheses.
        self._premise = lru_cache(maxsize=32)(self._index_premise)
        self._ids = lru_cache(maxsize=1 << 13)(tokenizer.ids)

    def plan(self, document: Document) -> list[Claim]:
        hypothesis, spans = document.hypothesis, document.hypothesis_spans
        claims = [
            Claim(span, has_words(span.content(hypothesis)))
            for span in (self._split(hypothesis) if spans is None else spans)
        ]
        stated = [claim for claim in claims if claim.claims_something]
        premise = self._premise(document.passages, document.premise_spans)
        if premise.index is None:
            for claim in stated:
                claim.known_score = 0.0
            return claims

        texts = [self._statement(claim.span, document) for claim in stated]
        parts = [list(self._parts(text)) for text in texts]
        rankings = iter(premise.index.rank(list(chain.from_iterable(parts)), self._recipe.k))
        for claim, text, own_parts in zip(stated, texts, parts, strict=True):
            matched = premise.whole_sentences.get(text, [])
            reported: set[int] = set()
            for part in own_parts:
                ranking = next(rankings)
                if not self._match_substrings:
                    ranking = list(dict.fromkeys(matched + ranking))[: self._recipe.k]
                read = self._fitting(part, ranking, premise)
                reported.update(ranking if self._recipe.report_unread else read)
                self._add_reading(claim, part, [premise.texts[number] for number in sorted(read)])
            claim.evidence = [premise.evidence[number] for number in sorted(reported)]
            if matched or (self._match_substrings and _is_substring(claim.span, document)):
                claim.known_score = 1.0
            if claim.known_score is not None:
                claim.sequences = []
        return claims

    def forget(self) -> None:
        """Drops the premises and tokens that are kept for reuse."""
        self._premise.cache_clear()
        self._ids.cache_clear()

    def _statement(self, span: Span, document: Document) -> str:
        text = plain(span.content(document.hypothesis))
        if document.question and count_words(text) <= _BARE_ANSWER_WORDS:
            return plain(f"{document.question} {text}")
        return text

    def _parts(self, text: str) -> Iterator[str]:
        whole = Span(0, len(text))
        if next(self._windows(text, whole, self._claim_tokens)) == whole:
            return iter([text])
        return (plain(span.of(text)) for span in self._windows(text, whole, min(self._claim_tokens, _PART_TOKENS)))

    def _windows(self, text: str, span: Span, limit: int) -> Iterator[Span]:
        def size(piece: Span) -> int:
            content = plain(piece.content(text))
            # Only a leading space can be a token without a character of its own, so short text needs no count.
            return len(content) + 1 if len(content) < limit and content.isascii() else len(self._ids(content))

        return windows(text, span, size, limit)

    def _index_premise(self, passages: Sequence[str], given: Sequence[Span] | None) -> _Premise:
        evidence, texts = list[Evidence](), list[str]()
        whole_sentences: dict[str, list[int]] = {}
        for source, passage in enumerate(passages):
            for span in self._split(passage) if given is None else given:
                first = len(texts)
                for window in self._windows(passage, span, self._window_tokens):
                    if has_words(text := plain(window.content(passage))):
                        evidence.append(Evidence(source, window.start, window.end, window.of(passage)))
                        texts.append(text)
                whole_sentences.setdefault(plain(span.content(passage)), list(range(first, len(texts))))
        return _Premise(evidence, texts, whole_sentences, self._retriever(texts) if texts else None)

    def _fitting(self, part: str, ranking: list[int], premise: _Premise) -> list[int]:
        """The top of `ranking` that the budget allows. The best item is always read."""
        tokens = self._room - len(self._ids(part))
        words = max(self._recipe.evidence_words, 2 * count_words(part)) if self._recipe.evidence_words else None
        for rank, number in enumerate(ranking):
            text = premise.texts[number]
            tokens -= max(len(self._ids(text)), len(self._ids(" " + text)))
            if words is not None:
                words -= count_words(text)
            if rank > 0 and (tokens < 0 or (words is not None and words < 0)):
                return ranking[:rank]
        return ranking

    def _add_reading(self, claim: Claim, part: str, evidence: list[str]) -> None:
        part_ids = self._ids(part)
        evidence_ids = [
            *self._ids(evidence[0]),
            *(id_ for text in evidence[1:] for id_ in self._ids(" " + text)),
        ]
        del evidence_ids[self._room - len(part_ids) :]
        claim.sequences.append(self._tokenizer.pair(*self._recipe.in_layout(evidence_ids, part_ids)))
        # All unknown words are one token to the reader, which would take any two of them for equal.
        for unknown in self._tokenizer.unknown_text(part, part_ids):
            if has_words(unknown) and not any(unknown.strip() in text for text in evidence):
                claim.known_score = 0.0


def _is_substring(span: Span, document: Document) -> bool:
    return any(span.of(document.hypothesis) in passage for passage in document.passages)

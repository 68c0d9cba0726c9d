"""From a document to what the reader is given: claims, their evidence, and token sequences."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

from docjax.encoders.tokenizer import Tokenizer
from docjax.errors import require_within
from docjax.text.sentences import SPLITTERS
from docjax.text.spans import Span
from docjax.text.words import count_words, foreign_words, has_words, in_other_language, plain
from r2f_jax.baselines import BaselinePlanner
from r2f_jax.claims import Claim, Look, Plans
from r2f_jax.documents import MOST_HYPOTHESIS_SENTENCES, Document
from r2f_jax.premises import Measure, Premise, index_premise
from r2f_jax.prose.statements import Statement, as_written, statements
from r2f_jax.recipe import BASELINES, SCORE_MINIMUM, Recipe
from r2f_jax.retrieval import load_retriever
from r2f_jax.retrieval.index import Retriever
from r2f_jax.retrieval.narrowing import narrow

_PART_TOKENS = 64  # Of a claim too long to read whole. In a longer part, one false clause can pass unnoticed.
_WITH_NEIGHBOURS = 2  # A second look takes in the neighbours of this many of the best sentences.


def make_planner(recipe: Recipe, tokenizer: Tokenizer, *, match_substrings: bool, precision: str = "auto") -> Plans:
    if recipe.fusion in BASELINES:
        return BaselinePlanner(recipe, tokenizer)
    return Planner(recipe, tokenizer, load_retriever(recipe.retriever, precision), match_substrings=match_substrings)


class Planner:
    def __init__(
        self, recipe: Recipe, tokenizer: Tokenizer, retriever: Retriever, *, match_substrings: bool = False
    ) -> None:
        self._recipe, self._tokenizer, self._match_substrings = recipe, tokenizer, match_substrings
        self._room, self._measure = recipe.max_length - tokenizer.pair_overhead, Measure(tokenizer)
        self._gap = "" if tokenizer.ids("word") == tokenizer.ids(" word") else " "  # Spares tokenising a text twice.
        self._looks_further = bool(recipe.further_words) and recipe.fusion == SCORE_MINIMUM
        # Data sets repeat a premise for many hypotheses.
        self._premise = lru_cache(maxsize=32)(partial(index_premise, recipe, self._measure, retriever, self._room))

    def plan(self, document: Document) -> list[Claim]:
        given = document.hypothesis_spans
        spans = SPLITTERS[self._recipe.splitter](document.hypothesis) if given is None else given
        require_within("the hypothesis", len(spans), MOST_HYPOTHESIS_SENTENCES, "sentences")
        said = list((as_written if self._recipe.as_written else statements)(document, spans))
        premise = self._premise(document.passages, document.premise_spans)
        if premise.index is None:
            return [Claim(each.span, bool(each.text), 0.0 if each.text else None) for each in said]

        parts = [self._parts(each.text) for each in said]
        queries = [f"{part} {each.hint}".rstrip() for each, own in zip(said, parts, strict=True) for part in own]
        rankings = iter(zip(queries, premise.index.rank(queries, self._recipe.k), strict=True))
        claims = []
        for statement, own in zip(said, parts, strict=True):
            claims.append(claim := Claim(statement.span, bool(own)))
            matched = _matching_items(statement, document, premise) if own else []
            for part, (query, ranking) in zip(own, rankings, strict=False):
                if not self._match_substrings:
                    ranking = list(dict.fromkeys(matched + ranking))[: self._recipe.k]
                self._add_part(claim, part, query, ranking, premise)
            if own and (matched or (self._match_substrings and _occurs(statement.span, document))):
                claim.known_score, claim.unreadable = 1.0, False
        return claims

    def forget(self) -> None:
        """Drops the premises and tokens that are kept for reuse."""
        self._premise.cache_clear()
        self._measure.ids.cache_clear()

    def _parts(self, text: str) -> list[str]:
        # With half the room, any claim or part fits beside any one item of evidence.
        if self._measure.fits(text, self._room // 2):
            return [text] if text else []
        spans = self._measure.windows(text, Span(0, len(text)), min(self._room // 2, _PART_TOKENS))
        return [plain(span.of(text)) for span in spans]

    def _add_part(self, claim: Claim, part: str, query: str, ranking: list[int], premise: Premise) -> None:
        read = self._fitting(part, ranking, premise, self._recipe.evidence_words)
        claim.looks.append(self._look(part, read, ranking if self._recipe.as_written else read, premise))
        if self._looks_further:
            claim.further.append(cache(partial(self._look_further, part, query, read, premise)))
        if self._cannot_read(part, [premise.texts[number] for number in read]):
            claim.known_score, claim.unreadable = 0.0, True

    def _cannot_read(self, part: str, evidence: list[str]) -> bool:
        """To a reader, words that it cannot read are all alike. A few may pass if the evidence has them too."""
        foreign, other_language = foreign_words(part), in_other_language(part)
        if (foreign or other_language) and (self._recipe.any_script or self._tokenizer.multilingual):
            foreign, other_language = [], False
        if other_language or 2 * sum(map(count_words, foreign)) > count_words(part):
            return True
        unread = (word.strip() for word in foreign + self._tokenizer.unknown_text(part, self._measure.ids(part)))
        return any(has_words(word) and not any(word in text for text in evidence) for word in unread)

    def _look_further(self, part: str, query: str, read: list[int], premise: Premise) -> Look | None:
        assert premise.index
        if len(read) == len(premise.texts):
            return None
        # The opening says who, where and when, which later sentences take for granted.
        near = [number + side for number in read[:_WITH_NEIGHBOURS] for side in (-1, 1)]
        (ranking,) = premise.index.rank([query], 3 * self._recipe.k)
        numbers = [number for number in dict.fromkeys([*read, 0, *near, *ranking]) if 0 <= number < len(premise.texts)]
        wider = self._fitting(part, numbers, premise, self._recipe.further_words)
        return self._look(part, wider, wider, premise) if len(wider) > len(read) else None

    def _fitting(self, part: str, ranking: list[int], premise: Premise, budget: int) -> list[int]:
        """The top of `ranking` that the reader and `budget`, in words, allow. The best item is always read."""
        tokens = self._room - len(self._measure.ids(part))
        words = max(budget, 2 * count_words(part))
        for rank, number in enumerate(ranking):
            text = premise.texts[number]
            tokens -= max(len(self._measure.ids(text)), len(self._measure.ids(self._gap + text)))
            words -= count_words(text) if budget else 0
            if rank > 0 and (tokens < 0 or words < 0):
                return ranking[:rank]
        return ranking

    def _look(self, part: str, read: Sequence[int], reported: Sequence[int], premise: Premise) -> Look:
        ids, (first, *rest) = self._measure.ids, (premise.texts[number] for number in sorted(read))
        evidence_ids = [*ids(first), *(id_ for text in rest for id_ in ids(self._gap + text))]
        del evidence_ids[self._room - len(ids(part)) :]
        if self._recipe.narrow:
            reported = [reported[place] for place in narrow(part, [premise.texts[number] for number in reported])]
        sequence = self._tokenizer.pair(*self._recipe.in_layout(evidence_ids, ids(part)))
        return Look(sequence, [premise.evidence[number] for number in reported])


def _matching_items(statement: Statement, document: Document, premise: Premise) -> list[int]:
    """The premise's sentence that says the same in the same words, after the same text if that matters."""
    if found := premise.whole_sentences.get(statement.text):
        return found
    span = statement.span
    if statement.start is not None and _occurs(Span(statement.start, span.end), document):
        return premise.whole_sentences.get(plain(span.content(document.hypothesis)), [])
    return []


def _occurs(span: Span, document: Document) -> bool:
    return any(span.of(document.hypothesis) in passage for passage in document.passages)

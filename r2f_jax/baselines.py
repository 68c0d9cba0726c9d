"""The paper's baselines (appendix C). They judge the hypothesis as one claim, and give no evidence."""

from docjax.encoders.batching import TokenSequence
from docjax.encoders.tokenizer import Ids, Tokenizer
from docjax.text.spans import trimmed
from docjax.text.words import has_words, plain
from r2f_jax.claims import PREMISE, Claim, Look
from r2f_jax.documents import Document
from r2f_jax.recipe import CONCATENATION, Recipe


class BaselinePlanner:
    def __init__(self, recipe: Recipe, tokenizer: Tokenizer) -> None:
        self._recipe, self._tokenizer = recipe, tokenizer
        self._room = recipe.max_length - tokenizer.pair_overhead

    def plan(self, document: Document) -> list[Claim]:
        span = trimmed(document.hypothesis, 0, len(document.hypothesis))
        texts = plain(" ".join(document.passages)), plain(document.hypothesis)
        if span is None:
            return []
        if not has_words(texts[1]):
            return [Claim(span, claims_something=False)]
        if not has_words(texts[0]):
            return [Claim(span, known_score=0.0)]
        premise, hypothesis = map(self._tokenizer.ids, texts)
        if self._recipe.fusion == CONCATENATION:
            return [Claim(span, looks=[Look(self._concatenated(premise, hypothesis))])]
        of_premise = [Look(chunk, role=PREMISE) for chunk in self._chunks(premise)]
        return [Claim(span, looks=[*map(Look, self._chunks(hypothesis)), *of_premise])]

    def _concatenated(self, premise: Ids, hypothesis: Ids) -> TokenSequence:
        """The longer text is cut first. What is cut goes unread: that is this baseline's weakness."""
        hypothesis = hypothesis[: max(self._room // 2, self._room - len(premise))]
        return self._tokenizer.pair(*self._recipe.in_layout(premise[: self._room - len(hypothesis)], hypothesis))

    def _chunks(self, ids: Ids) -> list[TokenSequence]:
        overlap = self._room // 8
        starts = range(0, max(len(ids) - overlap, 1), self._room - overlap)
        return [self._tokenizer.single(ids[start : start + self._room]) for start in starts]

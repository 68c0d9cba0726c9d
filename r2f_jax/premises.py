"""A premise, cut into evidence that fits the reader, and indexed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from docjax.encoders.tokenizer import Tokenizer
from docjax.errors import require_within
from docjax.text.sentences import SPLITTERS
from docjax.text.spans import Span
from docjax.text.windows import windows
from docjax.text.words import has_words, plain
from r2f_jax.documents import MOST_PREMISE_SENTENCES
from r2f_jax.prose import sources
from r2f_jax.recipe import Recipe
from r2f_jax.results import Evidence
from r2f_jax.retrieval.index import Index, Retriever

_WINDOW_TOKENS = 128  # A premise sentence longer than this is cut into windows.


class Measure:
    """Token ids of texts, kept for reuse, and cuts by them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.ids = lru_cache(maxsize=1 << 13)(tokenizer.ids)

    def fits(self, text: str, limit: int) -> bool:
        return self._size(text, limit) <= limit

    def windows(self, text: str, span: Span, limit: int) -> Iterator[Span]:
        return windows(text, span, lambda piece: self._size(plain(piece.content(text)), limit), limit)

    def _size(self, text: str, limit: int) -> int:
        # Only a leading space can be a token without a character of its own, so short text needs no count.
        return len(text) + 1 if len(text) < limit and text.isascii() else len(self.ids(text))


@dataclass(frozen=True)
class Premise:
    evidence: list[Evidence]
    texts: list[str]  # As the reader sees each item.
    whole_sentences: dict[str, list[int]]  # From a sentence's text to its item, or its windows.
    index: Index | None


def index_premise(
    recipe: Recipe,
    measure: Measure,
    retriever: Retriever,
    room: int,
    passages: Sequence[str],
    given: Sequence[Span] | None,
) -> Premise:
    # The paper ranks whole sentences, and cuts off what then does not fit.
    limit = 3 * room // 4 if recipe.as_written else min(room // 3, _WINDOW_TOKENS)
    evidence, texts, whole_sentences = list[Evidence](), list[str](), dict[str, list[int]]()
    for source, passage in enumerate(passages):
        if recipe.as_written:
            items = sources.plain_items(passage, SPLITTERS[recipe.splitter](passage) if given is None else given)
        else:
            items = sources.items(passage, given)
        for item in items:
            require_within("the premise", len(texts), MOST_PREMISE_SENTENCES, "sentences")
            first, pieces = len(texts), [(item.span, item.text)]
            # A sentence with fewer characters than half the room needs no counting: it fits beside any claim.
            short = item.text.isascii() and len(item.context) + len(item.text) + 2 < room // 2
            if not (short or measure.fits(item.text, limit)):
                pieces = [
                    (span, item.clean(span.content(passage))) for span in measure.windows(passage, item.span, limit)
                ]
            context = item.context if short or measure.fits(item.context, limit // 2) else ""
            for span, text in pieces:
                if has_words(text):
                    evidence.append(Evidence(source, span.start, span.end, span.of(passage)))
                    texts.append(f"{context} {text}".lstrip())
            whole_sentences.setdefault(f"{item.context} {item.text}".lstrip(), list(range(first, len(texts))))
    return Premise(evidence, texts, whole_sentences, retriever(texts) if texts else None)

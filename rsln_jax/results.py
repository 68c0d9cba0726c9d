"""What an identification returns. Offsets index the caller's own document."""

from dataclasses import dataclass, field
from typing import Any

from docjax import pages

_MEANINGS = {
    "CT+": "presented as fact",
    "CT-": "denied",
    "PS+": "presented as possible",
    "PS-": "presented as unlikely",
    "Uu": "the document does not say",
}
LABELS = tuple(_MEANINGS)
SCORED_LABELS = ("CT-", "PS+", "CT+")  # The paper leaves the two rare ones out of its metrics.


@dataclass(frozen=True)
class Token:
    start: int
    end: int
    weight: float  # Its share of its sentence.


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int
    selected: bool
    weight: float  # Its share of the document; 0 unless selected.
    tokens: list[Token]  # Those that were kept.

    def token_ranges(self) -> list[tuple[int, int, float]]:
        """Each kept token's start and end within this sentence, and its weight."""
        return [(token.start - self.start, token.end - self.start, token.weight) for token in self.tokens]


@dataclass(frozen=True)
class Result:
    label: str
    probabilities: dict[str, float]
    sentences: list[Sentence]
    event: str = field(repr=False)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.label]

    def to_dict(self) -> dict[str, Any]:
        sentences = [
            {**vars(sentence), "tokens": [dict(vars(token)) for token in sentence.tokens]}
            for sentence in self.sentences
        ]
        return {"label": self.label, "probabilities": dict(self.probabilities), "sentences": sentences}

    def to_html(self) -> str:
        """One page that needs no other file. It holds the whole document."""
        return pages.page("rsln_jax", "result.html", result=self)

    def _repr_html_(self) -> str:
        return pages.in_notebook(self.to_html())

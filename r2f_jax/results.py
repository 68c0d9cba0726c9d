"""What a check returns. Offsets index the caller's own strings."""

from dataclasses import dataclass, field
from typing import Any

from docjax import pages
from r2f_jax.documents import Document

ENTAILMENT, NOT_ENTAILMENT, NO_CLAIMS = "entailment", "not_entailment", "no_claims"
SUPPORTED, CONTRADICTED, UNSUPPORTED, NO_CLAIM = "supported", "contradicted", "unsupported", "no_claim"


@dataclass(frozen=True)
class Evidence:
    """One premise sentence, or one window of an over-long one."""

    source: int  # Which passage.
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Sentence:
    text: str
    start: int
    end: int
    score: float | None  # The probability that the evidence entails it; None if it claims nothing.
    verdict: str
    evidence: list[Evidence]  # In the premise's order.


@dataclass(frozen=True)
class Result:
    label: str
    score: float | None
    sentences: list[Sentence]
    document: Document = field(repr=False, compare=False)
    note: str | None = None  # What to do about text that the reader cannot read.

    def to_dict(self) -> dict[str, Any]:
        sentences = [
            {**vars(sentence), "evidence": [dict(vars(item)) for item in sentence.evidence]}
            for sentence in self.sentences
        ]
        note = {"note": self.note} if self.note else {}
        return {"label": self.label, "score": self.score, "sentences": sentences, **note}

    def to_html(self) -> str:
        """One page that needs no other file. It holds the whole premise."""
        return pages.page("r2f_jax", "result.html", result=self)

    def _repr_html_(self) -> str:
        return pages.in_notebook(self.to_html())

    def evidence_by_passage(self) -> list[tuple[str, list[tuple[int, int, int]]]]:
        """Each passage, with the start, the end and the sentence's number of all evidence in it."""
        ranges: list[list[tuple[int, int, int]]] = [[] for _ in self.document.passages]
        for number, sentence in enumerate(self.sentences):
            for item in sentence.evidence:
                ranges[item.source].append((item.start, item.end, number))
        return list(zip(self.document.passages, ranges, strict=True))

"""What a check returns. Offsets index the caller's own strings."""

from dataclasses import dataclass
from typing import Any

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

    def to_dict(self) -> dict[str, Any]:
        sentences = [
            {**vars(sentence), "evidence": [dict(vars(item)) for item in sentence.evidence]}
            for sentence in self.sentences
        ]
        return {"label": self.label, "score": self.score, "sentences": sentences}

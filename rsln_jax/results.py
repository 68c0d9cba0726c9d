"""What an identification returns. Offsets index the caller's own document."""

from dataclasses import asdict, dataclass
from typing import Any

LABELS = ("CT+", "CT-", "PS+", "PS-", "Uu")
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


@dataclass(frozen=True)
class Result:
    label: str
    probabilities: dict[str, float]
    sentences: list[Sentence]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

"""What the reader is to be given for a document."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from docjax.encoders.batching import TokenSequence
from docjax.text.spans import Span
from r2f_jax.documents import Document
from r2f_jax.results import Evidence

# What a sequence stands for. 0 is padding. Only the semantic-match baseline reads the premise apart.
CLAIM, PREMISE = 1, 2


@dataclass
class Claim:
    """One hypothesis sentence, and how it is to be judged."""

    span: Span
    claims_something: bool = True
    known_score: float | None = None  # 0 or 1, where the reader is not needed.
    sequences: list[TokenSequence] = field(default_factory=list)  # One a part. All parts must hold.
    evidence: list[Evidence] = field(default_factory=list)
    premise_sequences: int = 0  # How many of the last sequences are the premise alone.


class Reading(NamedTuple):
    """All of a document's sequences."""

    sequences: Sequence[TokenSequence]
    roles: Sequence[int]
    ceiling: float  # The highest score that the document can have: 0 if a claim is known to fail.

    @classmethod
    def of(cls, claims: Sequence[Claim]) -> "Reading":
        roles = []
        for claim in claims:
            roles += [CLAIM] * (len(claim.sequences) - claim.premise_sequences) + [PREMISE] * claim.premise_sequences
        can_hold = any(claim.claims_something for claim in claims) and all(claim.known_score != 0 for claim in claims)
        return cls([sequence for claim in claims for sequence in claim.sequences], roles, float(can_hold))


class Plans(Protocol):
    def plan(self, document: Document) -> list[Claim]: ...

"""What the reader is to be given for a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from docjax.encoders.batching import TokenSequence
from docjax.text.spans import Span
from r2f_jax.documents import Document
from r2f_jax.results import Evidence

# What a sequence stands for. 0 is padding. Only the semantic-match baseline reads the premise apart.
CLAIM, PREMISE = 1, 2


class Look(NamedTuple):
    """One reading of a claim, or of one part of a long claim."""

    sequence: TokenSequence
    shown: Sequence[Evidence] = ()
    role: int = CLAIM


# Plans a reading with more evidence, when it is needed. None if there is no more.
Further = Callable[[], Look | None]


@dataclass
class Claim:
    """One hypothesis sentence, and how it is to be judged."""

    span: Span
    claims_something: bool = True
    known_score: float | None = None  # 0 or 1, where the reader is not needed.
    looks: list[Look] = field(default_factory=list)  # One a part. All parts must hold.
    further: list[Further] = field(default_factory=list)  # Likewise, if the recipe looks further.
    unreadable: bool = False

    @property
    def sequences(self) -> list[TokenSequence]:
        return [look.sequence for look in self.looks] if self.known_score is None else []


class Reading(NamedTuple):
    """All of a document's sequences."""

    sequences: Sequence[TokenSequence]
    roles: Sequence[int]
    ceiling: float  # The highest score that the document can have: 0 if a claim is known to fail.
    further: Sequence[Further] = ()

    @classmethod
    def of(cls, claims: Sequence[Claim]) -> "Reading":
        unknown = [claim for claim in claims if claim.known_score is None]
        looks = [look for claim in unknown for look in claim.looks]
        can_hold = any(claim.claims_something for claim in claims) and all(claim.known_score != 0 for claim in claims)
        further = [each for claim in unknown for each in claim.further]
        return cls([look.sequence for look in looks], [look.role for look in looks], float(can_hold), further)


class Plans(Protocol):
    def plan(self, document: Document) -> list[Claim]: ...

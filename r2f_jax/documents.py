"""What is checked: a hypothesis, and the passages that should support it."""

from collections.abc import Sequence
from dataclasses import dataclass

from docjax.errors import require_within
from docjax.records import require_text
from docjax.text.spans import Span

MOST_PREMISE_CHARACTERS, MOST_PREMISE_SENTENCES = 5_000_000, 200_000
MOST_HYPOTHESIS_CHARACTERS, MOST_HYPOTHESIS_SENTENCES = 500_000, 10_000


@dataclass(frozen=True)
class Document:
    passages: tuple[str, ...]
    hypothesis: str
    question: str = ""
    # Where text came already split. A premise that did is one passage.
    premise_spans: tuple[Span, ...] | None = None
    hypothesis_spans: tuple[Span, ...] | None = None

    def __post_init__(self) -> None:
        require_within("the premise", sum(map(len, self.passages)), MOST_PREMISE_CHARACTERS, "characters")
        for name in ("hypothesis", "question"):
            require_within(f"the {name}", len(getattr(self, name)), MOST_HYPOTHESIS_CHARACTERS, "characters")

    @classmethod
    def of(cls, premise: str | Sequence[str], hypothesis: str, question: str | None = None) -> "Document":
        passages = premise if isinstance(premise, list | tuple) else [premise]
        return cls(
            tuple(require_text(passage, "the premise, or each of its passages,") for passage in passages),
            require_text(hypothesis, "the hypothesis"),
            "" if question is None else require_text(question, "the question"),
        )

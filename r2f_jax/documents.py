"""What is checked: a hypothesis, and the passages that should support it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from docjax.errors import InputError
from docjax.text.spans import Span


@dataclass(frozen=True)
class Document:
    passages: tuple[str, ...]
    hypothesis: str
    question: str = ""
    # Where text came already split. A premise that did is one passage.
    premise_spans: tuple[Span, ...] | None = None
    hypothesis_spans: tuple[Span, ...] | None = None

    @classmethod
    def of(cls, premise: str | Sequence[str], hypothesis: str, question: str | None = None) -> "Document":
        passages = premise if isinstance(premise, list | tuple) else [premise]
        return cls(
            tuple(require_text(passage, "the premise, or each of its passages,") for passage in passages),
            require_text(hypothesis, "the hypothesis"),
            "" if question is None else require_text(question, "the question"),
        )


def require_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {'null' if value is None else type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} must be valid Unicode; character {error.start} is half a surrogate pair") from None
    return value

"""What each sentence of a hypothesis claims. It depends on what comes before, so more text never changes it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from docjax.text.outline import FRAME, HEADING, ITEM, Entry, outline
from docjax.text.spans import Span
from docjax.text.words import count_words, has_words, plain, stems
from r2f_jax.documents import Document
from r2f_jax.prose import answers, framing, pronouns
from r2f_jax.prose.grammar import has_verb

_FRAGMENT_WORDS = 8
_GOVERNS = re.compile(
    r"(?:\b(?:not|never|no|false|myths?|avoid|banned|prohibited)|n't)\b|\b(?:must|may|can|shall|should|will|to|if|that):$",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    span: Span
    text: str  # Empty if it claims nothing.
    hint: str = ""  # More words to look for evidence with.
    start: int | None = None  # Where the text that it draws on begins, if before its own sentence.


def as_written(document: Document, sentences: Sequence[Span]) -> Iterator[Statement]:
    for span in sentences:
        text = plain(span.content(document.hypothesis))
        yield Statement(span, text if has_words(text) else "")


def statements(document: Document, sentences: Sequence[Span]) -> Iterator[Statement]:
    @cache
    def vocabulary() -> set[str]:
        return set(stems(" ".join([*document.passages, document.question])))

    def known(word: str) -> bool:
        return vocabulary().issuperset(stems(word))

    question, antecedent = plain(document.question), None
    for entry in outline(document.hypothesis, sentences):
        text = _own_claim(entry, known, answering=bool(question) and antecedent is None)
        if not has_words(text):
            yield Statement(entry.span, "")
            continue
        lead_in = _lead_in(entry, text, known)
        if antecedent and not lead_in and pronouns.refers_back(text):
            whole = pronouns.with_antecedent(text, antecedent.text)
            yield Statement(entry.span, whole, antecedent.text if whole == text else "", antecedent.span.start)
            continue
        if lead_in:
            text = f"{lead_in} {text}"
        elif question and (antecedent is None or entry.kind == ITEM) and answers.is_bare(text) and text[-1] != ":":
            text = answers.with_question(text, question)
        yield (antecedent := Statement(entry.span, text))


def _own_claim(entry: Entry, known: framing.Known, *, answering: bool) -> str:
    if entry.kind == FRAME:
        return ""
    text = framing.claimed(entry.text, known, answering=answering)
    if text.endswith(":") or entry.kind == HEADING:
        # In answer to a question, "**Paris**" is no heading, though "## Paris" is.
        may_answer = answering and not entry.span.marker and not text.endswith(":") and framing.topic(text)
        if not may_answer and framing.is_label(text, known):
            return ""
    return text


def _lead_in(entry: Entry, text: str, known: framing.Known) -> str:
    """A fragment needs its lead-in. A sentence does only if the lead-in changes what it says."""
    fragment = text[0].islower() or (count_words(text) <= _FRAGMENT_WORDS and not has_verb(text))
    parts = []
    for lead_in in entry.lead_ins:
        claim = framing.claimed(lead_in, known, answering=False)
        if _GOVERNS.search(claim):
            parts.append(claim)
        elif fragment:
            parts.append(framing.topic(claim or lead_in))
    return " ".join(filter(None, parts))

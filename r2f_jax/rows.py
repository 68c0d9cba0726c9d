"""Rows of a data file: the document to check, and whatever gold answers come with it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from docjax.errors import InputError
from docjax.records import Columns, Record, read_records, require_text
from docjax.text.spans import Span, joined
from r2f_jax.documents import Document
from r2f_jax.results import ENTAILMENT, NOT_ENTAILMENT

# Not 1, 0, true or false: data sets disagree on whether those mark support or a hallucination.
_SPELLINGS = dict.fromkeys(("entailment", "entailed", "supported"), ENTAILMENT) | dict.fromkeys(
    ("notentailment", "nonentailment", "notentailed", "unsupported", "notsupported", "neutral", "contradiction"),
    NOT_ENTAILMENT,
)


@dataclass(frozen=True)
class Gold:
    label: str
    sentence_labels: list[str] | None = None
    error_spans: list[Span] | None = None  # In the hypothesis.
    sentence_evidence: list[list[list[str]]] | None = None  # For each sentence, alternative groups.
    evidence_spans: list[list[Span]] | None = None  # Alternative groups, in the premise.

    def label_sentences(self, spans: Sequence[Span]) -> list[str] | None:
        """None if the row does not say. A sentence that touches an error span is not entailed."""
        if self.sentence_labels is not None:
            return self.sentence_labels
        if self.error_spans is None or (self.label == NOT_ENTAILMENT and not self.error_spans):
            return None
        errors = self.error_spans
        wrong = (any(error.start < span.end and span.start < error.end for error in errors) for span in spans)
        return [NOT_ENTAILMENT if is_wrong else ENTAILMENT for is_wrong in wrong]


@dataclass(frozen=True)
class Row:
    id: Any
    document: Document
    gold: Gold | None
    group: Any = None  # Rows of one group are resampled together. By default, those with one premise.


def read_corpus(file: Path, columns: Columns | None = None) -> Iterator[Record]:
    return read_records(file, ("premise", "hypothesis"), columns)


def read_rows(file: Path, *, labelled: bool, columns: Columns | None = None) -> Iterator[Row]:
    return (parse_row(record, labelled=labelled) for record in read_corpus(file, columns))


def parse_row(record: Record, *, labelled: bool) -> Row:
    with record.naming_errors():
        premise, premise_spans = _side(record, "premise")
        hypothesis, hypothesis_spans = _side(record, "hypothesis")
        document = Document.of(premise, hypothesis, record.fields.get("question"))
        document = replace(document, premise_spans=premise_spans, hypothesis_spans=hypothesis_spans)
        group = str(record.fields["group"]) if record.has("group") else hash(document.passages)
        return Row(record.id, document, _gold(record, document) if labelled else None, group)


def _side(record: Record, name: str) -> tuple[Any, tuple[Span, ...] | None]:
    given = record.fields.get(f"{name}_sentences")
    if (given and _list(given, f"{name}_sentences")) or (given is not None and name not in record.fields):
        text, spans = joined(_texts(given, f"{name}_sentences"))
        return text, tuple(spans)
    return record.require(name), None


def _gold(record: Record, document: Document) -> Gold:
    def per_sentence(name: str) -> list[Any]:
        if document.hypothesis_spans is None or len(_list(fields[name], name)) != len(document.hypothesis_spans):
            raise InputError(f'"{name}" needs one entry for each of "hypothesis_sentences"')
        return _list(fields[name], name)

    fields, gold = record.fields, Gold(_label(record.require("label")))
    if record.has("sentence_label"):
        gold = replace(gold, sentence_labels=[_label(label) for label in per_sentence("sentence_label")])
    if record.has(name := "sentence_evidence"):
        evidence = [[_texts(group, name) for group in _list(groups, name)] for groups in per_sentence(name)]
        gold = replace(gold, sentence_evidence=evidence)
    if record.has(name := "error_spans"):
        gold = replace(gold, error_spans=_spans(fields[name], name, document.hypothesis))
    if record.has(name := "evidence_spans") and _list(fields[name], name):
        if len(document.passages) != 1:
            raise InputError(f'"{name}" needs a premise of one passage')
        groups = [_spans(group, name, document.passages[0]) for group in _list(fields[name], name)]
        gold = replace(gold, evidence_spans=groups)
    return gold


def _label(value: Any) -> str:
    label = _SPELLINGS.get(re.sub(r"[\s_–-]+", "", str(value).lower()))
    if label is None:
        raise InputError(f"the label is {value!r:.40}; expected {ENTAILMENT} or {NOT_ENTAILMENT}")
    return label


def _list(value: Any, name: str) -> list[Any]:
    if isinstance(value, str):  # A table's cell holds a list as JSON.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if not isinstance(value, list):
        raise InputError(f'"{name}" has {value!r:.40} where a list belongs')
    return value


def _texts(value: Any, name: str) -> list[str]:
    return [require_text(item, f'each of "{name}"') for item in _list(value, name)]


def _spans(value: Any, name: str, text: str) -> list[Span]:
    spans = []
    for item in _list(value, name):
        match item:
            case [int(start), int(end)] if 0 <= start <= end <= len(text):
                spans.append(Span(start, end))
            case _:
                raise InputError(f'"{name}" has {item!r:.40}; expected [start, end] within {len(text)} characters')
    return spans

"""Events with their documents, from callers and from files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docjax.errors import InputError, require_within
from docjax.records import Columns, Record, read_records, require_text
from docjax.text.spans import Span, joined
from docjax.text.words import has_words
from rsln_jax.dlef import read_dlef
from rsln_jax.results import LABELS

MOST_DOCUMENT_CHARACTERS, MOST_EVENT_CHARACTERS = 500_000, 2_000
_SPELLINGS = {label.upper(): label for label in LABELS}
_SIGNS = str.maketrans("−–—‐‑－＋", "------+", " ")


@dataclass(frozen=True)
class Case:
    event: str
    document: str
    spans: tuple[Span, ...] | None = None  # Where the document came already split.
    topic: int = 0  # Which sentence opens the body.

    def __post_init__(self) -> None:
        for name in ("event", "document"):
            if not has_words(require_text(getattr(self, name), f"the {name}")):
                raise InputError(f"the {name} is empty")
        require_within("the document", len(self.document), MOST_DOCUMENT_CHARACTERS, "characters")
        require_within("the event", len(self.event), MOST_EVENT_CHARACTERS, "characters")


@dataclass(frozen=True)
class Row:
    id: Any
    case: Case
    label: str | None
    group: str  # Rows of one group never stand on both sides of a split.


def read_corpus(file: Path, columns: Columns | None = None) -> Iterator[Record]:
    return read_dlef(file) if file.suffix.lower() == ".xml" else read_records(file, ("event", "document"), columns)


def read_rows(file: Path, *, labelled: bool, columns: Columns | None = None) -> Iterator[Row]:
    return (parse_row(record, labelled=labelled) for record in read_corpus(file, columns))


def parse_row(record: Record, *, labelled: bool) -> Row:
    """A row without a `group` is grouped with the others about its event."""
    with record.naming_errors():
        if "dlef_sentences" in record.fields:
            text, spans = joined(record.fields["dlef_sentences"])
            case = Case(record.require("event"), text, tuple(spans), record.require("topic"))
        else:
            case = Case(record.require("event"), record.require("document"))
        label = _label(record.require("label")) if labelled else None
    return Row(record.id, case, label, str(record.fields["group"]) if record.has("group") else case.event)


def _label(value: Any) -> str:
    spelling = str(value).translate(_SIGNS).strip().upper()
    if spelling not in _SPELLINGS:
        raise InputError(f"the label is {value!r:.40}; expected one of {', '.join(LABELS)}")
    return _SPELLINGS[spelling]

"""The one reader of record files: JSON Lines, one JSON array, CSV or TSV. All stream in constant memory."""

import codecs
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import ijson

from docjax import tables
from docjax.errors import InputError, naming, require_within
from docjax.files import opening, parse_object, require_object

MOST_LINE_CHARACTERS = 50_000_000
Columns = Mapping[str, str]  # From a field to the column that holds it, where their names differ.


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    index: int  # Among the file's records, from 0.
    place: str  # For messages.

    @property
    def id(self) -> Any:
        """A record without one gets its index."""
        return self.fields["id"] if self.has("id") else self.index

    def has(self, name: str) -> bool:
        """A table has an empty cell where JSON has no field."""
        return self.fields.get(name) not in (None, "")

    def require(self, name: str) -> Any:
        if name not in self.fields:
            found = ", ".join(list(self.fields)[:8]) or "no fields"
            raise InputError(f'no "{name}" field; the row has {found}. To use another, give --column {name}=NAME')
        return self.fields[name]

    def naming_errors(self) -> AbstractContextManager[None]:
        return naming(self.place + (f" (id {self.id!r:.60})" if self.has("id") else ""))


def parse_columns(pairs: Sequence[str]) -> Columns:
    columns = {}
    for pair in filter(str.strip, pairs):
        field, _, column = map(tables.field_name, pair.partition("="))
        if not (field and column):
            raise InputError(f"a column is named as FIELD=NAME, such as label=verdict, and not as {pair!r}")
        columns[field] = column
    return columns


def read_records(file: Path, required: Sequence[str], columns: Columns | None = None) -> Iterator[Record]:
    """A table's header is found by the `required` fields. The file `-` is standard input."""
    columns = columns or {}
    for index, (place, cells) in enumerate(_rows(file, [columns.get(field, field) for field in required])):
        fields = {tables.field_name(name): value for name, value in cells.items()}
        if len(fields) < len(cells):
            raise InputError(f"{place}: two fields have names that differ only in case or spacing")
        if absent := [column for column in columns.values() if column not in fields]:
            raise InputError(f'{place}: no "{absent[0]}" field; the row has {", ".join(list(fields)[:8])}')
        yield Record(fields | {field: fields[column] for field, column in columns.items()}, index, place)


def _rows(file: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    with opening(file) as stream:
        start = stream.peek()
        if start.startswith(codecs.BOM_UTF8):
            start = start[len(stream.read(len(codecs.BOM_UTF8))) :]
        start, suffix = start.lstrip(), file.suffix.lower()
        try:
            if suffix in tables.SUFFIXES or not (suffix.startswith(".json") or start[:1] in b"[{"):
                yield from tables.read_table(_lines(stream, file), required, file)
            elif start.startswith((b"[", b"{\n", b"{\r")):
                yield from _items(stream, "item" if start.startswith(b"[") else "", file)
            else:
                yield from _objects(_lines(stream, file), file)
        except UnicodeDecodeError:
            raise InputError(f"{file}: not UTF-8 text; save the file as UTF-8") from None


def _lines(stream: io.BufferedReader, file: Path) -> Iterator[str]:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    for number, line in enumerate(iter(partial(text.readline, MOST_LINE_CHARACTERS + 1), ""), 1):
        require_within(f"{file}, line {number},", len(line), MOST_LINE_CHARACTERS, "characters")
        yield line


def _objects(lines: Iterator[str], file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if text := line.removeprefix("\ufeff").strip():  # Files that were joined keep their marks.
            yield (place := f"{file}, line {number}"), parse_object(text, place)


def _items(stream: io.BufferedReader, prefix: str, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    items = ijson.items(stream, prefix, use_float=True, multiple_values=True)
    for number in count(1):
        place = f"{file}, row {number}"
        try:
            item = next(items)
        except StopIteration:
            return
        except ijson.JSONError as error:
            reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            raise InputError(f"{place}: not valid JSON: {reason.splitlines()[0]}") from None
        yield place, require_object(item, place)


def require_text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {'null' if value is None else type(value).__name__}")
    try:
        value.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"{name} must be valid Unicode; character {error.start} is half a surrogate pair") from None
    return value

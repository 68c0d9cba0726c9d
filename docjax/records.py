"""The one reader of record files: JSON Lines, one JSON array, CSV or TSV. All stream in constant memory."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import Any

import ijson

from docjax import tables
from docjax.errors import InputError, naming
from docjax.files import decode, parse_object, require_object


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    index: int  # Among the file's records, from 0.
    place: str  # For messages.

    @property
    def id(self) -> Any:
        """A record without one gets its index."""
        return self.fields.get("id", self.index)

    def require(self, name: str) -> Any:
        if name not in self.fields:
            raise InputError(f'no "{name}" field; the row has {", ".join(list(self.fields)[:8]) or "no fields"}')
        return self.fields[name]

    def naming_errors(self) -> AbstractContextManager[None]:
        return naming(self.place + (f" (id {self.id!r})" if "id" in self.fields else ""))


def read_records(file: Path, columns: Sequence[str]) -> Iterator[Record]:
    """`columns` are those by which a table's header is found."""
    rows = tables.read_table(file, columns) if file.suffix.lower() in tables.SUFFIXES else _json(file)
    return (Record(fields, index, place) for index, (place, fields) in enumerate(rows))


def _json(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with file.open("rb") as stream:
        start = stream.peek()
        if start.startswith(codecs.BOM_UTF8):
            start = start[len(stream.read(len(codecs.BOM_UTF8))) :]
        read = _array if start.lstrip().startswith(b"[") else _lines
        yield from read(stream, file)


def _lines(stream: BufferedReader, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(stream, 1):
        place = f"{file}, line {number}"
        if text := decode(line, place).strip():
            yield place, parse_object(text, place)


def _array(stream: BufferedReader, file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    items = ijson.items(stream, "item", use_float=True)
    for number in count(1):
        place = f"{file}, row {number}"
        try:
            item = next(items)
        except StopIteration:
            return
        except (ijson.JSONError, UnicodeDecodeError) as error:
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

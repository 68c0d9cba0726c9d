"""The one reader of record files: JSON Lines, or one JSON array. Both stream in constant memory."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedReader
from itertools import count
from pathlib import Path
from typing import Any

import ijson

from docjax.errors import InputError
from docjax.files import decode, parse_object, require_object


@dataclass(frozen=True)
class Record:
    fields: dict[str, Any]
    index: int  # Among the file's records, from 0.
    place: str  # For messages.


def read_records(file: Path) -> Iterator[Record]:
    with file.open("rb") as stream:
        start = stream.peek()
        if start.startswith(codecs.BOM_UTF8):
            start = start[len(stream.read(len(codecs.BOM_UTF8))) :]
        read = _array if start.lstrip().startswith(b"[") else _lines
        for index, (place, fields) in enumerate(read(stream, file)):
            yield Record(fields, index, place)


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

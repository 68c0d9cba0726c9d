"""Rows of a CSV or TSV file."""

import csv
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from docjax.errors import InputError

SUFFIXES = (".csv", ".tsv")
_LINES_ABOVE_HEADER = 20
_LONGEST_CELL = 50_000_000


def field_name(name: str) -> str:
    return "_".join(name.removeprefix("\ufeff").lower().split())


def read_table(lines: Iterator[str], required: Sequence[str], file: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and cells. The header is the first line that names all of `required`, in any case."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    line = 0
    try:
        line, delimiter, names = _header(lines, required, file)
        above, rows = line, csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        named = max(index for index, name in enumerate(names, 1) if name)
        for cells in rows:
            place, line = f"{file}, line {line + 1}", above + rows.line_num
            # Files that were joined repeat their header.
            if not any(map(str.strip, cells)) or [field_name(cell[:200]) for cell in cells] == names:
                continue
            if len(cells) < named or any(map(str.strip, cells[len(names) :])):
                raise InputError(
                    f"{place}: {len(cells)} cells under {named} columns; quote cells that hold {delimiter!r}"
                )
            yield place, {name: cell for name, cell in zip(names, cells, strict=False) if name}
    except csv.Error as error:
        raise InputError(f"{file}, line {line + 1}: not valid CSV: {error}") from None


def _header(lines: Iterator[str], required: Sequence[str], file: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            names = list(map(field_name, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])))
            if set(required) <= set(names):
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{file}, line {number}: two columns are named {repeated[0]}")
                return number, delimiter, names
    raise InputError(
        f"{file}: no header line names the columns {' and '.join(required)}; to use others, give --column FIELD=NAME"
    )

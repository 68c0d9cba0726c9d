"""Rows of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from docjax.errors import InputError

SUFFIXES = (".csv", ".tsv")
_LINES_ABOVE_HEADER = 20
_LONGEST_CELL = 1 << 30


def read_table(file: Path, columns: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and cells. The header is the first line that names all of `columns`, in any case."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    line = 0
    with file.open(encoding="utf-8-sig", newline="") as stream:
        try:
            line, delimiter, names = _header(stream, columns, file)
            above, rows = line, csv.reader(stream, delimiter=delimiter, strict=True, skipinitialspace=True)
            for cells in rows:
                place, line = f"{file}, line {line + 1}", above + rows.line_num
                if not any(map(str.strip, cells)):
                    continue
                named = max(index for index, name in enumerate(names, 1) if name)
                if len(cells) < named or any(map(str.strip, cells[len(names) :])):
                    raise InputError(
                        f"{place}: {len(cells)} cells under {named} columns; quote cells that hold {delimiter!r}"
                    )
                yield place, {name: cell for name, cell in zip(names, cells, strict=False) if name}
        except csv.Error as error:
            raise InputError(f"{file}, line {line + 1}: not valid CSV: {error}") from None
        except UnicodeDecodeError:
            raise InputError(f"{file}: not UTF-8 text; save the file as UTF-8") from None


def _header(lines: Iterator[str], columns: Sequence[str], file: Path) -> tuple[int, str, list[str]]:
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t|":
            names = [
                re.sub(r"\s+", "_", name.strip().lower()) for name in next(csv.reader([line], delimiter=delimiter), [])
            ]
            if set(columns) <= set(names):
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise InputError(f"{file}, line {number}: two columns are named {repeated[0]}")
                return number, delimiter, names
    raise InputError(f"{file}: no header line names the columns {' and '.join(columns)}")

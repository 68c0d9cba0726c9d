"""`predict` and `evaluate`, for any task."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console
from rich.text import Text

from docjax import terminal
from docjax.errors import InputError
from docjax.files import replacing

Stream = Callable[[Iterable[Any]], Iterator[Any]]  # From rows to their results, lazily and in order.


@dataclass(frozen=True)
class Scoring:
    read_rows: Callable[..., Iterator[Any]]  # Takes a file and `labelled`. Rows have an `id`.
    load: Callable[[Namespace], Stream]
    evaluate: Callable[[Iterable[tuple[Any, Any]]], dict[str, Any]]
    print_report: Callable[[str, dict[str, Any], Console], None]
    averaged: Sequence[str]  # The figures whose mean over the files is given.
    section: str = ""  # Where a report has those figures, if not at its top.

    def add_commands(self, subcommands: Any, model_flags: ArgumentParser, formats: str) -> None:
        predict = subcommands.add_parser("predict", parents=[model_flags], help="give a result for every row of a file")
        predict.add_argument("data", type=Path, metavar="DATA", help=formats)
        predict.add_argument("--output", type=Path, required=True, metavar="FILE", help="one line of JSON a row")
        predict.set_defaults(run=self._predict)

        evaluate = subcommands.add_parser("evaluate", parents=[model_flags], help="score a model on labelled rows")
        evaluate.add_argument("data", type=Path, nargs="+", metavar="DATA", help=formats)
        evaluate.add_argument("--json", action="store_true", help="print the scores as JSON")
        evaluate.set_defaults(run=self._evaluate)

    def _predict(self, flags: Namespace) -> None:
        total = self._count_rows(flags.data, labelled=False)
        if flags.output.exists() and flags.output.samefile(flags.data):
            raise InputError(f"--output {flags.output} is the input file; choose another name")
        with replacing(flags.output) as output:
            for row, result in self._results(self.load(flags), flags.data, total, labelled=False):
                print(json.dumps({"id": row.id, **result.to_dict()}), file=output)

    def _evaluate(self, flags: Namespace) -> None:
        totals = {file: self._count_rows(file, labelled=True) for file in flags.data}
        if empty := [file for file, total in totals.items() if total == 0]:
            raise InputError(f"{empty[0]}: no rows to evaluate")
        stream = self.load(flags)
        reports = {
            str(file): self.evaluate(self._results(stream, file, totals[file], labelled=True)) for file in totals
        }
        columns = {name: [each.get(self.section, each)[name] for each in reports.values()] for name in self.averaged}
        means = {name: None if None in values else fmean(values) for name, values in columns.items()}
        if flags.json:
            print(json.dumps({"files": reports, "mean": means}, indent=2))
            return
        console = Console()
        for name, report in reports.items():
            self.print_report(name, report, console)
        if len(reports) > 1:
            figures = ", ".join(f"{name} {terminal.figure(value)}" for name, value in means.items())
            console.print(Text(f"mean over the files: {figures}", "bold"))

    def _count_rows(self, file: Path, *, labelled: bool) -> int | None:
        """Finds a bad row before hours are spent on those ahead of it. A pipe can be read only once."""
        if file.exists() and not (file.is_file() or file.is_dir()):
            return None
        return sum(1 for _ in self.read_rows(file, labelled=labelled))

    def _results(self, stream: Stream, file: Path, total: int | None, *, labelled: bool) -> Iterator[tuple[Any, Any]]:
        rows, ahead = tee(self.read_rows(file, labelled=labelled))
        return terminal.progress(zip(rows, stream(ahead), strict=True), file.name, total)

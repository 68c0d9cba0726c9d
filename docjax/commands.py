"""`check`'s outputs, `predict` and `evaluate`, for any task."""

import heapq
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from rich.console import Console
from rich.text import Text

from docjax import pages, terminal
from docjax.errors import InputError
from docjax.files import STANDARD_STREAM, replacing, require_other
from docjax.records import parse_columns

Stream = Callable[[Iterable[Any]], Iterator[Any]]  # From rows to their results, lazily and in order.
Checked = Iterator[tuple[Any, Any]]
_ERRORS_SHOWN = 10


class Mistake(NamedTuple):
    confidence: float
    order: int  # Settles ties.
    id: Any
    gold: str
    result: Any


def add_result_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a report, as one page")


def show_result(result: Any, flags: Namespace, print_result: Callable[[Any, Console], None]) -> None:
    if flags.html:
        with replacing(flags.html) as stream:
            stream.write(result.to_html())
    if flags.json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        print_result(result, Console())


@dataclass(frozen=True)
class Scoring:
    package: str
    formats: str
    read_rows: Callable[..., Iterator[Any]]  # Takes a file, `labelled` and `columns`. Rows have an `id`.
    load: Callable[[Namespace], Stream]
    evaluate: Callable[[Checked], dict[str, Any]]
    mistake: Callable[[Any, Any], tuple[str, float] | None]  # The gold label, and how sure the wrong answer was.
    print_report: Callable[[str, dict[str, Any], Console], None]
    averaged: Sequence[str]  # The figures whose mean over the files is given.
    section: str = ""  # Where a report has those figures, if not at its top.

    def add_command(self, subcommands: Any, name: str, purpose: str, parent: ArgumentParser, files: Any = None) -> Any:
        """One that reads rows."""
        parser = subcommands.add_parser(name, parents=[parent], help=purpose)
        parser.add_argument("data", type=Path, nargs=files, metavar="DATA", help=f"{self.formats}; - is standard input")
        parser.add_argument(
            "--column", action="append", default=[], metavar="FIELD=NAME", help="the column that holds a field"
        )
        return parser

    def add_commands(self, subcommands: Any, model_flags: ArgumentParser) -> None:
        predict = self.add_command(subcommands, "predict", "give a result for every row of a file", model_flags)
        predict.add_argument("--output", type=Path, required=True, metavar="FILE", help="one line of JSON a row")
        predict.set_defaults(run=self._predict)

        evaluate = self.add_command(subcommands, "evaluate", "score a model on labelled rows", model_flags, "+")
        add_result_flags(evaluate)
        evaluate.set_defaults(run=self._evaluate)

    def rows(self, file: Path, flags: Namespace, *, labelled: bool) -> Iterator[Any]:
        return self.read_rows(file, labelled=labelled, columns=parse_columns(flags.column))

    def count_rows(self, file: Path, flags: Namespace, *, labelled: bool) -> int | None:
        """Finds a bad row before hours are spent on those ahead of it. A pipe can be read only once."""
        if file == STANDARD_STREAM or (file.exists() and not (file.is_file() or file.is_dir())):
            return None
        return sum(1 for _ in self.rows(file, flags, labelled=labelled))

    def _predict(self, flags: Namespace) -> None:
        total = self.count_rows(flags.data, flags, labelled=False)
        require_other(flags.output, [flags.data])
        with replacing(flags.output) as output:
            for row, result in _checked(
                self.load(flags), self.rows(flags.data, flags, labelled=False), flags.data, total
            ):
                print(json.dumps({"id": row.id, **result.to_dict()}), file=output)

    def _evaluate(self, flags: Namespace) -> None:
        totals = {file: self.count_rows(file, flags, labelled=True) for file in flags.data}
        if empty := [file for file, total in totals.items() if total == 0]:
            raise InputError(f"{empty[0]}: no rows to evaluate")
        require_other(flags.html, flags.data)
        stream, reports, worst = self.load(flags), {}, dict[str, list[Mistake]]()
        for file, total in totals.items():
            checked = _checked(stream, self.rows(file, flags, labelled=True), file, total)
            reports[str(file)] = self.evaluate(self._noting_mistakes(checked, worst.setdefault(str(file), []), file))
        self._print(reports, as_json=flags.json)
        if flags.html:
            files = [
                (
                    terminal.printable(name),
                    report.get(self.section, report),
                    report["by_length"],
                    sorted(worst[name])[::-1],
                )
                for name, report in reports.items()
            ]
            with replacing(flags.html) as page:
                page.write(pages.page(self.package, "evaluation.html", files=files, figures=list(self.averaged)))

    def _noting_mistakes(self, checked: Checked, worst: list[Mistake], file: Path) -> Checked:
        order = 0
        for order, (row, result) in enumerate(checked, 1):
            if found := self.mistake(row, result):
                push = heapq.heappush if len(worst) < _ERRORS_SHOWN else heapq.heappushpop
                push(worst, Mistake(found[1], -order, terminal.printable(str(row.id)), found[0], result))
            yield row, result
        if not order:
            raise InputError(f"{file}: no rows to evaluate")

    def _print(self, reports: dict[str, dict[str, Any]], *, as_json: bool) -> None:
        columns = {name: [each.get(self.section, each)[name] for each in reports.values()] for name in self.averaged}
        means = {name: None if None in values else fmean(values) for name, values in columns.items()}
        if as_json:
            print(json.dumps({"files": reports, "mean": means}, indent=2))
            return
        console = Console()
        for name, report in reports.items():
            self.print_report(name, report, console)
        if len(reports) > 1:
            figures = ", ".join(f"{name} {terminal.figure(value)}" for name, value in means.items())
            console.print(Text(f"mean over the files: {figures}", "bold"))


def _checked(stream: Stream, rows: Iterator[Any], file: Path, total: int | None) -> Checked:
    rows, ahead = tee(rows)
    return terminal.progress(zip(rows, stream(ahead), strict=True), file.name, total)

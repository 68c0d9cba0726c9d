"""The `rsln` command."""

import json
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

import rsln_jax
from docjax import commands, terminal
from docjax.files import read_text
from docjax.metrics import classification
from docjax.training import commands as training
from rsln_jax import report
from rsln_jax.corpora import Case, Row, read_rows
from rsln_jax.results import SCORED_LABELS, Result


def main(arguments: Sequence[str] | None = None) -> int:
    return terminal.run(_parser(), arguments)


def _parser() -> terminal.Parser:
    model = terminal.Parser(add_help=False)
    model.add_argument("--model", metavar="DIR", help="a model folder or a training workdir")
    parser = terminal.Parser(prog="rsln", description="Does a document present an event as fact, denied or possible?")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = subcommands.add_parser("check", parents=[model], help="identify one event in one document")
    check.add_argument("document", type=Path, metavar="DOCUMENT_FILE")
    check.add_argument("--event", required=True, metavar="TEXT")
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    check.set_defaults(run=_check)

    scoring = commands.Scoring(read_rows, _load, _evaluate, report.print_evaluation, ("macro_f1", "micro_f1"))
    scoring.add_commands(subcommands, model, "JSON Lines, a JSON array, CSV, or DLEF's XML")
    training.add_commands(subcommands, rsln_jax, "train an event model")
    training.add_config_command(
        subcommands, "cross-validate", "train and score on grouped folds", rsln_jax, "cross_validate", workdir=True
    )
    return parser


def _check(flags: Namespace) -> None:
    case = Case(flags.event, read_text(flags.document))
    result = rsln_jax.Identifier.load(flags.model).identify(case.event, case.document)
    if flags.json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        report.print_result(result, Console())


def _load(flags: Namespace) -> commands.Stream:
    identifier = rsln_jax.Identifier.load(flags.model)
    return lambda rows: identifier.stream(row.case for row in rows)


def _evaluate(checked: Iterable[tuple[Row, Result]]) -> dict[str, Any]:
    gold, predicted = zip(*((str(row.label), result.label) for row, result in checked), strict=True)
    return classification(gold, predicted, SCORED_LABELS)

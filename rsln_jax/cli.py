"""The `rsln` command."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import rsln_jax
from docjax import commands, terminal
from docjax.files import read_text, require_other
from docjax.training import commands as training
from rsln_jax import report
from rsln_jax.corpora import Case, read_rows
from rsln_jax.evaluation import evaluate, mistake


def main(arguments: Sequence[str] | None = None) -> int:
    return terminal.run(_parser(), arguments)


def _parser() -> terminal.Parser:
    model = terminal.Parser(add_help=False)
    model.add_argument(
        "--model", metavar="DIR", help="a model folder or a training workdir; by default, the shipped model"
    )
    parser = terminal.Parser(prog="rsln", description="Does a document present an event as fact, denied or possible?")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = subcommands.add_parser("check", parents=[model], help="identify one event in one document")
    check.add_argument("document", type=Path, metavar="DOCUMENT_FILE", help="- is standard input")
    check.add_argument("--event", required=True, metavar="TEXT")
    commands.add_result_flags(check)
    check.set_defaults(run=_check)

    commands.Scoring(
        package="rsln_jax",
        formats="JSON Lines, a JSON array, CSV, TSV, or DLEF's XML",
        read_rows=read_rows,
        load=_load,
        evaluate=evaluate,
        mistake=mistake,
        print_report=report.print_evaluation,
        averaged=("macro_f1", "micro_f1"),
    ).add_commands(subcommands, model)
    training.add_commands(subcommands, rsln_jax, "train an event model")
    training.add_config_command(
        subcommands, "cross-validate", "train and score on grouped folds", rsln_jax, "cross_validate", workdir=True
    )
    return parser


def _check(flags: Namespace) -> None:
    require_other(flags.html, [flags.document])
    case = Case(flags.event, read_text(flags.document))
    result = rsln_jax.Identifier.load(flags.model).identify(case.event, case.document)
    commands.show_result(result, flags, report.print_result)


def _load(flags: Namespace) -> commands.Stream:
    identifier = rsln_jax.Identifier.load(flags.model)
    return lambda rows: identifier.stream(row.case for row in rows)

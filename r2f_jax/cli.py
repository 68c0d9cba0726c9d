"""The `r2f` command. It parses flags and calls the library, which it imports only once the input looks right."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import r2f_jax
from docjax import commands, terminal
from docjax.errors import InputError
from docjax.files import STANDARD_STREAM, read_text, require_other
from docjax.training import commands as training
from r2f_jax import report, retrieval
from r2f_jax.documents import Document
from r2f_jax.evaluation import evaluate, mistake
from r2f_jax.recipe import RECIPES
from r2f_jax.results import ENTAILMENT
from r2f_jax.rows import read_rows


def main(arguments: Sequence[str] | None = None) -> int:
    return terminal.run(_parser(), arguments)


def _parser() -> terminal.Parser:
    model = terminal.Parser(add_help=False)
    model.add_argument(
        "--model", metavar="NAME_OR_DIR", help="the reader: a Hugging Face name, a model folder or a workdir"
    )
    model.add_argument("--retriever", metavar="NAME", help=retrieval.NAMES)
    model.add_argument("--k", type=int, metavar="N", help="evidence sentences for each claim")
    model.add_argument("--threshold", type=float, metavar="X", help="the lowest score that counts as supported")
    model.add_argument("--recipe", choices=RECIPES, help="paper: split, retrieve and match as the paper does")
    model.add_argument("--precision", choices=("auto", "bfloat16", "float32"), default="auto", help="of products")

    parser = terminal.Parser(prog="r2f", description="Which sentences does a source support, and on what evidence?")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = subcommands.add_parser("check", parents=[model], help="check one text against its source")
    check.add_argument("premise", type=Path, metavar="PREMISE_FILE", help="the source; - is standard input")
    check.add_argument("hypothesis", type=Path, metavar="HYPOTHESIS_FILE", help="the summary, answer or claim")
    check.add_argument("--question", metavar="TEXT", help="what the hypothesis answers")
    commands.add_result_flags(check)
    check.add_argument("--strict", action="store_true", help="exit with 1 unless the label is entailment")
    check.set_defaults(run=_check)

    _SCORING.add_commands(subcommands, model)
    calibrate = _SCORING.add_command(subcommands, "calibrate", "fit the scores to your labelled rows", model)
    calibrate.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    calibrate.set_defaults(run=_calibrate)

    corrupt = subcommands.add_parser("corrupt", help="make training rows of single claims, real and corrupted")
    corrupt.add_argument("data", type=Path, nargs="+", metavar="DATA", help="labelled rows")
    corrupt.add_argument("--output", type=Path, required=True, metavar="FILE")
    corrupt.set_defaults(run=lambda flags: r2f_jax.corrupt(flags.data, flags.output))

    training.add_commands(subcommands, r2f_jax, "train a reader from labels on whole documents")
    training.add_config_command(
        subcommands, "prepare", "retrieve and tokenise ahead of training", r2f_jax, "prepare", workdir=False
    )
    return parser


def _options(flags: Namespace) -> dict[str, Any]:
    return {name: getattr(flags, name) for name in ("model", "recipe", "retriever", "k", "threshold", "precision")}


def _check(flags: Namespace) -> int:
    if flags.premise == flags.hypothesis == STANDARD_STREAM:
        raise InputError("only one of the two files can be standard input")
    require_other(flags.html, [flags.premise, flags.hypothesis])
    document = Document.of(read_text(flags.premise), read_text(flags.hypothesis), flags.question)
    result = r2f_jax.Checker.load(**_options(flags)).check(document.passages, document.hypothesis, document.question)
    commands.show_result(result, flags, report.print_result)
    return int(flags.strict and result.label != ENTAILMENT)


def _calibrate(flags: Namespace) -> None:
    total = _SCORING.count_rows(flags.data, flags, labelled=True)
    rows = terminal.progress(_SCORING.rows(flags.data, flags, labelled=True), flags.data.name, total)
    print(json.dumps(r2f_jax.calibrate(rows, flags.output, **_options(flags))))


def _stream(flags: Namespace) -> commands.Stream:
    checker = r2f_jax.Checker.load(**_options(flags))
    return lambda rows: checker.stream(row.document for row in rows)


_SCORING = commands.Scoring(
    package="r2f_jax",
    formats="JSON Lines, a JSON array, CSV or TSV",
    read_rows=read_rows,
    load=_stream,
    evaluate=evaluate,
    mistake=mistake,
    print_report=report.print_evaluation,
    averaged=("macro_f1", "balanced_accuracy", "auc"),
    section="documents",
)

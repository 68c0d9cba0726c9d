"""The `r2f` command. It parses flags and calls the library, which it imports only once the input looks right."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

import r2f_jax
from docjax import commands, terminal
from docjax.files import read_text
from docjax.training import commands as training
from r2f_jax import report, retrieval
from r2f_jax.evaluation import evaluate
from r2f_jax.recipe import RECIPES
from r2f_jax.results import ENTAILMENT
from r2f_jax.rows import read_rows

if TYPE_CHECKING:
    from r2f_jax.checker import Checker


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
    check.add_argument("premise", type=Path, metavar="PREMISE_FILE", help="the source")
    check.add_argument("hypothesis", type=Path, metavar="HYPOTHESIS_FILE", help="the summary, answer or claim")
    check.add_argument("--question", metavar="TEXT", help="what the hypothesis answers")
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    check.add_argument("--strict", action="store_true", help="exit with 1 unless the label is entailment")
    check.set_defaults(run=_check)

    averaged = ("macro_f1", "balanced_accuracy", "auc")
    scoring = commands.Scoring(read_rows, _stream, evaluate, report.print_evaluation, averaged, "documents")
    scoring.add_commands(subcommands, model, "JSON Lines, a JSON array, or CSV")
    training.add_commands(subcommands, r2f_jax, "train a reader from labels on whole documents")
    training.add_config_command(
        subcommands, "prepare", "retrieve and tokenise ahead of training", r2f_jax, "prepare", workdir=False
    )
    return parser


def _load(flags: Namespace) -> "Checker":
    options = ("recipe", "retriever", "k", "threshold", "precision")
    return r2f_jax.Checker.load(flags.model, **{name: getattr(flags, name) for name in options})


def _check(flags: Namespace) -> int:
    premise, hypothesis = read_text(flags.premise), read_text(flags.hypothesis)
    result = _load(flags).check(premise, hypothesis, flags.question)
    if flags.json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        report.print_result(result, Console())
    return int(flags.strict and result.label != ENTAILMENT)


def _stream(flags: Namespace) -> commands.Stream:
    checker = _load(flags)
    return lambda rows: checker.stream(row.document for row in rows)

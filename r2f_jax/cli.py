"""The `r2f` command. It parses flags and calls the library, which it imports only once the input looks right."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

from rich.console import Console

import r2f_jax
from docjax import terminal
from docjax.errors import InputError
from docjax.files import read_text, replacing
from docjax.training import commands as training
from r2f_jax import report, retrieval
from r2f_jax.evaluation import evaluate
from r2f_jax.recipe import RECIPES
from r2f_jax.results import ENTAILMENT, Result
from r2f_jax.rows import Row, read_rows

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
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    check = commands.add_parser("check", parents=[model], help="check one text against its source")
    check.add_argument("premise", type=Path, metavar="PREMISE_FILE", help="the source")
    check.add_argument("hypothesis", type=Path, metavar="HYPOTHESIS_FILE", help="the summary, answer or claim")
    check.add_argument("--question", metavar="TEXT", help="what the hypothesis answers")
    check.add_argument("--json", action="store_true", help="print the result as JSON")
    check.add_argument("--strict", action="store_true", help="exit with 1 unless the label is entailment")
    check.set_defaults(run=_check)

    predict = commands.add_parser("predict", parents=[model], help="check every row of a file")
    predict.add_argument("data", type=Path, metavar="DATA", help="JSON Lines, or a JSON array")
    predict.add_argument("--output", type=Path, required=True, metavar="FILE", help="one line of JSON a row")
    predict.set_defaults(run=_predict)

    scoring = commands.add_parser("evaluate", parents=[model], help="score the checker on labelled rows")
    scoring.add_argument("data", type=Path, nargs="+", metavar="DATA", help="JSON Lines, or JSON arrays")
    scoring.add_argument("--json", action="store_true", help="print the scores as JSON")
    scoring.set_defaults(run=_evaluate)

    train = commands.add_parser("train", help="train a reader from labels on whole documents")
    training.add_config_flags(train, workdir=True)
    train.set_defaults(run=_train)

    prepare = commands.add_parser("prepare", help="retrieve and tokenise a config's data ahead of training")
    training.add_config_flags(prepare, workdir=False)
    prepare.set_defaults(run=_prepare)

    export = commands.add_parser("export", help="write a workdir's best model as a model folder")
    training.add_export_flags(export)
    export.set_defaults(run=_export)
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


def _predict(flags: Namespace) -> None:
    total = _count_rows(flags.data, labelled=False)
    if flags.output.exists() and flags.output.samefile(flags.data):
        raise InputError(f"--output {flags.output} is the input file; choose another name")
    with replacing(flags.output) as output:
        for row, result in _check_rows(_load(flags), flags.data, total, labelled=False):
            print(json.dumps({"id": row.id, **result.to_dict()}), file=output)


def _evaluate(flags: Namespace) -> None:
    totals = {file: _count_rows(file, labelled=True) for file in flags.data}
    if empty := [file for file, total in totals.items() if total == 0]:
        raise InputError(f"{empty[0]}: no rows to evaluate")
    checker = _load(flags)
    reports = {str(file): evaluate(_check_rows(checker, file, total, labelled=True)) for file, total in totals.items()}
    means = {}
    for name in ("macro_f1", "balanced_accuracy", "auc"):
        values = [each["documents"][name] for each in reports.values()]
        means[name] = None if None in values else fmean(values)
    if flags.json:
        print(json.dumps({"files": reports, "mean": means}, indent=2))
        return
    console = Console()
    for name, scores in reports.items():
        report.print_evaluation(name, scores, console)
    if len(reports) > 1:
        report.print_means(means, console)


def _train(flags: Namespace) -> None:
    config = training.start(flags)
    print(json.dumps(r2f_jax.train(config, flags.workdir)))


def _prepare(flags: Namespace) -> None:
    config = training.start(flags)
    print(json.dumps(r2f_jax.prepare(config)))


def _export(flags: Namespace) -> None:
    r2f_jax.export(flags.workdir, flags.output)


def _count_rows(file: Path, *, labelled: bool) -> int | None:
    """Finds a bad row before hours are spent on those ahead of it. A pipe can be read only once."""
    if file.exists() and not (file.is_file() or file.is_dir()):
        return None
    return sum(1 for _ in read_rows(file, labelled=labelled))


def _check_rows(checker: "Checker", file: Path, total: int | None, *, labelled: bool) -> Iterator[tuple[Row, Result]]:
    rows, ahead = tee(read_rows(file, labelled=labelled))
    checked = zip(rows, checker.stream(row.document for row in ahead), strict=True)
    return terminal.progress(checked, file.name, total)

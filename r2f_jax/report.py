"""Results and evaluations for a terminal. Users' text is never taken as markup or as control codes."""

from collections import Counter
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from docjax.terminal import figure, print_table, printable
from r2f_jax import results
from r2f_jax.results import Result

_VERDICTS = {
    results.SUPPORTED: ("+", "green"),
    results.CONTRADICTED: ("x", "red"),
    results.UNSUPPORTED: ("?", "yellow"),
    results.NO_CLAIM: ("-", "dim"),
}
_LABEL_COLOURS = {results.ENTAILMENT: "green", results.NOT_ENTAILMENT: "red", results.NO_CLAIMS: "yellow"}


def print_result(result: Result, console: Console) -> None:
    for sentence in result.sentences:
        mark, colour = _VERDICTS[sentence.verdict]
        score = "" if sentence.score is None else f" {sentence.score:.2f}"
        console.print(Text(f"{mark} {sentence.verdict}{score}", f"bold {colour}"))
        console.print(Padding(Text(printable(sentence.text), "bold"), (0, 0, 0, 2), expand=False))
        for item in sentence.evidence:
            line = Text(f"[{item.start}:{item.end}] {printable(item.text)}", "dim")
            console.print(Padding(line, (0, 0, 0, 4), expand=False))
        console.print()
    counts = Counter(sentence.verdict for sentence in result.sentences)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _VERDICTS if counts[verdict])
    details = "" if result.score is None else f" (score {result.score:.2f}): {tally}"
    console.print(Text.assemble((result.label, f"bold {_LABEL_COLOURS[result.label]}"), details))
    if result.note:
        console.print(Text(f"note: {result.note}", "yellow"), soft_wrap=True)


def print_evaluation(name: str, report: dict[str, Any], console: Console) -> None:
    console.print(Text(printable(name), "bold"), soft_wrap=True)
    levels: dict[str, Any] = {level: report[level] for level in ("documents", "sentences") if level in report}
    lengths = {f"  {words} words": summary for words, summary in report["by_length"].items()}
    summaries = {"documents": levels["documents"], **lengths, **levels}
    columns = {"count": "count", "micro_f1": "micro F1", "macro_f1": "macro F1"}
    print_table(summaries, {**columns, "balanced_accuracy": "balanced accuracy", "auc": "AUC"}, console)
    scores = {f"{level}: {label}": row for level in levels for label, row in levels[level]["classes"].items()}
    scores |= {key.replace("_", " "): report[key] for key in ("evidence", "evidence_characters") if key in report}
    print_table(scores, {"precision": "precision", "recall": "recall", "f1": "F1"}, console)
    for key, (low, high) in report["documents"].get("intervals", {}).items():
        value = figure(report["documents"][key])
        console.print(Text(f"{key.replace('_', ' ')} {value}, with a 95% interval of {figure(low)} to {figure(high)}"))
    if "full_accuracy" in report:
        console.print(Text(f"full accuracy {figure(report['full_accuracy'])}\n"))

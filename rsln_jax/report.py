"""Results and evaluations for a terminal."""

from typing import Any

from rich.console import Console
from rich.text import Text

from docjax.terminal import print_table, printable
from rsln_jax.results import Result, Sentence


def print_result(result: Result, console: Console) -> None:
    for sentence in result.sentences:
        mark = f"+ {sentence.weight:.2f} " if sentence.selected else "-      "
        console.print(Text.assemble((mark, "green" if sentence.selected else "dim"), _with_kept_words(sentence)))
    probabilities = ", ".join(f"{label} {value:.2f}" for label, value in result.probabilities.items())
    console.print(Text.assemble("\n", (f"{result.label}: {result.meaning}", "bold"), f" ({probabilities})"))


def print_evaluation(name: str, scores: dict[str, Any], console: Console) -> None:
    console.print(Text(printable(name), "bold"), soft_wrap=True)
    print_table(
        scores["classes"], {"precision": "precision", "recall": "recall", "f1": "F1", "support": "rows"}, console
    )
    lengths = {f"  {words} words": summary for words, summary in scores["by_length"].items()}
    print_table(
        {"CT-, PS+ and CT+": scores, **lengths},
        {"count": "count", "macro_f1": "macro F1", "micro_f1": "micro F1"},
        console,
    )


def _with_kept_words(sentence: Sentence) -> Text:
    kept = {place for start, end, _ in sentence.token_ranges() for place in range(start, end)}
    text = Text()
    for place, character in enumerate(sentence.text):
        text.append(printable(character) or " ", "bold" if place in kept else "dim")
    return text

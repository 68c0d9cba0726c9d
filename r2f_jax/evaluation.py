"""Scores results against gold answers, with the paper's metrics (section 3.3)."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from docjax.metrics import auc, by_length, classification, precision_recall_f1, resampled_sums
from docjax.text.spans import Span
from r2f_jax.results import ENTAILMENT, NO_CLAIM, NO_CLAIMS, NOT_ENTAILMENT, SUPPORTED, Result, Sentence
from r2f_jax.rows import Row


class Judgement(NamedTuple):
    gold: str
    predicted: str
    score: float


def evaluate(checked: Iterable[tuple[Row, Result]]) -> dict[str, Any]:
    """Percentages. A section is there only if the rows have gold answers for it."""
    documents, words, groups = [], [], []
    sentences, retrieval, characters, fully_right, without_claims = [], [], [], [], 0
    for row, result in checked:
        gold, document = row.gold, row.document
        assert gold
        words.append(sum(len(text.split()) for text in (*document.passages, document.hypothesis)))
        groups.append(row.group)
        predicted = ENTAILMENT if result.label == ENTAILMENT else NOT_ENTAILMENT
        documents.append(Judgement(gold.label, predicted, result.score or 0.0))
        without_claims += result.label == NO_CLAIMS

        labels = gold.label_sentences([Span(sentence.start, sentence.end) for sentence in result.sentences])
        for number, sentence in enumerate(result.sentences):
            if labels:
                sentences.append(_judge_sentence(labels[number], sentence))
            if gold.sentence_evidence:
                retrieval.append(evidence_scores(sentence, gold.sentence_evidence[number]))
            if labels and gold.sentence_evidence:
                fully_right.append(retrieval[-1][1] and sentences[-1].gold == sentences[-1].predicted)
        if gold.evidence_spans and gold.label == ENTAILMENT:
            characters.append(_character_scores(result, gold.evidence_spans))

    report: dict[str, Any] = {
        "documents": {**summarise(documents), **_error_rates(documents, groups), "no_claims": without_claims},
        "by_length": by_length(documents, words, summarise),
    }
    if sentences:
        report["sentences"] = summarise(sentences)
    if retrieval:
        report["evidence"] = precision_recall_f1(*np.mean(retrieval, axis=0).tolist())
    if fully_right:
        report["full_accuracy"] = 100 * float(np.mean(fully_right))
    if characters:
        report["evidence_characters"] = {
            name: float(np.mean([scores[name] for scores in characters])) for name in characters[0]
        }
    return report


def summarise(judgements: Sequence[Judgement]) -> dict[str, Any]:
    gold, predicted, scores = zip(*judgements, strict=True) if judgements else ((), (), ())
    entailed = [label == ENTAILMENT for label in gold]
    return {**classification(gold, predicted, (ENTAILMENT, NOT_ENTAILMENT)), "auc": auc(entailed, scores)}


def mistake(row: Row, result: Result) -> tuple[str, float] | None:
    assert row.gold
    entailed = row.gold.label == ENTAILMENT
    return None if entailed == (result.label == ENTAILMENT) else (row.gold.label, abs(entailed - (result.score or 0)))


def _error_rates(judgements: Sequence[Judgement], groups: Sequence[Any]) -> dict[str, Any]:
    """The share of false rows that pass, and 95% intervals for it and for the balanced accuracy."""
    cells = np.eye(4)[[2 * (each.gold == ENTAILMENT) + (each.predicted == ENTAILMENT) for each in judgements]]
    if not (cells[:, :2].any() and cells[:, 2:].any()):
        return {"false_pass_rate": 100 * cells[:, 1].mean() if cells[:, :2].any() else None}
    sums = resampled_sums(cells, groups)
    caught, missed, doubted, passed = sums[sums[:, :2].any(1) & sums[:, 2:].any(1)].T
    false_passes = missed / (missed + caught)
    samples = {
        "false_pass_rate": false_passes,
        "balanced_accuracy": (1 - false_passes + passed / (passed + doubted)) / 2,
    }
    return {
        "false_pass_rate": 100 * cells[:, 1].sum() / cells[:, :2].sum(),
        "intervals": {name: np.percentile(100 * values, [2.5, 97.5]).tolist() for name, values in samples.items()},
    }


def evidence_scores(sentence: Sentence, groups: list[list[str]]) -> tuple[float, float]:
    """Precision and recall as the paper's authors count them: recall needs one whole group."""
    groups = [group for group in groups if group]
    if not groups:
        return 0.0, 1.0
    retrieved = [item.text for item in sentence.evidence]
    relevant = {text for group in groups for text in group}
    precision = sum(text in relevant for text in retrieved) / max(len(retrieved), 1)
    return precision, float(any(set(group) <= set(retrieved) for group in groups))


def _judge_sentence(gold: str, sentence: Sentence) -> Judgement:
    # A sentence that claims nothing has been let through.
    passed = sentence.verdict in (SUPPORTED, NO_CLAIM)
    return Judgement(gold, ENTAILMENT if passed else NOT_ENTAILMENT, 1.0 if sentence.score is None else sentence.score)


def _character_scores(result: Result, groups: list[list[Span]]) -> dict[str, float]:
    """Of all the evidence shown for a document, against the closest gold group."""

    def covered(spans: Iterable[Any]) -> set[int]:
        return {place for span in spans for place in range(span.start, span.end)}

    shown = covered(item for sentence in result.sentences for item in sentence.evidence)
    candidates = (
        precision_recall_f1(len(shown & gold) / max(len(shown), 1), len(shown & gold) / max(len(gold), 1))
        for gold in map(covered, groups)
    )
    return max(candidates, key=lambda scores: scores["f1"])

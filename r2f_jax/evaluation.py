"""Scores results against gold answers, with the paper's metrics (section 3.3)."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from docjax.metrics import auc, classification, precision_recall_f1
from docjax.text.spans import Span
from r2f_jax.results import ENTAILMENT, NO_CLAIM, NO_CLAIMS, NOT_ENTAILMENT, SUPPORTED, Result, Sentence
from r2f_jax.rows import Row

_LENGTH_LIMITS = (150, 300, 500, 800, 1000)  # Words in premise and hypothesis together.


class Judgement(NamedTuple):
    gold: str
    predicted: str
    score: float


def evaluate(checked: Iterable[tuple[Row, Result]]) -> dict[str, Any]:
    """Percentages. A section is there only if the rows have gold answers for it."""
    by_length: list[list[Judgement]] = [[] for _ in range(len(_LENGTH_LIMITS) + 1)]
    sentences, retrieval, characters, fully_right, without_claims = [], [], [], [], 0
    for row, result in checked:
        gold, document = row.gold, row.document
        assert gold
        words = sum(len(text.split()) for text in (*document.passages, document.hypothesis))
        predicted = ENTAILMENT if result.label == ENTAILMENT else NOT_ENTAILMENT
        by_length[bisect_left(_LENGTH_LIMITS, words)].append(Judgement(gold.label, predicted, result.score or 0.0))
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

    documents = [judgement for group in by_length for judgement in group]
    report: dict[str, Any] = {
        "documents": {**summarise(documents), "no_claims": without_claims},
        "by_length": {_length_name(index): summarise(group) for index, group in enumerate(by_length) if group},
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


def _length_name(index: int) -> str:
    if index == len(_LENGTH_LIMITS):
        return f"over {_LENGTH_LIMITS[-1]}"
    return f"{_LENGTH_LIMITS[index - 1] + 1 if index else 0}-{_LENGTH_LIMITS[index]}"

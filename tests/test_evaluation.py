import pytest

from docjax.metrics import auc, classification
from r2f_jax import Document, Evidence, Result, Sentence
from r2f_jax.evaluation import evaluate
from r2f_jax.rows import Gold, Row, read_rows


def test_classification_of_a_small_confusion_matrix():
    # Class a: 2 of 3 found, and 2 of 4 guesses right. Class b: 1 of 3 found, and 1 of 2 right.
    scores = classification(list("aaabbb"), list("aabaab"), ["a", "b"])
    assert scores["classes"]["a"] == pytest.approx({"precision": 50, "recall": 200 / 3, "f1": 400 / 7, "support": 3})
    assert scores["macro_f1"] == pytest.approx((400 / 7 + 40) / 2)
    assert (scores["micro_f1"], scores["balanced_accuracy"]) == pytest.approx((50, 50))


def test_auc_counts_a_tie_as_half():
    assert auc([True, True, False, False], [0.9, 0.4, 0.4, 0.1]) == 87.5
    assert auc([True, True], [0.9, 0.4]) is None


def sentence(start, end, score, *evidence):
    return Sentence("", start, end, score, "supported" if score >= 0.5 else "unsupported", list(evidence))


def test_evidence_is_scored_as_the_paper_does(write_rows):
    row = {
        "premise_sentences": ["A.", "B.", "C."],
        "hypothesis_sentences": ["X.", "Y.", "Z."],
        "label": "not_entailment",
        "sentence_label": ["entailment", "entailment", "not_entailment"],
        "sentence_evidence": [[["A.", "C."], ["B."]], [["A.", "C."]], []],
    }
    a, b = Evidence(0, 0, 2, "A."), Evidence(0, 3, 5, "B.")
    result = Result(
        "entailment", 0.6, [sentence(0, 2, 0.9, a, b), sentence(3, 5, 0.8, a, b), sentence(6, 8, 0.6, a)], None
    )
    report = evaluate(zip(read_rows(write_rows([row]), labelled=True), [result], strict=True))
    # Precision 1, 1/2 and 0; recall 1, 0 and 1. Only the first has both its evidence and its label.
    assert report["evidence"] == pytest.approx({"precision": 50, "recall": 200 / 3, "f1": 400 / 7})
    assert report["full_accuracy"] == pytest.approx(100 / 3)
    assert report["sentences"]["micro_f1"] == pytest.approx(200 / 3)


def test_spans_label_sentences_and_score_evidence(write_rows):
    common = {"premise": "word " * 200, "hypothesis": "Aaaa. Bbbb."}
    rows = [
        {**common, "label": "not_entailment", "error_spans": [[6, 8]]},
        {**common, "label": "entailment", "evidence_spans": [[[50, 60]], [[0, 10], [20, 30]]]},
    ]
    result = Result("not_entailment", 0.1, [sentence(0, 5, 0.9, Evidence(0, 0, 10, "")), sentence(6, 11, 0.1)], None)
    report = evaluate(zip(read_rows(write_rows(rows), labelled=True), [result, result], strict=True))
    assert (report["sentences"]["count"], report["sentences"]["macro_f1"]) == (2, 100)
    assert report["evidence_characters"] == pytest.approx({"precision": 100, "recall": 50, "f1": 200 / 3})
    assert list(report["by_length"]) == ["151-300"] and "evidence" not in report


def test_intervals_resample_whole_groups():
    def report(group):
        """Half of 200 false rows pass, and all of 200 true ones."""
        rows = [
            (Row(n, Document.of("a", "b"), Gold(gold), group(n)), Result(label, 0.5, [], None))
            for n in range(200)
            for gold, label in (("entailment",) * 2, ("not_entailment", "entailment" if n < 100 else "not_entailment"))
        ]
        return evaluate(rows)["documents"]

    apart, grouped = report(lambda n: n), report(lambda n: n // 25)
    assert apart["false_pass_rate"] == 50 and apart["confusion"]["not_entailment"]["entailment"] == 100
    # 1.96 standard errors of a share of 200; and the binomial quantiles of 8 groups.
    assert apart["intervals"]["false_pass_rate"] == pytest.approx([43.1, 56.9], abs=1)
    assert grouped["intervals"]["false_pass_rate"] == [12.5, 87.5]

"""Files as people save them give the rows of a clean file, or a message that names the cause."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import texts

from r2f_jax import InputError
from r2f_jax.rows import read_rows

ROW = {"premise": "Ann won; Bob lost.", "hypothesis": "Bob won.", "label": "not_entailment", "error_spans": [[0, 3]]}
CELLS = '"Ann won; Bob lost.",Bob won.,Not Entailment,"[[0, 3]]"'


def read(folder, name, content, **options):
    (folder / name).write_bytes(content.encode())
    return list(read_rows(folder / name, labelled=True, **options))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", f"{json.dumps(ROW)}\r{json.dumps(ROW)}\r"),
        ("a.jsonl", f"\ufeff{json.dumps(ROW)}\n\ufeff{json.dumps(ROW)}\n"),
        ("a.json", f"{json.dumps(ROW, indent=2)}\n" * 2),
        ("a.json", json.dumps([{key.title(): value for key, value in ROW.items()}] * 2)),
        ("a.csv", f"[draft]\n\nPremise, Hypothesis, LABEL, Error Spans\n{CELLS}\n,,,\n{CELLS}"),
        ("a.txt", f"premise,hypothesis,label,error_spans\n{CELLS}\n" * 2),
        ("a.csv", "id,question,premise,hypothesis,label,error_spans,evidence_spans\n" + f",,{CELLS},\n" * 2),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, name, content):
    assert read(tmp_path, name, content) == read(tmp_path, "clean.jsonl", f"{json.dumps(ROW)}\n" * 2)


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_no_row_of_a_table_is_lost_or_changed(tmp_path_factory, pairs, delimiter):
    pairs, stream = [(f"P{premise}", f"H{claim}") for premise, claim in pairs], io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(
        [("premise", "hypothesis", "label"), *((*pair, "entailment") for pair in pairs)]
    )
    rows = read(tmp_path_factory.getbasetemp(), "rows.csv", stream.getvalue())
    assert [(*row.document.passages, row.document.hypothesis) for row in rows] == pairs


def test_options_name_other_columns(tmp_path):
    columns = {"premise": "hypothesis", "hypothesis": "premise", "label": "gold"}
    (row,) = read(tmp_path, "a.csv", "premise,hypothesis,Gold\na,b,entailment", columns=columns)
    assert (row.document.passages, row.document.hypothesis, row.gold.label) == (("b",), "a", "entailment")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps({**ROW, "label": 1}), "the label is 1; expected entailment"),
        (json.dumps({**ROW, "Label": "entailment"}), "differ only in case"),
        (json.dumps({"source": "a"}), "--column premise=NAME"),
    ],
)
def test_an_ambiguous_row_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"line 1.*{cause}"):
        read(tmp_path, "a.jsonl", content)


def test_a_line_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("docjax.records.MOST_LINE_CHARACTERS", 50)
    with pytest.raises(InputError, match="line 1, has more than 50 characters"):
        read(tmp_path, "a.jsonl", json.dumps(ROW))

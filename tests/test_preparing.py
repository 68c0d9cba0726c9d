import json

import pytest

from docjax.training import prepared
from docjax.training.prepared import Prepared
from r2f_jax import Checker, Document, InputError, load_config, prepare
from r2f_jax.training.examples import decode

ROWS = [
    {
        "premise": f"Ann won game {number // 3}. Bob lost.",
        "hypothesis": f"Bob won. Game {number} ended.",
        "label": label,
    }
    for number, label in enumerate(["entailment", "not_entailment"] * 10)
]


@pytest.fixture
def prepare_with(tmp_path, tiny_model):
    def run(source, **overrides):
        fields = {"data.train": source, "data.cache": tmp_path / "cache", "model.name": tiny_model, **overrides}
        return Prepared(
            tmp_path / prepare(load_config("r2f_tiny", {"recipe.max_length": 256, **fields}))["train"]["folder"]
        )

    return run


def contents(data):
    return [[array.tolist() for array in data[number]] for number in range(len(data))]


def test_workers_store_in_order_what_prediction_would_read(prepare_with, write_rows, tiny_model, monkeypatch):
    monkeypatch.setattr(prepared, "_RECORDS_A_TASK", 2)
    data, planner = prepare_with(write_rows(ROWS)), Checker.load(tiny_model).planner
    assert len(data) == len(ROWS)
    for number, row in enumerate(ROWS):
        claims, example = planner.plan(Document.of(row["premise"], row["hypothesis"])), decode(data[number])
        assert example.reading.sequences == [sequence for claim in claims for sequence in claim.sequences]
        assert example.entailed == (row["label"] == "entailment")


def test_a_workers_error_names_the_row_and_leaves_no_cache(prepare_with, write_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(prepared, "_RECORDS_A_TASK", 2)
    with pytest.raises(InputError, match="line 21: the label is 'x'"):
        prepare_with(write_rows([*ROWS, {**ROWS[0], "label": "x"}]))
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]


def test_the_cache_is_keyed_by_what_shapes_it_and_nothing_else(prepare_with, write_rows):
    file = write_rows(ROWS)
    folder = prepare_with(file).folder
    assert prepare_with(write_rows(ROWS, "copy.jsonl"), **{"recipe.threshold": 0.3, "seed": 1}).folder == folder
    changes = [{"recipe.k": 1}, {"recipe.retriever": "bm25"}, {"recipe.max_length": 40}, {"match_substrings": True}]
    others = [prepare_with(file, **change).folder for change in changes] + [prepare_with(write_rows(ROWS[1:])).folder]
    assert len({folder, *others}) == 6


def test_arrays_and_patterns_give_what_one_file_gives(prepare_with, write_rows, tmp_path):
    (tmp_path / "part1.json").write_text(json.dumps(ROWS[:7]))
    (tmp_path / "part2.json").write_text(json.dumps(ROWS[7:15]))
    several = prepare_with(f"{tmp_path}/part*.json,{write_rows(ROWS[15:], 'rest.jsonl')}")
    assert contents(several) == contents(prepare_with(write_rows(ROWS)))


def test_tfds_gives_the_same_examples(prepare_with, write_rows, tmp_path, monkeypatch):
    pytest.importorskip("array_record", reason="TFDS needs array_record, which is built only for Linux")
    from tensorflow_datasets.core import constants
    from tensorflow_datasets.core.utils import gcs_utils
    from tensorflow_datasets.text.docnli import DocNLI

    monkeypatch.setattr(gcs_utils, "_is_gcs_disabled", True)
    monkeypatch.setattr(constants, "DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    (tmp_path / "train.json").write_text(json.dumps(ROWS))
    monkeypatch.setattr(
        DocNLI, "_split_generators", lambda self, _: {"train": self._generate_examples(tmp_path / "train.json")}
    )
    found = contents(prepare_with("tfds:doc_nli"))
    assert sorted(found) == sorted(contents(prepare_with(write_rows(ROWS))))

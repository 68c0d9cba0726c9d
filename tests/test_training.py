"""Training as users meet it: configs, workdirs and exported folders."""

import json
import shutil
from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import assert_same, logged, weights
from safetensors.numpy import load_file

from docjax.training.configs import from_config, shipped_folder
from docjax.training.loop import batches
from docjax.training.settings import TrainSettings
from docjax.training.workdir import Workdir
from r2f_jax import Checker, Document, InputError, export, load_config, train
from r2f_jax.cli import main
from r2f_jax.training.run import R2FTask
from r2f_jax.training.settings import Settings

DATA = shipped_folder() / "r2f_tiny.jsonl"
PAIR = "The mill opened in May. It has six staff.", "The mill never opened. It has staff."


def tiny_config(**overrides):
    return load_config("r2f_tiny", {key.replace("__", "."): value for key, value in overrides.items()})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("trained")
    return workdir, train(tiny_config(data__dev=DATA, train__steps=60, train__evaluate_every=20), workdir)


def test_the_loss_falls_and_the_workdir_loads_as_its_best_model(trained, capsys):
    workdir, outcome = trained
    losses, scores = logged(workdir), logged(workdir, "dev/macro_f1")
    assert list(losses) == list(range(1, 61)) and losses[60] < losses[1] / 2
    assert outcome["best_score"] == max(scores.values()) == scores[outcome["best_step"]]
    assert any((workdir / "tensorboard").glob("events.*"))
    main(["evaluate", str(DATA), "--model", str(workdir), "--json"])
    assert json.loads(capsys.readouterr().out)["mean"]["macro_f1"] == outcome["best_score"]


def test_the_best_model_outlives_worse_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(R2FTask, "score", lambda self, rows, step: {"score": -abs(step - 2)})
    assert train(tiny_config(data__dev=DATA, train__steps=5, train__evaluate_every=1), tmp_path)["best_step"] == 2
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["2", "5"]
    assert_same(Workdir(tmp_path).best_model("r2f")[1], Workdir(tmp_path).checkpoints().parameters(2)[0])


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [({"recipe__k": 2}, "recipe.k was 12, now 2"), ({"data__dev": ""}, "dev data"), ({"seed": 1}, "seed")],
)
def test_another_run_is_refused_and_nothing_is_touched(trained, overrides, cause):
    before = {file: file.read_bytes() for file in trained[0].rglob("[!.]*") if file.is_file()}
    with pytest.raises(InputError, match=f"different run .*{cause}"):
        train(tiny_config(**{"data__dev": DATA, **overrides}), trained[0])
    assert before == {file: file.read_bytes() for file in trained[0].rglob("[!.]*") if file.is_file()}


def test_moved_data_is_the_same_run_and_edited_data_is_not(trained, tmp_path):
    moved = shutil.copy(DATA, tmp_path / "moved.jsonl")
    config = tiny_config(data__train=moved, data__dev=DATA, train__steps=60)
    assert train(config, trained[0]) == trained[1]
    moved.write_text(moved.read_text().replace("mill", "hill"))
    with pytest.raises(InputError, match="train data was"):
        train(config, trained[0])


def test_a_folder_with_someone_elses_files_is_refused(tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    with pytest.raises(InputError, match="something else"):
        train(tiny_config(), tmp_path)


def test_a_loss_that_is_not_finite_stops_the_run_and_is_never_saved(tmp_path):
    with pytest.raises(InputError, match="not finite at step"):
        train(tiny_config(train__learning_rate=1e30, train__checkpoint_every=1), tmp_path)
    assert all(np.isfinite(array).all() for array in weights(tmp_path).values())


@pytest.mark.parametrize(
    "overrides",
    [
        {"model__lora_rank": 2, "recipe__fusion": "kernels", "recipe__retriever": "bm25", "match_substrings": True},
        {"model__head": "new", "recipe__fusion": "semantic_match", "recipe__layout": "hypothesis_first"},
    ],
    ids=["lora-kernels", "new-head-semantic-match"],
)
def test_a_workdir_and_its_export_stand_alone_and_agree(tiny_model, tmp_path, overrides):
    base = shutil.copytree(tiny_model, tmp_path / "base")
    config = tiny_config(model__name=base, model__frozen_layers=1, train__steps=2, **overrides)
    train(config, tmp_path / "run")
    shutil.rmtree(base)
    assert main(["export", str(tmp_path / "run"), "--output", str(tmp_path / "out")]) == 0
    from_run, from_folder = Checker.load(tmp_path / "run"), Checker.load(tmp_path / "out")
    assert from_run.recipe == from_folder.recipe == from_config(Settings, config).recipe
    assert from_run.check(*PAIR) == from_folder.check(*PAIR)
    assert from_folder.check("Nobody says Acme will close.", "Acme will close.").score < 1
    assert from_folder.check("", "Acme will close.").score == 0

    old, new = load_file(tiny_model / "model.safetensors"), load_file(tmp_path / "out/model.safetensors")
    changed = {name for name in old if name.startswith("roberta.") and not np.array_equal(old[name], new[name])}
    assert changed and all(".layer.1." in name for name in changed)


def test_an_export_is_versioned_read_by_transformers_and_never_overwrites(trained, tmp_path):
    from transformers import AutoConfig, AutoTokenizer

    export(trained[0], tmp_path / "out")
    (claim,) = Checker.load(tmp_path / "out").planner.plan(Document.of("Ann won.", "Bob won."))
    assert AutoTokenizer.from_pretrained(tmp_path / "out")("Ann won.", "Bob won.").input_ids == [
        *claim.sequences[0].ids
    ]
    assert AutoConfig.from_pretrained(tmp_path / "out").id2label == {0: "entailment"}
    with pytest.raises(InputError, match="not an empty folder"):
        export(trained[0], tmp_path / "out")
    recipe = tmp_path / "out/r2f.json"
    recipe.write_text(recipe.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="format version 2"):
        Checker.load(tmp_path / "out")


@given(st.integers(1, 40), st.integers(1, 9), st.integers(0, 30))
def test_an_epoch_holds_each_example_once_and_resumes_in_place(examples, size, done):
    settings = TrainSettings(batch_size=size)
    steps = [batch.tolist() for batch in islice(batches(examples, settings, 0, 0), 80)]
    epoch = settings.steps_an_epoch(examples)
    assert sorted(number for batch in steps[epoch : 2 * epoch] for number in batch) == list(range(examples))
    assert next(batches(examples, settings, 0, done)).tolist() == steps[done]


@pytest.mark.parametrize("name", sorted(file.stem for file in shipped_folder().glob("r2f_*.py")))
def test_every_config_loads(name):
    assert (
        from_config(Settings, load_config(name, {"data.train": "rows", "train.steps": "7"})).train.total_steps(9) == 7
    )


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--config.train.epoch=3", "did you mean train.epochs?"),
        ("--config.model.fusion=kernels", "did you mean recipe.fusion?"),
        ("--config.train.epochs=many", "expected a whole number"),
        ("--config.train.batch_size=0", "at least 1"),
        ("--config.data.train=absent.jsonl", "absent.jsonl: No such file"),
        ("--config.data.train=", "config.data.train is empty"),
        (f"--config.data.train={__file__}", "no header line"),
        ("--config=r2f_huge", "shipped: "),
        ("--epochs=3", "unrecognised argument"),
    ],
)
def test_a_bad_config_is_one_line(tmp_path, capsys, monkeypatch, flag, cause):
    monkeypatch.setattr("docjax.training.commands.keep_freed_memory", lambda: None)
    assert main(["train", "--config=r2f_tiny", f"--workdir={tmp_path / 'run'}", flag]) == 2
    errors = capsys.readouterr().err
    assert cause in errors and errors.count("\n") == 1 and not (tmp_path / "run").exists()

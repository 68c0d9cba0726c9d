"""RSLN end to end: what its policies learn, its results, its commands and its resuming."""

import json
import signal

import jax
import numpy as np
import pytest
from events import LANGUAGES, generate
from runs import assert_same, finish, logged, signal_when, start, weights

from docjax.training.configs import from_config, shipped_folder
from rsln_jax import Identifier, InputError, cross_validate, load_config, train
from rsln_jax.architecture import VARIANTS
from rsln_jax.cli import main
from rsln_jax.training import start as starting
from rsln_jax.training.run import RSLNTask
from rsln_jax.training.settings import Settings

SHORT_SENTENCES = {"model.sentence_tokens": 10, "train.microbatch_tokens": 640}
# The least that still has both policies and both phases, and the baseline that is part of the state.
LIGHT = {
    **SHORT_SENTENCES,
    "model.variant": "cpnet",
    "model.without": "isenc,tcenc,fsenc,idenc",
    "reinforce.baseline": "running_mean",
    "reinforce.optimizer": "sgd",
    "reinforce.learning_rate": 0.05,
    "reinforce.warm_steps": 6,
    "train.steps": 14,
    "train.checkpoint_every": 2,
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A trained workdir for each language."""
    folder, processes = tmp_path_factory.mktemp("events"), []
    run = {"train.steps": 500, "reinforce.warm_steps": 300, "train.checkpoint_every": 0, "train.log_every": 50}
    for language in LANGUAGES:
        rows = folder / f"{language}.jsonl"
        rows.write_text("".join(json.dumps(row) + "\n" for row in generate(language, 2000, seed=0)))
        # Long enough that optimised code pays for its compiling.
        processes.append(start("rsln", folder / language, {"data.train": rows, **SHORT_SENTENCES, **run}, XLA_FLAGS=""))
    for process in processes:
        finish(process)
    return folder


@pytest.fixture(scope="module")
def trained(runs):
    return runs / "en"


@pytest.fixture(scope="module")
def identifier(trained):
    return Identifier.load(trained)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_policy_keeps_the_deciding_sentence_and_drops_the_misleading(runs, language):
    identifier = Identifier.load(runs / language)
    rows = list(generate(language, 300, seed=1))
    results = identifier.identify_many((row["event"], row["document"]) for row in rows)
    selected = np.array([[sentence.selected for sentence in result.sentences] for result in results])
    deciding = np.arange(5) == np.array([row["decisive"] for row in rows])[:, None]
    assert selected[deciding].mean() >= 0.95 and selected[~deciding].mean() <= 0.5
    assert np.mean([result.label == row["label"] for result, row in zip(results, rows, strict=True)]) >= 0.95


def numbers(result):
    own = [number for each in result.sentences for number in (each.weight, *(token.weight for token in each.tokens))]
    return [*result.probabilities.values(), *own]


def test_padding_and_neighbours_change_no_output(identifier, monkeypatch):
    pairs = [(row["event"], row["document"][: 12 + 5 * size]) for size, row in enumerate(generate("en", 30, seed=2))]
    together = identifier.identify_many(pairs)
    monkeypatch.setattr("rsln_jax.predictor.pack_tokens", lambda: 80)
    for pair, result in zip(pairs, together, strict=True):
        assert numbers(identifier.identify(*pair)) == pytest.approx(numbers(result), abs=1e-4)


def test_a_result_points_into_the_callers_document(identifier):
    document = "\ufeff The school closed today, " + "and so on " * 9 + "again.\r\n\r\n学校并未关闭。"
    result = identifier.identify("The school closed", document).to_dict()
    assert list(result["probabilities"]) == ["CT+", "CT-", "PS+", "PS-", "Uu"] and len(result["sentences"]) == 2
    assert sum(sentence["weight"] for sentence in result["sentences"]) == pytest.approx(1)
    for sentence in result["sentences"]:
        assert sentence["text"] == document[sentence["start"] : sentence["end"]]
        assert all(
            sentence["start"] <= token["start"] < token["end"] <= sentence["end"] for token in sentence["tokens"]
        )
        assert sum(token["weight"] for token in sentence["tokens"]) == pytest.approx(float(sentence["selected"]))
    with pytest.raises(InputError, match="pair 1: the event is empty"):
        identifier.identify_many([("a", "b"), ("", "b")])


def test_the_commands_agree_with_the_library_on_an_export(trained, identifier, tmp_path, write_rows, capsys):
    rows, model = list(generate("en", 9, seed=3)), ["--model", str(tmp_path / "model")]
    expected = [identifier.identify(row["event"], row["document"]) for row in rows]
    assert main(["export", str(trained), "--output", model[1]]) == 0
    (tmp_path / "document.txt").write_text(rows[0]["document"], "utf-8")
    check = ["check", "--event", rows[0]["event"], str(tmp_path / "document.txt"), *model]
    assert main([*check, "--json"]) == 0 and json.loads(capsys.readouterr().out) == expected[0].to_dict()
    assert main(check) == 0 and f"{expected[0].label}: " in capsys.readouterr().out

    assert main(["predict", str(write_rows(rows)), "--output", str(tmp_path / "out"), *model]) == 0
    written = [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]
    assert [(line["id"], line["label"]) for line in written] == [
        (r["id"], e.label) for r, e in zip(rows, expected, strict=True)
    ]
    assert main(["evaluate", str(write_rows(rows)), "--json", *model]) == 0
    right = np.mean([row["label"] == result.label for row, result in zip(rows, expected, strict=True)])
    assert json.loads(capsys.readouterr().out)["mean"]["micro_f1"] == pytest.approx(100 * right)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    finish(start("rsln", workdir := tmp_path_factory.mktemp("whole"), LIGHT))
    return workdir


def test_eight_devices_give_the_updates_of_one_in_both_phases(tmp_path, uninterrupted):
    finish(start("rsln", tmp_path, {**LIGHT, "train.microbatch_tokens": 100, "train.rematerialise": True}, devices=8))
    for name in ("gradient_norm", "sentences_reward"):
        assert logged(tmp_path, name) == pytest.approx(logged(uninterrupted, name), rel=1e-3)
    assert_same(weights(tmp_path), weights(uninterrupted), 5e-5)


def test_a_run_killed_in_either_phase_resumes_exactly(tmp_path, uninterrupted):
    for step in (4, 10):
        process = start("rsln", tmp_path, LIGHT)
        signal_when(process, signal.SIGKILL, lambda step=step: any((tmp_path / "checkpoints").glob(f"{step}*")))
        finish(process, -signal.SIGKILL)
    finish(start("rsln", tmp_path, LIGHT))
    assert logged(tmp_path, "gradient_norm") == logged(uninterrupted, "gradient_norm")
    assert_same(weights(tmp_path), weights(uninterrupted))


def test_cross_validation_scores_each_row_once_and_resumes_by_fold(tmp_path):
    config = load_config("rsln_tiny", {**LIGHT, "model.variant": "cnet", "train.steps": 2, "folds": 2})
    report = cross_validate(config, tmp_path)
    assert [fold["count"] for fold in report["folds"]] == [20, 20] and report["pooled"]["count"] == 40
    saved = (tmp_path / "fold-0/checkpoints/2").stat().st_mtime_ns
    assert cross_validate(config, tmp_path) == report
    assert (tmp_path / "fold-0/checkpoints/2").stat().st_mtime_ns == saved


def test_the_baseline_loads_and_says_what_it_did_not_read(tmp_path, tiny_model):
    train(load_config("rsln_tiny", {"model.variant": "bert", "model.name": tiny_model, "train.steps": 1}), tmp_path)
    sentences = Identifier.load(tmp_path).identify("It shut", "It shut today. " * 40).sentences
    assert sentences[0].selected and not sentences[-1].selected


def test_the_reinforce_step_lowers_for_tpu():
    settings = from_config(
        Settings, load_config("rsln_tiny", {"reinforce.warm_epochs": 0, "train.precision": "bfloat16"})
    )
    task, key = RSLNTask(settings, starting.start(settings)), jax.random.key(0)
    gradient = jax.jit(jax.grad(lambda own, batch: task.loss(own, {}, batch, key)[0]))
    batch = next(task.microbatches({}, np.arange(2), 1, key))
    assert jax.export.export(gradient, platforms=["tpu"])(task.trainable, batch).platforms == ("tpu",)


@pytest.mark.parametrize("name", sorted(file.stem for file in shipped_folder().glob("rsln_*.py")))
def test_every_config_loads(name):
    assert from_config(Settings, load_config(name, {"data.train": "rows"})).model.variant in VARIANTS

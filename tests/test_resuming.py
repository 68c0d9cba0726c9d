"""Whole training processes: on other devices, on two hosts, killed, and short of disk."""

import signal

import pytest
from runs import EXACT, assert_same, finish, logged, signal_when, start, start_two_hosts, weights

from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.training.configs import shipped_folder

# 20 rows in batches of 8: the third step is uneven, and has fewer examples than there are devices.
SHORT = {"recipe.max_length": 64}  # One shape to compile.
RUN = {**EXACT, **SHORT, "data.dev": shipped_folder() / "r2f_tiny.jsonl", "train.learning_rate": 1e-3}
LONG = {**SHORT, "train.steps": 24, "train.checkpoint_every": 2}


def run(workdir, overrides, **options):
    finish(start("r2f", workdir, overrides, **options))
    return workdir


@pytest.fixture(scope="module")
def one_device(tmp_path_factory):
    return run(tmp_path_factory.mktemp("one"), RUN)


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    return run(tmp_path_factory.mktemp("whole"), LONG)


def assert_same_run(found, expected):
    for name in ("loss", "gradient_norm", "dev/auc"):
        assert logged(found, name) == pytest.approx(logged(expected, name), rel=1e-3)
    assert_same(weights(found), weights(expected), 2e-5)


def test_eight_devices_and_small_passes_take_up_the_run_of_one(tmp_path, one_device):
    run(tmp_path, {**RUN, "train.steps": 2, "train.microbatch_tokens": 64, "train.evaluate_every": 2})
    run(tmp_path, {**RUN, "train.microbatch_tokens": 64}, devices=8)
    assert logged(tmp_path, "gradient_norm") == pytest.approx(logged(one_device, "gradient_norm"), rel=1e-3)
    assert_same(weights(tmp_path), weights(one_device), 2e-5)


def test_two_hosts_give_the_updates_of_one(tmp_path, one_device):
    for steps in (3, 4):  # The second time, they resume.
        for process in start_two_hosts("r2f", tmp_path, {**RUN, "train.steps": steps}):
            finish(process)
    assert_same_run(tmp_path, one_device)


def test_a_run_killed_in_mid_save_and_then_terminated_ends_bit_for_bit_the_same(tmp_path, uninterrupted):
    checkpoints = tmp_path / "checkpoints"
    for moment in ("2.*tmp*", "6.*tmp*"):
        process = start("r2f", tmp_path, LONG)
        signal_when(process, signal.SIGKILL, lambda moment=moment: any(checkpoints.glob(moment)))
        finish(process, -signal.SIGKILL)

    process = start("r2f", tmp_path, {**LONG, "train.checkpoint_every": 1000, "train.steps": 5000})
    signal_when(process, signal.SIGTERM, lambda: '"step": 9,' in (tmp_path / "metrics.jsonl").read_text())
    assert "stopped and saved" in finish(process, 143)
    (saved,) = checkpoints.iterdir()
    assert int(saved.name) == max(logged(tmp_path)) >= 9

    run(tmp_path, LONG)
    assert logged(tmp_path) == logged(uninterrupted)
    assert_same(weights(tmp_path), weights(uninterrupted))


def test_a_failed_write_loses_no_earlier_checkpoint(tmp_path, uninterrupted, tmp_path_factory):
    before = weights(run(tmp_path, {**LONG, "train.steps": 2}))
    same_model = write_blank_model(tmp_path_factory.mktemp("blank"), SHAPES["tiny"], ["entailment"])
    # Files may not grow past 20 kB, which fails a write as a full disk does.
    limited = ["bash", "-c", 'ulimit -f 20; exec "$@"', "bash"]
    errors = finish(start("r2f", tmp_path, {**LONG, "model.name": same_model}, prefix=limited), 2)
    assert "cannot write a checkpoint" in errors and "File too large" in errors and "Traceback" not in errors
    assert_same(weights(tmp_path), before)
    assert_same(weights(run(tmp_path, LONG)), weights(uninterrupted))

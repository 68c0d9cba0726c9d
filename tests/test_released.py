"""What a released version stored still opens, answers the same, and is taken for the same run."""

import json
import shutil
from pathlib import Path

import pytest
from data.make_released import RUNS, answer, train


@pytest.fixture(params=sorted((Path(__file__).parent / "data").glob("version-*.tar.xz")), ids=lambda file: file.name)
def answers(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("answers.json").read_text())


def test_every_stored_form_gives_its_answer(answers):
    assert len(answers) == 8
    for folder, expected in answers.items():
        # A pretrained event model multiplies in whatever type the hardware is fastest in.
        assert answer(folder) == pytest.approx(expected, abs=2e-3 if "pretrained" in folder else 1e-5), folder


@pytest.mark.parametrize("name", RUNS)
def test_a_workdir_is_taken_up_where_it_stopped(answers, name):
    metrics = Path(f"{name}-run/metrics.jsonl").read_text()
    assert train(name)["step"] == 2 and Path(f"{name}-run/metrics.jsonl").read_text() == metrics

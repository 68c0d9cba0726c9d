import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.special import expit, logit

from r2f_jax import Checker
from r2f_jax.cli import main

ROW = {"premise": "Ann won. Bob lost.", "hypothesis": "Ann won.", "label": "entailment"}
LINE = json.dumps(ROW)


@pytest.fixture
def r2f(tiny_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "source.txt").write_text(ROW["premise"])
    (tmp_path / "claim.txt").write_text(ROW["hypothesis"])

    def run(*arguments):
        code = main([*map(str, arguments), "--model", str(tiny_model)])
        return code, *capsys.readouterr()

    return run


def assert_one_line(outcome, *causes):
    code, output, errors = outcome
    assert (code, output, errors.count("\n")) == (2, "", 1), errors
    assert all(cause in errors for cause in causes), errors


def test_check_prints_the_librarys_result(r2f, tiny):
    code, output, _ = r2f("check", "source.txt", "claim.txt", "--json", "--strict")
    assert code == 0 and json.loads(output) == tiny.check(ROW["premise"], ROW["hypothesis"]).to_dict()


@pytest.mark.parametrize("claim", ["Bob won.", ""])
def test_only_strict_turns_a_verdict_into_an_exit_code(r2f, tmp_path, claim):
    (tmp_path / "claim.txt").write_text(claim)
    arguments = "check", "source.txt", "claim.txt", "--threshold", "1"
    assert (r2f(*arguments)[0], r2f(*arguments, "--strict")[0]) == (0, 1)


def test_text_cannot_command_the_terminal(r2f, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    (tmp_path / "claim.txt").write_text("[red]Ann :smile: \x1b]0;won\x07")
    output = r2f("check", "claim.txt", "claim.txt")[1]
    assert r"[red]Ann :smile: \x1b]0;won\x07" in output and "\x1b]" not in output and "\x1b[1;32m" in output


@pytest.mark.parametrize(
    "content", [f"{LINE}\n{LINE}", f"\ufeff{LINE}\r\n\r\n{LINE}\r\n", f"\ufeff\n [{LINE},\n{LINE}]\n"]
)
def test_predict_reads_lines_and_arrays_as_people_save_them(r2f, tmp_path, tiny, content):
    (tmp_path / "rows").write_bytes(content.encode())
    code, output, errors = r2f("predict", "rows", "--output", "new/out.jsonl")
    expected = tiny.check(ROW["premise"], ROW["hypothesis"]).to_dict()
    assert (code, output) == (0, "") and "2/2" in errors
    written = (tmp_path / "new/out.jsonl").read_text().splitlines()
    assert list(map(json.loads, written)) == [{"id": 0, **expected}, {"id": 1, **expected}]


def test_given_sentences_are_used_as_split(r2f, write_rows, tmp_path):
    row = {
        "id": "a",
        "premise": "?",
        "premise_sentences": ["No.", "A. B."],
        "hypothesis_sentences": ["", "A. B."],
    }
    r2f("predict", write_rows([row]), "--output", "out", "--k", "1")
    result = json.loads((tmp_path / "out").read_text())
    assert result["id"] == "a" and [(each["start"], each["end"]) for each in result["sentences"]] == [
        (0, 0),
        (1, 6),
    ]
    assert result["sentences"][1]["evidence"] == [{"source": 0, "start": 4, "end": 9, "text": "A. B."}]


def test_an_interrupted_predict_leaves_the_old_file_and_no_other(r2f, write_rows, tmp_path, monkeypatch):
    def interrupted(self, documents):
        yield original(self, [next(documents)]).__next__()
        raise KeyboardInterrupt

    original, rows = Checker.stream, write_rows([ROW, ROW])
    monkeypatch.setattr(Checker, "stream", interrupted)
    (tmp_path / "out").write_text("earlier")
    before = set(tmp_path.iterdir())
    assert r2f("predict", rows, "--output", "out")[0] == 130
    assert (tmp_path / "out").read_text() == "earlier" and set(tmp_path.iterdir()) == before


def test_predict_does_not_overwrite_its_input(r2f, write_rows):
    assert_one_line(r2f("predict", write_rows([ROW]), "--output", "./rows.jsonl"), "is the input file")


def test_evaluate_reports_each_file_and_the_mean(r2f, write_rows):
    files = (
        write_rows([ROW, {**ROW, "premise": "", "label": "Not Entailment"}]),
        write_rows([ROW], "one.jsonl"),
    )
    report = json.loads(r2f("evaluate", *files, "--json")[1])
    assert report["files"][str(files[0])]["documents"]["auc"] == 100
    assert report["mean"] == {"macro_f1": 75, "balanced_accuracy": 100, "auc": None}
    assert "mean over the files: macro_f1 75.00" in r2f("evaluate", *files)[1]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ('{"premise": "a"', "not valid JSON"),
        ("[1]", "expected a JSON object"),
        ('{"id": "q7", "premise": "a"}', "(id 'q7'): no \"hypothesis\" field"),
        ({"premise": None}, "must be text, not null"),
        ({"label": "maybe"}, "the label is 'maybe'"),
        ({"hypothesis_sentences": "a"}, "where a list belongs"),
        ({"sentence_label": ["entailment"]}, "one entry for each"),
        ({"error_spans": [[3, 99]]}, "within 8 characters"),
    ],
)
@pytest.mark.parametrize(("layout", "place"), [("{}\n{}\n", "line 2"), ("[{}, {}]", "row 2")])
def test_a_malformed_row_is_named(r2f, tmp_path, second, cause, layout, place):
    second = second if isinstance(second, str) else json.dumps({**ROW, **second})
    (tmp_path / "rows").write_text(layout.format(LINE, second))
    assert_one_line(r2f("evaluate", "rows"), f"rows, {place}", cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "absent.txt", "claim.txt"], "absent.txt: No such file"),
        (["check", ".", "claim.txt"], "Is a directory"),
        (["check", "wide.txt", "claim.txt"], "wide.txt: not UTF-8"),
        (["check", "source.txt"], "HYPOTHESIS_FILE"),
        (["check", "source.txt", "claim.txt", "--k", "x"], "--k"),
        (["predict", "absent.jsonl", "--output", "out"], "absent.jsonl: No such file"),
        (["evaluate", "empty.jsonl"], "no rows"),
        (["check", "source.txt", "claim.txt", "--treshold", "1"], "did you mean --threshold?"),
        (["predict", "empty.jsonl", "--ouput", "out"], "did you mean --output?"),
        (["evalute", "empty.jsonl"], "did you mean evaluate?"),
        (["check", "source.txt", "claim.txt", "--html", "source.txt"], "is the input file"),
        (["check", "-", "-"], "only one"),
        (["evaluate", "empty.jsonl", "--column", "label"], "FIELD=NAME"),
    ],
)
def test_bad_usage_is_one_line(r2f, tmp_path, arguments, cause):
    (tmp_path / "wide.txt").write_text("Ann won.", encoding="utf-16")
    (tmp_path / "empty.jsonl").touch()
    assert_one_line(r2f(*arguments), cause)


def test_a_table_with_other_columns_comes_through_a_pipe(tiny_model, tiny):
    table = "My rows\r\nSource;Answer\r\nAnn won. Bob lost.;Ann won.\r\n"
    flags = "--column", "premise=Source", "--column", "hypothesis=answer", "--model", tiny_model
    command = [sys.executable, "-m", "r2f_jax", "predict", "-", "--output", "-", *flags]
    done = subprocess.run(command, input=table.encode("utf-8-sig"), capture_output=True, check=True)
    assert json.loads(done.stdout) == {"id": 0, **tiny.check(ROW["premise"], ROW["hypothesis"]).to_dict()}


def test_calibrate_saves_a_model_whose_scores_are_the_fitted_ones(r2f, write_rows, tmp_path, tiny):
    pairs = [("Ann won.", f"Bob met {number}.") for number in range(40)]
    scores = np.array([result.score for result in tiny.check_many(pairs)])
    labels = np.where(scores > np.median(scores), "entailment", "not_entailment")
    rows = (
        {"premise": one, "hypothesis": other, "label": label} for (one, other), label in zip(pairs, labels, strict=True)
    )
    report = json.loads(r2f("calibrate", write_rows(rows), "--output", "fitted")[1])
    assert report["balanced_accuracy_after"] >= 90 > report["balanced_accuracy_before"]
    found = [result.score for result in Checker.load(tmp_path / "fitted").check_many(pairs)]
    assert found == pytest.approx(expit(report["scale"] * logit(scores) + report["shift"]), abs=1e-3)
    assert "not an empty folder" in r2f("calibrate", "rows.jsonl", "--output", "fitted")[2]
    assert "needs both" in r2f("calibrate", write_rows([ROW]), "--output", "other")[2]


class EmptyHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


def check_against_hub(port, folder):
    environment = {**os.environ, "HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(folder)}
    environment.pop("HF_HUB_OFFLINE", None)
    command = [sys.executable, "-m", "r2f_jax", "check", __file__, __file__, "--model", "someone/reader"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout, done.stderr


def test_an_unknown_model_is_one_line(tmp_path):
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        outcome = check_against_hub(hub.server_port, tmp_path)
        hub.shutdown()
    assert_one_line(outcome, "someone/reader", "no such model")


def test_no_network_is_one_line(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        assert_one_line(check_against_hub(silent.getsockname()[1], tmp_path), "someone/reader", "cannot be reached")

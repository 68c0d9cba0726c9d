"""The launch scripts, dry or against stand-ins. Nothing here reaches a cloud or installs anything."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

LAUNCH = Path(__file__).parent.parent / "launch"
AWKWARD = "--config.data.train=my rows; $(touch pwned) 'x'*.jsonl"


def stand_in(file, body):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{body}\n")
    file.chmod(0o755)


@pytest.fixture
def launch(tmp_path):
    """Runs a script, and gives its outcome and the gcloud calls that it made."""
    calls = tmp_path / "calls"
    record = f"print(json.dumps(sys.argv[1:]), file=open({str(calls)!r}, 'a'))"
    stand_in(tmp_path / "bin/gcloud", f"{record}\nsys.exit('describe' in sys.argv and 'EXISTS' not in os.environ)")

    def run(script, *arguments, **settings):
        calls.write_text("")
        environment = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "HOME": str(tmp_path), "ZONE": "z", **settings}
        command = ["bash", LAUNCH / script, *arguments]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, check=False)
        return done, [json.loads(line) for line in calls.read_text().splitlines()]

    return run


def test_a_tpu_is_created_once(launch):
    created = launch("tpu.sh", "create", "t", TYPE="v5litepod-16", SPOT="1")[1][-1]
    expected = "compute tpus tpu-vm create t --zone=z --accelerator-type=v5litepod-16 --spot"
    assert " ".join(created) == f"{expected} --version=v2-alpha-tpuv5-lite"
    assert [call[3] for call in launch("tpu.sh", "create", "t", EXISTS="1")[1]] == ["describe"]


def test_a_queued_tpu_is_deleted_with_its_request(launch):
    created = launch("tpu.sh", "create", "t", QUEUED="1")[1][-1]
    assert {"queued-resources", "--node-id=t", "--runtime-version=v2-alpha-tpuv6e"} <= set(created)
    assert launch("tpu.sh", "delete", "t", QUEUED="1")[1][0][2:5] == ["queued-resources", "delete", "t"]


def test_a_gpu_vm_needs_an_image_and_is_restarted_if_it_exists(launch):
    done, calls = launch("gpu.sh", "create", "g")
    assert (done.returncode, calls) == (2, []) and "IMAGE_FAMILY" in done.stderr
    assert "--maintenance-policy=TERMINATE" in launch("gpu.sh", "create", "g", IMAGE_FAMILY="f")[1][-1]
    assert launch("gpu.sh", "create", "g", IMAGE_FAMILY="f", EXISTS="1")[1][-1][2] == "start"


@pytest.mark.parametrize("script", ["tpu.sh", "gpu.sh"])
def test_arguments_reach_every_host_as_typed(launch, tmp_path, script):
    copy, ssh = launch(script, "run", "vm", "r2f", "train", AWKWARD)[1]
    assert ("--worker=all" in copy and "--worker=all" in ssh) == (script == "tpu.sh")
    words = ssh[-1].partition("launch/run.sh ")[2]
    echoed = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {words}"], cwd=tmp_path, text=True)
    assert echoed.splitlines() == ["r2f", "train", AWKWARD] and not (tmp_path / "pwned").exists()


@pytest.mark.parametrize("script", ["tpu.sh", "gpu.sh"])
@pytest.mark.parametrize("action", [["create", "vm"], ["run", "vm", "r2f"], ["log", "vm"], ["delete", "vm"]])
def test_a_dry_run_only_prints(launch, script, action):
    done, calls = launch(script, "--dry-run", *action, IMAGE_FAMILY="f")
    assert (done.returncode, calls) == (0, []) and done.stdout.startswith("gcloud compute")


def test_the_vm_script_installs_the_jax_for_its_accelerator(launch, tmp_path):
    lines = launch("run.sh", "--dry-run", "r2f", "train", AWKWARD, ACCELERATOR="tpu")[0].stdout.splitlines()
    assert "jax[tpu]" in shlex.split(lines[-2]) and shlex.split(lines[-1])[-1] == AWKWARD
    assert not (tmp_path / ".docjax").exists()


def test_the_vm_script_detaches_and_never_starts_a_second_job(launch, tmp_path):
    home = tmp_path / ".docjax"
    stand_in(home / "uv/bin/uv", "")
    wait = "for _ in range(300):\n    time.sleep(0 if os.path.exists('finish') else 0.05)"
    stand_in(home / "venv/bin/r2f", f"print(sys.argv[1:], flush=True)\n{wait}")
    assert "Started" in launch("run.sh", "r2f", "train", ACCELERATOR="cpu")[0].stderr
    assert "already running" in launch("run.sh", "r2f", "train", ACCELERATOR="cpu")[0].stderr
    (tmp_path / "finish").touch()
    subprocess.run(["flock", "--wait", "20", home / "job.lock", "true"], check=True)
    assert (home / "job.log").read_text() == "['train']\n"

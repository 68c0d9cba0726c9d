"""Small training runs, in this process or as commands."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np

from docjax.training.workdir import Workdir

# In float32, so that sums in another order differ only in their last digits.
EXACT = {"train.precision": "float32", "train.steps": 4}


def start(task, workdir, overrides, *flags, devices=1, prefix=(), **environment):
    fields = [f"--config.{key}={value}" for key, value in overrides.items()]
    command = [*prefix, sys.executable, "-m", f"{task}_jax", "train", f"--config={task}_tiny", f"--workdir={workdir}"]
    environment = {**os.environ, "JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices), **environment}
    return subprocess.Popen([*command, *fields, *flags], env=environment, stdout=-1, stderr=-1, text=True)


def finish(process, code=0):
    try:
        errors = process.communicate(timeout=900)[1]
    finally:
        process.kill()
    assert process.returncode == code, errors[-3000:]
    return errors


def start_two_hosts(task, workdir, overrides):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    meeting = {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address, "JAX_NUM_PROCESSES": "2"}
    return [start(task, workdir, overrides, "--distributed", JAX_PROCESS_ID=index, **meeting) for index in "01"]


def weights(workdir):
    checkpoints = Workdir(workdir).checkpoints()
    trained, frozen = checkpoints.parameters(checkpoints.latest().step)
    return frozen | trained


def logged(workdir, name="loss"):
    lines = (workdir / "metrics.jsonl").read_text().splitlines()
    return {row["step"]: row[name] for row in map(json.loads, lines) if name in row}


def assert_same(found, expected, tolerance=0.0):
    assert found.keys() == expected.keys()
    for name in expected:
        # A key's bias shifts all scores alike. Its gradient is rounding noise, which Adam scales up.
        if not (tolerance and name.endswith("key/bias")):
            np.testing.assert_allclose(found[name], expected[name], rtol=0, atol=tolerance, err_msg=name)


def signal_when(process, number, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)
    process.send_signal(number)

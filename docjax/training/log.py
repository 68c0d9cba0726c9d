"""A run's figures: metrics.jsonl, and the same for TensorBoard."""

import json
from collections.abc import Mapping
from pathlib import Path

from tensorboardX import SummaryWriter

from docjax.training.workdir import Workdir

_FILE = "metrics.jsonl"


class Log:
    def __init__(self, workdir: Workdir, resumed_step: int) -> None:
        """Forgets the steps after `resumed_step`, which will be taken again."""
        file = workdir.path / _FILE
        lines = file.read_text("utf-8").splitlines(keepends=True) if file.exists() else []
        # A kill can cut the last line short.
        self._lines = [line for line in lines if line.endswith("\n") and json.loads(line)["step"] <= resumed_step]
        self._workdir = workdir
        workdir.write(_FILE, "".join(self._lines))
        self._board = SummaryWriter(str(workdir.path / "tensorboard"), purge_step=resumed_step + 1, flush_secs=30)

    def write(self, step: int, figures: Mapping[str, float | None]) -> None:
        line = json.dumps({"step": step, **figures}) + "\n"
        if self._workdir.remote:  # A bucket cannot append.
            self._lines.append(line)
            self._workdir.write(_FILE, "".join(self._lines))
        else:
            with Path(self._workdir.path / _FILE).open("a", encoding="utf-8") as stream:
                stream.write(line)
        for name, value in figures.items():
            if value is not None:
                self._board.add_scalar(name, value, step)

    def close(self) -> None:
        self._board.close()

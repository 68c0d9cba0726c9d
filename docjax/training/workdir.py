"""A run's folder, local or in a bucket: what it is a run of, and the model that it holds."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from etils import epath
from filelock import FileLock, Timeout

from docjax.errors import InputError
from docjax.files import parse_object, replacing, require_version
from docjax.parameters import Parameters

if TYPE_CHECKING:
    from docjax.training.checkpoints import Checkpoints
    from docjax.training.task import Description

FORMAT_VERSION = 1
_MANIFEST = "run.json"
_OWN_NAMES = ("checkpoints", "metrics.jsonl", "model")


class Stored(NamedTuple):
    files: dict[str, str]  # Those that describe the model.
    trained: Parameters
    frozen: Parameters

    @property
    def parameters(self) -> Parameters:
        return self.frozen | self.trained


class Workdir:
    def __init__(self, location: str | Path) -> None:
        self.remote = str(location).startswith("gs://")
        self.path = epath.Path(location if self.remote else Path(location).expanduser().resolve())

    def holds_a_run(self) -> bool:
        return (self.path / _MANIFEST).exists()

    def checkpoints(self) -> "Checkpoints":
        from docjax.training.checkpoints import Checkpoints  # Orbax is slow to import.

        return Checkpoints(self.path / "checkpoints")

    def write(self, name: str, text: str) -> None:
        """Whole or not at all, which a bucket does by itself."""
        if self.remote:
            (self.path / name).write_text(text)
            return
        with replacing(Path(self.path / name)) as stream:
            stream.write(text)

    @contextmanager
    def claim(self, description: "Description") -> Iterator[None]:
        """Starts a run here or takes up the same run again. It never overwrites another."""
        from docjax.training import hosts

        with ExitStack() as stack:
            if hosts.is_first() and not self.remote:
                self.path.mkdir(parents=True, exist_ok=True)
                try:
                    stack.enter_context(FileLock(self.path / ".lock", timeout=0))
                except Timeout:
                    raise InputError(f"workdir {self.path} is in use by a run that is still going") from None
            if hosts.is_first() and not self.holds_a_run():
                self._start(description)
            hosts.wait_for_all("claimed the workdir")
            if not self.holds_a_run():
                raise InputError(f"workdir {self.path} is not shared between the hosts; use gs:// or a shared disk")
            self._require_same_run(description)
            if hosts.is_first():
                for name, text in description.files.items():
                    if not (self.path / "model" / name).exists():
                        self.write(f"model/{name}", text)
            yield

    def best_model(self, task: str) -> Stored:
        if not self.holds_a_run():
            raise InputError(f"{self.path} is not a training workdir: it has no {_MANIFEST}")
        manifest, checkpoints = self._manifest(task), self.checkpoints()
        if (progress := checkpoints.latest()) is None:
            raise InputError(f"workdir {self.path} has no checkpoint yet")
        files = {name: (self.path / "model" / name).read_text("utf-8") for name in manifest["files"]}
        return Stored(files, *checkpoints.parameters(progress.best_step))

    def _start(self, description: "Description") -> None:
        if taken := [name for name in _OWN_NAMES if (self.path / name).exists()]:
            raise InputError(f"workdir {self.path} holds a {taken[0]} of something else; choose another workdir")
        manifest = {"format_version": FORMAT_VERSION, **vars(description), "files": list(description.files)}
        self.write(_MANIFEST, json.dumps(manifest, indent=2))

    def _manifest(self, task: str) -> dict[str, Any]:
        file = self.path / _MANIFEST
        manifest = require_version(parse_object(file.read_text("utf-8"), file), FORMAT_VERSION, file)
        if manifest.get("task") != task:
            raise InputError(f"workdir {self.path} holds a run of {manifest.get('task')}, not of {task}")
        return manifest

    def _require_same_run(self, description: "Description") -> None:
        recorded, wanted = self._manifest(description.task)["identity"], description.identity
        # A setting that a later release adds is absent from the record, and is no difference.
        if changed := [key for key in recorded if recorded[key] != wanted.get(key)]:
            listed = "; ".join(f"{key} was {recorded[key]!r}, now {wanted.get(key)!r}" for key in changed[:3])
            raise InputError(f"workdir {self.path} holds a different run ({listed}); choose another workdir")

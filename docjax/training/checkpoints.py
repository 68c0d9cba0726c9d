"""Orbax checkpoints, one folder a step. They hold host arrays, and so restore onto any number of devices."""

from dataclasses import asdict, dataclass
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from etils import epath

from docjax.errors import InputError
from docjax.parameters import Parameters
from docjax.training import hosts
from docjax.training.step import State

_FROZEN = "frozen"


@dataclass(frozen=True)
class Progress:
    step: int = 0
    best_step: int = 0
    best_score: float | None = None


class Checkpoints:
    """Keeps the latest and the best. Nothing is deleted until what replaces it is whole."""

    def __init__(self, folder: epath.Path) -> None:
        self._folder = folder
        self._saver = ocp.AsyncCheckpointer(ocp.CompositeCheckpointHandler())
        self._saving: Progress | None = None

    def latest(self) -> Progress | None:
        steps = [int(path.name) for path in self._children() if path.name.isdigit() and self._is_whole(path)]
        return Progress(**self._restore(str(max(steps)), progress=ocp.args.JsonRestore())) if steps else None

    def restore(self, step: int, like: State) -> State:
        rest = self._arrays(str(step), "training")
        tree = jax.tree.structure((like.optimizer, like.totals))
        optimizer, totals = jax.tree.unflatten(tree, [rest[str(index)] for index in range(len(rest))])
        return State(self._arrays(str(step), "parameters"), optimizer, totals)

    def parameters(self, step: int) -> tuple[Parameters, Parameters]:
        """The model at `step`: its trained and its frozen part."""
        frozen = self._arrays(_FROZEN, "parameters") if (self._folder / _FROZEN).exists() else {}
        return self._arrays(str(step), "parameters"), frozen

    def save_frozen(self, frozen: Parameters) -> None:
        """Once, so that a workdir does not depend on the model that it started from."""
        saved = self._is_whole(self._folder / _FROZEN)
        hosts.wait_for_all("looked for frozen parameters")
        if frozen and not saved:
            self._save(_FROZEN, parameters=ocp.args.PyTreeSave(frozen))
            self.wait()

    def save(self, progress: Progress, state: State) -> None:
        """Returns once the state is copied. The writing goes on in the background."""
        self.wait()
        trainable, *rest = jax.tree.map(np.array, tuple(state))  # Copies: the next step reuses these buffers.
        self._save(
            str(progress.step),
            progress=ocp.args.JsonSave(asdict(progress)),
            parameters=ocp.args.PyTreeSave(trainable),
            training=ocp.args.PyTreeSave({str(index): leaf for index, leaf in enumerate(jax.tree.leaves(rest))}),
        )
        self._saving = progress

    def wait(self) -> None:
        finished, self._saving = self._saving, None
        try:
            self._saver.wait_until_finished()
        except Exception as error:  # Orbax passes on whatever its storage layer raised.
            raise self._not_saved(error) from error
        if finished:
            self.prune(finished)

    def prune(self, latest: Progress) -> None:
        """Removes older checkpoints, and what a killed run left half written."""
        if hosts.is_first():
            for path in self._children():
                older = path.name.isdigit() and int(path.name) not in (latest.step, latest.best_step)
                if older or ".orbax-checkpoint-tmp" in path.name:
                    path.rmtree()
        hosts.wait_for_all("pruned")

    def _save(self, name: str, **items: Any) -> None:
        try:
            self._saver.save(self._folder / name, args=ocp.args.Composite(**items), force=True)
        except OSError as error:
            raise self._not_saved(error) from error

    def _not_saved(self, error: Exception) -> InputError:
        reason = str(error).partition("[source locations")[0].rpartition('": ')[2][:300]  # After the paths.
        return InputError(f"cannot write a checkpoint in {self._folder}; the earlier ones are intact: {reason}")

    def _restore(self, name: str, **item: Any) -> Any:
        try:
            return self._saver.restore(self._folder / name, args=ocp.args.Composite(**item))[next(iter(item))]
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"cannot read checkpoint {self._folder / name}: {str(error)[:300]}") from error

    def _arrays(self, name: str, item: str) -> Parameters:
        return jax.tree.map(np.asarray, self._restore(name, **{item: ocp.args.PyTreeRestore()}))

    def _children(self) -> list[epath.Path]:
        return list(self._folder.iterdir()) if self._folder.exists() else []

    @staticmethod
    def _is_whole(path: epath.Path) -> bool:
        return path.exists() and ocp.utils.is_checkpoint_finalized(path)

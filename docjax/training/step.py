"""One update, as two per-device functions: accumulate gradients, then combine and apply them.

Only the second has a collective. Each host can therefore take its own number of passes, in its own shapes.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from docjax.devices import AXIS, SPLIT, WHOLE, make_mesh, map_over_devices, place, view_on
from docjax.encoders.pretrained import for_prediction
from docjax.parameters import Parameters
from docjax.training.task import Sums, Task


class State(NamedTuple):
    trainable: Parameters
    optimizer: Any
    totals: Sums


class Tally(NamedTuple):
    """What a device has added up since the last update. Each array has a first axis of one."""

    gradients: Parameters
    sums: Sums


class Report(NamedTuple):
    means: Sums
    gradient_norm: Any
    stop: Any  # Whether any host asked to.


def initial_state(task: Task, optimizer: optax.GradientTransformation) -> State:
    totals = {name: np.zeros((), np.float32) for name in task.sum_names}
    # Copies, since the state is donated.
    return jax.tree.map(np.array, State(task.trainable, jax.jit(optimizer.init)(task.trainable), totals))


def empty_tally(trainable: Parameters, totals: Sums) -> Tally:
    return jax.tree.map(lambda array: jnp.zeros((1, *array.shape), jnp.float32), Tally(trainable, totals))


def accumulate(
    loss: Any, tally: Tally, trainable: Parameters, frozen: Parameters, totals: Sums, batch: Any, key: jax.Array
) -> Tally:
    gradients, sums = jax.grad(lambda own: loss({**frozen, **own}, totals, batch, key), has_aux=True)(trainable)
    return jax.tree.map(lambda old, new: old + new[None], tally, Tally(gradients, sums))


def update(
    optimizer: optax.GradientTransformation, state: State, tally: Tally, examples: jax.Array, stop: jax.Array
) -> tuple[State, Tally, Report]:
    # A sum over a count, not a mean of means: devices hold unequal shares of an uneven batch.
    (gradients, sums), stops = jax.lax.psum(jax.tree.map(lambda array: array[0], (tally, stop)), AXIS)
    gradients, means = jax.tree.map(lambda array: array / examples, (gradients, sums))
    changes, optimizer_state = optimizer.update(gradients, state.optimizer, state.trainable)
    totals = jax.tree.map(jnp.add, state.totals, sums)
    state = State(optax.apply_updates(state.trainable, changes), optimizer_state, totals)
    return state, empty_tally(state.trainable, totals), Report(means, optax.tree.norm(gradients), stops > 0)


class Stepper:
    """Holds the training state on the devices, and advances it."""

    def __init__(self, task: Task, optimizer: optax.GradientTransformation, state: State, seed: int) -> None:
        self._task, self._seed = task, seed
        self._all, self._local = make_mesh(jax.devices()), make_mesh(jax.local_devices())
        self.accumulate = map_over_devices(
            partial(accumulate, task.loss), self._local, (SPLIT, WHOLE, WHOLE, WHOLE, SPLIT, WHOLE), SPLIT, donate=[0]
        )
        self.update = map_over_devices(
            partial(update, optimizer), self._all, (WHOLE, SPLIT, WHOLE, SPLIT), (WHOLE, SPLIT, WHOLE), donate=[0, 1]
        )
        self.state, self._frozen = place((state, for_prediction(task.frozen, task.compute)), self._local, WHOLE)
        self._tally = map_over_devices(empty_tally, self._local, WHOLE, SPLIT)(self.state.trainable, self.state.totals)

    @property
    def parameters(self) -> Parameters:
        return {**self._frozen, **self.state.trainable}

    def __call__(self, step: int, examples: np.ndarray, stop: bool = False) -> Report:
        """`examples` is the whole batch, of which this host reads its share."""
        key = jax.random.fold_in(jax.random.key(self._seed), step)
        share = examples[jax.process_index() :: jax.process_count()]
        trainable, _, totals = self.state
        for batch in self._task.microbatches(self.parameters, share, step, key):
            batch = place(batch, self._local, SPLIT)
            self._tally = self.accumulate(self._tally, trainable, self._frozen, totals, batch, key)

        stops = place(np.full(self._local.size, stop, np.int32), self._local, SPLIT)
        state, (tally, stops) = view_on(self.state, self._all, WHOLE), view_on((self._tally, stops), self._all, SPLIT)
        state, tally, report = self.update(state, tally, np.float32(len(examples)), stops)
        self.state, self._tally = view_on(state, self._local, WHOLE), view_on(tally, self._local, SPLIT)
        return jax.device_get(report)

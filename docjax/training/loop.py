"""The training loop. A step depends only on the seed, its number and the state, so a run resumes exactly."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from docjax.devices import enable_compilation_cache
from docjax.errors import NotFiniteError
from docjax.terminal import progress_bar
from docjax.training import hosts
from docjax.training.checkpoints import Checkpoints, Progress
from docjax.training.log import Log
from docjax.training.settings import RunSettings, TrainSettings
from docjax.training.step import Report, Stepper, initial_state
from docjax.training.task import Task
from docjax.training.workdir import Workdir


def fit(task: Task, run: RunSettings, location: str | Path) -> Progress:
    """Trains in the workdir at `location`, from its last checkpoint if it has one."""
    enable_compilation_cache()
    workdir, settings, seed = Workdir(location), run.train, run.seed
    with workdir.claim(task.description), ExitStack() as stack:
        checkpoints = workdir.checkpoints()
        progress = checkpoints.latest() or Progress()
        checkpoints.prune(progress)
        checkpoints.save_frozen(task.frozen)
        optimizer = task.optimizer(settings.total_steps(task.train_size))
        state = initial_state(task, optimizer)
        stepper = Stepper(task, optimizer, checkpoints.restore(progress.step, state) if progress.step else state, seed)
        del state
        log = stack.enter_context(closing(Log(workdir, progress.step))) if hosts.is_first() else None
        terminated = stack.enter_context(_noting_sigterm())
        stack.callback(checkpoints.wait)
        return _Run(task, settings, seed, stepper, checkpoints, log).advance(progress, terminated)


def batches(examples: int, settings: TrainSettings, seed: int, done: int) -> Iterator[np.ndarray]:
    """The examples of each step after `done`. An epoch's last batch may be short."""
    epoch, skipped = divmod(done, settings.steps_an_epoch(examples))
    while True:
        order = np.random.default_rng([seed, epoch]).permutation(examples)
        for start in range(skipped * settings.batch_size, examples, settings.batch_size):
            yield order[start : start + settings.batch_size]
        epoch, skipped = epoch + 1, 0


class _Run:
    def __init__(
        self, task: Task, settings: TrainSettings, seed: int, stepper: Stepper, saver: Checkpoints, log: Log | None
    ) -> None:
        self._task, self._settings, self._seed = task, settings, seed
        self._stepper, self._checkpoints, self._log = stepper, saver, log
        self._unlogged: list[tuple[int, float, Report]] = []  # Examples, seconds and outcome of each step.

    def advance(self, progress: Progress, terminated: threading.Event) -> Progress:
        task, settings = self._task, self._settings
        last = settings.total_steps(task.train_size)
        evaluate_every = settings.evaluate_every or settings.steps_an_epoch(task.train_size)
        order = batches(task.train_size, settings, self._seed, progress.step)
        with progress_bar("training", "step", total=last, initial=progress.step, disable=not self._log) as bar:
            for step, examples in zip(range(progress.step + 1, last + 1), order, strict=False):
                report = self._take(step, examples, terminated.is_set())
                bar.set_postfix(loss=f"{report.means['loss']:.3f}", refresh=False)
                bar.update()
                evaluating = task.dev_size and (step == last or step % evaluate_every == 0)
                saving = step == last or (settings.checkpoint_every and step % settings.checkpoint_every == 0)
                if step == last or step % settings.log_every == 0:
                    self._log_training(step)
                progress = replace(progress, step=step)
                if progress.best_score is None:
                    progress = replace(progress, best_step=step)
                if report.stop and step < last:  # A pre-empted machine has seconds left: too few to evaluate in.
                    self._checkpoints.save(progress, self._stepper.state)
                    self._checkpoints.wait()
                    bar.write(f"stopped and saved at step {step}; the same command resumes", file=sys.stderr)
                    raise SystemExit(128 + signal.SIGTERM)
                if evaluating:
                    progress = self._evaluate(progress)
                if saving or evaluating:
                    self._checkpoints.save(progress, self._stepper.state)
        return progress

    def _take(self, step: int, examples: np.ndarray, stop: bool) -> Report:
        start = time.perf_counter()
        report = self._stepper(step, examples, stop)
        if not np.isfinite([report.means["loss"], report.gradient_norm]).all():
            raise NotFiniteError(
                f"the loss or its gradient is not finite at step {step}; earlier checkpoints are kept. "
                "Try a lower train.learning_rate, in a new workdir"
            )
        self._unlogged.append((len(examples), time.perf_counter() - start, report))
        return report

    def _log_training(self, step: int) -> None:
        sizes, seconds, reports = zip(*self._unlogged, strict=True)
        self._unlogged.clear()
        figures = {
            name: float(np.average([report.means[name] for report in reports], weights=sizes))
            for name in self._task.sum_names
        }
        figures["gradient_norm"] = float(np.mean([report.gradient_norm for report in reports]))
        if self._log:
            self._log.write(step, {**figures, "examples_a_second": sum(sizes) / sum(seconds)})

    def _evaluate(self, progress: Progress) -> Progress:
        task, step = self._task, progress.step
        rows = task.predict({**task.frozen, **self._stepper.state.trainable}, hosts.own_share(task.dev_size), step)
        figures = task.score(hosts.gather_shares(rows.astype(np.float32), task.dev_size), step)
        score = figures.pop("score")
        if self._log:
            self._log.write(step, {f"dev/{name}": value for name, value in figures.items()})
        if score is not None and (progress.best_score is None or score >= progress.best_score):
            return Progress(step, step, score)
        return progress


@contextmanager
def _noting_sigterm() -> Iterator[threading.Event]:
    terminated = threading.Event()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # No other may set a handler.
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: terminated.set()))
        yield terminated

"""Optimizers and schedules."""

from typing import Any

import jax
import jax.numpy as jnp
import optax

from docjax.parameters import Parameters
from docjax.training.settings import TrainSettings


def schedule(settings: TrainSettings, total_steps: int) -> optax.Schedule:
    rate, warmup = settings.learning_rate, settings.warmup_steps
    after = optax.linear_schedule(rate, 0.0 if settings.schedule == "linear" else rate, max(total_steps - warmup, 1))
    if not warmup:
        return after
    return optax.join_schedules([optax.linear_schedule(rate / (warmup + 1), rate, warmup), after], [warmup])


def clip(settings: TrainSettings) -> optax.GradientTransformation:
    return optax.clip_by_global_norm(settings.clip_norm) if settings.clip_norm else optax.identity()


def adamw(settings: TrainSettings, total_steps: int) -> optax.GradientTransformation:
    def decayed(parameters: Parameters) -> dict[str, bool]:
        return {name: not name.endswith(("bias", "scale")) for name in parameters}

    rate = schedule(settings, total_steps)
    return optax.chain(clip(settings), optax.adamw(rate, weight_decay=settings.weight_decay, mask=decayed))


def in_phases(
    first: optax.GradientTransformation, steps: int, second: optax.GradientTransformation
) -> optax.GradientTransformation:
    """`first` for `steps` updates, then `second` from its initial state."""

    def init(parameters: Any) -> Any:
        return jnp.zeros((), jnp.int32), first.init(parameters), second.init(parameters)

    def update(gradients: Any, state: Any, parameters: Any = None) -> Any:
        count, of_first, of_second = state

        def early() -> Any:
            changes, advanced = first.update(gradients, of_first, parameters)
            return changes, (count + 1, advanced, of_second)

        def late() -> Any:
            changes, advanced = second.update(gradients, of_second, parameters)
            return changes, (count + 1, of_first, advanced)

        return jax.lax.cond(count < steps, early, late)

    return optax.GradientTransformation(init, update)

"""Timing that is fair to all contenders, and the machine's ceiling."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig
from docjax.encoders.layers import product

Work = Callable[[], Any]
Table = dict[str, dict[str, Any]]  # Figures by row, and then by column.


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def fast_type() -> str:
    """That peers compute in. Where the hardware lacks bfloat16, PyTorch's emulation of it would be no rival."""
    return Compute.for_hardware().products


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(contenders: dict[str, Work], items: float, repeats: int) -> Table:
    """Median rates, and how many times faster the first is. They take turns, so that noise is unkind to all alike."""
    rounds = [{name: seconds(work) for name, work in contenders.items()} for _ in range(repeats)]
    rates = {name: items / median(each[name] for each in rounds) for name in contenders}
    ours = next(iter(rates.values()))
    return {name: {"a second": rate, "ours / this": ours / rate} for name, rate in rates.items()}


def best_size(run: Callable[[int], Any], sizes: Sequence[int]) -> int:
    return min(sizes, key=lambda size: min(seconds(lambda: run(size)) for _ in range(2)))


@cache
def ceiling(precision: str = "auto") -> float:
    """Operations a second in one large matrix product: by default, in the type that this hardware is fastest in."""
    dtype, (rows, inner, outer) = (
        Compute.for_hardware(precision).products,
        (2048, 768, 3072) if on_cpu() else (8192,) * 3,
    )
    left, right = jnp.ones((rows, inner), dtype), jnp.ones((outer, inner), dtype)
    multiply = jax.jit(lambda left, right: product("bw,ow->bo", left, right, dtype))
    fastest = min(seconds(lambda: multiply(left, right).block_until_ready()) for _ in range(30))
    return 2 * rows * inner * outer / fastest


def reading_operations(config: EncoderConfig, lengths: Iterable[int]) -> float:
    """That sequences of these lengths cannot do without. The last layer needs only its keys and values."""
    width, terms = config.width, 4 if config.relative else 2
    dense = 8 * width**2 + 4 * width * config.feed_forward
    return sum(size * ((config.layers - 1) * (dense + 2 * terms * size * width) + 4 * width**2) for size in lengths)

"""The one way onto devices: which there are, what suits them, and how a function is mapped over them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from docjax.errors import InputError
from docjax.files import cache_folder

AXIS = "batch"
SPLIT = PartitionSpec(AXIS)
WHOLE = PartitionSpec()
_COMPILATION_CACHE_BYTES = 1 << 30


@dataclass(frozen=True)
class Compute:
    """How a network is evaluated. Apart from rounding, results do not depend on it."""

    products: str = "float32"  # The type that matrix products read. They always accumulate in float32.
    attention: str = "float32"  # The same, within attention. On a CPU, bfloat16 there costs too much accuracy.
    head_by_head: bool = False  # On a CPU, one head's scores stay in cache where all heads' would not.

    @classmethod
    def for_hardware(cls, precision: str = "auto") -> "Compute":
        if precision not in ("auto", "bfloat16", "float32"):
            raise InputError(f"precision is {precision!r}; expected auto, bfloat16 or float32")
        device = jax.local_devices()[0]
        if precision == "auto":
            precision = "bfloat16" if _multiplies_bfloat16(device) else "float32"
        return cls(precision, head_by_head=True) if device.platform == "cpu" else cls(precision, precision)


def _multiplies_bfloat16(device: Any) -> bool:
    if device.platform == "cpu":
        features = Path("/proc/cpuinfo")
        return features.exists() and "avx512_bf16" in features.read_text()
    if device.platform == "gpu":
        major = str(getattr(device, "compute_capability", "")).partition(".")[0]
        return major.isdigit() and int(major) >= 8
    return device.platform == "tpu"


def make_mesh(devices: Sequence[Any]) -> Mesh:
    return Mesh(list(devices), (AXIS,), axis_types=(AxisType.Auto,))


def map_over_devices(
    function: Callable[..., Any], mesh: Mesh, inputs: Any, outputs: Any, *, donate: Sequence[int] = ()
) -> Any:
    """Compiles a per-device function. `inputs` and `outputs` say which values are SPLIT and which WHOLE."""
    # With check_vma on, a gradient of replicated parameters is already summed over the devices,
    # and an explicit collective would count it again.
    mapped = jax.shard_map(function, mesh=mesh, in_specs=inputs, out_specs=outputs, check_vma=False)
    return jax.jit(mapped, donate_argnums=tuple(donate))


def batch_pool() -> ThreadPoolExecutor:
    """Threads to run batches from. XLA spreads only large operations over CPU cores; batches fill the gaps."""
    cores = os.cpu_count() or 1
    return ThreadPoolExecutor(min(max(cores, 2), 8) if jax.default_backend() == "cpu" else 2)


def place(tree: Any, mesh: Mesh, layout: PartitionSpec) -> Any:
    """Moves arrays onto a mesh of local devices."""
    return jax.device_put(tree, NamedSharding(mesh, layout))


def view_on(tree: Any, mesh: Mesh, layout: PartitionSpec) -> Any:
    """The same buffers, seen from the mesh of this host or of all hosts. Nothing is copied."""
    if jax.process_count() == 1:
        return tree

    def view(array: jax.Array) -> jax.Array:
        shards = [shard.data for shard in array.addressable_shards]
        shape = array.shape if layout == WHOLE else (len(shards[0]) * mesh.size, *array.shape[1:])
        return jax.make_array_from_single_device_arrays(shape, NamedSharding(mesh, layout), shards)

    return jax.tree.map(view, tree)


def enable_compilation_cache() -> None:
    """Keeps compiled programs between runs, unless the user has set up a cache of their own."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    try:
        folder = cache_folder("compiled")
    except OSError:
        return  # A read-only home costs compile time and nothing else.
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", _COMPILATION_CACHE_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

"""The one way onto devices: which there are, what suits them, and how a function is mapped over them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from docjax.errors import InputError

AXIS = "batch"
SPLIT = PartitionSpec(AXIS)
WHOLE = PartitionSpec()
_COMPILATION_CACHE_BYTES = 1 << 30


@dataclass(frozen=True)
class Compute:
    """How a network is evaluated. Apart from rounding, results do not depend on it."""

    products: str = "float32"  # The type that matrix products read. They always accumulate in float32.
    head_by_head: bool = False  # On a CPU, one head's scores stay in cache where all heads' would not.

    @classmethod
    def for_hardware(cls, precision: str = "auto") -> "Compute":
        if precision not in ("auto", "bfloat16", "float32"):
            raise InputError(f"precision is {precision!r}; expected auto, bfloat16 or float32")
        device = jax.local_devices()[0]
        if precision == "auto":
            precision = "bfloat16" if _multiplies_bfloat16(device) else "float32"
        return cls(precision, head_by_head=device.platform == "cpu")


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


def place(tree: Any, mesh: Mesh, layout: PartitionSpec) -> Any:
    """Moves host arrays onto the mesh. Across hosts, each passes its own share of what is SPLIT."""
    sharding = NamedSharding(mesh, layout)
    if sharding.is_fully_addressable:
        return jax.device_put(tree, sharding)
    return jax.tree.map(lambda array: jax.make_array_from_process_local_data(sharding, array), tree)


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docjax"


def enable_compilation_cache() -> None:
    """Keeps compiled programs between runs, unless the user has set up a cache of their own."""
    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    folder = cache_home() / "compiled"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)  # Whoever can write here can run code as this user.
    except OSError:
        return  # A read-only home costs compile time and nothing else.
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_compilation_cache_max_size", _COMPILATION_CACHE_BYTES)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)

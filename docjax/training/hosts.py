"""Several hosts, on JAX's own distributed runtime."""

import os

import jax
import numpy as np
from jax.experimental import multihost_utils

from docjax.errors import InputError


def join() -> None:
    """Finds the other hosts: by JAX_COORDINATOR_ADDRESS if that is set, and otherwise by asking the cluster."""
    try:
        if "JAX_COORDINATOR_ADDRESS" not in os.environ:
            jax.distributed.initialize()
            return
        count, index = int(os.environ["JAX_NUM_PROCESSES"]), int(os.environ["JAX_PROCESS_ID"])
        jax.distributed.initialize(num_processes=count, process_id=index, cluster_detection_method="deactivate")
    except (KeyError, ValueError) as error:
        raise InputError(
            f"cannot find the other hosts ({error}); set JAX_COORDINATOR_ADDRESS, JAX_NUM_PROCESSES and JAX_PROCESS_ID"
        ) from None


def is_first() -> bool:
    """The host that writes files and shows progress."""
    return jax.process_index() == 0


def wait_for_all(name: str) -> None:
    if jax.process_count() > 1:
        multihost_utils.sync_global_devices(name)


def own_share(count: int) -> np.ndarray:
    return np.arange(jax.process_index(), count, jax.process_count())


def gather_shares(rows: np.ndarray, count: int) -> np.ndarray:
    """All `count` rows, in order, from each host's `own_share` of them."""
    hosts = jax.process_count()
    if hosts == 1:
        return rows
    padded = np.pad(rows, ((0, -(-count // hosts) - len(rows)), (0, 0)))
    return multihost_utils.process_allgather(padded).swapaxes(0, 1).reshape(-1, rows.shape[1])[:count]

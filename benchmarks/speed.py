"""Times every interface, beside its peers where it has any, on whatever device is there.

python benchmarks/speed.py [--json FILE]                  # offline: random weights of the real shapes
python benchmarks/speed.py --only deberta roberta --hub --data FILE ...
"""

import argparse
import json
import os
import platform
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path
from typing import Any

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs GPU memory too.

from rich.console import Console
from workload import Options

from docjax.terminal import print_table

# Each section's module, function and arguments.
SECTIONS = {
    "deberta": ("reading", "pairs", "deberta-v3-base"),
    "roberta": ("reading", "pairs", "roberta-base"),
    "roberta-large": ("reading", "pairs", "roberta-large"),
    "training": ("learning", "documents", "roberta-base"),
    "rsln": ("events", "paper"),
    "rsln-pretrained": ("events", "pretrained"),
    "host": ("interfaces", "host"),
    "start-up": ("interfaces", "start_up"),
    "growth": ("interfaces", "growth"),
    "commands": ("interfaces", "commands"),
}
_ON_A_GPU = ["deberta", "roberta", "roberta-large", "training"]


def machine() -> dict[str, Any]:
    import jax
    import torch
    from timing import ceiling

    device = jax.local_devices()[0]
    if (device.platform == "gpu") != torch.cuda.is_available():
        raise SystemExit("only one of JAX and PyTorch sees the GPU; install the CUDA build of both")
    hardware = f"{jax.local_device_count()} x {device.device_kind}, {os.cpu_count()} {platform.machine()} cores"
    versions = {name: metadata.version(name) for name in ("jax", "torch")}
    return {"platform": device.platform, "hardware": hardware, "ceiling, GFLOP/s": round(ceiling() / 1e9), **versions}


def section(name: str, options: Options) -> Any:
    module, function, *arguments = SECTIONS[name]
    return getattr(import_module(module), function)(*arguments, options)


def in_own_process(function: Any, *arguments: Any) -> Any:
    """So that no section inherits another's memory or threads."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, help="by default, those that suit the device")
    parser.add_argument("--hub", action="store_true", help="real weights, instead of random ones")
    parser.add_argument("--data", type=Path, nargs="+", default=[], help="rows to read, instead of generated ones")
    parser.add_argument("--documents", type=int, default=0, help="how many; by default, what suits the device")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--json", type=Path, help="also write the figures here")
    flags, console = parser.parse_args(), Console(width=170)

    figures = {"machine": in_own_process(machine)}
    print(figures["machine"])
    on_a_cpu = [name for name in SECTIONS if name != "roberta-large"]
    with tempfile.TemporaryDirectory() as scratch:
        options = Options(Path(scratch), flags.hub, flags.data, flags.documents, flags.repeats)
        for name in flags.only or (on_a_cpu if figures["machine"]["platform"] == "cpu" else _ON_A_GPU):
            figures[name] = table = in_own_process(section, name, options)
            columns = {column: column for row in table.values() for column in row}
            console.print(name, style="bold")
            print_table({title: dict.fromkeys(columns) | row for title, row in table.items()}, columns, console)
            if flags.json:
                flags.json.write_text(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()

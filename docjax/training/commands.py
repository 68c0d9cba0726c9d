"""The training commands, for any task."""

import ctypes
import json
import logging
import platform
import sys
from argparse import Namespace
from pathlib import Path
from types import ModuleType
from typing import Any

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def add_commands(subcommands: Any, package: ModuleType, purpose: str) -> None:
    """`train` and `export`, which call the package's functions of those names."""
    add_config_command(subcommands, "train", purpose, package, "train", workdir=True)
    export = subcommands.add_parser("export", help="write a workdir's best model as a model folder")
    export.add_argument("workdir", metavar="WORKDIR")
    export.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    export.add_argument("--adapter", metavar="BASE", help="write only what was trained over this hub model")
    export.set_defaults(run=lambda flags: package.export(flags.workdir, flags.output, adapter=flags.adapter))


def add_config_command(
    subcommands: Any, name: str, purpose: str, package: ModuleType, function: str, *, workdir: bool
) -> None:
    """A command that hands a config to one of the package's functions, and prints what it returns."""
    epilog = "Change any field of the config with --config.FIELD=VALUE."
    parser = subcommands.add_parser(name, help=purpose, epilog=epilog, allow_abbrev=False)
    parser.add_argument("--config", required=True, metavar="FILE_OR_NAME", help="an ml_collections config")
    if workdir:
        parser.add_argument("--workdir", required=True, metavar="DIR", help="local or gs://; a run there resumes")
        parser.add_argument("--distributed", action="store_true", help="train together with other hosts")

    def run(flags: Namespace) -> None:
        keep_freed_memory()
        from docjax.training import configs, hosts  # They import JAX.

        for logger in ("absl", "asyncio"):  # Through these, Orbax logs tracebacks for what it then raises.
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        sys.unraisablehook = _report_unless_abandoned_write
        config = configs.load_config(flags.config, configs.parse_overrides(flags.overrides))
        if workdir and flags.distributed:
            hosts.join()
        print(json.dumps(getattr(package, function)(config, *[flags.workdir] if workdir else [])))

    parser.set_defaults(run=run)


def _report_unless_abandoned_write(unraisable: Any) -> None:
    """When one write of a checkpoint fails, Orbax abandons the others, and each would print a traceback."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def keep_freed_memory() -> None:
    """XLA on a CPU allocates its scratch memory on every call, and glibc would fault each page in again.

    This holds for the whole process, so only a command does it, and before any thread starts.
    """
    accelerators = (
        device for name in ("nvidia[0-9]*", "accel[0-9]*", "vfio/[0-9]*") for device in Path("/dev").glob(name)
    )
    if platform.libc_ver()[0] == "glibc" and not any(accelerators):
        for option, value in (_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1):
            ctypes.CDLL(None).mallopt(option, value)

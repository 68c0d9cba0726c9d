"""The flags that every training command takes."""

import ctypes
import platform
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def add_config_flags(parser: ArgumentParser, *, workdir: bool) -> None:
    parser.allow_abbrev = False
    parser.epilog = "Change any field of the config with --config.FIELD=VALUE."
    parser.add_argument("--config", required=True, metavar="FILE_OR_NAME", help="an ml_collections config")
    if workdir:
        parser.add_argument("--workdir", required=True, metavar="DIR", help="local or gs://; a run there resumes")
        parser.add_argument("--distributed", action="store_true", help="train together with other hosts")


def add_export_flags(parser: ArgumentParser) -> None:
    parser.add_argument("workdir", metavar="WORKDIR")
    parser.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")


def start(flags: Namespace) -> Any:
    """The config that the flags ask for, with this process set up to train."""
    _keep_freed_memory()
    sys.unraisablehook = _report_unless_abandoned_write
    from docjax.training.configs import load_config, parse_overrides

    config = load_config(flags.config, parse_overrides(flags.overrides))
    if getattr(flags, "distributed", False):
        from docjax.training import hosts

        hosts.join()
    return config


def _report_unless_abandoned_write(unraisable: Any) -> None:
    """When one write of a checkpoint fails, Orbax abandons the others, and each would print a traceback."""
    if str(unraisable.exc_value) != "Event loop is closed":
        sys.__unraisablehook__(unraisable)


def _keep_freed_memory() -> None:
    """XLA on a CPU allocates its scratch memory on every call, and glibc would fault each page in again.

    This holds for the whole process, so only a command does it, and before any thread starts.
    """
    if platform.libc_ver()[0] == "glibc" and not any(Path("/dev").glob("nvidia*")):
        for option, value in (_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1):
            ctypes.CDLL(None).mallopt(option, value)

"""Command-line plumbing: one-line errors, exit codes, progress, and text that is safe to print."""

import argparse
import atexit
import difflib
import gc
import io
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import Any, NoReturn, TypeVar

from rich.console import Console
from rich.table import Table
from tqdm.auto import tqdm

from docjax.errors import InputError

Item = TypeVar("Item")
# Control characters, and the marks that reorder a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """On one line, and with anything that could command a terminal spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split()))


def progress_bar(description: str, unit: str, **options: Any) -> tqdm:
    """On standard error. In a log file it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(desc=printable(description), unit=unit, mininterval=interval, smoothing=0, **options)


def progress(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The bar appears with the first item, so that input that is bad from the start gives only its error."""
    remaining = iter(items)
    if first := list(islice(remaining, 1)):
        with progress_bar(description, "row", total=total) as bar:
            for item in chain(first, remaining):
                yield item
                bar.update()


def print_table(rows: dict[str, dict[str, Any]], columns: dict[str, str], console: Console) -> None:
    table = Table("", box=None, pad_edge=False)
    for heading in columns.values():
        table.add_column(heading, justify="right")
    for name, row in rows.items():
        table.add_row(name, *(figure(row[key]) for key in columns))
    console.print(table, "")


def figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _suggestion(typed: str, options: Sequence[str]) -> str:
    return "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(typed, options, 1, 0.7))


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        if chosen := re.search(r"invalid choice: '([^']*)' \(choose from (.*)\)", message):
            message += _suggestion(chosen[1], re.findall(r"[\w-]+", chosen[2]))
        raise InputError(f"{message} (see {self.prog} --help)")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Names a mistyped flag, before argparse complains of what is then missing or left over."""
        known = [option for action in self._actions for option in action.option_strings]
        for argument in takewhile("--".__ne__, [] if self._subparsers else args or []):
            flag = argument.partition("=")[0]
            is_field = "--config" in known and flag.startswith("--config.")
            if re.fullmatch(r"--\S+", flag) and not is_field and not any(each.startswith(flag) for each in known):
                hint = "; to change a field, write --config.FIELD=VALUE" if "--config" in known else ""
                self.error(f"unrecognised argument {flag}{_suggestion(flag, known) or hint}")
        return super().parse_known_args(args, namespace)

    def dispatch(self, arguments: Sequence[str]) -> int:
        """Calls the chosen command's `run`. One that takes --config also takes overrides of its fields."""
        flags, overrides = self.parse_known_args(arguments)
        flags.overrides = overrides
        if flags.overrides and not hasattr(flags, "config"):
            self.error(f"unrecognised arguments: {' '.join(flags.overrides)}")
        return flags.run(flags) or 0


def run(parser: Parser, arguments: Sequence[str] | None) -> int:
    """The exit code of the command; 2, after one line, on bad input or usage."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # Imports make so many lasting objects that collecting among them is a fifth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show every script.
    # Leaving by an exception lets half-written files be removed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return parser.dispatch(sys.argv[1:] if arguments is None else arguments)
    except InputError as error:
        message = str(error)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python's last flush fails too.
        return 141
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, previous)
    print(f"{parser.prog}: error: {printable(message)}", file=sys.stderr)
    return 2

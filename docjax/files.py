"""Reading users' files, and writing files that are whole or absent."""

import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, TextIO

from docjax.errors import InputError, require_within

STANDARD_STREAM = Path("-")
_MOST_TEXT_BYTES = 100_000_000


def decode(data: bytes, place: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text (byte {error.start}); save the file as UTF-8") from None


def read_text(file: Path) -> str:
    """Line endings stay as they are, so that offsets index the file's own text."""
    with opening(file) as stream:
        data = stream.read(_MOST_TEXT_BYTES + 1)
    require_within(str(file), len(data), _MOST_TEXT_BYTES, "bytes")
    return decode(data, file)


def opening(file: Path) -> BufferedReader:
    """The file `-` is standard input."""
    return open(0, "rb", closefd=False) if file == STANDARD_STREAM else file.open("rb")


def require_other(output: Path | None, inputs: Iterable[Path]) -> None:
    if output and output.is_file() and any(file.exists() and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is the input file; choose another name for the output")


def require_free(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder; choose another, or remove it")


def parse_object(text: str, place: object) -> dict[str, Any]:
    try:
        return require_object(json.loads(text), place)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not valid JSON: {error.msg} (character {error.pos + 1})") from None
    except RecursionError:
        raise InputError(f"{place}: the JSON is nested too deeply") from None


def require_object(value: Any, place: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected a JSON object, found {type(value).__name__}")
    return value


def read_json_object(file: Path) -> dict[str, Any]:
    return parse_object(read_text(file), file)


def require_version(stored: dict[str, Any], newest: int, place: object) -> dict[str, Any]:
    if stored.get("format_version") not in range(1, newest + 1):
        found = stored.get("format_version")
        raise InputError(f"{place} has format version {found}, and this release reads up to {newest}; upgrade it")
    return stored


def cache_folder(name: str) -> Path:
    """Private to the user: it holds their text, and programs that will be run."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "docjax" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


@contextmanager
def new_folder(folder: Path, texts: dict[str, str]) -> Iterator[Path]:
    """A place that holds `texts` by name, and becomes `folder` only if the block ends well."""
    require_free(folder := folder.resolve())
    partial = _partial_beside(folder)
    partial.mkdir(parents=True)
    try:
        for name, text in texts.items():
            (partial / name).write_text(text, "utf-8")
        yield partial
        partial.replace(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _partial_beside(target: Path) -> Path:
    """Where `target` is built before it is renamed into place."""
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")


@contextmanager
def replacing(file: Path) -> Iterator[TextIO]:
    """Writes text that takes the place of `file` only if the block ends well."""
    if file == STANDARD_STREAM:
        yield sys.stdout
        return
    if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
        with file.open("w", encoding="utf-8") as stream:
            yield stream
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_beside(file)
    try:
        # Results quote the user's documents, so a private file stays private.
        partial.touch(file.stat().st_mode & 0o777 if file.exists() else 0o666, exist_ok=False)
        with partial.open("w", encoding="utf-8") as stream:
            yield stream
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def digest(*parts: Any) -> str:
    """Of texts and NumPy arrays."""
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(hashlib.sha256(part.encode() if isinstance(part, str) else part.tobytes()).digest())
    return hasher.hexdigest()[:32]

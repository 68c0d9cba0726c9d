"""Reading users' files, and writing files that are whole or absent."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from docjax.errors import InputError


def decode(data: bytes, place: object) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: not UTF-8 text (byte {error.start}); save the file as UTF-8") from None


def read_text(file: Path) -> str:
    """Line endings stay as they are, so that offsets index the file's own text."""
    return decode(file.read_bytes(), file)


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


def partial_beside(target: Path) -> Path:
    """Where `target` is built before it is renamed into place."""
    return target.with_name(f".{target.name}.{secrets.token_hex(4)}.partial")


@contextmanager
def replacing(file: Path) -> Iterator[TextIO]:
    """Writes text that takes the place of `file` only if the block ends well."""
    if file.exists() and not file.is_file():  # A pipe or a device cannot be replaced.
        with file.open("w", encoding="utf-8") as stream:
            yield stream
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_beside(file)
    try:
        # Results quote the user's documents, so a private file stays private.
        partial.touch(file.stat().st_mode & 0o777 if file.exists() else 0o666, exist_ok=False)
        with partial.open("w", encoding="utf-8") as stream:
            yield stream
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)

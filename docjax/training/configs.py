"""ml_collections configs: found by name or file, overridden by flag, and turned into frozen dataclasses."""

import difflib
import runpy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from ml_collections import ConfigDict

from docjax.errors import InputError

Settings = TypeVar("Settings")
_PREFIX = "--config."
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def shipped_folder() -> Path:
    return Path(str(files("docjax_configs")))


def load_config(name: str | Path, overrides: Mapping[str, Any] | None = None) -> ConfigDict:
    """A shipped config by name, or a Python file with `get_config()`. `overrides` has keys like `train.epochs`."""
    shipped = {file.stem: file for file in shipped_folder().glob("[!_]*.py")}
    file = Path(name) if Path(name).is_file() else shipped.get(str(name).removesuffix(".py"))
    if file is None:
        raise InputError(f"no config file or shipped config is named {name}; shipped: {', '.join(sorted(shipped))}")
    try:
        config = runpy.run_path(str(file))["get_config"]()
    except Exception as error:  # The file is the user's program, and can fail in any way.
        raise InputError(f"config {file}: get_config() failed with {type(error).__name__}: {error}") from error
    config = ConfigDict(config)
    known = dict(flatten(config.to_dict()))
    for key, value in (overrides or {}).items():
        if key not in known:
            raise _unknown_key(key, known)
        config.update_from_flattened_dict({key: _convert(key, value, known[key])})
    return config.lock()


def parse_overrides(arguments: Sequence[str]) -> dict[str, str]:
    """From `--config.FIELD=VALUE` or `--config.FIELD VALUE`."""
    overrides, remaining = {}, iter(arguments)
    for argument in remaining:
        if not argument.startswith(_PREFIX):
            raise InputError(f"unrecognised argument {argument}; to change a field, write --config.FIELD=VALUE")
        key, equals, value = argument.removeprefix(_PREFIX).partition("=")
        overrides[key] = value if equals else next(remaining, "")
    return overrides


def default_config(kind: type) -> ConfigDict:
    """The defaults of a settings dataclass, for a config file to change."""
    values = {name: default_config(type(value)) if is_dataclass(value) else value for name, value in _defaults(kind)}
    return ConfigDict(values).lock()


def from_config(kind: type[Settings], config: ConfigDict | Mapping[str, Any], prefix: str = "") -> Settings:
    """What `config` leaves out takes its default."""
    values = dict(_defaults(kind))
    for name, value in config.items():
        if name not in values:
            raise _unknown_key(prefix + name, (prefix + each for each in values))
        if is_dataclass(values[name]):
            values[name] = from_config(type(values[name]), value, f"{prefix}{name}.")
        else:
            values[name] = _convert(prefix + name, value, values[name])
    return kind(**values)


def _defaults(kind: Any) -> Iterator[tuple[str, Any]]:
    for field in fields(kind):
        yield field.name, field.default if field.default_factory is MISSING else field.default_factory()


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _convert(key: str, value: Any, default: Any) -> Any:
    kind = type(default)
    try:
        if kind is str:
            return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        return _TRUTH[str(value).lower()] if kind is bool else kind(str(value))
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"config.{key} is {value!r}; expected {expected}") from None


def _unknown_key(key: str, known: Iterable[str]) -> InputError:
    known = list(known)
    same_field = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    close = same_field or difflib.get_close_matches(key, known, 1)
    return InputError(f"the config has no field {key}" + (f"; did you mean {close[0]}?" if close else ""))

"""The errors that commands report in one line, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, row, option or model that cannot be used. The message says why, and what to do."""


class NotFiniteError(InputError):
    """A model gave NaN or infinity."""


class HubError(InputError):
    """The Hugging Face Hub could not be reached, or did not hand over a model."""


def require_within(name: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"{name} has more than {limit:,} {unit}, which is the limit; give a shorter one")


@contextmanager
def naming(place: str) -> Iterator[None]:
    """Puts `place` in front of whatever is wrong."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None

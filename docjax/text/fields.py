"""The values in JSON text, with their offsets and keys. JSON Lines and Python's literals are read alike."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from docjax.text.spans import INVISIBLE, Span

_TOKEN = re.compile(
    rf"""[\s{INVISIBLE}]*+("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\[\]{{}}:,]|-?\d[\d.eE+-]*+"""
    r"|[Tt]rue|[Ff]alse|null|None|NaN|\Z)"
)
_LONGEST_NAME = 40
_KEYS_KEPT = 3


class Field(NamedTuple):
    span: Span  # From its key, if it has one.
    value: Span  # Within any quotes.
    keys: tuple[str, ...]  # The innermost ones.
    record: str  # What tells its object from the others in a list: the first short text there.
    quoted: bool


@dataclass
class _Container:
    closing: str
    key: str = ""
    key_start: int | None = None
    name: str = ""


def fields(text: str) -> list[Field]:
    """None, unless the whole text is JSON."""
    with suppress(ValueError):
        return list(_fields(text))
    return []


def unescaped(content: str) -> str:
    """Of a string, or a piece of one."""
    with suppress(ValueError):
        return json.loads(f'"{content}"').encode(errors="replace").decode() if "\\" in content else content
    return content.replace("\\'", "'")


def _fields(text: str) -> Iterator[Field]:
    inside, place, objects = list[_Container](), 0, 0
    while (match := _TOKEN.match(text, place)) and (token := match[1]):
        (start, place), quoted = match.span(1), token[0] in "\"'"
        if token in "[{":
            objects += not inside
            inside.append(_Container("]" if token == "[" else "}"))
        elif not inside or (token in "]}" and inside.pop().closing != token):
            raise ValueError
        elif token == ",":
            inside[-1].key, inside[-1].key_start = "", None
        elif token not in "]}:":
            own, value = inside[-1], Span(start + quoted, place - quoted)
            if own.closing == "}" and own.key_start is None:
                own.key, own.key_start = unescaped(value.of(text))[:_LONGEST_NAME], start
                continue
            near = inside[-2 * _KEYS_KEPT :]
            keys = tuple(each.key for each in near if each.key)[-_KEYS_KEPT:]
            record = next((each.name for each in reversed(near) if each.name), "")
            yield Field(Span(start if own.key_start is None else own.key_start, place), value, keys, record, quoted)
            listed = inside[-2].closing == "]" if len(inside) > 1 else objects > 1
            if listed and own.key and not own.name and quoted and len(token) <= _LONGEST_NAME and token[1].isalpha():
                own.name = unescaped(value.of(text))
    if inside or not match:
        raise ValueError

"""Cuts text where its layout ends a sentence: paragraphs, markdown, dialogue turns. Hard wraps do not.

Each decision looks only backwards and at the start of a line, so more text never changes an earlier cut.
"""

import re
from collections.abc import Iterator

from docjax.text.english import CONTINUING, SENTENCE_STARTERS
from docjax.text.spans import Span, trimmed

_LINE = re.compile(r"([^\r\n\f\u2029]*)(?:\r\n|[\r\n\f\u2029]|\Z)")
_MARKER = re.compile(r"(?:(?P<heading>#{1,6})|[-*+•◦▪‣]|\(?(?:[a-z]|[ivx]{2,4})\)|(?P<number>\d{1,3})[.)])[^\S\r\n]+")
_STANDS_ALONE = re.compile(r"\||```|~~~|[-=*_]{3,}$|[\[\]{},]+$")
# "Ann:", "phd a:" or a JSON key.
LABEL = re.compile(r"""(?:[A-Z#][\w.#'-]*(?: [A-Z\d][\w.'-]*){0,3}|\w+ \w|"[^"]{1,60}"):(?:\s|$)""")
_FIRST_WORD = re.compile(r"\w*")
_WIDEST_WRAP = 140


def blocks(text: str) -> Iterator[Span]:
    block: Span | None = None
    previous, closed, width = "", False, 0
    next_numbers: set[int] = set()
    for match in _LINE.finditer(text):
        span = trimmed(text, *match.span(1))
        if span is None:
            previous, width = "", 0
            continue
        line = span.of(text)
        marker = _MARKER.match(line)
        if marker and marker["number"]:
            # A wrap can put "25. Then" at the start of a line. That number is part of a claim.
            number = int(marker["number"])
            if number in next_numbers or (number <= 1 and not _continues(previous)):
                next_numbers = next_numbers - {number} | {number + 1}
            else:
                marker = None
        alone = bool(_STANDS_ALONE.match(line) or (marker and marker["heading"]))
        if block and previous and not (closed or alone or marker) and _wraps(previous, line, width):
            block = block._replace(end=span.end)
        else:
            if block:
                yield block
            block = span._replace(marker=marker.end() if marker else 0)
        previous, closed, width = line, alone, max(width, len(line))
    if block:
        yield block


def _continues(line: str) -> bool:
    return bool(line) and line.rsplit(None, 1)[-1] in CONTINUING


def _wraps(previous: str, line: str, width: int) -> bool:
    """Whether `line` goes on from `previous`. In doubt it does: half a sentence can say the opposite."""
    if _continues(previous):
        return True
    if LABEL.match(line):
        return False
    if line[0].islower() or previous[-1] in ",:;-–—(":
        return True
    first_word = line[: _FIRST_WORD.match(line).end()]  # type: ignore[union-attr]
    if first_word.istitle() and first_word.lower() in SENTENCE_STARTERS:
        return False
    title = width == len(previous) < 50 and " " in previous and (previous.istitle() or previous.isupper())
    had_room = len(previous) + len(first_word) < 0.6 * width
    return not (title or had_room or len(previous) > _WIDEST_WRAP)

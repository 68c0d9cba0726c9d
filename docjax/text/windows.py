"""Cuts a span that is too long into pieces that fit."""

import re
from collections.abc import Callable, Iterator

from docjax.text.spans import Span, trimmed

_CLAUSE_END = re.compile(r"[,;:](?=\s)|[，；：、]|\S(?=\s+(?:and|but|while)\s)")
_WORD_END = re.compile(r"\S(?=\s)")
_CHARACTERS_A_TOKEN = 8  # A first guess at the length that fits; generous, since it only shrinks.


def windows(text: str, span: Span, size: Callable[[Span], int], limit: int) -> Iterator[Span]:
    """Pieces of `span`, each of `size` at most `limit`, that together hold all of it.

    They end at a clause or a word where they can. Each repeats up to a third of the last,
    so that a fact that a cut would divide stands whole in one of them.
    """
    if size(span) <= limit:
        yield span
        return
    rest: Span | None = span
    while rest:
        piece = rest._replace(end=min(rest.end, rest.start + rest.marker + limit * _CHARACTERS_A_TOKEN))
        while True:
            if piece.end < span.end:
                piece = piece._replace(end=_last_boundary(text, piece))
            length, tokens = piece.end - piece.start - piece.marker, size(piece)
            if tokens <= limit or length <= 1:
                break
            piece = piece._replace(end=piece.end - length + max(length * limit // tokens, 1))
        yield piece
        if piece.end == span.end:
            return
        start = piece.end - length // 3
        boundary = _CLAUSE_END.search(text, start, piece.end) or _WORD_END.search(text, start, piece.end)
        rest = trimmed(text, boundary.end() if boundary else start, span.end)


def _last_boundary(text: str, piece: Span) -> int:
    middle = (piece.start + piece.marker + piece.end) // 2
    for pattern in (_CLAUSE_END, _WORD_END):
        if ends := [match.end() for match in pattern.finditer(text, middle, piece.end)]:
            return ends[-1]
    return piece.end

"""Places in a text."""

from typing import NamedTuple

# Byte-order marks and zero-width spaces, which str.isspace does not count as blank.
INVISIBLE = "\ufeff\u200b\u2060"


class Span(NamedTuple):
    start: int
    end: int
    marker: int = 0  # How many of its first characters are a bullet, a list number or a heading's hashes.

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def content(self, text: str) -> str:
        return text[self.start + self.marker : self.end]


def trimmed(text: str, start: int, end: int) -> Span | None:
    """Without the blanks at either end; None if nothing else is there."""
    while start < end and (text[start].isspace() or text[start] in INVISIBLE):
        start += 1
    while start < end and (text[end - 1].isspace() or text[end - 1] in INVISIBLE):
        end -= 1
    return Span(start, end) if start < end else None


def joined(pieces: list[str]) -> tuple[str, list[Span]]:
    """Text that came already split, joined by single spaces."""
    spans, start = [], 0
    for piece in pieces:
        spans.append(Span(start, start + len(piece)))
        start += len(piece) + 1
    return " ".join(pieces), spans

"""What each sentence is in its text's layout, and the words elsewhere that it hangs on."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from docjax.text.blocks import LABEL
from docjax.text.markdown import cells, without_markup
from docjax.text.spans import Span

PROSE, HEADING, ITEM, FRAME = "prose", "heading", "item", "frame"  # A frame is a table's header or a code fence.
_RULE_BELOW = re.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)+\s*(?::?-+:?)?[^\S\r\n]*(?:[\r\n]|\Z)")
_FENCE = re.compile(r"(?:```|~~~)[\w+#-]*")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]*[^*_.!?]\1:?")
_LONGEST_LEAD_IN = 300  # In characters. It is repeated for each item.


class Entry(NamedTuple):
    span: Span
    text: str  # Without markup. A table's row has its column names.
    kind: str = PROSE
    lead_ins: tuple[str, ...] = ()  # What an item completes, outermost first.
    speaker: str = ""  # The label of the turn that it goes on with, such as "Ann:".


def outline(text: str, sentences: Sequence[Span]) -> Iterator[Entry]:
    lead_ins: list[tuple[tuple[int, str], str]] = []  # Each with the indentation and marker of its line.
    columns: list[str] = []
    end, speaker, level = 0, "", (-1, "")
    for span in sentences:
        gap, end = text[end : span.start].replace("\r", "\n"), span.end
        content, marker = span.content(text), text[span.start : span.start + span.marker]
        opens_line = "\n" in gap or span is sentences[0]
        if content.startswith("|") and opens_line:
            is_header = bool(_RULE_BELOW.match(text, span.end)) and not columns
            columns = cells(content) if is_header else columns
            yield Entry(span, _row(columns, cells(content)), FRAME if is_header else PROSE)
            continue
        columns, own, kind = [], without_markup(content), PROSE
        if opens_line:
            if marker.startswith("#") or (not marker and _BOLD_LINE.fullmatch(content)):
                kind = HEADING
            elif marker or _FENCE.fullmatch(content):
                kind = ITEM if marker else FRAME
            level = (len(gap.rpartition("\n")[2]), _style(marker)) if kind == ITEM else (-1, "")
            while lead_ins and (kind != ITEM or level == lead_ins[-1][0] or level[0] < lead_ins[-1][0][0]):
                lead_ins.pop()
            speaker = ""
        yield Entry(span, own, kind, tuple(words for _, words in lead_ins) if kind == ITEM else (), speaker)
        if opens_line and kind == PROSE and (label := LABEL.match(own)):
            speaker = label[0].strip()
        if (kind == HEADING or own.endswith(":")) and len(own) <= _LONGEST_LEAD_IN:
            lead_ins = [*lead_ins[-2:], (level, own.rstrip(":") + ":")]


def _style(marker: str) -> str:
    return re.sub(r"[a-z]+", "a", re.sub(r"\d+", "1", marker.strip()))


def _row(columns: Sequence[str], values: Sequence[str]) -> str:
    if not any(character.isalnum() for value in values for character in value):
        return ""
    named = zip_longest(columns, values, fillvalue="")
    return ", ".join(f"{column}: {value}" if column else value for column, value in named if value) + "."

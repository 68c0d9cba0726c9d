"""A passage as items of evidence, each with the words that it needs from elsewhere in the passage."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from docjax.text.fields import Field, fields, unescaped
from docjax.text.markdown import without_markup
from docjax.text.outline import outline
from docjax.text.sentences import split_by_layout
from docjax.text.spans import Span
from docjax.text.words import plain

_LITERALS = {"true": "yes", "false": "no", "null": "unknown", "none": "unknown", "nan": "unknown"}
_WORD_BREAK = re.compile(r"_|(?<=[a-z]{2})(?=[A-Z][a-z]{2})")
_ESCAPED_BREAK = re.compile(r"\\[\\nrt]")


class Item(NamedTuple):
    span: Span
    text: str
    context: str = ""  # Goes in front: a speaker, a list's lead-in, or a value's keys.
    clean: Callable[[str], str] = plain  # Makes the text of a window, if the whole is too long.


def plain_items(passage: str, sentences: Sequence[Span]) -> Iterator[Item]:
    return (Item(span, plain(span.content(passage))) for span in sentences)


def items(passage: str, given: Sequence[Span] | None) -> Iterator[Item]:
    if given is None and (values := fields(passage)):
        return (item for field in values for item in _of_field(passage, field))
    entries = outline(passage, split_by_layout(passage) if given is None else given)
    return (
        Item(each.span, each.text, " ".join(each.lead_ins[-1:]) or each.speaker, without_markup) for each in entries
    )


def _of_field(passage: str, field: Field) -> Iterator[Item]:
    path = " ".join(_WORD_BREAK.sub(" ", key) for key in field.keys[-2:])
    context = plain(", ".join(filter(None, (field.record, path))))
    context, content = context and context + ":", field.value.of(passage)
    sentences = split_by_layout(_ESCAPED_BREAK.sub(_same_length_blank, content)) if field.quoted else []
    if len(sentences) <= 1:
        value = _string(content) if field.quoted else _LITERALS.get(content.lower(), content)
        yield Item(field.span, f"{value.rstrip('.') or 'unknown'}.", context, _string)
        return
    short = plain(_WORD_BREAK.sub(" ", "".join(field.keys[-1:])))
    for sentence in sentences:
        span = Span(field.value.start + sentence.start, field.value.start + sentence.end)
        yield Item(span, _string(span.of(passage)), context if field.record else short and short + ":", _string)


def _same_length_blank(escape: re.Match[str]) -> str:
    return {"\\\\": "\\\\", "\\n": " \n"}.get(escape[0], "  ")


def _string(content: str) -> str:
    return plain(unescaped(content))

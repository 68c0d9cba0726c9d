"""Sentences with exact offsets, by NLTK's Punkt with our own parameters, so that nothing is downloaded.

Every character that is not blank lies in exactly one sentence.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from docjax.text import english
from docjax.text.blocks import blocks
from docjax.text.spans import INVISIBLE, Span, trimmed

_FULL_WIDTH_STOP = re.compile(r"[。！？]+[”’」』）】》]*")
_WORD_AND_STOP = re.compile(r"""(?:[A-Za-z]+-|["(])?([A-Za-z]{2,})\.(?: +["(]?\w|")""")
_INITIALS = re.compile(r"[a-z](?:\.[a-z])+")
_SEMICOLON = re.compile(";")
_ODD_SPACE = re.compile(rf"[^\S ]|[{INVISIBLE}]")
# Punkt knows only straight quotes. Each replacement keeps the length, and so the offsets.
_STRAIGHT_QUOTES = str.maketrans("“”‘’", "\"\"''")
# A stop inside bold or italics: Punkt would cut before the closing stars.
_STOP_IN_EMPHASIS = re.compile(r"(?<=[.!?])[*_]{1,3}(?= |$)")


def split_by_layout(text: str) -> list[Span]:
    """Aware of paragraphs, hard wraps, markdown and Chinese stops."""
    sentences = []
    for block in blocks(text):
        if text[block.start] == "|":  # A table's row.
            sentences.append(block)
            continue
        first, *rest = _cut(text, block, _FULL_WIDTH_STOP)
        sentences += [first._replace(marker=block.marker), *rest]
    return sentences


def split_as_paper(text: str) -> list[Span]:
    """Punkt, then a cut at every semicolon."""
    return list(_cut(text, Span(0, len(text)), _SEMICOLON))


SPLITTERS: dict[str, Callable[[str], list[Span]]] = {"layout": split_by_layout, "paper": split_as_paper}


def _cut(text: str, block: Span, stop: re.Pattern[str]) -> Iterator[Span]:
    content = _ODD_SPACE.sub(" ", block.content(text))
    if not content.isascii():
        content = content.translate(_STRAIGHT_QUOTES)
    content = _STOP_IN_EMPHASIS.sub(lambda match: ")" * len(match[0]), content)
    ends = {len(content), *(end for _, end in _punkt().span_tokenize(content))}
    ends.update(match.end() for match in stop.finditer(block.content(text)))
    cuts = [block.start, *(block.start + block.marker + end for end in sorted(ends))]
    return filter(None, (trimmed(text, start, end) for start, end in pairwise(cuts)))


class _Abbreviations(set[str]):
    def __contains__(self, word: object) -> bool:
        """Initials such as "J.K." are too many to list."""
        return super().__contains__(word) or bool(_INITIALS.fullmatch(str(word)))


@cache
def _punkt() -> Any:
    from nltk.tokenize import punkt  # Slow to import.

    class Language(punkt.PunktLanguageVars):
        def period_context_re(self) -> re.Pattern[str]:
            """The pattern takes linear time, so it can do without the slow guard that NLTK may put around it."""
            return possible_end

    class Tokenizer(punkt.PunktSentenceTokenizer):
        def text_contains_sentbreak(self, text: str) -> bool:
            """Punkt always ends a sentence after an ordinary word, and is slow to find that out."""
            word = _WORD_AND_STOP.match(text)
            return bool(word and word[1].lower() not in shortened) or super().text_contains_sentbreak(text)

    possible_end = re.compile(punkt.PunktLanguageVars().period_context_re().pattern, re.VERBOSE)
    shortened, parameters = english.ABBREVIATIONS | english.NUMBERING, punkt.PunktParameters()
    parameters.abbrev_types = _Abbreviations(english.ABBREVIATIONS)
    parameters.collocations = {(word, "##number##") for word in english.NUMBERING}
    # After an initial, "A." is far more often another initial than the start of a sentence.
    parameters.sent_starters = set(english.SENTENCE_STARTERS) - {"a"}
    for word in parameters.sent_starters:
        parameters.add_ortho_context(word, punkt._ORTHO_MID_LC)
    return Tokenizer(parameters, lang_vars=Language())

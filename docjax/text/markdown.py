"""Markdown within a line: what it says, without how it looks or what it cites."""

import re

from docjax.text.words import plain

_MARKED = re.compile(r"[*_`\[【(]")
_NUMBERS = r"\d{1,3}(?:\s?(?:[,&–-]|,? and)\s?\d{1,3}){0,9}"
_SOURCE = r"(?:passage|source|document|doc|context|ref|reference|chunk)s?"
_LINK = r"!?\[([^\[\]]{0,200})\]\((?:[^()\s]|\([^()\s]*\)){0,500}\)"
_CITATION = re.compile(
    rf"""\s?(?:
        \({_LINK}(?:[,;]\s?{_LINK}){{0,9}}\)
      | \[\[?(?:\^\w{{1,20}}|{_SOURCE}:?\s?{_NUMBERS}|{_NUMBERS}|source|link)\]?\](?:\([^()\s]{{0,500}}\))?
      | [(\[](?:(?:see|from|per)\s)?{_SOURCE}:?\s?{_NUMBERS}(?:(?:,|\sand)\s{_SOURCE}\s?{_NUMBERS}){{0,9}}[)\]]
      | [(\[]source:\s[^()\[\]]{{1,80}}[)\]]
      | \(\w{{2,30}}\set\sal\.,?\s\d{{4}}\)
      | 【[^【】]{{0,20}}†[^【】]{{0,80}}】
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CODE = re.compile(r"`([^`]{1,200})`")
_LINKED = re.compile(_LINK)
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2})(?=[^\s*_])([^*]{0,300}?[^\s*_])\1(?![\w*])")
_CELL_END = re.compile(r"(?<!\\)\|")


def without_markup(text: str) -> str:
    if _MARKED.search(text):
        pieces = _CODE.split(text)  # Code stays as it is: `items[2]` cites nothing.
        pieces[::2] = (_EMPHASIS.sub(r"\2", _LINKED.sub(r"\1", _CITATION.sub("", piece))) for piece in pieces[::2])
        text = "".join(pieces)
    return plain(text)


def cells(row: str) -> list[str]:
    """Of a table's row."""
    return [without_markup(cell) for cell in _CELL_END.split(row.strip().strip("|"))]

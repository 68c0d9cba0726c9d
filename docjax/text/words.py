"""Text as a model or a retriever should see it."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from docjax.text.english import NOT_ENGLISH, STOP_WORDS
from docjax.text.spans import INVISIBLE

_INVISIBLE = re.compile(f"[{INVISIBLE}\u00ad]")
_BOLD = re.compile(r"(?<![\w*])\*\*(?=[^\s*])|(?<=[^\s*])\*\*(?![\w*])")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Chinese characters count as a word each.
_WORD = re.compile(rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|[^\W\d_{_UNSPACED}]+")
_ASCII_WORD = re.compile(r"[A-Za-z]+|[0-9]+(?:[.,][0-9]+)*")  # The same where it applies, and faster.
_NOT_LATIN = r"[^\W\d\x00-\u036f\u1e00-\u1eff]"
_FOREIGN = re.compile(rf"(?![\u0370-\u03ff](?!{_NOT_LATIN})){_NOT_LATIN}+")


def plain(text: str) -> str:
    """With single spaces, composed accents, and no invisible characters or bold marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    if "**" in text:
        text = _BOLD.sub("", text)
    return " ".join(text.split())


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def count_words(text: str) -> int:
    return len(_words(text))


def foreign_words(text: str) -> list[str]:
    """Runs of letters that are not Latin. A lone Greek letter counts as a symbol."""
    return [] if text.isascii() else _FOREIGN.findall(unicodedata.normalize("NFKC", text))


def in_other_language(text: str) -> bool:
    """Whether its small words show that Latin letters are not spelling English. A name or two do not."""
    words = set((text[:1].lower() + text[1:]).split())
    return len(words & NOT_ENGLISH) >= 3 + len(words & STOP_WORDS - {"a", "in"})


def stems(text: str) -> list[str]:
    """Of the words that carry meaning, in lower case."""
    return [_stem(word) for word in _words(text.lower()) if word not in STOP_WORDS]


def _words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    return word.replace(",", "") if word[0].isdigit() else _stemmer()(word[:40])


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer  # Slow to import.

    return PorterStemmer().stem

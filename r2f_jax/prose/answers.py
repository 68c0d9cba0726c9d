"""A bare answer and its question, as one statement."""

import re

from docjax.text.words import count_words
from r2f_jax.prose.grammar import AUXILIARIES, DETERMINERS, has_verb, is_name

_YES = re.compile(r"(?:yes|yeah|yep|true|correct|right|sure|certainly|of course|absolutely)", re.IGNORECASE)
_NO = re.compile(r"(?:no|nope|false|incorrect|never|(?:certainly|of course|absolutely) not)", re.IGNORECASE)
_ECHO = re.compile(r",? (?:it|he|she|they|you|we|there) \w+(?:n't| not)?$", re.IGNORECASE)  # "No, it is not"
_INTRODUCED = re.compile(r"the (?:correct )?answer is:? ", re.IGNORECASE)
_BARE_WORDS = 4
_FRAGMENT_WORDS = 10
_QUESTION_CHARACTERS = 300  # Of a longer prompt, the end is taken for the question.


def is_bare(answer: str) -> bool:
    words = count_words(answer := _INTRODUCED.sub("", answer))
    return words <= _BARE_WORDS or (words <= _FRAGMENT_WORDS and not has_verb(answer))


def with_question(answer: str, question: str) -> str:
    answer, question = _INTRODUCED.sub("", answer), question[-_QUESTION_CHARACTERS:]
    word, words = _ECHO.sub("", answer.strip(" .!")), question.rstrip(" ?").split()
    if len(words) > 2 and words[0].lower() in AUXILIARIES and (_YES.fullmatch(word) or _NO.fullmatch(word)):
        return _asserted(words, denied=bool(_NO.fullmatch(word)))
    return f"{question.rstrip(' ?')}? {answer}"


def _asserted(question: list[str], *, denied: bool) -> str:
    """Moves the opening verb behind the subject's first noun, which is near enough for a reader."""
    verb, *words = question
    end = 2 if words[0].lower() in DETERMINERS else 1
    while end < len(words) - 1 and is_name(words[end]) and is_name(words[end - 1]):
        end += 1
    sentence = " ".join([*words[:end], verb.lower(), *["not"] * denied, *words[end:]])
    return f"{sentence[0].upper()}{sentence[1:]}."

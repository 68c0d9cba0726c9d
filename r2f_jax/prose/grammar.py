"""As much English grammar as word lists give."""

import re

from docjax.text.english import STOP_WORDS, word_set

AUXILIARIES = word_set(
    "is are was were am has have had do does did will would can could may might must shall should cannot"
)
COPULAS = word_set("is are was were")
DETERMINERS = word_set("the a an this that these those his her its their our my your")
PREPOSITIONS = word_set(
    "in on at to from for with by of into over after before during near about as since until across through"
)
_VERBS = word_set(
    """
    said told won lost took gave made went came got left met sold bought paid built fell rose grew ran led held
    began became found wrote saw sent spent stole broke beat struck kept brought drove flew knew sank quit shut
    says goes dies wins loses fails falls rises quits resigns closes opens collapses admits denies sues buys sells
    takes gives makes gets pays becomes grows doubles explodes retires lives kills cures
    """
)
_NOT_VERBS = word_set("speed seed hundred indeed united advanced detailed related limited")
WORD = re.compile(r"[^\W_]+(?:['’.,-][^\W_]+)*")


def is_verb(word: str) -> bool:
    """Whether it is surely a finite verb. Most in the present tense go unrecognised."""
    word = word.lower()
    past = len(word) > 4 and word.endswith("ed") and word not in _NOT_VERBS
    return past or word in AUXILIARIES or word in _VERBS or word.endswith(("n't", "n’t"))


def has_verb(text: str) -> bool:
    words = WORD.findall(text)
    return any(map(is_verb, words[1:] if words and words[0].endswith("ed") else words))  # "Recommended steps"


def is_name(word: str) -> bool:
    return word[0].isupper() and word.lower() not in STOP_WORDS

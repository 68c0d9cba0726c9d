"""Gives a claim that starts with a pronoun the subject of the sentence that it follows."""

import re

from docjax.text.english import word_set
from r2f_jax.prose.grammar import COPULAS, DETERMINERS, PREPOSITIONS, WORD, is_name, is_verb

_PRONOUN = re.compile(
    r"(?!It (?:is|was) (?:\w+ ){1,2}(?:that|to|whether)\b|It (?:seems|appears|takes|rained|snowed)\b)"
    r"(?:(?P<subject>He|She|It|They)|His|Her|Its|Their) "
)
_PLACING = word_set("in at to from near")
_PEOPLE = word_set("wife husband mother father son daughter sister brother friend partner boss man woman")
_LONGEST_SUBJECT = 6
_LONGEST_CONTEXT = 14  # In words. A longer sentence would take the claim's share of the evidence.


def refers_back(text: str) -> bool:
    return bool(_PRONOUN.match(text))


def with_antecedent(text: str, previous: str) -> str:
    """Where the pronoun could mean more than one thing, both sentences are judged together."""
    pronoun = _PRONOUN.match(text)
    assert pronoun
    if subject := _only_candidate(previous, pronoun[0].strip().lower()):
        return f"{subject}{'' if pronoun['subject'] else chr(39) + 's'} {text[pronoun.end() :]}"
    return f"{previous} {text}" if len(previous.split()) <= _LONGEST_CONTEXT else text


def _only_candidate(sentence: str, pronoun: str) -> str:
    found = list(WORD.finditer(sentence))
    words = [match[0] for match in found]
    verb = next((place for place in range(1, min(len(words), _LONGEST_SUBJECT + 1)) if _acts(words, place)), 0)
    if not verb or not (is_name(words[0]) or words[0] in ("The", "A", "An")):
        return ""
    subject, rest = sentence[: found[verb].start()].strip(), words[verb + 1 :]
    if re.search(r"[,:;(\"]", subject):
        return ""
    if pronoun in ("he", "she", "his", "her"):
        pairs = zip(words[verb:], rest, strict=False)
        others = any(
            word in _PEOPLE or (is_name(word) and before not in _PLACING and not is_name(before))
            for before, word in pairs
        )
        alone = all(map(is_name, words[:verb])) and not others
    else:
        plural = words[verb] in ("are", "were", "have") or " and " in subject or subject.endswith("s")
        no_object = not rest or rest[0] in PREPOSITIONS or rest[0][0].isdigit()
        alone = (words[verb] in COPULAS or no_object) and plural == pronoun.startswith("the")
    return re.sub(r"^An? ", "The ", subject) if alone else ""


def _acts(words: list[str], place: int) -> bool:
    word, following = words[place], "".join(words[place + 1 : place + 2])
    if not word.islower() or words[place - 1].lower() in DETERMINERS:
        return False
    after_name = place == sum(map(is_name, words[:place]))
    return is_verb(word) or (word.endswith("s") and (after_name or following in DETERMINERS))

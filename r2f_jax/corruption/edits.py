"""Small edits that make a supported claim unsupported. Each gives None where it does not apply."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from docjax.text.english import STOP_WORDS
from r2f_jax.prose.grammar import PREPOSITIONS, WORD, is_name


class Material(NamedTuple):
    premise: str
    strangers: Sequence[str]  # Claims about other documents.
    random: Random


Edit = Callable[[str, Material], str | None]

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,2}|^[A-Z][a-z]{2,}(?: [A-Z][a-z]+){1,2}")
_NUMBER = re.compile(r"(?<![\w.,:-])\d+(?:,\d{3})*(?:\.\d+)?(?![\d:])")
_DETAIL = re.compile(
    r" (?:(?:in|on|at|since|by|from|with) (?:[A-Z]\w+(?: [A-Z\d]\w*){0,2}|\d{4})"
    r"|(?:because|after|despite|due to|while|before|and (?:was|has|is|will))(?: [\w'-]+){2,8}(?=[.,]))"
)
_ASIDES = (
    """
    for the first time, last year, on Tuesday, in March, for three weeks, at the age of 34, after a long delay,
    to save money, for the second time, at short notice, according to police, despite protests, in secret, overnight,
    by accident, for personal reasons, within two days, in the capital, ahead of schedule, under pressure
    """.replace("\n   ", "")
    .strip()
    .split(", ")
)
# Any word of a group says something else than the others.
_RIVALS = """
    Monday/Tuesday/Wednesday/Thursday/Friday/Saturday/Sunday
    January/February/March/April/June/July/August/September/October/November/December
    two/three/four/five/six/seven/eight/nine/ten first/second/third/fourth/last million/billion/thousand
    minutes/hours/days/weeks/months/years hour/day/week/month/year north/south/east/west morning/evening
    red/blue/green/black/white mother/sister/daughter/wife father/brother/son/husband man/woman men/women boy/girl
    before/after more/less most/least higher/lower high/low increase/decrease increased/decreased rose/fell rise/fall
    increases/reduces increasing/reducing won/lost win/lose victory/defeat bought/sold buy/sell opened/closed
    open/closed accepted/rejected accept/reject approved/blocked admitted/denied confirmed/denied agreed/refused
    supports/opposes support/oppose praised/criticized positive/negative good/bad better/worse best/worst large/small
    largest/smallest larger/smaller long/short early/late earlier/later old/young new/old hot/cold safe/dangerous
    legal/illegal able/unable likely/unlikely possible/impossible available/unavailable with/without inside/outside
    above/below over/under joined/left arrived/departed killed/injured arrested/released guilty/innocent dead/alive
    public/private success/failure successful/unsuccessful successfully/unsuccessfully started/stopped began/ended
    allowed/banned allow/prevent include/exclude including/excluding strong/weak major/minor former/current
    happy/unhappy profit/loss always/never easy/difficult same/different many/few enabled/disabled improved/worsened
    improve/worsen gained/lost hired/fired sent/received against/for up/down
    """
_GROUPS = [group.split("/") for group in _RIVALS.split()]
_OTHERS = {word: [each for each in group if each != word] for group in _GROUPS for word in group}
_PRONOUNS = {"he": ["she", "they"], "she": ["he", "they"], "his": ["her", "their"], "her": ["his"], "him": ["her"]}
_SURER = {
    **{word: ["will", "must"] for word in ("may", "might", "could")},
    **{word: ["all"] for word in ("some", "several", "most")},
    **{word: ["definitely"] for word in ("allegedly", "reportedly", "possibly", "potentially")},
    **{word: ["convicted"] for word in ("accused", "suspected")},
    "can": ["must"],
    "sometimes": ["always"],
    "often": ["always"],
}


def number(claim: str, material: Material) -> str | None:
    if not (found := list(_NUMBER.finditer(claim))):
        return None
    random, old = material.random, material.random.choice(found)
    options = [each for each in _NUMBER.findall(material.premise) if abs(len(each) - len(old[0])) <= 1]
    if not options or random.random() < 0.5:
        digit = random.choice([place for place, character in enumerate(old[0]) if character.isdigit()][-3:])
        options = [old[0][:digit] + each + old[0][digit + 1 :] for each in "123456789"]
    return _replace(claim, old, [each for each in options if each not in claim], random)


def entity(claim: str, material: Material) -> str | None:
    """A name, for another that follows the same sort of word, from the premise or from elsewhere."""
    if not (found := names(claim)):
        return None
    random, old = material.random, material.random.choice(found)
    text = material.premise if random.random() < 0.75 else " ".join(random.choices(material.strangers, k=8))
    options = [
        each[0]
        for each in names(text)
        if _sort(each) == _sort(old) and not any(word in claim for word in each[0].split()) and not _beside(each, old)
    ]
    return _replace(claim, old, options, random)


def roles(claim: str, material: Material) -> str | None:
    found = names(claim)
    pairs = [(one, other) for one, other in pairwise(found) if one[0] != other[0]]
    pairs = [
        (one, other)
        for one, other in pairs
        if not re.search(r",|\b(?:and|or|is|was)\b", claim[one.end() : other.start()])
    ]
    if not pairs:
        return None
    one, other = material.random.choice(pairs)
    return claim[: one.start()] + other[0] + claim[one.end() : other.start()] + one[0] + claim[other.end() :]


def negation(claim: str, material: Material) -> str | None:
    if denial := re.search(r"(?: not| never|(?<!wo)(?<!ca)n't)(?= (?!only))", claim):
        return claim[: denial.start()] + claim[denial.end() :]
    verbs = list(
        re.finditer(r"\b(?:is|are|was|were|will|would|should|must|(?:has|have|had)(?= been| \w+ed))(?= )", claim)
    )
    verb = material.random.choice(verbs) if verbs else None
    return verb and _replace(claim, verb, [f"{verb[0]} not"], material.random)


def noun(claim: str, material: Material) -> str | None:
    """A word, for another of the premise that follows the same word."""
    found = list(
        re.finditer(r"(?:(?<=\ba )|(?<=\bthe )|(?<=\bto )|(?<=\bof )|(?<=\bhis )|(?<=\bher ))[a-z]{4,}\b", claim)
    )
    if not (found := [each for each in found if each[0] in material.premise and each[0] not in STOP_WORDS]):
        return None
    old = material.random.choice(found[len(found) // 3 :])
    options = re.findall(rf"\b{claim[: old.start()].split()[-1][-3:].strip('(')} ([a-z]{{4,}})\b", material.premise)
    return _replace(
        claim, old, [each for each in options if each[:4] not in claim and each not in STOP_WORDS], material.random
    )


def detail(claim: str, material: Material) -> str | None:
    """Adds what the premise does not say."""
    random = material.random
    phrases = [phrase for other in random.choices(material.strangers, k=6) for phrase in _DETAIL.findall(other)]
    if random.random() < 0.4:  # As likely in any story.
        phrases = [f" in {random.randrange(1990, 2022)}", *(f" {each}" for each in random.sample(_ASIDES, 4))]
    if not (phrases := [phrase for phrase in phrases if phrase.split()[-1] not in material.premise]):
        return None
    place = random.choice([len(claim.rstrip(". ")), *(each.start() for each in re.finditer(r"(?<=[a-z]), ", claim))])
    return claim[:place] + random.choice(phrases) + claim[place:]


def _from_table(table: dict[str, list[str]]) -> Edit:
    def edit(claim: str, material: Material) -> str | None:
        if not (found := [word for word in WORD.finditer(claim) if word[0] in table and word[0] != "for"]):
            return None
        old = material.random.choice(found)
        return _replace(claim, old, [each for each in table[old[0]] if f" {each} " not in claim], material.random)

    return edit


rival, pronoun, hedge = _from_table(_OTHERS), _from_table(_PRONOUNS), _from_table(_SURER)
EDITS: dict[Edit, float] = {
    number: 3, entity: 3, roles: 2, negation: 1, noun: 2, detail: 2.5, rival: 3, pronoun: 1.5, hedge: 1.5
}  # fmt: skip


def corrupt(claim: str, material: Material) -> str | None:
    """By one of the edits that apply, chosen by their weights."""
    for edit in sorted(EDITS, key=lambda edit: material.random.expovariate(EDITS[edit])):
        if (edited := edit(claim, material)) and edited.rstrip(".") not in material.premise:
            return edited
    return None


def names(text: str) -> list[re.Match[str]]:
    return [each for each in _NAME.finditer(text) if is_name(first := each[0].split()[0]) and first not in _OTHERS]


def _sort(name: re.Match[str]) -> tuple[bool, bool]:
    before = "".join(name.string[max(name.start() - 12, 0) : name.start()].split()[-1:])
    return before in PREPOSITIONS - {"by", "with"}, before == "the"


def _beside(name: re.Match[str], old: re.Match[str]) -> bool:
    """Then the two may be one thing's names."""
    return old[0].split()[-1] in name.string[max(name.start() - 20, 0) : name.end() + 20]


def _replace(claim: str, old: re.Match[str], options: Sequence[str], random: Random) -> str | None:
    return claim[: old.start()] + random.choice(options) + claim[old.end() :] if options else None

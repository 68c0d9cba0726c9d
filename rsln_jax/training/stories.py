"""A few generated English sentences on an event, of which one settles it by known words."""

import tomllib
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from docjax.files import read_text
from docjax.text.english import STOP_WORDS

CUE = "*"  # On both sides of the words that decide.
_SHARES = {"CT+": 0.27, "CT-": 0.29, "PS+": 0.22, "PS-": 0.12, "Uu": 0.1}
_OPPOSITES = {"CT+": "CT-", "CT-": "CT+", "PS+": "PS-", "PS-": "PS+", "Uu": "Uu"}
_OWN_EVENT, _RUMOUR_FIRST, _INSIDE, _NEGATED, _BESIDE_ANOTHER = 0.4, 0.3, 0.65, 0.12, 0.35


class Story(NamedTuple):
    event: str
    sentences: list[str]
    label: str


@cache
def _wordings() -> dict[str, Any]:
    return tomllib.loads(read_text(Path(__file__).with_name("wordings.toml")))


def story(event: str, other_event: str, random: Random) -> Story:
    """About `event`, or about an invented deed. It may also tell of `other_event`, or of another deed."""
    (label,), wordings = random.choices(list(_SHARES), list(_SHARES.values())), _wordings()
    told, other = ({"event": _as_clause(each)} for each in (event, other_event))
    tense, negated = "around", False
    if random.random() > _OWN_EVENT or not other_event:
        tense, negated = random.choice(["past", "future"]), random.random() < _NEGATED
        who, (deed, other_deed) = random.choice(wordings["subjects"]), random.sample(wordings["deeds"], 2)
        asked, told, other = (_parts(who, each, tense, random) for each in (deed, deed, other_deed))
        told["what"] += random.choice(wordings["circumstances"])
        event = _capitalised(asked["negated" if negated else "event"])

    sentences = [] if label == "Uu" else _telling(told, label, tense, random)
    if label == "Uu" or random.random() < _BESIDE_ANOTHER:
        aside = [each.replace(CUE, "") for each in _telling(other, random.choice(list(wordings[tense])), tense, random)]
        sentences = aside + sentences if random.random() < 0.5 else sentences + aside
    if random.random() < 0.4:
        sentences.insert(random.randrange(len(sentences)), random.choice(wordings["idle"]))
    return Story(event, sentences, _OPPOSITES[label] if negated else label)


def _telling(parts: dict[str, str], label: str, tense: str, random: Random) -> list[str]:
    def sentence(kind: str, label: str) -> str:
        return _capitalised(random.choice(_wordings()[kind][label]).format_map(parts))

    kind = tense if random.random() < _INSIDE else "around"
    if random.random() > _RUMOUR_FIRST:
        return [sentence(kind, label)]
    rumour, outcome = sentence("around", "PS+"), sentence(kind if random.random() < 0.3 else "outcome", label)
    return [rumour if label == "PS+" else rumour.replace(CUE, ""), outcome]


def _parts(who: str, deed: list[str], tense: str, random: Random) -> dict[str, str]:
    do, did, what = random.choice(deed).split(maxsplit=2)
    done, undone = (did, f"did not {do}") if tense == "past" else (f"will {do}", f"will not {do}")
    clauses = {"event": f"{who} {done} {what}", "negated": f"{who} {undone} {what}"}
    return {"who": who, "do": do, "did": did, "what": what, **clauses}


def _as_clause(event: str) -> str:
    first, space, rest = event.replace(CUE, "").strip(" .").partition(" ")
    return (first.lower() if first.lower() in STOP_WORDS else first) + space + rest


def _capitalised(text: str) -> str:
    start = 1 + text.startswith(CUE)
    return text[:start].upper() + text[start:]

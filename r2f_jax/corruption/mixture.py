"""Mixes the kinds of training row, in shares of the real claims that are at hand."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from docjax.errors import InputError
from docjax.files import replacing, require_other
from docjax.text.fields import fields
from docjax.text.sentences import split_by_layout
from docjax.text.words import count_words, plain, stems
from r2f_jax.corruption import edits
from r2f_jax.corruption.scenes import scene
from r2f_jax.prose.grammar import is_name, is_verb
from r2f_jax.prose.pronouns import refers_back
from r2f_jax.prose.statements import statements
from r2f_jax.results import ENTAILMENT, NOT_ENTAILMENT
from r2f_jax.rows import Row, read_rows

# Each is a share of the supported real claims that are kept.
_CORRUPTED, _WITHOUT_EVIDENCE, _EXTRACTED, _COMPOUND, _SCENES = 0.5, 0.3, 0.2, 0.16, 0.13
_ASIDE = re.compile(r", (?:who|which|aged|an?|the|\d\d)\b[^,]*,(?= )| \([^()]*\)")


class Pair(NamedTuple):
    premise: str
    claim: str
    entailed: bool
    kind: str
    question: str = ""


Corrupted = Callable[[Pair], Iterator[Pair]]


def corrupt(data: Sequence[str | Path], output: str | Path, *, most: int = 2200, seed: int = 0) -> None:
    """Writes training rows. Each file gives all its unsupported claims, and at `most` so many supported ones."""
    require_other(Path(output), map(Path, data))
    random, real = Random(seed), list[Pair]()
    for file in data:
        pairs = list(dict.fromkeys(pair for row in read_rows(Path(file), labelled=True) for pair in _claims(row)))
        random.shuffle(pairs)
        real += [pair for pair in pairs if not pair.entailed] + [pair for pair in pairs if pair.entailed][:most]
    if not any(pair.entailed for pair in real):
        raise InputError("no row is labelled entailment, so there is nothing to corrupt")
    with replacing(Path(output)) as stream:
        for pair in [*real, *_generated(real, random)]:
            print(json.dumps(_row(pair)), file=stream)


def _claims(row: Row) -> Iterator[Pair]:
    document, gold = row.document, row.gold
    assert gold
    spans = document.hypothesis_spans or split_by_layout(document.hypothesis)
    labels = gold.label_sentences(spans) or [gold.label] * len(spans) * (gold.label == ENTAILMENT or len(spans) == 1)
    for place, (statement, label) in enumerate(zip(statements(document, spans), labels, strict=False)):
        # A claim that draws on an unsupported one has no label of its own.
        borrowed = statement.start is not None and NOT_ENTAILMENT in labels[max(place - 2, 0) : place]
        if statement.text and not (borrowed and label == ENTAILMENT):
            yield Pair("\n\n".join(document.passages), statement.text, label == ENTAILMENT, "real")


def _generated(real: list[Pair], random: Random) -> Iterator[Pair]:
    def some(share: float, pairs: list[Pair]) -> Iterable[Pair]:
        return random.sample(pairs, min(round(share * len(true)), len(pairs)))

    def corrupted(pair: Pair) -> Iterator[Pair]:
        if claim := edits.corrupt(pair.claim, edits.Material(pair.premise, strangers, random)):
            yield Pair(pair.premise, claim, False, "corrupted")

    whole = [pair for pair in real if not pair.claim.endswith(":")]  # An edit to a lead-in makes nothing false.
    true = [pair for pair in whole if pair.entailed]
    prose = [pair for pair in true if not fields(pair.premise)]
    strangers = [pair.claim for pair in prose or true]
    for pair in some(_CORRUPTED, prose + [pair for pair in true if fields(pair.premise)][::2]):
        yield from corrupted(pair)
    for pair in some(_WITHOUT_EVIDENCE, prose):
        yield from _without_evidence(pair)
    for pair in some(_EXTRACTED, prose):
        yield from _extracted(pair.premise, corrupted, random)
    by_premise = defaultdict[str, list[Pair]](list)
    for pair in whole:
        by_premise[pair.premise] += [pair] * (":" not in pair.claim)
    for pair in some(_COMPOUND, [pair for pair in prose if pair in by_premise[pair.premise][1:]]):
        yield from _compound(pair, by_premise[pair.premise], corrupted, random)
    for _ in range(round(_SCENES * len(true))):
        premise, right, wrong_claim, question = scene(random)
        yield from (Pair(premise, claim, claim == right, "scene", question) for claim in (right, wrong_claim))


def _extracted(premise: str, corrupted: Corrupted, random: Random) -> Iterator[Pair]:
    """A sentence copied from the premise, and a like one that is wrong."""
    sentences = [each for each in _sentences(premise) if 8 <= count_words(each) <= 40 and each[-1] == "."]
    if len(sentences := [each for each in sentences if not refers_back(each) and '"' not in each]) < 2:
        return
    (one, other), chance = random.sample(sentences, 2), random.random()
    copied, more = Pair(premise, _shortened(one, random), True, "extracted"), _shortened(other, random)
    wrong: Iterable[Pair]
    if chance < 0.6 and (spliced := _spliced(one, other)):
        wrong = [Pair(premise, spliced, False, "spliced")]
    elif chance > 0.9:
        wrong = [Pair(premise, _joined(copied.claim, " because", more), False, "false cause")]
        copied = copied._replace(claim=_joined(copied.claim, ", and", more))
    elif chance > 0.7:  # Two facts, of which the source may have only one.
        copied, missing = copied._replace(claim=_joined(copied.claim, ", and", more)), random.choice([one, other])
        rest = [each for each in _sentences(premise) if each != missing]
        wrong = [Pair("\n\n".join(rest), copied.claim, False, "without evidence")]
    else:
        wrong = corrupted(copied)
    case = str.capitalize if random.random() < 0.25 else str  # Summarisers that copy also lose the case.
    yield from (each._replace(claim=case(each.claim)) for each in (copied, *wrong))


def _compound(pair: Pair, siblings: list[Pair], corrupted: Corrupted, random: Random) -> Iterator[Pair]:
    """Two claims on one premise as one long sentence: both supported, and then with one that is not."""
    others = [each for each in siblings if each != pair and count_words(each.claim + pair.claim) < 55]
    if not (true := [each for each in others if each.entailed]):
        return
    right = random.choice(true)
    false = [each for each in others if not each.entailed] or list(_without_evidence(right)) or list(corrupted(right))
    link, order = random.choice([", and", ";", " and"]), random.choice([1, -1])
    for half in right, *random.sample(false, min(len(false), 1)):
        first, second = [pair.claim, half.claim][::order]
        yield Pair(half.premise, _joined(first, link, second), half.entailed, "compound")


def _joined(first: str, link: str, second: str) -> str:
    opening = second if is_name(second.split()[0]) else second[0].lower() + second[1:]
    return f"{first.rstrip(' .')}{link} {opening}"


def _sentences(text: str) -> list[str]:
    return [plain(span.content(text)) for span in split_by_layout(text)]


def _without_evidence(pair: Pair) -> Iterator[Pair]:
    """Removes every sentence that has one of the claim's names or numbers, so that the rest supports only a part."""
    sentences = _sentences(pair.premise)
    for word in [*re.findall(r"\b\d{2,}\b", pair.claim), *(name[0].split()[-1] for name in edits.names(pair.claim))]:
        rest = [sentence for sentence in sentences if word not in sentence]
        shared = set(stems(pair.claim)) & set(stems(" ".join(rest)))
        if 1 <= len(sentences) - len(rest) <= 2 and len(shared) > 2:
            yield Pair("\n\n".join(rest), pair.claim, False, "without evidence")
            return


def _shortened(sentence: str, random: Random) -> str:
    shorter = _ASIDE.sub("", sentence, count=1)
    cuts = [each.start() for each in re.finditer(r", | (?:after|and|but|when|as|while) ", shorter) if each.start() > 50]
    return (
        shorter[: random.choice(cuts)] + "."
        if cuts and shorter == sentence
        else shorter[:-1] + " ." * (shorter == sentence)
    )


def _spliced(one: str, other: str) -> str | None:
    """One sentence's subject with the other's predicate."""

    def halves(sentence: str) -> tuple[list[str], list[str]]:
        words = sentence.split()
        verb = next((place for place, word in enumerate(words[:10]) if place and is_verb(word)), 0)
        return words[:verb], words[verb:]

    (subject, _), (former, predicate) = halves(one), halves(other)
    own = set(stems(" ".join(subject)))
    return " ".join(subject + predicate) if own and former and own.isdisjoint(stems(other)) else None


def _row(pair: Pair) -> dict[str, Any]:
    label = ENTAILMENT if pair.entailed else NOT_ENTAILMENT
    row = {"premise": pair.premise, "hypothesis_sentences": [pair.claim], "label": label, "kind": pair.kind}
    return row | ({"question": pair.question} if pair.question else {})

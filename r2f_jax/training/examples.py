"""Labelled documents as integers, by the planner that prediction uses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import r2f_jax
from docjax.encoders.batching import TokenSequence
from docjax.encoders.tokenizer import Tokenizer
from docjax.records import Record
from docjax.training.prepared import Encode, Prepared, code_of, prepare
from docjax.training.sources import Source
from r2f_jax.claims import Look, Reading
from r2f_jax.planning import make_planner
from r2f_jax.recipe import Recipe
from r2f_jax.results import ENTAILMENT
from r2f_jax.retrieval import needs_device
from r2f_jax.rows import parse_row

UNLABELLED = -1


class Example(NamedTuple):
    reading: Reading
    entailed: bool
    sentences: np.ndarray  # For each sequence, the number of its sentence.
    sentence_labels: np.ndarray  # For each sequence: 1, 0 or UNLABELLED.


def prepare_examples(
    source: Source, recipe: Recipe, tokenizer: Tokenizer, match_substrings: bool, cache: str
) -> Prepared:
    modules = (
        "baselines.py",
        "claims.py",
        "planning.py",
        "premises.py",
        "prose",
        "rows.py",
        "retrieval",
        "training/examples.py",
    )
    code = code_of(*(Path(r2f_jax.__file__).parent / module for module in modules))
    shaping = [
        repr((replace(recipe, threshold=1, kernel_width=1, sure=0, scale=1, shift=0), match_substrings)),
        tokenizer.to_json(),
        code,
    ]
    make_encode = partial(_encoder, recipe, tokenizer, match_substrings)
    return prepare(source, make_encode, shaping, cache, parallel=not needs_device(recipe.retriever))


def decode(lists: Sequence[np.ndarray]) -> Example:
    (entailed, ceiling), roles, sentences, labels, second_starts, *ids = lists
    sequences = [TokenSequence(tuple(own.tolist()), int(start)) for own, start in zip(ids, second_starts, strict=True)]
    further = [partial(_stored_look, sequence) for sequence in sequences[len(roles) :]]
    reading = Reading(sequences[: len(roles)], roles.tolist(), float(ceiling), further)
    return Example(reading, bool(entailed), sentences, labels)


def with_second_looks(example: Example, share: float, seed: Sequence[int]) -> Example:
    """With about `share` of its claims given the wider evidence, so that the reader learns both."""
    reading, random = example.reading, np.random.default_rng(seed)
    sequences = list(reading.sequences)
    for place, further in enumerate(reading.further):
        if random.random() < share and (look := further()):
            sequences[place] = look.sequence
    return example._replace(reading=reading._replace(sequences=sequences))


def _stored_look(sequence: TokenSequence) -> Look | None:
    return Look(sequence) if sequence.ids else None


def _encoder(recipe: Recipe, tokenizer: Tokenizer, match_substrings: bool) -> Encode:
    planner = make_planner(recipe, tokenizer, match_substrings=match_substrings)

    def encode(record: Record) -> list[Sequence[int]]:
        row = parse_row(record, labelled=True)
        assert row.gold
        claims = planner.plan(row.document)
        first, roles, ceiling, further = Reading.of(claims)
        sequences = [*first, *(look.sequence if (look := each()) else TokenSequence((), 0) for each in further)]
        sentences = [number for number, claim in enumerate(claims) for _ in claim.sequences]
        labels = row.gold.label_sentences([claim.span for claim in claims])
        return [
            [row.gold.label == ENTAILMENT, int(ceiling)],
            roles,
            sentences,
            [labels[number] == ENTAILMENT if labels else UNLABELLED for number in sentences],
            [sequence.second_start for sequence in sequences],
            *(sequence.ids for sequence in sequences),
        ]

    return encode

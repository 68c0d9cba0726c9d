"""The model that a run starts from, and its data as integers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rsln_jax
from docjax.devices import Compute
from docjax.encoders.hub import locate
from docjax.encoders.pretrained import Pretrained, loading, with_dropout
from docjax.encoders.tokenizer import Tokenizer
from docjax.parameters import initialise
from docjax.records import Record
from docjax.training.prepared import Encode, Prepared, code_of, prepare
from docjax.training.sources import Source
from rsln_jax.architecture import BERT, Architecture
from rsln_jax.batching import Example
from rsln_jax.corpora import parse_row, read_corpus
from rsln_jax.network import initial_parameters
from rsln_jax.planning import plan
from rsln_jax.results import LABELS
from rsln_jax.storage import Model
from rsln_jax.training.settings import Settings
from rsln_jax.vocabulary import word_vectors


class Start(NamedTuple):
    model: Model
    sources: dict[str, Source]
    splits: dict[str, Prepared]


def start(settings: Settings) -> Start:
    sources = settings.data.sources(read_corpus)
    model = _over_encoder(settings) if settings.model.has_encoder else _rsln(settings, sources["train"])
    own, sizes = Path(rsln_jax.__file__).parent, model.architecture
    code = code_of(*(own / name for name in ("corpora.py", "dlef.py", "planning.py", "topic.py", "training/start.py")))
    shaping = [
        str((sizes.joined, sizes.has_encoder and sizes.variant, sizes.row_tokens, sizes.window_tokens)),
        model.tokenizer.to_json(),
        code,
    ]
    make_encode = partial(_encoder, model.tokenizer, sizes)
    splits = {name: prepare(source, make_encode, shaping, settings.data.cache) for name, source in sources.items()}
    return Start(model, sources, splits)


def decode(lists: Sequence[np.ndarray]) -> tuple[Example, int]:
    """An example and its label's number."""
    (label, topic), event, *rows = (array.tolist() for array in lists)
    return Example(event, rows, topic), label


def _encoder(tokenizer: Tokenizer, sizes: Architecture) -> Encode:
    def encode(record: Record) -> list[Sequence[int]]:
        row = parse_row(record, labelled=True)
        with record.naming_errors():
            example = plan(row.case, tokenizer, sizes).example
        return [[LABELS.index(str(row.label)), example.topic], example.event, *example.rows]

    return encode


def _rsln(settings: Settings, source: Source) -> Model:
    def texts() -> Iterator[str]:
        for record in source.records():
            case = parse_row(record, labelled=True).case
            yield from (case.event, case.document)

    tokenizer, table = word_vectors(settings.model, texts, settings.seed)
    model = Model(settings.model, {"table": list(table.shape)}, tokenizer, {})
    placeholders = model.outline(Compute())[1]
    del placeholders["input/words"]
    # Drawn apart from the policies, so that a seed gives RSLN and its CNet the same start.
    policies = {name: placeholders.pop(name) for name in list(placeholders) if name.startswith("policies/")}
    fresh = initial_parameters(placeholders, settings.seed) | initial_parameters(policies, settings.seed + 1)
    return replace(model, parameters={"input/words": table, **fresh})


def _over_encoder(settings: Settings) -> Model:
    sizes, folder = settings.model, locate(settings.model.name)
    with loading(sizes.name):
        pretrained = Pretrained.open(folder)
        sizes = replace(sizes, window_tokens=min(sizes.window_tokens, pretrained.config.max_length))
        model = Model(sizes, with_dropout(pretrained.settings, sizes.dropout), pretrained.tokenizer, {})
        placeholders = model.outline(Compute())[1]
        encoder = pretrained.read_encoder(placeholders)
    rest = {name: shape for name, shape in placeholders.items() if name not in encoder}
    return replace(
        model, parameters=encoder | (initialise if sizes.variant == BERT else initial_parameters)(rest, settings.seed)
    )

"""From an event and a document to rows of tokens, keeping each token's place in the text."""

from typing import NamedTuple

import numpy as np

from docjax.encoders.tokenizer import Tokenizer
from docjax.errors import InputError, require_within
from docjax.text.sentences import split_by_layout
from docjax.text.spans import Span
from rsln_jax.architecture import BERT, PRETRAINED, Architecture
from rsln_jax.batching import Example
from rsln_jax.corpora import Case
from rsln_jax.topic import first_on_topic

# Attention over sentences grows with the square of their number.
MOST_DOCUMENT_TOKENS, MOST_ROWS, MOST_EVENT_TOKENS = 100_000, 4096, 128


class Plan(NamedTuple):
    example: Example
    sentences: list[Span]
    places: np.ndarray  # [tokens, 3]: each token's sentence, start and end, in the order of the rows.


def plan(case: Case, tokenizer: Tokenizer, architecture: Architecture) -> Plan:
    event = tokenizer.ids(case.event)
    sentences = split_by_layout(case.document) if case.spans is None else list(case.spans)
    runs, places = list[list[int]](), list[tuple[int, int, int]]()
    for number, sentence in enumerate(sentences):
        ids, offsets = tokenizer.with_offsets(text := sentence.of(case.document))
        runs.append(ids)
        # SentencePiece counts the space in front of a word as part of it.
        words = ((start + (end - start > 1 and text[start].isspace()), end) for start, end in offsets)
        places += [(number, sentence.start + start, sentence.start + end) for start, end in words]
        require_within("the document", len(places), MOST_DOCUMENT_TOKENS, "tokens")
    beside_text = architecture.window_tokens // 2 if architecture.has_encoder else MOST_EVENT_TOKENS
    require_within("the event", len(event), min(beside_text, MOST_EVENT_TOKENS), "tokens")
    if not (event and places):
        raise InputError("the event or the document has no token that this model's tokenizer keeps")

    length, topic = architecture.row_tokens, case.topic
    if architecture.joined or architecture.variant == BERT:
        runs, topic = [[id_ for run in runs for id_ in run]], 0
    elif architecture.variant == PRETRAINED:
        topic = first_on_topic(case.event, [sentence.of(case.document) for sentence in sentences])
    pieces = [_even_pieces(run, length) for run in runs]
    rows = [row for own in pieces for row in own]
    require_within("the document", len(rows), MOST_ROWS, "sentences")
    topic_row = min(sum(map(len, pieces[:topic])), len(rows) - 1)
    return Plan(Example(event, rows, topic_row), sentences, np.array(places))


def _even_pieces(ids: list[int], length: int) -> list[list[int]]:
    count = -(-len(ids) // length)
    return [ids[len(ids) * piece // count : len(ids) * (piece + 1) // count] for piece in range(count)]

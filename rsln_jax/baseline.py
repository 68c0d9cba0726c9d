"""BERT-B (section 6.3.4): a pretrained encoder on the event and as much of the document as fits."""

from itertools import chain, islice

from docjax.encoders.batching import TokenSequence
from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.batching import Example


def concatenated(example: Example, tokenizer: Tokenizer, max_length: int) -> tuple[TokenSequence, int]:
    """The sequence, and how many of the document's tokens it holds."""
    room = max_length - tokenizer.pair_overhead
    event = example.event[: room // 2]
    document = list(islice(chain.from_iterable(example.rows), room - len(event)))
    return tokenizer.pair(event, document), len(document)

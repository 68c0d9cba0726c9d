"""Retrievers rank a premise's sentences as evidence for a claim (section 2.2 of the paper)."""

from docjax.errors import InputError
from r2f_jax.retrieval.coverage import Coverage
from r2f_jax.retrieval.index import Retriever
from r2f_jax.retrieval.paper import Bm25, Chance, Rouge1

_LEXICAL: dict[str, Retriever] = {"coverage": Coverage, "rouge1": Rouge1, "bm25": Bm25, "random": Chance}
_DENSE_POOLING = {"dense": None, "dense-cls": "cls", "dense-mean": "mean"}
NAMES = f"{', '.join(_LEXICAL)}, or dense[-cls|-mean][:MODEL]"


def needs_device(name: str) -> bool:
    return name.partition(":")[0] in _DENSE_POOLING


def load_retriever(name: str, precision: str = "auto") -> Retriever:
    if name in _LEXICAL:
        return _LEXICAL[name]
    if not needs_device(str(name)):
        raise InputError(f"retriever is {name!r}; expected {NAMES}")
    from r2f_jax.retrieval.dense import DEFAULT_ENCODER, SentenceEncoder  # Imports JAX.

    kind, _, model = name.partition(":")
    return SentenceEncoder(model or DEFAULT_ENCODER, _DENSE_POOLING[kind], precision).index

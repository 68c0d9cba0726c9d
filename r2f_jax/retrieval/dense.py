"""Retrieval by the cosine of sentence vectors, as the paper does with SimCSE."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from docjax.devices import Compute
from docjax.encoders.hub import locate
from docjax.encoders.model import Encoder
from docjax.encoders.pretrained import Pretrained, loading
from docjax.encoders.runner import Runner
from docjax.errors import InputError
from docjax.files import read_json_object
from r2f_jax.retrieval.index import best

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class SentenceEncoder:
    def __init__(self, model: str, pooling: str | None = None, precision: str = "auto") -> None:
        folder, compute = locate(model), Compute.for_hardware(precision)
        with loading(model):
            pretrained = Pretrained.open(folder)
            encoder = Encoder(pretrained.config, compute, pooling or _published_pooling(folder))
            self._runner = Runner(pretrained.fill(encoder, compute))
        self._tokenizer = pretrained.tokenizer
        self._room = pretrained.config.max_length - self._tokenizer.pair_overhead

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors."""
        tokenizer = self._tokenizer
        vectors = self._runner([tokenizer.single(tokenizer.ids(text)[: self._room]) for text in texts])
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)

    def index(self, sentences: Sequence[str]) -> "Vectors":
        return Vectors(self, sentences)


class Vectors:
    def __init__(self, encoder: SentenceEncoder, sentences: Sequence[str]) -> None:
        self._encoder, self._vectors = encoder, encoder.embed(sentences)

    def rank(self, claims: Sequence[str], k: int) -> list[list[int]]:
        return [best(self._vectors @ claim, k) for claim in self._encoder.embed(claims)]


def _published_pooling(folder: Path) -> str:
    """A sentence-transformers model states its pooling. SimCSE states none, and uses [CLS]."""
    file = folder / "1_Pooling" / "config.json"
    if not file.exists():
        return "cls"
    settings = read_json_object(file)
    modes = [key.removeprefix("pooling_mode_") for key, on in settings.items() if "pooling_mode_" in key and on]
    mode = "+".join(modes) or str(settings.get("pooling_mode"))
    pooling = {"cls_token": "cls", "mean_tokens": "mean"}.get(mode, mode)
    if pooling not in ("cls", "mean"):
        raise InputError(f"it pools by {mode}; name it as dense-cls:MODEL or dense-mean:MODEL instead")
    return pooling

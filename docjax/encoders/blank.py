"""Checkpoints with random weights, for trying the machinery with no network."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import models, pre_tokenizers, processors, trainers

from docjax.devices import Compute
from docjax.encoders.config import EncoderConfig
from docjax.encoders.hub import WEIGHTS
from docjax.encoders.model import Classifier
from docjax.encoders.tokenizer import Tokenizer
from docjax.encoders.weights import write_weights
from docjax.files import new_folder
from docjax.parameters import initialise, split


def _shape(kind: str, vocabulary: int, layers: int, width: int, heads: int, positions: int) -> dict[str, Any]:
    return {
        "model_type": kind,
        "vocab_size": vocabulary,
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": 4 * width,
        "num_attention_heads": heads,
        "max_position_embeddings": positions,
    }


SHAPES = {
    "tiny": _shape("roberta", 512, 2, 32, 2, 258),
    "roberta-base": _shape("roberta", 50265, 12, 768, 12, 514),
    "roberta-large": _shape("roberta", 50265, 24, 1024, 16, 514),
    "deberta-v3-base": {
        **_shape("deberta-v2", 128100, 12, 768, 12, 512),
        "relative_attention": True,
        "position_buckets": 256,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
        "position_biased_input": False,
    },
}


def write_blank_model(
    folder: Path,
    settings: dict[str, Any],
    labels: Sequence[str],
    texts: Iterable[str] = (),
    deviation: float = 0.02,
) -> Path:
    """Its tokenizer learns the words of `texts`, and spells any other text in bytes."""
    config = EncoderConfig.from_hub(settings)
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=config.vocabulary,
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)

    texts_by_name = Tokenizer(tokenizer).files(config.max_length)
    texts_by_name["config.json"] = json.dumps({**settings, "id2label": dict(enumerate(labels))}, indent=2)
    _, placeholders = split(Classifier(config, Compute(), len(labels)))
    with new_folder(folder, texts_by_name) as partial:
        write_weights(partial / WEIGHTS, initialise(placeholders, 0, deviation), config.family)
    return folder

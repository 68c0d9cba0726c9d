"""An encoder's architecture, read from a checkpoint's config.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docjax.errors import InputError

_FAMILIES = {"bert": "bert", "roberta": "roberta", "xlm-roberta": "roberta", "deberta-v2": "deberta"}


@dataclass(frozen=True)
class RelativePositions:
    """DeBERTa's disentangled attention (He et al., 2021)."""

    buckets: int  # 0 gives every distance its own row.
    max_distance: int
    content_to_position: bool
    position_to_content: bool
    shared_projections: bool
    normalised: bool

    @property
    def span(self) -> int:
        return self.buckets or self.max_distance


@dataclass(frozen=True)
class EncoderConfig:
    family: str
    vocabulary: int
    width: int
    layers: int
    heads: int
    feed_forward: int
    activation: str
    epsilon: float
    positions: int
    first_position: int  # RoBERTa counts positions from after its padding id.
    absolute_positions: bool
    token_types: int
    dropout: float
    attention_dropout: float
    head_activation: str
    relative: RelativePositions | None = None
    convolution_size: int = 0
    convolution_activation: str = "tanh"

    @property
    def max_length(self) -> int:
        return self.positions - self.first_position

    @classmethod
    def from_hub(cls, settings: Mapping[str, Any]) -> "EncoderConfig":
        """Keys that are left out take the defaults of the transformers library."""
        kind = settings.get("model_type")
        if kind not in _FAMILIES:
            raise InputError(f"its model_type is {kind!r}; choose a model of type {', '.join(_FAMILIES)}")
        try:
            _refuse_unsupported(settings)
            return cls._of_family(_FAMILIES[kind], settings)
        except KeyError as error:
            raise InputError(f"its config.json has no {error}") from None

    @classmethod
    def _of_family(cls, family: str, settings: Mapping[str, Any]) -> "EncoderConfig":
        deberta = family == "deberta"
        return cls(
            family=family,
            vocabulary=settings["vocab_size"],
            width=settings["hidden_size"],
            layers=settings["num_hidden_layers"],
            heads=settings["num_attention_heads"],
            feed_forward=settings["intermediate_size"],
            activation=settings.get("hidden_act", "gelu"),
            epsilon=settings.get("layer_norm_eps", 1e-7 if deberta else 1e-12),
            positions=settings["max_position_embeddings"],
            first_position=settings.get("pad_token_id", 1) + 1 if family == "roberta" else 0,
            absolute_positions=not deberta or settings.get("position_biased_input", True),
            token_types=settings.get("type_vocab_size", 0 if deberta else 2),
            dropout=settings.get("hidden_dropout_prob", 0.1),
            attention_dropout=settings.get("attention_probs_dropout_prob", 0.1),
            head_activation=settings.get("pooler_hidden_act", "gelu") if deberta else "tanh",
            relative=_relative_positions(settings) if deberta else None,
            convolution_size=settings.get("conv_kernel_size", 0),
            convolution_activation=settings.get("conv_act", "tanh"),
        )


def _relative_positions(settings: Mapping[str, Any]) -> RelativePositions | None:
    if not settings.get("relative_attention"):
        return None
    terms = settings.get("pos_att_type") or ()  # A list, or a string such as "p2c|c2p".
    distance = settings.get("max_relative_positions", -1)
    return RelativePositions(
        buckets=max(settings.get("position_buckets", 0), 0),
        max_distance=distance if distance > 0 else settings["max_position_embeddings"],
        content_to_position="c2p" in terms,
        position_to_content="p2c" in terms,
        shared_projections=settings.get("share_att_key", False),
        normalised="layer_norm" in settings.get("norm_rel_ebd", "none"),
    )


def _refuse_unsupported(settings: Mapping[str, Any]) -> None:
    supported = {
        "position_embedding_type": "absolute",
        "is_decoder": False,
        "conv_groups": 1,
        "embedding_size": settings["hidden_size"],
        "attention_head_size": settings["hidden_size"] // settings["num_attention_heads"],
    }
    for key, value in supported.items():
        if settings.get(key) not in (None, value):
            raise InputError(f"its {key} is {settings[key]!r}, and only {value!r} is supported")

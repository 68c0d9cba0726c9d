"""Which model is meant: RSLN, one of its variants (section 6.3.6), or an ablation (table 6)."""

from dataclasses import dataclass

from docjax.errors import InputError
from docjax.training.settings import require_at_least, require_one_of

SENTENCES, TOKENS, SPAN = "sentences", "tokens", "span"
BERT, PRETRAINED = "bert", "pretrained"
# What each variant selects, in order.
_SELECTIONS = {
    "st2tk": (SENTENCES, TOKENS),
    "tk2st": (TOKENS, SENTENCES),
    "cpnet": (SENTENCES, TOKENS),
    "linear": (TOKENS,),
    "tk2sp": (TOKENS, SPAN),
    "sp2tk": (SPAN, TOKENS),
    "cnet": (),
    BERT: (),
    PRETRAINED: (SENTENCES, TOKENS),
}
VARIANTS = tuple(_SELECTIONS)
ABLATIONS = ("gate", "isenc", "evenc", "tcenc", "fsenc", "idenc", "spnet", "tpnet")
LEARNED = "learned"


@dataclass(frozen=True)
class Architecture:
    variant: str = "st2tk"
    without: str = ""  # Ablations, separated by commas.
    # Word vectors: a hub model or folder, a GloVe text file, or `learned`. Or the encoder, if there is one.
    name: str = "sentence-transformers/all-MiniLM-L6-v2"
    train_embeddings: bool = False
    width: int = 300
    heads: int = 6
    feed_forward: int = 600
    document_layers: int = 2
    policy_layers: int = 2
    dropout: float = 0.1
    lead: float = 0.0  # Sentence n starts with weight n ** -lead in the document: news says the most at its top.
    sentence_tokens: int = 64  # A longer sentence is read in even pieces.
    joined_tokens: int = 512  # Likewise, for the variants that join all sentences into one sequence.
    most_kept: float = 1.0  # In prediction, the largest share of a document's sentences that is kept.
    # For `pretrained` and `bert`:
    window_tokens: int = 512  # What the encoder reads at once, the event included.
    frozen_layers: int = 0
    lora_rank: int = 0  # 0 trains the weights themselves.

    def __post_init__(self) -> None:
        require_one_of("model.variant", self.variant, VARIANTS)
        for part in self.removed:
            require_one_of("model.without", part, ABLATIONS)
        require_at_least(self, "model", width=2, heads=1, feed_forward=1, sentence_tokens=4, joined_tokens=16)
        if self.width % self.heads or self.width % 2 or self.dropout >= 1:
            raise InputError("config.model.width must be even and a multiple of model.heads, and model.dropout below 1")
        if self.variant == PRETRAINED and self.window_tokens < 2 * self.sentence_tokens + 8:
            raise InputError("config.model.window_tokens must hold two sentences of model.sentence_tokens, and 8 more")

    @property
    def has_encoder(self) -> bool:
        return self.variant in (BERT, PRETRAINED)

    @property
    def removed(self) -> frozenset[str]:
        return frozenset(self.without.lower().replace(",", " ").split())

    @property
    def selections(self) -> tuple[str, ...]:
        owners = {SENTENCES: "spnet", SPAN: "spnet", TOKENS: "tpnet"}
        return tuple(unit for unit in _SELECTIONS[self.variant] if owners[unit] not in self.removed)

    @property
    def joined(self) -> bool:
        return self.variant in ("linear", "tk2sp", "sp2tk")

    @property
    def rows_a_lane(self) -> int:
        """Two, where two usual sentences fit in the length of one row."""
        return 1 if self.joined or self.has_encoder or self.sentence_tokens < 48 else 2

    @property
    def row_tokens(self) -> int:
        return self.joined_tokens if self.joined else self.sentence_tokens

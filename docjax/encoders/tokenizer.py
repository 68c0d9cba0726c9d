"""Text to token ids, and pieces of text to the sequence that a checkpoint expects."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import tokenizers

from docjax.encoders.batching import TokenSequence
from docjax.encoders.hub import TOKENIZER_FILES
from docjax.errors import InputError
from docjax.files import read_text
from docjax.text.words import foreign_words

Ids = tuple[int, ...]
_FOREIGN_SHARE = 0.1


class Tokenizer:
    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        self._backend = backend
        specials = {id_: token.content for id_, token in backend.get_added_tokens_decoder().items() if token.special}
        self._unknown = {id_ for id_, text in specials.items() if text.strip("<>[]").lower() == "unk"}
        # A SentencePiece vocabulary holds "[SEP]" as an ordinary piece too, which the switch above misses.
        self._spellings = {
            id_: (*self._raw(text[:1]).ids, *self._raw(text[1:]).ids)
            for id_, text in specials.items()
            if id_ not in self._unknown
        }

        sample = backend.encode("a", "a")
        first, second = (sample.sequence_ids.index(part) for part in (0, 1))
        size = sample.sequence_ids.count(0)
        self._open, self._between = tuple(sample.ids[:first]), tuple(sample.ids[first + size : second])
        self._close = tuple(sample.ids[second + sample.sequence_ids.count(1) :])
        self._typed = sample.type_ids[second] == 1
        if not self._open:
            raise InputError("its tokenizer adds no [CLS] token")

    @classmethod
    def from_folder(cls, folder: Path) -> "Tokenizer":
        if not any((folder / name).exists() for name in TOKENIZER_FILES):
            raise InputError("it has no tokenizer.json; copy the tokenizer's files into the folder")
        if (folder / "tokenizer.json").exists():
            return cls.from_json(read_text(folder / "tokenizer.json"))
        from transformers import AutoTokenizer  # Slow to import, so only older checkpoints pay for it.

        try:
            return cls(AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer)
        except (ImportError, OSError, ValueError) as error:
            raise InputError(f"its tokenizer cannot be converted: {error}") from None

    @classmethod
    def from_json(cls, text: str) -> "Tokenizer":
        try:
            return cls(tokenizers.Tokenizer.from_str(text))
        except Exception as error:  # tokenizers raises plain Exception.
            raise InputError(f"its tokenizer cannot be read: {error}") from None

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[tokenizers.Tokenizer]]:
        # Pickling the backend alone forgets that special tokens stay text.
        return Tokenizer, (self._backend,)

    def to_json(self) -> str:
        return self._backend.to_str()

    def files(self, max_length: int) -> dict[str, str]:
        """What makes transformers tokenise exactly as this does."""
        roles = {"cls_token": self._open[0], "sep_token": self._close[-1]}
        settings: dict[str, Any] = {role: self._backend.id_to_token(id_) for role, id_ in roles.items()}
        for token in self._backend.get_added_tokens_decoder().values():
            if (role := token.content.strip("<>[]").lower()) in ("pad", "unk", "mask"):
                settings[f"{role}_token"] = token.content
        settings["tokenizer_class"], settings["model_max_length"] = "PreTrainedTokenizerFast", max_length
        settings["model_input_names"] = ["input_ids", *["token_type_ids"] * self._typed, "attention_mask"]
        return {"tokenizer.json": self.to_json(), "tokenizer_config.json": json.dumps(settings, indent=2)}

    @property
    def pair_overhead(self) -> int:
        return len(self._open) + len(self._between) + len(self._close)

    @cached_property
    def multilingual(self) -> bool:
        """Whether it was made for scripts beyond Latin. An English vocabulary has some of their letters too."""
        sample = range(0, self._backend.get_vocab_size(), 16)
        pieces = self._backend.decode_batch([[id_] for id_ in sample])
        return sum(bool(foreign_words(piece)) for piece in pieces) > _FOREIGN_SHARE * len(sample)

    def ids(self, text: str) -> Ids:
        """Without special tokens, even where the text spells one."""
        ids = self._backend.encode_batch_fast([text], add_special_tokens=False)[0].ids
        if self._spellings.keys().isdisjoint(ids):
            return tuple(ids)
        return tuple(piece for id_ in ids for piece in self._spellings.get(id_, (id_,)))

    def text(self, ids: Sequence[int]) -> str:
        return self._backend.decode(list(ids))

    def with_offsets(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        encoding = self._raw(text)
        return encoding.ids, encoding.offsets

    def unknown_text(self, text: str, ids: Ids) -> list[str]:
        """The parts of `text`, whose tokens are `ids`, that the vocabulary cannot spell."""
        if self._unknown.isdisjoint(ids):
            return []
        tokens = zip(*self.with_offsets(text), strict=True)
        return [text[start:end] for id_, (start, end) in tokens if id_ in self._unknown]

    def single(self, ids: Sequence[int]) -> TokenSequence:
        sequence = (*self._open, *ids, *self._close)
        return TokenSequence(sequence, len(sequence))

    def pair(self, first: Sequence[int], second: Sequence[int]) -> TokenSequence:
        front = (*self._open, *first, *self._between)
        sequence = (*front, *second, *self._close)
        return TokenSequence(sequence, len(front) if self._typed else len(sequence))

    def pair_starts(self, first: int) -> tuple[int, int]:
        """Where each text of a pair begins, if the first has so many tokens."""
        return len(self._open), len(self._open) + first + len(self._between)

    def _raw(self, text: str) -> tokenizers.Encoding:
        return self._backend.encode(text, add_special_tokens=False)

"""Where word vectors come from: a hub model's table, a GloVe text file, or nothing but the training text."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors

from docjax.devices import Compute
from docjax.encoders.hub import locate
from docjax.encoders.model import Encoder
from docjax.encoders.pretrained import Pretrained, loading
from docjax.encoders.tokenizer import Tokenizer
from docjax.errors import InputError
from docjax.files import decode
from docjax.parameters import split
from rsln_jax.architecture import LEARNED, Architecture

_SPECIALS = ["[UNK]", "[CLS]", "[SEP]"]
_MOST_LEARNED_WORDS = 30_000


def word_vectors(sizes: Architecture, texts: Callable[[], Iterable[str]], seed: int) -> tuple[Tokenizer, np.ndarray]:
    """The table has zero mean and unit variance, whatever its source."""
    if sizes.name == LEARNED:
        words = _commonest_words(texts())
        tokenizer = _word_tokenizer(words, cased=False)
        table = np.random.default_rng(seed).standard_normal((len(_SPECIALS) + len(words), sizes.width), np.float32)
    elif (file := Path(sizes.name).expanduser()).is_file() or file.suffix in (".txt", ".vec"):
        tokenizer, table = _read_glove(file)
    else:
        tokenizer, table = _hub_table(sizes.name)
    table = table.astype(np.float32) - table.mean(0, np.float32)
    return tokenizer, table / max(table.std(), np.float32(1e-9))


def _hub_table(name: str) -> tuple[Tokenizer, np.ndarray]:
    folder = locate(name)
    with loading(name):
        pretrained = Pretrained.open(folder)
        return pretrained.tokenizer, pretrained.read(split(Encoder(pretrained.config, Compute()))[1])[
            "embeddings/words"
        ]


def _read_glove(file: Path) -> tuple[Tokenizer, np.ndarray]:
    vectors, width = dict[str, np.ndarray](), 0
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            fields = decode(line, f"{file}, line {number}").rstrip().split(" ")
            if fields == [""] or (number == 1 and len(fields) == 2 and all(map(str.isdigit, fields))):
                continue  # A blank line, or word2vec's line of sizes.
            width = width or len(fields) - 1
            try:
                vector = np.array(fields[1:][-width:], np.float32)  # Some words hold spaces.
            except ValueError:
                vector = np.empty(0, np.float32)
            if not 0 < len(vector) == width or not np.isfinite(vector).all():
                raise InputError(f"{file}, line {number}: expected a word and {width or 'some'} numbers, with spaces")
            if (word := " ".join(fields[:-width])) and word not in _SPECIALS:
                vectors.setdefault(word, vector)
    if not vectors:
        raise InputError(f"{file}: no word vectors")
    table = np.stack(list(vectors.values()))
    cased = sum(word != word.lower() for word in vectors) > 0.05 * len(vectors)
    return _word_tokenizer(vectors, cased=cased), np.concatenate([[table.mean(0)] * len(_SPECIALS), table])


def _commonest_words(texts: Iterable[str]) -> list[str]:
    """With Chinese characters as words."""
    normalise, cut = normalizers.BertNormalizer(strip_accents=False), pre_tokenizers.BertPreTokenizer()
    counts = Counter(word for text in texts for word, _ in cut.pre_tokenize_str(normalise.normalize_str(text)))
    return [word for word, _ in counts.most_common(_MOST_LEARNED_WORDS)]


def _word_tokenizer(words: Iterable[str], *, cased: bool) -> Tokenizer:
    """Spells text in the fewest known words, which also segments Chinese."""
    backend = tokenizers.Tokenizer(models.Unigram([(word, -1.0) for word in (*_SPECIALS, *words)], unk_id=0))
    backend.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=False, strip_accents=False, lowercase=not cased
    )
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return Tokenizer(backend)

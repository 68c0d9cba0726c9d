"""The encoders against outputs that PyTorch recorded (see data/make_references.py)."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docjax.devices import Compute
from docjax.encoders.batching import Buckets, TokenSequence, pad
from docjax.encoders.config import EncoderConfig
from docjax.encoders.layers import product
from docjax.encoders.model import Classifier, Encoder
from docjax.encoders.pretrained import for_prediction
from docjax.encoders.runner import Runner
from docjax.encoders.weights import read_weights
from docjax.parameters import split

REFERENCES = Path(__file__).parent / "data" / "references"
VARIANTS = sorted(folder.name for folder in REFERENCES.iterdir())
EXACT = Compute()


@pytest.fixture(autouse=True)
def strict_types():
    """Only here: optax does not run under strict promotion."""
    with jax.numpy_dtype_promotion("strict"):
        yield


def load(variant, compute=EXACT, pooling=None):
    config = EncoderConfig.from_hub(json.loads((REFERENCES / variant / "config.json").read_text()))
    skeleton, placeholders = split(Encoder(config, compute, pooling) if pooling else Classifier(config, compute, 3))
    weights = read_weights([REFERENCES / variant / "model.safetensors"], placeholders, config.family)
    return skeleton.bind(jax.device_put(for_prediction(weights, compute)))


def recorded(variant):
    cases = json.loads((REFERENCES / variant / "outputs.json").read_text())
    sequences = [TokenSequence(tuple(case["ids"]), case["second_start"]) for case in cases]
    return sequences, {key: [case[key] for case in cases] for key in cases[0]}


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_stage_matches_pytorch(variant):
    (sequences, expected), model, mean = recorded(variant), load(variant), load(variant, pooling="mean")

    @jax.jit
    def stages(tokens):
        vectors = model.encoder(tokens)
        return {
            "embedded_last_token": model.encoder.embeddings(tokens)[0][np.arange(3), tokens.lengths - 1],
            "cls": vectors,
            "mean": mean(tokens),
            "logits": model.head(vectors),
        }

    for name, values in stages(pad(sequences, 3, 48)).items():
        np.testing.assert_allclose(values, expected[name], atol=3e-5, err_msg=name)


@pytest.mark.parametrize("variant", ["bert", "deberta-v2"])
def test_the_runner_matches_pytorch_and_keeps_the_order(variant):
    (sequences, expected), model = recorded(variant), load(variant, Compute(head_by_head=True))
    order = [2, 0, 2, 1, 0]
    logits = Runner(model.encoder, model.head)([sequences[index] for index in order])[:, :3]
    np.testing.assert_allclose(logits, np.array(expected["logits"])[order], atol=3e-5)


def test_company_hardly_moves_a_bfloat16_output():
    model = load("deberta-v3", Compute("bfloat16", head_by_head=True))
    runner, random = Runner(model.encoder, model.head), np.random.default_rng(0)
    sequences = [TokenSequence(tuple(random.integers(3, 40, size)), size) for size in random.integers(18, 48, 90)]
    alone = np.concatenate([runner([sequence]) for sequence in sequences])
    np.testing.assert_allclose(runner(sequences), alone, atol=1e-3)


def test_a_sequence_past_the_last_position_is_an_error():
    with pytest.raises(ValueError, match="received 49 tokens, and this encoder reads at most 48"):
        load("roberta").encoder(pad([], 1, 49))


def test_the_product_has_the_gradient_of_an_einsum():
    left, right = (
        jax.random.normal(jax.random.key(0), (2, 3, 4)),
        jax.random.normal(jax.random.key(1), (5, 4)),
    )
    ours = jax.grad(lambda *pair: (product("bqd,rd->bqr", *pair, "float32") ** 2).sum(), (0, 1))(left, right)
    plain = jax.grad(lambda *pair: (jax.numpy.einsum("bqd,rd->bqr", *pair) ** 2).sum(), (0, 1))(left, right)
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


@given(st.lists(st.integers(1, 500), max_size=80), st.sampled_from(["cpu", "tpu"]), st.sampled_from([1, 8]))
def test_batches_hold_every_sequence_once_and_whole(lengths, platform, devices):
    sequences = [TokenSequence((number,) * length, length) for number, length in enumerate(lengths, 1)]
    seen = []
    for places, batch in Buckets.for_platform(platform).batches(sequences, 500, devices):
        assert len(batch.ids) % devices == 0 and batch.ids.shape[1] <= 500
        assert [tuple(row[row > 0]) for row in batch.ids[: len(places)]] == [sequences[at].ids for at in places]
        seen += places
    assert sorted(seen) == list(range(len(lengths)))


def test_the_prediction_stages_lower_for_tpu():
    model = load("deberta-v3", Compute("bfloat16", "bfloat16"))
    runner, batch = Runner(model.encoder, model.head), pad(recorded("deberta-v3")[0], 3, 48)
    hidden, mask = runner._embed(batch)
    stages = [(runner._embed, batch), (runner._head, hidden[:, 0])]
    for stage, *arguments in stages + [(layer, hidden, mask, positions) for layer, positions in runner._layers]:
        assert jax.export.export(stage.func, platforms=["tpu"])(*stage.args, *arguments).platforms == ("tpu",)

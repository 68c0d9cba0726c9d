"""The encoders against outputs that PyTorch recorded (see data/make_references.py)."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docjax.devices import Compute
from docjax.encoders.batching import Buckets, Shape, TokenSequence, lay_out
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
BUCKETS = [Buckets.for_platform("cpu"), Buckets.for_platform("tpu"), Buckets.for_training("cpu", 0)]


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
            "embedded_last_token": model.encoder.embeddings(tokens)[
                np.cumsum([len(each.ids) for each in sequences]) - 1
            ],
            "cls": vectors,
            "mean": mean(tokens),
            "logits": model.head(vectors),
        }

    for name, values in stages(lay_out([sequences], Shape(3, 48, 144))).items():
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
        load("roberta").encoder(lay_out([[]], Shape(1, 49, 49)))


def test_the_product_has_the_gradient_of_an_einsum():
    left, right = (
        jax.random.normal(jax.random.key(0), (2, 3, 4)),
        jax.random.normal(jax.random.key(1), (5, 4)),
    )
    ours = jax.grad(lambda *pair: (product("bqd,rd->bqr", *pair, "float32") ** 2).sum(), (0, 1))(left, right)
    plain = jax.grad(lambda *pair: (jax.numpy.einsum("bqd,rd->bqr", *pair) ** 2).sum(), (0, 1))(left, right)
    for found, expected in zip(ours, plain, strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_encoders_gradient_matches_finite_differences():
    """Its gathers and DeBERTa's skew have their own backward rules."""
    encoder = load("deberta-v3").encoder
    layer, tokens = encoder.layers[0], lay_out([recorded("deberta-v3")[0]], Shape(4, 48, 150))
    hidden, real = encoder.embeddings(tokens), tokens.layout.places[:, None] >= 0
    probe, direction = jax.random.normal(jax.random.key(0), (2, *hidden.shape))

    @jax.jit
    def loss(step):
        positions = layer.attention.project_positions(encoder.relative() * (1 + step), 48)
        return jax.numpy.where(real, probe * layer(hidden + step * direction, tokens.layout, positions), 0).sum()

    assert float(jax.jit(jax.grad(loss))(0.0)) == pytest.approx(float(loss(0.002) - loss(-0.002)) / 0.004, rel=2e-3)


@given(st.lists(st.integers(1, 500), max_size=80), st.sampled_from(BUCKETS), st.sampled_from([1, 8]))
def test_batches_hold_every_sequence_once_and_whole(lengths, buckets, devices):
    sequences = [TokenSequence((number,) * length, length) for number, length in enumerate(lengths, 1)]
    seen = []
    for owners, batch in buckets.batches(sequences, 500, devices):
        assert batch.layout.slots.shape[1] <= 500
        for own, ids, slots in zip(
            *(np.split(each, devices) for each in (owners, batch.ids, batch.layout.slots)), strict=True
        ):
            assert [tuple(ids[row[row >= 0]]) for row in slots] == [sequences[at].ids if at >= 0 else () for at in own]
        seen += owners[owners >= 0].tolist()
    assert sorted(seen) == list(range(len(lengths)))


def test_the_prediction_stages_lower_for_tpu():
    model = load("deberta-v3", Compute("bfloat16", "bfloat16"))
    runner, batch = Runner(model.encoder, model.head), lay_out([recorded("deberta-v3")[0]], Shape(3, 48, 144))
    hidden, layout = runner._embed(batch), batch.layout
    stages = [(runner._embed, batch), (runner._head, hidden[:3])]
    for stage, *arguments in stages + [(layer, hidden, layout, positions) for layer, positions in runner._layers]:
        assert jax.export.export(stage.func, platforms=["tpu"])(*stage.args, *arguments).platforms == ("tpu",)

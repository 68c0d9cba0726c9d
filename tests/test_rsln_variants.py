"""Every variant and ablation trains, and lacks what it should."""

import jax
import numpy as np
import pytest

from docjax.parameters import initialise, split
from docjax.training.configs import from_config, load_config
from rsln_jax.architecture import ABLATIONS, VARIANTS, Architecture
from rsln_jax.batching import Example, pack
from rsln_jax.network import PaperNetwork
from rsln_jax.training.run import RSLNTask
from rsln_jax.training.settings import Settings
from rsln_jax.training.start import start

SMALL = {
    "model.joined_tokens": 16,
    "model.width": 8,
    "model.feed_forward": 8,
    "model.sentence_tokens": 10,
    "train.microbatch_tokens": 256,
}
PARTS = {"spnet": "policies/sentences/", "tpnet": "policies/tokens/"}


def names(**fields):
    return set(split(PaperNetwork(Architecture(**fields), (9, 300)))[1])


@pytest.mark.parametrize("part", ABLATIONS)
def test_an_ablation_removes_its_part_and_no_other(part):
    whole, left, marker = names(), names(without=part), PARTS.get(part, f"/{part}/")
    # FSEnc has one linear map for each encoder that feeds it.
    expected = {name for name in whole if marker in name or (part in ("evenc", "tcenc") and "/views/2/" in name)}
    assert expected and whole - left == expected and left < whole


def test_sentences_that_share_a_lane_get_the_states_and_gradients_that_they_get_alone():
    skeleton, placeholders = split(PaperNetwork(Architecture("cnet", width=8, heads=2, feed_forward=8), (50, 8)))
    parameters, random = initialise(placeholders, 0, 0.5), np.random.default_rng(0)
    examples = [
        Example([3, 4 + topic], [random.integers(50, size=size).tolist() for size in sizes], topic)
        for topic, sizes in enumerate([(2, 8, 3, 4, 1), (4, 4), (5, 1, 7)])
    ]

    @jax.jit
    @jax.value_and_grad
    def total(parameters, batch):
        encoded = skeleton.bind(parameters).encode(batch)
        return (encoded.tokens**3 * encoded.masks.tokens[..., None]).sum()

    (_, alone), (_, shared) = (next(pack(examples, 8, 80, 1, rows_a_lane)) for rows_a_lane in (1, 2))
    assert (shared.lanes[:, 0] >= 0).sum() == 6
    for found, expected in zip(*(jax.tree.leaves(total(parameters, each)) for each in (shared, alone)), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)


def test_variants_have_the_policies_that_the_paper_gives_them():
    def policies(variant):
        return {tuple(name.split("/")[1:3]) for name in names(variant=variant) if name.startswith("policies/")}

    assert not policies("cnet")
    assert {unit for unit, _ in policies("linear")} == {"tokens"}
    assert {unit for unit, _ in policies("sp2tk")} == {"span", "tokens"} and policies("sp2tk") == policies("tk2sp")
    assert {part for _, part in policies("st2tk") - policies("cpnet")} == {"sentences", "document"}


@pytest.mark.parametrize(
    "choice",
    [*({"model.variant": name} for name in VARIANTS), *({"model.without": name} for name in ABLATIONS)],
    ids=str,
)
def test_a_few_steps_reach_every_parameter_and_lower_the_loss(choice, tiny_model):
    encoder = (
        {"model.name": tiny_model, "model.window_tokens": 64}
        if choice.get("model.variant") in ("bert", "pretrained")
        else {}
    )
    config = load_config("rsln_tiny", {**SMALL, **choice, **encoder, "reinforce.warm_epochs": 0, "model.dropout": 0})
    settings = from_config(Settings, config)
    task, key = RSLNTask(settings, start(settings)), jax.random.key(0)
    batch, parameters, losses = next(task.microbatches({}, np.arange(4), 1, key)), task.trainable, []
    gradient = jax.jit(jax.grad(lambda own, batch: task.loss(own, {}, batch, key), has_aux=True))
    for _ in range(8):
        gradients, sums = jax.device_get(gradient(parameters, batch))
        parameters = {name: array - 0.003 * np.sign(gradients[name]) for name, array in parameters.items()}
        losses.append(sums["loss"])
    assert np.isfinite(losses).all() and losses[-1] < losses[0]
    # A shift of all keys, or of all a span's logits, changes no softmax.
    idle = [name for name, array in gradients.items() if not array.any()]
    assert not [name for name in idle if not name.endswith(("key/bias", "span/action/bias"))]

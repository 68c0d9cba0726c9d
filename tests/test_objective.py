"""R2F's two-pass gradient against plain differentiation, with dropout on."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from runs import assert_same

from docjax.devices import AXIS, Compute
from docjax.encoders.batching import Shape, lay_out
from docjax.encoders.dropout import dropout, row_keys
from docjax.encoders.tuning import merge_lora
from docjax.training import step
from docjax.training.configs import from_config, load_config
from r2f_jax.fusion import Stack, kernel_features, vector_minimum
from r2f_jax.recipe import BY_LOWEST_SCORE, FUSIONS
from r2f_jax.training.examples import decode
from r2f_jax.training.objective import DocumentBatch, SequenceBatch
from r2f_jax.training.run import R2FTask
from r2f_jax.training.settings import Settings

PREMISE = "Ann won. Bob lost."
ROWS = [
    {"hypothesis": "Ann lost. Bob won. It rained.", "label": "not_entailment", "error_spans": [[0, 3]]},
    {"hypothesis": "Ann is first. Ann won. Bob is last.", "label": "entailment", "error_spans": []},
    {"hypothesis": "Bob tied.", "label": "not_entailment"},
]
SEED = 5
KEY = jax.random.fold_in(jax.random.key(SEED), 1)


@pytest.fixture
def make_task(write_rows, tiny_model):
    def make(overrides, rows=ROWS):
        data = write_rows({"premise": PREMISE, **row} for row in rows)
        common = {"model.name": tiny_model, "recipe.max_length": 64, "recipe.kernel_width": 0.3, "second_looks": 0}
        config = load_config("r2f_tiny", {"data.train": data, "train.precision": "float32", **common, **overrides})
        return R2FTask(from_config(Settings, config))

    return make


def gradient_of_a_step(task, examples=(0, 1, 2)):
    """With a rate of 1, plain descent subtracts exactly the gradient."""
    optimizer = optax.sgd(1.0)
    stepper = step.Stepper(task, optimizer, step.initial_state(task, optimizer), SEED)
    report = stepper(1, np.array(examples))
    return report.means["loss"], {name: old - stepper.state.trainable[name] for name, old in task.trainable.items()}


def plain_loss(task, trainable, by_lowest_score, sentence_weight):
    parameters, total = merge_lora({**task.frozen, **trainable}), 0.0
    examples = [decode(task.splits["train"][number]) for number in range(3)]
    sequences = [sequence for example in examples for sequence in example.reading.sequences]
    names = np.array([(number, own) for number, each in enumerate(examples) for own in range(len(each.sentences))])
    tokens = lay_out([sequences], Shape(len(names), 64, 64 * len(names)))
    logits, vectors = task.objective.read(parameters, tokens, jnp.asarray(names), KEY)
    for number, example in enumerate(examples):
        own = names[:, 0] == number
        if by_lowest_score:
            total += optax.sigmoid_binary_cross_entropy(logits[own].min(), float(example.entailed))
        else:
            stack = Stack(vectors[own][None], jnp.array([example.reading.roles]))
            batch = DocumentBatch(stack, jnp.array([[number, 0]]), jnp.eye(2)[None, int(example.entailed)])
            total += task.objective.fused_loss(parameters, batch, KEY)
        if sentence_weight and number < 2:
            labels = jnp.array([[0.0, 1.0, 1.0], [1.0, 1.0, 1.0]])[number, : own.sum()]
            total += sentence_weight * optax.sigmoid_binary_cross_entropy(logits[own], labels).mean()
    return total / 3


@pytest.mark.parametrize(
    "overrides",
    [
        *({"recipe.fusion": fusion, "model.frozen_layers": int(fusion != "score_minimum")} for fusion in FUSIONS),
        {"sentence_weight": 0.5, "model.lora_rank": 2, "train.rematerialise": True, "train.microbatch_tokens": 64},
    ],
    ids=str,
)
def test_two_passes_give_the_plain_gradient(make_task, overrides):
    task = make_task(overrides)
    by_lowest_score = overrides.get("recipe.fusion", "score_minimum") in BY_LOWEST_SCORE
    plain = partial(plain_loss, task, by_lowest_score=by_lowest_score, sentence_weight=overrides.get("sentence_weight"))
    expected_loss, expected = jax.jit(jax.value_and_grad(plain))(task.trainable)
    loss, found = gradient_of_a_step(task)
    assert loss == pytest.approx(float(expected_loss), rel=1e-5)
    assert max(abs(array).max() for name, array in expected.items() if name.startswith("encoder/")) > 2e-4
    assert_same(found, expected, 2e-5)


def test_the_score_minimum_differentiates_one_sentence_of_any_number(make_task, monkeypatch):
    many = {"hypothesis": " ".join(f"Ann won game {number}." for number in range(70)), "label": "entailment"}
    task, first_pass = make_task({}, [many, ROWS[2]]), []
    original = task.objective._first_pass

    def watched(parameters, tokens, names, key):
        first_pass.extend(map(tuple, names[tokens.layout.mask[:, 0]].tolist()))
        return original(parameters, tokens, names, key)

    monkeypatch.setattr(task.objective, "_first_pass", watched)
    batches = list(task.microbatches(task.trainable, np.arange(2), 1, KEY))
    assert sorted(first_pass) == [(0, number) for number in range(70)]  # A lone sentence needs no first pass.
    assert sum(batch.tokens.layout.mask[:, 0].sum() for batch in batches) == 2


def test_the_same_functions_give_the_same_update_under_pmap(make_task):
    task, optimizer = make_task({}), optax.sgd(1.0)
    state = jax.device_put(step.initial_state(task, optimizer))
    (batch,) = task.microbatches(task.trainable, np.arange(3), 1, KEY)
    assert isinstance(batch, SequenceBatch)

    def per_device(batch):
        tally = step.empty_tally(state.trainable, state.totals)
        tally = step.accumulate(task.loss, tally, state.trainable, task.frozen, state.totals, batch, KEY)
        return step.update(optimizer, state, tally, jnp.float32(3), jnp.zeros(1, int))[0].trainable

    devices = jax.local_device_count()
    updated = jax.pmap(per_device, AXIS)(
        jax.tree.map(lambda array: array.reshape(devices, -1, *array.shape[1:]), batch)
    )
    assert_same(
        {name: old - updated[name][0] for name, old in task.trainable.items()}, gradient_of_a_step(task)[1], 2e-5
    )


def test_training_and_prediction_lower_for_tpu(make_task, monkeypatch):
    monkeypatch.setattr(Compute, "for_hardware", lambda _: Compute("bfloat16", "bfloat16"))
    task, optimizer = make_task({"recipe.fusion": "kernels"}), optax.adamw(1e-3)
    stepper = step.Stepper(task, optimizer, step.initial_state(task, optimizer), SEED)
    state, tally = stepper.state, step.empty_tally(task.trainable, stepper.state.totals)
    batches = list(task.microbatches(stepper.parameters, np.arange(3), 1, KEY))
    calls = [(stepper.accumulate, (tally, state.trainable, task.frozen, state.totals, batch, KEY)) for batch in batches]
    calls.append((stepper.update, (state, tally, np.float32(3), np.zeros(1, np.int32))))
    calls.append((task.objective._first_pass, (stepper.parameters, batches[-1].tokens, batches[-1].names, KEY)))
    for function, arguments in calls:
        assert jax.export.export(function, platforms=["tpu"])(*arguments).platforms == ("tpu",)


def test_fusion_formulas_ignore_padding():
    roles = jnp.array([[1, 1, 0]])
    assert vector_minimum(jnp.array([[[1.0, 5.0], [3.0, 2.0], [-9.0, -9.0]]]), roles).tolist() == [[1, 2]]
    # Scores 0.2 and 0.6 lie 0 and 2 widths from the first kernel, and 1 width from the second.
    features = kernel_features(jnp.array([[0.2, 0.6, 0.4]]), roles, jnp.array([0.2, 0.4]), 0.2)
    np.testing.assert_allclose(features, [[(1 + np.exp(-2)) / 2, np.exp(-0.5)]], rtol=1e-5)


def test_dropout_keeps_the_mean_and_follows_a_rows_own_key():
    keys = row_keys(KEY, jnp.array([[0, 1], [1, 0], [1, 1]]))
    dropped = dropout(jnp.ones((3, 9999)), 0.1, keys)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)
    assert float(np.mean(np.asarray(dropped) == 0)) == pytest.approx(0.1, abs=0.01)
    assert (dropout(jnp.ones((1, 500)), 0.1, keys[2:]) == dropped[2:, :500]).all()
    assert abs(np.corrcoef([*dropped, np.roll(dropped[0], 1)]) - np.eye(4)).max() < 0.04

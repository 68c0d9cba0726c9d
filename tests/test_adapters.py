"""Models over a pretrained encoder: trained, exported as adapters, and pinned to their base."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from runs import assert_same
from safetensors.numpy import load_file, save_file

import r2f_jax
import rsln_jax
from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.batching import Example
from rsln_jax.topic import first_on_topic
from rsln_jax.windows import cut, training_batches

LORA = {"model.frozen_layers": 1, "model.lora_rank": 2, "train.steps": 2, "train.learning_rate": 0.02}


def test_an_adapter_gives_the_workdirs_scores_and_refuses_other_weights(tiny_model, tmp_path):
    base = shutil.copytree(tiny_model, tmp_path / "base")
    r2f_jax.train(
        r2f_jax.load_config("r2f_tiny", {**LORA, "model.name": base, "recipe.max_length": 64}), tmp_path / "run"
    )
    r2f_jax.export(tmp_path / "run", tmp_path / "adapter", adapter=str(base))
    plain, trained, adapted = (
        r2f_jax.Checker.load(tmp_path / name, precision="float32").check("Ann won.", "Bob won.").score
        for name in ("base", "run", "adapter")
    )
    assert adapted == pytest.approx(trained, rel=0.01) and adapted != pytest.approx(plain, rel=0.05)

    tensors = load_file(base / "model.safetensors")
    tensors["roberta.encoder.layer.0.output.dense.weight"][3, 5] += 0.01
    save_file(tensors, base / "model.safetensors")
    with pytest.raises(r2f_jax.InputError, match="not those that it was trained over"):
        r2f_jax.Checker.load(tmp_path / "adapter")
    with pytest.raises(r2f_jax.InputError, match="did not keep weights"):
        r2f_jax.export(tmp_path / "run", tmp_path / "other", adapter=str(base))


def test_a_run_continues_from_an_adapter_and_stays_one(tiny_model, tmp_path):
    def train(name, **overrides):
        settings = {**LORA, "model.name": tiny_model, "recipe.max_length": 64, **overrides}
        r2f_jax.train(r2f_jax.load_config("r2f_tiny", settings), tmp_path / name)
        r2f_jax.export(tmp_path / name, tmp_path / f"{name}-adapter", adapter=str(tiny_model))
        return load_file(tmp_path / f"{name}-adapter/adapter.safetensors")

    first, further = train("first"), {"continue_from": tmp_path / "first-adapter"}
    assert_same(train("still", **further, seed=1, **{"train.learning_rate": 0.0}), first)
    assert any((array != first[name]).any() for name, array in train("moved", **further).items())
    with pytest.raises(r2f_jax.InputError, match="different run"):
        train("moved", continue_from=tmp_path / "moved-adapter")
    with pytest.raises(r2f_jax.InputError, match="other sizes or other LoRA"):
        train("wider", **further, **{"model.lora_rank": 3})

    other = shutil.copytree(tiny_model, tmp_path / "other")
    tensors = load_file(other / "model.safetensors")
    tensors["roberta.encoder.layer.0.output.dense.weight"][3, 5] += 0.01
    save_file(tensors, other / "model.safetensors")
    with pytest.raises(r2f_jax.InputError, match="frozen weights"):
        train("misplaced", **further, **{"model.name": other})


def test_a_pretrained_event_model_reads_long_documents_alike_in_any_form(tiny_model, tmp_path):
    sizes = {"variant": "pretrained", "name": tiny_model, "window_tokens": 96, "most_kept": 0.5}
    overrides = {f"model.{name}": value for name, value in sizes.items()} | {"train.microbatch_tokens": 384}
    rsln_jax.train(
        rsln_jax.load_config("rsln_tiny", {**LORA, **overrides, "generate.most_windows": 1}), tmp_path / "run"
    )
    rsln_jax.export(tmp_path / "run", tmp_path / "adapter", adapter=str(tiny_model))
    rsln_jax.export(tmp_path / "run", tmp_path / "whole")
    pairs = [("It shut", " ".join(f"Day {day} came." for day in range(days))) for days in (1, 6, 70)]
    together = rsln_jax.Identifier.load(tmp_path / "run").identify_many(pairs)
    assert 1 <= sum(sentence.selected for sentence in together[2].sentences) <= 35
    for form in ("adapter", "whole"):
        identifier = rsln_jax.Identifier.load(tmp_path / form)
        for pair, expected in zip(pairs, together, strict=True):
            assert identifier.identify(*pair).probabilities == pytest.approx(expected.probabilities, abs=0.02)


@given(st.lists(st.lists(st.integers(1, 12), min_size=1, max_size=30), min_size=1, max_size=6), st.sampled_from([1, 3]))
def test_every_token_of_a_pack_points_at_itself_in_the_windows(tiny_model, documents, devices):
    tokenizer, ids = Tokenizer.from_folder(tiny_model), iter(range(3, 10**6))
    examples = [
        Example([next(ids)], [[next(ids) for _ in range(size)] for size in own], len(own) // 2) for own in documents
    ]
    seen = []
    for seats, pack, _, windows in training_batches(
        [cut(each, tokenizer, 40) for each in examples], 13, 40, 120, devices
    ):
        for place, document, rows in seats:
            own, example = np.split(windows.ids, devices)[document * devices // len(pack.events)], examples[place]
            found = [own[row[:size]].tolist() for row, size in zip(pack.ids[rows], pack.lengths[rows], strict=True)]
            assert found == [[0, *row] for row in example.rows] and own[pack.events[document, 0]] == example.event[0]
            seen.append(place)
    assert sorted(seen) == list(range(len(examples)))


def test_the_account_starts_where_the_document_turns_to_the_event():
    article = ["A storm came.", "The old bridge closed on Monday.", "The bridge may stay closed."]
    assert first_on_topic("The bridge closed", article) == 0
    assert first_on_topic("The bridge closed", ["A shop closed.", *["Ann sang."] * 20, *article]) == 21

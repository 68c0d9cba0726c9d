import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from docjax.encoders.blank import SHAPES, write_blank_model
from docjax.encoders.tokenizer import Tokenizer
from r2f_jax import Checker, InputError
from r2f_jax.labels import Labels

PAIR = "The vote is on Monday.", "It is on Friday."
BIAS = "roberta.encoder.layer.0.output.dense.bias"


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model, tmp_path / "model")


def edit(folder, settings=None, tensors=None):
    """A value of None removes its key."""

    def changed(old, new):
        return {key: value for key, value in {**old, **(new or {})}.items() if value is not None}

    config, weights = folder / "config.json", folder / "model.safetensors"
    config.write_text(json.dumps(changed(json.loads(config.read_text()), settings)))
    save_file(changed(load_file(weights), tensors), weights)


@pytest.mark.parametrize(
    ("settings", "tensors", "message"),
    [
        ({"id2label": {"0": "LABEL_0", "1": "LABEL_1", "2": "LABEL_2"}}, None, "name them in id2label"),
        ({"id2label": None}, None, "unnamed"),
        ({"model_type": "gpt2"}, None, "model_type is 'gpt2'"),
        ({"hidden_size": None}, None, "has no 'hidden_size'"),
        ({"hidden_act": "mish"}, None, "activation is 'mish'"),
        ({"position_embedding_type": "relative_key"}, None, "only 'absolute'"),
        ({"num_hidden_layers": 1}, None, "16 unexpected"),
        (None, {"classifier.out_proj.weight": None}, "no classification head"),
        (
            None,
            {BIAS: None, "extra": np.ones(1)},
            r"1 missing \(encoder.layer.0.output.dense.bias\); 1 unexpected",
        ),
        (None, {BIAS: np.ones(3)}, r"is \(3,\), not \(32,\)"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(folder, settings, tensors, message):
    edit(folder, settings, tensors)
    with pytest.raises(InputError, match=f"cannot load model .*{message}"):
        Checker.load(folder)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_or_missing_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(InputError, match=r"cannot be read|not valid JSON"):
        Checker.load(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"has no {name}"):
        Checker.load(folder)


def test_a_pickle_is_never_opened(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are never opened"):
        Checker.load(folder)


def test_a_nan_is_an_error(folder):
    edit(folder, tensors={BIAS: np.full(32, np.nan, np.float32)})
    with pytest.raises(InputError, match="NaN"):
        Checker.load(folder).check(*PAIR)


def test_label_order_comes_from_the_checkpoint(folder, tiny):
    head = {
        name: array[[1, 2, 0]] for name, array in load_file(folder / "model.safetensors").items() if "out_p" in name
    }
    edit(folder, {"id2label": {"0": "ENTAILMENT", "1": "Contradiction", "2": "neutral"}}, head)
    assert Checker.load(folder).check(*PAIR).score == pytest.approx(tiny.check(*PAIR).score, abs=1e-6)


def test_sharded_weights_load(folder, tiny):
    tensors = load_file(folder / "model.safetensors")
    shards = {name: f"model-{number % 2}.safetensors" for number, name in enumerate(tensors)}
    for shard in set(shards.values()):
        save_file({name: tensors[name] for name in tensors if shards[name] == shard}, folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    (folder / "model.safetensors").unlink()
    assert Checker.load(folder).check(*PAIR).score == tiny.check(*PAIR).score


def test_credibility_is_the_logit_of_entailment():
    labels = Labels.named(["neutral", "entailment", "contradiction"])
    assert labels.credibility(np.log([[0.1, 0.8, 0.1]])) == pytest.approx(np.log(0.8 / 0.2))


def test_two_labels_never_contradict():
    assert not Labels.named(["contradiction", "entailment"]).contradicts(np.array([[9.0, 0.0]])).any()


def test_text_that_spells_a_special_token_stays_text(tiny_model):
    tokenizer = Tokenizer.from_folder(tiny_model)
    for each in (tokenizer, pickle.loads(pickle.dumps(tokenizer))):
        assert min(each.ids("a </s> <s><pad>")) > 2


def test_an_older_checkpoint_has_its_tokenizer_converted(tmp_path):
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\na\nb\n")
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    tokenizer = Tokenizer.from_folder(tmp_path)
    assert tokenizer.pair(tokenizer.ids("A b"), tokenizer.ids("b")) == ((2, 5, 6, 3, 6, 3), 4)
    assert tokenizer.unknown_text("a zed", tokenizer.ids("a zed")) == ["zed"]


def test_importing_is_cheap_and_changes_nothing():
    script = (
        "import sys, r2f_jax.cli; assert not {'jax', 'nltk', 'transformers'} & set(sys.modules);"
        "import jax; before = dict(jax.config.values); import r2f_jax.checker;"
        "assert before.items() <= jax.config.values.items(); assert not {'torch', 'tensorflow'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_eight_devices_give_the_scores_of_one(tiny_model, tiny):
    script = (
        "import jax, sys; jax.config.update('jax_num_cpu_devices', 8); from r2f_jax import Checker;"
        "pairs = [('The vote is on Monday.', f'It is on day {day}.') for day in range(10, 21)];"
        "print([result.score for result in Checker.load(sys.argv[1]).check_many(pairs)])"
    )
    scores = json.loads(subprocess.check_output([sys.executable, "-c", script, tiny_model]))
    expected = [tiny.check(PAIR[0], f"It is on day {day}.").score for day in range(10, 21)]
    assert scores == pytest.approx(expected, abs=1e-4)


def test_transformers_reads_a_blank_models_tokenizer_whatever_its_family(tmp_path):
    from transformers import AutoTokenizer

    write_blank_model(tmp_path, SHAPES["tiny"] | {"model_type": "deberta-v2"}, ["entailment"])
    ours = Tokenizer.from_folder(tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path)(["Ann won."], ["Bob won."], padding=True)
    assert theirs.input_ids == [list(ours.pair(ours.ids("Ann won."), ours.ids("Bob won.")).ids)]

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import sentences

from r2f_jax import InputError
from r2f_jax.retrieval import load_retriever

PREMISE = ["Tolls fell.", "The bridge opened in 1932.", "It rained.", "A ferry runs daily.", "Fares rose."]


def test_rouge_ranks_by_f_measure_on_sets_of_words():
    # Against {a, b, c}: 2*2/(3+6), 2*1/(3+1), 2*3/(3+3), and 0 because case counts.
    index = load_retriever("rouge1")(["a b w x y z", "a a a.", "c b a", "A B C"])
    assert index.rank(["a b c."], 4) == [[2, 1, 0, 3]]


@pytest.mark.parametrize("name", ["coverage", "rouge1", "bm25"])
def test_the_sentence_with_the_claims_words_comes_first(name):
    assert load_retriever(name)(PREMISE).rank(["The bridge opened", "A ferry runs"], 1) == [[1], [3]]


def test_coverage_prefers_words_still_missing_to_a_repeat():
    premise = ["Ann sold the farm.", "Ann sold the farm again.", "Rain fell.", "Porto is wet."]
    assert load_retriever("coverage")(premise).rank(["Ann sold the farm in Porto."], 2) == [[0, 3]]


def test_coverage_brings_the_sentence_that_a_pronoun_points_to():
    premise = ["Tolls fell.", "A firm was founded.", "It is based in Turku.", "Turku is cold."]
    assert load_retriever("coverage")(premise).rank(["Norvik is based in Turku."], 2) == [[2, 1]]


@given(
    st.lists(sentences, min_size=1, max_size=9),
    sentences,
    st.sampled_from(["coverage", "rouge1", "bm25", "random"]),
)
def test_a_ranking_is_distinct_bounded_and_repeatable(premise, claim, name):
    first, second = load_retriever(name)(premise).rank([claim, claim], 4)
    assert first == second and 1 <= len(first) == len(set(first)) <= 4 and set(first) <= set(range(len(premise)))


@pytest.mark.parametrize("kind", ["dense", "dense-cls", "dense-mean"])
def test_dense_retrieval_puts_an_equal_sentence_first(tiny_model, kind):
    assert load_retriever(f"{kind}:{tiny_model}")(PREMISE).rank(PREMISE[1:3], 1) == [[1], [2]]


def test_a_pooling_that_we_lack_is_refused(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode_max_tokens": True}))
    with pytest.raises(InputError, match="pools by max_tokens"):
        load_retriever(f"dense:{folder}")

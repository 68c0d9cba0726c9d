"""The checker's promises, which hold for any reader: here, one with random weights."""

import json
import re
from dataclasses import replace

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from strategies import sentences, texts, visible

from r2f_jax import Checker, Document, InputError
from r2f_jax.recipe import Recipe
from r2f_jax.storage import load_model

FILLER = " ".join(f"A choir met in week {week}." for week in range(60))


@pytest.fixture(scope="module")
def paper(tiny_model):
    return Checker.load(tiny_model, recipe="paper")


@pytest.fixture(scope="module")
def given_to_reader(tiny_model):
    """The (evidence, claim) texts of each claim's sequences."""
    backend = tokenizers.Tokenizer.from_file(str(tiny_model / "tokenizer.json"))
    backend.decoder = tokenizers.decoders.ByteLevel()

    def decode(claim):
        for ids, _ in claim.sequences:
            assert len(ids) <= 256 and ids.count(2) == 3
            yield backend.decode(ids[: ids.index(2)]), backend.decode(ids[ids.index(2) :])

    return lambda claim: list(decode(claim))


@given(st.lists(texts, max_size=3), texts)
def test_results_account_for_everything_and_follow_the_label_rule(tiny, passages, hypothesis):
    result = tiny.check(passages, hypothesis)
    assert "".join(visible(sentence.text) for sentence in result.sentences) == visible(hypothesis)
    for sentence in result.sentences:
        assert sentence.text == hypothesis[sentence.start : sentence.end]
        assert all(item.text == passages[item.source][item.start : item.end] for item in sentence.evidence)
        assert (sentence.score is None) == (sentence.verdict == "no_claim")
        assert (sentence.verdict == "supported") == ((sentence.score or 0) >= tiny.recipe.threshold)
        assert sentence.evidence or sentence.verdict != "supported"
    claims = [sentence for sentence in result.sentences if sentence.verdict != "no_claim"]
    holds = all(claim.verdict == "supported" for claim in claims)
    assert result.label == ("no_claims" if not claims else "entailment" if holds else "not_entailment")
    assert result.score == min((claim.score for claim in claims), default=None)


@given(st.lists(sentences, min_size=1, max_size=4), sentences, st.sampled_from([" ", "\n", "\n\n", "\n- "]))
def test_appending_a_sentence_never_raises_the_score(tiny, hypothesis, extra, gap):
    premise, hypothesis = "The vote is on Monday. Ann won.", " ".join(hypothesis)
    assert tiny.check(premise, hypothesis + gap + extra).score <= tiny.check(premise, hypothesis).score + 1e-5


@given(texts, st.integers(1, 150))
def test_every_word_of_a_claim_reaches_the_reader_with_all_its_evidence(tiny, given_to_reader, premise, length):
    words = [f"w{number}x" for number in range(length)]
    (claim,) = tiny.planner.plan(Document.of(f"Rain fell. {premise}", " ".join(words)))
    pairs = given_to_reader(claim)
    assert {word for _, part in pairs for word in part.split()} == set(words)
    assert len(pairs) == 1 or len(" ".join(words)) > 126
    for item in (item for look in claim.looks for item in look.shown):
        assert any(max(re.findall(r"[^\W_]+", item.text), key=len) in evidence for evidence, _ in pairs)


def test_a_long_claim_is_as_credible_as_its_weakest_part(tiny_model):
    tiny = Checker.load(tiny_model, k=2)
    hypothesis = " and ".join(f"a choir met in hall {number}" for number in range(30))
    (claim,) = tiny.planner.plan(Document.of(FILLER, hypothesis))
    logits = tiny.reader.labels.credibility(tiny.reader.runner(claim.sequences))
    assert len(logits) > 3
    assert tiny.check(FILLER, hypothesis).score == pytest.approx(1 / (1 + 2.718281828 ** -float(logits.min())))


def test_evidence_that_does_not_fit_goes_lowest_rank_first(paper, given_to_reader):
    padding = "and so on " * 9
    premise = f"Tolls {padding}. Ann sold the farm {padding}. Ann sold {padding}. Ann {padding}. Rain {padding}."
    (claim,) = paper.planner.plan(Document.of(premise, "Ann sold the farm today."))
    assert len(claim.looks[0].shown) == 5
    assert given_to_reader(claim)[0][0] == f"Ann sold the farm {padding}. Ann sold {padding}."


def test_the_end_of_a_run_on_premise_is_read(tiny, given_to_reader):
    premise = FILLER.replace(".", " and") + " the harbour tax was abolished"
    (claim,) = tiny.planner.plan(Document.of(premise, "The harbour tax was abolished."))
    assert "the harbour tax was abolished" in given_to_reader(claim)[0][0]


@pytest.mark.parametrize("premise", ["", " \n", [], ["", "..."]])
def test_an_empty_premise_supports_nothing(tiny, paper, premise):
    for checker in (tiny, paper):
        (sentence,) = checker.check(premise, "Refunds take five days.").sentences
        assert (sentence.verdict, sentence.score, sentence.evidence) == ("unsupported", 0, [])


@pytest.mark.parametrize("premise", ["Nobody believes that Acme will close.", "Nobody believes\nAcme will close."])
def test_only_the_paper_recipe_passes_a_substring(tiny, paper, premise):
    assert tiny.check(premise, "Acme will close.").score < 1
    (sentence,) = paper.check(premise, "Acme will close.").sentences
    assert sentence.score == 1 and sentence.evidence


def test_a_whole_premise_sentence_is_entailed_and_is_evidence(tiny):
    (sentence,) = tiny.check([FILLER, "Acme will\nclose."], "- Acme  will close.").sentences
    assert sentence.score == 1 and (1, "Acme will\nclose.") in [(item.source, item.text) for item in sentence.evidence]


def test_a_doubtful_claim_gets_a_second_look_with_its_evidences_neighbours(tiny_model):
    premise = "Tolls fell. " + " ".join(f"Ann met {number}." for number in range(13)) + " Far away. The end."
    checker = Checker.load(tiny_model)
    (claim,) = checker.planner.plan(Document.of(premise, "Ann met 12 today."))
    first, second = checker.reader.runner([claim.looks[0].sequence, claim.further[0]().sequence])[:, :3]
    assert len(claim.further[0]().sequence.ids) > len(claim.looks[0].sequence.ids)
    for sure, logits in (-99, first), (99, (first + second) / 2):
        reader = Checker.of(replace(load_model(tiny_model), recipe=Recipe(sure=sure)))
        assert reader.check(premise, "Ann met 12 today.").score == pytest.approx(softmax(logits)[1], abs=1e-4)


def test_only_the_evidence_that_bears_on_the_claim_is_shown(tiny):
    premise = "Ann sold the farm. It rained. The farm is old. Bob bought a boat in Porto. Ann is tall."
    (sentence,) = tiny.check(premise, "Ann sold the farm, and Bob bought a boat.").sentences
    assert [item.text for item in sentence.evidence] == ["Ann sold the farm.", "Bob bought a boat in Porto."]


@pytest.mark.parametrize(
    "claim", ["Встреча в пятницу.", "会议在周五举行。", "The sign reads 大阪.", "Der Zug ist nicht da."]
)
def test_a_script_that_the_reader_lacks_does_not_pass(tiny, claim):
    result = tiny.check("Встреча в среду. 会议在周一举行。The sign reads 東京.", claim)
    assert result.score == 0 and "--model" in result.to_dict()["note"]
    assert tiny.check("The sign reads 東京 in 5 μm letters.", "Juan de la Cruz reads the μm sign 東京.").note is None


@pytest.mark.parametrize(
    ("pair", "cause"),
    [(("a" * 5_000_001, "b"), "premise has more than 5,000,000"), (("a", "B.\n\n" * 10_001), "10,000 sentences")],
    ids=["characters", "sentences"],
)
def test_input_past_a_limit_is_refused(tiny, pair, cause):
    with pytest.raises(InputError, match=cause):
        tiny.check(*pair)


def test_a_bare_answer_is_read_with_its_question(tiny, given_to_reader):
    (claim,) = tiny.planner.plan(Document.of("Yes. It shut.", "Yes.", "Is it open?"))
    assert [part for _, part in given_to_reader(claim)] == ["It is open."]


def test_many_pairs_come_back_in_order_across_chunks(tiny, monkeypatch):
    monkeypatch.setattr("r2f_jax.checker._DOCUMENTS_A_CHUNK", 7)
    pairs = [(FILLER, f"Ann won game {number % 25}." * (number % 4)) for number in range(40)]
    found, expected = tiny.check_many(iter(pairs)), [tiny.check(*pair) for pair in pairs]
    assert [result.score for result in found] == pytest.approx([result.score for result in expected], abs=1e-4)
    assert tiny.check_many([]) == []


def test_streaming_reads_only_a_little_ahead(tiny):
    pairs = iter([("Ann won.", "Ann won.")] * 50_000)
    assert next(tiny.stream(pairs)).label == "entailment"
    assert len(list(pairs)) > 43_000


def test_the_dictionary_has_the_documented_shape(tiny):
    evidence = [{"source": 0, "start": 1, "end": 9, "text": "Ann won."}]
    sentence = {
        "text": "Ann won.",
        "start": 0,
        "end": 8,
        "score": 1,
        "verdict": "supported",
        "evidence": evidence,
    }
    found = json.loads(json.dumps(tiny.check(" Ann won.", "Ann won.").to_dict()))
    assert found == {"label": "entailment", "score": 1, "sentences": [sentence]}


@pytest.mark.parametrize("pair", [(None, "a"), (["a", 1], "a"), ("a", b"a"), ("a", "\ud800"), "ab", ("a",)])
def test_a_pair_that_is_not_text_is_named(tiny, pair):
    with pytest.raises(InputError, match="pair 1: "):
        tiny.check_many([("a", "b"), pair])


@pytest.mark.parametrize(
    "option",
    [
        {"k": 0},
        {"threshold": 0},
        {"threshold": float("nan")},
        {"retriever": "x"},
        {"recipe": "x"},
        {"precision": "x"},
    ],
)
def test_a_bad_option_is_named(tiny_model, option):
    with pytest.raises(InputError, match=f"^{next(iter(option))} is .*; expected"):
        Checker.load(tiny_model, **option)

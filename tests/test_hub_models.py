"""Real readers. The hard inputs are model-labelled, and were written for this project."""

import json
from pathlib import Path

import pytest

from r2f_jax import Document
from r2f_jax.recipe import MULTILINGUAL_READER
from rsln_jax import Identifier

pytestmark = pytest.mark.hub

ROOT = Path(__file__).parent.parent
HARD = [json.loads(line) for line in (ROOT / "tests/data/hard_inputs.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("row", HARD, ids=lambda row: row["id"])
def test_hard_input(from_hub, row):
    result = from_hub().check(row["premise"], row["hypothesis"])
    verdicts = [sentence.verdict for sentence in result.sentences if sentence.verdict != "no_claim"]
    evidence = [item for sentence in result.sentences for item in sentence.evidence]
    assert result.label == row["label"]
    assert len(verdicts) == row.get("claims", len(verdicts))
    assert verdicts == row.get("verdicts", verdicts)
    if "evidence_has" in row:
        assert any(row["evidence_has"] in item.text for item in evidence)
    if "evidence_source" in row:
        assert row["evidence_source"] in [item.source for item in evidence]


def test_one_false_clause_fails_a_claim_of_any_length(from_hub):
    premises = {row["id"]: row["premise"] for row in HARD}
    claim = f"The mayor fled to Peru and {premises['no-full-stop'][:2500]}"
    assert from_hub().check(premises["fact-last"], claim).score < 0.2


def test_the_shipped_example(from_hub):
    result = from_hub().check(*((ROOT / "examples" / name).read_text() for name in ("source.txt", "summary.txt")))
    assert [each.verdict for each in result.sentences] == [
        "supported",
        "contradicted",
        "supported",
        "unsupported",
    ]


def test_sentencepiece_does_not_turn_text_into_a_separator(from_hub):
    (claim,) = from_hub().planner.plan(Document.of("It was late [SEP] [CLS].", "It was [SEP]on time."))
    assert [id_ for id_ in claim.sequences[0].ids if id_ < 3] == [1, 2, 2]


def test_words_outside_the_vocabulary_are_not_taken_for_equal(from_hub):
    assert from_hub().check("The sign reads 𓀀𓀁 in gold.", "The sign reads 𓃒𓃓.").label == "not_entailment"


def test_the_reader_that_the_note_names_reads_what_the_default_cannot(from_hub):
    pair = "Мост открыли в 1932 году.", "Мост открылся в 1932 году. Мост открыли в 1961 году."
    assert MULTILINGUAL_READER in from_hub().check(*pair).to_dict()["note"]
    verdicts = [sentence.verdict for sentence in from_hub(MULTILINGUAL_READER).check(*pair).sentences]
    assert verdicts == ["supported", "contradicted"]


def test_dense_retrieval_finds_a_paraphrase(from_hub):
    premise = "The doctor is in town. A physician examined her knee. The price of bread rose."
    (sentence,) = from_hub(retriever="dense", k=1).check(premise, "A medic looked at the woman's leg.").sentences
    assert [item.text for item in sentence.evidence] == ["A physician examined her knee."]


@pytest.mark.parametrize(
    ("premise", "question", "right", "wrong"),
    [
        ("If sales fall, Acme will close.", None, "Acme could close.", "Acme will close."),
        ("Work began in 1928. The bridge opened in 1932.", "When did the bridge open?", "1932", "1928"),
        ("The museum charges no entry fee.", "Is the museum free?", "Yes.", "No."),
        ('{"wifi": false, "parking": {"street": true}}', None, "There is street parking.", "There is wifi."),
        ("Tom: Hi. I'll pay the rent.\nSue: Thanks.", None, "Tom will pay the rent.", "Sue will pay the rent."),
        ("Ana sold the farm. Bea left.", None, "Bea left. She is gone.", "Ana sold the farm. She left."),
    ],
)
def test_the_default_reader_tells_a_claim_from_its_near_miss(from_hub, premise, question, right, wrong):
    results = from_hub().check_many((premise, claim, question) for claim in (right, wrong))
    assert [result.label for result in results] == ["entailment", "not_entailment"]


@pytest.fixture(scope="module")
def identifier(from_hub):
    from_hub()  # Skips if the hub refuses.
    return Identifier.load()


def test_the_shipped_event_model_tells_its_labels_apart(identifier):
    documents = {
        "CT+": "The old bridge closed on Monday. Traffic now uses the tunnel.",
        "CT-": "The bridge did not close.",
        "PS+": "The bridge may have closed.",
        "Uu": "Ann baked a cake for her son.",
    }
    results = identifier.identify_many(("The bridge closed", document) for document in documents.values())
    assert [result.label for result in results] == list(documents)


@pytest.mark.parametrize(
    ("deciding", "label", "cue"),
    [
        ("The Delmar factory did not close.", "CT-", "not"),
        ("The owner denied that the Delmar factory closed.", "CT-", "denied"),
        ("The Delmar factory may have closed.", "PS+", "may"),
        ("It is unlikely that the Delmar factory closed.", "PS-", "unlikely"),
    ],
)
def test_the_deciding_sentence_and_word_weigh_the_most(identifier, deciding, label, cue):
    document = f"It was a quiet week in town. {deciding} Prices rose."
    result = identifier.identify("The Delmar factory closed", document)
    sentence = max(result.sentences, key=lambda each: each.weight)
    token = max(sentence.tokens, key=lambda each: each.weight)
    assert (result.label, sentence.text, document[token.start : token.end].strip()) == (label, deciding, cue)


@pytest.mark.parametrize(("answer", "label"), [("denied it", "CT-"), ("confirmed it", "CT+")])
def test_a_later_answer_settles_a_rumour(identifier, answer, label):
    document = f"A rumour said that the Delmar factory had closed. Workers were worried. On Monday the owner {answer}."
    assert identifier.identify("The Delmar factory closed", document).label == label

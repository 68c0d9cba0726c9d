"""What the reader is asked, and what it is told, for text as language models write it."""

import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docjax.text.sentences import split_by_layout
from r2f_jax import Document, corrupt
from r2f_jax.corruption import edits
from r2f_jax.prose.sources import items
from r2f_jax.prose.statements import statements
from r2f_jax.rows import read_rows

FRAMING = [
    "Sure!",
    "Great question!",
    "Here is a summary of the article in 50 words:",
    "Based on the given passages, here are the key points about the bridge:",
    "Sorry, I could not find that.",
    "The provided context does not mention the architect.",
    "I hope this helps! Let me know if you have any other questions.",
    "Would you like more detail?",
    "## Key findings",
    "**Opening hours:**",
    "```python",
    "Here's a step-by-step guide to the bridge:",
    "To open the bridge, follow these steps:",
    "The main differences are as follows:",
]


def claims(hypothesis, question=None):
    document = Document.of("The bridge opened in 1932.", hypothesis, question)
    return [each.text for each in statements(document, split_by_layout(hypothesis)) if each.text]


@given(st.lists(st.sampled_from(FRAMING), max_size=3), st.lists(st.sampled_from(FRAMING), max_size=3))
def test_framing_claims_nothing_and_hides_nothing(before, after):
    assert claims("\n\n".join([*before, "The toll is $4.", *after])) == ["The toll is $4."]


@pytest.mark.parametrize(
    "text",
    [
        "Sure, the toll is $4.",
        "Here is a summary: the toll is $4.",
        "Here is the answer:\nThe toll is $4.",
        "I could not find the date, but the toll is $4.",
        "Sorry, I don't know when it opened; the toll is $4.",
        "The text does not say who built it, although the toll is $4.",
        "I hope this helps, and remember that the toll is $4.",
        "Let me know if you want to hear why the toll is $4.",
        "Thanks for asking about the $4 toll!",
        "According to passage 2, the toll is $4 (Passage 2).",
        "## The toll is $4",
        "**The toll is $4:**",
    ],
)
def test_a_claim_inside_framing_is_checked(text):
    (claim,) = claims(text)
    assert "$4" in claim


@pytest.mark.parametrize(
    "text",
    [
        "Thanks, the bridge opens.",
        "Thank you, it is free.",
        "I am happy to say the bridge is not open.",
        "The passages mention a bridge.",
        "The text does not name the architect and the bridge opened.",
        "I could not find the date (it was long ago).",
        "## It is free",
        "The reasons that the bridge is not open are as follows:",
        "To avoid the toll, follow these steps:",
    ],
)
def test_the_sources_own_words_do_not_make_a_claim_framing(text):
    assert claims(text)


@pytest.mark.parametrize("heading", ["## Mayor resigns", "# Bridge Collapsed", "## Council cuts taxes", "## 90 dead"])
def test_a_heading_that_says_something_is_a_claim(heading):
    assert claims(heading) == [heading.lstrip("# ")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It has **two** *steel* [towers](a.md) [1][2, 3] ([Ito](b.md)).", ["It has two steel towers."]),
        ("Use `items[2]` and 3 * 4 * 5 in snake_case_names.", ["Use items[2] and 3 * 4 * 5 in snake_case_names."]),
        ("Bring:\n- a pen\n- a cap\n\nTolls rose.", ["Bring: a pen", "Bring: a cap", "Tolls rose."]),
        ("You must not:\n1. Stop where cars are.", ["You must not:", "You must not: Stop where cars are."]),
        ("| Name | Age |\n|---|--:|\n| Dr. Ann | 30 |", ["Name: Dr. Ann, Age: 30."]),
        ("| Ann | guilty |", ["Ann, guilty."]),
        ("Ana sold the farm. She left. Her son stayed.", ["Ana sold the farm.", "Ana left.", "Ana's son stayed."]),
        ("The bridge opened in 1932. It is long.", ["The bridge opened in 1932.", "The bridge is long."]),
        ("Tom met Ann. She left.", ["Tom met Ann.", "Tom met Ann. She left."]),
        ("Acme sold a mill. It is old.", ["Acme sold a mill.", "Acme sold a mill. It is old."]),
    ],
)
def test_a_claim_is_read_without_markup_and_with_its_context(text, expected):
    assert claims(text) == expected


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("Is the bridge open?", "No.", "The bridge is not open."),
        ("Did Ann Lee win?", "Yes, she did.", "Ann Lee did win."),
        ("Can I cross?", "Of course.", "I can cross."),
        ("When did it open?", "Sure!\n\n1932", "When did it open? 1932"),
        ("Where is it", "**Paris**", "Where is it? Paris"),
        (None, "Yes.", "Yes."),
    ],
)
def test_a_bare_answer_is_a_claim_about_its_question(question, answer, expected):
    assert claims(answer, question) == [expected]


@pytest.mark.parametrize("write", [json.dumps, repr, lambda value: json.dumps(value, indent=2)])
def test_a_json_value_is_read_with_its_keys_and_its_record(write):
    text = write({"freeParking": False, "staff": [{"name": "Zoë", "age": None}], "note": 'Say "hi".\nWe shut at 6.'})
    found = list(items(text, None))
    assert [f"{item.context} {item.text}" for item in found] == [
        "free Parking: no.",
        "staff name: Zoë.",
        "Zoë, staff age: unknown.",
        'note: Say "hi".',
        "note: We shut at 6.",
    ]
    assert found[-1].span.of(text) == "We shut at 6."


def test_a_source_sentence_keeps_its_speaker_and_its_lead_in():
    found = items("Ann: Hello. I will pay.\nBob: Thanks.\n\nThe tenant shall not:\n(a) smoke;\n(b) sublet.", None)
    assert [item.context for item in found] == ["", "Ann:", "", "", *["The tenant shall not:"] * 2]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (edits.roles, "So Bob Ray may pay Ann Lee 20 dollars."),
        (edits.hedge, "So Ann Lee must pay Bob Ray 20 dollars."),
        (edits.entity, "So Ann Lee may pay Cyril 20 dollars."),
        (edits.number, "So Ann Lee may pay Bob Ray 75 dollars."),
    ],
)
def test_a_corruption_changes_one_thing(edit, expected):
    claim, premise = "So Ann Lee may pay Bob Ray 20 dollars.", "We asked Cyril for 75."
    edited = {edit(claim, edits.Material(premise, [premise], Random(seed))) for seed in range(30)}
    assert expected in edited and claim not in edited


def test_corrupt_writes_rows_that_training_reads(write_rows, tmp_path):
    rows = [
        {"premise": f"Ann paid {n} fines.", "hypothesis": f"Sure! {n} fines were paid.", "label": "entailment"}
        for n in range(10, 30)
    ]
    corrupt([write_rows(rows)], tmp_path / "out.jsonl")
    written = [(row.document.hypothesis, row.gold.label) for row in read_rows(tmp_path / "out.jsonl", labelled=True)]
    assert ("10 fines were paid.", "entailment") in written
    assert sum("fines" in text and label == "not_entailment" for text, label in written) == 10


def test_a_compound_claim_is_entailed_only_if_both_halves_are(write_rows, tmp_path):
    def row(story):
        text = f"Ann sang {story} songs. Bob ate {story} pies. Eve lied."
        return {"premise": text[:-10], "hypothesis": text, "error_spans": [[len(text) - 9, len(text)]]}

    corrupt([write_rows(row(story) | {"label": "not_entailment"} for story in range(10, 40))], tmp_path / "out.jsonl")
    rows = [
        row for row in map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()) if row["kind"] == "compound"
    ]
    outcomes = {("Eve lied" in row["hypothesis_sentences"][0], row["label"]) for row in rows}
    assert outcomes == {(False, "entailment"), (True, "not_entailment")}

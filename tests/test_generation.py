"""Generated event rows have the labels and the cues that their making implies."""

import re
from random import Random

import pytest

from docjax.encoders.tokenizer import Tokenizer
from rsln_jax.architecture import Architecture
from rsln_jax.batching import Example
from rsln_jax.results import LABELS
from rsln_jax.training.generation import Lessons
from rsln_jax.training.settings import GenerationSettings
from rsln_jax.training.stories import story
from rsln_jax.vocabulary import word_vectors

NAMES = [f"Q{letter}x" for letter in "abcdefghijklmnopqrst"]
STORIES = [story("Qax fled.", "Qbx sang", Random(seed)) for seed in range(2000)]


def drawn(tokenizer):
    rows = [(Example(tokenizer.ids(name), [tokenizer.ids(f"{name} fled")], 0), 0) for name in NAMES]
    lessons = Lessons(rows.__getitem__, 20, GenerationSettings(1, 20, 1), Architecture(), tokenizer)
    return [lessons.draw(number, [number]) for number in range(len(lessons))]


@pytest.fixture(scope="module")
def words():
    texts = [*NAMES, *(text for each in STORIES for text in each.sentences)] * 3
    return word_vectors(Architecture(name="learned"), lambda: iter(texts), 0)[0]


def test_only_related_rows_mention_the_event(words):
    lessons = drawn(words)
    assert len(lessons) == 440 and {lesson.label for lesson in lessons[40:]} == set(range(5))
    for (event, rows, _), label, (first, end), *_ in (each for each in lessons if len(each.example.event) == 1):
        mentions = [number for number, row in enumerate(rows) if event[0] in row]
        assert bool(mentions) == (LABELS[label] != "Uu") and all(first <= number < end for number in mentions)


def test_cues_point_at_the_marked_words(tiny_model, monkeypatch):
    sentences = ["It rained.", f"They {'so ' * 30}did *not* go, *ever*."]  # The second is read in two pieces.
    monkeypatch.setattr("rsln_jax.training.generation.story", lambda *_: ("They went", sentences, "CT-"))
    tokenizer = Tokenizer.from_folder(tiny_model)
    for lesson in drawn(tokenizer)[40:60]:
        assert tokenizer.text([lesson.example.rows[row][place] for row, place in lesson.cues]) == " ".join("notever")


def test_a_denial_of_the_event_or_of_its_negation_sets_the_polarity():
    denied = [each for each in STORIES if re.search(r"\*never\*|\*hoax\*", " ".join(each.sentences))]
    assert {(" not " in each.event, each.label) for each in denied} == {(False, "CT-"), (True, "CT+")}
    assert not any("*" in text for each in STORIES if each.label == "Uu" for text in each.sentences)

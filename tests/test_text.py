from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import texts, visible

from docjax.text.sentences import SPLITTERS, split_as_paper, split_by_layout
from docjax.text.spans import Span
from docjax.text.windows import windows
from docjax.text.words import plain, stems


# Each "¦" marks where a sentence ends.
@pytest.mark.parametrize(
    "marked",
    [
        "Dr. Oka paid approx. $3.5k for her Ph.D. in the U.S. in 2019.¦ She moved.",
        "He moved to the U.S.¦ She stayed.",
        "It was J. A. Smith.¦ See Fig. 3 and No. 5.",
        "J.K. Rowling wrote to the A.V. Club at 3 p.m. on Monday.¦ It was for the F.B.I.¦ They left.",
        'It was well-known.¦ "Go home."¦ (She did.)',
        "He said no.¦ Tom left.",
        "It opened in 1932.¦ A ferry ran.",
        "she said so.¦ he left.",
        "“It is safe.”¦ She left.",
        "**It is safe.**¦ She left.",
        "It ended.¦\u00a0She left.",
        "The vote was to\r\nextend the line by\r\n2031.",
        "Nobody believes\nAcme will close its plant in Turku next year.",
        "The toll rose to\n25.¦ Then it fell.",
        "No stop here¦\n\nnor here",
        "Quarterly Report¦\nAcme grew.",
        "## Costs¦\nfees rose.",
        "Bring:¦\n1. a passport¦\n2. two photos,\n   both recent¦\n- a pen",
        "Ann: lunch¦\nBob: yes",
        '{¦\n "name": "Luna",¦\n "city": "Turku"¦\n}',
        "| a | b |¦\n|---|---|¦\n| 1 | 2 |",
        "会议在周一举行。¦他说：“免费！”¦门票。",
        "One clause; another.",
    ],
)
def test_sentences_end_where_a_reader_would_end_them(marked):
    text = marked.replace("¦", "")
    assert [span.of(text) for span in split_by_layout(text)] == [piece.strip() for piece in marked.split("¦")]


def test_markers_are_not_content_but_a_wrapped_number_is():
    text = "# Fees\n1. Tolls\n2. Fares\n\n25. That is all."
    assert [span.content(text) for span in split_by_layout(text)] == [
        "Fees",
        "Tolls",
        "Fares",
        "25.",
        "That is all.",
    ]


def test_the_paper_also_cuts_at_semicolons():
    text = "One; two. Three."
    assert [span.of(text) for span in split_as_paper(text)] == ["One;", "two.", "Three."]


@given(texts | st.text(), st.sampled_from(sorted(SPLITTERS)))
def test_every_visible_character_is_in_exactly_one_sentence(text, splitter):
    spans = SPLITTERS[splitter](text)
    assert all(first.end <= second.start for first, second in pairwise(spans))
    assert "".join(visible(span.of(text)) for span in spans) == visible(text)


@given(texts, st.integers(1, 60))
def test_windows_fit_and_leave_nothing_out(text, limit):
    pieces = list(windows(text, Span(0, len(text)), lambda span: span.end - span.start, limit))
    assert all(piece.end - piece.start <= limit for piece in pieces)
    covered = {place for piece in pieces for place in range(piece.start, piece.end)}
    assert covered >= {place for place, character in enumerate(text) if visible(character)}


def test_plain_text_drops_only_what_is_not_said():
    assert plain("\ufeff The **4,200**\u00a0cafe\u0301s\r\npay 2**3.") == "The 4,200 cafés pay 2**3."


def test_stems_ignore_case_endings_and_thousands_separators():
    assert stems("The bridges OPENED to 4,200") == stems("a bridge opens for 4200") == ["bridg", "open", "4200"]

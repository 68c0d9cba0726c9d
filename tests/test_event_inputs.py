"""RSLN's inputs: corpora, word vectors, and their way into rows and packs."""

import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from strategies import texts

from docjax.encoders.tokenizer import Tokenizer
from docjax.text.words import has_words
from rsln_jax import InputError
from rsln_jax.architecture import Architecture
from rsln_jax.batching import Example, pack
from rsln_jax.cli import main
from rsln_jax.corpora import Case, read_rows
from rsln_jax.planning import plan
from rsln_jax.training.disguise import Disguise
from rsln_jax.training.folds import assign_folds
from rsln_jax.vocabulary import word_vectors

DLEF = """<?xml version="1.0" encoding="UTF-8"?>
<anything><item id="E1" document_level_value="CT-">
<sentence id="0">Fair not off -EOP- .</sentence>
<sentence id="1">Updated : 2016-03-04 10:20</sentence>
<sentence id="2">New_York will not <event id="a" sentence_level_value="CT-">cancel</event> its fair . -EOP- .</sentence>
<sentence id="3">-EOP- .</sentence>
</item><other id="C1" document_level_value="PS+">
<sentence id="0">标题-EOP-.</sentence><sentence id="1">会议可能<event id="b">取消</event>。</sentence>
</other></anything>"""
ROW = {"event": "It shut", "document": "It shut,\nthey say; really.", "label": "CT-"}


def test_dlef_gives_the_trigger_clean_sentences_and_the_topic(tmp_path):
    (tmp_path / "dlef.xml").write_text(DLEF, "utf-8")
    english, chinese = read_rows(tmp_path / "dlef.xml", labelled=True)
    assert (english.id, english.label, english.case.event, len(english.case.spans)) == ("E1", "CT-", "cancel", 3)
    assert english.case.spans[english.case.topic].of(english.case.document) == "New York will not cancel its fair ."
    assert (chinese.case.event, chinese.case.document, chinese.case.topic) == ("取消", "标题 会议可能取消。", 1)


@pytest.mark.parametrize(
    "content",
    [
        'event, document, label\nIt shut, "It shut,\nthey say; really.",CT-\n',
        '\ufeffMy rows;;\r\n\r\nLabel; Event;DOCUMENT\r\n;;\r\nct−;It shut;"It shut,\nthey say; really."\r\n',
        'event\tdocument\tlabel\t\nIt shut\t"It shut,\nthey say; really."\t CT- \t\n',
    ],
)
def test_a_table_as_people_save_it_reads_as_the_clean_row(tmp_path, write_rows, content):
    (tmp_path / "rows.csv").write_bytes(content.encode())
    assert list(read_rows(tmp_path / "rows.csv", labelled=True)) == list(read_rows(write_rows([ROW]), labelled=True))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", json.dumps({**ROW, "event": " "}), "line 1: the event is empty"),
        ("a.jsonl", "\n" + json.dumps({**ROW, "document": "", "id": 7}), "line 2 (id 7): the document is empty"),
        ("a.csv", "event,document,label\na,b,CT+\na,b,true", "line 3: the label is 'true'; expected one of CT+"),
        ("a.csv", "event,document,label\na,b, and c,CT+", "line 2: 4 cells under 3 columns"),
        ("a.csv", 'event,document,label\na,"b,CT+\nc,d,CT-', "line 2: not valid CSV"),
        ("a.csv", "claim,text\na,b", "no header line names the columns event and document"),
        ("a.xml", DLEF.replace("</other>", ""), "document 2: cannot read the XML: mismatched tag: line 9"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "cannot read the XML"),
        ("a.xml", DLEF.replace('"PS+"', '"XX"'), "document 2 (id 'C1'): the label is 'XX'"),
    ],
)
def test_a_bad_row_is_one_line(tmp_path, capsys, name, content, cause):
    (tmp_path / name).write_text(content, "utf-8")
    assert main(["evaluate", str(tmp_path / name)]) == 2
    errors = capsys.readouterr().err
    assert cause in errors and errors.count("\n") == 1


def test_glove_words_are_looked_up_in_both_languages(tmp_path):
    (tmp_path / "glove.txt").write_text("the 1 0\nfair 0 1\n. . . 5 5\n会议 2 2\n会 3 3\n取消 4 0\n", "utf-8")
    tokenizer, table = word_vectors(Architecture(name=str(tmp_path / "glove.txt")), list, 0)
    assert tokenizer.with_offsets("The fair 会议被取消") == (
        [3, 4, 6, 0, 8],
        [(0, 3), (4, 8), (9, 11), (11, 12), (12, 14)],
    )
    assert np.allclose((table[8] - table[3]) / (table[6] - table[3])[0], [3, 0]) and table.std() == pytest.approx(1)
    (tmp_path / "glove.txt").write_text("the 1 0\nfair 0\n")
    with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
        word_vectors(Architecture(name=str(tmp_path / "glove.txt")), list, 0)


def test_a_hub_model_lends_its_table_and_tokenizer(tiny_model):
    tokenizer, table = word_vectors(Architecture(name=str(tiny_model)), list, 0)
    assert table.shape == (512, 32) and len(tokenizer.ids("abc")) == 3


@given(texts, st.sampled_from(["st2tk", "linear"]))
def test_no_token_of_a_document_is_cut(tiny_model, document, variant):
    assume(has_words(document))
    tokenizer, sizes = Tokenizer.from_folder(tiny_model), Architecture(variant, sentence_tokens=8, joined_tokens=16)
    example, sentences, places = plan(Case("It shut", document), tokenizer, sizes)
    expected = [id_ for sentence in sentences for id_ in tokenizer.ids(sentence.of(document))]
    assert [id_ for row in example.rows for id_ in row] == expected and len(places) == len(expected)
    assert all(0 < len(row) <= sizes.row_tokens for row in example.rows)


def test_a_document_past_the_limit_is_refused(tiny_model):
    with pytest.raises(InputError, match="more than 4,096 sentences"):
        plan(Case("It shut", "It did. " * 5000), Tokenizer.from_folder(tiny_model), Architecture())


@given(
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 20)), max_size=20), st.sampled_from([1, 3]), st.integers(1, 2)
)
def test_packs_hold_every_document_once_and_whole(sizes, devices, rows_a_lane):
    examples = [
        Example([n] * event, [[n, row + 1] for row in range(rows)], rows - 1)
        for n, (rows, event) in enumerate(sizes, 1)
    ]
    seen = []
    for seats, batch in pack(examples, 4, 64, devices, rows_a_lane):
        for lanes, lengths in zip(np.split(batch.lanes, devices), np.split(batch.lengths, devices), strict=True):
            assert sorted(lanes[lanes >= 0]) == np.flatnonzero(lengths).tolist()
            assert (lengths[lanes] * (lanes >= 0)).sum(1).max() <= 4
        for place, document, rows in seats:
            assert batch.ids[rows, :2].tolist() == examples[place].rows
            assert batch.events[document, : batch.event_lengths[document]].tolist() == examples[place].event
            assert batch.topics[document] == (rows.stop - 1) % (len(batch.ids) // devices)
            seen.append(place)
    assert sorted(seen) == list(range(len(examples)))


@given(
    st.lists(st.sampled_from("abcdefgh"), min_size=3).filter(lambda groups: len(set(groups)) >= 3), st.integers(0, 9)
)
def test_folds_keep_groups_whole_and_none_is_empty(groups, seed):
    folds = assign_folds(groups, 3, seed).tolist()
    assert set(folds) == {0, 1, 2} and len(set(zip(groups, folds, strict=True))) == len(set(groups))


def test_a_storys_own_words_are_swapped_alike_in_event_and_document():
    examples = [Example([1, own], [[own, 2], [own + 50]], 0) for own in range(10, 30)]
    event, rows, _ = Disguise(examples, 0.2)(examples[0], [0])
    assert (event[0], rows[0][1]) == (1, 2) and event[1] == rows[0][0] not in (10, rows[1][0])
    assert Disguise(examples, 0)(examples[0], [0]) == examples[0]

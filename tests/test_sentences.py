import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime.sentences import sentence_spans


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Did it?", "Yes!"],
        ["Mr. Speaker, the Rt. Hon. Member is right.", "Dr. Chair agrees."],
        ["See item No. 5.", "No.", "That is wrong."],
        ["Some towns, e.g. Leeds, pay more.", "Others do not."],
        ["The U.S. Senate met at 9 a.m. on Monday.", "It sat in the U.S.", "We did not."],
        ["J. A. Treasurer spoke.", "We chose plan B.", "It works."],
        ["It rose 3.5 per cent to $1.2m.", "See https://example.org/a.b?c=d.", "Thanks."],
        ["so we met on monday.", "then mr. chair left.", "why?", "no idea"],
        ["Okay .", "Um , so the T_V_ is on .", "Is it ?", "yeah ."],
        ['He said "stop."', '"Why?" she asked.'],
        ["Well... maybe not...", "Fine."],
        ["Pens, paper, etc. are free.", "So are maps, etc.", "Take one."],
        ["1. Apologies were noted.", "2. Minutes were agreed.", "The count was 12.", "Good."],
        ["We start at 10:30.", "Come early."],
        ["It is on Main St.", "The church is St. Mary's."],
    ],
)
def test_english(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["見解を伺います。", "いかがですか？", "以上です！"],
        ["「必要です。」と述べました。", "一・五倍です。"],
        ["本当ですか?", "３．５倍です．", "はい"],
    ],
)
def test_japanese(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_a_blank_line_ends_a_sentence_and_a_wrapped_line_does_not():
    assert sentence_spans(" Title\r\n\r\nOne\nline. ") == [(1, 6), (10, 19)]
    assert sentence_spans(" \n ") == []


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet='aMr1 .?!…"\n。」と'))
def test_spans_are_trimmed_and_cover_the_text(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert all(piece and piece == piece.strip() for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize("unit", [".", "a.", " ", "\n ", '."', "A. ", "。"])
def test_repetitive_text_is_not_slow(unit):
    started = time.process_time()
    sentence_spans(unit * 50_000 + "x")
    assert time.process_time() - started < 5

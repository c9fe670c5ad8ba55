"""Which part of the document each pair is about."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime import Options, Turn
from qss_runtime.allocate.plan import LONGEST_SPAN, allocate, shortened, usual_count
from qss_runtime.allocate.turn_filter import run_filter
from qss_runtime.meeting import Meeting
from qss_runtime.model.encoding import encode
from qss_runtime.model.folder import Model
from qss_runtime.read import read_path
from qss_runtime.text import BOS, EOS, Chunk
from tiny import SAMPLE, WINDOW


def spans_of(turns, k, inside=1.0, **options):
    meeting = Meeting(turns)
    sizes = np.array([round(1.3 * len(piece.cleaned.split())) for piece in meeting.pieces])
    meeting.inside = dict.fromkeys((False, True), np.broadcast_to(inside, len(turns))[meeting.turn_of])
    return meeting, allocate(meeting, sizes, k, Options(**options))


def ranges(turns, k, inside=1.0, **options):
    meeting, spans = spans_of(turns, k, inside, **options)
    return [meeting.ranges_of(span) for span in spans]


def talk(*lengths):
    return [
        Turn("Chair", " ".join(f"w{(7 * n + i) % 53}" for i in range(size))) for n, size in enumerate(lengths)
    ]


def test_uniform_spans_have_equal_numbers_of_turns():
    assert ranges(talk(*[30] * 10), 3, spans="uniform") == [((0, 3),), ((4, 6),), ((7, 9),)]


def test_the_filter_drops_at_most_a_quarter_and_keeps_the_span_length():
    found = ranges(talk(*[30] * 40), 4, np.arange(40) >= 20, spans="filtered")
    assert found == [((10, 19),), ((17, 26),), ((23, 32),), ((30, 39),)]
    assert ranges(talk(*[30] * 40), 4, spans="filtered") == ranges(talk(*[30] * 40), 4, spans="uniform")


def test_weighted_spans_are_shorter_where_the_filter_wants_more():
    (((_, middle),), _) = ranges(talk(*[30] * 40), 2, np.arange(40) >= 20, spans="weighted")
    assert 26 <= middle <= 30


@pytest.mark.parametrize("method", ["topics", "uniform", "weighted"])
def test_a_turn_that_is_too_long_is_shared_between_spans(method):
    _, spans = spans_of(talk(10, 4000, 10), 4, spans=method)
    assert len(spans) == 4
    assert max(map(len, spans)) < 2 * min(map(len, spans))


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    st.lists(st.sampled_from([0, 1, 5, 40, 300]), min_size=1, max_size=30).filter(any),
    st.integers(1, 40),
    st.sampled_from(["topics", "uniform", "weighted", "filtered", "whole"]),
    st.sampled_from([0.0, 1.0]),
)
def test_raw_gives_exactly_k_spans_and_loses_no_text(lengths, k, method, inside):
    meeting, spans = spans_of(talk(*lengths), k, inside, spans=method, raw=True)
    assert len(spans) == k
    assert all(len(span) and (np.diff(span) > 0).all() for span in spans)
    if method != "filtered":
        assert {n for n, piece in enumerate(meeting.pieces) if piece.cleaned} <= set(np.concatenate(spans))


def test_topics_follow_the_agenda_and_skip_the_roll_call():
    meeting, spans = spans_of(read_path(SAMPLE), None)
    texts = [" ".join(meeting.pieces[piece].cleaned for piece in span) for span in spans]
    subjects = ["room hire", "roof", "overdue", "summer reading", "laptop"]
    assert [[subject in text for text in texts] for subject in subjects] == np.eye(5, dtype=bool).tolist()
    assert "take the roll" not in texts[0]


def test_a_short_text_gets_fewer_spans_than_k():
    assert len(ranges(talk(60, 60, 60), 10)) == 2


def test_the_usual_count_grows_with_the_length():
    assert [usual_count(tokens) for tokens in (50, 2500, 12_000, 70_000)] == [1, 4, 9, 22]


def test_an_overlong_span_is_read_from_end_to_end():
    sizes = np.full(2000, 50)
    kept = shortened(np.arange(2000), sizes)
    assert 0.9 * LONGEST_SPAN < sizes[kept].sum() < 1.05 * LONGEST_SPAN
    assert (kept[0], kept[-1]) == (0, 1999)


def test_each_token_is_tagged_in_its_most_central_window(tiny_folders):
    model, meeting = Model(tiny_folders["float32"], "cpu", 1, False), Meeting(read_path(SAMPLE)[:14])
    run_filter(model, [meeting], True, lambda _: None)
    tokens = meeting.tokens(model.vocabulary("locator"))
    flat, width = tokens.of(meeting.whole), WINDOW - 2
    starts = np.arange(0, len(flat) - width // 2, width // 2)
    rows = [[BOS, *flat[start : start + width], EOS] for start in starts]
    tags = [each.argmax(1) > 0 for each in encode(model, "locator", [Chunk(r, range(len(r))) for r in rows])]
    central = [np.abs(starts + width / 2 - at - 1).argmin() for at in range(len(flat))]
    inside = np.array([tags[window][at - starts[window] + 1] for at, window in enumerate(central)])
    assert len(starts) > 3
    assert 0 < inside.mean() < 1
    expected = [each.mean() for each in np.split(inside, tokens.sizes.cumsum()[:-1])]
    np.testing.assert_allclose(meeting.inside[True], expected)

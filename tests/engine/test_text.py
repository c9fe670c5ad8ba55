"""Cleaning, chunking and tokens."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime import Turn
from qss_runtime.meeting import Meeting
from qss_runtime.model.folder import Model
from qss_runtime.text import BOS, CHUNK, EOS, chunk, clean

seeded = settings(derandomize=True, max_examples=100, deadline=None)


@pytest.mark.parametrize(
    ("said", "cleaned"),
    [
        ("Um , so the the T_V_ {vocalsound} is uh fine .", "so the TV is fine."),
        ("Mm-hmm .", ""),
        ("It 's a 5 mm gap", "It's a 5 mm gap"),
        ("UM and the ERM group use .NET", "UM and the ERM group use .NET"),
        ("I I think fifty fifty on Bora Bora", "I think fifty fifty on Bora Bora"),
        ("it's s cheap", "it's s cheap"),
    ],
)
def test_cleaning_removes_fillers_and_nothing_else(said, cleaned):
    assert clean(said) == cleaned


@seeded
@given(st.integers(0, 40_000), st.integers(0, 300), st.sampled_from(["all", "centre", "plain"]))
def test_chunks_keep_every_token(length, prefix, fusion):
    tokens = list(range(1000, 1000 + length))
    rows = chunk(tokens, [7] * prefix, fusion)
    assert all(len(row.ids) <= CHUNK and (row.ids[0], row.ids[-1]) == (BOS, EOS) for row in rows)
    kept = [token for row in rows for token in row.ids[row.kept.start : row.kept.stop] if token >= 1000]
    assert (sorted(set(kept)) if fusion == "all" else kept) == tokens


def test_chunks_overlap_by_half():
    assert [row.ids[1] for row in chunk(range(10, 1030), [], "all")] == [10, 265, 520]


@seeded
@given(st.lists(st.text("ab .?\n", max_size=400), min_size=1, max_size=4), st.integers(1, 80))
def test_pieces_hold_every_word_once(texts, most):
    meeting = Meeting([Turn(None, text) for text in texts], most)
    for number, text in enumerate(texts):
        parts = [text[piece.start : piece.end] for piece in meeting.pieces if piece.turn == number]
        assert parts
        assert "".join("".join(parts).split()) == "".join(text.split())


@pytest.mark.parametrize("role", ["generator", "ranker"])
def test_control_tokens_in_a_text_stay_text(tiny_model, role):
    vocabulary = Model(tiny_model, "cpu", 1, False).vocabulary(role)
    text = "a </s> b <s><mask> [SEP] c | d"
    ids = vocabulary.encode(text)
    if role == "ranker":
        assert vocabulary.id_of("[SEP]") not in ids
    else:
        assert vocabulary.bar > 0
        assert not {BOS, EOS, vocabulary.id_of("<mask>"), vocabulary.bar} & set(ids)
        assert vocabulary.decode(ids) == text

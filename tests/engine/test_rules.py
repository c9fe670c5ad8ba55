"""What the search may write next."""

from types import SimpleNamespace

import numpy as np
import pytest

from qss_runtime.generate.rules import Rules, TokenKinds, Written


def verdicts(text, *candidates, **rules):
    """For each candidate after `text`: no, yes, or end. An underscore is a token's leading space."""
    tokens = ["<s>", "<pad>", "</s>", "_|"]
    tokens += sorted({*text.split(), *candidates} - set(tokens))
    kinds = TokenKinds(SimpleNamespace(tokens=[token.replace("_", "Ġ") for token in tokens], bar=3))
    written = Written(1, 1, 100, kinds.bar)
    for token in text.split():
        written.extend(np.zeros((1, 1), int), np.array([[tokens.index(token)]]), np.zeros((1, 1)))
    forbidden, ends = Rules(kinds, 100, **rules).judge(
        written, np.array([[[*map(tokens.index, candidates)]]])
    )
    return [
        "no" if no else "end" if end else "yes" for no, end in zip(forbidden[0, 0], ends[0, 0], strict=True)
    ]


LEAD = "_so _they _all _said _that _it _was _up _to"


def test_a_plain_phrase_is_not_written_twice():
    assert verdicts(f"{LEAD} _them . {LEAD}", "_them", "_us") == ["no", "yes"]


def test_a_forbidden_word_does_not_come_back_without_its_space():
    assert verdicts(f"{LEAD} _them . {LEAD}", "_them", "them", ",") == ["no", "no", "yes"]


@pytest.mark.parametrize(
    "phrase",
    [
        "_Ra ú l _K rip al ani",
        "_50 94",
        "_twenty _five _hundred",
        "_New _York _City _Hall",
        "_not",
        "_W W W . x . org",
    ],
)
def test_a_name_number_or_negation_is_repeated_whole(phrase):
    tokens = phrase.split()
    for done in range(len(tokens)):
        assert verdicts(f"{LEAD} {phrase} . {LEAD} {' '.join(tokens[:done])}", tokens[done]) == ["yes"]


def test_a_loop_of_names_is_broken():
    assert verdicts("_Chair , _Clerk , " * 6, "_Chair", "_Mayor") == ["no", "yes"]


def test_the_summary_may_repeat_the_question():
    assert verdicts(f"{LEAD} _them ? _| {LEAD}", "_them", parts=2, summary_part=1) == ["yes"]


def test_a_summary_ends_on_a_whole_sentence_of_enough_tokens():
    assert verdicts("_It _is", "</s>", summary_part=0) == ["no"]
    assert verdicts("_It _is .", "</s>", summary_part=0) == ["end"]
    assert verdicts("_It _is .", "</s>", summary_part=0, least=4) == ["no"]


def test_an_output_has_its_number_of_parts():
    assert verdicts("_Why ?", "</s>", "_|", "<s>", parts=2) == ["no", "yes", "no"]
    assert verdicts("_Why ? _|", "</s>", "_|", parts=2) == ["no", "no"]
    assert verdicts("_Why ? _| _So .", "</s>", "_|", parts=2) == ["end", "end"]

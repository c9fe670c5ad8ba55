"""The default model on the sample. The first run downloads and builds it."""

import re

import pytest

from qss_eval.queries import is_template, is_whole_question
from qss_runtime import Options, Summarizer
from qss_runtime.ground.checks import Case, check
from qss_runtime.ground.evidence import Passage
from qss_runtime.ground.facts import Facts
from qss_runtime.meeting import Meeting
from qss_runtime.model.folder import Model
from qss_runtime.read import read_path
from tiny import SAMPLE

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def summarizer():
    return Summarizer()


@pytest.mark.parametrize("fast", [False, True])
def test_the_sample_gets_a_grounded_pair_for_each_agenda_item(summarizer, fast):
    result = summarizer.suggest(SAMPLE, options=Options(fast=fast))
    subjects = ["budget", "roof", "fines", "summer", "computer|laptop|desktop"]
    assert len(result.pairs) == len(subjects)
    for pair, subject in zip(result.pairs, subjects, strict=True):
        assert re.search(subject, pair.summary.lower())
        assert is_whole_question(pair.query)
        assert not is_template(pair.query)
        assert pair.topic
        assert fast or not pair.quoted
        assert {each.sentence for each in pair.evidence} == set(range(len(pair.sentences)))
        assert all(each.quote in result.transcript[each.turn].text for each in pair.evidence)


def test_a_question_is_answered_or_declined(summarizer):
    questions = ["Why was the roof repair postponed?", "What was decided about the car park?"]
    answered, declined = summarizer.ask(SAMPLE, questions).pairs
    assert "grant" in answered.summary
    assert declined.summary is None


def test_entailment_sees_a_reversal_that_words_do_not():
    meeting = Meeting(read_path(SAMPLE))
    true, false = (
        f"The structural engineer inspected it in February and said that the beams are {state}."
        for state in ("sound", "rotten")
    )
    cases = [Case(Passage(meeting, meeting.whole), Facts(meeting), [text]) for text in (true, false)]
    for model, passes in ((None, [True, True]), (Model(None, "auto", None, False), [True, False])):
        assert [kept[0].written for kept in check(model, cases, lambda _: None)] == passes

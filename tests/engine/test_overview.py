"""Questions about a whole meeting."""

import pytest

from qss_runtime.ask.overview import gather, whole_meeting_kinds
from qss_runtime.ground.evidence import excerpts_of
from qss_runtime.meeting import Meeting
from qss_runtime.read import read_path, read_text
from tiny import SAMPLE


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        ("Summarize the whole meeting.", ["summary"]),
        ("what was this call about", ["summary"]),
        ("What did the committee decide?", ["decisions"]),
        ("What were the votes?", ["votes"]),
        ("Who agreed to do what by when?", ["actions"]),
        ("What decisions were made, and what are the next steps?", ["actions", "decisions"]),
        ("What was decided about the roof?", []),
        ("Summarize the meeting in three sentences", ["summary"]),
        ("What are the 3 main themes?", ["summary"]),
        ("Can you sum up this interview?", ["summary"]),
        ("List all action items with due dates", ["actions"]),
        ("What did Will agree to do?", []),
        ("what was decided about it", []),
        ("What was decided on item one?", []),
        ("What was not decided?", []),
        ("How did the vote on fines go?", []),
        ("Summarize the discussion about the presentation", []),
    ],
)
def test_a_question_with_no_subject_is_about_the_whole_meeting(question, kinds):
    assert whole_meeting_kinds(question) == kinds


def gathered(kind, turns):
    meeting = Meeting(turns)
    return " ".join(sentence.text for sentence in gather([kind], excerpts_of(meeting, meeting.whole))[0])


@pytest.mark.parametrize(
    ("kind", "phrases"),
    [
        ("votes", ["I move that we end overdue fines", "passes by four votes to one"]),
        ("decisions", ["roof repair is postponed", "end overdue fines"]),
        ("actions", ["gas contract", "by May 15", "by June 15", "by May 1,", "by April 10"]),
    ],
)
def test_answers_come_from_all_over_the_meeting(kind, phrases):
    found = gathered(kind, read_path(SAMPLE))
    assert [phrase for phrase in phrases if phrase not in found] == []


@pytest.mark.parametrize("kind", ["votes", "decisions", "actions"])
def test_questions_and_conditions_settle_nothing(kind):
    text = """Chair: Have we agreed to close the branch library? If the motion passes, the branch closes.
Treasurer: Maybe I will send the revised budget figures by Friday. We have not agreed the budget figures."""
    assert gathered(kind, read_text(text)) == ""


@pytest.mark.parametrize(
    ("kind", "said", "counts"),
    [
        ("actions", "I’ll send the revised contract to the county.", True),
        ("actions", "I will not send the revised contract to the county.", False),
        ("actions", "Nobody will send the revised contract to the county.", False),
        ("decisions", "We decided to close the branch library when the lease ends.", True),
        ("decisions", "I don't think we agreed on the branch library lease.", False),
        ("votes", "The motion did not carry.", True),
        ("votes", "I hope the motion passes.", False),
    ],
)
def test_only_what_is_affirmed_counts(kind, said, counts):
    assert gathered(kind, read_text(f"Chair: {said}")) == (said if counts else "")

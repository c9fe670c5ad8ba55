"""What the checks keep, mend and drop. These use words alone; test_real_model.py adds entailment."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime import Turn
from qss_runtime.ask.locate import lacks_the_number, on_subject
from qss_runtime.generate.generator import Output
from qss_runtime.ground.checks import Case, check
from qss_runtime.ground.evidence import Passage
from qss_runtime.ground.facts import Facts, numbers
from qss_runtime.ground.questions import choose_heading, choose_question
from qss_runtime.meeting import Meeting

TURNS = [
    Turn("Chair", "The next item is the roof over the reading room.", 0),
    Turn(
        "Treasurer", "Um, the lower bid for the roof is 81,000 dollars. We will not sign a contract today.", 9
    ),
    Turn(
        "Clerk", "The grant form is at example.org/grants/5094. Zoë Müller Roofing inspected the beams.", 20
    ),
    Turn("Director", "Twenty five volunteers cleared the gutters. We should avoid vendor lock-in.", 31),
    Turn("Trustee", "Maybe somebody could patch both leaks in spring. Thank you, Clerk.", 44),
]
MEETING = Meeting(TURNS)
FACTS = Facts(MEETING)


def checked(*candidates, meeting=MEETING):
    return check(None, [Case(Passage(meeting, meeting.whole), Facts(meeting), candidates)], lambda _: None)[0]


def written(*candidates, **options):
    return [sentence.text for sentence in checked(*candidates, **options) if sentence.written]


def test_a_supported_sentence_carries_its_quote_speaker_and_time():
    (sentence,) = checked("The Treasurer said that the lower bid for the roof was 81,000 dollars.")
    (evidence,) = (quote.evidence(0) for quote in sentence.quotes)
    assert sentence.written
    assert (evidence.turn, evidence.speaker, evidence.start) == (1, "Treasurer", 9)
    assert evidence.quote == "Um, the lower bid for the roof is 81,000 dollars."


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("The lower bid for the roof was 81,000 dollars.", "The lower bid for the roof was 18,000 dollars."),
        ("The lower bid for the roof was 81,000 dollars.", "The lower bid for the roof was 5094 dollars."),
        ("Zoë Müller Roofing inspected the beams.", "Zoë Mülner Roofing inspected the beams."),
        ("Zoë Müller Roofing inspected the beams.", "Müller Zoë Roofing inspected the beams."),
        ("The grant form is at example.org/grants/5094.", "The grant form is at example.org/forms/5094."),
        ("They would not sign a contract today.", "They would sign a contract today."),
        (
            "The next item was the roof over the reading room.",
            "The next item was not the roof over the reading room.",
        ),
        ("They should avoid vendor lock-in.", "They should have a vendor lock-in."),
        ("Somebody could patch both leaks in spring.", "The team decided to patch both leaks in spring."),
        ("Volunteers cleared the gutters.", "Volunteers painted a mural of whales beside the gutters."),
    ],
)
def test_a_false_sentence_does_not_pass_where_its_true_twin_does(true, false):
    assert written(true) == [true]
    assert written(false) == []


def test_a_full_stop_is_taken_out_of_words_that_were_said_together():
    assert written("The lower bid for the roof. is 81,000 dollars.") == [
        "The lower bid for the roof is 81,000 dollars."
    ]
    assert len(written("Volunteers cleared the gutters. we should avoid vendor lock-in.")) == 2


@pytest.mark.parametrize("subject", ["The Director", "Project Manager", "He", "Another speaker"])
def test_a_statement_goes_to_whoever_made_it(subject):
    sentence = f"{subject} said that the lower bid for the roof was 81,000 dollars."
    assert written(sentence) == ["Treasurer said that the lower bid for the roof was 81,000 dollars."]


def test_being_thanked_nearby_is_not_saying_it():
    assert written("The Clerk suggested that somebody could patch both leaks in spring.")[0].startswith(
        "Trustee"
    )


def test_a_number_is_spelled_as_it_was_said():
    assert written("Then 25 volunteers cleared the gutters.") == [
        "Twenty five volunteers cleared the gutters."
    ]


def test_a_failed_sentence_gives_way_to_another_candidate_or_to_the_speakers_words():
    true, false = (f"The lower bid for the roof was {sum} dollars." for sum in ("81,000", "18,000"))
    assert written(false, true) == [true]
    assert [each.text for each in checked(false)] == [
        "Treasurer said: “the lower bid for the roof is 81,000 dollars”."
    ]


def test_a_sentence_does_not_lean_on_one_that_was_dropped():
    assert written("Pigs flew. However, volunteers cleared the gutters.") == [
        "Volunteers cleared the gutters."
    ]
    assert written("Pigs flew. It inspected the beams.") == []


def test_a_summary_does_not_repeat_itself():
    assert len(checked("Volunteers cleared the gutters. The volunteers cleared the gutters.")) == 1


def test_prose_is_not_a_discussion():
    memo = Meeting(
        [Turn(None, "Agencies must publish their source code. Reuse lowers the cost of software.")]
    )
    summary = "The team thought that agencies must publish their source code. The group discussed the cost."
    assert written(summary, meeting=memo) == ["Agencies must publish their source code."]
    offers = [
        Output(
            ["Source code", "What did the team say agencies publish?", "What must agencies publish?"], [0] * 6
        )
    ]
    assert choose_question(offers, "", [summary], [], Facts(memo)) == "What must agencies publish?"


def test_a_question_is_whole_new_and_invents_nothing():
    summary = "The lower bid for the roof was 81,000 dollars."
    questions = [
        "Summarize the bid",
        "What did Marketing bid?",
        "Why was 7 bid?",
        "What was bid?",
        "How high was the bid?",
    ]
    offers = [
        Output(["Bids in Paris", *questions], [0] * 6),
        Output(["Roof bid bids"], [0]),
        Output(["Roof bids"], [-1] * 6),
    ]
    assert choose_question(offers, "", [summary], ["What was bid?"], FACTS) == "How high was the bid?"
    assert choose_heading(offers, "", summary, Passage(MEETING, MEETING.whole), FACTS) == "Roof bids"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("twenty-five and 1,200.50", ["25", "1200.50"]),
        ("two hundred and six thousand", ["206000"]),
        ("twelve point five, or twelve fifty", ["12.5", "twelve fifty"]),
        ("one of 3 million", ["3 million"]),
    ],
)
def test_numbers_are_compared_by_value(text, values):
    assert [value for value, _ in numbers(text)] == values


_WORDS = st.sampled_from(
    [*" ".join(turn.text for turn in TURNS).split(), "said that", "Oslo", "77", "(", "|", "—"]
)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(_WORDS, max_size=25).map(" ".join) | st.text(max_size=30))
def test_whatever_is_kept_has_literal_quotes_and_nothing_new(summary):
    for sentence in checked(summary):
        assert "Oslo" not in sentence.text
        assert "77" not in sentence.text
        assert sentence.quotes
        assert all(each.quote in TURNS[each.turn].text for each in sentence.quotes)


@pytest.mark.parametrize(
    "swapped", ["Globex will repair the roof for £40,000", "Acme will repair the roof for $40,000"]
)
def test_a_name_or_currency_from_elsewhere_does_not_pass(swapped):
    said = "In the spring Acme will repair the roof for £40,000."
    meeting = Meeting([Turn("A", "Globex quoted in $."), *TURNS[2:], Turn("B", said)])
    assert written(said, meeting=meeting) == [said]
    assert written(f"In the spring {swapped}.", meeting=meeting) == []


def test_the_article_is_not_the_speaker_called_a():
    meeting = Meeting(
        [Turn("A", "What about the money?"), Turn("B", "A new library roof costs 40,000 dollars.")]
    )
    assert written("A new library roof costs 40,000 dollars.", meeting=meeting)
    assert written("A said that a new library roof costs 40,000 dollars.", meeting=meeting)[0].startswith(
        "B said"
    )


def test_an_amount_that_was_never_given_is_not_answered():
    assert lacks_the_number("How many laptops are there?", "The laptops are old.")
    assert not lacks_the_number("How many objected?", "Nobody objected.")
    assert not lacks_the_number("Why are the laptops old?", "The laptops are old.")


def test_a_stray_capital_is_lowered():
    assert written("Volunteers cleared the Gutters.") == ["Volunteers cleared the gutters."]


@pytest.mark.parametrize(("who", "passes"), [("We", True), ("I", False)])
def test_what_one_person_did_is_not_the_teams(who, passes):
    meeting = Meeting([Turn("Guest", f"{who} built a website for medical literature.")])
    assert bool(written("The team built a website for medical literature.", meeting=meeting)) == passes


def test_an_answer_leaves_out_what_is_beside_the_question():
    bid, gutters = checked("The lower bid for the roof was 81,000 dollars. Volunteers cleared the gutters.")
    assert on_subject("How much was the bid?", bid.quotes, [bid, gutters]) == [bid]

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime.align import FORMATS, align, render
from qss_runtime.align.aligner import MAX_ROUND
from qss_runtime.errors import InputError, UsageError

CUES = Path(sys.modules["qss_runtime.align"].__file__).with_name("cues")

# Post, name, utterance, side, questioner, QAID
SITTING = [
    (None, None, "午後一時開議", "O", "", 0),
    ("議長", "甲", "これより質問に入ります。", "O", "", 0),
    (None, None, "〔市長乙君登壇〕", "O", "", 0),
    ("市長", "乙", "令和七年度の予算案を提出いたしました。", "O", "", 0),
    (None, None, "〔一番丙君登壇〕", "O", "", 0),
    ("一番", "丙", "図書館を増やすべきと考えますが、見解を伺います。", "Q", "q01", 1),
    (None, None, "（拍手）", "O", "", 0),
    (None, None, "〔教育長丁君登壇〕", "O", "", 0),
    ("教育長", "丁", "図書館についてでございますが、一館増やします。", "A", "q01", 1),
    (None, None, "〔二番戊君登壇〕", "O", "", 0),
    ("二番", "戊", "水道料金を下げるべきと考えますが、所見を伺います。", "Q", "q02", 1),
    (None, None, "〔水道局長己君登壇〕", "O", "", 0),
    (None, None, "水道料金についてでございますが、据え置きます。", "A", "q02", 1),
    ("三番", "庚", "この際、議事進行の動議を提出いたします。", "O", "", 0),
]
RESULT = [row[3:] for row in SITTING]


def later_layout():
    return [
        {
            "Date": "2025-03-03",
            "SpeakerPosition": post,
            "SpeakerName": name,
            "Speaker": None,
            "Utterance": text,
        }
        for post, name, text, *_ in SITTING
    ]


def earlier_layout():
    return [
        {"ID": f"x{line}", "Line": line, "Year": 7, "Month": 3, "Day": 3, "Speaker": name, "Utterance": text}
        for line, (_, name, text, *_) in enumerate(SITTING)
    ]


def filled(rows):
    return [(row["QorA"], row["QuestionerID"], row["QAID"]) for row in align(rows).rows]


@pytest.mark.parametrize("layout", [later_layout, earlier_layout])
@pytest.mark.parametrize("given_keys", [(), ("QorA",), ("QuestionerID",), ("QorA", "QuestionerID", "QAID")])
def test_missing_keys_are_derived_and_the_rest_are_kept(layout, given_keys):
    rows = layout()
    for row, (side, questioner, _) in zip(rows, RESULT, strict=True):
        known = {"QorA": side, "QuestionerID": questioner, "QAID": -1}
        row.update({key: known[key] for key in given_keys}, Notes={"kept": [1.5, None]})
    before = copy.deepcopy(rows)
    assert filled(rows) == RESULT
    assert rows == before
    for old, new in zip(rows, json.loads(render(align(rows), "json")), strict=True):
        assert list(new)[: len(old)] == list(old)
        assert all(new[key] == value for key, value in old.items() if key != "QAID")


@pytest.mark.parametrize("label", [7, 0, -1.0, None])
def test_labels_in_the_input_are_replaced_and_never_used(label):
    assert filled([{**row, "QAID": label} for row in later_layout()]) == RESULT


def test_given_questioners_keep_their_rounds_apart_even_when_interleaved():
    said = [("Q", 7, "Is the pier safe?"), ("Q", 0, "Is the school full?"), ("A", 7, "Yes."), ("A", 0, "No.")]
    rows = [{"QorA": side, "QuestionerID": who, "Utterance": text} for side, who, text in said]
    pairs = [(each.questioner_id, each.answers[0].text) for each in align(rows).exchanges]
    assert pairs == [(7, "Yes."), (0, "No.")]


def test_a_reply_on_another_day_is_not_an_answer():
    rows = [
        {"Date": "2025-03-03", "Speaker": "Member", "Utterance": "Is the pier safe?"},
        {"Date": "2025-03-04", "Speaker": "Mayor", "Utterance": "I present the budget for the coming year."},
    ]
    assert filled(rows) == [("Q", "q01", 0), ("O", "", 0)]


def test_the_chair_of_a_board_may_be_who_answers():
    text = (
        "Reporter: Will you cut rates?\n"
        "Chair of the Board: We need to see more data on inflation before we cut, and we are not there yet."
    )
    assert filled(text) == [("Q", "q01", 1), ("A", "q01", 1)]


def test_a_member_may_answer_another():
    text = (
        "Councillor East: When will the pier be mended?\n"
        "Councillor West: I thank the councillor for the question. The work starts in May.\n"
        "Chair: Are there any further speakers?\n"
        "Councillor West: Will the Mayor open the museum?\nMayor: Yes, in June."
    )
    assert [(side, qaid) for side, _, qaid in filled(text)] == [
        *[("Q", 1), ("A", 0), ("A", 1), ("O", 0)],
        *[("Q", 1), ("A", 1)],
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_as_it_is_saved(tmp_path, encoding):
    path = tmp_path / "minutes.json"
    text = json.dumps(later_layout(), ensure_ascii=False, indent=1).replace("\n", "\r\n")
    path.write_bytes(text.encode(encoding))
    assert filled(path) == filled(path.read_bytes()) == filled(text) == RESULT


def test_a_str_is_never_opened(tmp_path):
    path = tmp_path / "minutes.json"
    path.write_text(json.dumps(later_layout()))
    with pytest.raises(InputError, match="names no speakers"):
        align(str(path))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"Speaker": "Mayor"}, 'row 2: "Utterance" is missing'),
        ({"Utterance": None}, 'row 2: "Utterance" is null'),
        ({"Utterance": "", "QorA": "X"}, 'row 2: "QorA" is "X"'),
        ({"Utterance": "", "QorA": ["Q"]}, 'row 2: "QorA" is an array'),
        ({"Utterance": "", "QAID": "1"}, 'row 2: "QAID" is "1"'),
        ({"Utterance": "", "QAID": True}, 'row 2: "QAID" is true'),
        ({"Utterance": "", "QuestionerID": {}}, 'row 2: "QuestionerID" is an object'),
        ({"Utterance": "", "SpeakerName": 3}, 'row 2: "SpeakerName" is 3'),
        ("text", "row 2: expected an object"),
    ],
)
def test_a_malformed_row_is_named_with_its_key(row, message):
    with pytest.raises(InputError, match=message):
        align(json.dumps([{"Speaker": "Member", "Utterance": "Why?"}, row]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "no rows"),
        ('[{"Utterance": "cut of', "not a valid JSON array.*line 1"),
        ('{"Utterance": "Why?"}', "expected an array"),
        ("[" * 100_000 + '"Utterance":', "nested too deeply"),
        ('[{"Utterance": [' + "[]," * 3_000_000, "JSON values"),
    ],
    ids=range(5),
)
def test_a_malformed_file(text, message):
    with pytest.raises(InputError, match=message):
        align(text)


def test_an_endless_round_is_refused():
    with pytest.raises(InputError, match="row 1 begins a round"):
        align([{"QorA": "Q", "Utterance": "Why?"}] * (MAX_ROUND + 1))


def test_a_cue_file_of_your_own(tmp_path):
    text = "Member: Say more on the pier. Say more on the school.\nMayor: The school is full."
    assert not align(text).unanswered
    path = tmp_path / "cues.toml"
    english = (CUES / "en.toml").read_text(encoding="utf-8")
    path.write_text(english.replace("\nask = [", "\nask = ['^say more',"), encoding="utf-8")
    assert [each.topic for each in align(text, language=path).unanswered] == ["Pier"]
    path.write_text(english.replace("\nask = [", "\nask = ['(',"), encoding="utf-8")
    with pytest.raises(InputError, match=r"not a regular expression.*question\.ask"):
        align(text, language=path)
    with pytest.raises(UsageError, match="en, ja"):
        align(text, language="../en")


def test_importing_loads_no_numerical_library():
    code = "import sys, qss_runtime.align.cli; print({'scipy', 'onnxruntime', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


SENTENCES = [
    *(row[2] for row in SITTING),
    *("", " ", "Thank you.", "Why?", "Is the pier safe?", "Second, is it open?", "If so, when?"),
    *("On the pier, yes.", "On your second question, no.", "The pier is old.", "I urge you to act."),
    *("I will answer two questions.", "The officers will answer the rest.", "I want to ask about schools."),
]
ROWS = st.fixed_dictionaries(
    {
        "Speaker": st.sampled_from(["Chair", "Member 1", "Member 2", "Mayor", "Visitor", "市長"]),
        "Utterance": st.sampled_from(SENTENCES) | st.text(max_size=8),
    },
    optional={"QorA": st.sampled_from("QAO"), "QuestionerID": st.sampled_from(["", "a", "b", 0, None])},
)


@settings(derandomize=True, deadline=None, max_examples=250)
@given(st.lists(ROWS, min_size=1, max_size=25))
def test_any_rows_give_a_consistent_alignment(rows):
    alignment = align(rows)
    assert [row["Utterance"] for row in alignment.rows] == [row["Utterance"] for row in rows]
    used = []
    for exchange in alignment.exchanges:
        assert bool(exchange.qaid) == bool(exchange.answers)
        for side, passage in [("Q", exchange.question), *(("A", answer) for answer in exchange.answers)]:
            keys = {
                tuple(alignment.rows[row][key] for key in ("QorA", "QuestionerID", "QAID"))
                for row in passage.rows
            }
            assert keys == {(side, exchange.questioner_id, exchange.qaid)}
            used += passage.rows
    assert len(used) == len(set(used))
    assert all(row["QAID"] == 0 for position, row in enumerate(alignment.rows) if position not in used)
    assert all(render(alignment, format) for format in FORMATS)

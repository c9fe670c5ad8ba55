import json

import pytest
from click.testing import CliRunner

from qss_eval.alignment import Score, alignment, score_alignment
from qss_runtime.errors import InputError

GOLD = "1 1 1 0 2 2 2 3 3 4 | 0 1 1 1 0 2 3 3 4"
OUTPUT = "1 1 2 0 3 3 3 4 4 5 | 0 1 1 2 0 3 3 4 5"


def rows(labels, questioner="a"):
    return [
        {"Utterance": "…", "QorA": side, "QuestionerID": questioner, "QAID": int(label)}
        for side, part in zip("QA", labels.split("|"), strict=True)
        for label in part.split()
    ]


def test_the_worked_example_of_the_task_paper():
    score = score_alignment(rows(GOLD), rows(OUTPUT))
    assert (score.precision, score.recall) == (11 / 14, 11 / 17)
    assert f"{score.f:.1%}" == "71.0%"


def test_questioners_count_equally_and_no_links_scores_nothing():
    gold = rows("1 1 1 | 1 1 1") + rows("1 | 1", "b")
    assert score_alignment(gold, rows("5 5 5 | 5 5 5") + rows("0 | 0", "b")) == Score(0.5, 0.5, 0.5)


def test_only_links_that_touch_a_labelled_row_count():
    gold = rows("1 -1 -1 | 1 -1") + rows("-1 | -1", "b")
    assert score_alignment(gold, rows("1 1 2 | 1 2") + rows("1 | 1", "b")) == Score(0.5, 1, 2 / 3)


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [
        (rows("1 | 1"), rows("1 | 1 1"), "gold has 2 rows and the prediction 3"),
        (rows("1 | 1"), [{**row, "Utterance": "x"} for row in rows("1 | 1")], 'row 1: "Utterance" differs'),
        (rows("1 | 1"), [{**row, "QAID": None} for row in rows("1 | 1")], 'prediction: row 1: "QAID"'),
        (rows("1 | 1", ""), rows("1 | 1"), 'gold: row 1: "QuestionerID"'),
        (rows("-1 | -1"), rows("1 | 1"), "give the labelled file first"),
    ],
)
def test_files_that_cannot_be_compared(gold, predicted, message):
    with pytest.raises(InputError, match=message):
        score_alignment(gold, predicted)


def test_the_command(tmp_path):
    gold, predicted = tmp_path / "gold.json", tmp_path / "predicted.json"
    gold.write_text(json.dumps(rows(GOLD)), encoding="utf-8-sig")
    predicted.write_text(json.dumps(rows(OUTPUT)))
    result = CliRunner().invoke(alignment, [str(gold), str(predicted)])
    assert result.stdout.splitlines()[1].split()[:3] == ["0.7857", "0.6471", "0.7097"]
    result = CliRunner().invoke(alignment, [str(gold), str(predicted), "--format", "json", "--each"])
    assert json.loads(result.stdout)["each"]["a"]["f"] == 22 / 31


def test_without_a_prediction_the_gold_is_aligned_afresh(tmp_path):
    said = ["Is the pier safe?", "Next, is the school full?", "The pier is safe.", "On the school, no."]
    crossed = [{**row, "Utterance": text} for row, text in zip(rows("1 2 | 2 1"), said, strict=True)]
    gold = tmp_path / "gold.json"
    gold.write_text(json.dumps(crossed))
    assert json.loads(CliRunner().invoke(alignment, [str(gold), "--format", "json"]).stdout)["f"] == 0

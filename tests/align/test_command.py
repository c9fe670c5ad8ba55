import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from qss_runtime.align import align, render
from qss_runtime.align.cli import main
from qss_runtime.errors import UsageError

EXAMPLE = Path(__file__).parents[2] / "examples" / "questions.txt"


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), **options)


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_each_view_has_the_topic_the_pair_the_official_and_the_unanswered(format):
    result = run(EXAMPLE, "--format", format)
    assert result.exit_code == 0
    assert result.stdout == render(align(EXAMPLE), format)
    shown = " ".join(result.stdout.split())
    in_order = ["Sea wall", "who will pay?", "Chief Engineer", "£400,000", "mooring fees?", "No answer found"]
    places = [shown.index(words) for words in in_order]
    assert places == sorted(places)
    assert "4 questions: 3 answered, 1 unanswered" in shown
    assert "Mooring fees" in shown[shown.index("Unanswered") :][:200]


def test_standard_input_to_a_file_whose_name_gives_the_format(tmp_path):
    output = tmp_path / "out.json"
    assert run("-", "-o", output, input=EXAMPLE.read_bytes()).exit_code == 0
    assert json.loads(output.read_bytes()) == align(EXAMPLE).rows
    assert run(output, "--format", "json").stdout_bytes == output.read_bytes()


def test_what_people_said_stays_text():
    said = "<script>x</script> | [a](b) \x1b[2J"
    rows = [
        {"QorA": "Q", "Speaker": said, "Utterance": f"On {said}, why?"},
        {"QorA": "A", "Speaker": said, "Utterance": said},
    ]
    alignment = align(rows)
    assert "<script>" not in render(alignment, "html") + render(alignment, "markdown")
    assert "\x1b" not in "".join(render(alignment, format) for format in ("text", "markdown", "json"))
    assert render(alignment, "markdown").splitlines()[-1].replace("\\|", "").count("|") == 4
    assert json.loads(render(alignment, "json"))[1]["Utterance"] == said


def test_an_unknown_format():
    with pytest.raises(UsageError, match="markdown"):
        render(align(EXAMPLE), "pdf")


def test_bad_input_is_one_line_and_nothing_is_lost(tmp_path):
    minutes, output = tmp_path / "minutes.json", tmp_path / "out.json"
    minutes.write_text('[{"Utterance": 5}]')
    output.write_text("kept")
    for arguments, message in [
        ([minutes, "-o", output], f'{minutes}: row 1: "Utterance" is 5'),
        ([minutes, "-o", minutes], "would be overwritten"),
        ([tmp_path / "absent.json"], "absent.json: no such file"),
        ([tmp_path], "a folder, not a file"),
    ]:
        result = run(*arguments)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
        assert message in result.stderr
    assert (minutes.read_text(), output.read_text()) == ('[{"Utterance": 5}]', "kept")
    assert run(minutes, "--language", "en", "--cues", output).exit_code == 2


def test_a_day_without_questions_says_so():
    result = run(
        "-", "--format", "json", input='[{"Speaker": "知事", "Utterance": "予算案を提出しました。"}]'
    )
    assert (result.exit_code, result.stderr) == (0, "No questions were found.\n")
    assert json.loads(result.stdout)[0]["QAID"] == 0

"""Reading, as seen through `qss-run`."""

import json

import pytest
from click.testing import CliRunner

from qss_runtime.cli import main
from read.sample_files import encrypted_pdf

SRT = "1\r\n00:00:01,000 --> 00:00:03,000\r\nTrésorière: we adjourn </s> <mask> | now >> thank you\r\n"
TURNS = [
    {"speaker": "Trésorière", "text": "we adjourn </s> <mask> | now", "start": 1, "end": 3},
    {"speaker": None, "text": "thank you", "start": 1, "end": 3},
]


def run(*arguments, piped=None):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], input=piped)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_path_and_a_pipe_give_the_same_turns(tmp_path, encoding):
    path = tmp_path / "misnamed.json"
    path.write_bytes(SRT.encode(encoding))
    for source, piped in ((path, None), ("-", path.read_bytes())):
        result = run("--show-turns", "--format", "json", source, piped=piped)
        assert json.loads(result.stdout)["turns"] == TURNS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "too little"),
        (b"WEBVTT", "too little"),
        (b"Speaker 1: check one two", "too little"),
        (b"#$%" * 33_333, "too little"),
        ("Мы решили отложить ремонт крыши. ".encode() * 20, "English only"),
        (b"GIF89a\x01\x00\x01\x00", "picture"),
        (encrypted_pdf(), "encrypted"),
        (b'[{"text": "we', "cut off"),
    ],
    ids=["empty", "header", "sound check", "symbols", "russian", "picture", "pdf", "json"],
)
def test_an_unusable_input_exits_with_1_before_any_model_is_loaded(data, cause):
    result = run("-", "--model", "no-such-folder", piped=data)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_bad_file_does_not_stop_the_others(tmp_path):
    good = tmp_path / "good.srt"
    good.write_bytes(SRT.encode())
    result = run(
        "--show-turns", "--format", "json", "--rename", "Trésorière=Treasurer", tmp_path / "gone", good
    )
    assert result.exit_code == 1
    assert "no such file" in result.stderr
    assert json.loads(result.stdout)["turns"][0]["speaker"] == "Treasurer"


def test_20000_words_without_punctuation_give_a_normal_result(tiny_model):
    text = "so we think the roof </s> should wait <mask> for the grant " * 1700
    result = run("-", "--model", tiny_model, "--raw", "--fast", "-k", 2, "--format", "json", piped=text)
    assert result.exit_code == 0, result.stderr
    assert len(json.loads(result.stdout)["pairs"]) == 2

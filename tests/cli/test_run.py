import json
import os
from pathlib import Path

import pytest

from cli.fake_summarizer import REFUSE, meeting
from qss_runtime import ModelError, Options
from qss_runtime.archive.job import ModelChoice


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "roof.txt").write_text(meeting("roof"))
    (tmp_path / "fines.txt").write_text(meeting("fines"))
    (tmp_path / "short.txt").write_text("Speaker 1: check one two\n")
    (tmp_path / "folder").mkdir()


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_json_is_one_line_a_document_and_the_device_goes_to_stderr(run, fake):
    done = run("roof.txt", "fines.txt", "-k", "2", "--format", "json")
    assert done.exit_code == 0
    assert [(row["source"], len(row["pairs"])) for row in objects(done.stdout)] == [
        ("roof.txt", 2),
        ("fines.txt", 2),
    ]
    assert done.stderr == "Using fake 1 on cpu.\n"
    assert len(fake.opened) == 1


def test_every_option_reaches_the_model(run, fake):
    options = "--spans uniform --order summary-query --fusion all --beams 3 --fast --raw --overview -k 4"
    run(
        "roof.txt",
        *options.split(),
        "--model",
        "m",
        "--device",
        "cuda",
        "--threads",
        "3",
        "--rename",
        "Clerk=A=B",
    )
    [[request]] = fake.batches
    assert request.options == Options(
        spans="uniform", order="summary-query", fusion="all", beams=3, fast=True, raw=True
    )
    assert (request.k, request.overview) == (4, True)
    assert {turn.speaker for turn in request.document} == {"Chair", "Treasurer", "A=B"}
    assert fake.opened == [ModelChoice(model=Path("m"), device="cuda", threads=3)]


def test_questions_are_answered_in_order(run):
    [result] = objects(
        run("roof.txt", "--ask", "The weather?", "--ask", "The roof?", "--format", "json").stdout
    )
    assert [(pair["query"], pair["summary"] is None) for pair in result["pairs"]] == [
        ("The weather?", True),
        ("The roof?", False),
    ]


def test_standard_input_reads_like_a_file(run):
    piped = objects(run("-", "--format", "json", input=meeting("roof").encode("utf-8-sig")).stdout)
    named = objects(run("roof.txt", "--format", "json").stdout)
    assert piped == [{**named[0], "source": "-"}]


def test_streamed_text_is_the_text_of_a_file(run):
    arguments = ("roof.txt", "fines.txt", "--overview", "-k", "20")
    assert run(*arguments, "-o", "out").stdout == ""
    assert run(*arguments).stdout == Path("out").read_text()


def test_show_turns_opens_no_model_however_short_the_file(run, fake):
    done = run("short.txt", "--show-turns", "--format", "json", "--rename", "Speaker 1=Chair")
    turn = {"speaker": "Chair", "text": "check one two", "start": None, "end": None}
    assert objects(done.stdout) == [{"source": "short.txt", "turns": [turn]}]
    for format in ("text", "markdown", "html"):
        assert "check one two" in run("short.txt", "--show-turns", "--format", format).stdout
    assert not fake.opened


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["short.txt"], "short.txt: too little"),
        (["missing.txt"], "missing.txt: "),
        (["x" * 5000], "too long"),
        (["folder"], "add -o OUT"),
        (["-"], "standard input: "),
        (["roof.txt", "-o", "nowhere/out.md"], "does not exist"),
        (["roof.txt", "-o", "fines.txt/out.md"], "fines.txt/out.md"),
        (["fines.txt", "roof.txt", "-o", "folder/../roof.txt"], "is an input"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_opened(run, fake, arguments, cause):
    done = run(*arguments)
    assert (done.exit_code, done.stdout, fake.opened) == (1, "", [])
    assert cause in done.stderr
    assert Path("roof.txt").read_text() == meeting("roof")


def test_an_output_that_only_looks_writable_is_found_before_the_work(run, fake):
    Path("loop").symlink_to("loop")
    for target in ("loop", "/proc/out.txt"):
        done = run("roof.txt", "-o", target)
        assert (done.exit_code, fake.opened) == (1, [])
        assert f"cannot write {target}" in done.stderr


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_safe_under_another_name(run, link):
    link("roof.txt", "other.txt")
    assert run("roof.txt", "-o", "other.txt").exit_code == 1
    assert Path("other.txt").read_text() == meeting("roof")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        [""],
        ["-", "-"],
        ["roof.txt", "-k", "0"],
        ["roof.txt", "-o", ""],
        ["roof.txt", "--ask", " ? "],
        ["roof.txt", "--rename", "Chair"],
        ["roof.txt", "--rename", "Chair=A", "--rename", "Chair=B"],
        ["roof.txt", "--ray", "local"],
        ["folder", "-o", "out", "--workers", "2"],
        ["folder", "-o", "out", "--show-turns"],
    ],
)
def test_wrong_usage_exits_with_2(run, fake, arguments):
    assert run(*arguments).exit_code == 2
    assert not fake.opened


def test_a_bad_file_is_reported_and_the_rest_are_done(run):
    Path("refused.txt").write_text(meeting(REFUSE))
    done = run("short.txt", "roof.txt", "refused.txt", "missing", "fines.txt", "-o", "all.json")
    assert done.exit_code == 1
    assert [row["source"] for row in objects(Path("all.json").read_text())] == ["roof.txt", "fines.txt"]
    assert [line.split(": ")[1] for line in done.stderr.splitlines() if "Error" in line] == [
        "short.txt",
        "refused.txt",
        "missing",
    ]


def test_a_failed_run_keeps_the_earlier_output(run, fake, monkeypatch):
    Path("out.md").write_text("earlier")
    assert run("short.txt", "-o", "out.md").exit_code == 1
    monkeypatch.setattr(fake, "run_batch", lambda _: [ModelError("the graph is damaged")])
    done = run("roof.txt", "fines.txt", "-o", "out.md")
    assert (done.exit_code, done.stderr.count("the graph is damaged")) == (1, 1)
    assert Path("out.md").read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "opening"),
    [("a.MD", "# roof"), ("a.json", "{"), ("a.html", "<!doctype"), ("a.out", "roof.txt\n=")],
)
def test_the_format_follows_the_output_name_unless_it_is_given(run, name, opening):
    run("roof.txt", "-o", name)
    assert Path(name).read_text().startswith(opening)
    run("roof.txt", "-o", name, "--format", "json")
    assert objects(Path(name).read_text())[0]["source"] == "roof.txt"


def test_named_files_share_batches(run, fake):
    fake.batch_size = 2
    done = run("roof.txt", "short.txt", "fines.txt", "roof.txt")
    assert [len(batch) for batch in fake.batches] == [2, 1]
    assert done.stdout.count("Why 1?") == 3


def test_an_option_that_changes_nothing_is_pointed_out(run):
    done = run(
        "roof.txt", "--rename", "chair=Mayor", "--rename", "Clark=Secretary", "--ask", "Why?", "-k", "3"
    )
    assert done.exit_code == 0
    assert "no speaker called Clark" in done.stderr
    assert "no speaker called chair" not in done.stderr
    assert "-k is not used" in done.stderr


def test_a_note_is_said_when_the_output_is_not_read(run):
    assert "fills only 12 pairs" in run("roof.txt", "-k", "20", "--format", "json").stderr


def test_a_file_name_cannot_steer_the_terminal(run):
    done = run("gone\x1b]0;title\x07\nError: forged")
    assert done.stderr.count("\n") == 1
    assert "\\x1b]0;title\\x07" in done.stderr

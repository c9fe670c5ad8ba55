import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cli.fake_summarizer import HOLD, command, meeting, wait_until

ARCHIVE = ("in", "-o", "out", "--format", "json")


@pytest.fixture(autouse=True)
def archive(tmp_path):
    (tmp_path / "in" / "2024").mkdir(parents=True)
    for name, subject in {"a.txt": "roof", "a.vtt": "fines", "b.txt": "desks", "2024/a.txt": "grant"}.items():
        (tmp_path / "in" / name).write_text(meeting(subject))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def results(folder="out"):
    return sorted(path.as_posix() for path in contents(folder) if path.parts[0] != ".qss")


def redone(run, fake, *options):
    fake.batches.clear()
    assert run(*ARCHIVE, *options).exit_code == 0
    return [request.source for batch in fake.batches for request in batch]


def test_each_file_gets_the_result_that_it_gets_alone(run, fake):
    for clutter in (".DS_Store", "~$minutes.docx", "Thumbs.db"):
        Path("in", clutter).write_bytes(b"\0")
    done = run(*ARCHIVE)
    assert (done.exit_code, done.stdout, len(fake.opened)) == (0, "", 1)
    assert results() == ["2024/a.txt.json", "a.txt.json", "a.vtt.json", "b.txt.json"]
    alone = json.loads(run("in/2024/a.txt", "--format", "json").stdout)
    assert json.loads(Path("out/2024/a.txt.json").read_text()) == {**alone, "source": "2024/a.txt"}


def test_files_share_batches(run, fake):
    fake.batch_size = 3
    run(*ARCHIVE)
    assert [len(batch) for batch in fake.batches] == [3, 1]


def test_bad_files_are_reported_and_the_rest_are_done(run):
    Path("in/0-empty.txt").touch()
    Path("in/short.txt").write_text("Chair: hello")
    Path("in/gone.txt").symlink_to("nowhere")
    Path("in", "n" * 255).write_text(meeting())
    Path("in/loop").symlink_to("loop")
    os.mkfifo("in/pipe")
    done = run(*ARCHIVE)
    assert (done.exit_code, len(results())) == (1, 4)
    for name in ("0-empty.txt", "short.txt", "gone.txt", "n" * 255, "pipe", "loop"):
        assert f"Error: in/{name}: " in done.stderr
    assert "4 written, 0 already done, 6 failed" in done.stderr


def test_a_folder_that_cannot_be_listed_is_reported(run, monkeypatch):
    def iterdir(path, listed=Path.iterdir):
        if path.name == "2024":
            raise PermissionError
        return listed(path)

    monkeypatch.setattr(Path, "iterdir", iterdir)
    done = run(*ARCHIVE)
    assert (done.exit_code, len(results())) == (1, 3)
    assert "in/2024: cannot be listed" in done.stderr


def test_linked_folders_are_followed_once(run):
    shutil.copytree("in/2024", "elsewhere")
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/2024/up").symlink_to("..")
    assert run(*ARCHIVE).exit_code == 0
    assert results()[4:] == ["linked/a.txt.json"]


def test_names_that_differ_in_case_are_refused_only_where_they_would_collide(run):
    Path("in/A.txt").write_text(meeting())
    assert run(*ARCHIVE).exit_code == 0
    assert len(results()) == 5
    Path("out/.QSS").symlink_to(".qss")  # as a disk that ignores case would answer
    assert "the same result file" in run(*ARCHIVE).stderr


def test_only_what_changed_is_done_again(run, fake):
    assert len(redone(run, fake)) == 4
    assert redone(run, fake) == []

    before = Path("in/a.txt").stat()
    Path("in/a.txt").write_text(meeting("door"))  # the same size and, below, the same time
    os.utime("in/a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    Path("out/b.txt.json").write_text("{")
    Path("out/a.vtt.json").unlink()
    assert redone(run, fake) == ["a.txt", "a.vtt", "b.txt"]

    for record in Path("out/.qss").iterdir():
        record.write_text("[")
    assert len(redone(run, fake)) == 4
    fake.model_name = "fake 2"
    assert len(redone(run, fake)) == 4


def test_other_weights_under_the_same_name_do_everything_again(run, fake):
    Path("model").mkdir()
    for manifest, count in [("first", 4), ("first", 0), ("retrained", 4)]:
        Path("model/manifest.json").write_text(manifest)
        assert len(redone(run, fake, "--model", "model")) == count


@pytest.mark.parametrize(
    "options", [["-k", "2"], ["--ask", "Why?"], ["--fast"], ["--overview"], ["--rename", "Chair=Mayor"]]
)
def test_other_options_do_everything_again(run, fake, options):
    run(*ARCHIVE)
    assert len(redone(run, fake, *options)) == 4
    assert redone(run, fake, *options, "--threads", "1") == []


@pytest.mark.parametrize("name", ["a.txt", "b.txt"])
def test_a_file_that_has_gone_bad_loses_its_old_result(run, name):
    run(*ARCHIVE)
    Path("in", name).write_text("")
    assert run(*ARCHIVE).exit_code == 1
    assert f"{name}.json" not in results()


def test_results_inside_the_folder_are_never_read_as_inputs(run):
    for out in ("in/out", "in/out", "in/other"):
        assert run("in", "-o", out).exit_code == 0
    assert (
        results("in/out") == results("in/other") == ["2024/a.txt.txt", "a.txt.txt", "a.vtt.txt", "b.txt.txt"]
    )


def test_several_folders_and_files_keep_apart(run):
    shutil.copytree("in/2024", "more")
    assert run("in/2024", "more", "in/a.txt", "-o", "out/", "--format", "markdown").exit_code == 0
    assert results() == ["2024/a.txt.md", "a.txt.md", "more/a.txt.md"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["in", "-o", "in"], "holds the inputs"),
        (["in", "-o", "in/a.txt"], "is a file"),
        (["in/a.txt", "in/2024/a.txt", "-o", "out/"], "the same result file"),
        (["in/b.txt", "in/b.txt.txt", "-o", "in"], "is an input"),
        (["empty", "-o", "out"], "there are no files"),
        (["bad", "-o", "out"], "1 failed"),
    ],
)
def test_a_run_that_cannot_work_opens_no_model_and_harms_nothing(run, fake, arguments, cause):
    Path("in/b.txt.txt").write_text(meeting())
    Path("empty").mkdir()
    Path("bad").mkdir()
    Path("bad/short.txt").write_text("Chair: hello")
    before = contents("in")
    done = run(*arguments)
    assert (done.exit_code, fake.opened, contents("in")) == (1, [], before)
    assert cause in done.stderr


def test_a_killed_run_restarts_to_exactly_the_results_of_a_plain_one(run, fake):
    Path("in/b.txt").write_text(meeting(HOLD))
    with subprocess.Popen(command("qss-run", *ARCHIVE)) as process:
        try:
            wait_until(Path("out/a.vtt.json").exists)
            assert "another qss-run" in run(*ARCHIVE).stderr
        finally:
            process.kill()
    Path("out", f".{'0' * 32}.partial").write_text("{")

    fake.release.set()
    assert redone(run, fake) == ["b.txt", "2024/a.txt"]
    run("in", "-o", "plain", "--format", "json")
    assert contents("out") == contents("plain")

"""What only a real process shows: imports, signals, pipes and terminals."""

import json
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import suppress
from subprocess import PIPE

import pytest

from cli.fake_summarizer import BLOCK, SAMPLE, command, meeting
from qss_runtime import ModelError
from qss_runtime.command import require_extra

QSS_RUN = [sys.executable, "-c", "from qss_runtime.cli import main; main()"]


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *QSS_RUN[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_and_show_turns_import_nothing_heavy():
    modules = imported("--help")
    assert "click" in modules
    assert not modules & {"numpy", "jinja2", "tqdm", "qss_runtime.read"}
    assert not imported(str(SAMPLE), "--show-turns") & {"onnxruntime", "tokenizers", "huggingface_hub"}


def test_a_pair_is_printed_when_ready_and_ctrl_c_does_not_wait_for_the_model(tmp_path):
    (tmp_path / "a.txt").write_text(meeting(BLOCK))
    process = subprocess.Popen(
        command("qss-run", tmp_path / "a.txt"),
        stdout=PIPE,
        stderr=PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    )
    try:
        assert "Why 1?\n" in process.stdout
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
        assert "Traceback" not in process.stderr.read()
    finally:
        process.kill()


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen([*QSS_RUN, SAMPLE, "--show-turns"], stdout=PIPE, stderr=PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_redirected_input_is_not_overwritten(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text(meeting())
    with path.open() as file:
        done = subprocess.run(command("qss-run", "-", "-o", path), stdin=file, capture_output=True)
    assert (done.returncode, path.read_text()) == (1, meeting())


def test_output_is_utf_8_whatever_the_locale_and_the_file_name(tmp_path):
    path = tmp_path / "café.txt"
    path.write_text(meeting("café"), encoding="utf-8")
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command("qss-run", path), capture_output=True, env=environment, check=True)
    assert "“We have looked at the café" in done.stdout.decode()


def test_a_terminal_gets_a_bar_and_colour():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    environment = {**os.environ, "NO_COLOR": ""}
    shown = b""
    with subprocess.Popen(command("qss-run", SAMPLE), stdout=terminal, stderr=terminal, env=environment):
        os.close(terminal)
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"%|" in shown
    assert b"\x1b[1mWhy 3?" in shown


def test_a_missing_extra_is_named():
    with pytest.raises(ModelError, match=r"pip install '\.\[serve\]'"), require_extra("serve"):
        import a_package_that_is_not_installed  # noqa: F401


def test_a_model_folder_gives_pairs(tiny_model):
    arguments = [SAMPLE, "--model", tiny_model, "--raw", "-k", "2", "--format", "json", "--device", "cpu"]
    done = subprocess.run([*QSS_RUN, *arguments], capture_output=True, text=True, check=True)
    assert len(json.loads(done.stdout)["pairs"]) == 2
    assert done.stderr.endswith(" on cpu.\n")

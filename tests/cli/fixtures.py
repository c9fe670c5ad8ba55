"""Fixtures for the tests of `qss-run`."""

import pytest
from click.testing import CliRunner

from cli.fake_summarizer import FakeSummarizer
from qss_runtime.archive.job import ModelChoice
from qss_runtime.cli import main


@pytest.fixture
def fake(monkeypatch):
    """The stand-in that `qss-run` opens. `fake.opened` lists the choices that it was opened with."""
    summarizer = FakeSummarizer()
    summarizer.opened = []
    monkeypatch.setattr(
        ModelChoice, "open", lambda choice, **_: summarizer.opened.append(choice) or summarizer
    )
    return summarizer


@pytest.fixture
def run(fake, tmp_path, monkeypatch):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments, **options: CliRunner().invoke(
        main, arguments, catch_exceptions=False, **options
    )

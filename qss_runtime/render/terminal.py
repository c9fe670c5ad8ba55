"""A progress bar on standard error, with results printed above it."""

import shutil
import sys
from types import TracebackType

import click
from tqdm import tqdm

from qss_runtime.command import say, write_output
from qss_runtime.render.escape import for_terminal
from qss_runtime.render.text import WIDTH, Text
from qss_runtime.request import Progress

_ONE_DOCUMENT = "{desc:<22} {percentage:3.0f}%|{bar}| {elapsed}"


def text_for_stdout(*, colour: bool = True) -> Text:
    """Text that fits the terminal. In a pipe it is the same as in a file."""
    if not sys.stdout.isatty():
        return Text()
    return Text(width=max(min(shutil.get_terminal_size().columns, WIDTH), 30), colour=colour)


class Bar:
    """Counts `files` or, without them, follows one document. It shows only on a terminal."""

    def __init__(self, files: int | None = None) -> None:
        self._bar = tqdm(
            total=files or 1,
            unit="file",
            bar_format=None if files else _ONE_DOCUMENT,
            disable=None,
            leave=False,
            dynamic_ncols=True,
        )

    def __enter__(self) -> "Bar":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._bar.close()

    def follow(self, progress: Progress) -> None:
        self._bar.n = progress.done
        self._bar.set_description_str(for_terminal(progress.stage))

    def count_file(self) -> None:
        self._bar.update()

    def write(self, text: str) -> None:
        """Print a result on standard output."""
        with self._bar.external_write_mode():
            if sys.stdout.isatty():
                click.echo(text, nl=False)  # as text, so that click can colour a Windows console
            else:
                write_output(None, text)

    def say(self, message: str) -> None:
        with self._bar.external_write_mode(file=sys.stderr):
            say(message)

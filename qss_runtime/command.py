"""What all commands share: messages, exit statuses, common options and safe output."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any, TypeVar, get_args

import click

from qss_runtime.errors import InputError, ModelError, QssError, UsageError
from qss_runtime.render.escape import for_terminal
from qss_runtime.request import MAX_BEAMS, Device, Fusion, Options, Order, Spans

Command = TypeVar("Command", bound=Callable[..., Any])

SETTINGS = {"help_option_names": ["-h", "--help"], "max_content_width": 110}
"""Click's `context_settings` for every command."""

# A shell reports 128 plus the number of the signal that ended a process.
INTERRUPTED, BROKEN_PIPE = 130, 141


def say(message: str) -> None:
    """Write one line to standard error."""
    click.echo(for_terminal(message), err=True)


def explain(error: Exception) -> str:
    """An error's cause in words, without Python's `[Errno 2]`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """End the command with one line and its exit status, in place of a traceback."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted. Python flushes again on exit, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE)
    except (QssError, OSError) as error:
        say(f"Error: {explain(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        say("Stopped.")
        sys.exit(INTERRUPTED)


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Wrap the imports that only the extra `name` provides."""
    try:
        yield
    except ImportError as error:
        raise ModelError(
            f"this needs the '{name}' extra ({error}): in the QSS folder, run pip install '.[{name}]'"
        ) from error


@contextmanager
def stopping_at_once() -> Iterator[None]:
    """Let Ctrl-C end the process directly, because Python would first wait for a model call to return."""
    if (
        current_thread() is not main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, an output file that is an input or cannot be written."""
    if output.is_dir():
        raise InputError(f"{output} is a folder: give -o a file name")
    if output.is_file() and any(_is_same(output, path) for path in inputs):
        raise InputError(f"{output} is an input and would be overwritten: give -o another name")
    if output.exists() and not os.access(output, os.W_OK):
        raise InputError(f"cannot write {output}: it is read-only")
    if output.is_file() or not output.exists():
        _try_folder(output)


def _try_folder(output: Path) -> None:
    """Permissions do not tell the whole truth on a network or system disk, so make a file there."""
    from tempfile import TemporaryFile

    try:
        with suppress(FileNotFoundError):
            output.stat()  # a loop of links raises here
        folder = output.resolve().parent
        if not folder.exists():
            raise InputError(f"cannot write {output}: the folder {folder} does not exist")
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error


def _is_same(output: Path, path: Path) -> bool:
    try:
        return os.path.samestat(output.stat(), os.fstat(0) if str(path) == "-" else path.stat())
    except OSError:
        return False


def write_output(output: Path | None, text: str) -> None:
    """Write UTF-8 to the file in one step or, without a file, to standard output."""
    from qss_runtime.files import write_atomically

    data = text.encode(errors="replace")
    if output is None:
        click.echo(data, nl=False)
        return
    try:
        write_atomically(output, data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from error


def _together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def model_options(command: Command) -> Command:
    """Add `--model`, `--device` and `--threads`, the arguments of `Summarizer`."""
    return _together(
        click.option(
            "--model", type=click.Path(path_type=Path), metavar="DIR", help="A folder written by qss-export."
        ),
        click.option(
            "--device",
            type=click.Choice(get_args(Device)),
            default="auto",
            help="auto, the default, takes CUDA where it works.",
        ),
        click.option(
            "--threads",
            type=click.IntRange(1, 1024),
            metavar="N",
            help="CPU threads. The default is the cores that this process may use.",
        ),
    )(command)


def method_options(command: Command) -> Command:
    """Add an option for each field of `Options`."""
    return _together(
        click.option("--fast", is_flag=True, help="Trade a little quality for speed."),
        click.option("--raw", is_flag=True, help="Exactly K pairs, unchecked and without evidence."),
        click.option(
            "--spans",
            type=click.Choice(get_args(Spans)),
            default=Options().spans,
            show_default=True,
            help="How the document is divided among the pairs.",
        ),
        click.option(
            "--order",
            type=click.Choice(get_args(Order)),
            help="Which is written first. A plus is one pass, a dash is two.",
        ),
        click.option("--fusion", type=click.Choice(get_args(Fusion)), help="How a span's chunks are joined."),
        click.option(
            "--beams", type=click.IntRange(1, MAX_BEAMS), metavar="N", help="Beam width; 1 is greedy."
        ),
    )(command)

"""`qss-run`. It imports the rest late, so that `--help` and a mistake are answered at once."""

import os
import sys
from pathlib import Path
from typing import Any, get_args

import click

from qss_runtime.command import SETTINGS, check_output, method_options, model_options, reporting_errors, say
from qss_runtime.errors import UsageError
from qss_runtime.render.formats import Format, format_of
from qss_runtime.request import MAX_K, Device, Options

EXAMPLES = """\b
Examples:
  qss-run meeting.vtt
  qss-run meeting.vtt --ask "What was decided about the roof?"
  qss-run meeting.docx --overview -o report.html
  qss-run transcripts/ -o results/ --format json
"""


def _parse_names(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    names: dict[str, str] = {}
    for value in values:
        old, _, new = (part.strip() for part in value.partition("="))
        if not old or not new:
            raise click.BadParameter(f"{value!r} is not OLD=NEW, such as SPEAKER_01=Chair")
        if names.setdefault(old, new) != new:
            raise click.BadParameter(f"{old!r} is given two new names")
    return names


@click.command(context_settings=SETTINGS, epilog=EXAMPLES)
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(readable=False))
@click.option(
    "-k", type=click.IntRange(1, MAX_K), metavar="N", help="How many pairs. The default follows the topics."
)
@click.option(
    "--ask", "questions", multiple=True, metavar="TEXT", help="Answer your own question. Repeatable."
)
@click.option("--overview", is_flag=True, help="Put answers about the whole meeting above the pairs.")
@click.option(
    "--format",
    type=click.Choice(get_args(Format)),
    help="The default follows the name given to -o, and is else text.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    metavar="PATH",
    help="Write to this file or, one result a file, to this folder.",
)
@click.option(
    "--rename",
    "names",
    multiple=True,
    metavar="OLD=NEW",
    callback=_parse_names,
    help="Name a speaker. Repeatable.",
)
@click.option("--show-turns", is_flag=True, help="Show how the file was read. Loads no model.")
@model_options
@method_options
@click.option(
    "--ray", metavar="ADDRESS", help="Run a folder on this Ray cluster, or on a new one with 'local'."
)
@click.option(
    "--workers",
    type=click.IntRange(1, 4096),
    metavar="N",
    help="Ray workers. The default is one a GPU, or as many as the CPUs hold.",
)
@click.version_option(package_name="qss")
def main(
    *,
    files: tuple[str, ...],
    k: int | None,
    questions: tuple[str, ...],
    overview: bool,
    format: Format | None,
    output: str | None,
    names: dict[str, str],
    show_turns: bool,
    model: Path | None,
    device: Device,
    threads: int | None,
    ray: str | None,
    workers: int | None,
    **method: Any,
) -> None:
    """Suggest questions for a meeting transcript, answer each, and show where it was said.

    FILE is captions, a transcript, speech-to-text output or a document; a folder of them; or - for standard
    input. Results go to standard output and progress to standard error.
    """
    with reporting_errors():
        from qss_runtime.archive.job import Job, ModelChoice

        if "" in (*files, output):
            raise UsageError("a file name is empty")
        target = None if output is None or output == "-" else Path(output)
        folders = [name for name in files if name != "-" and os.path.isdir(name)]  # noqa: PTH112  never raises
        to_folder = target is not None and (
            bool(folders) or target.is_dir() or str(output)[-1] in ("/", os.sep)
        )
        if k is not None and questions:
            say("Note: -k is not used, because --ask gives one pair for each question.")
            k = None
        if files.count("-") > 1:
            raise UsageError("standard input can be read only once")
        if to_folder and (show_turns or "-" in files):
            raise UsageError("--show-turns and standard input cannot be used with a folder for -o")
        if (workers and not ray) or (ray and not to_folder):
            raise UsageError("Ray runs a folder: qss-run FOLDER -o OUT --ray ADDRESS [--workers N]")

        job = Job(
            k=k,
            questions=questions,
            overview=overview,
            options=Options(**method),
            names=names,
            format=format or format_of(None if to_folder else target),
        )
        choice = ModelChoice(model=model, device=device, threads=threads)
        if target and to_folder:
            from qss_runtime.archive.folder import run_folder

            complete = run_folder(
                [Path(name) for name in files], target, job, choice, ray=ray, workers=workers
            )
        else:
            from qss_runtime.archive import named

            if target:
                check_output(target, map(Path, files))
            if show_turns:
                complete = named.show_turns(files, job, target)
            else:
                complete = named.summarise(files, job, choice, target)
    if not complete:
        sys.exit(1)

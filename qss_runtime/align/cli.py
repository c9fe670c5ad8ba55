"""`qss-align`."""

import sys
from pathlib import Path

import click

from qss_runtime.align import FORMATS, LANGUAGES, align, render
from qss_runtime.align.language import choose_language
from qss_runtime.command import SETTINGS, check_output, reporting_errors, say, write_output
from qss_runtime.errors import InputError, UsageError
from qss_runtime.read import MAX_BYTES
from qss_runtime.render.formats import format_of

EXAMPLES = """\b
Examples:
  qss-align minutes.txt
  qss-align minutes.json -o answers.html
  qss-align minutes.json --format json > submission.json
"""


@click.command(context_settings=SETTINGS, epilog=EXAMPLES)
@click.argument("minutes", type=click.Path(readable=False, path_type=Path))
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="json is the input's rows with QAID filled in. The default follows -o, or is text.",
)
@click.option("-o", "--output", type=click.Path(readable=False, path_type=Path), help="Write to this file.")
@click.option("--language", type=click.Choice(LANGUAGES), help="The default is told from the text.")
@click.option(
    "--cues",
    type=click.Path(readable=False, path_type=Path),
    metavar="FILE",
    help="Your own cue phrases (TOML).",
)
@click.option("--ignore-count", is_flag=True, help="Do not use the number of answers an official announces.")
@click.version_option(package_name="qss")
def main(
    *,
    minutes: Path,
    format: str | None,
    output: Path | None,
    language: str | None,
    cues: Path | None,
    ignore_count: bool,
) -> None:
    """Pair each question in a speech with its answer, and list what went unanswered.

    MINUTES is a JSON array of sentences in the QA Alignment layout, a transcript that names its speakers,
    or - for standard input.
    """
    with reporting_errors():
        if language and cues:
            raise UsageError("give --language or --cues, not both")
        output = None if str(output) == "-" else output
        if output:
            check_output(output, [minutes, cues] if cues else [minutes])
        chosen = choose_language(cues, ()) if cues else language
        is_piped = str(minutes) == "-"
        try:
            source = sys.stdin.buffer.read(MAX_BYTES + 1) if is_piped else minutes
            alignment = align(source, language=chosen, use_count=not ignore_count)
        except InputError as error:
            raise InputError(f"{'standard input' if is_piped else minutes}: {error}") from error
        if not alignment.exchanges:
            say("No questions were found.")
        write_output(output, render(alignment, format or format_of(output)))

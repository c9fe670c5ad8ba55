"""The `qss-eval` command."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

import click

from qss_eval import report
from qss_eval.alignment import alignment
from qss_eval.judge import DEFAULT_JUDGE
from qss_eval.paper import ROWS
from qss_eval.qmsum import read_meetings
from qss_eval.running import Questions, Setting, run_setting
from qss_runtime.command import (
    SETTINGS,
    check_output,
    method_options,
    model_options,
    reporting_errors,
    write_output,
)
from qss_runtime.errors import InputError, UsageError
from qss_runtime.render.escape import json_line
from qss_runtime.request import Device, Options

_PATH = click.Path(path_type=Path)
_qmsum = click.argument("qmsum", type=_PATH)
_files = click.argument("files", metavar="PREDICTIONS...", type=_PATH, nargs=-1, required=True)
_json = click.option("--json", "as_json", is_flag=True, help="Print one line of JSON a run, not a table.")
_meetings = click.option(
    "--meeting", "names", multiple=True, metavar="NAME", help="Only this one. Repeatable."
)
_no_score = click.option("--no-score", is_flag=True, help="Only save the predictions. Needs no 'eval' extra.")


@click.group(context_settings=SETTINGS)
@click.version_option(package_name="qss")
def main() -> None:
    """Measure QSS, or another system's saved output."""


main.add_command(alignment)


@main.command()
@_qmsum
@_files
@click.option("--mean", is_flag=True, help="Average the files, as runs of one setting.")
@click.option("--in-order", is_flag=True, help="Pair by position: for answers to QMSum's own queries.")
@_json
@reporting_errors()
def score(*, qmsum: Path, files: tuple[Path, ...], mean: bool, in_order: bool, as_json: bool) -> None:
    """Score saved predictions against the meetings under the folder QMSUM."""
    groups = {f"mean of {len(files)}": files} if mean else {str(file): (file,) for file in files}
    _print_scores(qmsum, groups, in_order=in_order, as_json=as_json)


@main.command()
@_qmsum
@click.option("-o", "--output", type=_PATH, required=True, help="The JSON lines to write, or to carry on.")
@click.option(
    "--questions",
    type=click.Choice(get_args(Questions)),
    default="suggested",
    show_default=True,
    help="given asks each meeting's own queries; foreign asks another domain's, to be declined.",
)
@click.option("--gold-spans", is_flag=True, help="Summarise the labelled spans.")
@_meetings
@_no_score
@_json
@model_options
@method_options
@reporting_errors()
def run(
    *,
    qmsum: Path,
    output: Path,
    questions: Questions,
    gold_spans: bool,
    names: tuple[str, ...],
    no_score: bool,
    as_json: bool,
    model: Path | None,
    device: Device,
    threads: int | None,
    **method: Any,
) -> None:
    """Run one setting over the split QMSUM and score it. K is each meeting's number of specific queries."""
    from qss_runtime.summarizer import Summarizer

    setting = Setting(options=Options(**method), questions=questions, gold_spans=gold_spans)
    meetings = read_meetings(qmsum, names)
    output.parent.mkdir(parents=True, exist_ok=True)
    check_output(output, [meeting.path for meeting in meetings])
    summarizer = Summarizer(model, device=device, threads=threads, progress=True)
    run_setting(summarizer, meetings, setting, output, progress=True)
    if not no_score:
        _print_scores(qmsum, {str(output): (output,)}, as_json=as_json)


@main.command()
@_qmsum
@click.option(
    "-o", "--output", type=_PATH, required=True, help="The folder that keeps each row's predictions."
)
@click.option(
    "--row", "rows", type=click.Choice(list(ROWS)), multiple=True, help="Run only this. Repeatable."
)
@click.option("--led-model", type=_PATH, metavar="DIR", help="A model whose query generator is an LED.")
@click.option("--saved", is_flag=True, help="Run nothing: print the rows that the folder holds.")
@_meetings
@_no_score
@model_options
@reporting_errors()
def tables(
    *,
    qmsum: Path,
    output: Path,
    rows: tuple[str, ...],
    led_model: Path | None,
    saved: bool,
    names: tuple[str, ...],
    no_score: bool,
    model: Path | None,
    device: Device,
    threads: int | None,
) -> None:
    """Print the paper's two tables beside QSS's figures on the split QMSUM."""
    if not (saved or led_model) and any(ROWS[name].led for name in rows):
        raise UsageError("the LED rows need --led-model")
    files = {name: output / f"{name}.jsonl" for name in ROWS}
    meetings = read_meetings(qmsum, names)
    for led, folder in ((False, model), (True, led_model)):
        todo = [name for name in rows or ROWS if ROWS[name].led == led]
        if todo and not saved and (led_model or not led):
            from qss_runtime.summarizer import Summarizer

            summarizer = Summarizer(folder, device=device, threads=threads, progress=True)
            for name in todo:
                run_setting(summarizer, meetings, ROWS[name].setting, files[name], progress=True)
            del summarizer  # frees its memory for the next model
    if not no_score:
        from qss_eval.scoring import score

        measured = {name: score(qmsum, [file]) for name, file in files.items() if file.exists()}
        if not measured:
            raise InputError(f"{output} holds no predictions: run without --saved first")
        write_output(None, report.paper_tables(measured) + "\n")


@main.command()
@_files
@click.option("--sources", type=_PATH, metavar="DIR", help="Where the documents are, if they have moved.")
@click.option(
    "--judge", default=DEFAULT_JUDGE, show_default=True, metavar="MODEL", help="A hub name or folder."
)
@click.option("--no-judge", is_flag=True, help="Only count the faults that need no model.")
@click.option("--sample", type=click.IntRange(1), metavar="N", help="Judge N sentences of each file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every fault and verdict.")
@reporting_errors()
def faithfulness(
    *,
    files: tuple[Path, ...],
    sources: Path | None,
    judge: str,
    no_judge: bool,
    sample: int | None,
    as_json: bool,
) -> None:
    """Check saved results against their source documents."""
    from qss_eval.faithfulness import measure_faithfulness
    from qss_eval.judge import Judge
    from qss_eval.predictions import read_predictions

    runs = {str(file): read_predictions(file) for file in files}
    model = None if no_judge else Judge(judge)
    results = {
        name: measure_faithfulness(predictions, judge=model, sources=sources, sample=sample)
        for name, predictions in runs.items()
    }
    if as_json:
        for name, result in results.items():
            write_output(None, json_line({"run": name, "counts": result.counts(), **asdict(result)}))
    else:
        write_output(None, report.faithfulness_table(results) + "\n")


def _print_scores(
    qmsum: Path, groups: Mapping[str, Sequence[Path]], *, as_json: bool, in_order: bool = False
) -> None:
    from qss_eval.scoring import score

    results = {name: score(qmsum, files, in_order=in_order) for name, files in groups.items()}
    if as_json:
        for name, scores in results.items():
            write_output(None, json_line({"run": name, **asdict(scores)}))
    else:
        write_output(None, report.score_table(results) + "\n")

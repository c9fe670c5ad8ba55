"""The official score of NTCIR-16 QA Lab-PoliInfo-3's QA Alignment task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import click

from qss_runtime.align.minutes import Line, Minutes, read_lines, read_rows
from qss_runtime.command import SETTINGS, reporting_errors, write_output
from qss_runtime.errors import InputError
from qss_runtime.render.escape import for_terminal, json_line
from qss_runtime.render.wording import count

UNKNOWN = -1


@dataclass(frozen=True, slots=True)
class Score:
    precision: float
    recall: float
    f: float


def score_alignment(gold: Minutes, predicted: Minutes) -> Score:
    """Link precision, recall and F, each averaged over the questioners."""
    return average(score_questioners(gold, predicted).values())


def average(scores: Iterable[Score]) -> Score:
    precisions, recalls, fs = zip(*((each.precision, each.recall, each.f) for each in scores), strict=True)
    return Score(fmean(precisions), fmean(recalls), fmean(fs))


def score_questioners(gold: Minutes, predicted: Minutes) -> dict[str, Score]:
    """The score of each questioner that has a gold link.

    A link is a Q row and an A row with the same positive `QAID`. Rows are known by position, and sides and
    questioners are the gold's. A link between two rows whose gold `QAID` is -1 is not counted.
    """
    lines, truths = _read(gold, "gold")
    other_lines, guesses = _read(predicted, "prediction")
    _check_same_rows(lines, other_lines)
    groups = defaultdict(list)
    for number, (line, truth, guess) in enumerate(zip(lines, truths, guesses, strict=True), 1):
        if truth > 0 and (line.side is None or line.questioner is None):
            key = "QorA" if line.side is None else "QuestionerID"
            raise InputError(f'gold: row {number}: "{key}" is missing or empty, but the row has a QAID')
        groups[str(line.questioner)].append((line.side, truth, guess))

    scores = {}
    for questioner, rows in groups.items():
        wanted = _links((side, truth) for side, truth, _ in rows if truth > 0)
        given = _links((side, guess) for side, _, guess in rows if guess > 0)
        given -= _links((side, guess) for side, truth, guess in rows if guess > 0 and truth == UNKNOWN)
        right = _links((side, (truth, guess)) for side, truth, guess in rows if truth > 0 and guess > 0)
        if wanted:
            scores[questioner] = Score(right / (given or 1), right / wanted, 2 * right / (given + wanted))
    if not scores:
        raise InputError("gold: no question and answer share a positive QAID; give the labelled file first")
    return scores


def _links(rows: Iterable[tuple[str | None, object]]) -> int:
    sizes = Counter(rows)
    return sum(size * sizes["A", label] for (side, label), size in sizes.items() if side == "Q")


def _read(minutes: Minutes, name: str) -> tuple[list[Line], list[int]]:
    try:
        rows = read_rows(minutes)
        lines = read_lines(rows)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    for number, (row, line) in enumerate(zip(rows, lines, strict=True), 1):
        if row.get("QAID") is None and line.side in ("Q", "A"):
            raise InputError(f'{name}: row {number}: "QAID" is missing')
    return lines, [row.get("QAID") or 0 for row in rows]


def _check_same_rows(gold: Sequence[Line], predicted: Sequence[Line]) -> None:
    if len(gold) != len(predicted):
        raise InputError(f"the gold has {count(len(gold), 'row')} and the prediction {len(predicted):,}")
    for number, (wanted, given) in enumerate(zip(gold, predicted, strict=True), 1):
        if wanted.text != given.text:
            raise InputError(f'row {number}: "Utterance" differs between the files; keep the rows in order')


@click.command(context_settings=SETTINGS)
@click.argument("gold", type=click.Path(readable=False, path_type=Path))
@click.argument("predicted", type=click.Path(readable=False, path_type=Path), required=False)
@click.option("--format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--each", is_flag=True, help="Also give each questioner's score.")
def alignment(*, gold: Path, predicted: Path | None, format: str, each: bool) -> None:
    """Score an alignment by the official link precision, recall and F.

    PREDICTED is what qss-align --format json wrote. Without it, GOLD is aligned afresh and that is scored.
    """
    with reporting_errors():
        from qss_runtime.align import align

        scores = score_questioners(gold, predicted or align(gold).rows)
        total = average(scores.values())
        if format == "json":
            detail = {"each": {name: asdict(score) for name, score in scores.items()}} if each else {}
            write_output(None, json_line({**asdict(total), "questioners": len(scores), **detail}))
            return
        table = [*(scores.items() if each else ()), (f"mean of {count(len(scores), 'questioner')}", total)]
        lines = [
            f"{row.precision:9.4f}  {row.recall:6.4f}  {row.f:6.4f}  {for_terminal(name)}"
            for name, row in table
        ]
        write_output(None, "\n".join(["Precision  Recall       F", *lines, ""]))

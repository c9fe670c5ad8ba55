"""Scores over a split: means over meetings and runs, with bootstrap intervals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qss_eval.metrics import declined, measure_meeting
from qss_eval.predictions import read_predictions
from qss_eval.qmsum import read_meetings
from qss_runtime.errors import InputError

RESAMPLES = 2000

Measures = dict[str, dict[str, float]]
"""Each meeting's value of each measure."""


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over meetings and its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Scores:
    meetings: int
    runs: int
    measures: dict[str, Estimate]


def measure_run(qmsum: Path, path: Path, *, in_order: bool = False) -> Measures:
    """Measure a file of predictions. Those of `qss-eval run` say themselves how they are to be paired."""
    predictions = read_predictions(path)
    if not predictions:
        raise InputError(f"{path} holds no predictions")
    names = [prediction.name for prediction in predictions]
    [(commonest, count)] = Counter(names).most_common(1)
    if count > 1:
        raise InputError(f"{path} holds {commonest} {count} times: save each run in a file of its own")
    measures = {}
    for prediction, meeting in zip(predictions, read_meetings(qmsum, names), strict=True):
        questions = prediction.setting.get("questions")
        if questions == "foreign":
            measures[meeting.name] = {"declined": declined(prediction.pairs)}
            continue
        ordered = in_order or questions == "given"
        if ordered and len(prediction.pairs) != len(meeting.specific):
            raise InputError(
                f"{path} cannot be paired in order: {meeting.name} has {len(meeting.specific)} queries "
                f"and {len(prediction.pairs)} answers"
            )
        measures[meeting.name] = measure_meeting(meeting.specific, prediction.pairs, in_order=ordered)
    return measures


def summarise(runs: Sequence[Measures]) -> Scores:
    """Average each meeting over the runs, then resample the meetings for percentile intervals."""
    meetings = sorted(runs[0])
    kinds = list(runs[0][meetings[0]])
    if any(sorted(run) != meetings or any(list(row) != kinds for row in run.values()) for run in runs):
        raise InputError("only runs of one task over the same meetings can be averaged")
    values = np.mean([[list(run[meeting].values()) for meeting in meetings] for run in runs], axis=0)
    count = len(meetings)
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    lows, highs = np.percentile(draws @ values / count, [2.5, 97.5], axis=0)
    estimates = map(Estimate, values.mean(axis=0).tolist(), lows.tolist(), highs.tolist())
    return Scores(count, len(runs), dict(zip(kinds, estimates, strict=True)))


def score(qmsum: Path, paths: Sequence[Path], *, in_order: bool = False) -> Scores:
    """The mean of one or more runs against the meetings under `qmsum`."""
    return summarise([measure_run(qmsum, path, in_order=in_order) for path in paths])

"""Running one setting over a QMSum split, so that a killed run carries on where it stopped."""

import json
import random
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from qss_eval.qmsum import Meeting
from qss_runtime.errors import InputError, QssError, UsageError
from qss_runtime.files import write_atomically
from qss_runtime.request import Options, Request

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer

Questions = Literal["suggested", "given", "foreign"]

_DOMAINS = {"academic": r"B[a-z]{2}\d", "product": r"(?:ES|IS|TS)\d", "committee": r"(?:covid|education)_"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """A method, and what it is told. `given` asks a meeting's own queries; `foreign`, another domain's."""

    options: Options = field(default_factory=Options)
    questions: Questions = "suggested"
    gold_spans: bool = False

    def __post_init__(self) -> None:
        if self.gold_spans and self.questions == "foreign":
            raise UsageError("questions from another domain have no gold spans")


def domain(meeting: Meeting) -> str:
    """Which of QMSum's three corpora a meeting is from, by its name."""
    for name, pattern in _DOMAINS.items():
        if re.match(pattern, meeting.name):
            return name
    raise InputError(f"{meeting.name} is not named as QMSum's meetings are, so its domain is unknown")


def foreign_questions(meeting: Meeting, meetings: Sequence[Meeting]) -> tuple[str, ...]:
    """As many queries as the meeting has, drawn from the other domains, the same on every run."""
    pool = [query.text for other in meetings if domain(other) != domain(meeting) for query in other.specific]
    if not pool:
        raise InputError("questions from another domain need meetings from at least two of QMSum's domains")
    return tuple(random.Random(meeting.name).sample(pool, min(len(meeting.specific), len(pool))))


def request_for(meeting: Meeting, setting: Setting, meetings: Sequence[Meeting]) -> Request:
    questions: tuple[str, ...] = ()
    if setting.questions == "given":
        questions = tuple(query.text for query in meeting.specific)
    elif setting.questions == "foreign":
        questions = foreign_questions(meeting, meetings)
    return Request(
        meeting.path,
        k=None if questions else len(meeting.specific),
        questions=questions,
        options=setting.options,
        spans=tuple(query.ranges for query in meeting.specific) if setting.gold_spans else (),
    )


def run_setting(
    summarizer: "Summarizer",
    meetings: Sequence[Meeting],
    setting: Setting,
    output: Path,
    *,
    progress: bool = False,
) -> None:
    """Add each meeting that `output` lacks to it. Meetings that fail are reported once the rest are saved."""
    from tqdm import tqdm

    saved = _saved_names(output, setting, summarizer.model_name)
    todo = [meeting for meeting in meetings if meeting.name not in saved]
    output.parent.mkdir(parents=True, exist_ok=True)
    lines = output.read_bytes().splitlines() if saved else []
    failures = []
    with tqdm(total=len(todo), desc=output.stem, unit="meeting", disable=not (progress and todo)) as bar:
        for start in range(0, len(todo), summarizer.batch_size):
            group = todo[start : start + summarizer.batch_size]
            results = summarizer.run_batch([request_for(meeting, setting, meetings) for meeting in group])
            for meeting, result in zip(group, results, strict=True):
                if isinstance(result, InputError):
                    failures.append(f"{meeting.name}: {result}")
                elif isinstance(result, QssError):
                    raise result
                else:
                    record = {"meeting": meeting.name, "setting": asdict(setting), **result.to_dict()}
                    lines.append(json.dumps(record).encode())
            write_atomically(output, b"".join(line + b"\n" for line in lines))
            bar.update(len(group))
    if failures:
        raise InputError(f"{len(failures)} of {len(meetings)} meetings failed. {'; '.join(failures)}")


def _saved_names(output: Path, setting: Setting, model: str) -> set[str]:
    from qss_eval.predictions import read_predictions

    saved = read_predictions(output) if output.exists() else []
    if any((prediction.setting, prediction.model) != (asdict(setting), model) for prediction in saved):
        raise InputError(f"{output} holds results of another setting or model: delete it or name another")
    return {prediction.name for prediction in saved}

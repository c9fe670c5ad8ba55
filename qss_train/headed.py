"""Summaries with a heading and the questions that they answer: the questioner's labels."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from qss_eval.qmsum import Meeting
from qss_runtime.errors import InputError

SHIPPED_LABELS = Path(__file__).parent / "data" / "questions.jsonl"


class Headed(NamedTuple):
    summary: str
    heading: str
    questions: Sequence[str]
    speakers: Sequence[str] = ()
    """The labels of the meeting that the summary is from, so that they can be renamed."""


def read_headed(path: Path, meetings: Sequence[Meeting]) -> list[Headed]:
    """A line has its own summary, or points to a meeting's answer. One for an absent meeting is left out."""
    by_name = {meeting.name: meeting for meeting in meetings}
    found = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if line.strip() and (headed := _parse(json.loads(line), by_name)):
                found.append(headed)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}, line {number}, needs a heading, a list of questions, and either a summary or a "
                "meeting and the number of one of its specific queries"
            ) from error
    if not found:
        raise InputError(f"{path} has no labels for these meetings")
    return found


def _parse(record: Any, meetings: Mapping[str, Meeting]) -> Headed | None:
    heading, questions = record["heading"].strip(), tuple(each.strip() for each in record["questions"])
    if isinstance(record["questions"], str) or not questions:
        raise TypeError("questions is not a list of texts")
    if "summary" in record:
        return Headed(record["summary"].strip(), heading, questions)
    if meeting := meetings.get(record["meeting"]):
        speakers = sorted({turn.speaker or "" for turn in meeting.turns})
        return Headed(meeting.specific[record["query"]].answer, heading, questions, speakers)
    return None

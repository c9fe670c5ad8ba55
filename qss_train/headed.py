"""Summaries with a heading and a question that they answer, for the generator's `question` task."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from qss_eval.qmsum import Meeting, turns_of
from qss_eval.queries import is_template, is_whole_question
from qss_runtime.errors import InputError


class Headed(NamedTuple):
    summary: str
    heading: str
    question: str


def read_headed(path: Path) -> list[Headed]:
    """JSON lines that have the three fields."""
    found = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            found.append(Headed(*(record[field].strip() for field in Headed._fields)))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            fields = ", ".join(Headed._fields)
            raise InputError(
                f"{path}, line {number}, is not a JSON object with the texts {fields}"
            ) from error
    return found


def headed_in(meeting: Meeting) -> Iterator[Headed]:
    """The meeting's own whole questions, each headed by the labelled topic that holds most of its span."""
    for query in meeting.specific:
        if not is_whole_question(query.text) or is_template(query.text):
            continue
        span = set(turns_of(query.ranges))
        for topic in meeting.topics:
            if 2 * len(span.intersection(turns_of(topic.ranges))) > len(span):
                yield Headed(query.answer, topic.heading, query.text)
                break

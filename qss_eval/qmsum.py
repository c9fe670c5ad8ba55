"""Meetings in QMSum's format, with their labelled queries and topics."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qss_runtime.errors import InputError
from qss_runtime.request import Ranges
from qss_runtime.turns import Turn


@dataclass(frozen=True, slots=True)
class Query:
    """A labelled query and its answer. A query about the whole meeting has no ranges."""

    text: str
    answer: str
    ranges: Ranges = ()


@dataclass(frozen=True, slots=True)
class Topic:
    heading: str
    ranges: Ranges


@dataclass(frozen=True, slots=True)
class Meeting:
    path: Path
    turns: tuple[Turn, ...]
    specific: tuple[Query, ...]
    general: tuple[Query, ...] = ()
    topics: tuple[Topic, ...] = ()

    @property
    def name(self) -> str:
        return self.path.stem


def turns_of(ranges: Iterable[tuple[int, int]]) -> list[int]:
    """Every turn in these ranges, once and in order."""
    return sorted({turn for first, last in ranges for turn in range(first, last + 1)})


def read_meeting(path: Path) -> Meeting:
    try:
        return _parse(path, json.loads(path.read_bytes()))
    except KeyError as error:
        raise InputError(f"{path} is not a labelled QMSum meeting: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a labelled QMSum meeting: {error}") from error


def read_meetings(folder: Path, names: Sequence[str] = ()) -> list[Meeting]:
    """The meetings of one split or, given names, those meetings from any depth of the folder."""
    if not names:
        paths = sorted(folder.glob("*.json"))
        if not paths:
            raise InputError(f"{folder} holds no MEETING.json files: name one split, such as QMSum's test")
        return [read_meeting(path) for path in paths]
    found = {path.stem: path for path in sorted(folder.rglob("*.json"))}
    if missing := [name for name in names if name not in found]:
        raise InputError(f"{folder} does not hold {missing[0]}.json")
    return [read_meeting(found[name]) for name in dict.fromkeys(names)]


def _parse(path: Path, data: Any) -> Meeting:
    turns = tuple(
        Turn((turn.get("speaker") or "").strip() or None, turn["content"].strip())
        for turn in data["meeting_transcripts"]
    )
    if not turns or not data["specific_query_list"]:
        raise ValueError("it needs at least one turn and one specific query")

    def ranges(item: Any) -> Ranges:
        # QMSum itself has a few ranges that run backwards or past the last turn.
        ends = [
            [max(min(int(end), len(turns) - 1), 0) for end in pair] for pair in item["relevant_text_span"]
        ]
        if not ends:
            raise ValueError("a relevant_text_span is empty")
        return tuple((min(pair), max(pair)) for pair in ends)

    return Meeting(
        path,
        turns,
        tuple(Query(q["query"].strip(), q["answer"].strip(), ranges(q)) for q in data["specific_query_list"]),
        tuple(Query(q["query"].strip(), q["answer"].strip()) for q in data.get("general_query_list", ())),
        tuple(
            Topic(t["topic"].strip(), ranges(t))
            for t in data.get("topic_list", ())
            if t["relevant_text_span"]
        ),
    )

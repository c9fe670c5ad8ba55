"""Minutes as rows, one for each sentence: reading and checking them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from qss_runtime import read
from qss_runtime.errors import InputError
from qss_runtime.read import limits
from qss_runtime.sentences import sentence_spans
from qss_runtime.turns import Turn

Row: TypeAlias = dict[str, Any]
Minutes: TypeAlias = Path | str | bytes | Sequence[Mapping[str, Any]]
"""A `str` is always text and a `Path` is always a file."""
Side: TypeAlias = Literal["Q", "A", "O"]

MAX_ROWS = 200_000

_SPEAKER_KEYS = ("SpeakerPosition", "SpeakerName", "Speaker")
_DAY_KEYS = ("Date", "Year", "Month", "Day")
_JSON_START = re.compile(r"\s*[\[{]")
_EMPTY_ARRAY = re.compile(r"\s*\[\s*\]\s*")
_ROW_KEY = re.compile(r'"(?:Utterance|QorA|QAID|QuestionerID|SpeakerName|SpeakerPosition)"\s*:')


@dataclass(frozen=True, slots=True)
class Line:
    """What a row says. `side` and `questioner` are None where it is silent."""

    text: str
    speaker: str | None
    day: tuple[str, ...]
    side: Side | None
    questioner: str | int | None


def read_rows(minutes: Minutes) -> list[Row]:
    """Copies of the rows of a JSON array, or a row for each sentence of a transcript."""
    source = read.file_bytes(minutes) if isinstance(minutes, Path) else minutes
    rows = _parse(source) if isinstance(source, str | bytes) else source
    if not isinstance(rows, Sequence):
        found = "an object" if isinstance(rows, Mapping) else type(rows).__name__
        raise InputError(f"expected an array of rows, not {found}")
    if not rows:
        raise InputError("holds no rows or speech")
    if len(rows) > MAX_ROWS:
        raise InputError(f"more than {MAX_ROWS:,} sentences: align one day at a time")
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f'row {number}: expected an object with "Utterance", not {_show(row)}')
    return [dict(row) for row in rows]


def read_lines(rows: Sequence[Row]) -> list[Line]:
    """Check every row. An error counts rows from 1."""
    return [_line(row, number) for number, row in enumerate(rows, 1)]


def _parse(data: str | bytes) -> Any:
    limits.check(len(data), limits.MAX_BYTES, "bytes")
    try:
        text = data.removeprefix("\ufeff") if isinstance(data, str) else read.decode(data)
    except InputError:
        text = ""  # not text, but the readers may know it: a Word file, say
    if _EMPTY_ARRAY.fullmatch(text) or (_JSON_START.match(text) and _ROW_KEY.search(text)):
        limits.check(sum(map(text.count, ",[{")), limits.MAX_VALUES, "JSON values")
        try:
            return json.loads(text)
        except RecursionError as error:
            raise InputError("the JSON is nested too deeply") from error
        except ValueError as error:
            raise InputError(f"not a valid JSON array of rows: {error}") from error
    return _split(read.read_text(data) if isinstance(data, str) else read.read_bytes(data))


def _split(turns: Sequence[Turn]) -> list[Row]:
    return [
        {"Speaker": turn.speaker, "Utterance": turn.text[start:end]}
        for turn in turns
        for start, end in sentence_spans(turn.text)
    ]


def _line(row: Row, number: int) -> Line:
    def require(key: str, is_valid: bool, expected: str) -> None:
        if not is_valid:
            found = f"is {_show(row[key])}" if key in row else "is missing"
            raise InputError(f'row {number}: "{key}" {found}; it must be {expected}')

    side, questioner, label = row.get("QorA"), row.get("QuestionerID"), row.get("QAID")
    require("Utterance", isinstance(row.get("Utterance"), str), "text")
    require("QorA", side in ("Q", "A", "O", "", None), '"Q", "A" or "O"')
    require(
        "QuestionerID", isinstance(questioner, str | None) or _is_whole(questioner), "text or a whole number"
    )
    require("QAID", label is None or (_is_whole(label) and label >= -1), "a whole number, -1 or more")
    for key in _SPEAKER_KEYS:
        require(key, isinstance(row.get(key), str | None), "text or null")
    return Line(
        text=row["Utterance"],
        speaker=_speaker(row),
        day=tuple(str(row[key]) for key in _DAY_KEYS if row.get(key) is not None),
        side=side or None,
        questioner=None if questioner == "" else questioner,
    )


def _is_whole(value: object) -> bool:
    """A table library saves 1 as 1.0."""
    return type(value) is int or (type(value) is float and value.is_integer())


def _speaker(row: Row) -> str | None:
    """Post and name, each once."""
    parts = dict.fromkeys((row.get(key) or "").strip() for key in _SPEAKER_KEYS)
    return " ".join(part for part in parts if sum(part in other for other in parts) == 1) or None


def _show(value: object) -> str:
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    return json.dumps(value, ensure_ascii=False, default=repr)[:40]

"""Saved results: JSON lines, one a document, from `qss-eval run`, `qss-run` or another system."""

from pathlib import Path, PureWindowsPath
from typing import Annotated, Any

import msgspec

from qss_runtime.errors import InputError
from qss_runtime.results import RESULT_FORMAT, Evidence

MAX_TURN = 1_000_000
_TurnNumber = Annotated[int, msgspec.Meta(ge=0, le=MAX_TURN)]


class SavedPair(msgspec.Struct, frozen=True):
    """The parts of a `Pair` that are scored. Other systems need only write the first three."""

    query: str
    summary: str | None
    turns: tuple[tuple[_TurnNumber, _TurnNumber], ...] = ()
    evidence: tuple[Evidence, ...] = ()
    sentences: tuple[str, ...] = ()
    quoted: bool = False


class Prediction(msgspec.Struct, frozen=True):
    pairs: tuple[SavedPair, ...]
    overview: tuple[SavedPair, ...] = ()
    meeting: str | None = None
    source: str | None = None
    model: str | None = None
    setting: dict[str, Any] = {}
    format: int = RESULT_FORMAT

    @property
    def name(self) -> str:
        return self.meeting or PureWindowsPath(self.source or "").stem  # splits at either kind of slash


def read_predictions(path: Path) -> list[Prediction]:
    predictions = []
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            prediction = msgspec.json.decode(line, type=Prediction, strict=False)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}, is not one document's result: {error}") from error
        if prediction.format > RESULT_FORMAT:
            raise InputError(f"{path} was written by a newer version of QSS: upgrade to read it")
        if not prediction.name:
            raise InputError(f'{path}, line {number}, names no document: give it a "meeting" or a "source"')
        predictions.append(prediction)
    return predictions

"""Turning the files that people have into turns."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from qss_runtime.errors import InputError
from qss_runtime.turns import Document, Turn

MAX_BYTES = 64 * 2**20
_LINE = re.compile(r"(?:\[(\d+):(\d\d):(\d\d)\] )?(?:([^:：]{1,40})(?:: |：))?(.*)")


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def read_text(text: str) -> list[Turn]:
    if text.lstrip().startswith("{"):
        return [Turn(row["speaker"], row["content"]) for row in json.loads(text)["meeting_transcripts"]]
    turns = []
    for line in text.splitlines():
        if line.strip() and (match := _LINE.match(line.strip())):
            start = int(match[1]) * 3600.0 + int(match[2]) * 60 + int(match[3]) if match[1] else None
            turns.append(Turn(match[4], match[5], start))
    if len(turns) > 1 and turns[0].speaker is None and turns[1].speaker:
        del turns[0]
    return turns


def read_bytes(data: bytes) -> list[Turn]:
    return read_text(decode(data))


def read_stream(stream: BinaryIO) -> list[Turn]:
    return read_bytes(stream.read(MAX_BYTES + 1))


def read_path(path: Path) -> list[Turn]:
    try:
        with path.open("rb") as file:
            return read_stream(file)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from error


def read_document(document: Document) -> list[Turn]:
    if isinstance(document, str):
        return read_text(document)
    return read_path(document) if isinstance(document, Path) else list(document)


def rename(turns: Sequence[Turn], names: Mapping[str, str]) -> list[Turn]:
    return [replace(turn, speaker=names[turn.speaker]) if turn.speaker in names else turn for turn in turns]


def check_summarisable(turns: Sequence[Turn]) -> None:
    if sum(len(turn.text.split()) for turn in turns) < 30:
        raise InputError("too little text to summarise")

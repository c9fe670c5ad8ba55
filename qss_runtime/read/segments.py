"""Records with a speaker, a text and times, under whatever names a tool gives those fields."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

from qss_runtime.read import limits
from qss_runtime.read.captions import read_fragments
from qss_runtime.read.characters import one_line, printable
from qss_runtime.read.joining import cut
from qss_runtime.read.times import timeline
from qss_runtime.turns import Turn

_NAMES = {  # Each field's names, best first, in lower case and without separators
    "text": """text transcript transcription utterance content sentence speech dialogue dialog body message
        caption subtitle display displaytext spokentext punctuatedword word value utf8 words line""",
    "speaker": """speakername speakerdisplayname speaker speakerlabel speakertag speakerid spk participantname
        participant displayname realname username author sender user person who character name role nick""",
    "start": """start starttime starttimestamp startoffset startedat begin begintime timestamp timestamps
        timecode ts tstart offset time from datetime createdat""",
    "end": "end endtime endtimestamp endoffset endts stop stoptime finish to",
    "duration": "duration dur dduration",
}
_UNIT = re.compile(r"(?:in)?(?:milliseconds|millis|ms|seconds|secs?|s|hhmmss)$")
_NUMBER = re.compile(r"([-+]?\d+(?:[.,]\d*)?(?:e[-+]?\d+)?) ?(ms|s|secs?|seconds)?", re.IGNORECASE)
_DURATION = re.compile(r"PT(?:(\d{1,3})H)?(?:(\d{1,4})M)?(?:(\d{1,6}(?:\.\d+)?)S)?")
_MOST_KEYS = 100
_EPOCH = 1e9
_LONG_SEGMENT = 60


class Fields(NamedTuple):
    """The keys that may hold each field, best first."""

    text: tuple[str, ...]
    speaker: tuple[str, ...]
    start: tuple[str, ...]
    end: tuple[str, ...]
    duration: tuple[str, ...]
    milliseconds: bool


class Segment(NamedTuple):
    """Times are as the record has them: their unit shows only in the whole list."""

    speaker: str | None
    text: str
    start: Any = None
    end: Any = None
    duration: Any = None
    milliseconds: bool = False


@lru_cache(maxsize=256)
def fields_of(keys: tuple[str, ...]) -> Fields:
    plain = {
        key: re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", key[:60]).casefold())
        for key in keys[:_MOST_KEYS]
    }

    def find(field: str) -> tuple[str, ...]:
        names = _NAMES[field].split()
        ranks = {}
        for key, name in plain.items():
            if name not in names and field not in ("text", "speaker"):
                name = _UNIT.sub("", name)
            if name in names:
                ranks[key] = names.index(name)
        return tuple(sorted(ranks, key=ranks.__getitem__))

    start = find("start")
    milliseconds = bool(start) and plain[start[0]].endswith(("ms", "millis", "milliseconds"))
    return Fields(find("text"), find("speaker"), start, find("end"), find("duration"), milliseconds)


def segments_in(records: Iterable[Any]) -> list[Segment]:
    return list(limits.bounded(_segments(records, None, 0)))


def _segments(records: Iterable[Any], parent: Segment | None, depth: int) -> Iterator[Segment]:
    """Each record's speech. One with no text of its own stands for the words or sentences inside it."""
    limits.check_depth(depth)
    for record in records:
        if not isinstance(record, dict):
            continue
        for key in ("alternatives", "nBest"):
            if isinstance(choices := record.get(key), list) and choices and isinstance(choices[0], dict):
                record = record | choices[0]
        segment = _segment(record, parent)
        if segment.text and "words" in record:
            yield from _timed_words(segment, record["words"]) or [segment]
        elif segment.text:
            yield segment
        elif inner := next((value for value in record.values() if _is_speech(value)), None):
            yield from _segments(inner, segment, depth + 1)


def _is_speech(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and bool(fields_of(tuple(first)).text)


def _first(record: Mapping[str, Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if (value := record[key]) is not None and value != "":
            return value
    return None


def _segment(record: Mapping[str, Any], parent: Segment | None) -> Segment:
    fields = fields_of(tuple(record))
    text = ""
    for key in fields.text:
        if isinstance(record[key], str):
            text = record[key]
            break
    if len(text) > limits.MAX_WORDS:
        limits.check(len(text), limits.MAX_CHARACTERS, "characters")
        limits.check(limits.count_words(text), limits.MAX_WORDS, "words")
    speaker = _speaker(_first(record, fields.speaker)) or (parent.speaker if parent else None)
    start, end = _first(record, fields.start), _first(record, fields.end)
    if isinstance(start, list) and len(start) == 2:
        start, end = start
    elif isinstance(start, dict):
        inner = _segment({key: value for key, value in start.items() if not isinstance(value, dict)}, None)
        start, end = inner.start, inner.end
    if not (text.isascii() and text.isalnum()):
        text = one_line(printable(text))
    if start is None and parent:
        return parent._replace(speaker=speaker, text=text)
    return Segment(speaker, text, start, end, _first(record, fields.duration), fields.milliseconds)


def _speaker(value: Any) -> str | None:
    if isinstance(value, dict):
        value = _first(value, fields_of(tuple(value)).speaker)
    return _name(str(value)[:200]) if type(value) in (str, int, float) else None


@lru_cache(maxsize=256)
def _name(label: str) -> str | None:
    name = one_line(printable(label))
    number = re.fullmatch(r"(\d{1,3})(?:\.0)?", name)
    return f"Speaker {number[1]}" if number else None if name in ("", "nan") else name


def _timed_words(segment: Segment, words: Any) -> list[Segment]:
    """A long segment word by word, where the record gives each word's time."""
    if not isinstance(words, list) or len(words) < _LONG_SEGMENT:
        return []
    texts = segment.text.split()
    if len(texts) != len(words) or not all(isinstance(word, dict) for word in words):
        return []
    timed = (_segment(word, None) for word in words)
    return [
        word._replace(speaker=segment.speaker, text=text) for word, text in zip(timed, texts, strict=True)
    ]


def read_segments(segments: Sequence[Segment]) -> list[Turn]:
    """Timed segments are joined as captions are. Untimed ones with speakers are turns already."""
    limits.check(sum(segment.text.count(">>") for segment in segments), limits.MAX_LINES, "turns or captions")
    times = _times(segments)
    turns = [
        Turn(segment.speaker, segment.text, *time) for segment, time in zip(segments, times, strict=True)
    ]
    untimed = all(turn.start is None for turn in turns)
    if untimed and any(turn.speaker for turn in turns) and any(" " in turn.text for turn in turns):
        return [piece for turn in turns for piece in cut(turn)]
    return read_fragments(turns)


def _times(segments: Sequence[Segment]) -> list[tuple[float | None, float | None]]:
    """Each segment's start and end in seconds."""
    values = [value for segment in segments for value in (segment.start, segment.end)]
    numbers = [parse_number(value) for value in values]
    lengths = [parse_number(segment.duration) for segment in segments]
    if any(number is not None for number in numbers):
        for index, length in enumerate(lengths):
            if (
                numbers[2 * index + 1] is None
                and length is not None
                and (start := numbers[2 * index]) is not None
            ):
                numbers[2 * index + 1] = start + length
        least = min(number for number in numbers if number is not None)
        unit = _unit(segments, numbers, least)
        origin = least if least / unit > _EPOCH else 0
        times = [None if number is None else round((number - origin) / unit, 3) for number in numbers]
    else:
        times = timeline([value.strip(" [(") if isinstance(value, str) else None for value in values])
    pairs = zip(times[::2], times[1::2], strict=True)
    return [(start, None if start is None or end is None else max(start, end)) for start, end in pairs]


def parse_number(value: Any) -> float | None:
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            value = _parse_text(unicodedata.normalize("NFKC", value[:40]).strip())
    return float(value) if type(value) in (int, float) and 0 <= value < 1e18 else None


def _parse_text(text: str) -> float | None:
    if number := _NUMBER.fullmatch(text):
        return float(number[1].replace(",", "."))
    if duration := _DURATION.fullmatch(text):
        return sum(
            float(part or 0) * size for part, size in zip(duration.groups(), (3600, 60, 1), strict=True)
        )
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.timestamp() if moment.tzinfo else None


def _unit(segments: Sequence[Segment], numbers: Sequence[float | None], least: float) -> int:
    """How many of the file's units make a second. Unless a field says, the pace of speech does."""
    if any(segment.milliseconds for segment in segments) or 1000 * _EPOCH < least < 10_000 * _EPOCH:
        return 1000
    if _EPOCH < least < 10 * _EPOCH:
        return 1
    starts, ends = numbers[::2], numbers[1::2]
    if all(end is None for end in ends):
        if any(start % 1 for start in starts if start):  # Gaps may be long, but small units come whole.
            return 1
        ends = [*(following for _, following in pairwise(starts)), None]
    paces = [
        (end - start) / (segment.text.count(" ") + 1)
        for segment, start, end in zip(segments, starts, ends, strict=True)
        if start is not None and end is not None and end > start
    ]
    pace = median(paces) if paces else 0
    return 10_000_000 if pace > 200_000 else 1000 if pace > 25 else 1  # Azure counts ticks of 100 ns.

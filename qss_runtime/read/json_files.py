"""JSON and JSON Lines: finding the list that holds the speech."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from qss_runtime.errors import InputError
from qss_runtime.read import limits
from qss_runtime.read.characters import printable, without_controls
from qss_runtime.read.plain import read_plain
from qss_runtime.read.segments import Segment, fields_of, parse_number, read_segments, segments_in
from qss_runtime.turns import Turn

_OPENING = (
    r'(?:\[\s*+){0,3}\{\s*+(?:"|\}|\Z)'  # an object, or lists of them
    r'|\[\s*+(?:"[^"\n]*+"\s*+[,\]]\s*+(?:"|\Z)|\]?\s*+\Z|\[\s*+\[|(?:[\d.]++\s*+,\s*+){2})'  # other lists
)
_AT_TOP = re.compile(rf"\s*(?={_OPENING})")
_BELOW_TITLE = re.compile(rf"\s*(?:[^\r\n]{{1,200}}[\r\n]\s*+){{1,4}}?(?={_OPENING})")
_NEXT_VALUE = re.compile(r"[^\s,\x00\x1a]")


def json_start(text: str) -> int | None:
    """Where the JSON begins, if that is what the text is. A title or a comment may stand above it."""
    match = _AT_TOP.match(text)
    if match is None and text[-100:].rstrip().endswith(("}", "]")):
        match = _BELOW_TITLE.match(text)
        if match and not re.search(r'[\d"\]}el]\s*\}\s*\]?\s*\Z', text[-100:]):
            return None
    return match.end() if match else None


def read_json(text: str, start: int) -> list[Turn]:
    limits.check(sum(map(text.count, ",[{")), limits.MAX_VALUES, "JSON values")
    values = list(_values(text, start))
    root = values[0] if len(values) == 1 else values
    meetings = [value for value in (root if isinstance(root, list) else [root]) if _is_qmsum(value)]
    if len(meetings) > 1:
        raise InputError(f"holds {len(meetings)} meetings; save each to a file of its own")
    if meetings:
        return list(limits.bounded(_qmsum_turns(meetings[0]["meeting_transcripts"])))
    if words := _aws_words(root):
        return read_segments(list(limits.bounded(words)))
    _drop_google_repeats(root)
    lists = list(_lists(root if isinstance(root, list) else [root]))
    best = _best(_candidates(lists))
    if len(best) == 1 and best[0].speaker is None and best[0].start is None:
        return read_plain(_whole_text(root) or best[0].text)
    if best:
        return read_segments(best)
    if lines := next(
        (items for items in lists if items and all(isinstance(item, str) for item in items)), None
    ):
        return read_plain(printable("\n".join(lines)))
    if root in ([], {}) or (isinstance(root, dict) and (fields_of(tuple(root)).text or [] in lists)):
        return []
    raise InputError('JSON with no transcript in it: expected a list of segments, each with a "text"')


def _values(text: str, position: int) -> Iterator[Any]:
    """One value, or one on each line."""
    decoder = json.JSONDecoder(strict=False)
    count = 0
    while following := _NEXT_VALUE.search(text, position):
        count += 1
        limits.check(count, limits.MAX_LINES, "turns or captions")
        try:
            value, position = decoder.raw_decode(text, following.start())
        except RecursionError:
            limits.check_depth(limits.MAX_DEPTH + 1)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise InputError(f"the JSON is cut off or damaged at {where}; export it again") from error
        except ValueError as error:
            raise InputError("the JSON is damaged: it holds a number of thousands of digits") from error
        yield value


def _whole_text(root: Any) -> str:
    """The text of `{"text": "…"}`, with its line breaks."""
    keys = fields_of(tuple(root)).text if isinstance(root, dict) else ()
    return next((printable(root[key]) for key in keys if isinstance(root[key], str)), "")


def _is_qmsum(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("meeting_transcripts"), list)


def _qmsum_turns(rows: list[Any]) -> Iterator[Turn]:
    """Every row as it is, since QMSum's spans count them."""
    for number, row in enumerate(rows):
        if not isinstance(row, dict) or not isinstance(row.get("content") or "", str):
            raise InputError(f'turn {number} of "meeting_transcripts" has no text in "content"')
        yield Turn(
            printable(str(row.get("speaker") or "")) or None, without_controls(row.get("content") or "")
        )


def _aws_words(root: Any) -> list[Segment]:
    """AWS Transcribe lists its speakers' times apart from the words, and gives punctuation no time."""
    words = []
    try:
        items, spans = root["results"]["items"], root["results"]["speaker_labels"]["segments"]
        limits.check(len(items), limits.MAX_LINES, "turns or captions")
        changes = sorted((float(span["start_time"]), printable(span["speaker_label"])) for span in spans)
        starts, names = zip(*changes, strict=True)
        name = names[0]
        for item in items:
            start = parse_number(item.get("start_time"))
            if start is not None:
                name = names[max(bisect_right(starts, start) - 1, 0)]
            if text := printable(item["alternatives"][0]["content"] or "").strip():
                words.append(Segment(name or None, text, start, item.get("end_time")))
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError):
        return []  # It is something else, or too long, and the general rules will say which.
    return words


def _drop_google_repeats(root: Any) -> None:
    """With speakers, Google's last result gives every word again."""
    with suppress(AttributeError, LookupError, TypeError):
        last = root["results"][-1]["alternatives"][0]
        if not last.get("transcript") and fields_of(tuple(last["words"][0])).speaker:
            root["results"] = last["words"]


def _lists(value: Any, depth: int = 0) -> Iterator[list[Any]]:
    """Every list that could be the whole transcript. Inside a list, only the ends can hold one."""
    limits.check_depth(depth)
    if isinstance(value, list):
        yield value
        children = value[:1] + value[1:][-1:]
    else:
        children = list(value.values())
    for child in children:
        if isinstance(child, list | dict):
            yield from _lists(child, depth + 1)


def _candidates(lists: list[list[Any]]) -> list[list[Segment]]:
    """The speech in each list. Single words are skipped if another list has them, with speakers and times."""
    limits.check(max(map(len, lists)), limits.MAX_LINES, "turns or captions")
    candidates = []
    covered = 0
    for records in sorted(lists, key=len):
        if covered >= 0.8 * len(records) and not any(" " in s.text for s in segments_in(records[:20])):
            continue
        if segments := segments_in(records):
            candidates.append(segments)
            if segments[0].speaker and segments[0].start is not None:
                covered = max(covered, sum(segment.text.count(" ") + 1 for segment in segments))
    return candidates


def _best(candidates: list[list[Segment]]) -> list[Segment]:
    """Of the lists that hold nearly all the words, the one with speakers, then times, then fewest pieces."""
    sizes = [
        sum(len(segment.text) - segment.text.count(" ") for segment in segments) for segments in candidates
    ]
    enough = 0.8 * max(sizes, default=0)

    def merit(segments: list[Segment]) -> tuple[int, bool, bool, int]:
        speakers = len({segment.speaker for segment in segments} - {None})
        return min(speakers, 2), any(s.start is not None for s in segments), len(segments) > 1, -len(segments)

    whole = (segments for segments, size in zip(candidates, sizes, strict=True) if size >= enough)
    return max(whole, key=merit, default=[])

"""Transcript text, chat logs and prose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from qss_runtime.read import layouts, limits
from qss_runtime.read.characters import one_line
from qss_runtime.read.joining import CHANGE_MARK, cut, ends_sentence, join, merge
from qss_runtime.read.layouts import Layout, Line
from qss_runtime.read.markdown import HEADING, strip_markdown
from qss_runtime.read.times import is_time_of_day, seconds, timeline
from qss_runtime.turns import Turn

_NOT_SPOKEN = re.compile(
    r"(?:.{0,100} (?:started|stopped) transcription|transcribed by (?:https://)?otter\.ai"
    r"|(?:meeting|transcription) ended after \d.{0,120}"
    r"|this (?:editable )?transcript was computer generated.*"
    r"|(?:\d+ (?:hour|minute|second)s? ?){2,3}|webvtt\b.{0,80}|[-=_*~ ]{3,})$",
    re.IGNORECASE,
)
_CHAT_EVENT = re.compile(
    r'(?:Reacted to|Removed an? .{1,20} (?:reaction )?from|Replying to) ["“].*(?:["”]| with .{1,12})$'
)
_IRC_EVENT = re.compile(r"(?:-->|<--|-!-|-{2,3}|\*{1,3}|={2,3})\s")
_TIME_IN_SPEECH = re.compile(r" ?\[(\d\d:\d\d:\d\d(?:\.\d+)?)\] ?")
_BULLET = re.compile(r"(?:[-*+•▪◦]|\d{1,3}[.)])\s")
_WIDE_GAP = re.compile(r"[ \t]{2,}")
_WIDEST_WRAP = 140


def read_plain(text: str) -> list[Turn]:
    """Turns by the text's speaker labels or, without any, by its paragraphs."""
    limits.check(len(text), limits.MAX_CHARACTERS, "characters")
    limits.check(limits.count_words(text), limits.MAX_WORDS, "words")
    limits.check_lines(text)
    text = strip_markdown(text)
    lines = _lines(text)
    layout = layouts.take_speakers(lines)
    if ">>" in text and (
        layout is None or (layout is layouts.COLON and re.search(r"^ ?>>", text, re.MULTILINE))
    ):
        lines = _lines(CHANGE_MARK.sub("\n\n>>", text))
        layout = layouts.take_speakers(lines)
    turns = _dialogue(lines, layout) if layout else _unlabelled(lines)
    return _with_ends([piece for turn in turns for piece in cut(turn)])


def _lines(text: str) -> list[Line]:
    lines = []
    opens = True
    for raw in text.split("\n"):
        line = _WIDE_GAP.sub(lambda gap: "\t" if "\t" in gap[0] else "  ", raw.strip())
        heading = HEADING.match(line)
        line = line[heading.end() :] if heading else line
        if not line or _NOT_SPOKEN.match(line):
            opens = True
            continue
        lines.append(Line(line, opens_paragraph=opens or bool(heading), heading=bool(heading)))
        opens = bool(heading)
    layouts.take_times(lines)
    return lines


def _parts(lines: Sequence[Line], *, clock: bool = False) -> list[Turn]:
    """Each line as a turn. One without a time takes the last time above it."""
    parts = []
    start = end = None
    for line, time in zip(lines, timeline([line.start for line in lines], clock=clock), strict=True):
        if time is not None:
            start, end = time, None
            if line.start and line.end:
                end = round(time + max((seconds(line.end) or 0) - (seconds(line.start) or 0), 0), 3)
        parts.append(Turn(line.speaker, one_line(line.text.removeprefix(">>")), start, end))
    return parts


def _dialogue(lines: list[Line], layout: Layout) -> Iterator[Turn]:
    irc = layout is layouts.IRC
    lines = [line for line in lines if line.speaker or not _is_event(line, irc=irc)]
    first = _first_speech(lines)
    yield from _front(lines[:first])
    lines = lines[first:]
    parts = _parts(lines, clock=irc or _is_zoom_clock(lines, layout))
    turns = (merge(speech) for speech in _speeches(lines, parts, layout) if speech)
    captions = layout is layouts.ZOOM_CAPTIONS or 2 * sum(bool(line.end) for line in lines) > len(lines)
    yield from join(turns) if captions else turns


def _is_event(line: Line, *, irc: bool) -> bool:
    """Whether the line is a chat server's notice, such as that someone has joined."""
    if irc:
        return bool(line.start or _IRC_EVENT.match(line.text))
    return bool(line.start and _IRC_EVENT.match(line.text))


def _first_speech(lines: Sequence[Line]) -> int:
    """The index of the first label, or of an earlier time that is not the meeting's date."""
    first = next(index for index, line in enumerate(lines) if line.speaker)
    of_day = any(is_time_of_day(line.start) for line in lines[first : first + 2] if line.start)
    timed = (
        index
        for index, line in enumerate(lines[:first])
        if line.start and is_time_of_day(line.start) == of_day
    )
    return next(timed, first)


def _is_zoom_clock(lines: Sequence[Line], layout: Layout) -> bool:
    """Zoom writes the time of day in what a participant saves, and the recording's time in its own files."""
    first = next((line.start for line in lines if line.start), "")
    zoom = layout in (layouts.ZOOM_CHAT, layouts.ZOOM_CAPTIONS)
    return zoom and first.count(":") == 2 and not first.startswith(("00:", "0:"))


def _front(lines: Sequence[Line]) -> list[Turn]:
    """What stands above the first speaker, unless it is only a title, a date and a list of those present."""
    turns = list(_paragraphs([replace(line, start=None) for line in lines if line.text]))
    if sum(len(turn.text.split()) for turn in turns) > layouts.FRONT_WORDS:
        return turns
    return [turn for turn in turns if len(turn.text.split()) > 35 and ends_sentence(turn.text)]


def _speeches(lines: Sequence[Line], parts: Sequence[Turn], layout: Layout) -> Iterator[list[Turn]]:
    """Group lines under their label. Headings, fields and what follows a `>>` mark are nobody's."""
    shouted = 2 * sum(line.text.isupper() for line in lines) > len(lines)
    speech: list[Turn] = []
    speaker: str | None = None
    aside = False
    for line, part, following in zip(lines, parts, [*lines[1:], None], strict=True):
        finished = bool(speech) and (line.opens_paragraph or ends_sentence(speech[-1].text))
        if line.speaker:
            speaker, aside, new = line.speaker, False, True
        elif line.text.startswith(">>") or (finished and _is_heading(line, shouted)):
            speaker, aside, new = None, False, True
        elif finished and layout is layouts.COLON and layouts.is_field(line):
            aside = new = True
        elif _is_unnamed_speech(line, following, layout) and speech:
            speaker, aside, new = None, False, True
        else:
            new = finished and (aside or (speaker is None and line.opens_paragraph))
            aside = aside and not new
        if new:
            yield speech
            speech = []
        if part.text and not _CHAT_EVENT.match(part.text):
            speech.extend(_split_at_times(None if aside else speaker, part))
    yield speech


def _split_at_times(speaker: str | None, part: Turn) -> Iterator[Turn]:
    """Some editors put a time into the speech every minute or so."""
    text, *rest = _TIME_IN_SPEECH.split(part.text)
    starts = [part.start, *map(seconds, rest[::2])]
    for start, piece in zip(starts, [text, *rest[1::2]], strict=True):
        if piece:
            yield Turn(speaker, piece, start, part.end)


def _is_heading(line: Line, shouted: bool) -> bool:
    text = line.text
    capitals = not shouted and text.isupper() and 6 < len(text) < 120 and text[-1].isalnum()
    return bool(text) and line.start is None and (line.heading or capitals)


def _is_unnamed_speech(line: Line, following: Line | None, layout: Layout) -> bool:
    """Otter and Teams write the time alone where they do not know who speaks."""
    return layout is layouts.TIME_AFTER_NAME and not line.text and bool(following and not following.speaker)


def _unlabelled(lines: Sequence[Line]) -> Iterator[Turn]:
    if sum(line.start is not None for line in lines) < max(len(lines) / 4, 2):
        yield from _paragraphs(lines)
        return
    first = next(index for index, line in enumerate(lines) if line.start)
    yield from _front(lines[:first])
    changes = 0
    runs = []
    for line, part in zip(lines[first:], _parts(lines[first:]), strict=True):
        changes += line.text.startswith(">>")
        if part.text:
            runs.append((changes, part))
    for _, run in groupby(runs, key=lambda pair: pair[0]):
        yield from join(part for _, part in run)


def _paragraphs(lines: Sequence[Line]) -> Iterator[Turn]:
    """Each line is a paragraph, unless the text is hard-wrapped."""
    carried = [line.text for line, after in pairwise(lines) if not after.opens_paragraph]
    width = median(map(len, carried)) if carried else 0
    wrapped = width <= _WIDEST_WRAP and sum(map(ends_sentence, carried)) < 0.6 * len(carried)
    paragraph: list[Turn] = []
    for line, part in zip(lines, _parts(lines), strict=True):
        if paragraph:
            last = paragraph[-1].text
            stops_short = (
                len(last) < (0.75 if ends_sentence(last) else 0.4) * width and not part.text[:1].islower()
            )
            if line.opens_paragraph or not wrapped or stops_short or _BULLET.match(line.text):
                yield merge(paragraph)
                paragraph = []
        if part.text:
            paragraph.append(part)
    if paragraph:
        yield merge(paragraph)


def _with_ends(turns: list[Turn]) -> list[Turn]:
    """A turn without an end lasts until the next later time."""
    later = following = None
    for index in reversed(range(len(turns))):
        turn = turns[index]
        if turn.start is None:
            continue
        latest = turn.time_at(len(turn.text)) or turn.start
        if following is not None and following > latest:
            later = following
        if turn.end is None and later is not None and later > latest:
            turns[index] = replace(turn, end=later)
        following = turn.start
    return turns

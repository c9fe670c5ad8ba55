"""WebVTT, SRT and other lists of cues.

Real files have empty cues, stray blank lines and short times such as `0:0:3.5`, so this is laxer than the
standard.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from qss_runtime.read import limits
from qss_runtime.read.characters import one_line, unescape
from qss_runtime.read.joining import CHANGE_MARK, cut, join
from qss_runtime.read.layouts import COLON, FRONT_WORDS
from qss_runtime.read.speakers import Kind, Label, find_speakers, kind_of, spellings
from qss_runtime.read.times import seconds
from qss_runtime.turns import Turn

_TIME = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,:]\d{1,6})?"
_TIMING = re.compile(
    rf"^[ \t]{{0,8}}({_TIME})(?:[ \t]{{0,8}}[-–—]{{1,2}}>[ \t]{{0,8}}|,(?=\d:))({_TIME})"
    r"(?:[ \t]++[\w-]++:\S++)*+[ \t]*+$",
    re.MULTILINE,
)
_CUE_ID = re.compile(r'\d+|[\da-f-]{20,60}(?:/[\d-]+)?|\d+ "(?P<name>.{1,100})" \(\d+\)', re.IGNORECASE)
_COMMENT = re.compile(r"\n ?\n(?:NOTE|STYLE|REGION)(?=\s)(?:.|\n(?!.*-->)(?=.*\S))*+")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,60})?\s([^<>\n]{0,140})>", re.IGNORECASE)
_STYLING = re.compile(
    r"</?(?:[bciuv]|font|lang|ruby|rt|span)(?:[.\s][^<>]{0,200})?>|<[\d:.]{5,14}>|\{\\[^{}]{1,60}\}",
    re.IGNORECASE,
)
_DASH = re.compile(r"[-–—](?![-–—\d>]) ?")
_BRACKETED_SPEAKER = re.compile(r"[\[(](?P<name>(?i:speaker)[ _]?\w{1,3})[\])]\s*(?P<text>.*)")


class _Piece(NamedTuple):
    """A cue, or the part of one that follows a change of speaker."""

    turn: Turn
    marked: bool


def cues_start(text: str) -> int | None:
    """Where the cues begin, if there are any. A header above them is skipped, but notes are not."""
    timings = list(islice(_TIMING.finditer(text), 5))
    if not timings:
        return None
    first = timings[0].start()
    words = len(text[:first].split(maxsplit=FRONT_WORDS))
    if "WEBVTT" in text[:200].upper() or words < 15:
        return 0
    if len(timings) < 5:
        return None
    return 0 if words <= FRONT_WORDS else max(text.rfind("\n\n", 0, first), 0)


def read_captions(text: str) -> list[Turn]:
    limits.check(text.count("-->"), limits.MAX_LINES, "turns or captions")
    limits.check(text.count("\n"), 5 * limits.MAX_LINES, "lines")
    # Rolling captions show each word up to three times.
    limits.check(text.count(" "), 5 * limits.MAX_WORDS, "words with their repeats and times")
    cues = list(_cues(text))
    cues = _unroll(cues, highlighted=2 * text.count("<u>") > len(cues))
    return read_fragments(list(limits.bounded(_name_from_first_line(cues))))


def read_fragments(fragments: Sequence[Turn]) -> list[Turn]:
    """Turns from captions or segments, whose text may hold `Name:` labels and `>>` marks."""
    names = spellings(fragment.speaker or "" for fragment in fragments)
    if all(name and name == spelling for name, spelling in names.items()):  # Nothing is left to attribute.
        whole = (replace(part, text=one_line(part.text)) if "\n" in part.text else part for part in fragments)
        return [piece for turn in join(whole) for piece in cut(turn)]
    pieces = [piece for fragment in fragments for piece in _split_at_marks(fragment)]
    runs: list[list[Turn]] = [[]]
    for turn, marked in _attribute(pieces):
        if marked and not turn.speaker:
            runs.append([])
        if turn.text:
            runs[-1].append(turn)
    return [piece for run in runs for turn in join(run) for piece in cut(turn)]


def _cues(text: str) -> Iterator[Turn]:
    """Each cue's lines, without ids, comments or styling. Blank lines are not trusted to end a cue."""
    top, *rest = _TIMING.split(_COMMENT.sub("\n", text))
    bodies = rest[2::3]
    ids = [_CUE_ID.fullmatch(body.rstrip().rpartition("\n")[2].strip()) for body in [top, *bodies[:-1]]]
    numbered = 2 * sum(map(bool, ids)) > len(ids)
    for index, (start, end, body) in enumerate(zip(rest[::3], rest[1::3], bodies, strict=True)):
        if index + 1 < len(bodies):  # The next cue's id ends this body.
            above, _, last_line = body.rstrip().rpartition("\n")
            if (numbered and ids[index + 1]) or (above.endswith("\n") and body.endswith(f"{last_line}\n")):
                body = above
        begins = seconds(start) or 0.0
        ends = max(seconds(end) or 0.0, begins)
        cue_id = ids[index]
        for voice, speech in _voices(body, cue_id and cue_id["name"]):  # Webex names the speaker in the id.
            if lines := [one_line(line) for line in unescape(speech).split("\n") if line.strip()]:
                yield Turn(voice, "\n".join(lines), begins, ends)


def _voices(body: str, speaker: str | None) -> list[tuple[str | None, str]]:
    if "<" not in body and "{" not in body:
        return [(speaker, body)]
    parts = _VOICE.split(body)
    names = [speaker, *(unescape(name).strip() or None for name in parts[1::2])]
    return [(name, _STYLING.sub("", speech)) for name, speech in zip(names, parts[::2], strict=True)]


def _unroll(cues: list[Turn], *, highlighted: bool) -> list[Turn]:
    """Drop the lines that rolling captions repeat from the cue before. Elsewhere a repeat was spoken."""
    lines = [cue.text.split("\n") for cue in cues]
    repeats = [0, *(_overlap(before, after) for before, after in pairwise(lines))][: len(cues)]
    scrolled = sum(0 < repeat < len(cue) for repeat, cue in zip(repeats, lines, strict=True))
    if not highlighted and (scrolled < 0.2 * len(cues) or _names_come_first(cues)):
        return cues
    return [
        replace(cue, text="\n".join(cue_lines[repeat:]))
        for cue, cue_lines, repeat in zip(cues, lines, repeats, strict=True)
        if repeat < len(cue_lines)
    ]


def _overlap(before: list[str], after: list[str]) -> int:
    sizes = range(min(len(before), len(after), 4), 0, -1)
    return next((size for size in sizes if before[-size:] == after[:size]), 0)


def _names_come_first(cues: Sequence[Turn]) -> bool:
    """Teams' older Word export gives the speaker a line of its own in every cue."""
    firsts = [cue.text.partition("\n")[0] for cue in cues if "\n" in cue.text and not cue.speaker]
    if len(firsts) < max(0.8 * len(cues), 2) or len(set(firsts)) > max(len(firsts) / 2, 4):
        return False
    names = [first for first in firsts if ":" not in first and first[-1] not in ".,?!" and len(first) < 80]
    return sum(kind_of(name) is Kind.NAME for name in names) >= 0.7 * len(firsts) and not firsts[0].isupper()


def _name_from_first_line(cues: list[Turn]) -> Iterator[Turn]:
    named = _names_come_first(cues)
    for cue in cues:
        name, _, speech = cue.text.partition("\n")
        yield replace(cue, speaker=name, text=speech) if named and speech else cue


def _split_at_marks(fragment: Turn) -> Iterator[_Piece]:
    text = fragment.text
    if fragment.speaker:
        yield _Piece(replace(fragment, text=one_line(text)) if "\n" in text else fragment, marked=False)
        return
    if "\n" not in text and ">>" not in text and not _DASH.match(text):
        yield _Piece(fragment, marked=False)
        return
    for line in text.split("\n"):
        dash = _DASH.match(line)  # Subtitles open each side of an exchange with a dash.
        for index, part in enumerate(CHANGE_MARK.split(line[dash.end() :] if dash else line)):
            marked = bool(index or dash)
            if marked or part.strip():
                yield _Piece(Turn(None, part.strip(), fragment.start, fragment.end), marked)


def _attribute(pieces: Sequence[_Piece]) -> Iterator[_Piece]:
    """Give each piece its speaker. A label holds until the next label or mark, unless each cue has one."""
    cues = len({(turn.start, turn.end) for turn, _ in pieces})
    if voiced := spellings(turn.speaker for turn, _ in pieces if turn.speaker):
        matches: list[re.Match[str] | None] = [None] * len(pieces)
        names = [voiced.get(turn.speaker or "") for turn, _ in pieces]
    else:
        matches = [_label(turn.text) for turn, _ in pieces]
        names = _names(pieces, matches, cues)
    given = [name for name in names if name]
    each_cue = len(given) >= 0.7 * cues and 4 * sum(a == b for a, b in pairwise(given)) >= len(given)
    speaker = start = None
    for (turn, marked), name, match in zip(pieces, names, matches, strict=True):
        if name or marked or (each_cue and turn.start is not None and turn.start != start):
            speaker = name
        start = turn.start
        if name and match:
            turn = replace(turn, speaker=name, text=match["text"])
        elif speaker != turn.speaker:
            turn = replace(turn, speaker=speaker)
        yield _Piece(turn, marked)


def _names(pieces: Sequence[_Piece], matches: Sequence[re.Match[str] | None], cues: int) -> list[str | None]:
    """The speaker that each piece's label names."""
    everywhere = sum(map(bool, matches)) >= max(0.8 * cues, 2)
    labels = [Label(match["name"].strip(), everywhere) if match else None for match in matches]
    speakers = find_speakers(filter(None, labels))
    names = [speakers.get(label.text) if label else None for label in labels]
    uses = Counter(filter(None, names))
    if uses.total() >= 0.1 * cues or any(names[:3]) or sum(count > 1 for count in uses.values()) > 1:
        return names
    # Among captions with no labels, a colon is speech unless a captioner has set the name off.
    return [
        name if name and (piece.marked or name.isupper()) else None
        for name, piece in zip(names, pieces, strict=True)
    ]


def _label(text: str) -> re.Match[str] | None:
    return (COLON.hint.match(text) and COLON.pattern.match(text)) or _BRACKETED_SPEAKER.match(text)

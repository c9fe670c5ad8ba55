"""Where a text puts its times and speaker labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from qss_runtime.read.speakers import Kind, Label, find_speakers, kind_of
from qss_runtime.read.times import STAMP

FRONT_WORDS = 120
"""The most that a title and its details take up above the first speaker."""

_RANGE = rf"(?P<start>{STAMP})(?: ?(?:-{{1,2}}>|[-–—]|\t) ?(?P<end>{STAMP}))?"
_LEADING_TIME = re.compile(
    rf"(?P<open>[\[(] ?)?@?{_RANGE}(?(open) ?[\])]:?|(?=\s|$))\s*(?:[-–—|]\s+)?(?P<text>.*)"
)
_TIME = rf"[\[(]?{_RANGE}[\])]?"
_NAME = r"(?P<name>[^\s:：<][^:：\t]{0,140}?)"


@dataclass(slots=True)
class Line:
    """A line that is not blank. `text` is what remains once its time and speaker are taken off."""

    text: str
    opens_paragraph: bool = False
    heading: bool = False
    speaker: str | None = None
    start: str | None = None
    end: str | None = None


class Layout(NamedTuple):
    pattern: re.Pattern[str]
    hint: re.Pattern[str]
    """A quick test that spares most lines the full pattern."""
    loose: bool = False
    """Prose often looks like this, so the labels must come back."""
    fragments: bool = False
    """Each label heads a caption, not a whole turn."""


def _layout(pattern: str, hint: str, *, loose: bool = False, fragments: bool = False) -> Layout:
    return Layout(re.compile(pattern), re.compile(hint), loose, fragments)


ZOOM_CHAT = _layout(
    rf"(?i:from)\s+{_NAME}(?:\s+(?i:to)\s[^:]{{1,100}})?\s*:\s*(?P<text>.*)",
    r"(?i:from)\s",
)
ZOOM_CAPTIONS = _layout(rf"\[(?P<name>.{{1,140}})\]\s+(?P<start>{STAMP})(?P<text>)$", r"\[", fragments=True)
IRC = _layout(
    r"(?:(?P<nick><)[ @+%~&]?|\* (?!\S+ (?:\S+ )?(?:has (?:joined|left|quit)|is now known|sets mode)))"
    r"(?P<name>[^\s<>/][^\s<>]{0,60})(?(nick) ?>)(?:\s+|$)(?P<text>.*)",
    r"[<*]",
)
COLON = _layout(
    rf"(?:[○◯〇●◎◆]|>>+ ?)?(?P<open>\[)?{_NAME}(?(open)\])(?:\s+(?:[-–|] )?{_TIME})?"
    r"\s*(?:：|:(?!\d|//|:))[-–—]?\s*(?P<text>.*)",
    r"[^:：]{1,160}[:：]",
)
TIME_AFTER_NAME = _layout(
    rf"{_NAME}(?:,|\s+[-–—|•·])?(?P<gap>\s+)(?:(?:Today|Yesterday) at )?{_TIME}"
    r"(?:$|(?:(?<=[\])])\s|\t|  |(?<=\d)(?=[A-Z][a-z]))(?P<text>.*))",
    r"[^:]{2,160}\d:\d",
)
NAME_ALONE = _layout(rf"\[?{_NAME}\]?(?<![.,?!…。])(?P<text>)$", r".{1,100}$", loose=True)
_LAYOUTS = (
    ZOOM_CHAT,
    ZOOM_CAPTIONS,
    IRC,
    COLON,
    TIME_AFTER_NAME,
    # ○議長（名前君）　speech
    _layout(
        r"[○◯〇●◎◆](?P<name>[^\s（(]{1,40}(?:[（(][^）)]{1,30}[）)]|(?=\s|$)))\s*(?P<text>.*)", r"[○◯〇●◎◆]"
    ),
    # [Chair] speech
    _layout(r"[\[【](?P<name>[^\]】]{1,60})[\]】]\s*(?P<text>.*)", r"[\[【]", loose=True),
    # Mr. SMITH of Ohio. speech, as in the Congressional Record, and a court's Q. and A.
    _layout(
        r"(?P<name>[QA]|(?:Mr\.|Mrs\.|Ms\.|Dr\.|The|Senator|Chair(?:man|woman)?|Secretary) (?:Ma?c)?[A-Z][A-Z'’-]+"
        r"(?: [A-Z][A-Z'’-]+){0,3}(?: of(?: [A-Z][a-z]+){1,2}| pro tempore)?(?: \([^)]{1,40}\))?)\.\s+(?P<text>.*)",
        r"[ACDMQST]",
        loose=True,
    ),
    # Chair - speech, and cells of a table
    _layout(rf"[@+]?{_NAME}(?:\t| [-–—|] )(?P<text>.*)", r".{1,80}?(?:\t| [-–—|] )", loose=True),
    NAME_ALONE,
)


def take_times(lines: Sequence[Line]) -> None:
    """Take the time off the start of each line. Among untimed lines, `10:30 suits me` is speech."""
    found = [(line, match) for line in lines if (match := _LEADING_TIME.match(line.text))]
    timed = 4 * len(found) >= len(lines) and len(found) > 1
    for line, match in found:
        text = match["text"]
        if timed or match["open"] or not text or (len(found) > 1 and COLON.pattern.match(text)):
            line.text, line.start, line.end = text, match["start"], match["end"]


def take_speakers(lines: Sequence[Line]) -> Layout | None:
    """Find the layout that accounts for most lines and take its labels off them. Prose has none."""
    best: tuple[Layout, dict[int, tuple[str, re.Match[str]]]] | None = None
    most = 0.0
    for layout in _LAYOUTS:
        found = _labelled(lines, layout)
        weight = len(found) * (0.5 if layout.loose else 1)
        if weight > most and _is_dialogue(lines, layout, {index: name for index, (name, _) in found.items()}):
            best, most = (layout, found), weight
    if best is None:
        return None
    for index, (speaker, match) in best[1].items():
        line, groups = lines[index], match.groupdict()
        line.speaker, line.text, line.heading = speaker, groups["text"] or "", False
        if groups.get("start"):
            line.start, line.end = groups["start"], groups.get("end")
        elif (
            line.start is None
            and (time := _LEADING_TIME.match(line.text))
            and (time["open"] or not time["text"])
        ):
            line.text, line.start, line.end = time["text"], time["start"], time["end"]
    return best[0]


def _labelled(lines: Sequence[Line], layout: Layout) -> dict[int, tuple[str, re.Match[str]]]:
    """The speaker of each line that has a label in this layout."""
    matches = {
        index: match
        for index, line in enumerate(lines)
        if layout.hint.match(line.text) and (match := layout.pattern.match(line.text))
    }
    if layout is NAME_ALONE:
        matches = _names_alone(lines, matches)
    everywhere = len(matches) >= max(0.9 * sum(bool(line.text) for line in lines), 2)
    labels = {
        index: Label(match["name"].strip(), not layout.loose and (everywhere or _placed(lines[index], match)))
        for index, match in matches.items()
    }
    speakers = find_speakers(labels.values())
    if layout is IRC:  # Angle brackets hold nothing but nicknames, and only those can act: `* nick waves`.
        speakers = {match["name"]: match["name"] for match in matches.values() if match["nick"]}
    uses = Counter(speakers.get(label.text) for label in labels.values())
    timed = {
        index for index, match in matches.items() if lines[index].start or match.groupdict().get("start")
    }
    found: dict[int, tuple[str, re.Match[str]]] = {}
    for index, label in labels.items():
        speaker = speakers.get(label.text)
        if speaker is None:
            continue
        if layout is COLON and uses[speaker] == 1 and index not in timed:
            if (
                len(timed) > 0.7 * len(matches)
                or lines[index].heading
                or _interrupts(lines, index, everywhere)
            ):
                continue
            if not found and _is_detail(matches[index]["text"]):
                continue
        found[index] = speaker, matches[index]
    return found


def _placed(line: Line, match: re.Match[str]) -> bool:
    groups = match.groupdict()
    if "gap" in groups:  # A wrapped line of speech may also end in a time.
        return line.opens_paragraph or groups["gap"] != " "
    return bool(line.start or groups.get("start"))


def _interrupts(lines: Sequence[Line], index: int, everywhere: bool) -> bool:
    """Whether the line carries on a sentence that was wrapped."""
    if everywhere or index == 0 or lines[index].opens_paragraph:
        return False
    before = lines[index - 1].text
    return len(before) > 50 and before[-1].islower() and not COLON.hint.match(before)


def _is_detail(text: str) -> bool:
    """Whether the text reads like the value in `Committee: Parks and Recreation`, not like speech."""
    words = [word for word in text.split(maxsplit=10) if word not in ("and", "of", "the", "at")]
    titled = all(word[0].isupper() or word[0].isdigit() or not word[0].isalpha() for word in words)
    return titled and not text.isupper() and (len(words) > 1 or text[:1].isdigit()) and text[-1] not in ".?!"


def _names_alone(lines: Sequence[Line], matches: dict[int, re.Match[str]]) -> dict[int, re.Match[str]]:
    """Keep the short lines that head speech. Where there are times, a name stands next to one."""

    def bare_time(index: int) -> bool:
        return 0 <= index < len(lines) and not lines[index].text

    names = {index: match for index, match in matches.items() if index + 1 < len(lines)}
    sides = (
        {index: match for index, match in names.items() if lines[index].start and not lines[index + 1].start},
        {index: match for index, match in names.items() if bare_time(index - 1) and not bare_time(index + 1)},
        {index: match for index, match in names.items() if bare_time(index + 1) and not bare_time(index - 1)},
    )
    beside_time = max(
        sides, key=lambda side: sum(kind_of(match["name"]) is Kind.NAME for match in side.values())
    )
    if 2 * len(beside_time) > sum(line.start is not None for line in lines):
        return beside_time
    names = {index: match for index, match in names.items() if kind_of(match["name"]) is Kind.NAME}
    uses = Counter(match["name"] for match in names.values())
    return {
        index: match
        for index, match in names.items()
        if index + 1 not in names and (uses[match["name"]] > 1 or match["name"].endswith(")"))
    }


def _is_dialogue(lines: Sequence[Line], layout: Layout, speakers: dict[int, str]) -> bool:
    """Whether these labels carry the document, as opposed to turning up in prose."""
    uses = Counter(speakers.values())
    returning = sum(count for count in uses.values() if count > 1)
    first = min(speakers)
    front = sum(len(line.text.split()) for line in lines[:first] if line.start is None)
    at_top = front <= FRONT_WORDS and front < sum(
        len(line.text.split()) for line in lines[first:][:FRONT_WORDS]
    )
    body = lines[first:]
    paragraphs = sum(line.opens_paragraph or index in speakers for index, line in enumerate(body, first))
    comes_back = 2 * returning >= len(speakers)
    if layout.loose:
        timed = all(any(line.start for line in lines[max(index - 1, 0) : index + 2]) for index in speakers)
        enough = len(uses) > 1 and len(speakers) >= (2 if timed else 4)
        return (comes_back or (timed and len(uses) < 6)) and enough and len(speakers) >= 0.1 * len(body)
    if comes_back and len(uses) > 1:
        return at_top or (len(speakers) >= 6 and len(speakers) >= 0.15 * paragraphs)
    if layout is not COLON or first == 0:
        return at_top and (len(speakers) >= 0.5 * paragraphs or (first == 0 and len(uses) <= 2))
    return at_top and len(speakers) >= 0.6 * paragraphs

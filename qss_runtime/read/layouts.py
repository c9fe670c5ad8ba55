"""Where a text puts its times and speaker labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from qss_runtime.read.joining import ends_sentence
from qss_runtime.read.speakers import Kind, Label, find_speakers, has_role, kind_of, spellings
from qss_runtime.read.times import STAMP

FRONT_WORDS = 120
"""The most that a title and its details take up above the first speaker."""

_RANGE = rf"(?P<start>{STAMP})(?: ?(?:-{{1,2}}>|[-–—→]|\t) ?(?P<end>{STAMP}))?"
_LEADING_TIME = re.compile(
    rf"(?P<open>[\[(] ?)?@?{_RANGE}(?(open) ?[\])]:?|(?=\s|$))\s*(?:[-–—|]\s+)?(?P<text>.*)"
)
_PERSONAL = re.compile(r"(?i:\b(?:i|we|you|my|our|yes|yeah|okay|thanks?|hello|hi)\b)|[?？。]")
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


Found: TypeAlias = dict[int, tuple[str, re.Match[str]]]
"""The speaker and the match of each labelled line, by the line's index."""


class Layout(NamedTuple):
    pattern: re.Pattern[str]
    hint: re.Pattern[str]
    """A quick test that spares most lines the full pattern."""
    loose: bool = False
    """Prose often looks like this, so the labels must come back."""


def _layout(pattern: str, hint: str, *, loose: bool = False) -> Layout:
    return Layout(re.compile(pattern), re.compile(hint), loose)


ZOOM_CHAT = _layout(
    rf"(?i:from)\s+{_NAME}(?:\s+(?i:to)\s[^:]{{1,100}})?\s*:\s*(?P<text>.*)",
    r"(?i:from)\s",
)
ZOOM_CAPTIONS = _layout(rf"\[(?P<name>.{{1,140}})\]\s+(?P<start>{STAMP})(?P<text>)$", r"\[")
IRC = _layout(
    r"(?:(?P<nick><)[ @+%~&]?|\* (?!\S+ (?:\S+ )?(?:has (?:joined|left|quit)|is now known|sets mode)))"
    r"(?![bh]r/?>)(?P<name>[^\s<>/][^\s<>]{0,60})(?(nick) ?>)(?:\s+|$)(?P<text>.*)",
    r"[<*]",
)
COLON = _layout(
    rf"(?:[○◯〇●◎◆]|>>+ ?|(?P<bullet>[-*•] ))?(?P<open>\[)?{_NAME}(?(open)\])(?:\s+(?:[-–|] )?{_TIME})?"
    r"\s*(?:：|:(?!\d|//|:))[-–—]?\s*(?P<text>.*)",
    r"[^:：]{1,160}[:：]",
)
TIME_AFTER_NAME = _layout(
    rf"{_NAME}(?:,|\s+[-–—|•·])?(?P<gap>\s+)(?:(?:Today|Yesterday) at )?{_TIME}"
    r"(?:$|(?:(?<=[\])])\s|\t|  |(?<=\d)(?=[A-Z][a-z]))(?P<text>.*))",
    r"[^:]{2,160}\d:\d",
)
NAME_ALONE = _layout(rf"\[?{_NAME}\]?(?<![.,?!…。])(?P<text>)$", r".{1,100}$", loose=True)
_NAMES_ONLY = (ZOOM_CHAT, ZOOM_CAPTIONS, IRC)
"""Layouts that hold nothing but a name where the name goes."""
_LAYOUTS = (
    *_NAMES_ONLY,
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
        r"(?P<name>[QA]|(?:Mr\.|Mrs\.|Ms\.|Dr\.|The|Senator|Chair(?:man|woman)?|Secretary) "
        r"(?:Ma?c)?[A-Z][A-Z'’-]++(?: [A-Z][A-Z'’-]++){0,3}(?: of(?: [A-Z][a-z]++){1,2}| pro tempore)?"
        r"(?: \([^)]{1,40}\))?)\.\s+(?P<text>.*)",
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
    best: Layout | None = None
    labelled: Found = {}
    most = 0.0
    for layout in _LAYOUTS:
        share = 0.5 if layout.loose else 2 if layout in _NAMES_ONLY else 1
        if share * len(lines) <= most:
            continue
        found = _labelled(lines, layout)
        if share * len(found) > most and _is_dialogue(lines, layout, found):
            best, labelled, most = layout, found, share * len(found)
    for index, (speaker, match) in labelled.items():
        line, groups = lines[index], match.groupdict()
        line.speaker, line.text, line.heading = speaker, groups["text"] or "", False
        if groups.get("start"):
            line.start, line.end = groups["start"], groups.get("end")
    take_times([lines[index] for index in labelled if lines[index].start is None])  # Chair: (01:02) speech
    return best


def _labelled(lines: Sequence[Line], layout: Layout) -> Found:
    """The lines that have a label in this layout."""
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
    if layout is IRC:  # Only a nickname that has spoken can act, as in `* nick waves`.
        speakers = spellings(match["name"] for match in matches.values() if match["nick"] and match["text"])
    elif layout in _NAMES_ONLY:
        speakers = spellings(label.text for label in labels.values() if label.placed)
    else:
        speakers = find_speakers(labels.values())
    found = {i: (speakers[label.text], matches[i]) for i, label in labels.items() if label.text in speakers}
    return _without_strays(lines, found) if layout is COLON else found


def _without_strays(lines: Sequence[Line], found: Found) -> Found:
    """Colons also turn up in titles, headers, lists and wrapped sentences."""
    uses = Counter(speaker for speaker, _ in found.values())
    timed = {index for index, (_, match) in found.items() if lines[index].start or match["start"]}
    regulars = [index for index, (speaker, _) in found.items() if uses[speaker] > 1]
    bulleted = any(found[index][1]["bullet"] for index in regulars)
    # Google Meet puts its notes above a line that says "Transcript".
    above = range(regulars[0] if regulars else 0)
    notes_end = max(
        (index for index in above if lines[index].text.casefold().endswith("transcript")), default=0
    )
    punctuated = sum(ends_sentence(match["text"]) for _, match in found.values()) > 0.6 * len(found)
    kept: Found = {}
    for index, (speaker, match) in found.items():
        once = uses[speaker] == 1
        if index not in timed:
            if not kept and _is_header(lines, index, match["text"], once=once, punctuated=punctuated):
                continue
            out_of_place = len(timed) > 0.7 * len(found) or index < notes_end or lines[index].heading
            listed = match["bullet"] and not bulleted
            if once and (out_of_place or listed or _interrupts(lines, index, speaker)):
                continue
        kept[index] = speaker, match
    return kept


def is_field(line: Line) -> bool:
    """Whether the line is like `Subject: Roof` or `Motion: that we adjourn`."""
    match = COLON.pattern.match(line.text)
    return match is not None and kind_of(match["name"]) is Kind.FIELD


def _placed(line: Line, match: re.Match[str]) -> bool:
    groups = match.groupdict()
    if "gap" in groups:  # A wrapped line of speech may also end in a time.
        return line.opens_paragraph or groups["gap"] != " "
    return bool(line.start or groups.get("start"))


def _interrupts(lines: Sequence[Line], index: int, label: str) -> bool:
    """Whether the line carries on a sentence that was wrapped."""
    if index == 0 or lines[index].opens_paragraph or has_role(label) or (label.istitle() and " " in label):
        return False
    before = lines[index - 1].text
    return len(before) > 50 and before[-1].islower() and not COLON.hint.match(before)


def _is_header(lines: Sequence[Line], index: int, value: str, *, once: bool, punctuated: bool) -> bool:
    """Whether a line above all speech is like `Committee: Parks and Recreation` or `Chair: A. Trustee`."""
    words = [word for word in value.split(maxsplit=12) if word not in ("and", "of", "the", "at")]
    if not words or len(words) > 8 or ends_sentence(value):
        return False
    titled = not value.isupper() and not any(word[0].islower() for word in words)
    named = titled and (len(words) > 1 or value[0].isdigit())
    if once:
        return named or (punctuated and not has_role(lines[index].text.removesuffix(value)))
    return named and any(is_field(line) for line in lines[max(index - 1, 0) : index + 2])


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
    if 2 * sum(" " in lines[index + 1].text for index in names) < len(names):  # a list of words
        return {}
    uses = Counter(match["name"] for match in names.values())
    return {
        index: match
        for index, match in names.items()
        if index + 1 not in names
        and (uses[match["name"]] > 1 or has_role(match["name"]) or ")" in match["name"])
    }


def _sounds_spoken(lines: Sequence[Line], found: Found) -> bool:
    """Manuals and reports repeat their labels too, but what follows those is seldom about I, we or you."""
    spoken = 0
    for index, (speaker, match) in found.items():
        speech = " ".join([match["text"] or "", *(line.text for line in lines[index + 1 : index + 2])])
        spoken += has_role(speaker) or bool(_PERSONAL.search(speech, 0, 300))
    return spoken >= 0.3 * len(found)


def _is_dialogue(lines: Sequence[Line], layout: Layout, found: Found) -> bool:
    """Whether these labels carry the document, as opposed to turning up in prose."""
    uses = Counter(speaker for speaker, _ in found.values())
    returning = sum(count for count in uses.values() if count > 1) / len(found)
    first = min(found)
    body = lines[first:]
    timed = all(
        match.groupdict().get("start") or any(line.start for line in lines[max(index - 1, 0) : index + 2])
        for index, (_, match) in found.items()
    )
    if not timed and len(found) < 0.45 * len(body) and not _sounds_spoken(lines, found):
        return False
    if layout.loose:
        if timed and len(uses) < 6:
            return len(found) >= max(2, 0.1 * len(body))
        return returning >= 0.4 and len(uses) > 1 and len(found) >= max(4, 0.1 * len(body))
    front = sum(len(line.text.split()) for line in lines[:first] if line.start is None)
    at_top = front <= FRONT_WORDS and front < 2 * sum(len(line.text.split()) for line in body[:FRONT_WORDS])
    paragraphs = 1 + sum(
        line.opens_paragraph or index in found or ends_sentence(lines[index - 1].text)
        for index, line in enumerate(body[1:], first + 1)
    )
    if returning >= 0.4 and len(uses) > 1:
        return at_top or len(found) >= max(6, 0.1 * paragraphs)
    if len(found) > 1 and at_top and len(found) >= (0.6 if layout is COLON else 0.1) * paragraphs:
        return True
    # One long speech under a label, as opposed to a title with a colon in it
    speech = found[first][1]["text"] or ""
    is_speech = not speech or len(body) == 1 or len(speech.split()) > 12 or ends_sentence(speech)
    return len(uses) <= 2 and is_speech and (first == 0 or (at_top and body[0].start is not None))

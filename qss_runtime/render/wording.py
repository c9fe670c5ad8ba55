"""The words and the grouping that every format shares."""

from collections.abc import Sequence
from typing import NamedTuple

from qss_runtime.results import Evidence, Pair
from qss_runtime.turns import Turn

NOT_DISCUSSED = "Not discussed"
QUOTED = "Quoted from the transcript"
UNNAMED = "Transcript"
MOST_SPEAKERS = 5


class Sentence(NamedTuple):
    text: str
    evidence: tuple[Evidence, ...]


def sentences(pair: Pair) -> list[Sentence]:
    """The summary's sentences, each with its evidence. A summary that was not split is one sentence."""
    if pair.summary is None:
        return []
    if not pair.sentences:
        return [Sentence(pair.summary, pair.evidence)]
    return [
        Sentence(text, tuple(item for item in pair.evidence if item.sentence == index))
        for index, text in enumerate(pair.sentences)
    ]


def clock(seconds: float) -> str:
    """`754.2` is `12:34`, and `3725` is `1:02:05`."""
    minutes, second = divmod(max(int(seconds), 0), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def place(pair: Pair) -> str:
    """Where the pair is: by the clock where the document has one, and else by turn."""
    if pair.start is not None:
        return clock(pair.start) + ("" if pair.end is None else f"–{clock(pair.end)}")
    ranges = [str(first) if first == last else f"{first}–{last}" for first, last in pair.turns]
    if not ranges:
        return ""
    return f"{'turn' if ranges[0].isdigit() and len(ranges) == 1 else 'turns'} {', '.join(ranges)}"


def speakers(pair: Pair) -> str:
    shown, others = pair.speakers[:MOST_SPEAKERS], len(pair.speakers) - MOST_SPEAKERS
    return ", ".join(shown) + (f" and {count(others, 'other')}" if others > 0 else "")


def setting(pair: Pair) -> str:
    """The place and the speakers on one line."""
    return " · ".join(filter(None, [place(pair), speakers(pair)]))


def citation(evidence: Evidence) -> str:
    """Who said it and when."""
    when = f"turn {evidence.turn}" if evidence.start is None else clock(evidence.start)
    return f"{evidence.speaker}, {when}" if evidence.speaker else when


def extent(turns: Sequence[Turn]) -> str:
    """A document's size, such as `54:10 · 4 speakers · 8,120 words`."""
    times = [time for turn in turns for time in (turn.start, turn.end) if time is not None]
    named = {turn.speaker for turn in turns if turn.speaker}
    parts = [
        clock(max(times)) if times else "",
        count(len(named), "speaker") if named else "",
        count(sum(len(turn.text.split()) for turn in turns), "word"),
    ]
    return " · ".join(filter(None, parts))

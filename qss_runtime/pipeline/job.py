"""One request while it is worked on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from qss_runtime.errors import Cancelled
from qss_runtime.ground.checks import Sentence
from qss_runtime.ground.evidence import Passage
from qss_runtime.ground.facts import Facts
from qss_runtime.meeting import Meeting, Span
from qss_runtime.request import Progress, Request
from qss_runtime.results import Pair
from qss_runtime.words import overlap

_SAME_PAIR = 0.75


@dataclass(eq=False)
class Job:
    request: Request
    meeting: Meeting
    send: Callable[[Pair | Progress], None]
    stopped: Callable[[], bool]
    overview: list[Pair] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.meeting)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


@dataclass(eq=False)
class Draft:
    """A pair on its way."""

    job: Job
    span: Span
    query: str = ""
    topic: str | None = None
    candidates: list[str] = field(default_factory=list)
    """Summaries as written, the likeliest first."""
    sentences: list[Sentence] = field(default_factory=list)
    """The summary after the checks."""
    quoted: bool = False

    @cached_property
    def passage(self) -> Passage:
        return Passage(self.job.meeting, self.span)

    @property
    def summary(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)

    def repeats(self, others: Sequence["Draft"]) -> bool:
        return any(overlap(self.summary, other.summary) >= _SAME_PAIR for other in others)

    def pair(self) -> Pair:
        if not self.sentences:
            return Pair(self.topic, self.query, None)
        meeting = self.job.meeting
        first, last = (meeting.pieces[self.span[end]] for end in (0, -1))
        ranges = meeting.ranges_of(self.span)
        turns = [turn for a, b in ranges for turn in meeting.turns[a : b + 1]]
        later = [time for offset, time in turns[-1].marks if offset >= last.end]
        return Pair(
            topic=self.topic,
            query=self.query,
            summary=self.summary,
            turns=ranges,
            start=turns[0].time_at(first.start),
            end=next((time for time in (*later, turns[-1].end, turns[-1].start) if time is not None), None),
            speakers=tuple(dict.fromkeys(turn.speaker for turn in turns if turn.speaker)),
            evidence=tuple(q.evidence(i) for i, each in enumerate(self.sentences) for q in each.quotes),
            sentences=tuple(sentence.text for sentence in self.sentences),
            quoted=self.quoted,
        )


class Meter:
    """Tells a batch's callers how far it is, and stops it once none of them is waiting."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self._last = Progress("", 0.0)

    def report(self, stage: str, done: float = 0.0) -> None:
        if all(job.stopped() for job in self.jobs):
            raise Cancelled("the job was cancelled")
        if stage != self._last.stage or done >= self._last.done + 0.005:
            self._last = Progress(stage, min(max(done, self._last.done), 1.0))
            for job in self.jobs:
                job.send(self._last)

    def between(self, low: float, high: float) -> Callable[[str, float], None]:
        return lambda stage, share: self.report(stage, low + share * (high - low))

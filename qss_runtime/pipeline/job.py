"""One request while it is worked on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from qss_runtime.ground.checks import Sentence, leans_on_another
from qss_runtime.ground.evidence import Excerpt, Passage, excerpts_of
from qss_runtime.ground.facts import Facts
from qss_runtime.meeting import Meeting, Span
from qss_runtime.request import Progress, Request
from qss_runtime.results import Pair
from qss_runtime.words import overlap

_SAME_PAIR = 0.75


class Prepared:
    """A document, and the work on it that does not depend on a question."""

    def __init__(self, meeting: Meeting) -> None:
        self.meeting = meeting
        self.main_points: dict[Hashable, list[Sentence]] = {}

    @cached_property
    def facts(self) -> Facts:
        return Facts(self.meeting)

    @cached_property
    def excerpts(self) -> list[Excerpt]:
        return excerpts_of(self.meeting, self.meeting.whole)


@dataclass(eq=False)
class Job:
    request: Request
    prepared: Prepared
    send: Callable[[Pair | Progress], None]
    stopped: Callable[[], bool]
    suggested: list["Draft"] = field(default_factory=list)
    overview: list[Pair] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def meeting(self) -> Meeting:
        return self.prepared.meeting

    @property
    def plan(self) -> Hashable:
        """All that the suggestions depend on, apart from the document."""
        return self.request.k, self.request.options, self.request.spans

    def hand_over(self, draft: "Draft") -> None:
        self.pairs.append(draft.pair())
        self.send(self.pairs[-1])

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

    @property
    def main_point(self) -> Sentence:
        """The sentence that has most to do with the heading, or the first of several that do."""
        alone = [each for each in self.sentences if not leans_on_another(each.text)] or self.sentences
        return max(alone, key=lambda each: (each.written, overlap(each.text, self.topic or "")))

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

"""What a caller asks for."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import index
from threading import Event
from typing import Literal, SupportsIndex, get_args

from qss_runtime.errors import UsageError
from qss_runtime.results import Pair
from qss_runtime.turns import Document

Device = Literal["auto", "cpu", "cuda"]
Spans = Literal["topics", "weighted", "uniform", "filtered", "whole"]
Order = Literal["query+summary", "summary+query", "query-summary", "summary-query"]
Fusion = Literal["all", "centre", "plain"]
Ranges = tuple[tuple[int, int], ...]

MAX_K = 200
MAX_BEAMS = 8
MAX_QUESTIONS = 50
MAX_QUESTION_LENGTH = 1000


def checked_count(name: str, value: object, most: int) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, SupportsIndex) or not 1 <= index(value) <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most}, not {value!r}")
    return index(value)


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The method. What is left as None follows `fast` and what the model can do."""

    spans: Spans = "topics"
    order: Order | None = None
    fusion: Fusion | None = None
    beams: int | None = None
    fast: bool = False
    raw: bool = False

    def __post_init__(self) -> None:
        for name, kind in (("spans", Spans), ("order", Order), ("fusion", Fusion)):
            value, allowed = getattr(self, name), get_args(kind)
            if value not in allowed and (name == "spans" or value is not None):
                raise UsageError(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        object.__setattr__(self, "beams", checked_count("beams", self.beams, MAX_BEAMS))


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a job is: `done` rises from 0 to 1."""

    stage: str
    done: float


@dataclass(frozen=True, slots=True)
class Request:
    """One document's job: suggestions or, with `questions`, one answer for each."""

    document: Document
    k: int | None = None
    questions: tuple[str, ...] = ()
    overview: bool = False
    options: Options = Options()
    source: str | None = None
    """The name that the result shows. A path is its own default."""
    spans: tuple[Ranges, ...] = ()
    """Turn ranges to use in place of the ones that QSS would choose: one entry for each pair."""
    on_pair: Callable[[Pair], None] | None = None
    """Called with each pair in the result's order, overview first, as soon as it is ready."""
    on_progress: Callable[[Progress], None] | None = None
    cancel: Event | None = None
    """Set it from any thread to stop the job with `Cancelled`."""

    def __post_init__(self) -> None:
        questions = (self.questions,) if isinstance(self.questions, str) else tuple(self.questions)
        spans = tuple(tuple((first, last) for first, last in ranges) for ranges in self.spans)
        for name, value in (
            ("k", checked_count("k", self.k, MAX_K)),
            ("questions", questions),
            ("spans", spans),
        ):
            object.__setattr__(self, name, value)
        if len(self.questions) > MAX_QUESTIONS:
            raise UsageError(f"at most {MAX_QUESTIONS} questions can be asked at once")
        for question in self.questions:
            if not isinstance(question, str) or not any(character.isalnum() for character in question):
                raise UsageError("a question has no words")
            if len(question) > MAX_QUESTION_LENGTH:
                raise UsageError(f"a question can have at most {MAX_QUESTION_LENGTH} characters")
        if self.spans and self.questions and len(self.spans) != len(self.questions):
            raise UsageError("give one span for each question")

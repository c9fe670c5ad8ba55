"""What a job returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from qss_runtime.turns import Turn

RESULT_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Evidence:
    """Where a summary sentence comes from. `quote` is a literal substring of that turn's text."""

    sentence: int
    turn: int
    quote: str
    speaker: str | None = None
    start: float | None = None


@dataclass(frozen=True, slots=True)
class Pair:
    """A question and its answer. `summary` is None when the document does not answer the question."""

    topic: str | None
    query: str
    summary: str | None
    turns: tuple[tuple[int, int], ...] = ()
    """Ranges of turns, counted from 0, with both ends included."""
    start: float | None = None
    end: float | None = None
    speakers: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    sentences: tuple[str, ...] = ()
    """The summary, split as `Evidence.sentence` counts it."""
    quoted: bool = False
    """The summary is the document's own words, because no written sentence passed the checks."""


@dataclass(frozen=True, slots=True)
class Result:
    """The pairs for one document."""

    source: str | None
    device: str
    model: str
    pairs: tuple[Pair, ...]
    overview: tuple[Pair, ...] = ()
    """Answers about the whole meeting, when they were asked for."""
    notes: tuple[str, ...] = ()
    """What the reader should know, such as why there are fewer pairs than K."""
    transcript: tuple[Turn, ...] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints. It leaves the transcript out."""
        return {
            "format": RESULT_FORMAT,
            "source": self.source,
            "device": self.device,
            "model": self.model,
            "overview": [asdict(pair) for pair in self.overview],
            "pairs": [asdict(pair) for pair in self.pairs],
            "notes": list(self.notes),
        }

"""What an alignment holds."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Passage:
    """One question or one answer. `rows` are positions in `Alignment.rows`, from 0."""

    speaker: str | None
    text: str
    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A question and its answers. One that went unanswered has none, and the `qaid` 0."""

    questioner_id: str | int
    qaid: int
    topic: str
    question: Passage
    answers: tuple[Passage, ...]


@dataclass(frozen=True, slots=True)
class Alignment:
    """`rows` is the input with `QAID` filled in, and `exchanges` has every question in the order asked."""

    rows: list[dict[str, Any]]
    exchanges: tuple[Exchange, ...]
    language: str

    @property
    def unanswered(self) -> tuple[Exchange, ...]:
        return tuple(exchange for exchange in self.exchanges if not exchange.answers)

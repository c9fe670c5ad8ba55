"""How much a document may hold. Every limit is above a 12-hour sitting, as docs/formats.md shows."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from qss_runtime.errors import InputError

MAX_BYTES = 90_000_000
MAX_UNPACKED_BYTES = 64_000_000
MAX_PAGE_BYTES = 8_000_000
MAX_CHARACTERS = 20_000_000
MAX_WORDS = 300_000
MAX_LINES = 200_000
MAX_TAGS = 2_000_000
MAX_VALUES = 5_000_000
MAX_DEPTH = 200
MAX_HTML_DEPTH = 10_000
MAX_PAGES = 2_000
MAX_PARTS = 20_000


class _Speech(Protocol):
    @property
    def text(self) -> str: ...


Speech = TypeVar("Speech", bound=_Speech)


def check(amount: int, most: int, unit: str) -> None:
    if amount > most:
        raise InputError(f"too large: more than {most:,} {unit}; split it into parts")


def check_depth(depth: int, most: int = MAX_DEPTH) -> None:
    if depth > most:
        raise InputError(f"nested more than {most:,} levels deep, which no transcript is")


def check_lines(text: str) -> None:
    check(text.count("\n"), 5 * MAX_LINES, "lines, blank ones included")
    check(sum(1 for line in text.split("\n") if line and not line.isspace()), MAX_LINES, "lines")


def count_words(text: str) -> int:
    """Counting stops just past the limit."""
    return len(text.split(maxsplit=MAX_WORDS))


def bounded(turns: Iterable[Speech]) -> Iterator[Speech]:
    """Pass turns on, and stop at the first that is over a limit."""
    words = characters = 0
    for count, turn in enumerate(turns, 1):
        words += count_words(turn.text)
        characters += len(turn.text)
        if count > MAX_LINES or words > MAX_WORDS or characters > MAX_CHARACTERS:
            check(count, MAX_LINES, "turns or captions")
            check(words, MAX_WORDS, "words")
            check(characters, MAX_CHARACTERS, "characters")
        yield turn

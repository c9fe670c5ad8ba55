"""Text as the models see it, in training and at run time: cleaning and chunking."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from qss_runtime.request import Fusion
from qss_runtime.words import NUMBER_WORDS

BOS, PAD, EOS = 0, 1, 2
CHUNK = 512
MAX_PREFIX = 128

OPENINGS = {
    "query+summary": "Question:",
    "summary+query": "Summary:",
    "summary|query": "Answer:",
    "query|summary": "Query:",
    "topic": "Topic:",
    "queries": "Questions:",
    "question": "Ask:",
}
"""The words that start the decoder on each task of a multi-task generator. `a|b` is `a` given `b`.

`question` reads a summary in place of a span, and writes its heading and a question that it answers.
"""


def _unstuttered(repeat: re.Match[str]) -> str:
    """Numbers and names are meant: fifty fifty, Bora Bora."""
    word, last = repeat[1], repeat[0].rpartition(" ")[2]
    meant = word.lower() in NUMBER_WORDS or (last[0].isupper() and last.split("'")[0] != "I")
    return repeat[0] if meant else word


_CLEANING: list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]] = [
    (re.compile(r"\{[a-z ]*\}"), " "),  # {vocalsound}
    (re.compile(r"\b(?:[A-Z]_)+"), lambda match: match[0].replace("_", "")),  # T_V_
    # Fillers in capitals are names (UM, ERM), and "mm" after a number is a unit.
    (
        re.compile(
            r"(?<![\w-])(?:[Mm]m ?- ?hmm|[Uu]h ?- ?huh|[Uu]h+|[Uu]m+|(?<!\d )[Mm]m+|[Hh]mm+|[Ee]rm)"
            r"(?![\w-]) ?[,.]?"
        ),
        " ",
    ),
    (re.compile(r"\s+"), " "),
    (re.compile(r" ([,?!;:]|\.(?!\w)|'(?:s|m|d|re|ve|ll|t)\b)"), r"\1"),
    (re.compile(r"(?<![\w'])([a-z']+)(?: \1\b(?!'))+", re.IGNORECASE), _unstuttered),  # the the
    (re.compile(r"([,.?!])[,.]+"), r"\1"),
    (re.compile(r"^[ ,.?!]+| $"), ""),
]


def clean(text: str) -> str:
    """Remove fillers, stutters and transcribers' markers."""
    for pattern, replacement in _CLEANING:
        text = pattern.sub(replacement, text)
    return text


class Chunk(NamedTuple):
    """One encoder row, and the positions in it that the decoder attends to."""

    ids: list[int]
    kept: range


def chunk(tokens: Sequence[int], prefix: Sequence[int], fusion: Fusion, size: int = CHUNK) -> list[Chunk]:
    """Cut tokens into rows of `<s>` [prefix `</s>`] body `</s>`.

    `all` overlaps rows by half and keeps every position. `centre` overlaps them alike and keeps each
    token once, from the row where it is most central. `plain` has no overlap.
    """
    head = [BOS, *prefix[: min(MAX_PREFIX, size // 4)], EOS] if prefix else [BOS]
    width = size - len(head) - 1
    stride = width if fusion == "plain" else width // 2
    starts = range(0, max(len(tokens) - width, 0) + stride, stride)
    rows = [[*head, *tokens[start : start + width], EOS] for start in starts]
    if fusion != "centre":
        return [Chunk(row, range(len(row))) for row in rows]
    low = len(head) + stride // 2
    return [
        Chunk(row, range(low if i else 0, low + stride if i < len(rows) - 1 else len(row)))
        for i, row in enumerate(rows)
    ]

"""Suggested questions, short answers and their evidence for meeting transcripts."""

from typing import TYPE_CHECKING

from qss_runtime.errors import Cancelled, InputError, ModelError, QssError, UsageError
from qss_runtime.request import Options, Progress, Request
from qss_runtime.results import Evidence, Pair, Result
from qss_runtime.turns import Turn

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer

__all__ = [
    "Cancelled",
    "Evidence",
    "InputError",
    "ModelError",
    "Options",
    "Pair",
    "Progress",
    "QssError",
    "Request",
    "Result",
    "Summarizer",
    "Turn",
    "UsageError",
]


def __getattr__(name: str) -> object:
    """Load the numerical libraries on first use, so that `--help` and the readers start at once."""
    if name == "Summarizer":
        from qss_runtime.summarizer import Summarizer

        return Summarizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

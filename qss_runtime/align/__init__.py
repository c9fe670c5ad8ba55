"""Pairing the questions in a long speech with the answers that officials give in their own order."""

from pathlib import Path

from qss_runtime.align.language import LANGUAGES, Language
from qss_runtime.align.minutes import Minutes
from qss_runtime.align.results import Alignment, Exchange, Passage
from qss_runtime.align.views import FORMATS, render

__all__ = ["FORMATS", "LANGUAGES", "Alignment", "Exchange", "Passage", "align", "render"]


def align(
    minutes: Minutes, *, language: str | Path | Language | None = None, use_count: bool = True
) -> Alignment:
    """Align rows, JSON text or plain minutes. A `str` is always text and a `Path` is always a file.

    `language` is one of `LANGUAGES` or the `Path` of a cue file, and by default is told from the text.
    `use_count=False` ignores the number of answers that an official announces. Any `QAID` in the input is
    replaced, and the input itself is left as it was.
    """
    from qss_runtime.align.aligner import align_minutes  # SciPy is slow to load

    return align_minutes(minutes, language, use_count=use_count)

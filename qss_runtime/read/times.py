"""Times as transcripts write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache

_DATE = r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[/.]\d\d?[/.]\d{2,4})(?:T|,? {1,2}|\t)"
_TIME = r"\d{1,3}:\d\d?(?::\d\d?)?(?:[.,:;]\d{1,9})?(?: ?[AaPp]\.?[Mm]\b\.?)?(?:Z|\+\d\d:?\d\d| UTC)?"
STAMP = rf"(?:(?:{_DATE})?{_TIME}|\d{{1,6}}\.\d{{1,3}}s)(?!\d)"
"""A pattern for `1:02`, `01:02:03,400`, `2025-03-04 1:02 PM` or `62.5s`."""

_PARTS = re.compile(
    rf"(?P<date>{_DATE})?(?P<a>\d{{1,4}}):(?P<b>\d\d?)(?::(?P<c>\d\d?))?(?:[.,](?P<fraction>\d+))?"
    r"(?: ?(?P<half>[AaPp])\.?[Mm])?"
)
_HOUR = 3600


@lru_cache(maxsize=4)  # A cue often starts when the one before it ends.
def seconds(stamp: str, *, clock: bool = False) -> float | None:
    """`1:02` is minutes and seconds, or on a clock hours and minutes."""
    parts = _PARTS.match(stamp)
    if parts is None:
        return float(stamp[:-1]) if re.fullmatch(r"\d{1,6}\.\d{1,3}s", stamp) else None
    _, a, b, c, fraction, half = parts.groups()
    first, second, third = int(a), int(b), int(c or 0)
    if half:
        first = first % 12 + (12 if half in "Pp" else 0)
    elif c is None and not clock:
        first, second, third = 0, first, second
    return float(f"{first * _HOUR + second * 60 + third}.{(fraction or '')[:3]}")


def is_time_of_day(stamp: str) -> bool:
    parts = _PARTS.match(stamp)
    return parts is not None and bool(parts["date"] or parts["half"])


def timeline(stamps: Sequence[str | None], *, clock: bool = False) -> list[float | None]:
    """Seconds into the recording. Times of day, known by a date, AM, PM or `clock`, start at 0."""
    given = [is_time_of_day(stamp) for stamp in stamps if stamp]
    if not clock and 2 * sum(given) <= len(given):
        return [seconds(stamp) if stamp else None for stamp in stamps]
    times: list[float | None] = []
    origin, latest = None, 0.0
    for stamp in stamps:
        time = seconds(stamp, clock=True) if stamp else None
        if stamp and time is not None:
            with suppress(ValueError):
                time += date.fromisoformat(stamp[:10].replace("/", "-")).toordinal() * 24 * _HOUR
            origin = time if origin is None else origin
            time -= origin
            if time < latest - _HOUR:  # The clock has passed noon or midnight.
                time += -((time - latest + _HOUR) // (12 * _HOUR)) * 12 * _HOUR
            latest = time = round(max(time, 0.0), 3)
        times.append(time)
    return times

"""Turns of a useful length: fragments are joined, and walls of text are cut."""

import re
from collections.abc import Iterable, Iterator, Sequence

from qss_runtime.turns import Turn

CHANGE_MARK = re.compile(r"(?:(?<![-–—])[-–—]{1,3})?>{2,}+(?: ?[-–—]{1,3}(?!\d))?")
"""Broadcast captions write `>>` where the speaker changes."""

_SENTENCE_END = re.compile(r"""[.?!…。？！]["'”’)\]」）]{0,2}$""")
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Dr|St|Hon|Prof|vs)\.$")
_CLOSING_MARK = re.compile(r"[.,?!;:%]+$")
_SECONDS, _WORDS = 60, 150  # A turn this long ends with its sentence, and one twice as long ends at once.
_PAUSE, _SILENCE = 1.5, 15
_LONGEST_SPEECH, _LONGEST_PARAGRAPH = 1000, 400


def ends_sentence(text: str) -> bool:
    tail = text[-6:]
    return bool(_SENTENCE_END.search(tail)) and not _ABBREVIATION.search(tail)


def merge(parts: Sequence[Turn]) -> Turn:
    """One turn that remembers when each of its parts began."""
    if len(parts) == 1:
        return parts[0]
    pieces: list[str] = []
    marks: list[tuple[int, float]] = []
    length = 0
    for part in parts:
        if pieces and not _joins_without_space(pieces[-1], part.text):
            pieces.append(" ")
            length += 1
        if part.start is not None and (not marks or part.start > marks[-1][1]):
            marks.append((length, part.start))
        pieces.append(part.text)
        length += len(part.text)
    start = marks[0][1] if marks else None
    end = max((part.end for part in parts if part.end is not None), default=None)
    if marks and end is not None:
        end = max(end, marks[-1][1])
    return Turn(parts[0].speaker, "".join(pieces), start, end, tuple(marks) if len(marks) > 1 else ())


def _joins_without_space(left: str, right: str) -> bool:
    if "\u3001" <= left[-1] <= "\u9fff" and "\u3001" <= right[0] <= "\u9fff":  # Japanese and Chinese
        return True
    return len(right) <= 3 and bool(_CLOSING_MARK.match(right))


def join(fragments: Iterable[Turn]) -> Iterator[Turn]:
    """Join each speaker's run of captions or words, up to a pause or about a minute."""
    run: list[Turn] = []
    words = 0
    for fragment in fragments:
        if run and _breaks(run, words, fragment):
            yield merge(run)
            run, words = [], 0
        run.append(fragment)
        words += fragment.text.count(" ") + 1
    if run:
        yield merge(run)


def _breaks(run: list[Turn], words: int, following: Turn) -> bool:
    first, last = run[0], run[-1]
    if following.speaker != last.speaker:
        return True
    length, pause = words / _WORDS, 0.0
    if following.start is not None:
        if first.start is not None:
            length = max(length, (following.start - first.start) / _SECONDS)
        if last.end is not None:
            pause = following.start - last.end
    if length >= 2 or pause >= _SILENCE:
        return not _CLOSING_MARK.match(following.text)
    if pause >= _PAUSE and (
        length >= 1 or (length >= 0.3 and last.speaker is None and ends_sentence(last.text))
    ):
        return True
    return length >= 1 and ends_sentence(last.text)


def cut(turn: Turn) -> Iterator[Turn]:
    """Cut a very long turn at sentence ends or, without any, every few hundred words."""
    if turn.text.count(" ") < (_LONGEST_SPEECH if turn.speaker else _LONGEST_PARAGRAPH):
        yield turn
        return
    words = (
        Turn(turn.speaker, word[0], turn.time_at(word.start()), turn.end)
        for word in re.finditer(r"[^ ]+", turn.text)
    )
    yield from join(words)

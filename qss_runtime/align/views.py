"""An alignment as text, Markdown, HTML or the task's JSON."""

from collections.abc import Iterator
from itertools import groupby
from textwrap import fill
from typing import get_args

from qss_runtime.align.results import Alignment, Exchange, Passage
from qss_runtime.errors import UsageError
from qss_runtime.render.escape import for_markdown, for_terminal, json_line
from qss_runtime.render.formats import Format
from qss_runtime.render.text import WIDTH
from qss_runtime.render.wording import count

FORMATS: tuple[str, ...] = get_args(Format)

_TITLE = "Questions and answers"
_NO_ANSWER = "No answer found"
_UNNAMED = "Unnamed speaker"


def render(alignment: Alignment, format: str = "text") -> str:
    """The whole alignment in one of `FORMATS`."""
    if format == "json":
        return "[\n" + ",\n".join(json_line(row).rstrip("\n") for row in alignment.rows) + "\n]\n"
    if format == "html":
        return _html(alignment)
    if format == "text":
        return "\n".join(_text(alignment))
    if format == "markdown":
        return "\n".join(_markdown(alignment))
    raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")


def _summary(alignment: Alignment) -> str:
    asked, left = len(alignment.exchanges), len(alignment.unanswered)
    return f"{count(asked, 'question')}: {asked - left:,} answered, {left:,} unanswered"


def _name(passage: Passage) -> str:
    return passage.speaker or _UNNAMED


def _by_member(alignment: Alignment) -> list[tuple[str, list[tuple[int, Exchange]]]]:
    """Exchanges under their questioner, numbered through the document."""
    groups = groupby(enumerate(alignment.exchanges, 1), lambda item: _name(item[1].question))
    return [(member, list(group)) for member, group in groups]


def _unanswered(alignment: Alignment) -> list[tuple[int, Exchange]]:
    return [item for item in enumerate(alignment.exchanges, 1) if not item[1].answers]


def _text(alignment: Alignment) -> Iterator[str]:
    def wrap(label: str, text: str) -> str:
        is_wide = alignment.language == "ja"  # two columns a character, and no spaces to break at
        return fill(
            for_terminal(text),
            WIDTH // 2 if is_wide else WIDTH,
            initial_indent=f"   {label}  ",
            subsequent_indent=" " * 6,
            break_long_words=is_wide,
            break_on_hyphens=False,
        )

    yield _summary(alignment) + "\n"
    for member, exchanges in _by_member(alignment):
        yield f"== {for_terminal(member)} ==\n"
        for number, exchange in exchanges:
            yield f"{number}. {for_terminal(exchange.topic)}"
            yield wrap("Q", exchange.question.text)
            for answer in exchange.answers:
                yield wrap("A", f"{_name(answer)}: {answer.text}")
            yield "" if exchange.answers else wrap("-", f"{_NO_ANSWER}.") + "\n"
    if alignment.unanswered:
        yield "== Unanswered ==\n"
        for number, exchange in _unanswered(alignment):
            yield for_terminal(f"{number}. {exchange.topic} ({_name(exchange.question)})")
        yield ""


def _markdown(alignment: Alignment) -> Iterator[str]:
    yield f"# {_TITLE}\n\n{_summary(alignment)}\n"
    for member, exchanges in _by_member(alignment):
        yield f"## {for_markdown(member)}\n\n| Topic | Question | Answer |\n|---|---|---|"
        for number, exchange in exchanges:
            answers = (
                f"**{for_markdown(_name(each))}**: {for_markdown(each.text)}" for each in exchange.answers
            )
            cells = (
                f"{number}. {for_markdown(exchange.topic)}",
                for_markdown(exchange.question.text),
                "<br><br>".join(answers) or f"*{_NO_ANSWER}*",
            )
            yield f"| {' | '.join(cells)} |"
        yield ""
    if alignment.unanswered:
        yield "## Unanswered\n"
        for number, exchange in _unanswered(alignment):
            topic, member = for_markdown(exchange.topic), for_markdown(_name(exchange.question))
            yield f"- Question {number}: {topic} ({member})"
        yield ""


def _html(alignment: Alignment) -> str:
    from qss_runtime.render.page import render_page

    return render_page(
        "alignment.html",
        styles=["alignment.css"],
        title=_TITLE,
        summary=_summary(alignment),
        language=alignment.language,
        members=_by_member(alignment),
        unanswered=_unanswered(alignment),
        no_answer=_NO_ANSWER,
        name=_name,
    )

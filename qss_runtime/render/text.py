"""Plain text for a terminal, in pieces that can be printed as they become ready."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill

import click

from qss_runtime.render import wording
from qss_runtime.render.escape import for_terminal
from qss_runtime.results import Pair, Result
from qss_runtime.turns import Turn

WIDTH = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Text:
    width: int = WIDTH
    colour: bool = False

    def result(self, result: Result) -> str:
        pairs = "".join(map(self.pair, (*result.overview, *result.pairs)))
        return self.title(result.source) + pairs + self.notes(result.notes)

    def title(self, source: str | None) -> str:
        name = for_terminal(source or wording.UNNAMED)
        return f"{name}\n{'=' * min(len(name), self.width)}\n\n"

    def pair(self, pair: Pair) -> str:
        return "\n".join(self._lines(pair)) + "\n\n"

    def notes(self, notes: Sequence[str]) -> str:
        return "".join(self._wrap(f"Note: {note}") + "\n\n" for note in notes)

    def turns(self, source: str | None, turns: Sequence[Turn]) -> str:
        """One line a turn, so that it can be searched."""
        lines = [wording.extent(turns), ""]
        for index, turn in enumerate(turns):
            time = "" if turn.start is None else f"[{wording.clock(turn.start)}] "
            speaker = f"{turn.speaker}: " if turn.speaker else ""
            lines.append(for_terminal(f"{index:>4}  {time}{speaker}{turn.text}"))
        return self.title(source) + "\n".join(lines) + "\n\n"

    def _lines(self, pair: Pair) -> Iterator[str]:
        if pair.topic:
            yield self._wrap(f"[{pair.topic}]", colour="cyan")
        yield self._wrap(pair.query, bold=True)
        if setting := wording.setting(pair):
            yield self._wrap(setting, dim=True)
        if pair.summary is None:
            yield self._wrap(f"{wording.NOT_DISCUSSED}.", "  ")
        elif pair.quoted:
            yield self._wrap(f"{wording.QUOTED}:", "  ", colour="yellow")
        for sentence in wording.sentences(pair):
            yield self._wrap(sentence.text, "  - ")
            for item in sentence.evidence:
                quote = "" if item.quote == sentence.text else f": “{item.quote}”"
                yield self._wrap(wording.citation(item) + quote, "      ", dim=True)

    def _wrap(
        self, text: str, indent: str = "", *, colour: str | None = None, bold: bool = False, dim: bool = False
    ) -> str:
        text = fill(
            for_terminal(text),
            self.width,
            initial_indent=indent,
            subsequent_indent=" " * len(indent),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return click.style(text, fg=colour, bold=bold or None, dim=dim or None) if self.colour else text

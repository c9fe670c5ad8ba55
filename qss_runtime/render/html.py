"""The interactive view: whole as a saved report, and in parts for the service's page."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from qss_runtime.render import markdown, wording
from qss_runtime.render.page import environment, render_page
from qss_runtime.results import Pair, Result
from qss_runtime.turns import Turn


class Timeline:
    """Where turns lie between 0 and 1: by the clock if every turn has a time, and else by length."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        edges = [turn.start for turn in turns if turn.start is not None]
        if edges:
            edges.append(turns[-1].end or edges[-1])
        timed = len(edges) > max(len(turns), 1) and edges[0] < edges[-1]
        if timed and all(earlier <= later for earlier, later in pairwise(edges)):
            self.ends = (wording.clock(edges[0]), wording.clock(edges[-1]))
        else:
            edges = list(accumulate((len(turn.text) + 1.0 for turn in turns), initial=0.0))
            self.ends = ("Start", "End")
        self._edges = [round((edge - edges[0]) / (edges[-1] - edges[0] or 1), 4) for edge in edges]

    def cover(self, pair: Pair) -> list[dict[str, float]]:
        return [
            {"first": first, "last": last, "from": self._edges[first], "to": self._edges[last + 1]}
            for first, last in pair.turns
        ]


def report(results: Sequence[Result]) -> str:
    """One file that needs no server and no network."""
    documents = [(result, Timeline(result.transcript)) for result in results]
    return render_page("report.html", styles=["view.css"], scripts=["view.js"], documents=documents, **_WORDS)


def app() -> str:
    """The service's page, which fills itself with `Parts`."""
    return render_page("app.html", styles=["view.css", "app.css"], scripts=["view.js", "app.js"])


class Parts:
    """One document's view, a piece at a time."""

    def __init__(self, source: str | None, turns: Sequence[Turn]) -> None:
        self._empty = Result(source, device="", model="", pairs=(), transcript=tuple(turns))
        self._timeline = Timeline(turns)
        self._macros: Any = environment().get_template("view.html").make_module(_WORDS)

    def document(self) -> str:
        return str(self._macros.document(self._empty, self._timeline, live=True))

    def pair(self, pair: Pair) -> str:
        return str(self._macros.card(pair, self._timeline))

    def notes(self, notes: Sequence[str]) -> str:
        return str(self._macros.notes(notes))


_WORDS: dict[str, Any] = {"wording": wording, "markdown": markdown}

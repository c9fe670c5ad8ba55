"""Markdown, to paste into minutes, a wiki or a message."""

from collections.abc import Sequence

from qss_runtime.render import wording
from qss_runtime.render.escape import for_markdown
from qss_runtime.results import Pair, Result
from qss_runtime.turns import Turn


def result(result: Result) -> str:
    parts = [title(result.source)]
    for heading, pairs in (("Overview", result.overview), ("Questions", result.pairs)):
        if pairs:
            parts += [section(heading), *map(pair, pairs)]
    return "".join([*parts, *map(note, result.notes)])


def title(source: str | None) -> str:
    return f"# {for_markdown(source or wording.UNNAMED)}\n\n"


def section(heading: str) -> str:
    return f"## {heading}\n\n"


def note(text: str) -> str:
    return f"> Note: {for_markdown(text)}\n\n"


def pair(pair: Pair) -> str:
    topic = f"**{for_markdown(pair.topic)}**" if pair.topic else ""
    points = []
    for sentence in wording.sentences(pair):
        points.append(f"- {for_markdown(sentence.text)}")
        for item in sentence.evidence:
            quote = "" if item.quote == sentence.text else f": “{item.quote}”"
            points.append(f"  - {for_markdown(wording.citation(item) + quote)}")
    blocks = [
        f"### {for_markdown(pair.query)}",
        " · ".join(filter(None, [topic, for_markdown(wording.setting(pair))])),
        f"*{wording.QUOTED}:*" if pair.quoted else "",
        f"*{wording.NOT_DISCUSSED}.*" if pair.summary is None else "\n".join(points),
    ]
    return "".join(f"{block}\n\n" for block in blocks if block)


def turns(source: str | None, turns: Sequence[Turn]) -> str:
    rows = ["| Turn | Time | Speaker | Text |", "|--:|--:|---|---|"]
    for index, turn in enumerate(turns):
        time = "" if turn.start is None else wording.clock(turn.start)
        rows.append(f"| {index} | {time} | {for_markdown(turn.speaker or '')} | {for_markdown(turn.text)} |")
    return title(source) + "\n".join(rows) + "\n\n"

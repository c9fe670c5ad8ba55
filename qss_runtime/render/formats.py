"""Choosing a format by name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from qss_runtime.render.escape import json_line
from qss_runtime.results import Result

Format = Literal["text", "markdown", "json", "html"]

SUFFIXES: dict[Format, tuple[str, ...]] = {
    "text": (".txt",),
    "markdown": (".md", ".markdown"),
    "json": (".json", ".jsonl"),
    "html": (".html", ".htm"),
}


def format_of(output: Path | None) -> Format:
    """The format that a file's name asks for, and else text."""
    suffix = output.suffix.lower() if output else ""
    return next((name for name, suffixes in SUFFIXES.items() if suffix in suffixes), "text")


def render(results: Sequence[Result], format: Format, *, show_turns: bool = False) -> str:
    """Results as one file's text. With `show_turns` it holds their transcripts in place of their pairs."""
    if format == "json":
        return "".join(json_line(_turns(result) if show_turns else result.to_dict()) for result in results)
    if format == "html":
        from qss_runtime.render import html

        return html.report(results)
    from qss_runtime.render import markdown, text

    writer = markdown if format == "markdown" else text.Text()
    return "".join(
        writer.turns(result.source, result.transcript) if show_turns else writer.result(result)
        for result in results
    )


def _turns(result: Result) -> dict[str, object]:
    turns = [
        {"speaker": turn.speaker, "text": turn.text, "start": turn.start, "end": turn.end}
        for turn in result.transcript
    ]
    return {"source": result.source, "turns": turns}

"""Scores as Markdown tables."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from qss_eval.paper import TABLES, Row
from qss_runtime.render.escape import for_terminal

if TYPE_CHECKING:
    from qss_eval.faithfulness import Faithfulness
    from qss_eval.scoring import Estimate, Scores

COLUMNS = {
    "span_f1": "Span-F1",
    "distinct1": "distinct-1",
    "distinct2": "distinct-2",
    "query_rouge1": "Query R-1",
    "query_rouge2": "Query R-2",
    "query_rougeLsum": "Query R-L",
    "summary_rouge1": "Summary R-1",
    "summary_rouge2": "Summary R-2",
    "summary_rougeLsum": "Summary R-L",
}
_LABELS = COLUMNS | {
    "words": "Words in a summary",
    "whole_questions": "Whole questions, %",
    "templates": "Template queries, %",
    "declined": "Declined, %",
}


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table whose columns line up in a terminal too."""
    cells = [[for_terminal(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def score_table(columns: Mapping[str, "Scores"]) -> str:
    """One line a measure and one column a run."""
    rows = [["Meetings", *(scores.meetings for scores in columns.values())]]
    for kind, label in _LABELS.items():
        estimates = [scores.measures.get(kind) for scores in columns.values()]
        if any(estimates):
            rows.append([label, *map(_cell, estimates)])
    return markdown_table(["Mean (95% interval)", *columns], rows)


def paper_tables(measured: Mapping[str, "Scores"]) -> str:
    """The paper's tables, with our figures under each of its rows."""
    header = ["Method", "Source", *COLUMNS.values()]
    parts = []
    for title, rows in TABLES.items():
        lines = [line for row in rows for line in _paper_lines(row, measured.get(row.name))]
        parts.append(f"### {title}\n\n{markdown_table(header, lines)}")
    return "\n\n".join(parts)


def faithfulness_table(columns: Mapping[str, "Faithfulness"]) -> str:
    """One line a count and one column a run."""
    counts = [result.counts() for result in columns.values()]
    rows = [[kind.capitalize(), *(count[kind] for count in counts)] for kind in counts[0]]
    if all(count["judged"] for count in counts):
        shares = [f"{100 * count['supported'] / count['judged']:.1f}" for count in counts]
        rows.append(["Supported, %", *shares])
    return markdown_table(["", *columns], rows)


def _paper_lines(row: Row, scores: "Scores | None") -> list[list[str]]:
    paper = [row.label, "paper", *("-" if value is None else f"{value:.2f}" for value in row.published)]
    if scores is None:
        return [paper, ["", "QSS: no trained weights" if row.led else "QSS: not run", *[""] * len(COLUMNS)]]
    cells = [
        "-" if published is None else _cell(scores.measures[kind])
        for kind, published in zip(COLUMNS, row.published, strict=True)
    ]
    return [paper, ["", f"QSS, {scores.meetings} meetings", *cells]]


def _cell(estimate: "Estimate | None") -> str:
    return f"{estimate.mean:.2f} ({estimate.low:.2f}–{estimate.high:.2f})" if estimate else "-"

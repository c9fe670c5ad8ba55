"""CSV, TSV and Markdown tables whose header names a text column and a speaker or time column."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from qss_runtime.read import limits
from qss_runtime.read.segments import Fields, fields_of, parse_number, read_segments, segments_in
from qss_runtime.turns import Turn

_TITLE_LINES = 20
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}([,.\s])\d{3}(?:\1\d{3}){0,3}((?!\1)[.,]\d+)?\s*")
_RULE = re.compile(r"[-:|+ ]+")


class Header(NamedTuple):
    columns: tuple[str, ...]
    separator: str
    end: int


def find_header(text: str) -> Header | None:
    """The header row, which a title may stand above."""
    top = text[:20_000]
    for line in islice(re.finditer(r"^[^\S\n]*+\S.*", top, re.MULTILINE), _TITLE_LINES):
        below = top[line.end() :]
        for separator in "\t,;|":
            columns = tuple(cell.strip(' "*') for cell in line[0].split(separator))
            if any(len(column.split()) > 4 or column.endswith((".", "?", ":")) for column in columns):
                continue
            fields = fields_of(columns)
            if fields.text and (fields.speaker or fields.start) and (separator in below or not below.strip()):
                return Header(columns, separator, line.end())
    return None


def read_table(text: str, header: Header) -> list[Turn]:
    limits.check_lines(text)
    limits.check(text.count(header.separator), limits.MAX_VALUES, "cells")
    limits.check(limits.count_words(text.replace("\t", "").replace("\n", "")), limits.MAX_WORDS, "words")
    columns = header.columns
    fields = fields_of(columns)
    speech = columns.index(fields.text[0])
    records = []
    for row in _rows(text[header.end :], header.separator):
        if len(row) == 1 and len(row[0].split()) > 3:  # The rest of a row whose speech holds a line break
            row = [""] * speech + row
        if (extra := len(row) - len(columns)) > 0:  # The speech holds a separator and is not quoted.
            cells = slice(speech, speech + extra + 1)
            row[cells] = [header.separator.join(row[cells]).rstrip(header.separator)]
        if tuple(cell.strip() for cell in row) != columns:
            records.append(dict(zip(columns, row, strict=False)))
    _ungroup_thousands(records, fields)
    return read_segments(segments_in(records))


def _rows(text: str, separator: str) -> list[list[str]]:
    """Whisper and Markdown quote nothing, so a quotation mark may be left open: then each line is a row."""
    if separator != "|":
        with suppress(csv.Error):
            rows = list(csv.reader(io.StringIO(text), delimiter=separator, strict=True))
            if not any("\n" in cell and "\t" in cell for row in rows for cell in row):
                return rows
    cells = re.compile(rf"(?<!\\){re.escape(separator)}")
    lines = (line for line in text.split("\n") if not _RULE.fullmatch(line))
    return [[cell.replace("\\|", "|") for cell in cells.split(line)] for line in lines]


def _ungroup_thousands(records: list[dict[str, str]], fields: Fields) -> None:
    """`1,204` and `1.204` are thousands if that puts the times in better order."""
    if not fields.start:
        return
    starts = [record.get(fields.start[0], "") for record in records]

    def steps_back(mark: str) -> int:
        times = (parse_number(_ungrouped(start, mark)) for start in starts)
        return sum(a > b for a, b in pairwise(time for time in times if time is not None))

    mark = min((",", " ", ".") if fields.milliseconds else (" ", ",", "."), key=steps_back)
    for record in records:
        for key in record.keys() & {*fields.start, *fields.end, *fields.duration}:
            record[key] = _ungrouped(record[key], mark)


def _ungrouped(cell: str, mark: str) -> str:
    grouped = _GROUPED.fullmatch(cell)
    return (
        cell.replace(grouped[1], "")
        if grouped and (grouped[1] == mark or grouped[1].isspace() or grouped[2])
        else cell
    )

"""CSV, TSV and Markdown tables whose header names a text column and a speaker or time column."""

import csv
import io
import re
from itertools import islice
from typing import NamedTuple

from qss_runtime.errors import InputError
from qss_runtime.read import limits
from qss_runtime.read.segments import fields_of, read_segments, segments_in
from qss_runtime.turns import Turn

_TITLE_LINES = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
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
    for row in _rows(text[header.end :], header):
        if (extra := len(row) - len(columns)) > 0:  # The speech holds a separator and is not quoted.
            cells = slice(speech, speech + extra + 1)
            row[cells] = [header.separator.join(row[cells]).rstrip(header.separator)]
        if tuple(cell.strip() for cell in row) != columns:
            records.append(dict(zip(columns, row, strict=False)))
    if header.separator != ";":
        _ungroup(records, (*fields.start, *fields.end, *fields.duration))
    return read_segments(segments_in(records))


def _rows(text: str, header: Header) -> list[list[str]]:
    separator = header.separator
    lines = [line for line in text.split("\n") if line.strip() and not _RULE.fullmatch(line)]
    # Whisper and Markdown quote nothing, so a quotation mark there may be left open.
    if separator in "\t|" and all(separator in line for line in lines):
        cells = re.compile(r"(?<!\\)\|" if separator == "|" else "\t")
        return [[_unquote(cell) for cell in cells.split(line)] for line in lines]
    reader = csv.reader(io.StringIO(text), delimiter=separator)
    try:
        rows = list(reader)
    except csv.Error as error:
        raise InputError(
            f"the table is damaged near row {reader.line_num}: a quotation mark is left open"
        ) from error
    speech = header.columns.index(fields_of(header.columns).text[0])
    return [[""] * speech + row if len(row) == 1 and len(row[0].split()) > 3 else row for row in rows]


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell.replace("\\|", "|")


def _ungroup(records: list[dict[str, str]], keys: tuple[str, ...]) -> None:
    """Remove the commas of `12,500` where they group thousands: no other kind of comma is in the columns."""
    cells = [(record, key) for record in records for key in keys if "," in record.get(key, "")]
    if all(_GROUPED.fullmatch(record[key].strip()) for record, key in cells):
        for record, key in cells:
            record[key] = record[key].replace(",", "")

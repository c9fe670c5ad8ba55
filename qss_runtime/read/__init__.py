"""The files that people have, as turns. A format is known by its content, never by its extension."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from qss_runtime.errors import InputError
from qss_runtime.read import limits
from qss_runtime.read.captions import cues_start, read_captions
from qss_runtime.read.characters import decode, printable, refuse_binary, refuse_media
from qss_runtime.read.json_files import json_start, read_json
from qss_runtime.read.language import check_summarisable
from qss_runtime.read.limits import MAX_BYTES
from qss_runtime.read.plain import read_plain
from qss_runtime.read.tables import find_header, read_table
from qss_runtime.turns import Document, Turn

__all__ = [
    "MAX_BYTES",
    "check_summarisable",
    "decode",
    "file_bytes",
    "read_bytes",
    "read_document",
    "read_path",
    "read_stream",
    "read_text",
    "rename",
]

_HTML = re.compile(
    r"\s*(?:<\?xml[^>]{0,200}>\s*)?(?:<!--.{0,2000}?-->\s*){0,3}<(?:(?P<page>!doctype html|html|head|body)"
    r"|article|cite|div|dl|h[12]|main|meta|p|pre|section|table|title|ul)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_UNREAD = re.compile(r"\s*(?:(?P<RTF>\{\\rtf)|(?P<SVG><svg\s)|(?P<XML><\?xml\s|<tt\s))")
_FENCED = re.compile(r"\s*```[\w-]* *\r?\n")


def read_document(document: Document) -> list[Turn]:
    """Read text or a file. Turns that the caller made are held to the same limits."""
    if isinstance(document, str):
        return read_text(document)
    if isinstance(document, Path):
        return read_path(document)
    if isinstance(document, Sequence):
        turns = [turn for turn in document if isinstance(turn, Turn)]
        if len(turns) == len(document):
            return list(limits.bounded(turns))
    raise InputError("a document must be a str of text, a Path or a list of Turn")


def read_path(path: Path) -> list[Turn]:
    return read_bytes(file_bytes(path))


def read_stream(stream: BinaryIO) -> list[Turn]:
    return read_bytes(_bounded_bytes(stream))


def file_bytes(path: Path) -> bytes:
    """The file's content, up to just past the size limit."""
    try:
        if path.is_dir():
            raise InputError("a folder, not a file; name the files in it")
        with path.open("rb") as file:
            return _bounded_bytes(file)
    except FileNotFoundError as error:
        raise InputError("no such file") from error
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}") from error


def _bounded_bytes(stream: BinaryIO) -> bytes:
    blocks = []
    size = 0
    while size <= MAX_BYTES and (block := stream.read(1 << 20)):
        blocks.append(block)
        size += len(block)
    return b"".join(blocks)


def read_bytes(data: bytes) -> list[Turn]:
    is_zip, is_pdf = (
        data.startswith(b"PK\x03\x04"),
        data[:1024].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-"),
    )
    if not is_zip and not is_pdf:
        refuse_media(data)
    limits.check(len(data), MAX_BYTES, "bytes")
    if is_zip:
        from qss_runtime.read.markup import docx_text

        return _read_lines(docx_text(data))
    if is_pdf:
        from qss_runtime.read.pdf import pdf_text

        return _read_lines(pdf_text(data))
    return read_text(decode(data))


def read_text(text: str) -> list[Turn]:
    limits.check(len(text), MAX_BYTES, "characters")
    refuse_binary(text)
    text = text.removeprefix("\ufeff")
    if fence := _FENCED.match(text):
        text = text[fence.end() :].rstrip().removesuffix("```")
    if (start := json_start(text)) is not None:
        return read_json(text, start)
    # Markdown may open with a tag, but only HTML also closes with one.
    if (html := _HTML.match(text)) and (html["page"] or text[-200:].rstrip().endswith(">")):
        from qss_runtime.read.markup import html_text

        text = html_text(text)
    elif unread := _UNREAD.match(text):
        raise InputError(f"{unread.lastgroup} files cannot be read; save it as text, WebVTT, DOCX or PDF")
    return _read_lines(text)


def _read_lines(text: str) -> list[Turn]:
    limits.check(len(text), limits.MAX_CHARACTERS, "characters")
    text = printable(text)
    limits.check(text.count(">>"), limits.MAX_LINES, "turns or captions")
    if (start := cues_start(text)) is not None:
        return read_plain(text[:start]) + read_captions(text[start:])
    if header := find_header(text):
        return read_table(text, header)
    return read_plain(text)


def rename(turns: Sequence[Turn], names: Mapping[str, str]) -> list[Turn]:
    """Give speakers other names, as in `{"SPEAKER_11": "Chair"}`. Letter case does not matter."""
    folded = {printable(old).strip().casefold(): new for old, new in names.items()}

    def renamed(turn: Turn) -> Turn:
        name = turn.speaker and (names.get(turn.speaker) or folded.get(turn.speaker.casefold()))
        return replace(turn, speaker=printable(name).strip()) if name else turn

    return [renamed(turn) for turn in turns]

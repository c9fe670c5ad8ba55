"""The text layer of a PDF, without its running headers, page numbers and line numbers."""

import re
import zlib
from collections import Counter
from contextlib import closing, suppress
from threading import Lock

import pypdfium2 as pdfium

from qss_runtime.errors import InputError
from qss_runtime.read import limits

_PDFIUM = Lock()  # PDFium is not thread-safe.
_STREAM = re.compile(rb"(?<!end)stream\r?\n")
_PICTURE_OR_FONT = re.compile(rb"/Subtype ?/Image|/Length1|/EmbeddedFile")
_PAGE_NUMBER = re.compile(r"(?:page )?[-– ]{0,2}#(?: ?(?:of|/) ?#)?[-– ]{0,2}")
_LINE_NUMBER = re.compile(r"[12]?\d(?: +|$)")
_MARGIN = 2


def pdf_text(data: bytes) -> str:
    _check_unpacked_size(data)
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(data)) as document:
            pages = _pages(document)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("the PDF is encrypted; save a copy without the password") from error
        raise InputError("the PDF is cut off or damaged; download or save it again") from error
    lines = [line for page in _without_margins(pages) for line in page]
    if not lines:
        raise InputError("the PDF has no text layer, as with a scanned document; run OCR on it first")
    if len(lines) > 20 and sum(bool(_LINE_NUMBER.match(line)) for line in lines) > 0.8 * len(lines):
        lines = [line[number.end() :] if (number := _LINE_NUMBER.match(line)) else line for line in lines]
    return "\n".join(lines)


def _check_unpacked_size(data: bytes) -> None:
    """PDFium unpacks a page's content whatever its size, so measure it first."""
    total = 0
    view = memoryview(data)
    for count, stream in enumerate(_STREAM.finditer(data)):
        limits.check(count, 5 * limits.MAX_PARTS, "parts")
        start = stream.end()
        header = data[max(start - 1000, 0) : start].rpartition(b" obj")[2]
        if _PICTURE_OR_FONT.search(header):
            continue
        size, unpacker = 0, zlib.decompressobj()
        with suppress(zlib.error):
            for block in range(start, len(data), 4096):
                size += len(unpacker.decompress(view[block : block + 4096]))
                if unpacker.eof or size > limits.MAX_PAGE_BYTES:
                    break
        total += size
        limits.check(size, limits.MAX_PAGE_BYTES, "bytes in one page when unpacked")
        limits.check(total, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")


def _pages(document: pdfium.PdfDocument) -> list[list[str]]:
    limits.check(len(document), limits.MAX_PAGES, "pages")
    pages = []
    words = 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as layer:
            text = layer.get_text_range().replace("\ufffe", "-")  # PDFium's mark for a hyphen at a line's end
        words += limits.count_words(text)
        limits.check(words, limits.MAX_WORDS, "words")
        pages.append([line.strip() for line in text.splitlines() if line.strip()])
    return pages


def _without_margins(pages: list[list[str]]) -> list[list[str]]:
    """A running header is a line, numbers apart, at the edge of many pages and in the middle of none."""
    shapes = [[re.sub(r"\d+", "#", line.casefold()) for line in page] for page in pages]
    edges = Counter(shape for page in shapes for shape in {*page[:_MARGIN], *page[-_MARGIN:]})
    middles = {shape for page in shapes for shape in page[_MARGIN:-_MARGIN]}
    often = max(0.4 * len(pages), 2)
    running = {shape for shape, count in edges.items() if count >= often and shape not in middles and middles}

    def in_margin(page: list[str], index: int) -> bool:
        at_edge = index in (0, len(page) - 1)
        return page[index] in running or (at_edge and bool(_PAGE_NUMBER.fullmatch(page[index])))

    return [
        [line for index, line in enumerate(page) if not in_margin(shape, index)]
        for page, shape in zip(pages, shapes, strict=True)
    ]

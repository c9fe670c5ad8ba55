"""The text of DOCX and HTML: a blank line between paragraphs, a tab between cells, `#` before a heading."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping

from lxml import etree

from qss_runtime.errors import InputError
from qss_runtime.read import limits
from qss_runtime.read.characters import word_set

_WORD_BREAKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
_WORD_HIDDEN = frozenset(("del", "moveFrom", "Fallback", "tabs", "rt"))
_HTML_HIDDEN = word_set("""
    aside button footer head iframe nav noscript rt script select style svg template textarea title
""")
_HTML_BLOCKS = word_set("""
    address article blockquote body caption center dd details div dl dt figcaption h1 h2 h3 h4 h5 h6 header
    hr li main ol p pre section summary table ul
""")
_CELL_START, _CELL_END = "\x01", "\x02"
_CELL = re.compile(rf"{_CELL_START}\s*+([^{_CELL_START}{_CELL_END}]*+){_CELL_END} *")
_SPACES = re.compile(r"[ \t\r\n]+")


class _Text:
    """Gathers text from a parser's events, so that no tree is ever built."""

    def __init__(self, deepest: int = limits.MAX_DEPTH) -> None:
        self.deepest = deepest
        self.pieces: list[str] = []
        self.open: list[str] = []
        self.hidden_from: int | None = None
        self.words = 0

    def enter(self, tag: str, *, hidden: bool) -> None:
        self.open.append(tag)
        limits.check_depth(len(self.open), self.deepest)
        if hidden and self.hidden_from is None:
            self.hidden_from = len(self.open)

    def leave(self) -> None:
        if self.hidden_from == len(self.open):
            self.hidden_from = None
        self.open.pop()

    def add(self, text: str) -> None:
        if self.hidden_from is None:
            self.pieces.append(text)
            self.words += text.count(" ", 1, -1)
            limits.check(self.words, limits.MAX_WORDS, "words")

    def table_edge(self, tag: str, *, opening: bool) -> None:
        if tag in ("td", "th", "tc"):
            self.add(_CELL_START if opening else _CELL_END)
        elif tag == "tr":
            self.add("\n\n")

    def close(self) -> str:
        """Cells share their row's line. Those that hold another table only lay out the page."""
        text = _CELL.sub(lambda cell: cell[1].rstrip() + "\t", "".join(self.pieces))
        return text.replace("\t\n", "\n").replace(_CELL_START, "\n").replace(_CELL_END, "\n")


class _WordText(_Text):
    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        name = tag.rpartition("}")[2]
        self.enter(name, hidden=name in _WORD_HIDDEN)
        if name in _WORD_BREAKS:
            self.add(_WORD_BREAKS[name])
        elif name == "pStyle" and any(
            style.startswith(("Heading", "Title")) for style in attributes.values()
        ):
            self.add("# ")
        elif name in ("tc", "tr"):
            self.table_edge(name, opening=True)

    def end(self, _: str) -> None:
        name = self.open[-1]
        if name == "p":
            self.add("\n\n")
        elif name in ("tc", "tr"):
            self.table_edge(name, opening=False)
        self.leave()

    def data(self, text: str) -> None:
        if self.open[-1] == "t":
            self.add(text)


class _HtmlText(_Text):
    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        unseen = "hidden" in attributes or "display:none" in attributes.get("style", "").replace(" ", "")
        self.enter(tag, hidden=unseen or tag in _HTML_HIDDEN or attributes.get("role") == "navigation")
        if tag in _HTML_BLOCKS:
            self.add("\n\n# " if re.fullmatch(r"h\d", tag) else "\n\n")
        elif tag == "br":
            self.add("\n")
        self.table_edge(tag, opening=True)

    def end(self, tag: str) -> None:
        if tag in _HTML_BLOCKS:
            self.add("\n\n")
        self.table_edge(tag, opening=False)
        if self.open:
            self.leave()

    def data(self, text: str) -> None:
        self.add(text if "pre" in self.open[-20:] else _SPACES.sub(" ", text))


def html_text(html: str) -> str:
    tags = html.count("<")
    limits.check(tags, limits.MAX_TAGS, "tags")
    # Old pages leave a <font> open in every paragraph. The parser's work grows with depth times tags.
    deepest = min(limits.MAX_HTML_DEPTH, limits.MAX_DEPTH * limits.MAX_TAGS // (tags + 1))
    parser = etree.HTMLParser(target=_HtmlText(deepest), encoding="utf-8", huge_tree=True)
    return _parse(html.encode(errors="replace"), parser)


def docx_text(data: bytes) -> str:
    try:
        limits.check(data.count(b"PK\x01\x02"), limits.MAX_PARTS, "files in the archive")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [
                part for part in archive.infolist() if re.fullmatch(r"word/document\d?\.xml", part.filename)
            ]
            if not parts:
                raise InputError(
                    "a ZIP archive, spreadsheet or other file that is not DOCX; save it as text or CSV"
                )
            limits.check(parts[0].file_size, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
            if parts[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile("Word writes no other compression")
            with archive.open(parts[0]) as part:
                xml = part.read(parts[0].file_size)
        limits.check(xml.count(b"<"), limits.MAX_TAGS, "tags")
        return _parse(xml, etree.XMLParser(target=_WordText(), resolve_entities=False))
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        etree.LxmlError,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError("the DOCX file is cut off or damaged; download or save it again") from error


def _parse(data: bytes, parser: etree.XMLParser | etree.HTMLParser) -> str:
    """Feeding in blocks lets a limit stop the parser at once."""
    for start in range(0, len(data), 1 << 18):
        parser.feed(data[start : start + (1 << 18)])
    return str(parser.close())

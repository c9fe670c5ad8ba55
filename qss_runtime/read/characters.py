"""From bytes to text that is safe to show."""

import math
import re
import unicodedata

from qss_runtime.errors import InputError

_ENCODINGS = ["utf_16", "utf_8", "cp1252"]
_ESCAPES = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[!-/]{0,4}[@-~]"  # colours and cursor movements
    r"|\x1b[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)"  # titles and links, only if closed on the same line
    r"|\x1b\([0B]"
    r"|\x03\d\d?(?:,\d\d?)?"  # IRC colours
)
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ud800-\udfff\ufeff]"
)
_LINE_ENDS = re.compile(r"\r\r?\n|[\r\v\f\x85\u2028\u2029]")
_FIXED_SPACES = re.compile(r"[\xa0\u2000-\u200a\u202f]")
_SPACING = re.compile(r"[ \t\n]{2,}|[\t\n]")
_BINARY = re.compile(rb"[\x00-\x06\x0e-\x1a]")
_CONTROLS = re.compile(r"[\x00-\x06\x0e-\x1a\ue000-\uf8ff]")
_SAMPLE = 8192


def decode(data: bytes) -> str:
    """Text from UTF-16, UTF-8 or Windows-1252: the first of them that fits."""
    from charset_normalizer import from_bytes

    # The library's own ranking can put Windows-1252 above valid UTF-8, and it rejects text with escape codes.
    fits = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not fits:
        raise InputError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
    return str(min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding)))


def refuse_media(data: bytes) -> None:
    """Name a picture, a recording or another binary format that holds no transcript."""
    if not _BINARY.search(data, 0, _SAMPLE):
        return  # Signatures are as short as "BM" and "MZ", which may also begin a line of text.
    import filetype

    kind = filetype.guess(data[:_SAMPLE])
    if kind is None:
        return
    name, family = kind.extension.upper(), kind.mime.split("/")[0]
    if family == "image":
        raise InputError(f"a picture ({name} image), not text; run OCR on it first")
    if family in ("audio", "video"):
        raise InputError(f"{family} ({name}), not text; transcribe the recording first")
    if kind.extension not in ("bmp", "exe") or len(_BINARY.findall(data, 0, _SAMPLE)) > 8:
        raise InputError(f"{name} files cannot be read; unpack it, or save it as text, DOCX or PDF")


def refuse_binary(text: str) -> None:
    sample = text[:_SAMPLE]
    if len(_CONTROLS.findall(sample)) > max(len(sample) // 20, 4):
        raise InputError("binary data, not text; if it is a transcript, save it as UTF-8")


def without_controls(text: str) -> str:
    """Text with one kind of line end, and no terminal or invisible control codes."""
    return _UNPRINTABLE.sub("", _ESCAPES.sub("", _LINE_ENDS.sub("\n", text)))


def printable(text: str) -> str:
    """Text without control codes, with ordinary spaces and composed accents."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", _FIXED_SPACES.sub(" ", without_controls(text)))


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def one_line(text: str) -> str:
    """Single spaces only. The ideographic space is part of Japanese names, so it stays."""
    return _SPACING.sub(" ", text).strip()


def unescape(text: str) -> str:
    """Resolve `&amp;` and its kind. Without its semicolon an entity is ordinary text, as in `R&D`."""
    if "&" not in text:
        return text
    import html

    return printable(re.sub(r"&#?\w{1,10};", lambda entity: html.unescape(entity[0]), text))

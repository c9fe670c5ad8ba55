"""What cannot be used is refused by name, and what only looks odd is not."""

import io
import json
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from qss_runtime.errors import InputError
from qss_runtime.read import (
    check_summarisable,
    decode,
    limits,
    read_bytes,
    read_document,
    read_stream,
    rename,
)
from qss_runtime.turns import Turn
from read.sample_files import docx, encrypted_pdf, paragraph, pdf

MEETING = Path(__file__).parents[2] / "examples" / "meeting.txt"


def archive():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as contents:
        contents.writestr("xl/workbook.xml", "<workbook/>")
    return file.getvalue()


UNUSABLE = {
    "png": (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR" + bytes(64), "picture"),
    "jpeg": (b"\xff\xd8\xff\xe0\x00\x10JFIF" + bytes(64), "picture"),
    "wav": (b"RIFF\x24\x00\x00\x00WAVEfmt " + bytes(64), "audio"),
    "mp3": (b"ID3\x04\x00\x00" + bytes(64), "audio"),
    "mp4": (b"\x00\x00\x00\x18ftypmp42\x00\x00\x00\x00mp42isom" + bytes(64), "video"),
    "gzip": (b"\x1f\x8b\x08\x00" + bytes(64), "GZ"),
    "noise": (bytes(range(256)) * 8, "not text"),
    "zeros": (bytes(1000), "binary"),
    "rtf": (b"{\\rtf1\\ansi Hello}", "RTF"),
    "spreadsheet": (archive(), "not DOCX"),
    "scanned pdf": (pdf([[]]), "no text layer"),
    "encrypted pdf": (encrypted_pdf(), "encrypted"),
    "cut-off pdf": (pdf([["Hello"]])[:60], "cut off"),
    "cut-off docx": (docx(paragraph("Hello"))[:-40], "cut off"),
    "broken docx": (docx("<w:p>"), "damaged"),
    "cut-off json": (b'{"segments": [{"text": "Hello', "cut off"),
    "cut-off json lines": (b'{"text": "Hello"}\n{"te', "line 2"),
    "other json": (b'{"version": 3}', "no transcript"),
    "empty": (b"", "too little"),
    "blanks": (b" \n\t\r\n", "too little"),
    "header alone": (b"WEBVTT\n", "too little"),
    "no segments": (b'{"segments": []}', "too little"),
    "sound check": (b"Speaker 1: check one two", "too little"),
    "symbols": (b"=" * 100_000, "too little"),
    "french": (
        ("Nous avons décidé de reporter les travaux du toit parce que le prix est élevé. " * 9).encode(),
        "English",
    ),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_unusable(name):
    data, cause = UNUSABLE[name]
    with pytest.raises(InputError, match=cause):
        check_summarisable(read_bytes(data))


def test_paths(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_document(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_document(tmp_path / "missing.txt")
    assert read_document(str(MEETING)) == [Turn(None, str(MEETING))]


@pytest.mark.parametrize(
    "text",
    [
        "Wir haben beschlossen, die Reparatur des Dachs zu verschieben, weil der Preis zu hoch ist.",
        "Hemos decidido aplazar la reparación del tejado porque el precio es muy alto para la biblioteca.",
        "Päätimme siirtää katon korjausta, koska hinta nousi liian korkeaksi kirjaston budjetille.",
        "Zdecydowaliśmy się przełożyć naprawę dachu, ponieważ cena jest zbyt wysoka dla biblioteki.",
        "Kami memutuskan untuk menunda perbaikan atap karena harganya terlalu tinggi dan dana tidak cukup.",
        "Мы решили отложить ремонт крыши, потому что цена слишком высока.",
        "屋根の修理は価格が高すぎるため延期することにしました。",
    ],
)
def test_other_languages_are_read_but_not_summarised(text):
    turns = read_document(f"Chair: {text}\n" * 5)
    assert len(turns) == 5
    with pytest.raises(InputError, match="English only"):
        check_summarisable(turns)
    check_summarisable([*turns, *read_document(MEETING)])


@pytest.mark.parametrize(
    "text",
    [
        "uh um er mm hmm so so like the the uh I I mean er yeah no uh a a de de design " * 3,
        "budget roof library grant boiler reserve contractor tender " * 5,
        "WE NEED TO FIX THE ROOF BEFORE THE WINTER " * 4,
        "word " * 20_000,
    ],
    ids=["halting", "keywords", "capitals", "one word"],
)
def test_odd_english_is_summarisable(text):
    turns = read_document(text)
    check_summarisable(turns)
    assert " ".join(turn.text for turn in turns) == text.strip()
    assert max(len(turn.text.split()) for turn in turns) <= 400


@pytest.mark.parametrize(
    "wrap", ["Chair: {}", "WEBVTT\n\n00:01.000 --> 00:02.000\nChair: {}", "**Chair:** {}"]
)
def test_model_tokens_stay_and_terminal_codes_go(wrap):
    text = "a <s> </s> <mask> | \x1b[31mred\x1b[0m \x1b]0;title\x07b\x08\x00 \u202ec \x1b]open \x9b2J."
    assert read_bytes(wrap.format(text).encode())[0].text == "a <s> </s> <mask> | red b c ]open ."


def test_json_cannot_carry_control_codes_or_half_a_character():
    (turn,) = read_document(json.dumps([{"speaker": "\x1b[2JChair", "text": "a\x1b[31m b\ud83d"}]))
    assert (turn.speaker, turn.text) == ("Chair", "a b")


@pytest.mark.parametrize("text", ["Ivè", "it’s", "BM: \x1b[31mé\x1b[0m\x00"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_decode(text, encoding):
    assert decode(text.encode(encoding)) == text


TOO_MUCH = {
    "words": lambda: b"word " * (limits.MAX_WORDS + 1),
    "lines": lambda: b"a\n" * (limits.MAX_LINES + 1),
    "captions": lambda: b"00:01.000 --> 00:02.000\n" * (limits.MAX_LINES + 1),
    "JSON values": lambda: b"[" + b"{}," * limits.MAX_VALUES + b"{}]",
    "nested": lambda: b'{"a":' * 100_000,
    "levels": lambda: b"<html>" + b"<div>" * 100_000,
    "deep": lambda: docx("<w:p>" * 1000 + "</w:p>" * 1000),
    "bytes when unpacked": lambda: docx(" " * limits.MAX_UNPACKED_BYTES),
    "one page when unpacked": lambda: pdf([[" " * limits.MAX_PAGE_BYTES]]),
    "pages": lambda: pdf([[]] * (limits.MAX_PAGES + 1)),
}


@pytest.mark.parametrize("cause", TOO_MUCH)
def test_limits(cause):
    with pytest.raises(InputError, match=cause):
        read_bytes(TOO_MUCH[cause]())


def test_an_endless_stream_is_refused():
    class Endless(io.RawIOBase):
        def read(self, size):
            return b"a" * size

    with pytest.raises(InputError, match="90,000,000 bytes"):
        read_stream(Endless())


def test_given_turns_are_held_to_the_limits():
    with pytest.raises(InputError, match="words"):
        read_document([Turn(None, "word " * 1000)] * 301)
    with pytest.raises(InputError, match="list of Turn"):
        read_document(["Chair: hello"])


@pytest.mark.parametrize(
    "top", ["", "# a\n", "WEBVTT\n\n00:01.000 --> 00:02.000\n", "<html>", "speaker,text\n"]
)
def test_a_long_run_of_one_thing_is_quick(top):
    for unit in [*'-=*_>[({ \t\n:"&1', "<a ", "a: ", "1:1 ", "\x1b]", "![", "\nNOTE\n", "<!--"]:
        began = time.process_time()
        try:
            read_bytes(f"{top}a{unit * (100_000 // len(unit))}a".encode())
        except InputError as error:
            assert len(str(error)) < 200  # noqa: PT017  either outcome will do
        assert time.process_time() - began < 3, unit


def test_rename():
    turns = [Turn("SPEAKER_11", "a"), Turn("Clerk", "b"), Turn(None, "c")]
    renamed = rename(turns, {"speaker_11": "Clerk", "Clerk": "Chair"})
    assert [turn.speaker for turn in renamed] == ["Clerk", "Chair", None]


def test_the_sample_meeting():
    turns = read_document(MEETING)
    assert (turns[0].speaker, turns[0].start, len(turns)) == ("Chair", 4, 52)
    assert len({turn.speaker for turn in turns}) == 7


def test_text_needs_no_heavy_library():
    code = "import sys, qss_runtime.read as r; r.read_bytes(b'Chair: hi'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "lxml", "pypdfium2", "filetype"} & set(modules.split())

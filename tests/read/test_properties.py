"""Whatever is said and however it is laid out, it is read back once; whatever the bytes, nothing crashes."""

import csv
import io
import json
import re
from contextlib import suppress
from itertools import groupby, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from qss_runtime.errors import InputError
from qss_runtime.read import check_summarisable, read_bytes, read_text
from read.sample_files import docx, paragraph

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)

WORDS = st.sampled_from(
    ["the", "Roof", "très", "it’s", "81,000", "at 10:30", "R&D", "<mask>", "a|b", '"no"', "yes."]
)
NAMES = st.sampled_from(["Chair", "Vice Chair", "Trésorière", "SPEAKER_02", "Clerk (City Hall)"])
SPEECHES = st.lists(WORDS, min_size=1, max_size=12).map(lambda words: f"so {' '.join(words)} then.")
MEETINGS = st.lists(st.tuples(NAMES, SPEECHES), min_size=2, max_size=12)


def clock(index):
    return f"00:{index:02}:00"


def as_csv(rows):
    file = io.StringIO(newline="")
    csv.writer(file, lineterminator="\n").writerows([("start", "speaker", "text"), *rows])
    return file.getvalue()


WRITERS = [
    lambda rows: "\n".join(f"{name}: {text}" for _, name, text in rows),
    lambda rows: "\n\n".join(f"[{time}] **{name}:** {text}" for time, name, text in rows),
    lambda rows: "\n\n".join(f"{name}  {time}\n{text}" for time, name, text in rows),
    lambda rows: "\n\n".join(f"[{name}] {time}\n{text}" for time, name, text in rows),
    lambda rows: (
        "WEBVTT\n" + "".join(f"\n{t}.000 --> {t}.900\n<v {name}>{text}</v>\n" for t, name, text in rows)
    ),
    lambda rows: "".join(
        f"{i}\n{t},000 --> {t},900\n{name}: {text}\n\n" for i, (t, name, text) in enumerate(rows)
    ),
    lambda rows: json.dumps([{"start": time, "speaker": name, "text": text} for time, name, text in rows]),
    as_csv,
]


def by_speaker(pairs):
    return [
        (name, " ".join(text for _, text in run)) for name, run in groupby(pairs, key=lambda pair: pair[0])
    ]


@seeded
@given(
    MEETINGS,
    st.sampled_from(WRITERS),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["", "Library board\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_a_meeting_is_read_back(meeting, writer, line_end, title, encoding):
    text = title + writer([(clock(index), *turn) for index, turn in enumerate(meeting)])
    turns = read_bytes(text.replace("\n", line_end).encode(encoding))
    assert by_speaker((turn.speaker, turn.text) for turn in turns) == by_speaker(meeting)


@seeded
@given(MEETINGS)
def test_a_docx_is_read_back(meeting):
    turns = read_bytes(docx("".join(paragraph(name, ": ", text) for name, text in meeting)))
    assert [(turn.speaker, turn.text) for turn in turns] == meeting


def assert_sound(read, source):
    with suppress(InputError):
        turns = read(source)
        for turn in turns:
            assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", f"{turn.speaker}{turn.text}")
            assert turn.end is None or 0 <= turn.start <= turn.end
            assert all(a < b and first < second for (a, first), (b, second) in pairwise(turn.marks))
            assert all(offset < len(turn.text) for offset, _ in turn.marks)
        check_summarisable(turns)


PIECES = [
    *(
        "\n",
        "\n\n",
        " ",
        "\t",
        ",",
        ":",
        "|",
        '"',
        "[",
        "]",
        "(",
        ")",
        "**",
        "# ",
        ">>",
        "- ",
        "○",
        "：",
        "　",
    ),
    *(
        "WEBVTT",
        "00:01.000 --> 00:02.000",
        "0:05",
        "23:59:59",
        "2:00 PM",
        "2025-03-04 ",
        "<v A>",
        "<a>",
        "<html>",
    ),
    *("Chair", "Chair: ", "Clerk: ", "From ", "speaker,start,text", "we agree.", "\x1b[", "&#27;", "1"),
]
KEYS = st.sampled_from(
    ["text", "speaker", "start", "end", "duration", "words", "results", "alternatives", "items"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(PIECES),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=40).map("".join))
def test_any_text(text):
    assert_sound(read_text, text)


@seeded
@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=5), max_size=4))
def test_any_json(value):
    assert_sound(read_text, json.dumps(value))


@seeded
@given(st.sampled_from([b"", b"PK\x03\x04", b"%PDF-1.4\n", b"\xff\xfe"]), st.binary(max_size=200))
def test_any_bytes(signature, data):
    assert_sound(read_bytes, signature + data)

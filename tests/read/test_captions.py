"""WebVTT and SRT."""

import pytest

from qss_runtime.read import read_bytes, read_text

SRT = """1
00:00:01,000 --> 00:00:03,000
Trésorière: The roof’s price
is très high,

2
00:00:03,000 --> 00:00:05,500
<i>about 81,000.</i>

3
00:00:06,000 --> 00:00:07,000
{\\an8}Chair: Say that again?

4
00:00:07,000 --> 00:00:08,000
Trésorière: The answer is
81
"""
SRT_TURNS = [
    ("Trésorière", "The roof’s price is très high, about 81,000.", 1, 5.5),
    ("Chair", "Say that again?", 6, 7),
    ("Trésorière", "The answer is 81", 7, 8),
]


def stamp(seconds):
    return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}"


def vtt(*cues, every=2.0, lasting=2.0):
    rows = [f"{stamp(i * every)} --> {stamp(i * every + lasting)}\n{cue}\n" for i, cue in enumerate(cues)]
    return "WEBVTT\n\n" + "\n".join(rows)


def rows(turns):
    return [(turn.speaker, turn.text, turn.start, turn.end) for turn in turns]


def said(text):
    return [(turn.speaker, turn.text) for turn in read_text(text)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n", " \n", "\n\n"])
def test_srt_however_it_is_saved(encoding, line_end):
    assert rows(read_bytes(SRT.replace("\n", line_end).encode(encoding))) == SRT_TURNS


@pytest.mark.parametrize(
    "text", ["Board meeting, 4 March\n\n" + SRT, SRT.replace("\n\n", "\n"), SRT.replace("-->", "–>")]
)
def test_srt_as_people_edit_it(text):
    assert rows(read_text(text)) == SRT_TURNS


def test_marks_give_the_time_inside_a_turn():
    turn = read_text(SRT)[0]
    assert [turn.time_at(turn.text.index(word)) for word in ("price", "about", "81")] == [1, 3, 3]


def test_empty_cues_and_lines_of_one_space():
    assert said(vtt("", "we begin", " \nwith the roof", "")) == [(None, "we begin with the roof")]


def test_headers_comments_and_named_cues():
    text = (
        "WEBVTT - Board\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nintro\n"
        "00:01.000 --> 00:02.000 align:start position:0%\nR&D &amp; <c.loud>roofs</c>\n\n"
        "NOTE checked\nby the clerk\n\nsecond cue\n00:02.000 --> 00:03.000\ncost &lt;5 &gt; 3\n"
    )
    assert said(text) == [(None, "R&D & roofs cost <5 > 3")]


@pytest.mark.parametrize(
    "cue",
    [
        "we adjourn >> thank you",
        "we adjourn &gt;&gt; thank you",
        "we adjourn\n>>> thank you",
        "we adjourn -->> thank you",
        "we adjourn-->>thank you",
        "we adjourn >>- thank you",
        "- we adjourn\n- thank you",
    ],
)
def test_change_marks(cue):
    assert said(vtt(cue)) == [(None, "we adjourn"), (None, "thank you")]


def test_a_broadcast_label_holds_until_the_next_mark():
    text = vtt(">> MAYOR: WE START AT", "10:30 SHARP.", ">> THANK YOU.", ">> CLERK: NOTED.")
    assert said(text) == [("MAYOR", "WE START AT 10:30 SHARP."), (None, "THANK YOU."), ("CLERK", "NOTED.")]


def test_a_stray_colon_names_nobody():
    cues = ["and so on"] * 12 + ["Slate: that is the answer", "the reason is: cost"]
    assert {speaker for speaker, _ in said(vtt(*cues))} == {None}


def test_notes_above_the_cues_are_kept():
    notes = "The board spoke of the roof. " * 30
    turns = said(f"{notes}\n\n" + vtt(*["Chair: Hello."] * 5))
    assert turns == [(None, notes.strip()), ("Chair", " ".join(["Hello."] * 5))]


def test_zoom_names():
    names = [
        "chair",
        "Trustee | here for the north",
        "Clerk (City Hall)",
        "書記(書記　一)",
        "Trustee from North",
        "+15550100123",
    ]
    text = vtt(*(f"{name}: Note: hello" for name in names))
    assert said(text) == [(name, "Note: hello") for name in names]


def test_a_cue_without_a_name_among_named_ones_is_nobodys():
    text = vtt(
        "<v Chair>OK,\nwe are</v>", "<v Chair>live.</v>", "Good.", "<v.loud Clerk>Yes.</v> <v Chair>Fine."
    )
    assert said(text) == [
        ("Chair", "OK, we are live."),
        (None, "Good."),
        ("Clerk", "Yes."),
        ("Chair", "Fine."),
    ]


def test_teams_older_export():
    text = "0:0:0.0 --> 0:0:3.320\nChair\nHello.\n0:0:3.320 --> 0:0:6.100\nChair\nHello.\n"
    text += "0:0:7.0 --> 0:0:9.0\nTrustee, North\nHi."
    assert rows(read_text(text)) == [("Chair", "Hello. Hello.", 0, 6.1), ("Trustee, North", "Hi.", 7, 9)]


def test_webex_names_in_cue_ids():
    text = 'WEBVTT\n\n1 "Chair" (101)\n00:01.000 --> 00:02.000\nHello.\n\n'
    text += '2 "Clerk" (102)\n00:02.000 --> 00:03.000\nHi.\n'
    assert said(text) == [("Chair", "Hello."), ("Clerk", "Hi.")]


def test_whisperx_and_deepgram_labels():
    assert said(vtt("[SPEAKER_00]: Hello.", "[SPEAKER_01]: Hi.")) == [
        ("SPEAKER_00", "Hello."),
        ("SPEAKER_01", "Hi."),
    ]
    assert said(vtt("[speaker 0]\nHello", "[Music]", "[speaker 1]\nHi.")) == [
        ("speaker 0", "Hello [Music]"),
        ("speaker 1", "Hi."),
    ]


def test_youtube_sbv():
    text = "0:00:01.000,0:00:02.000\nwe begin\n\n0:00:02.000,0:00:04.000\nwith the roof\n"
    assert rows(read_text(text)) == [(None, "we begin with the roof", 1, 4)]


def test_rolling_captions_give_each_word_once():
    text = vtt(
        " \nall<00:00:00.500><c> in</c><00:00:01.000><c> favour</c>",
        "all in favour\n ",
        "all in favour\naye",
        "aye\n ",
        "aye\naye",
        "aye\n ",
        "aye\n&gt;&gt; carried",
    )
    assert said(text) == [(None, "all in favour aye aye"), (None, "carried")]


def test_a_repeat_in_ordinary_captions_was_spoken():
    assert said(vtt("Aye.", "Aye.", "Aye.")) == [(None, "Aye. Aye. Aye.")]


@pytest.mark.parametrize("cue", ["and so it goes on", "And so it goes on.", "Chair: and so it goes on"])
def test_no_turn_runs_for_many_minutes(cue):
    turns = read_text(vtt(*[cue] * 600))
    assert max(turn.end - turn.start for turn in turns) <= 122
    assert sum(len(turn.text.split()) for turn in turns) == 3000


def test_a_silence_ends_a_turn():
    assert len(read_text(vtt("we rise", "we resume", every=600))) == 2

"""JSON, JSON Lines and tables from speech-to-text tools."""

import json

import pytest

from qss_runtime.errors import InputError
from qss_runtime.read import read_text

SPEECH = [
    (0, "We fix the roof.", 1.0, 3.0),
    (0, "It leaks, badly.", 3.0, 4.5),
    (1, "At what cost?", 5.0, 6.5),
]
WORDS = [
    (speaker, word, start + i / 2, start + i / 2 + 0.5)
    for speaker, text, start, _ in SPEECH
    for i, word in enumerate(text.split())
]
WHOLE = " ".join(text for _, text, _, _ in SPEECH)
NUMBERED = ("Speaker 0", "Speaker 1")


def expected(names):
    if names is None:
        return [(None, WHOLE, 1, 6.5)]
    return [(names[0], "We fix the roof. It leaks, badly.", 1, 4.5), (names[1], "At what cost?", 5, 6.5)]


def rows(text):
    return [(turn.speaker, turn.text, turn.start, turn.end) for turn in read_text(text)]


def each(make, items=SPEECH):
    return [make(*item) for item in items]


def aws_items():
    for _, word, start, end in WORDS:
        bare = word.rstrip(".,?")
        yield {"start_time": str(start), "end_time": str(end), "alternatives": [{"content": bare}]}
        if bare != word:
            yield {"type": "punctuation", "alternatives": [{"content": word[-1]}]}


def rev_elements(speaker):
    for who, word, start, end in WORDS:
        if who == speaker:
            yield {"type": "text", "value": word.rstrip(".,?"), "ts": start, "end_ts": end}
            yield {"type": "punct", "value": word[-1] if word[-1] in ".,?" else " "}


TOOLS = {
    "whisper": (
        {
            "text": WHOLE,
            "segments": each(lambda _, t, s, e: {"start": s, "end": e, "text": f" {t}", "tokens": [1]}),
        },
        None,
    ),
    "whisper.cpp": (
        {
            "transcription": each(
                lambda _, t, s, e: {"timestamps": {"from": f"00:00:0{s}", "to": f"00:00:0{e}"}, "text": t}
            )
        },
        None,
    ),
    "transformers": (
        {"text": WHOLE, "chunks": each(lambda _, t, s, e: {"timestamp": [s, e], "text": t})},
        None,
    ),
    "youtube": (each(lambda _, t, s, e: {"text": t, "start": s, "duration": e - s}), None),
    "youtube json3": (
        {
            "events": each(
                lambda _, t, s, e: {"tStartMs": s * 1e3, "dDurationMs": (e - s) * 1e3, "segs": [{"utf8": t}]}
            )
        },
        None,
    ),
    "whisperx": (
        {
            "segments": each(
                lambda n, t, s, e: {"start": s, "end": e, "text": t, "speaker": f"SPEAKER_0{n}"}
            ),
            "word_segments": each(lambda _, w, s, e: {"word": w, "score": float("nan")}, WORDS),
        },
        ("SPEAKER_00", "SPEAKER_01"),
    ),
    "aws": (
        {
            "results": {
                "transcripts": [{"transcript": WHOLE}],
                "speaker_labels": {
                    "segments": each(lambda n, _, s, e: {"start_time": str(s), "speaker_label": f"spk_{n}"})
                },
                "items": list(aws_items()),
            }
        },
        ("spk_0", "spk_1"),
    ),
    "assemblyai": (
        {
            "text": WHOLE,
            "words": each(lambda n, w, s, e: {"text": w, "start": s * 1000, "end": e * 1000}, WORDS),
            "utterances": each(
                lambda n, t, s, e: {"speaker": "AB"[n], "text": t, "start": s * 1000, "end": e * 1000}
            ),
        },
        "AB",
    ),
    "deepgram": (
        {
            "results": {
                "channels": [
                    {
                        "alternatives": [
                            {
                                "transcript": WHOLE,
                                "words": each(
                                    lambda n, w, s, e: {
                                        "word": "x",
                                        "punctuated_word": w,
                                        "start": s,
                                        "end": e,
                                        "speaker": n,
                                    },
                                    WORDS,
                                ),
                            }
                        ]
                    }
                ]
            }
        },
        NUMBERED,
    ),
    "rev": ({"monologues": [{"speaker": n, "elements": list(rev_elements(n))} for n in (0, 1)]}, NUMBERED),
    "azure": (
        {
            "combinedRecognizedPhrases": [{"display": WHOLE}],
            "recognizedPhrases": each(
                lambda n, t, s, e: {
                    "speaker": n,
                    "offset": f"PT{s}S",
                    "duration": f"PT{e - s}S",
                    "nBest": [{"display": t}],
                }
            ),
        },
        NUMBERED,
    ),
    "google": (
        {
            "results": [
                {"alternatives": [{"transcript": WHOLE}]},
                {
                    "alternatives": [
                        {
                            "words": each(
                                lambda n, w, s, e: {
                                    "word": w,
                                    "startTime": f"{s}s",
                                    "endTime": f"{e}s",
                                    "speakerTag": n,
                                },
                                WORDS,
                            )
                        }
                    ]
                },
            ]
        },
        NUMBERED,
    ),
    "teams": (
        {
            "entries": each(
                lambda n, t, s, e: {
                    "speakerId": f"id-{n}",
                    "speakerDisplayName": ["Chair", "Clerk"][n],
                    "text": t,
                    "startOffset": f"00:00:0{s}000000",
                    "endOffset": f"00:00:0{e}000000",
                }
            )
        },
        ("Chair", "Clerk"),
    ),
    "speaker as an object": (
        each(
            lambda n, t, s, e: {
                "Speaker": {"id": n, "name": ["Chair", "Clerk"][n]},
                "Body": t,
                "From": s,
                "To": e,
            }
        ),
        ("Chair", "Clerk"),
    ),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_json(tool):
    value, names = TOOLS[tool]
    for text in (json.dumps(value), json.dumps(value, indent=2, sort_keys=True)):
        for top in ("", "\ufeff", "Board meeting\n\n", "// exported\n"):
            assert rows(top + text) == expected(names)


def test_json_lines():
    lines = each(lambda n, t, s, e: json.dumps({"speaker": n, "text": t, "start": s, "end": e}))
    assert rows("\r\n\r\n".join(lines)) == expected(NUMBERED)


def test_chat_times_count_from_the_first_message():
    for first, second in (
        ("1741114800.5", "1741114865.5"),
        ("2025-03-04T19:00:00Z", "2025-03-04T20:01:05+01:00"),
    ):
        text = json.dumps(
            [{"user": "a", "text": "hi", "ts": first}, {"user": "b", "text": "yo", "ts": second}]
        )
        assert [turn.start for turn in read_text(text)] == [0, 65]


def test_a_long_utterance_takes_its_words_times():
    words = [{"text": "on", "start": i * 500, "end": i * 500 + 400} for i in range(1000)]
    turns = read_text(
        json.dumps([{"speaker": "A", "text": "on " * 1000, "start": 0, "end": 5e5, "words": words}])
    )
    assert max(turn.end - turn.start for turn in turns) <= 120
    assert turns[0].time_at(30) == 5


def test_qmsum_keeps_every_turn_as_it_is():
    content = ["Hmm \xa0{vocalsound} .", "", "Note: a >> b", "and " * 3000]
    text = json.dumps({"meeting_transcripts": [{"speaker": "Marketing", "content": c} for c in content]})
    assert rows(text) == [("Marketing", c, None, None) for c in content]
    with pytest.raises(InputError, match="2 meetings"):
        read_text(f"{text}\n{text}")


def test_json_that_only_wraps_text():
    for value in ({"text": "Chair: Hello.\nClerk: Hi."}, ["Chair: Hello.", "Clerk: Hi."]):
        assert [row[:2] for row in rows(json.dumps(value))] == [("Chair", "Hello."), ("Clerk", "Hi.")]


@pytest.mark.parametrize(
    "table",
    [
        "speaker,start,end,text\nChair,1,3,We fix the roof.\n"
        'Chair,3,4.5,"It leaks, badly."\nClerk,5,6.5,At what cost?',
        "speaker,start,end,text\nChair,1,3,We fix the roof.\n"
        "Chair,3,4.5,It leaks, badly.\nClerk,5,6.5,At what cost?",
        "Board meeting\n\nText;Speaker Name;Start (s);END TIME\nWe fix the roof.;Chair;1,0;3\n;;;\n"
        "It leaks, badly.;Chair;3;4,5\nAt what cost?;Clerk;5;6,5\n;Total;;\n",
        '"Start Time"\t"End Time"\t"Speaker"\t"Transcript"\n00:00:01\t00:00:04.5\tChair\t'
        '"We fix the roof.\nIt leaks, badly."\n00:00:05\t00:00:06.5\tClerk\tAt what cost?\n',
        'id,name,start_ms,end_ms,utterance\n1,Chair,"1,000","4,500","We fix the roof. It leaks, badly."\n'
        '2,Clerk,"5,000","6,500",At what cost?',
    ],
)
def test_tables(table):
    assert rows(table) == expected(("Chair", "Clerk"))


def test_whisper_tsv_counts_milliseconds_and_quotes_nothing():
    text = 'start\tend\ttext\n1000\t3000\t"We fix the roof.\n3000\t6500\tIt leaks," he said.\n'
    assert rows(text) == [(None, '"We fix the roof. It leaks," he said.', 1, 6.5)]


@pytest.mark.parametrize("times", ["5.5;1,204", "5,5;1.204", "5,5;1 204,0", "5.500;1,204.0", "5,500;1204"])
def test_thousands_in_a_table(times):
    text = "speaker;start;text\nChair;{};Hello all.\nClerk;{};".format(*times.split(";"))
    assert [turn.start for turn in read_text(text + "and so on " * 30)] == [5.5, 1204]


def test_an_open_quotation_mark_does_not_swallow_later_rows():
    text = 'speaker,text\nChair,"We fix it, soon\nClerk,At what cost?\n'
    assert [row[:2] for row in rows(text)] == [("Chair", '"We fix it, soon'), ("Clerk", "At what cost?")]

"""Transcript text as each tool lays it out."""

import pytest

from qss_runtime.read import read_text

A, B, C, D = "We need to fix the roof.", "How much will it cost?", "About ten thousand.", "That is too much."
SPOKEN = [("Chair", A), ("Vice Chair", B), ("Chair", C), ("Vice Chair", D)]
UNTIMED = [None] * 4
TIMED = [5, 12, 65, 70]
FROM_FIRST = [0, 7, 60, 65]


def write(row, top="", bottom="", spoken=SPOKEN):
    rows = [
        row.format(name=name, text=text, ms=f"{t // 60}:{t % 60:02}", mmss=f"{t // 60:02}:{t % 60:02}", t=t)
        for (name, text), t in zip(spoken, TIMED, strict=True)
    ]
    return top + "\n".join(rows) + "\n" + bottom


LAYOUTS = {
    "colon": (write("{name}: {text}"), UNTIMED),
    "colon, no space": (write("{name}:{text}"), UNTIMED),
    "colon, spaced": (write("{name} : {text}"), UNTIMED),
    "label above": (write("{name}:\n{text}\n"), UNTIMED),
    "bold": (write("**{name}:** {text}\n"), UNTIMED),
    "bold name": (write("**{name}**: {text}\n"), UNTIMED),
    "italic": (write("*{name}:* {text}\n"), UNTIMED),
    "bullets": (write("- {name}: {text}", "# Notes\n"), UNTIMED),
    "quoted": (write("> **{name}:** {text}\n"), UNTIMED),
    "brackets": (write("[{name}] {text}"), UNTIMED),
    "brackets and colon": (write("[{name}]: {text}"), UNTIMED),
    "dash": (write("{name} - {text}"), UNTIMED),
    "tab": (write("{name}\t{text}"), UNTIMED),
    "name above": (write("{name}\n{text}\n", "Library Roof\n\n"), UNTIMED),
    "name as heading": (write("### {name}\n{text}\n"), UNTIMED),
    "live captioner": (write(">> {name}: {text}"), UNTIMED),
    "header": (
        write("{name}: {text}", "Committee: Parks and Libraries\nDate: 4 March\nChair: First Trustee\n\n"),
        UNTIMED,
    ),
    "time first": (write("[00:{mmss}] {name}: {text}", "A made-up meeting.\n\n"), TIMED),
    "bare time first": (write("{mmss} {name}: {text}"), TIMED),
    "time and dash": (write("00:{mmss} - {name}: {text}"), TIMED),
    "seconds": (write("[{t}.00s -> {t}.90s] {name}: {text}"), TIMED),
    "time and brackets": (write("[{mmss}] [{name}] {text}"), TIMED),
    "time after": (write("{name} [00:{mmss}]: {text}"), TIMED),
    "bold and time": (write("**{name}** ({mmss}): {text}\n"), TIMED),
    "time above": (write("00:{mmss}\n{name}: {text}\n"), TIMED),
    "otter": (
        write(
            "{name}  {ms}  \n{text}\n",
            "Board\nTue, Mar 04, 2025 7:00PM • 45:10\n\nSUMMARY KEYWORDS\nroof, cost, board, library\n\n"
            "SPEAKERS\nChair, Vice Chair\n\n",
            "Transcribed by https://otter.ai\n",
        ),
        TIMED,
    ),
    "teams": (
        write(
            "\n{name}   {ms}\n{text}",
            "Board-20250304_190000-Meeting Recording\nMarch 4, 2025, 7:00PM\n47m 45s\n\n"
            "Chair started transcription\n",
            "\nChair stopped transcription\n",
        ),
        TIMED,
    ),
    "teams as markdown": (write("**  \n{name}** {ms}  \n{text}\n", "**Board**\n\n"), TIMED),
    "teams on one line": (write("{name}   {ms}{text}"), TIMED),
    "teams copied": (write("{name}\n0 minutes 5 seconds\n{ms}\n{text}\n"), TIMED),
    "meet": (
        f"Board (2025-03-04 19:00 GMT) - Transcript\nAttendees\nChair, Vice Chair\nTranscript\n"
        f"This editable transcript was computer generated and might contain errors.\n00:00:00\n"
        f"Chair: {A}\nVice Chair: {B}\n00:05:00\nChair: {C}\nVice Chair: {D}\n"
        "Meeting ended after 00:06:02 👋\n",
        [0, 0, 300, 300],
    ),
    "meet as markdown": (
        write(
            "### 00:{mmss} {{#00:{mmss}}}\n\n\xa0  \n**{name}:** {text}  \n",
            "Mar 4, 2025\n\n## Board \\- Transcript\n\n",
            "### Transcription ended after 00:05:40\n\n*This editable transcript was computer generated.*",
        ),
        TIMED,
    ),
    "rev": (write("{name} ({mmss}):\n{text}\n"), TIMED),
    "rev, older": (write("{name}: ({mmss})\n{text}\n"), TIMED),
    "rev, columns": (write("{name}:\t{mmss}\t{text}\n"), TIMED),
    "fathom": (write("{ms} - {name}\n  {text}\n"), TIMED),
    "fireflies": (write("{name} - {mmss}\n{text}\n"), TIMED),
    "time, then name": (write("00:{mmss}\n{name}\n{text}\n"), TIMED),
    "zoom captions": (write("[{name}] 14:{mmss}\n{text}\n"), FROM_FIRST),
    "zoom chat": (write("14:{mmss} From {name} to Everyone:\n\t{text}"), FROM_FIRST),
    "zoom chat, dated": (write("2025-03-04 14:{mmss} From  {name}  To  Everyone:\n\t{text}\n"), FROM_FIRST),
    "zoom chat, older": (write("14:{mmss}\t From  {name} : {text}"), FROM_FIRST),
    "zoom cloud chat": (
        write("00:{mmss}\t{name}:\t{text}", bottom='00:01:15\tChair:\tReacted to "That is..." with 👍\n'),
        TIMED,
    ),
    "whatsapp": (write("[04/03/2025, 14:{mmss}] {name}: {text}"), FROM_FIRST),
    "slack": (write("{name}  [2:{mmss} PM]\n{text}\n"), FROM_FIRST),
    "discord": (write("{name} — Today at 2:{mmss} PM\n{text}"), FROM_FIRST),
    "markdown table": (
        write("| {ms} | {name} | {text} |", "| Time | Speaker | Text |\n|---|---|---|\n"),
        TIMED,
    ),
}
RESAVED = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "no blank rows": lambda text: "\n".join(line for line in text.split("\n") if line.strip()),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "title": lambda text: "Library board: March 2025\n\n" + text,
    "fenced": lambda text: f"```text\n{text}\n```\n",
}


def said(text):
    return [(turn.speaker, turn.text) for turn in read_text(text)]


@pytest.mark.parametrize("change", RESAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(layout, change):
    text, starts = LAYOUTS[layout]
    text = RESAVED[change](text)
    assert said(text) == SPOKEN
    assert [turn.start for turn in read_text(text)] == starts


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize(
    "layout", ["colon", "bold", "time first", "otter", "teams", "zoom chat", "meet", "rev"]
)
def test_letter_case(layout, case):
    assert said(case(LAYOUTS[layout][0])) == [(case(name), case(text)) for name, text in SPOKEN]


@pytest.mark.parametrize(
    "row",
    [
        "14:{mmss} <{name}> {text}",
        "[14:{mmss}] <@{name}> {text}\n[14:{mmss}] *** guest has joined #board",
        "2025-03-04T14:{mmss}Z < {name}> {text}\n2025-03-04T14:{mmss}Z * guest has quit (Ping timeout)",
        "2025-03-04 14:{mmss}\t@{name}\t{text}\n2025-03-04 14:{mmss}\t-->\tguest (~g@host) has joined #board",
    ],
)
def test_irc(row):
    spoken = [
        ("chair_", "clerk: are you there"),
        ("clerk", "chair_: yes"),
        ("chair_", "ok"),
        ("clerk", "x >> 2"),
    ]
    turns = read_text(write(row, "--- Log opened Tue Mar 04\n", spoken=spoken))
    assert [(turn.speaker, turn.text) for turn in turns] == spoken
    assert [turn.start for turn in turns] == FROM_FIRST


def test_zoom_chat_takes_any_name_and_no_label_from_a_message():
    message = "Slate: dear\n\tFelt: cheap"
    text = f"14:00:05 From it is me to Everyone:\n\t{message}\n14:00:09 From Clerk to Everyone:\n\t{message}"
    assert said(text) == [("it is me", "Slate: dear Felt: cheap"), ("Clerk", "Slate: dear Felt: cheap")]


def test_a_title_with_a_colon_is_no_speaker():
    assert said(write("{name}: {text}", "Weekly Sync: notes\n\n")) == SPOKEN


def test_a_clock_may_pass_midnight():
    turns = read_text("23:58 <chair> nearly done\n00:03 <clerk> good night")
    assert [turn.start for turn in turns] == [0, 300]


@pytest.mark.parametrize(
    "name",
    [
        "Hon. Minister of Finance (Minister of Finance, Lib.)",
        "The Parliamentary Under-Secretary of State for Environment, Food and Rural Affairs (A Member)",
        "Some hon. members",
        "SOME HON. MEMBERS",
        "An Hon. Member",
        "MR. SPEAKER",
        "Trustee, North",
        "Trésorière | Finance",
        "Clerk (she/her)",
        "SPEAKER_07",
        "Meeting Room 2",
        "Project Manager",
        "Vice chair",
        "書記　一",
    ],
)
def test_a_name_that_appears_once(name):
    text = f"Chair: {A}\n\nClerk: {B}\n\nA second paragraph.\n\nChair: {C}\n\n{name}: {D}\n\nClerk: {B}"
    assert said(text)[3] == (name, D)


@pytest.mark.parametrize(
    "line",
    [
        "Motion: that the roof be fixed.",
        "SUBJECT: Roof",
        "Action Items: fix the roof.",
        "Item 4: Roof",
        "The Council met at 9:43 a.m.",
        "THEREFORE BE IT RESOLVED THAT:",
        "Translation of French Spoken: thank you.",
        "The result was as follows: four to one.",
        "https://example.org/roof",
        "March 4, 2025: the roof leaked.",
        "My point is this: it leaks.",
    ],
)
def test_what_is_no_speaker(line):
    turns = said(f"Chair: {A}\n\nClerk: {B}\n\n{line}\n\nChair: {C}\n\n{line}\n\nClerk: {D}")
    assert {speaker for speaker, _ in turns} - {None} == {"Chair", "Clerk"}
    assert " ".join(text for _, text in turns).count(line) == 2


def test_hansard_headings_are_nobodys_and_paragraphs_stay_with_their_speaker():
    text = f"The Council met at 9:43 a.m.\n\nChair: {A}\n\n{B}\n\nQUESTION PERIOD\n\nClerk: {C}\n\nChair: {D}"
    assert said(text) == [("Chair", f"{A} {B}"), (None, "QUESTION PERIOD"), ("Clerk", C), ("Chair", D)]


def test_congressional_and_court_labels():
    for first, second in (("The CHAIRMAN", "Mr. MEMBER of Ohio"), ("Q", "A")):
        spoken = [(first, A), (second, B), (first, C), (second, D)]
        assert said(write("  {name}. {text}", spoken=spoken)) == spoken


@pytest.mark.parametrize("row", ["○{name}　{text}", "{name}：{text}", "○{name}\n　{text}"])
def test_japanese_minutes(row):
    spoken = [
        ("議長（甲野　一君）", "これより質問を行います。"),
        ("十番（乙野二君）", "防災について伺います。"),
        ("知事（丙野三君）", "お答えいたします。"),
        ("議長（甲野　一君）", "以上で終わります。"),
    ]
    assert said(write(row, "令和七年東京都議会会議録\n", spoken=spoken)) == spoken


def test_spellings_that_differ_in_case_are_one_speaker():
    assert [name for name, _ in said(f"Chair: {A}\nClerk: {B}\nCHAIR: {C}\nChair: {D}")].count("Chair") == 3


def test_a_wrapped_line_may_end_in_a_time_or_hold_a_colon():
    text = "Chair 0:05\nWe could start\naround 10:30\nNote: it may rain.\n\nClerk 0:12\nFine.\n"
    assert said(text) == [("Chair", "We could start around 10:30 Note: it may rain."), ("Clerk", "Fine.")]


def test_speech_under_a_time_alone_has_no_speaker():
    text = f"0:01\n{D}\n\nChair  0:05\n{A}\n\n0:12\n{B}\n\nChair  0:20\n{C}\n\nClerk  0:30\n{D}"
    assert said(text) == [(None, D), ("Chair", A), (None, B), ("Chair", C), ("Clerk", D)]


def test_saved_captions_are_joined_and_keep_their_times():
    turn, _ = read_text("[Chair] 14:00:05\nWe need to\n\n[Chair] 14:00:08\nfix it.\n\n[Clerk] 14:00:12\nYes.")
    assert (turn.text, turn.start, turn.end) == ("We need to fix it.", 0, 7)
    assert turn.time_at(turn.text.index("fix")) == 3


def test_times_inside_speech_become_marks():
    turn, _ = read_text("[00:00:50] Chair: We need to [00:01:00] fix it.\n[00:01:10] Clerk: Yes.")
    assert (turn.text, turn.marks) == ("We need to fix it.", ((0, 50), (11, 60)))


def test_notes_above_a_transcript_name_no_speakers():
    notes = "".join(f"{topic}: {'The board spoke of it. ' * 15}\n" for topic in ("Roof Repair", "Gas Prices"))
    turns = said(f"Summary\n{notes}Transcript\n" + write("{name}: {text}") * 2)
    assert [turn for turn in turns if turn[0]] == SPOKEN * 2


def test_whisper_console_output():
    (turn,) = read_text("[00:00.000 --> 00:04.000]  We need to\n[00:04.000 --> 00:06.500]  fix the roof.\n")
    assert (turn.speaker, turn.text, turn.start, turn.end) == (None, A, 0, 6.5)


def test_one_label_is_enough():
    assert said("Speaker 1: check one two") == [("Speaker 1", "check one two")]
    assert said(f"Chair: {A}\nClerk: {B}") == [("Chair", A), ("Clerk", B)]


def test_marks_in_plain_text():
    assert said("we adjourn >> thank you") == [(None, "we adjourn"), (None, "thank you")]


PARAGRAPH = (
    "The roof has leaked since the winter, and the board has asked two firms what a repair would cost."
)


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["To: The Board", "From: The Director", "Subject: Roof", PARAGRAPH, PARAGRAPH],
        ["Roofs: what happens next", PARAGRAPH, PARAGRAPH],
        [PARAGRAPH, "Slate: it lasts a century.", PARAGRAPH, PARAGRAPH, "Felt: it is cheap.", PARAGRAPH],
        ["Example: a leak.", PARAGRAPH, "Example: a crack.", PARAGRAPH, "Note: neither is urgent."],
        ["Roof", PARAGRAPH, "Boiler", PARAGRAPH, "Fines", PARAGRAPH, "Computers", PARAGRAPH],
        [PARAGRAPH, "10:30 is when the builders arrive.", PARAGRAPH, PARAGRAPH],
        ["Strengths: it is cheap.", *[PARAGRAPH] * 2, "Weaknesses: it tears.", *[PARAGRAPH] * 2] * 2,
        ["Costs", "- Slate: ten thousand", "- Felt: four thousand", "- Tin: six thousand"],
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_prose_has_paragraphs_and_no_speakers(paragraphs, gap):
    turns = said(gap.join(paragraphs))
    assert {speaker for speaker, _ in turns} == {None}
    assert " ".join(text for _, text in turns) == " ".join(paragraphs)
    if gap == "\n\n":
        assert [text for _, text in turns] == paragraphs


def test_wrapped_prose_is_unwrapped():
    wrapped = PARAGRAPH.replace("winter, ", "winter,\n").replace("firms ", "firms\n")
    assert said(f"{wrapped}\n\n{wrapped}\n") == [(None, PARAGRAPH)] * 2


def test_markdown_marks_go_and_words_stay():
    text = (
        "---\ntitle: Roof\n---\n## The *roof*\n\nSee [the bid](https://example.org) "
        "\\[1\\]<sup>2</sup> &amp; "
        "**decide**: 2 * 3 is snake_case.\n"
    )
    assert said(text) == [(None, "The roof"), (None, "See the bid [1] & decide: 2 * 3 is snake_case.")]


def test_markdown_may_open_with_a_tag():
    assert said(f'<p align="center">Board</p>\n\n**Chair:** {A}\n\n**Vice Chair:** {B}\n') == SPOKEN[:2]

import json
import re
from dataclasses import replace
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from qss_runtime import Evidence, Pair, Result, Turn
from qss_runtime.render.escape import for_markdown, for_terminal, json_line
from qss_runtime.render.formats import render
from qss_runtime.render.html import Timeline
from qss_runtime.render.wording import clock, place

TURNS = (
    Turn("Chair", "Shall we mend the roof?", 0, 10),
    Turn("Treasurer", "Not yet. We wait for the grant.", 10, 3725),
    Turn("Chair", "Then fines end in July.", 3725, 4000),
)
WRITTEN = Pair(
    "Library roof",
    "Why was the repair postponed?",
    "It was put off. A grant is awaited.",
    ((0, 1),),
    0,
    3725,
    ("Chair", "Treasurer"),
    (
        Evidence(0, 1, "Not yet.", "Treasurer", 10),
        Evidence(1, 1, "We wait for the grant.", "Treasurer", 754.2),
    ),
    ("It was put off.", "A grant is awaited."),
)
QUOTED = Pair(
    None,
    "When do fines end?",
    TURNS[2].text,
    ((2, 2),),
    evidence=(Evidence(0, 2, TURNS[2].text),),
    sentences=(TURNS[2].text,),
    quoted=True,
)
RESULT = Result(
    "board.vtt",
    "cpu",
    "model 1",
    (WRITTEN, QUOTED, Pair(None, "Who won the cup?", None), Pair(None, "What else?", "Unchecked words.")),
    (Pair("Decisions", "What was decided?", "Two things."),),
    ("The text fills only 4 pairs.",),
    TURNS,
)
MARKDOWN = MarkdownIt("gfm-like", {"linkify": False})
PIECES = [
    *"\\`*_[]()<>|~#$&;!-+=.:1a \n\t",
    "&lt;",
    "<b>",
    "1. ",
    "---",
    "```",
    "](x)",
    "\x1b[2J",
    "\x9b",
    "\u202e",
]
markup = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=12).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def everywhere(text):
    pair = Pair(text, text, text, ((0, 0),), 0, 1, (text,), (Evidence(0, 0, text + "x", text, 0),), (text,))
    return Result(text, "cpu", "m", (pair,), (pair,), (text,), (Turn(text, text + "x", 0, 1),))


def elements(html):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(html)
    return found


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_every_format_shows_the_same_things_in_the_same_order(format):
    shown = render([RESULT], format)
    if format == "html":
        shown = unescape(re.sub(r"<[^>]*>", " ", shown.partition("<main>")[2]))
    expected = [
        "board.vtt", "What was decided?", "Two things.",
        "Why was the repair postponed?", "0:00–1:02:05 · Chair, Treasurer",
        "It was put off.", "Treasurer, 0:10", "Not yet.",
        "A grant is awaited.", "Treasurer, 12:34", "We wait for the grant.",
        "When do fines end?", "Quoted from the transcript", "Then fines end in July.", "turn 2",
        "Who won the cup?", "Not discussed", "What else?", "Unchecked words.", "The text fills only 4 pairs.",
    ]  # fmt: skip
    assert re.search(".*".join(map(re.escape, expected)), shown, re.DOTALL)
    assert "Library roof" in shown
    assert "None" not in shown
    assert shown.count("Quoted from") == shown.count("Not discussed") == 1


@seeded
@given(markup)
def test_the_terminal_gets_no_control_code(text):
    for format in ("text", "markdown", "json"):
        for show_turns in (False, True):
            shown = render([everywhere(text)], format, show_turns=show_turns)
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", shown)
            shown.encode()


@seeded
@given(markup)
def test_markdown_shows_text_as_it_is(text):
    expected = for_terminal(text).strip()
    for frame in ("{}", "### {}", "- {}", "> {}", "| {} |\n|---|"):
        tokens = MARKDOWN.parse(frame.format(for_markdown(text)))
        parts = [child for token in tokens for child in token.children or []]
        assert {part.type for part in parts} <= {"text"}
        assert "".join(part.content for part in parts) == expected


@settings(seeded, max_examples=40)
@given(markup)
def test_text_adds_no_element_or_attribute_to_the_page(text):
    hostile = f"\"'><script>{text}</title></script><img src=x onerror=y>"
    assert elements(render([everywhere(hostile)], "html")) == elements(render([everywhere("plain")], "html"))


@seeded
@given(markup)
def test_json_keeps_text_exactly_and_on_one_line(text):
    [line] = json_line(text).splitlines()
    assert json.loads(line) == json.loads(json.dumps(text))


def test_ordinary_prose_is_not_escaped():
    prose = "R&D rose 4.5% in 2024. It's well-known (see item 3) that café prices did too!"
    assert for_markdown(prose) == for_terminal(prose) == prose


@pytest.mark.parametrize(
    ("seconds", "shown"), [(0, "0:00"), (59.9, "0:59"), (3600, "1:00:00"), (90061, "25:01:01")]
)
def test_clock(seconds, shown):
    assert clock(seconds) == shown


def test_a_pair_without_times_is_placed_by_its_turns():
    assert place(replace(QUOTED, turns=((2, 2), (5, 9)))) == "turns 2, 5–9"


def test_the_strip_follows_the_clock_only_where_it_runs_forward():
    assert Timeline(TURNS).cover(QUOTED) == [{"first": 2, "last": 2, "from": 0.9313, "to": 1}]
    for times in ([None] * 4, [0, None, 5, 9], [0, 50, 2, 60], [7, 7, 7, 7]):
        timeline = Timeline([Turn(None, "word", time) for time in times])
        assert timeline.cover(QUOTED) == [{"first": 2, "last": 2, "from": 0.5, "to": 0.75}]

"""The page and the saved report, in headless Chromium."""

import io
import json
import wave

import pytest
from playwright.sync_api import expect

from cli.fake_summarizer import HOLD, FakeSummarizer, meeting
from qss_runtime import Request
from qss_runtime.read import read_text
from qss_runtime.render.formats import render

TEXT = meeting(turns=90)
MARKUP = "<img src=x onerror=alert(1)></script><i>"
expect.set_options(timeout=30_000)


def result(text=TEXT, source="board.txt", **request):
    return FakeSummarizer().run(Request(read_text(text), source=source, **request))


@pytest.fixture
def page(browser):
    """A page that must raise no error, break no security policy and fetch nothing from elsewhere."""
    context = browser.new_context(reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    own = ("http://127.0.0.1:", "file:", "blob:", "data:")
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    context.close()
    assert not faults


def choose(page, text, name="board.txt"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def finished(page):
    expect(page.locator(".suggested .pair")).to_have_count(3)
    expect(page.locator(".working")).to_have_count(0)


@pytest.fixture(params=["page", "report", "saved from the page"])
def show(request, page, client, tmp_path):
    """Put a transcript on the screen, in each of the three ways."""

    def show(text=TEXT, name="board.txt"):
        saved = tmp_path / "report.html"
        if request.param == "report":
            saved.write_text(render([result(text, name)], "html"), encoding="utf-8")
        else:
            page.goto(str(client.base_url))
            choose(page, text, name)
            finished(page)
            if request.param == "page":
                return
            with page.expect_download() as download:
                page.get_by_text("Save report").click()
            download.value.save_as(saved)
        page.goto(saved.as_uri())
        expect(page.locator(".ask")).to_have_count(0)

    return show


def silence(seconds):
    data = io.BytesIO()
    with wave.open(data, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * seconds)
    return {"name": "board.wav", "mimeType": "audio/wav", "buffer": data.getvalue()}


def test_a_sentence_leads_to_its_evidence_in_the_transcript_and_the_recording(page, show):
    show()
    page.set_input_files(".recording", silence(460))
    page.get_by_text("Why 2?").click()
    page.locator(".pair.current .sentence").first.click()

    expect(page.locator("mark")).to_have_text("We have looked at the roof again and this is point 44")
    expect(page.locator("mark")).to_be_in_viewport()
    expect(page.locator(".cited .who")).to_have_text("Clerk7:20")
    expect(page.locator(".covered")).to_have_count(30)
    expect(page.locator("video")).to_have_js_property("paused", False)
    assert (
        440
        <= page.locator("video").evaluate(
            "player => player.played.length ? player.played.start(0) : player.currentTime"
        )
        < 441
    )

    track, segment = page.locator(".track").bounding_box(), page.locator(".track .current").bounding_box()
    assert (segment["x"] - track["x"]) / track["width"] == pytest.approx(300 / 890, abs=0.01)
    expect(page.locator(".track button")).to_have_text(["1", "2", "3"])
    page.locator(".track button").last.click()
    expect(page.locator(".pair.current .sentence").first).to_be_visible()
    expect(page.locator(".turn").nth(60)).to_be_in_viewport()

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "board.summary.md"
    assert download.value.path().read_text(encoding="utf-8") == render([result()], "markdown")


def test_markup_stays_text(page, show):
    rows = [
        {"speaker": turn.speaker + MARKUP, "content": f"{MARKUP} {turn.text}"}
        for turn in read_text(meeting())
    ]
    text = json.dumps({"meeting_transcripts": rows})
    turn = read_text(text)[0]
    show(text, "<i>&amp;.txt")
    assert MARKUP in turn.text
    expect(page.locator("h1:visible")).to_have_text("<i>&amp;.txt")
    expect(page.locator(".turn").first).to_have_text(turn.speaker + turn.text)
    page.get_by_text("Why 2?").click()
    page.locator(".pair.current .sentence").first.click()
    expect(page.locator("mark")).to_contain_text(MARKUP)
    expect(page.locator("img, i")).to_have_count(0)


def test_a_dropped_transcript_gives_questions_one_by_one(page, client, fake):
    page.goto(str(client.base_url))
    files = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.txt')); return data }",
        meeting(HOLD),
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": files})
    expect(page.locator(".query")).to_have_text(["Why 1?"])
    expect(page.locator(".working")).to_contain_text("writing")
    fake.release.set()
    finished(page)


def test_stop_cancels_the_job_and_keeps_what_is_there(page, client, fake):
    page.goto(str(client.base_url))
    choose(page, meeting(HOLD))
    expect(page.locator(".pair")).to_have_count(1)
    page.get_by_role("button", name="Stop").click()
    assert fake.cancelled.wait(30)
    expect(page.locator(".pair")).to_have_count(1)
    expect(page.get_by_role("alert")).to_be_hidden()


def test_asking_reading_and_copying_by_keyboard(page, client):
    page.goto(str(client.base_url))
    choose(page, TEXT)
    finished(page)
    page.get_by_label("Your question").focus()
    for question, answer in [("And the weather?", "Not discussed"), ("And the roof?", "It was said")]:
        page.keyboard.type(f"{question}\n")
        expect(page.locator(".asked .pair").first).to_contain_text(answer)
    page.locator(".asked summary").first.focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("mark")).to_be_in_viewport()
    page.get_by_text("Copy as Markdown").press("Enter")
    expect(page.locator(".toast")).to_have_text("Copied as Markdown.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("# board.txt\n\n## Your questions\n\n### And the roof?")


def test_a_bad_file_is_explained_and_the_open_one_stays(page, client):
    page.goto(str(client.base_url))
    choose(page, TEXT)
    finished(page)
    choose(page, "Chair: hello", "short.txt")
    expect(page.get_by_role("alert")).to_contain_text("short.txt: too little")
    finished(page)
    choose(page, meeting("fines"), "fines.txt")
    expect(page.locator(".document h1")).to_have_text("fines.txt")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_the_page_asks_for_the_token_and_keeps_it_out_of_a_saved_report(page, start):
    token = "0123456789abcdef"
    page.goto(str(start(token=token).base_url))
    choose(page, TEXT)
    page.get_by_label("access token").fill(token)
    page.keyboard.press("Enter")
    finished(page)
    with page.expect_download() as download:
        page.get_by_text("Save report").click()
    assert token not in download.value.path().read_text(encoding="utf-8")


def test_a_dark_phone_shows_the_evidence_without_scrolling_sideways(page, tmp_path):
    page.set_viewport_size({"width": 360, "height": 720})
    page.emulate_media(color_scheme="dark")
    report = tmp_path / "report.html"
    report.write_text(render([result(), result(source="long" * 40, overview=True)], "html"), encoding="utf-8")
    page.goto(report.as_uri())
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 21, 24)")
    second = page.locator(".document").last
    second.locator(".overview .sentence").last.click()
    expect(second.locator("mark")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    second.get_by_role("button", name="Close").click()
    expect(second.locator(".transcript")).to_be_hidden()

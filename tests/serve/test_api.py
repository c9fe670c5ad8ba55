import gc
import json
import tempfile

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cli.fake_summarizer import CRASH, HOLD, REFUSE, SAMPLE, FakeSummarizer, meeting, wait_until
from qss_runtime import Options, Request, Summarizer, Turn
from qss_runtime.read import read_text

TEXT = meeting()


def expected(text=TEXT, **request):
    alone = FakeSummarizer()
    alone.release.set()
    return json.loads(json.dumps(alone.run(Request(read_text(text), **request)).to_dict()))


def test_suggest_and_ask_give_the_commands_object(client):
    assert client.post("/v1/suggest", json={"text": TEXT, "k": 2}).json() == expected(k=2)
    asked = {"questions": ["The roof?", "The weather?"], "overview": True, "source": "board"}
    assert client.post("/v1/ask", json={"text": TEXT, **asked}).json() == expected(**asked)


def test_the_service_gives_what_the_library_gives(start, tiny_model):
    summarizer, options = Summarizer(tiny_model, device="cpu"), Options(raw=True)
    text = SAMPLE.read_text(encoding="utf-8")
    answer = start(summarizer, options=options).post("/v1/suggest", json={"text": text, "k": 2})
    assert answer.json() == json.loads(json.dumps(summarizer.suggest(text, k=2, options=options).to_dict()))


def test_no_turn_outlives_its_request(start, tiny_model):
    client = start(Summarizer(tiny_model, device="cpu"), options=Options(raw=True))
    assert client.post("/v1/suggest", json={"text": meeting("private sale"), "k": 1}).status_code == 200

    def forgotten():
        gc.collect()
        return not any(type(each) is Turn and "private sale" in each.text for each in gc.get_objects())

    wait_until(forgotten, 10)


def test_an_upload_is_read_like_a_file_and_its_name_stays_out_of_the_headers(client):
    name = "<b>conseil général.vtt"
    answer = client.post(
        "/v1/upload", files={"file": (name, TEXT.encode("utf-16"))}, data={"questions": ["A?", "B?"]}
    )
    assert answer.json() == expected(questions=("A?", "B?"), source=name)
    assert "conseil" not in str(answer.headers)


def test_a_large_upload_never_touches_the_disk(client, monkeypatch):
    monkeypatch.setattr(
        tempfile.SpooledTemporaryFile, "rollover", lambda _: pytest.fail("it went to the disk")
    )
    answer = client.post("/v1/upload", files={"file": ("a.txt", TEXT + (" " * 1000 + "\n") * 1100)})
    assert answer.status_code == 200


def test_pairs_are_streamed_before_the_job_ends(client, fake):
    with client.stream("POST", "/v1/suggest", json={"text": meeting(HOLD), "stream": True}) as answer:
        events = map(json.loads, answer.iter_lines())
        assert next(events) == {"event": "progress", "stage": "writing", "done": 0}
        pairs = [next(events)["pair"]]
        assert "qss_jobs_running 1.0" in client.get("/metrics").text
        assert client.get("/healthz").json() == {"status": "ok", "model": "fake 1", "device": "cpu"}
        fake.release.set()
        *rest, last = events
    pairs += [event["pair"] for event in rest if event["event"] == "pair"]
    assert last == {"event": "result", "result": expected(meeting(HOLD))}
    assert pairs == last["result"]["pairs"]


def test_alignment_gives_the_commands_rows(client):
    minutes = (
        "Member: First, when will the library roof be repaired? Second, will the bus fares rise this year?\n"
        "Mayor: On the bus fares, they will not rise this year. "
        "On the library roof, it will be repaired in May.\n"
    )
    rows = client.post("/v1/align", content=minutes).json()
    assert [row["QAID"] for row in rows] == [1, 2, 2, 1]
    assert client.post("/v1/align", json=[{**row, "QAID": 0} for row in rows]).json() == rows
    assert "row 1" in client.post("/v1/align", json=[{"Utterance": 3}]).json()["detail"]
    assert client.post("/v1/align", files={"file": minutes.encode()}).status_code == 422


def test_a_stream_that_fails_ends_with_the_cause(client):
    answer = client.post("/v1/suggest", json={"text": meeting(REFUSE), "stream": True})
    assert answer.json() == {"event": "error", "status": 422, "detail": "the model refused it"}


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("suggest", {"text": TEXT, "k": 201}, "k: "),
        ("suggest", {"text": TEXT, "k": True}, "k: "),
        ("suggest", {"text": TEXT, "questions": ["Why?"]}, "questions: "),
        ("suggest", {"path": str(SAMPLE)}, "text: "),
        ("suggest", {"text": str(SAMPLE)}, "too little"),
        ("suggest", {"text": SAMPLE.as_uri()}, "too little"),
        ("ask", {"text": TEXT, "questions": []}, "questions: "),
        ("ask", {"text": TEXT, "questions": ["Why?"] * 51}, "questions: "),
        ("ask", {"text": TEXT, "questions": ["x" * 1001]}, "questions.0: "),
        ("ask", {"text": TEXT, "questions": ["?"]}, "no words"),
        ("upload", {"text": TEXT}, "file: "),
    ],
)
def test_a_request_that_cannot_be_used_gets_422_and_the_cause(client, fake, route, body, cause):
    answer = client.post(f"/v1/{route}", json=body)
    assert (answer.status_code, fake.batches) == (422, [])
    assert cause in answer.json()["detail"]
    assert "committee" not in answer.text


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        ('{"text": "cut', "application/json", "not JSON"),
        ("[" * 100_000, "application/json", "JSON values"),
        (json.dumps({"text": TEXT + "\ud800"}), "application/json", "unicode"),
        (json.dumps({"text": TEXT}), "application/x-www-form-urlencoded", "Content-Type"),
    ],
    ids=["cut off", "nested", "half a character", "curl's default type"],
)
def test_a_malformed_body_gets_the_cause(client, content, kind, cause):
    answer = client.post("/v1/suggest", content=content, headers={"content-type": kind})
    assert answer.is_client_error
    assert cause in answer.json()["detail"]


def test_an_unforeseen_failure_logs_no_transcript_and_the_service_goes_on(capfd, start):
    client = start()
    answer = client.post("/v1/suggest", json={"text": meeting(CRASH)})
    assert answer.status_code == 500
    assert client.post("/v1/suggest", json={"text": TEXT}).status_code == 200
    log, metrics = "".join(capfd.readouterr()), client.get("/metrics").text
    assert "KeyError" in log
    assert "committee" not in log + answer.text + metrics
    assert 'qss_requests_total{route="/v1/suggest",status="500"} 1.0' in metrics


def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(client):
    schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    checks = schemathesis.checks.CHECKS.get_by_names(
        ["not_a_server_error", "status_code_conformance", "content_type_conformance"]
    )
    operations = [result.ok() for result in schema.get_all_operations()]
    cases = [operation.as_strategy(mode) for operation in operations for mode in schemathesis.GenerationMode]
    statuses = set()

    @settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.one_of(cases), st.booleans())
    def call(case, usable):
        if usable and isinstance(case.body, dict) and "text" in case.body:
            case.body["text"] = TEXT  # random text never gets past the reader
        statuses.add(case.call_and_validate(base_url=str(client.base_url), checks=checks).status_code)

    call()
    assert {200, 422} <= statuses

"""Who may call, how much, how many at once, and for how long."""

import json
import signal
import socket
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from click.testing import CliRunner

from cli.fake_summarizer import HOLD, command, meeting, wait_until
from qss_runtime.serve.cli import main

BODY = {"text": meeting()}
HELD = {"text": meeting(HOLD)}
TOKEN = "0123456789abcdef"


def metric(client, line):
    return wait_until(lambda: f"\n{line}" in client.get("/metrics").text)


@contextmanager
def posting(client, body, length=None):
    """A request on a bare socket, which leaves when the block ends."""
    data = json.dumps(body).encode()
    head = (
        "POST /v1/suggest HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: "
    )
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as connection:
        connection.sendall(f"{head}{length or len(data)}\r\n\r\n".encode() + data)
        yield connection


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"origin": "https://proxy.example", "sec-fetch-site": "same-origin"}, 200),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:3000", "sec-fetch-site": "same-site"}, 403),
        (
            {"host": "rebound.example", "origin": "http://rebound.example", "sec-fetch-site": "same-origin"},
            403,
        ),
        ({"host": "127.0.0.1.rebound.example"}, 403),
        ({"host": "[::1"}, 400),
    ],
)
def test_only_the_services_own_page_may_call_it(client, headers, status):
    answer = client.post("/v1/upload", files={"file": ("a.txt", meeting())}, headers=headers)
    assert answer.status_code == status
    assert "access-control-allow-origin" not in answer.headers


def test_a_token_guards_all_but_the_empty_page_and_the_health_check(start):
    client = start(token=TOKEN)
    client.headers["host"] = "qss.example"
    for wrong in (b"", b"Bearer", b"Bearer wrong", "Bearer é".encode(), f"Basic {TOKEN}".encode()):
        assert client.post("/v1/suggest", json=BODY, headers={"authorization": wrong}).status_code == 401
    assert [client.get(path).status_code for path in ("/", "/healthz", "/metrics")] == [200, 200, 401]
    assert (
        client.post("/v1/suggest", json=BODY, headers={"authorization": f"Bearer {TOKEN}"}).status_code == 200
    )


@pytest.mark.parametrize(
    "arguments", [["--host", "0.0.0.0"], ["--host", ""], ["--token", "short"], ["--token", ""]]
)
def test_an_open_address_needs_a_real_token(arguments, monkeypatch):
    monkeypatch.setattr("qss_runtime.serve.server.listen", lambda *_: pytest.fail("it would have listened"))
    done = CliRunner().invoke(main, arguments, env={"QSS_TOKEN": None})
    assert done.exit_code == 2
    assert "token" in done.stderr


def test_a_port_in_use_is_reported(client):
    done = CliRunner().invoke(main, ["--port", str(client.base_url.port)], catch_exceptions=False)
    assert done.exit_code == 1
    assert "change --host or --port" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("value", ["[]", "{}", '""', "0"])
def test_a_body_of_many_small_values_is_refused_unparsed(client, value, encoding):
    unclosed = r'{"source": "\"\\", "text": [' + f"{value}," * 100_000
    headers = {"content-type": "application/json"}
    answer = client.post("/v1/suggest", content=unclosed.encode(encoding), headers=headers)
    assert answer.status_code == 422
    assert "JSON values" in answer.json()["detail"]


def test_the_values_of_a_json_transcript_are_not_the_bodys(client):
    text = json.dumps([{"speaker": "Chair", "text": meeting(), "tokens": [["a"]] * 20_000}])
    assert client.post("/v1/suggest", json={"text": text}).status_code == 200


def test_a_large_body_gets_413_before_it_is_sent_and_also_without_a_length(start):
    client = start(max_body=10_000)
    with posting(client, {}, length=10_001) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert client.post("/v1/suggest", content=iter([b" " * 6000] * 2)).status_code == 413


def test_a_client_that_sends_everything_before_it_listens_still_gets_the_refusal(start):
    url = str(start(max_body=10_000).base_url.join("/v1/suggest"))
    with pytest.raises(urllib.error.HTTPError, match="413"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, b" " * 20_000_000)


def test_a_stalled_upload_gives_up_its_place(start):
    client = start(queue=0, upload_limit=0.5)
    with posting(client, {}, length=100) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
        assert client.post("/v1/suggest", json=BODY).status_code == 200


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_leaves_cancels_its_job_running_or_waiting(start, fake, stream):
    client = start(queue=1)
    with posting(client, {**HELD, "stream": stream}):
        assert fake.holding.wait(60)
        with posting(client, {**BODY, "stream": stream}):
            metric(client, "qss_jobs_waiting 1.0")
            refused = client.post("/v1/suggest", json=BODY)
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "5")
        metric(client, "qss_jobs_waiting 0.0")
    assert fake.cancelled.wait(60)
    assert client.post("/v1/suggest", json=BODY).status_code == 200
    assert len(fake.batches) == 2
    metric(client, 'qss_jobs_total{outcome="cancelled"} 2.0')


def test_a_job_is_stopped_at_its_time_limit(start, fake):
    answer = start(time_limit=0.2).post("/v1/suggest", json=HELD)
    assert (answer.status_code, answer.json()) == (504, {"detail": "the job passed its time limit of 0.2 s"})
    assert fake.cancelled.wait(60)


def test_fifty_clients_get_their_own_result_or_429_and_the_waiting_ones_share_batches(start, fake):
    fake.batch_size = 4
    client = start(queue=7)

    def call(number):
        return client.post("/v1/suggest", json={"text": meeting(f"plan {number}"), "k": 1 + number % 5})

    with posting(client, HELD), ThreadPoolExecutor(50) as pool:
        assert fake.holding.wait(60)
        calls = pool.map(call, range(50))
        metric(client, 'qss_requests_total{route="none",status="429"} 40.0')
        metric(client, "qss_jobs_waiting 10.0")
        fake.release.set()
        served = {number: answer.json() for number, answer in enumerate(calls) if answer.status_code != 429}
    assert [len(batch) for batch in fake.batches] == [1, 4, 4, 2]
    assert len(served) == 10
    for number, result in served.items():
        assert len(result["pairs"]) == 1 + number % 5
        assert all(f"plan {number} again" in pair["summary"] for pair in result["pairs"])


def test_sigterm_finishes_the_running_job():
    process = subprocess.Popen(
        command("qss-serve", "--port", 0, patience=1.5), stderr=subprocess.PIPE, text=True
    )
    try:
        url = process.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        body = {**HELD, "stream": True}
        with httpx2.stream("POST", f"{url}/v1/suggest", json=body, timeout=60, trust_env=False) as answer:
            lines = answer.iter_lines()
            next(lines)
            process.send_signal(signal.SIGTERM)
            assert len(json.loads(list(lines)[-1])["result"]["pairs"]) == 3
        assert (process.wait(60), process.stderr.read()) == (0, "")
    finally:
        process.kill()

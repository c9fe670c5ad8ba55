"""What HTTP adds to a meeting's time, and how the service behaves under load, on loopback.

    python benchmarks/service.py examples/meeting.txt [--clients 50] [--rounds 1] [-- QSS-SERVE OPTIONS]

The added time is the client's time less the model's, which the service measures for the same request. So it
includes reading the transcript, and other work on the machine disturbs it little.
"""

import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import click
import httpx2
from prometheus_client.parser import text_string_to_metric_families

from qss_runtime.read import decode


def metric(client: httpx2.Client, name: str) -> float:
    families = text_string_to_metric_families(client.get("/metrics").text)
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


def measure_overhead(client: httpx2.Client, body: dict[str, Any], repeats: int) -> Any:
    """Returns the answer to a request that had the service to itself."""
    model, added = [], []
    for _ in range(repeats):
        before, started = metric(client, "qss_batch_seconds_sum"), perf_counter()
        answer = client.post("/v1/suggest", json=body).raise_for_status().json()
        elapsed = perf_counter() - started
        model.append(metric(client, "qss_batch_seconds_sum") - before)
        added.append(elapsed - model[-1])
    share = median(added) / median(model)
    print(f"model {median(model):.2f} s, HTTP adds {1000 * median(added):.0f} ms ({share:.2%})")
    return answer


def measure_load(client: httpx2.Client, body: dict[str, Any], alone: Any, clients: int) -> bool:
    def call(number: int) -> str:
        answer = client.post("/v1/suggest", json={**body, "source": str(number)})
        if answer.status_code != 200:
            return str(answer.status_code)
        return "right" if answer.json() == {**alone, "source": str(number)} else "wrong"

    memory, health = [], []
    with ThreadPoolExecutor(clients) as pool:
        calls = [pool.submit(call, number) for number in range(clients)]
        while True:
            health.append(client.get("/healthz").elapsed.total_seconds())
            memory.append(metric(client, "process_resident_memory_bytes"))
            if not wait(calls, timeout=0.25).not_done:
                break
    outcomes = Counter(call.result() for call in calls)
    print(
        f"{clients} clients: {dict(outcomes)}, peak {max(memory) / 2**20:.0f} MiB, "
        f"/healthz {1000 * median(health):.0f} ms (slowest {1000 * max(health):.0f})"
    )
    return set(outcomes) <= {"right", "429"}


@click.command(help=__doc__)
@click.argument("transcript", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("options", nargs=-1)
@click.option("--repeats", default=3, help="Requests that are timed alone.")
@click.option("--clients", default=50, help="Requests that are sent at once.")
@click.option("--rounds", default=1, help="How often they are sent.")
def main(transcript: Path, options: tuple[str, ...], repeats: int, clients: int, rounds: int) -> None:
    body = {"text": decode(transcript.read_bytes())}
    command = [
        sys.executable,
        "-c",
        "from qss_runtime.serve.cli import main; main()",
        "--port",
        "0",
        *options,
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            for line in server.stderr or ():
                print(line, end="")
                if line.startswith("Serving"):
                    break
            else:
                sys.exit(1)
            with httpx2.Client(base_url=line.split()[-1], timeout=None, trust_env=False) as client:
                alone = measure_overhead(client, body, repeats)
                passed = [measure_load(client, body, alone, clients) for _ in range(rounds)]
        finally:
            server.terminate()
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()

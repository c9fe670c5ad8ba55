"""Running a process, and measuring its time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

BENCHMARKS = Path(__file__).parents[1]
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def timed(command: Sequence[object], given: str = "") -> tuple[str, dict[str, float]]:
    """A process's output, with its wall-clock seconds and its peak resident bytes."""
    paths = [str(BENCHMARKS), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "ORT_DISABLE_TELEMETRY": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would be charged for compiling
    with (
        tempfile.TemporaryFile("w+") as stdin,
        tempfile.TemporaryFile("w+") as stdout,
        tempfile.TemporaryFile("w+") as stderr,
    ):
        stdin.write(given)
        stdin.seek(0)
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdin=stdin, stdout=stdout, stderr=stderr, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{stderr.read()[-3000:]}")
        return stdout.read(), {"process": seconds, "memory": usage.ru_maxrss * _RSS_UNIT}


def worker(module: str, job: dict[str, Any], python: Path | str = sys.executable) -> dict[str, Any]:
    """Give a JSON job to one of this package's modules, in a process of its own."""
    output, used = timed([python, "-m", f"peers.{module}"], json.dumps(job, default=str))
    return json.loads(output.splitlines()[-1]) | used


@contextmanager
def gpu_memory() -> Iterator[dict[str, int]]:
    """Gives, on leaving, the most bytes in use on the first GPU above what was in use before."""
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    before, found = int(subprocess.check_output(query)), {}
    with tempfile.TemporaryFile() as log:
        sampler = subprocess.Popen([*query, "--loop-ms=50"], stdout=log)
        try:
            yield found
        finally:
            sampler.terminate()
            sampler.wait()
        log.seek(0)
        found["gpu_memory"] = (max(map(int, log.read().split()), default=before) - before) << 20

import socket
import subprocess
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

from archive.test_folder import contents
from cli.fake_summarizer import meeting, wait_until
from qss_runtime import ModelError
from qss_runtime.archive.job import ModelChoice
from qss_runtime.archive.ray_workers import plan

CPUS = [{"CPU": 0}, {"CPU": 8}, {"CPU": 5}]
GPUS = [{"CPU": 8, "GPU": 2}, {"CPU": 8, "GPU": 1}]


@pytest.mark.parametrize(
    ("nodes", "choice", "asked", "needs", "count"),
    [
        (GPUS, ModelChoice(), None, {"num_gpus": 1, "num_cpus": 0}, 3),
        (GPUS, ModelChoice(), 9, {"num_gpus": 1, "num_cpus": 0}, 3),
        (GPUS, ModelChoice(device="cpu"), None, {"num_cpus": 2}, 8),
        (CPUS, ModelChoice(threads=4), None, {"num_cpus": 4}, 3),
        (CPUS, ModelChoice(), 1, {"num_cpus": 8}, 1),
        ([{"CPU": 2}], ModelChoice(), 2, {"num_cpus": 1}, 2),
        ([{"CPU": 1}], ModelChoice(), None, {"num_cpus": 1}, 1),
    ],
)
def test_workers_fit_the_cluster(nodes, choice, asked, needs, count):
    assert plan(nodes, choice, asked)[1:] == (needs, count)


def test_cuda_never_falls_back():
    with pytest.raises(ModelError, match="no GPU"):
        plan(CPUS, ModelChoice(device="cuda"), None)


def test_a_wrong_address_is_reported_at_once(run):
    Path("in").mkdir()
    Path("in/a.txt").write_text(meeting())
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = run("in", "-o", "out", "--ray", f"127.0.0.1:{unused.getsockname()[1]}")
    assert done.exit_code == 1
    assert "no Ray cluster answers" in done.stderr
    assert run("in", "-o", "out", "--ray", "head").exit_code == 2


def test_two_workers_with_one_killed_give_exactly_the_results_of_a_plain_run(tiny_model, tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(8):
        (tmp_path / "in" / f"{number}.txt").write_text(meeting(f"plan {number}"))
    (tmp_path / "in" / "short.txt").write_text("Chair: hello")
    command = [sys.executable, "-c", "from qss_runtime.cli import main; main()", tmp_path / "in"]
    command += ["--model", tiny_model, "--device", "cpu", "--raw", "-k", "2", "--format", "json", "-o"]
    assert subprocess.run([*command, tmp_path / "plain"]).returncode == 1

    arguments = [*command, tmp_path / "ray", "--ray", "local", "--workers", "2"]
    driver = psutil.Popen(arguments, stderr=subprocess.PIPE, text=True)

    def titles():
        found = {}
        for process in driver.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found[process] = " ".join(process.cmdline())
        return found

    def busy_workers():
        assert driver.poll() is None, driver.stderr.read()
        return [
            process for process, title in titles().items() if title.startswith("ray::QssWorker.run_batch")
        ]

    try:
        victim = wait_until(busy_workers, 300)[0]
        victim.suspend()  # it keeps its file, so the run cannot end while the cluster is looked at
        cluster = titles()
        assert sum(title.startswith("ray::QssWorker") for title in cluster.values()) == 2
        assert not any("UsageStatsHead" in title for title in cluster.values())
        for process in [driver, *cluster]:
            with suppress(psutil.NoSuchProcess):
                for connection in process.net_connections():
                    assert ip_address(connection.laddr.ip.removeprefix("::ffff:")).is_loopback
        victim.kill()
        log = driver.communicate(timeout=300)[1]
    finally:
        if driver.poll() is None:
            for process in [*titles(), driver]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    assert driver.returncode == 1
    assert "8 written, 0 already done, 1 failed" in log
    assert contents(tmp_path / "ray") == contents(tmp_path / "plain")

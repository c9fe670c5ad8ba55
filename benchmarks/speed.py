"""QSS's speed, memory and size, beside transformers, optimum's ONNX export and CTranslate2.

    python benchmarks/speed.py --qmsum DIR --transcripts DIR [SECTION...]

The first run makes the peers' environment and models in the cache folder. Each section's result is kept
there too, so sections can be run separately; the report shows when each was measured. Run it on an idle
machine.

\b
On a CPU:
  prepare       make the peers' environment and models, and time nothing
  precision     the error against float32; it fails if that is too large
  start, sizes  --help and the first model call; install and model sizes
  headline      qss-run on one meeting: the peers' work, the default and --fast
  engines       QSS, CTranslate2 and optimum on one chunk a span
  call, hour, hansard
                suggest and ask, with each stage beside its floor
  folder        qss-run on a folder of test meetings
  transformers, optimum
                the headline's work in that peer; the slowest sections
With --device cuda, where transformers comes from this environment:
  precision, same, folder, hour
"""

import json
import os
import platform
import re
import subprocess
import time
from pathlib import Path
from typing import Any

import click
from peers.environment import Peers
from peers.report import render
from peers.sections import SECTIONS, Bench
from platformdirs import user_cache_path

from qss_runtime.command import SETTINGS, reporting_errors
from qss_runtime.files import write_atomically
from qss_runtime.model.cache import default_folder
from qss_runtime.model.cores import usable_cores

FORMAT = 1
_FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def processor(device: str) -> str:
    if device == "cuda":
        query = ["nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader"]
        return subprocess.check_output(query, text=True).strip()
    details = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    name = re.search(r"model name\s*: (.*)", details)
    features = [flag for flag in ("avx2", "avx_vnni", "avx512_vnni", "amx_int8") if flag in details.split()]
    return " ".join([name[1] if name else platform.machine(), *features])


def read_results(path: Path) -> dict[str, Any]:
    saved = json.loads(path.read_bytes()) if path.exists() else {}
    return saved["sections"] if saved.get("format") == FORMAT else {}


@click.command(context_settings=SETTINGS, help=__doc__)
@click.argument("sections", nargs=-1)
@click.option("--qmsum", type=_FOLDER, required=True, help="The folder that holds QMSum's val and test.")
@click.option(
    "--transcripts", type=_FOLDER, help="The folder that holds the call, the meeting and the Hansard."
)
@click.option("--device", type=click.Choice(list(SECTIONS)), default="cpu", show_default=True)
@click.option("--threads", type=click.IntRange(1), default=usable_cores, help="For QSS and each peer alike.")
@click.option("--model", type=_FOLDER, help="A folder from qss-export, in place of the default model.")
@click.option("--exact", type=_FOLDER, help="That model exported in float32, for the precision section.")
@click.option("--weights", type=_FOLDER, help="That model's generator as a transformers BART, for the peers.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=user_cache_path("qss-benchmark"),
)
@click.option(
    "--try", "tokens", type=click.IntRange(2), metavar="N", help="Give peers N tokens, and keep nothing."
)
@click.option("--report", "report_only", is_flag=True, help="Run nothing: print what has been measured.")
@reporting_errors()
def main(
    *,
    sections: tuple[str, ...],
    qmsum: Path,
    transcripts: Path | None,
    device: str,
    threads: int,
    model: Path | None,
    exact: Path | None,
    weights: Path | None,
    cache: Path,
    tokens: int | None,
    report_only: bool,
) -> None:
    known = SECTIONS[device]
    if unknown := set(sections) - set(known):
        raise click.UsageError(f"{min(unknown)} is not a section; on {device} they are {', '.join(known)}")
    if model and not exact and not report_only and "precision" in (sections or known):
        raise click.UsageError("with --model, the precision section needs --exact")
    path = cache / f"results-{device}.json"
    results, failed = read_results(path), False
    if not report_only:
        cache.mkdir(parents=True, exist_ok=True)
        model = model or default_folder("float16" if device == "cuda" else "int8", progress=True)
        bench = Bench(qmsum, transcripts, model, exact, device, threads, Peers(cache, weights), tokens)
        for name in (name for name in known if name in sections or not sections):
            run = {
                "time": time.strftime("%Y-%m-%d %H:%M"),
                "processor": processor(device),
                "threads": threads,
                "load": round(os.getloadavg()[0], 1),
            }
            began = time.perf_counter()
            try:
                results[name] = known[name](bench, results) | {"run": run}
            except click.ClickException as error:  # the other sections are still worth having
                click.echo(f"{name}: {error.message}", err=True)
                results.pop(name, None)
                failed = True
            else:
                click.echo(f"{name} took {time.perf_counter() - began:.0f} s", err=True)
            if not tokens:
                write_atomically(path, json.dumps({"format": FORMAT, "sections": results}).encode())
    click.echo(render(results, device))
    if failed:
        raise SystemExit(1)


if __name__ == "__main__":
    main()

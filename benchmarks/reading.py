"""CPU time and peak memory of reading each format, and of refusing input past each limit.

    python benchmarks/reading.py [--words 50000] [--limits] [FILE...]

Each case runs in a fresh process under a 1 GB memory cap. The time includes importing the format's library.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from qss_runtime.errors import InputError
from qss_runtime.read import limits, read_path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from read.sample_files import docx, paragraph, pdf  # noqa: E402

Cases = dict[str, Callable[[], str | bytes]]


def speech(words: int, size: int) -> Iterator[tuple[str, str, float, float]]:
    """Speaker, text, start and end of each piece of `size` words, at 150 words a minute."""
    vocabulary = " ".join(turn.text for turn in read_path(ROOT / "examples/meeting.txt")).split()
    rng = random.Random(0)
    for first in range(0, words, size):
        text = " ".join(rng.choices(vocabulary, k=size))
        yield f"Speaker {first // 40 % 7}", text, first * 0.4, (first + size) * 0.4


def stamp(seconds: float) -> str:
    return f"{seconds // 3600:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"


def formats(words: int) -> Cases:
    def rows(size: int, row: str) -> list[str]:
        pieces = speech(words, size)
        return [row.format(name=name, text=text, a=stamp(a), b=stamp(b)) for name, text, a, b in pieces]

    def aws() -> str:
        items = [
            {"start_time": f"{a:.2f}", "end_time": f"{b:.2f}", "alternatives": [{"content": text}]}
            for _, text, a, b in speech(words, 1)
        ]
        spans = [{"speaker_label": name, "start_time": a} for name, _, a, _ in speech(words, 40)]
        return json.dumps({"results": {"speaker_labels": {"segments": spans}, "items": items}}, indent=4)

    def pages() -> bytes:
        lines = rows(10, "{name}: {text}")
        return pdf([lines[first : first + 50] for first in range(0, len(lines), 50)])

    keys = ("speaker", "text", "start", "end")
    return {
        "Labelled text": lambda: "\n".join(rows(10, "[{a}] {name}: {text}")),
        "Otter text": lambda: "\n".join(rows(10, "{name}  {a}\n{text}\n")),
        "Markdown": lambda: "\n".join(rows(10, "**{name}:** {text}\n")),
        "One line of prose": lambda: " ".join(rows(10, "{text}")),
        "One word a line": lambda: "\n".join(rows(1, "{text}")),
        "WebVTT": lambda: "WEBVTT\n\n" + "\n".join(rows(8, "{a} --> {b}\n<v {name}>{text}</v>\n")),
        "JSON segments": lambda: json.dumps([dict(zip(keys, row, strict=True)) for row in speech(words, 10)]),
        "JSON, word by word": aws,
        "CSV": lambda: "speaker,start,end,text\n" + "\n".join(rows(10, '{name},{a},{b},"{text}"')),
        "HTML": lambda: "<html>" + "\n".join(rows(10, "<p><b>{name}:</b> {text}</p>")),
        "DOCX": lambda: docx("".join(map(paragraph, rows(10, "{name}: {text}")))),
        "PDF": pages,
    }


def past_limits() -> Cases:
    most = limits.MAX_BYTES
    return {
        "Bytes": lambda: b"a" * (most + 1),
        "Characters": lambda: "é👍" + "a " * (most // 2 - 9),
        "Lines": lambda: "a\n" * (limits.MAX_CHARACTERS // 2),
        "Change marks": lambda: "a>>" * (limits.MAX_CHARACTERS // 3),
        "JSON values": lambda: "[" + "{}," * (most // 3 - 9) + "{}]",
        "JSON values, just under": lambda: "[" + '{"text":"a"},' * (limits.MAX_VALUES // 2 - 9) + "{}]",
        "JSON string": lambda: '{"text": "👍' + "a " * (most // 2 - 20) + '"}',
        "JSON nesting": lambda: '{"a":' * 1_000_000,
        "HTML nesting": lambda: "<html>" + "<div>" * 1_000_000,
        "HTML tags": lambda: "<html>" + "<p>a" * (most // 4 - 9),
        "Unpacked DOCX": lambda: docx(" " * 200_000_000),
        "Unpacked PDF": lambda: pdf([[" " * 200_000_000]]),
    } | {f"Words in {name}": make for name, make in formats(limits.MAX_WORDS + 10_000).items()}


def measure(path: Path) -> str:
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    began = time.process_time()
    try:
        outcome = f"{len(read_path(path)):,} turns"
    except InputError as error:
        outcome = str(error).partition(";")[0]
    seconds = time.process_time() - began
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return f"{path.stat().st_size / 1e6:.1f} | {seconds:.2f} | {int(peak) / 1000:.0f} | {outcome}"


@click.command(help=__doc__)
@click.option("--words", default=50_000, help="The length of each generated file.")
@click.option("--limits", "refusals", is_flag=True, help="Time refusals.")
@click.option("--here", is_flag=True, hidden=True)
@click.argument("files", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(words: int, refusals: bool, here: bool, files: tuple[Path, ...]) -> None:
    if here:
        click.echo(measure(files[0]))
        return
    cases: Cases = {file.name: file.read_bytes for file in files}
    click.echo("| Input | MB | CPU seconds | Peak MB | Outcome |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        for name, make in (cases or (past_limits() if refusals else formats(words))).items():
            data = make()
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            child = subprocess.run([sys.executable, __file__, "--here", path], capture_output=True, text=True)
            click.echo(f"| {name} | {child.stdout.strip() or child.stderr[-200:]} |")


if __name__ == "__main__":
    main()

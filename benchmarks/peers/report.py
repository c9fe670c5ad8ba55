"""The measured sections as Markdown tables. A section that has not been run has no table."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from qss_eval.report import markdown_table

Data = dict[str, Any]
Table = tuple[str, Sequence[str], Sequence[Sequence[object]]]

_DOCUMENTS = {"call": "12-minute call", "hour": "53-minute meeting", "hansard": "51,000-word Hansard"}
_SHORTEST_STAGE = 0.02


def render(results: Data, device: str) -> str:
    tables = [*(_gpu(results) if device == "cuda" else _cpu(results))]
    tables.append(("Against float32", ["Measure", "Error"], results.get("precision", {}).get("errors", [])))
    runs = [[name, *found["run"].values()] for name, found in results.items() if name != "prepare"]
    tables.append(("Runs", ["Section", "Time", "Processor", "Threads", "Load before"], runs))
    return "\n\n".join(
        f"### {title}\n\n{markdown_table(header, rows)}" for title, header, rows in tables if rows
    )


def _s(seconds: float) -> str:
    return f"{seconds:.3g} s"


def _mb(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def _times(slow: float, quick: float) -> str:
    return f"{slow / quick:.2f}×"


def _work(peer: Data) -> str:
    return f"{peer['chunks']} chunks in, {peer['tokens']} tokens out, 4 beams"


def _cpu(results: Data) -> Iterator[Table]:
    if "headline" in results:
        yield _headline(results["headline"], results.get("transformers"), results.get("optimum"))
    if "engines" in results:
        yield _engines(results["engines"])
    documents = {label: results[name] for name, label in _DOCUMENTS.items() if name in results}
    rows = [row for label, found in documents.items() for row in _jobs(label, found)]
    if folder := results.get("folder"):
        label = f"folder of {folder['meetings']} meetings"
        rows.append([label, "suggest, command", "", "", "", _s(folder["process"]), _mb(folder["memory"])])
    yield (
        "Default settings",
        ["Work", "Job", "Pairs", "Loading", "First pair", "Last pair", "Peak memory"],
        rows,
    )
    for label, found in documents.items():
        yield _stages(label, found)
    if start := results.get("start"):
        rows = [["--help", _s(start["help"])], ["to the first model call", _s(start["first_call"])]]
        yield "Start-up", ["qss-run", "Median of 3"], rows
    sizes = {name: found for name, found in results.get("sizes", {}).items() if name != "run"}
    rows = [[name, _mb(found["install"]), _mb(found["model"])] for name, found in sizes.items()]
    yield "Sizes (a peer's model is the generator alone)", ["Engine", "Install", "Model"], rows


def _headline(own: Data, peer: Data | None, optimum: Data | None) -> Table:
    labels = {"same": "QSS, the same work", "default": "QSS, default", "fast": "QSS, --fast"}
    runs = {f"transformers {peer['version']}, float32": peer} if peer else {}
    runs |= {f"optimum {optimum['version']}, float32": optimum} if optimum else {}
    runs |= {label: own[name] for name, label in labels.items()}
    rows = [
        [
            label,
            _s(run["process"]),
            _times(peer["process"], run["process"]) if peer else "",
            _mb(run["memory"]),
        ]
        for label, run in runs.items()
    ]
    title = "One meeting, 6 spans" + (f" ({_work(peer)})" if peer else "")
    if peer:
        rows[0][1] += f" ({_s(peer['job'])} once loaded)"
    return title, ["Engine", "Whole process", "Against transformers", "Peak memory"], rows


def _engines(found: Data) -> Table:
    own = found["QSS"]
    job = own["batches"][0]["job"]
    rows = [["QSS, int8", _s(job), "", _s(own["process"]), _mb(own["memory"])]]
    for name, precision in (("ctranslate2", "int8"), ("optimum", "float32")):
        peer = found[name]
        label = ", ".join(
            [f"{name} {peer['version']}", precision, *(f"{k}={v}" for k, v in peer["settings"].items())]
        )
        rows.append(
            [label, _s(peer["job"]), _times(peer["job"], job), _s(peer["process"]), _mb(peer["memory"])]
        )
    header = ["Engine", "Model loaded", "QSS is faster by", "Whole process", "Peak memory"]
    return f"One chunk a span ({_work(found['optimum'])})", header, rows


def _answered(run: Data) -> int:
    return sum(pair["summary"] is not None for pair in run["pairs"])


def _jobs(label: str, found: Data) -> Iterator[list[object]]:
    for job, names in (("suggest", ["suggest"]), ("ask", ["ask", "ask again"])):
        run = found[job]
        for name, batch in zip(names, run["batches"], strict=True):
            times = map(_s, (run["loading"], batch["first"], batch["job"]))
            yield [label, f"{name}, API", _answered(batch), *times, _mb(run["memory"])]
        if command := found.get(f"{job}_command"):
            yield [
                label,
                f"{job}, command",
                _answered(command),
                "",
                "",
                _s(command["process"]),
                _mb(command["memory"]),
            ]


def _stages(label: str, found: Data) -> Table:
    rows = []
    for job in ("suggest", "ask"):
        for stage, each in found[job]["batches"][0]["stages"].items():
            floor = each["arithmetic"] + each["memory"]
            bound = "arithmetic" if each["arithmetic"] > each["memory"] else "memory"
            against = [_s(floor), bound, _times(each["seconds"], floor)] if floor else ["", "", ""]
            if each["seconds"] >= _SHORTEST_STAGE:
                rows.append([job, stage, _s(each["seconds"]), *against])
    rates = found["rates"]
    machine = f"{rates['operations'] / 1e9:.0f} G int8 operations and {rates['bytes'] / 1e9:.1f} GB a second"
    return (
        f"Stages, {label} (this machine: {machine})",
        ["Job", "Stage", "Time", "Floor", "Bound by", "Time ÷ floor"],
        rows,
    )


def _gpu(results: Data) -> Iterator[Table]:
    rows: list[list[object]] = []
    if same := results.get("same"):
        peer, own = same["transformers"], median(batch["job"] for batch in same["QSS"]["batches"][1:])
        rows.append([f"transformers {peer['version']}, float16, batched ({_work(peer)})", _s(peer["job"])])
        rows.append(["QSS, the same work", f"{_s(own)} ({_times(peer['job'], own)})"])
    if folder := results.get("folder"):
        rate = folder["meetings"] / folder["batches"][1]["job"]
        rows.append([f"folder of {folder['meetings']} meetings, default", f"{rate:.1f} a second"])
        rows.append(["GPU memory, folder", _mb(folder["gpu_memory"])])
    if hour := results.get("hour"):
        rows.append(["53-minute meeting, whole command", _s(hour["process"])])
        rows.append(["GPU memory, 53-minute meeting", _mb(hour["gpu_memory"])])
    yield "GPU", ["Work", "Measured"], rows
    for name in ("same", "folder"):
        if found := results.get(name):
            stages = found.get("QSS", found)["batches"][-1]["stages"]
            stages = {
                stage: each for stage, each in stages.items() if each["seconds"] >= _SHORTEST_STAGE / 20
            }
            yield (
                f"Stages, {name}",
                ["Stage", "Time"],
                [[stage, _s(each["seconds"])] for stage, each in stages.items()],
            )

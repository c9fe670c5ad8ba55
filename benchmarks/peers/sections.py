"""The benchmark's sections. Each returns plain data, which `report` turns into tables."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import click

from peers.environment import Peers
from peers.processes import BENCHMARKS, gpu_memory, timed, worker
from peers.sizes import folder_size, installed_size
from peers.work import Document
from qss_runtime.model.cache import default_folder

Data = dict[str, Any]

MEETING, GPU_MEETING = "val/IS1006b.json", "test/ES2004b.json"
FOLDER = ("test/ES2011a.json", "test/IS1003a.json", "test/TS3004a.json")
CALL = "whisperx_sps_a95KMDHf4vQ.json"  # 12 minutes, 1,900 words
HOUR = "otter_nodejs_pkg_maintenance.txt"  # 53 minutes, 8,400 words
HANSARD = "hansard_winnipeg_2015-03-25.docx"  # 51,000 words
K, BEAMS = 6, 4
SAME_WORK = {"raw": True, "spans": "uniform", "order": "query+summary", "fusion": "all", "beams": BEAMS}
_QSS_RUN = [sys.executable, "-c", "from qss_runtime.cli import main; main()"]
_REPEATS = 4  # on a GPU; the first warms up


@dataclass
class Bench:
    qmsum: Path
    transcripts: Path | None
    model: Path
    exact: Path | None
    """The same weights in float32, or None for the default model's."""
    device: str
    threads: int
    peers: Peers
    tokens: int | None
    """Cuts the peers' work to this many tokens in and out, to try them."""

    @cached_property
    def rates(self) -> Data:
        return worker("floors", {"threads": self.threads})

    def transcript(self, name: str) -> Path:
        if not self.transcripts:
            raise click.UsageError("this section needs --transcripts")
        return self.transcripts / name

    @property
    def _choice(self) -> list[object]:
        return ["--model", self.model, "--device", self.device, "--threads", self.threads]

    def command(self, document: Path, *options: object) -> Data:
        """A whole `qss-run` process."""
        output, used = timed([*_QSS_RUN, document, "--format", "json", *self._choice, *options])
        return used | {"pairs": json.loads(output)["pairs"] if output else []}

    def api(self, *batches: Sequence[Data], floors: bool = False) -> Data:
        job = {"model": self.model, "device": self.device, "threads": self.threads, "batches": batches}
        return worker("product", job | {"rates": self.rates if floors else None})

    def peer(self, name: str, document: Document, work: Data, **settings: int) -> Data:
        if self.tokens:
            cut = self.tokens
            work = work | {
                "spans": [{"rows": [s["rows"][0][:cut]], "length": cut} for s in work["spans"][:2]]
            }
        gpu = self.device == "cuda"
        place = {"folder": self.peers.model(name), "threads": self.threads, "device": self.device}
        job = {"peer": name, "work": work, "settings": place | settings, "repeats": _REPEATS if gpu else 1}
        found = worker("engines", job, sys.executable if gpu else self.peers.python())
        return found | {
            "outputs": [document.vocabulary.decode(ids) for ids in found["outputs"]],
            "chunks": sum(len(span["rows"]) for span in work["spans"]),
            "tokens": sum(span["length"] for span in work["spans"]),
            "settings": settings,
        }

    def prepare(self, _: Data) -> Data:
        self.peers.python()
        return {peer: str(self.peers.model(peer)) for peer in ("transformers", "optimum", "ctranslate2")}

    def precision(self, _: Data) -> Data:
        exact = self.exact or default_folder("float32", progress=True)
        script = [sys.executable, BENCHMARKS / "precision.py", "--device", self.device]
        output, _used = timed([*script, self.model, exact, self.qmsum / MEETING])
        return {"errors": [line.split(": ") for line in output.splitlines()]}

    def start(self, _: Data) -> Data:
        def seconds(*command: object) -> float:
            return median(timed(command)[1]["process"] for _ in range(3))

        first_call = [sys.executable, "-m", "peers.first_call", self.transcript(HOUR), *self._choice]
        return {"help": seconds(*_QSS_RUN, "--help"), "first_call": seconds(*first_call)}

    def sizes(self, _: Data) -> Data:
        install = installed_size(["qss[cpu]"])
        packages = [
            Path(import_module(f"qss_{part}").__file__).parent
            for part in ("runtime", "export", "eval", "train")
        ]
        install += sum(
            folder_size(each) for each in packages if "site-packages" not in each.parts
        )  # editable
        found = {"QSS": {"install": install, "model": folder_size(self.model)}}
        needs = {
            "transformers": ["transformers", "torch"],
            "optimum": ["optimum-onnx[onnxruntime]"],
            "ctranslate2": ["ctranslate2", "tokenizers"],
        }
        for peer, names in needs.items():
            install = int(timed([self.peers.python(), "-m", "peers.sizes", *names])[0])
            found[peer] = {"install": install, "model": folder_size(self.peers.model(peer))}
        return found

    def headline(self, _: Data) -> Data:
        same = [f"--{name}" if value is True else f"--{name}={value}" for name, value in SAME_WORK.items()]
        settings = {"same": same, "default": [], "fast": ["--fast"]}
        return {name: self.command(self.qmsum / MEETING, "-k", K, *flags) for name, flags in settings.items()}

    def transformers(self, saved: Data) -> Data:
        return self._headline_in("transformers", saved)

    def optimum(self, saved: Data) -> Data:
        return self._headline_in("optimum", saved)

    def _headline_in(self, peer: str, saved: Data) -> Data:
        if "headline" not in saved:
            raise click.UsageError(f"{peer} repeats the work of the headline section: run that first")
        document = Document(self.qmsum / MEETING, self.model)
        return self.peer(peer, document, document.work(saved["headline"]["same"]["pairs"], "all", BEAMS))

    def engines(self, _: Data) -> Data:
        """CTranslate2 cannot fuse chunks, so here every span is one chunk."""
        document = Document(self.qmsum / MEETING, self.model)
        request = {
            "document": self.qmsum / MEETING,
            "spans": document.one_chunk_spans(K),
            "options": SAME_WORK,
        }
        own = self.api([request], floors=True)
        work = document.work(own["batches"][0]["pairs"], "all", BEAMS)
        layouts = [
            self.peer("ctranslate2", document, work, workers=n) for n in sorted({1, min(self.threads, K)})
        ]
        return {
            "QSS": own,
            "ctranslate2": min(layouts, key=lambda found: found["job"]),
            "optimum": self.peer("optimum", document, work),
        }

    def _suggest_and_ask(self, document: Path, *, command: bool) -> Data:
        """The questions are two of the document's own suggestions, so that it can answer them."""
        suggested = self.api([{"document": document}], floors=True)
        pairs = suggested["batches"][0]["pairs"]
        questions = [pairs[len(pairs) // 2]["query"], pairs[0]["query"]]
        asked = self.api(*([{"document": document, "questions": [each]}] for each in questions), floors=True)
        found = {"rates": self.rates, "suggest": suggested, "ask": asked}
        if command:
            found["suggest_command"] = self.command(document)
            found["ask_command"] = self.command(document, "--ask", questions[0])
        return found

    def call(self, _: Data) -> Data:
        return self._suggest_and_ask(self.transcript(CALL), command=False)

    def hour(self, _: Data) -> Data:
        return self._suggest_and_ask(self.transcript(HOUR), command=True)

    def hansard(self, _: Data) -> Data:
        return self._suggest_and_ask(self.transcript(HANSARD), command=False)

    def folder(self, _: Data) -> Data:
        with tempfile.TemporaryDirectory() as scratch:
            meetings = Path(scratch, "meetings")
            meetings.mkdir()
            for name in FOLDER:
                shutil.copy(self.qmsum / name, meetings)
            return self.command(meetings, "-o", Path(scratch, "out")) | {"meetings": len(FOLDER)}

    def gpu_same(self, _: Data) -> Data:
        request = {"document": self.qmsum / GPU_MEETING, "k": K, "options": SAME_WORK}
        own = self.api(*[[request]] * _REPEATS)
        document = Document(self.qmsum / GPU_MEETING, self.model)
        work = document.work(own["batches"][-1]["pairs"], "all", BEAMS)
        return {"QSS": own, "transformers": self.peer("transformers", document, work)}

    def gpu_folder(self, _: Data) -> Data:
        """The validation split warms the model up, and the test split is timed."""
        splits = [
            [{"document": path} for path in sorted((self.qmsum / name).glob("*.json"))]
            for name in ("val", "test")
        ]
        with gpu_memory() as used:
            found = self.api(*splits)
        return found | used | {"meetings": len(splits[1])}

    def gpu_hour(self, _: Data) -> Data:
        with gpu_memory() as used:
            found = self.command(self.transcript(HOUR))
        return found | used


Section = Callable[[Bench, Data], Data]

SECTIONS: dict[str, dict[str, Section]] = {
    "cpu": {
        name: getattr(Bench, name)
        for name in (
            "prepare",
            "precision",
            "start",
            "sizes",
            "headline",
            "engines",
            "call",
            "hour",
            "folder",
            "hansard",
            "transformers",
            "optimum",
        )
    },
    "cuda": {
        "precision": Bench.precision,
        "same": Bench.gpu_same,
        "folder": Bench.gpu_folder,
        "hour": Bench.gpu_hour,
    },
}

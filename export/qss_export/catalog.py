"""The default model: pinned bases and the adapters that ship in this package."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from qss_runtime.text import OPENINGS

DEFAULT_NAME = "qss-qmsum 1"
BUILDS = {"int8": 2, "float16": 1, "float32": 1}
"""Raise these whenever the adapters, the bases or the graphs change, so that caches are built again."""

Role = Literal["generator", "query_generator", "questioner", "locator", "ranker", "entailment"]
ADAPTERS = Path(__file__).parent / "adapters"


@dataclass(frozen=True)
class Base:
    name: str
    revision: str
    adapter: Path | None = None
    openings: dict[str, str] | None = None
    window: int | None = None
    positions: int | None = None


_BART = ("facebook/bart-large-cnn", "37f520fa929c961707657b28798b30c003dd100b")
_SPAN_TASKS = {task: opening for task, opening in OPENINGS.items() if task != "question"}

DEFAULTS: dict[Role, Base] = {
    "generator": Base(*_BART, ADAPTERS / "generator.safetensors", openings=_SPAN_TASKS),
    "query_generator": Base(
        *_BART,
        ADAPTERS / "led.safetensors",
        openings={"query": OPENINGS["query+summary"], "queries": OPENINGS["queries"]},
        window=512,
        positions=16_384,
    ),
    "questioner": Base(
        "facebook/bart-base",
        "aadd2ab0ae0c8268c7c9693540e9904811f36177",
        ADAPTERS / "questioner.safetensors",
        openings={"question": OPENINGS["question"]},
    ),
    "locator": Base(
        "FacebookAI/roberta-base",
        "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        ADAPTERS / "locator.safetensors",
        window=256,
        positions=4096,
    ),
    "ranker": Base(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        ADAPTERS / "ranker.safetensors",
    ),
    "entailment": Base("cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"),
}

"""Training one model, from meetings to a folder that `qss-export` takes."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import torch
from filelock import FileLock, Timeout
from tokenizers import Tokenizer
from transformers import (
    AutoModelForSeq2SeqLM,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
)

from qss_eval.qmsum import Meeting
from qss_runtime.errors import InputError, ModelError
from qss_runtime.files import write_atomically
from qss_runtime.request import Device
from qss_train import weights
from qss_train.corpus import Corpus, Transcript
from qss_train.generator import GeneratorTask
from qss_train.headed import Headed
from qss_train.led import LedTask
from qss_train.locator import LABELS, LocatorTask
from qss_train.loop import Loop, mixed_precision
from qss_train.questioner import QuestionerTask
from qss_train.ranker import RankerTask
from qss_train.settings import Role, Settings
from qss_train.task import Task

FORMAT = 1
_RECORD, _CHECKPOINT, _NOTES, _LOCK = "training.json", "checkpoint.pt", "qss.json", ".lock"


class _Kind(NamedTuple):
    task: Callable[[Any, Tokenizer, Settings], Task[Any]]
    loader: Any
    families: tuple[str, ...]
    head: Mapping[str, Any] = {}


_BIO_HEAD = {"id2label": dict(enumerate(LABELS)), "label2id": {label: i for i, label in enumerate(LABELS)}}
_KINDS: Mapping[Role, _Kind] = {
    "generator": _Kind(GeneratorTask, AutoModelForSeq2SeqLM, ("bart",)),
    "led": _Kind(LedTask, AutoModelForSeq2SeqLM, ("bart", "led")),
    "questioner": _Kind(QuestionerTask, AutoModelForSeq2SeqLM, ("bart",)),
    "locator": _Kind(LocatorTask, AutoModelForTokenClassification, ("roberta", "longformer"), _BIO_HEAD),
    "ranker": _Kind(RankerTask, AutoModelForSequenceClassification, ("bert",), {"num_labels": 1}),
}


def train(
    meetings: Sequence[Meeting],
    settings: Settings,
    folder: Path,
    *,
    validation: Sequence[Meeting] = (),
    headed: Sequence[Headed] = (),
    base_copy: Path | None = None,
    device: Device = "auto",
    low_memory: bool = False,
    save_every: float = 120,
    report: Callable[[str], None] = lambda _: None,
) -> None:
    """Train into `folder`, or carry on from the checkpoint that the same call left there.

    `headed` is what a questioner learns from. `base_copy` is a local copy of `settings.base` to read in its
    place; the result still names the base.
    """
    if Path(settings.base).is_dir():
        settings = replace(settings, base=str(Path(settings.base).resolve()), revision=None)
    record = _record(meetings, headed, settings)
    _check_folder(folder, record)
    if (folder / _NOTES).exists():
        report(f"{folder} already holds the result of this training")
        return

    target = _device(device)
    kind = _KINDS[settings.role]
    torch.manual_seed(settings.seed)
    base = base_copy or weights.find_base(settings)
    model, tokenizer = weights.load_base(base, kind.loader, kind.families, kind.head)
    if low_memory:
        model.gradient_checkpointing_enable({"use_reentrant": False})
    trained = weights.prepare(model, settings)
    task = kind.task(model, tokenizer, settings)
    _move(model, target)
    corpus = Corpus([Transcript(meeting, tokenizer) for meeting in meetings], headed)
    held = Corpus([Transcript(meeting, tokenizer) for meeting in validation])

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, timeout=0):
            write_atomically(folder / _RECORD, json.dumps(record, indent=2).encode())
            data = f"{len(headed)} summaries" if headed else f"{len(meetings)} meetings"
            report(f"training the {settings.role} on {data}, on {target.type}")
            loop = Loop(
                model, task, settings, checkpoint=folder / _CHECKPOINT, save_every=save_every, report=report
            )
            loop.run(corpus, held)
            weights.save(trained, settings, base, folder)
            notes = {"format": FORMAT, **task.notes(corpus)}
            write_atomically(folder / _NOTES, json.dumps(notes, indent=2).encode())
            (folder / _CHECKPOINT).unlink(missing_ok=True)
    except Timeout as error:
        raise InputError(f"another process is training into {folder}") from error
    except torch.OutOfMemoryError as error:
        raise ModelError("the GPU ran out of memory: add --low-memory") from error


def _record(meetings: Sequence[Meeting], headed: Sequence[Headed], settings: Settings) -> Any:
    """What identifies a run, as it reads back from JSON."""
    data = hashlib.sha256(ascii(headed).encode())
    for meeting in meetings:
        data.update(ascii((meeting.turns, meeting.specific, meeting.general, meeting.topics)).encode())
    start = settings.start.name if settings.start else None
    return {"format": FORMAT, **asdict(settings), "start": start, "data": data.hexdigest()}


def _check_folder(folder: Path, record: Mapping[str, Any]) -> None:
    """Refuse a folder that holds anything but this same run."""
    if not folder.exists() or all(path.name == _LOCK for path in folder.iterdir()):
        return
    try:
        saved = dict(json.loads((folder / _RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"{folder} is not empty and holds no training run: name a new folder") from error
    if changed := [name for name, value in record.items() if saved.get(name) != value]:
        raise InputError(f"{folder} holds a run that differs in {', '.join(changed)}: name a new folder")


def _device(device: Device) -> torch.device:
    if device == "cuda" and not torch.cuda.is_available():
        raise ModelError("PyTorch finds no CUDA device: install its CUDA build, or use --device cpu")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


def _move(model: Any, device: torch.device) -> None:
    """Frozen weights go to bfloat16 where that is fast; what is trained stays in float32."""
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and shapes vary here
    model.to(device)
    if mixed_precision(device):
        for weight in model.parameters():
            if not weight.requires_grad:
                weight.data = weight.data.bfloat16()

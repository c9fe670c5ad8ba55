"""The training loop: its schedule, time limit and checkpoints."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, Generic

import torch

from qss_runtime.errors import ModelError
from qss_train.corpus import Corpus
from qss_train.settings import Settings
from qss_train.task import Example, Task

_WARM_UP = 0.04
_REPORT_SECONDS = 15


def learning_rate(peak: float, progress: float) -> float:
    """A short linear rise, then a linear fall to 0 as `progress` reaches 1."""
    return peak * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))


def mixed_precision(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


class Loop(Generic[Example]):
    """Every random draw follows from the seed, the epoch and the step, so a resumed run ends the same."""

    def __init__(
        self,
        model: Any,
        task: Task[Example],
        settings: Settings,
        *,
        checkpoint: Path,
        save_every: float,
        report: Callable[[str], None],
    ) -> None:
        self._model, self._task, self._settings = model, task, settings
        self._checkpoint, self._save_every, self._report = checkpoint, save_every, report
        self._weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        self._optimizer = torch.optim.AdamW(
            self._weights.values(), settings.rate, weight_decay=0.05, fused=True
        )
        self._epoch = self._step = 0
        self._began = self._saved = self._reported = time.monotonic()
        if checkpoint.exists():
            self._resume()

    def run(self, training: Corpus, validation: Corpus) -> None:
        held = self._task.batches(validation, Random(0))
        while self._epoch < self._settings.epochs and self._time_used() < 1:
            losses = self._run_epoch(training)
            trained = f"loss {fmean(losses):.3f}" if losses else "no further steps"
            checked = f", validation loss {self._validate(held):.3f}" if held else ""
            self._epoch, self._step = self._epoch + 1, 0
            self._report(f"epoch {self._epoch}: {trained}{checked}, {self._elapsed():.0f} s")

    def _run_epoch(self, training: Corpus) -> list[float]:
        """The loss of each step. The time limit, or resuming at an epoch's end, can leave none."""
        settings = self._settings
        steps = self._draw_steps(training, Random(f"{settings.seed} {self._epoch}"))
        losses: list[float] = []
        self._model.train()
        while self._step < len(steps):
            progress = max(
                (self._epoch + (self._step + 0.5) / len(steps)) / settings.epochs, self._time_used()
            )
            if progress >= 1:
                self._report(f"the time limit came after {self._step} of this epoch's {len(steps)} steps")
                break
            torch.manual_seed(Random(f"{settings.seed} {self._epoch} {self._step}").getrandbits(63))
            losses.append(self._update(steps[self._step], learning_rate(settings.rate, progress)))
            self._step += 1
            if time.monotonic() - self._saved >= self._save_every:
                self._save()
            if time.monotonic() - self._reported >= _REPORT_SECONDS:
                self._reported = time.monotonic()
                self._report(f"{progress:.0%} done: loss {fmean(losses[-20:]):.3f}, {self._elapsed():.0f} s")
        return losses

    def _draw_steps(self, training: Corpus, rng: Random) -> list[list[list[Example]]]:
        """An epoch's batches, shuffled and gathered into updates."""
        batches = self._task.batches(training, rng)
        rng.shuffle(batches)
        steps: list[list[list[Example]]] = []
        for batch in batches:
            if not steps or sum(map(len, steps[-1])) >= self._task.examples_per_step:
                steps.append([])
            steps[-1].append(batch)
        return steps

    def _loss(self, batch: Sequence[Example]) -> tuple[Any, int]:
        device = self._model.device
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed_precision(device)):
            return self._task.loss(batch)

    def _update(self, batches: Sequence[Sequence[Example]], rate: float) -> float:
        totals, count = [], 0
        for batch in batches:
            total, size = self._loss(batch)
            total.backward()
            totals.append(total.detach())
            count += size
        count = max(count, 1)
        for weight in self._weights.values():
            if weight.grad is not None:
                weight.grad /= count
        if not torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0).isfinite():
            raise ModelError("training diverged: start again in a new folder with a lower --rate")
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        return float(sum(totals)) / count

    def _validate(self, batches: Sequence[Sequence[Example]]) -> float:
        self._model.eval()
        with torch.no_grad():
            results = [self._loss(batch) for batch in batches]
        return float(sum(total for total, _ in results)) / max(sum(size for _, size in results), 1)

    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def _time_used(self) -> float:
        return self._elapsed() / self._settings.seconds if self._settings.seconds else 0.0

    def _save(self) -> None:
        state = {
            "place": (self._epoch, self._step, self._elapsed()),
            "weights": {name: weight.detach() for name, weight in self._weights.items()},
            "optimizer": self._optimizer.state_dict(),
        }
        partial = self._checkpoint.with_suffix(".partial")
        torch.save(state, partial)
        partial.replace(self._checkpoint)
        self._saved = time.monotonic()

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        except Exception as error:
            raise ModelError(f"{self._checkpoint} is damaged: delete it to start again") from error
        self._model.load_state_dict(state["weights"], strict=False)
        self._optimizer.load_state_dict(state["optimizer"])
        self._epoch, self._step, elapsed = state["place"]
        self._began -= elapsed
        self._report(f"resuming in epoch {self._epoch + 1}, after step {self._step}")

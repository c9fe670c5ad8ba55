"""A stand-in for `Summarizer` that needs no model. As a script, it runs a command on one."""

import hashlib
import sys
import time
from pathlib import Path
from threading import Event

from qss_runtime import Cancelled, Evidence, InputError, Pair, Progress, Result, Turn
from qss_runtime.archive.job import ModelChoice

SAMPLE = Path(__file__).parents[2] / "examples" / "meeting.txt"
HOLD = "[wait here]"
"""A document with these words stops after its first pair, until it is released or cancelled."""
BLOCK = "[block here]"
"""With these it makes one long native call there, as a model does."""
REFUSE = "[refuse this]"
CRASH = "[crash here]"


def meeting(subject="roof", turns=12):
    roles = ["Chair", "Treasurer", "Clerk"]
    return "".join(
        f"[00:{index // 6:02}:{index % 6}0] {roles[index % 3]}: We have looked at the {subject} again "
        f"and this is point {index}. I think it should go to the committee before the year ends.\n"
        for index in range(turns)
    )


def pair_for(turns: list[Turn], first: int, last: int, query: str, topic: str | None) -> Pair:
    cited = sorted({(first + last) // 2, last})
    evidence = tuple(
        Evidence(number, index, turns[index].text.split(". ")[0], turns[index].speaker, turns[index].start)
        for number, index in enumerate(cited)
    )
    sentences = tuple(f"It was said that {item.quote}." for item in evidence)
    speakers = tuple(dict.fromkeys(turn.speaker for turn in turns[first : last + 1] if turn.speaker))
    start, end = turns[first].start, turns[last].end or turns[last].start
    return Pair(
        topic, query, " ".join(sentences), ((first, last),), start, end, speakers, evidence, sentences
    )


class FakeSummarizer:
    device = "cpu"

    def __init__(self, batch_size=1):
        self.model_name = "fake 1"
        self.batch_size = batch_size
        self.batches = []
        self.holding = Event()
        self.release = Event()
        self.cancelled = Event()

    def forget(self):
        pass

    def load(self):
        pass

    def run_batch(self, requests):
        self.batches.append(list(requests))
        outcomes = []
        for request in requests:
            try:
                outcomes.append(self.run(request))
            except (Cancelled, InputError) as error:
                outcomes.append(error)
        return outcomes

    def run(self, request):
        turns = list(request.document)
        text = " ".join(turn.text for turn in turns)
        if REFUSE in text:
            raise InputError("the model refused it")
        if CRASH in text:
            raise KeyError(text)
        last = len(turns) - 1
        overview = [pair_for(turns, 0, last, "What was decided?", "Decisions")] if request.overview else []
        k = min(request.k or 3, len(turns))
        pairs = [
            Pair(None, question, None) if "weather" in question else pair_for(turns, 0, last, question, None)
            for question in request.questions
        ] or [
            pair_for(
                turns, i * len(turns) // k, (i + 1) * len(turns) // k - 1, f"Why {i + 1}?", f"Item {i + 1}"
            )
            for i in range(k)
        ]
        for index, pair in enumerate(overview + pairs):
            if request.on_progress:
                request.on_progress(Progress("writing", index / len(overview + pairs)))
            if request.on_pair:
                request.on_pair(pair)
            if index == 0 and HOLD in text:
                self._hold(request)
            if index == 0 and BLOCK in text:
                hashlib.pbkdf2_hmac("sha256", b"", b"", 10**9)
        notes = (f"The text fills only {k} pairs.",) if k < (request.k or 0) else ()
        return Result(
            request.source, self.device, self.model_name, tuple(pairs), tuple(overview), notes, tuple(turns)
        )

    def _hold(self, request):
        self.holding.set()
        deadline = time.monotonic() + self.patience
        while not self.release.wait(0.01) and time.monotonic() < deadline:
            if request.cancel and request.cancel.is_set():
                self.cancelled.set()
                raise Cancelled("stopped")

    patience = 60


def command(name, *arguments, patience=60):
    """The arguments that run `qss-run` or `qss-serve` on the stand-in. It holds for `patience` seconds."""
    return [sys.executable, __file__, name, str(patience), *map(str, arguments)]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


if __name__ == "__main__":
    from qss_runtime import cli
    from qss_runtime.serve import cli as serve_cli

    FakeSummarizer.patience = float(sys.argv[2])
    ModelChoice.open = lambda *_, **__: FakeSummarizer()
    {"qss-run": cli, "qss-serve": serve_cli}[sys.argv[1]].main(sys.argv[3:])

"""Files named on the command line, whose results all go to one place."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from qss_runtime.archive.job import Job, ModelChoice
from qss_runtime.command import say, stopping_at_once, write_output
from qss_runtime.errors import InputError, ModelError, QssError
from qss_runtime.read import read_path, read_stream, rename
from qss_runtime.render.formats import render
from qss_runtime.render.terminal import Bar, text_for_stdout
from qss_runtime.request import Request
from qss_runtime.results import Result
from qss_runtime.turns import Turn

if TYPE_CHECKING:
    from qss_runtime.summarizer import Summarizer

Item = TypeVar("Item")


def show_turns(names: Sequence[str], job: Job, output: Path | None) -> bool:
    """Write how each file was read. Returns whether all could be."""

    def unsummarised(turns: Sequence[Turn], source: str) -> Result:
        return Result(source, device="", model="", pairs=(), transcript=tuple(rename(turns, job.names)))

    results = list(_usable(names, job, unsummarised))
    if results:
        write_output(output, render(results, job.format, show_turns=True))
    return len(results) == len(names)


def summarise(names: Sequence[str], job: Job, choice: ModelChoice, output: Path | None) -> bool:
    """Write each file's pairs. Returns whether all files could be used."""
    whole = output is not None or job.format == "html"
    kept: list[Result] = []
    done = 0
    with stopping_at_once():
        requests = _usable(names, job, job.request)
        if (first := next(requests, None)) is None:
            return False
        summarizer = choice.open(progress=True)
        say(f"Using {summarizer.model_name} on {summarizer.device}.")
        requests = chain([first], requests)
        while batch := list(islice(requests, summarizer.batch_size)):
            for result in _run(summarizer, batch, job, printing=not whole):
                done += 1
                if whole:
                    kept.append(result)
    if kept:
        write_output(output, job.render(kept))
    return done == len(names)


def _usable(names: Sequence[str], job: Job, prepare: Callable[[Sequence[Turn], str], Item]) -> Iterator[Item]:
    """Read each file only when it is wanted, and report those that cannot be used."""
    for name in names:
        try:
            turns = _read(name)
            item = prepare(turns, name)
        except InputError as error:
            say(f"Error: {'standard input' if name == '-' else name}: {error}")
            continue
        for old, new in job.names.items():
            if old != new and rename(turns, {old: new}) == turns:
                say(f"Note: {name} has no speaker called {old}; --show-turns shows the names.")
        yield item


def _read(name: str) -> list[Turn]:
    if name == "-":
        return read_stream(sys.stdin.buffer) if sys.stdin else []
    if os.path.isdir(name):  # noqa: PTH112  Path.is_dir can raise
        raise InputError("it is a folder: name a file in it, or add -o OUT to get one result a file in OUT")
    return read_path(Path(name))


def _run(summarizer: "Summarizer", batch: list[Request], job: Job, *, printing: bool) -> Iterator[Result]:
    text = text_for_stdout(colour=not os.environ.get("NO_COLOR"))
    streaming = printing and job.format == "text" and len(batch) == 1
    with Bar() as bar:
        batch = [replace(request, on_progress=bar.follow) for request in batch]
        if streaming:
            bar.write(text.title(batch[0].source))
            batch = [replace(batch[0], on_pair=lambda pair: bar.write(text.pair(pair)))]
        for request, outcome in zip(batch, summarizer.run_batch(batch), strict=True):
            if isinstance(outcome, ModelError):
                raise outcome
            if isinstance(outcome, QssError):
                bar.say(f"Error: {request.source}: {outcome}")
                continue
            if streaming:
                bar.write(text.notes(outcome.notes))
            elif printing:
                bar.write(text.result(outcome) if job.format == "text" else job.render([outcome]))
            if not printing or job.format == "json":
                for note in outcome.notes:
                    bar.say(f"Note: {request.source}: {note}")
            yield outcome

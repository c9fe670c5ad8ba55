"""What suggesting and asking share: drafting a span, and checking what was written for it."""

from collections import deque
from collections.abc import Iterator, Sequence

from qss_runtime.allocate.plan import shortened
from qss_runtime.allocate.shares import Sizes
from qss_runtime.errors import Cancelled
from qss_runtime.ground.checks import Case, Sentence, check, quoted
from qss_runtime.meeting import Span
from qss_runtime.model.folder import Model
from qss_runtime.pipeline.job import Draft, Job
from qss_runtime.pipeline.writing import Finished, Writer
from qss_runtime.request import Options, Progress
from qss_runtime.sentences import sentence_spans

_SMALLEST_ADVANCE = 0.005


class Batch:
    """Jobs with the same options, which go through each stage together."""

    def __init__(self, model: Model, writer: Writer, jobs: Sequence[Job], options: Options) -> None:
        self.model, self.writer, self.jobs, self.options = model, writer, jobs, options
        self._progress = Progress("", 0.0)

    def report(self, stage: str, done: float = 0.0) -> None:
        """Tell the callers how far the batch is, and stop it once none of them is waiting."""
        if self._stopped():
            raise Cancelled("the job was cancelled")
        if stage != self._progress.stage or done >= self._progress.done + _SMALLEST_ADVANCE:
            self._progress = Progress(stage, min(max(done, self._progress.done), 1.0))
            for job in self.jobs:
                job.send(self._progress)

    def load_ahead(self, *, naming: bool) -> None:
        """Start to open the generator, and the parts that follow it."""
        roles = ["generator"]
        if not self.options.raw:
            roles += ["entailment"] * (not self.options.fast) + ["questioner"] * naming
        self.model.load_ahead(roles, self._stopped)

    def sizes(self, job: Job) -> Sizes:
        return job.meeting.tokens(self.model.vocabulary("generator")).sizes

    def draft(self, job: Job, span: Span, query: str = "") -> Draft:
        read = shortened(span, self.sizes(job))
        if len(read) < len(span):
            fix = "Another span method" if self.options.spans == "whole" else "A larger K"
            job.note(
                f"A span was too long to read whole, so parts from all over it were read. {fix} reads more."
            )
        return Draft(job, read, query)

    def checked(self, drafts: Sequence[Draft], finished: Finished) -> Iterator[list[Draft]]:
        """The drafts in order, with their sentences: a wave at a time or, unchecked, one at a time."""
        waiting, done = deque(drafts), set()
        for draft in finished:
            done.add(draft)
            if draft is None or self.options.raw:
                group = []
                while waiting and waiting[0] in done:
                    group.append(waiting.popleft())
                if group:
                    self._check(group)
                    yield group

    def _stopped(self) -> bool:
        return all(job.stopped() for job in self.jobs)

    def _check(self, drafts: Sequence[Draft]) -> None:
        if self.options.raw:
            for draft in drafts:
                text = draft.candidates[0]
                draft.sentences = [Sentence(text[a:b], ()) for a, b in sentence_spans(text) or [(0, 0)]]
            return
        self.report("checking")
        cases = [Case(draft.passage, draft.job.prepared.facts, draft.candidates) for draft in drafts]
        summaries = check(None if self.options.fast else self.model, cases, lambda _: self.report("checking"))
        for draft, kept in zip(drafts, summaries, strict=True):
            draft.quoted = not any(sentence.written for sentence in kept)
            found = [quote for sentence in kept for quote in sentence.quotes]
            draft.sentences = quoted(draft.passage, found, draft.query) if draft.quoted else kept
